/* Entities: their birth and death, names, switches, random streams and managers. */
#include "scene/core.h"

/* ---- Spawning ------------------------------------------------------------------------------- */

/* Bob Jenkins's six-shift hash, which Lua can inline. */
uint32_t flow_mix_stream(uint32_t x) {
    x = (x + 0x7ed55d16U) + (x << 12);
    x = (x ^ 0xc761c23cU) ^ (x >> 19);
    x = (x + 0x165667b1U) + (x << 5);
    x = (x + 0xd3a2646cU) ^ (x << 9);
    x = (x + 0xfd7046c5U) + (x << 3);
    return (x ^ 0xb55a4f09U) ^ (x >> 16);
}

FLOW_COLD static flow_status make_spawn_room(flow_scene *scene, flow_table *table) {
    flow_world *world = &scene->world;
    if ((!scene->free_slot && world->slot_count > FLOW_MAX_ENTITIES) ||
        table->count >= FLOW_MAX_ENTITIES)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "a scene holds at most %d entities",
                           FLOW_MAX_ENTITIES);
    if (scene->queue.count + 2 > scene->queue.capacity)
        FLOW_TRY(flow_records_grow(scene, &scene->queue, 2));
    if (!scene->free_slot && world->slot_count == scene->slot_capacity &&
        !flow_grow(&scene->def.allocator, &world->slots, &scene->slot_capacity,
                   (size_t)world->slot_count + 1, sizeof(flow_slot)))
        return flow_refuse_memory(scene);
    return flow_table_reserve(scene, table, table->count + 1) ? FLOW_OK : flow_refuse_memory(scene);
}

static inline flow_entity take_slot(flow_scene *scene, flow_prefab prefab, uint32_t row) {
    uint32_t index = scene->free_slot ? scene->free_slot : scene->world.slot_count++;
    flow_slot *slot = &scene->world.slots[index];
    uint16_t generation = scene->free_slot ? slot->generation : 0;
    if (scene->free_slot) scene->free_slot = slot->row;
    *slot = (flow_slot){row, (uint16_t)prefab, generation};
    return flow_handle(index, generation);
}

FLOW_COLD static void fill_overflow_row(flow_table *table, flow_entity entity, uint64_t number,
                                        uint32_t stream) {
    const uint64_t fixed[FLOW_FIXED_COLUMNS] = {entity, number, stream};
    for (uint32_t i = 0; i < table->column_count; i++)
        flow_cell_store(table, i, table->count - 1,
                        i < FLOW_FIXED_COLUMNS ? flow_word_W(fixed[i]) : table->columns[i].initial);
}

static inline void fill_row(flow_table *table, flow_entity entity, uint64_t number,
                            uint32_t stream) {
    size_t row = table->count - 1;
    const flow_sized_column *sized = table->wide, *narrow = table->narrow, *bools = table->bools,
                            *end = table->sized_end;
    ((flow_entity *)sized++->data)[row] = entity;
    ((uint64_t *)sized++->data)[row] = number;
    for (; sized < narrow; sized++) ((flow_value *)sized->data)[row] = sized->initial;
    ((uint32_t *)sized++->data)[row] = stream;
    for (; sized < bools; sized++) ((int32_t *)sized->data)[row] = flow_read_I(sized->initial);
    for (; sized < end; sized++) ((bool *)sized->data)[row] = flow_read_B(sized->initial);
}

flow_status flow_begin_spawn(flow_scene *scene, flow_table *table, flow_entity *entity) {
    uint32_t row = table->count, slots = scene->world.slot_count;
    if (FLOW_UNLIKELY(
            row >= table->room || row >= FLOW_MAX_ENTITIES ||
            scene->queue.count + 2 > scene->queue.capacity ||
            (!scene->free_slot && (slots == scene->slot_capacity || slots > FLOW_MAX_ENTITIES))))
        FLOW_TRY(make_spawn_room(scene, table));
    if (table->born_in != scene->passes) {
        table->born_in = scene->passes;
        table->tick_end = row;
    }
    table->count++;
    table->living++;
    *entity = take_slot(scene, table->prefab, row);
    uint32_t stream = flow_mix_stream(scene->mixed_seed + (uint32_t)++scene->spawn_count);
    if (!stream) stream = 1;
    if (FLOW_UNLIKELY(row >= table->capacity))
        fill_overflow_row(table, *entity, scene->spawn_count, stream);
    else
        fill_row(table, *entity, scene->spawn_count, stream);
    return FLOW_OK;
}

