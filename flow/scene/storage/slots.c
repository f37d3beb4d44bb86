#include "scene/storage/slots.h"

#include "base/assert.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/storage/layout.h"

/* One block holds the slots, and after them a byte of `dying` for each. */
enum { SLOT_BYTES = sizeof(flow_slot) + 1 };

bool flow_slots_reserve(const flow_allocator *allocator, flow_world *world, uint32_t *capacity,
                        size_t count) {
    uint32_t old = *capacity;
    if (count <= old) return true;
    if (!flow_grow(allocator, &world->slots, capacity, count, SLOT_BYTES)) return false;
    world->dying = memmove(world->slots + *capacity, world->slots + old, old);
    memset(world->dying + old, FLOW_NOT_DYING, *capacity - old);
    return true;
}

void flow_slots_free(const flow_allocator *allocator, flow_world *world, uint32_t capacity) {
    flow_release(allocator, world->slots, capacity, SLOT_BYTES);
}

FLOW_COLD static flow_status make_spawn_room(flow_scene *scene, flow_table *table) {
    flow_world *world = &scene->world;
    if ((!scene->free_slot && world->slot_count > FLOW_MAX_ENTITIES) ||
        table->count >= FLOW_MAX_ENTITIES)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "a scene holds at most %d entities",
                           FLOW_MAX_ENTITIES);
    if (scene->queue.count + 2 > scene->queue.capacity)
        FLOW_TRY(flow_records_grow(scene, &scene->queue, 2));
    if (!scene->free_slot &&
        !flow_slots_reserve(&scene->def.allocator, world, &scene->slot_capacity,
                            (size_t)world->slot_count + 1))
        return flow_refuse_memory(scene);
    return flow_table_reserve(scene, table, table->count + 1) ? FLOW_OK : flow_refuse_memory(scene);
}

flow_status flow_begin_spawn(flow_scene *scene, flow_table *table, flow_entity *entity) {
    if (FLOW_UNLIKELY(table->count >= table->room || !flow_has_spawn_room(scene, table)))
        FLOW_TRY(make_spawn_room(scene, table));
    *entity = flow_add_row(scene, table);
    return FLOW_OK;
}

static void note_spent_generations(flow_scene *scene) {
    const flow_world *world = &scene->world;
    uint32_t *spent = scene->spent_generations.items;
    while (scene->spent_generations.count < world->slot_count)
        spent[scene->spent_generations.count++] = 0;
    /* A free slot has yet to give out its generation. Meanwhile the top bit says so. */
    const uint32_t unused = 1U << 31;
    for (uint32_t i = scene->free_slot; i; i = world->slots[i].row) spent[i] |= unused;
    for (uint32_t i = 1; i < world->slot_count; i++) {
        uint32_t given = world->slots[i].generation + (spent[i] & unused ? 0U : 1U);
        spent[i] &= ~unused;
        if (spent[i] < given) spent[i] = given;
    }
}

flow_status flow_skip_spent_handles(flow_scene *scene, flow_world *next, uint32_t *capacity,
                                    uint32_t *free_slot) {
    uint32_t count = scene->world.slot_count;
    if (!flow_reserve(&scene->def.allocator, &scene->spent_generations,
                      count - scene->spent_generations.count) ||
        !flow_slots_reserve(&scene->def.allocator, next, capacity, count))
        return flow_refuse_memory(scene);
    note_spent_generations(scene);
    /* Slots that only the scene had come last, in the order in which they would have been made. */
    uint32_t *link = free_slot;
    while (*link) link = &next->slots[*link].row;
    for (; next->slot_count < count; link = &next->slots[*link].row) {
        next->slots[next->slot_count] = (flow_slot){0};
        *link = next->slot_count++;
    }
    for (link = free_slot; *link;) {
        flow_slot *slot = &next->slots[*link];
        uint32_t spent = *link < count ? scene->spent_generations.items[*link] : 0;
        if (spent == FLOW_GENERATIONS) {
            *link = slot->row;
            *slot = (flow_slot){0, 0, UINT16_MAX};
            continue;
        }
        if (slot->generation < spent) slot->generation = (uint16_t)spent;
        link = &slot->row;
    }
    return FLOW_OK;
}

