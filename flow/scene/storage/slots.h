/* Handles and their slots: an entity takes a slot and a row at birth, gives the slot back at death,
 * and the row at the update's end. */
#ifndef FLOW_SCENE_STORAGE_SLOTS_H
#define FLOW_SCENE_STORAGE_SLOTS_H

#include "scene/core/scene.h"

static inline flow_entity flow_handle(uint32_t index, uint16_t generation) {
    return (flow_entity)generation << 32 | index;
}

uint32_t flow_mix_stream(uint32_t x);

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
void flow_doom(flow_scene *scene, flow_entity entity);

/* Then it takes its place among the deaths, which is returned. */
static inline uint32_t flow_list_death(flow_scene *scene, flow_slot slot) {
    scene->dying--;
    scene->deaths.items[scene->deaths.count] = (flow_death){.prefab = slot.prefab, .row = slot.row};
    return scene->deaths.count++;
}

/* Last, the handle dies. */
void flow_kill(flow_scene *scene, flow_entity entity, uint32_t death);
void flow_remove_dead_rows(flow_scene *scene);
flow_status flow_name_entity(flow_scene *scene, flow_entity entity, flow_name name);
/* Drops the names of the dead, if there is memory to do so. */
void flow_forget_dead_names(flow_scene *scene);

/* The entity that has the name, though it may be dying or dead. */
static inline flow_entity flow_name_holder(const flow_scene *scene, flow_name name) {
    return name ? flow_map_get(&scene->entity_names, name) : 0;
}

#endif