/* Whether anyone is to hear `spawned`. */
static bool announce(flow_scene *scene, flow_table *table) {
    if (table->ticks) flow_note_row(table, table->count - 1);
    if (table->army) flow_army_row_changed(scene, table, table->count - 1);
    return scene->events.items[FLOW_SPAWNED].routes[table->prefab].run != flow_deliver_nothing;
}

void flow_end_spawn(flow_scene *scene, flow_table *table, flow_entity entity) {
    if (announce(scene, table))
        flow_records_append(scene, &scene->queue, FLOW_SPAWNED, entity, NULL, 0);
}

static flow_status check_overrides(flow_scene *scene, const flow_table *table,
                                   const flow_override *overrides, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (flow_column_of(table, overrides[i].property)) continue;
        const flow_property_info *info = flow_describe_property(scene, overrides[i].property);
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "prefab \"%s\" has no property \"%s\"",
                           table->name, info ? info->name : "");
    }
    return FLOW_OK;
}

static flow_status spawn_with(flow_scene *scene, flow_table *table, const flow_override *overrides,
                              size_t count, flow_entity *entity) {
    FLOW_TRY(flow_begin_spawn(scene, table, entity));
    for (size_t i = 0; i < count; i++) {
        uint32_t column = flow_column_of(table, overrides[i].property);
        for (uint32_t k = 0; k < flow_type_words((flow_type)table->columns[column].type); k++)
            flow_cell_store(table, column + k, table->count - 1, overrides[i].value[k]);
    }
    return FLOW_OK;
}

flow_status flow_spawn(flow_scene *scene, flow_prefab prefab, const flow_override *overrides,
                       size_t count, flow_entity *entity) {
    flow_entity unused;
    if (!entity) entity = &unused;
    *entity = 0;
    if (scene->frozen) return flow_refuse_frozen(scene, "spawn");
    if (!prefab || prefab >= scene->tables.count)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no prefab number %u", prefab);
    flow_table *table = scene->tables.items[prefab];
    FLOW_TRY(check_overrides(scene, table, overrides, count));
    if (scene->busy) {
        FLOW_TRY(spawn_with(scene, table, overrides, count, entity));
        flow_end_spawn(scene, table, *entity);
        return FLOW_OK;
    }
    flow_enter(scene);
    if (flow_succeeded(scene, spawn_with(scene, table, overrides, count, entity)) &&
        announce(scene, table))
        flow_deliver(scene, FLOW_SPAWNED, *entity, NULL);
    return flow_leave(scene);
}

/* ---- Dying ---------------------------------------------------------------------------------- */

static flow_status make_death_room(flow_scene *scene) {
    if (!flow_reserve(&scene->def.allocator, &scene->deaths, (size_t)scene->dying + 1))
        return flow_refuse_memory(scene);
    scene->dying++;
    return FLOW_OK;
}

flow_status flow_queue_destroy(flow_scene *scene, flow_entity entity) {
    if (!flow_locate(&scene->world, entity).prefab) return FLOW_OK;
    FLOW_TRY(make_death_room(scene));
    return flow_records_append(scene, &scene->queue, FLOW_DESTROYED, entity, NULL, 0);
}

flow_status flow_destroy(flow_scene *scene, flow_entity entity) {
    if (scene->frozen) return flow_refuse_frozen(scene, "destroy");
    if (scene->busy) return flow_queue_destroy(scene, entity);
    flow_enter(scene);
    if (flow_succeeded(scene, make_death_room(scene)))
        flow_deliver(scene, FLOW_DESTROYED, entity, NULL);
    if (!scene->queue.count) scene->dying = 0;
    return flow_leave(scene);
}

