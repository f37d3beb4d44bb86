#include "scene/core/names.h"

#include "base/assert.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/event_versions.h"

#include <string.h>

static size_t room_for(size_t size) {
    return sizeof(flow_interned) + (size < FLOW_SHORT_NAME ? FLOW_SHORT_NAME : size + 1);
}

static void release(flow_scene *scene, const flow_interned *interned) {
    FLOW_ASSERT(interned);
    flow_release(&scene->def.allocator, interned, room_for(interned->size), 1);
}

static flow_status add_name(flow_scene *scene, const char *text, flow_name name, bool transient) {
    if (scene->worker) return flow_refuse_frozen(scene, "make a new name on several threads");
    size_t size = strlen(text);
    flow_interned *made = flow_map_reserve(&scene->def.allocator, &scene->texts, 1)
                              ? flow_allocate(&scene->def.allocator, room_for(size), 1)
                              : NULL;
    if (!made) return flow_refuse_memory(scene);
    made->transient = transient;
    made->recent = true;
    made->size = size;
    memcpy(made->text, text, size + 1);
    flow_map_set(&scene->def.allocator, &scene->texts, name, (uintptr_t)made);
    return FLOW_OK;
}

static flow_status intern(flow_scene *scene, const char *text, flow_name *name, bool transient) {
    if (!text) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a name is missing");
    flow_name hash = flow_name_hash(text);
    flow_interned *known = flow_interned_of(scene, hash);
    if (known && strcmp(known->text, text) != 0)
        return flow_refuse(scene, FLOW_ERROR_CLASH,
                           "the names \"%s\" and \"%s\" have the same hash: change one",
                           known->text, text);
    if (!known && hash) FLOW_TRY(add_name(scene, text, hash, transient));
    if (known) known->recent = true;
    if (known && !transient) known->transient = false;
    if (name) *name = hash;
    return FLOW_OK;
}

flow_status flow_intern(flow_scene *scene, const char *text, flow_name *name) {
    return intern(scene, text, name, false);
}

flow_status flow_intern_transient(flow_scene *scene, const char *text, flow_name *name) {
    return intern(scene, text, name, true);
}

const char *flow_name_text(const flow_scene *scene, flow_name name) {
    const flow_interned *known = flow_interned_of(scene, name);
    return known ? known->text : "";
}

void flow_forget_name(flow_scene *scene, flow_name name) {
    release(scene, flow_interned_of(scene, name));
    flow_map_remove(&scene->texts, name);
}

void flow_names_free(flow_scene *scene) {
    for (uint32_t i = 0; i < scene->texts.capacity; i++)
        if (scene->texts.entries[i].key)
            release(scene, flow_interned_of(scene, scene->texts.entries[i].key));
    flow_map_free(&scene->def.allocator, &scene->texts);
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

const flow_value *flow_event_default(const flow_scene *scene, flow_event event, size_t value) {
    const flow_event_def *def = flow_describe_event(scene, event);
    const flow_event_versions *versions = def ? scene->events.items[event].versions : NULL;
    return versions && value < def->values.count && versions->optional >> value & 1
               ? versions->defaults[value]
               : NULL;
}

const flow_function_info *flow_describe_function(const flow_scene *scene, flow_function function) {
    return function && function < scene->functions.count ? &scene->functions.items[function].info
                                                         : NULL;
}