static void move_row(flow_scene *scene, flow_table *table, size_t from, uint32_t to) {
    flow_copy_row(table, from, to);
    flow_entity entity = ((const flow_entity *)flow_column_cells(table, FLOW_COLUMN_ENTITY))[to];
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
        if (table->count == table->living) flow_table_changed(scene, table);
    }
    scene->deaths.count = 0;
}

bool flow_alive(const flow_scene *scene, flow_entity entity) {
    return flow_lives(&scene->world, entity);
}

flow_prefab flow_prefab_of(const flow_scene *scene, flow_entity entity) {
    return flow_locate(&scene->world, entity).prefab;
}

FLOW_COLD static uint64_t overflow_spawn_number(const flow_table *table, uint32_t row) {
    return flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits;
}

uint64_t flow_spawn_number(const flow_scene *scene, flow_entity entity) {
    const flow_table *table = scene->tables.items[scene->likely_prefab];
    if (entity - table->first_handle < table->in_order)
        return table->first_number + (entity - table->first_handle);
    flow_slot slot = flow_locate(&scene->world, entity);
    if (!slot.prefab) return 0;
    table = scene->tables.items[slot.prefab];
    if (FLOW_UNLIKELY(slot.row >= table->capacity)) return overflow_spawn_number(table, slot.row);
    return ((const uint64_t *)flow_column_cells(table, FLOW_COLUMN_SPAWN_NUMBER))[slot.row];
}

flow_status flow_random(flow_scene *scene, flow_entity entity, double *number) {
    flow_slot slot = flow_locate(&scene->world, entity);
    if (!slot.prefab) return flow_refuse_dead(scene, entity);
    if (scene->hooked) return flow_refuse_frozen(scene, "draw a random number");
    *number = flow_draw(flow_cell(scene->tables.items[slot.prefab], FLOW_COLUMN_STREAM, slot.row));
    return FLOW_OK;
}

/* The new map has room for as many again, so that the next look is far off. */
void flow_forget_dead_names(flow_scene *scene) {
    flow_map *names = &scene->entity_names, kept = {0};
    size_t held = 0;
    for (uint32_t i = 0; i < names->capacity; i++)
        held += flow_prefab_of(scene, names->entries[i].value) != 0;
    if (held == names->count || !flow_map_reserve(&scene->def.allocator, &kept, 2 * held)) return;
    for (uint32_t i = 0; i < names->capacity; i++)
        if (flow_prefab_of(scene, names->entries[i].value))
            flow_map_set(&scene->def.allocator, &kept, names->entries[i].key,
                         names->entries[i].value);
    flow_map_free(&scene->def.allocator, names);
    *names = kept;
}

flow_status flow_name_entity(flow_scene *scene, flow_entity entity, flow_name name) {
    const flow_map *names = &scene->entity_names;
    if (2 * names->count == names->capacity && name && !flow_name_holder(scene, name))
        flow_forget_dead_names(scene);
    if (name && !flow_map_set(&scene->def.allocator, &scene->entity_names, name, entity))
        return flow_refuse_memory(scene);
    return FLOW_OK;
}

flow_status flow_set_name(flow_scene *scene, flow_entity entity, flow_name name) {
    if (scene->frozen) return flow_refuse_frozen(scene, "name an entity");
    if (entity && !flow_prefab_of(scene, entity)) return flow_refuse_dead(scene, entity);
    if (!name) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "an entity's name cannot be empty");
    return flow_name_entity(scene, entity, name);
}

flow_entity flow_find_entity(const flow_scene *scene, flow_name name) {
    flow_entity entity = flow_name_holder(scene, name);
    return flow_alive(scene, entity) ? entity : 0;
}