void flow_kill(flow_scene *scene, flow_entity entity) {
    flow_slot *slot = &scene->world.slots[(uint32_t)entity];
    flow_table *table = scene->tables.items[slot->prefab];
    uint32_t row = slot->row;
    ((flow_entity *)table->columns[FLOW_COLUMN_ENTITY].data)[row] = 0;
    ((uint64_t *)table->columns[FLOW_COLUMN_SPAWN_NUMBER].data)[row] = scene->deaths.count;
    scene->deaths.items[scene->deaths.count++] = (flow_death){table->prefab, row};
    for (uint32_t i = 0; i < table->attachment_count; i++)
        ((bool *)table->columns[table->attachments[i].enabled_column].data)[row] = false;
    table->living--;
    scene->timers.has_stale = true;
    /* A slot whose generations are used up is never used again. */
    if (slot->generation == UINT16_MAX) {
        *slot = (flow_slot){0, 0, UINT16_MAX};
    } else {
        *slot = (flow_slot){scene->free_slot, 0, (uint16_t)(slot->generation + 1)};
        scene->free_slot = (uint32_t)entity;
    }
    if (table->ticks) flow_note_row(table, row);
    if (table->army) flow_army_row_changed(scene, table, row);
}

static void move_row(flow_scene *scene, flow_table *table, size_t from, uint32_t to) {
    const flow_sized_column *sized = table->wide, *narrow = table->narrow, *bools = table->bools,
                            *end = table->sized_end;
    for (; sized < narrow; sized++)
        ((flow_value *)sized->data)[to] = ((flow_value *)sized->data)[from];
    for (; sized < bools; sized++) ((int32_t *)sized->data)[to] = ((int32_t *)sized->data)[from];
    for (; sized < end; sized++) ((bool *)sized->data)[to] = ((bool *)sized->data)[from];
    flow_entity entity = ((const flow_entity *)table->wide[FLOW_COLUMN_ENTITY].data)[to];
    if (entity)
        scene->world.slots[(uint32_t)entity].row = to;
    else
        scene->deaths.items[flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, to).bits].row = to;
    for (uint32_t i = 0; table->ticks && i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
            flow_bitset *rows = &table->attachments[i].ticks[phase].rows;
            if (!rows->count || !flow_bitset_has(rows, (uint32_t)from)) continue;
            flow_bitset_put(rows, (uint32_t)from, false);
            flow_bitset_put(rows, to, true);
        }
}

void flow_remove_dead_rows(flow_scene *scene) {
    for (uint32_t i = 0; i < scene->deaths.count; i++) {
        flow_death death = scene->deaths.items[i];
        flow_table *table = scene->tables.items[death.prefab];
        if (death.row != --table->count) move_row(scene, table, table->count, death.row);
        if (table->army && table->count == table->living) flow_army_table_changed(scene, table);
    }
    scene->deaths.count = 0;
}

/* ---- Asking --------------------------------------------------------------------------------- */

bool flow_alive(const flow_scene *scene, flow_entity entity) {
    return flow_locate(&scene->world, entity).prefab != 0;
}

flow_prefab flow_prefab_of(const flow_scene *scene, flow_entity entity) {
    return flow_locate(&scene->world, entity).prefab;
}

FLOW_COLD static uint64_t overflow_spawn_number(const flow_table *table, uint32_t row) {
    return flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits;
}

uint64_t flow_spawn_number(const flow_scene *scene, flow_entity entity) {
    uint32_t index = (uint32_t)entity;
    if (index >= scene->world.slot_count) return 0;
    const flow_slot *slot = &scene->world.slots[index];
    if (slot->generation != entity >> 32 || !slot->prefab) return 0;
    const flow_table *table = scene->tables.items[slot->prefab];
    if (FLOW_UNLIKELY(slot->row >= table->capacity)) return overflow_spawn_number(table, slot->row);
    return ((const uint64_t *)table->columns[FLOW_COLUMN_SPAWN_NUMBER].data)[slot->row];
}

