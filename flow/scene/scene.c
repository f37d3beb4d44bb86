/* A scene's life, its errors, its names and looking things up. */
#include "scene/core.h"

/* ---- Errors --------------------------------------------------------------------------------- */

flow_status flow_refuse(flow_scene *scene, flow_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    flow_error_set_list(&scene->error, status, format, args);
    va_end(args);
    return status;
}

flow_status flow_refuse_memory(flow_scene *scene) { return flow_error_memory(&scene->error); }

flow_status flow_refuse_frozen(flow_scene *scene, const char *call) {
    return flow_refuse(scene, FLOW_ERROR_PHASE, "cannot %s in %s, where state is read-only", call,
                       scene->hooked ? "a log or trace hook" : "the effect phase");
}

flow_status flow_refuse_busy(flow_scene *scene, const char *call) {
    return flow_refuse(scene, FLOW_ERROR_PHASE,
                       "cannot %s while the scene is running a behaviour or another callback",
                       call);
}

flow_status flow_refuse_dead(flow_scene *scene, flow_entity entity) {
    if (!entity) return flow_refuse(scene, FLOW_ERROR_DEAD, "no entity was given");
    return flow_refuse(scene, FLOW_ERROR_DEAD, "entity %llu is dead", (unsigned long long)entity);
}

bool flow_keep_error(flow_scene *scene, flow_status status) {
    if (scene->failure.status != FLOW_OK) return false;
    if (scene->error.status == status)
        scene->failure = scene->error;
    else
        flow_error_set(&scene->failure, status, "%s", flow_status_text(status));
    return false;
}

flow_status flow_fail(flow_scene *scene, const char *message) {
    return flow_refuse(scene, FLOW_ERROR_CALLBACK, "%s",
                       message ? message : flow_status_text(FLOW_ERROR_CALLBACK));
}

const flow_error *flow_scene_error(const flow_scene *scene) { return &scene->error; }

bool flow_scene_busy(const flow_scene *scene) { return scene->busy != 0; }

/* ---- Types ---------------------------------------------------------------------------------- */

bool flow_convert(flow_value *value, flow_type from, flow_type to) {
    if (from == to) return true;
    if (from == FLOW_INT && to == FLOW_NUMBER) {
        *value = flow_word_N(flow_read_I(*value));
        return true;
    }
    if (from != FLOW_NUMBER || value->number != floor(value->number)) return false;
    if (to == FLOW_INT && value->number >= INT32_MIN && value->number <= INT32_MAX)
        *value = flow_word_I((int32_t)value->number);
    else if (to == FLOW_ENTITY && value->number >= 0 && value->number < 0x1p53)
        *value = flow_word_W((uint64_t)value->number);
    else
        return false;
    return true;
}

/* ---- Names ---------------------------------------------------------------------------------- */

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

/* ---- Looking things up ---------------------------------------------------------------------- */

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

