#include "scene/core/names.h"

#include "base/hash.h"
#include "scene/core/errors.h"

#include <string.h>

static const char *text_of(const flow_scene *scene, flow_name name) {
    uint64_t address = name ? flow_map_get(&scene->texts, name) : 0;
    return (const char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

flow_status flow_intern(flow_scene *scene, const char *text, flow_name *name) {
    if (!text) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a name is missing");
    flow_name hash = flow_name_hash(text);
    const char *known = hash ? text_of(scene, hash) : "";
    if (known && strcmp(known, text) != 0)
        return flow_refuse(scene, FLOW_ERROR_CLASH,
                           "the names \"%s\" and \"%s\" have the same hash: change one", known,
                           text);
    if (!known) {
        if (scene->worker) return flow_refuse_frozen(scene, "make a new name on several threads");
        known = flow_arena_text(&scene->arena, text, strlen(text));
        if (!known || !flow_map_set(&scene->def.allocator, &scene->texts, hash, (uintptr_t)known))
            return flow_refuse_memory(scene);
    }
    if (name) *name = hash;
    return FLOW_OK;
}

const char *flow_name_text(const flow_scene *scene, flow_name name) {
    const char *text = text_of(scene, name);
    return text ? text : "";
}

flow_status flow_keep_text(flow_scene *scene, const char **text, flow_name *name) {
    flow_name hash = 0;
    FLOW_TRY(flow_intern(scene, *text, &hash));
    *text = flow_name_text(scene, hash);
    if (name) *name = hash;
    return FLOW_OK;
}

uint32_t flow_number_by_text(const flow_scene *scene, flow_space space, const char *text) {
    return text ? flow_number_of(scene, space, flow_name_hash(text)) : 0;
}

bool flow_set_number(flow_scene *scene, flow_space space, flow_name name, uint32_t number) {
    return flow_map_set(&scene->def.allocator, &scene->numbers, name | (uint64_t)space << 52,
                        number);
}

flow_prefab flow_find_prefab(const flow_scene *scene, const char *name) {
    return flow_number_by_text(scene, FLOW_SPACE_PREFAB, name);
}

flow_property flow_find_property(const flow_scene *scene, const char *name) {
    return flow_number_by_text(scene, FLOW_SPACE_PROPERTY, name);
}

flow_event flow_find_event(const flow_scene *scene, const char *name) {
    return flow_number_by_text(scene, FLOW_SPACE_EVENT, name);
}

flow_function flow_find_function(const flow_scene *scene, const char *name) {
    return flow_number_by_text(scene, FLOW_SPACE_FUNCTION, name);
}

const flow_property_info *flow_describe_property(const flow_scene *scene, flow_property property) {
    return property && property < scene->properties.count ? &scene->properties.items[property].info
                                                          : NULL;
}

const flow_event_def *flow_describe_event(const flow_scene *scene, flow_event event) {
    return event && event < scene->events.count ? &scene->events.items[event].def : NULL;
}

const flow_function_info *flow_describe_function(const flow_scene *scene, flow_function function) {
    return function && function < scene->functions.count ? &scene->functions.items[function].info
                                                         : NULL;
}