size_t flow_count(const flow_scene *scene, flow_prefab prefab) {
    size_t count = 0;
    for (uint32_t i = prefab; i < scene->tables.count; i++)
        if (flow_table_is(scene, scene->tables.items[i], prefab))
            count += scene->tables.items[i]->living;
    return count;
}

flow_status flow_random(flow_scene *scene, flow_entity entity, double *number) {
    flow_slot slot = flow_locate(&scene->world, entity);
    if (!slot.prefab) return flow_refuse_dead(scene, entity);
    if (scene->hooked) return flow_refuse_frozen(scene, "draw a random number");
    *number = flow_draw(flow_cell(scene->tables.items[slot.prefab], FLOW_COLUMN_STREAM, slot.row));
    return FLOW_OK;
}

/* ---- Names ---------------------------------------------------------------------------------- */

flow_status flow_name_entity(flow_scene *scene, flow_entity entity, flow_name name) {
    if (name && !flow_map_set(&scene->def.allocator, &scene->entity_names, name, entity))
        return flow_refuse_memory(scene);
    return FLOW_OK;
}

flow_status flow_set_name(flow_scene *scene, flow_entity entity, flow_name name) {
    if (scene->frozen) return flow_refuse_frozen(scene, "name an entity");
    if (entity && !flow_alive(scene, entity)) return flow_refuse_dead(scene, entity);
    if (!name) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "an entity's name cannot be empty");
    return flow_name_entity(scene, entity, name);
}

flow_entity flow_find_entity(const flow_scene *scene, flow_name name) {
    flow_entity entity = name ? flow_map_get(&scene->entity_names, name) : 0;
    return flow_alive(scene, entity) ? entity : 0;
}

/* ---- Switches ------------------------------------------------------------------------------- */

void flow_switch_behaviour(flow_scene *scene, flow_attachment *attachment, uint32_t row, bool on) {
    flow_table *table = attachment->table;
    if (flow_row_enabled(attachment, row) == on) return;
    flow_cell_store(table, attachment->enabled_column, row, flow_word_B(on));
    table->switches++;
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        flow_note_switches(attachment, (flow_phase)phase, row);
    if (!attachment->switched) {
        attachment->switched = true;
        flow_route_table(scene, table);
    }
    if (table->army) flow_army_row_changed(scene, table, row);
}

/* NULL after a refusal. */
static flow_attachment *find_instance(flow_scene *scene, flow_entity entity, flow_name behaviour) {
    const flow_table *table = scene->tables.items[flow_prefab_of(scene, entity)];
    flow_attachment *attachment = flow_table_attachment(table, behaviour);
    if (scene->frozen)
        flow_refuse_frozen(scene, "switch a behaviour");
    else if (!table->prefab)
        flow_refuse_dead(scene, entity);
    else if (!attachment)
        flow_refuse(scene, FLOW_ERROR_UNKNOWN, "prefab \"%s\" has no behaviour \"%s\"", table->name,
                    flow_name_text(scene, behaviour));
    return scene->frozen ? NULL : attachment;
}

flow_status flow_set_enabled(flow_scene *scene, flow_entity entity, flow_name behaviour, bool on) {
    flow_attachment *attachment = find_instance(scene, entity, behaviour);
    if (!attachment) return scene->error.status;
    flow_switch_behaviour(scene, attachment, flow_locate(&scene->world, entity).row, on);
    return FLOW_OK;
}

bool flow_enabled(const flow_scene *scene, flow_entity entity, flow_name behaviour) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_attachment *attachment =
        flow_table_attachment(scene->tables.items[slot.prefab], behaviour);
    return attachment && flow_row_enabled(attachment, slot.row);
}

