/* Handles and their slots: an entity takes a slot and a row at birth, gives the slot back at death,
 * and the row at the update's end. */
#ifndef FLOW_SCENE_STORAGE_SLOTS_H
#define FLOW_SCENE_STORAGE_SLOTS_H

#include "base/assert.h"
#include "scene/storage/layout.h"

static inline flow_entity flow_handle(uint32_t index, uint16_t generation) {
    return (flow_entity)generation << 32 | index;
}

/* Bob Jenkins's six-shift hash, which Lua can inline. */
static inline uint32_t flow_mix_stream(uint32_t x) {
    x = (x + 0x7ed55d16U) + (x << 12);
    x = (x ^ 0xc761c23cU) ^ (x >> 19);
    x = (x + 0x165667b1U) + (x << 5);
    x = (x + 0xd3a2646cU) ^ (x << 9);
    x = (x + 0xfd7046c5U) + (x << 3);
    return (x ^ 0xb55a4f09U) ^ (x >> 16);
}

/* Whether a spawn has all the room that it needs outside the table. */
static inline bool flow_has_spawn_room(const flow_scene *scene, const flow_table *table) {
    uint32_t slots = scene->world.slot_count;
    return table->count < FLOW_MAX_ENTITIES && scene->queue.count + 2 <= scene->queue.capacity &&
           (scene->free_slot || (slots != scene->slot_capacity && slots <= FLOW_MAX_ENTITIES));
}

static inline flow_entity flow_take_slot(flow_scene *scene, flow_prefab prefab, uint32_t row) {
    uint32_t index = scene->free_slot ? scene->free_slot : scene->world.slot_count++;
    flow_slot *slot = &scene->world.slots[index];
    uint16_t generation = scene->free_slot ? slot->generation : 0;
    if (scene->free_slot) scene->free_slot = slot->row;
    *slot = (flow_slot){row, (uint16_t)prefab, generation};
    return flow_handle(index, generation);
}

/* flow_begin_spawn(), once there is room. */
FLOW_INLINED flow_entity flow_add_row(flow_scene *scene, flow_table *table) {
    uint32_t row = table->count++;
    bool overflows = row >= table->capacity;
    if (table->born_in != scene->passes) {
        table->born_in = scene->passes;
        table->tick_end = row;
    }
    table->living++;
    flow_entity entity = flow_take_slot(scene, table->prefab, row);
    uint64_t number = ++scene->spawn_count;
    flow_note_handle(table, row, entity, number);
    uint32_t stream = flow_mix_stream(scene->mixed_seed + (uint32_t)number);
    if (!stream) stream = 1;
    if (FLOW_UNLIKELY(overflows))
        flow_fill_overflow_row(table, entity, number, stream);
    else
        flow_fill_row(table, entity, number, stream);
    return entity;
}

/* Adds a row with the prefab's values, and makes room in the queue for `spawned`. */
flow_status flow_begin_spawn(flow_scene *scene, flow_table *table, flow_entity *entity);

/* What flow_world's `dying` holds. */
enum {
    FLOW_NOT_DYING,
    FLOW_DOOMED,     /* `destroyed` is on its way */
    FLOW_LAST_WORDS, /* what its `destroyed` handlers caused is being delivered */
    FLOW_DEAF        /* that still waits behind other records, none of which it hears */
};

enum { FLOW_GENERATIONS = UINT16_MAX + 1 };

/* Makes room in a world for `count` slots in all. */
bool flow_slots_reserve(const flow_allocator *allocator, flow_world *world, uint32_t *capacity,
                        size_t count);
void flow_slots_free(const flow_allocator *allocator, flow_world *world, uint32_t capacity);

/* Before `next`, with its list of free slots, replaces the scene's world: sees to it that it will
 * give out no handle that the scene has given out. */
flow_status flow_skip_spent_handles(flow_scene *scene, flow_world *next, uint32_t *capacity,
                                    uint32_t *free_slot);

/* A death has three steps. First the entity stops being alive; `deaths` must have room for it. */
static inline void flow_doom(flow_scene *scene, flow_entity entity) {
    flow_slot slot = scene->world.slots[(uint32_t)entity];
    flow_table *table = scene->tables.items[slot.prefab];
    FLOW_ASSERT(flow_alive(scene, entity));
    FLOW_ASSERT(scene->deaths.count + scene->dying < scene->deaths.capacity);
    scene->world.dying[(uint32_t)entity] = FLOW_DOOMED;
    scene->dying++;
    table->living--;
    table->switches++;
    if (table->ticks) flow_note_row(table, slot.row);
    scene->world.interrupted |= table->ticks;
    flow_row_changed(scene, table, slot.row);
}

/* Then it takes its place among the deaths, which is returned. */
static inline uint32_t flow_list_death(flow_scene *scene, flow_slot slot) {
    scene->dying--;
    scene->deaths.items[scene->deaths.count] = (flow_death){.prefab = slot.prefab, .row = slot.row};
    return scene->deaths.count++;
}

/* Last, the handle dies. */
static inline void flow_kill(flow_scene *scene, flow_entity entity, uint32_t death) {
    uint32_t index = (uint32_t)entity;
    flow_slot *slot = &scene->world.slots[index];
    flow_table *table = scene->tables.items[slot->prefab];
    uint32_t row = slot->row, generation = slot->generation + 1U;
    FLOW_ASSERT(slot->prefab && flow_handle(index, slot->generation) == entity);
    FLOW_ASSERT(!table->pins && scene->world.dying[index]);
    ((flow_entity *)flow_column_cells(table, FLOW_COLUMN_ENTITY))[row] = 0;
    ((uint64_t *)flow_column_cells(table, FLOW_COLUMN_SPAWN_NUMBER))[row] = death;
    for (uint32_t i = 0; i < table->attachment_count; i++)
        ((bool *)table->columns[table->attachments[i].enabled_column].data)[row] = false;
    if (row < table->in_order) table->in_order = row;
    scene->world.dying[index] = FLOW_NOT_DYING;
    scene->has_stale_timers = true;
    if (FLOW_UNLIKELY(index < scene->spent_generations.count) &&
        generation < scene->spent_generations.items[index])
        generation = scene->spent_generations.items[index];
    /* A slot whose generations are used up is never used again. */
    if (generation == FLOW_GENERATIONS) {
        *slot = (flow_slot){0, 0, UINT16_MAX};
    } else {
        *slot = (flow_slot){scene->free_slot, 0, (uint16_t)generation};
        scene->free_slot = index;
    }
}

void flow_remove_dead_rows(flow_scene *scene);
flow_status flow_name_entity(flow_scene *scene, flow_entity entity, flow_name name);
/* Drops the names of the dead, if there is memory to do so. */
void flow_forget_dead_names(flow_scene *scene);

/* The entity that has the name, though it may be dying or dead. */
static inline flow_entity flow_name_holder(const flow_scene *scene, flow_name name) {
    return name ? flow_map_get(&scene->entity_names, name) : 0;
}

#endif