const char *flow_prefab_name(const flow_scene *scene, flow_prefab prefab) {
    return prefab && prefab < scene->tables.count ? scene->tables.items[prefab]->name : NULL;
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

bool flow_prefab_has(const flow_scene *scene, flow_prefab prefab, flow_property property) {
    return prefab < scene->tables.count && flow_column_of(scene->tables.items[prefab], property);
}

bool flow_table_is(const flow_scene *scene, const flow_table *table, flow_prefab prefab) {
    while (table->prefab > prefab) table = scene->tables.items[table->parent];
    return table->prefab == prefab;
}

/* ---- Life ----------------------------------------------------------------------------------- */

/* Gives every numbered array its unused item 0. */
static bool open_arrays(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_table *none = flow_arena_take(&scene->arena, 1, sizeof *none);
    if (!none) return false;
    none->name = "";
    return flow_push(allocator, &scene->tables, none) &&
           flow_push(allocator, &scene->events, (flow_event_entry){.head.bits = UINT64_MAX}) &&
           flow_push(allocator, &scene->properties, (flow_property_entry){0}) &&
           flow_push(allocator, &scene->functions, (flow_function_entry){0}) &&
           flow_push(allocator, &scene->effects, (flow_effect_def){0}) &&
           flow_push(allocator, &scene->node_types, (flow_node_entry){0}) &&
           flow_push(allocator, &scene->bindings, (flow_binding){0}) &&
           flow_push(allocator, &scene->behaviours, NULL);
}

static bool open_scene(flow_scene *scene) {
    if (!open_arrays(scene) || !flow_grow(&scene->def.allocator, &scene->world.slots,
                                          &scene->slot_capacity, 1, sizeof(flow_slot)))
        return false;
    scene->world.slots[scene->world.slot_count++] = (flow_slot){0};
    if (flow_make_prefab_room(scene) != FLOW_OK ||
        flow_declare_event(scene, &(flow_event_def){.name = "spawned"}, NULL) != FLOW_OK ||
        flow_declare_event(scene, &(flow_event_def){.name = "destroyed"}, NULL) != FLOW_OK)
        return false;
    /* No record from outside can have the head of a built-in event. */
    scene->events.items[FLOW_SPAWNED].head = flow_head(0, 0);
    scene->events.items[FLOW_DESTROYED].head = flow_head(0, 0);
    return flow_army_new(scene);
}

flow_scene *flow_scene_new(const flow_scene_def *def) {
    flow_scene_def settled = def ? *def : (flow_scene_def){0};
    if (!settled.budget) settled.budget = FLOW_DEFAULT_BUDGET;
    if (!settled.threads) settled.threads = 1;
    if (settled.threads > FLOW_MAX_THREADS) settled.threads = FLOW_MAX_THREADS;
    flow_scene *scene = flow_allocate(&settled.allocator, 1, sizeof *scene);
    if (!scene) return NULL;
    scene->def = settled;
    scene->arena.allocator = scene->by_prefab.allocator = settled.allocator;
    scene->mixed_seed = flow_mix_stream(settled.seed);
    scene->phase = FLOW_PHASE_COUNT;
    scene->nowhere = flow_arena_take(&scene->arena, 1, sizeof *scene->nowhere);
    if (scene->nowhere && open_scene(scene)) return scene;
    flow_scene_free(scene);
    return NULL;
}

static void free_declarations(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    for (uint32_t i = 0; i < scene->events.count; i++)
        flow_array_free(allocator, &scene->events.items[i].subscribers.listeners);
    for (uint32_t i = 0; i < scene->properties.count; i++)
        flow_array_free(allocator, &scene->properties.items[i].subscribers.listeners);
    flow_array_free(allocator, &scene->tables);
    flow_array_free(allocator, &scene->events);
    flow_array_free(allocator, &scene->properties);
    flow_array_free(allocator, &scene->functions);
    flow_array_free(allocator, &scene->effects);
    flow_array_free(allocator, &scene->node_types);
    flow_array_free(allocator, &scene->bindings);
    flow_array_free(allocator, &scene->behaviours);
    flow_map_free(allocator, &scene->texts);
    flow_map_free(allocator, &scene->numbers);
    flow_arena_free(&scene->by_prefab);
    flow_arena_free(&scene->arena);
}

void flow_scene_free(flow_scene *scene) {
    if (!scene) return;
    flow_allocator allocator = scene->def.allocator;
    while (scene->tables.count > 1) {
        flow_table_free(scene, scene->tables.items[scene->tables.count - 1]);
        scene->tables.count--;
    }
    flow_army_free(scene);
    flow_timers_free(scene, &scene->timers);
    flow_array_free(&allocator, &scene->queue);
    flow_array_free(&allocator, &scene->posted);
    flow_array_free(&allocator, &scene->posting);
    flow_array_free(&allocator, &scene->requests);
    flow_array_free(&allocator, &scene->deaths);
    flow_map_free(&allocator, &scene->entity_names);
    flow_release(&allocator, scene->world.slots, scene->slot_capacity, sizeof(flow_slot));
    flow_release(&allocator, scene->scratch_block, scene->scratch_size + 64, 1);
    free_declarations(scene);
    flow_release(&allocator, scene, 1, sizeof *scene);
}