flow_status flow_set_ticking(flow_scene *scene, flow_entity entity, flow_name behaviour,
                             flow_phase phase, bool on) {
    flow_attachment *attachment = find_instance(scene, entity, behaviour);
    if (!attachment) return scene->error.status;
    if (attachment->graph)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "behaviour \"%s\" is a graph, whose own nodes switch its ticks",
                           attachment->text);
    if ((unsigned)phase >= FLOW_PHASE_COUNT || !attachment->ticks[phase].present)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "behaviour \"%s\" has no tick in that phase",
                           attachment->text);
    uint32_t row = flow_locate(&scene->world, entity).row;
    flow_cell_store(attachment->table, attachment->ticks[phase].switches[0], row, flow_word_B(on));
    flow_note_switches(attachment, phase, row);
    attachment->table->switches++;
    return FLOW_OK;
}

bool flow_ticking(const flow_scene *scene, flow_entity entity, flow_name behaviour,
                  flow_phase phase) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_attachment *attachment =
        flow_table_attachment(scene->tables.items[slot.prefab], behaviour);
    return attachment && (unsigned)phase < FLOW_PHASE_COUNT && attachment->ticks[phase].present &&
           flow_bitset_has(&attachment->ticks[phase].rows, slot.row);
}

/* ---- Managers ------------------------------------------------------------------------------- */

/* With no attachment, every living row is a member. */
static bool is_member(const flow_table *table, const flow_attachment *attachment, uint32_t row) {
    return attachment ? flow_row_enabled(attachment, row) : flow_row_entity(table, row) != 0;
}

typedef struct visitor {
    flow_status (*visit)(flow_scene *scene, const flow_rows *rows, void *user);
    void *user;
    uint64_t newest;
} visitor;

static flow_status visit_table(flow_scene *scene, flow_table *table,
                               const flow_attachment *attachment, const visitor *guest) {
    uint32_t limit = flow_rows_up_to(table, guest->newest);
    for (uint32_t first = 0, end; first < limit; first = end) {
        end = first + 1;
        if (!is_member(table, attachment, first)) continue;
        uint32_t stop = flow_block_end(table, first) < limit ? flow_block_end(table, first) : limit;
        if (table->living == table->count && !(attachment && attachment->switched)) end = stop;
        while (end < stop && is_member(table, attachment, end)) end++;
        flow_rows rows = flow_table_rows(table, first, end);
        /* A frozen scene spawns nothing, and may be one of several threads' copies. */
        if (!scene->frozen) flow_table_pin(table);
        flow_status status = guest->visit(scene, &rows, guest->user);
        if (!scene->frozen) flow_table_unpin(scene, table);
        if (status != FLOW_OK) return status;
    }
    return FLOW_OK;
}

static flow_status visit_all(flow_scene *scene, flow_name behaviour, visitor guest) {
    guest.newest = scene->spawn_count;
    for (uint32_t i = 1; !behaviour && i < scene->tables.count; i++)
        FLOW_TRY(visit_table(scene, scene->tables.items[i], NULL, &guest));
    for (flow_attachment *at = flow_first_attachment(scene, behaviour); at; at = at->next_of_name)
        FLOW_TRY(visit_table(scene, at->table, at, &guest));
    return FLOW_OK;
}

flow_status flow_each(flow_scene *scene, flow_name behaviour,
                      flow_status (*visit)(flow_scene *scene, const flow_rows *rows, void *user),
                      void *user) {
    if (!visit) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "there is no function to call");
    visitor guest = {.visit = visit, .user = user};
    if (scene->busy) return visit_all(scene, behaviour, guest);
    flow_enter(scene);
    flow_succeeded(scene, visit_all(scene, behaviour, guest));
    return flow_leave(scene);
}

size_t flow_list(const flow_scene *scene, flow_name behaviour, flow_prefab prefab,
                 flow_entity *entities, size_t capacity) {
    size_t count = 0;
    for (uint32_t i = 1; i < scene->tables.count; i++) {
        const flow_table *table = scene->tables.items[i];
        const flow_attachment *attachment = flow_table_attachment(table, behaviour);
        if ((behaviour && !attachment) || !flow_table_is(scene, table, prefab)) continue;
        for (uint32_t row = 0; row < table->count; row++) {
            if (!is_member(table, attachment, row)) continue;
            if (count < capacity) entities[count] = flow_row_entity(table, row);
            count++;
        }
    }
    return count;
}
