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

/* The handle dies now. `deaths` must have room. */
void flow_kill(flow_scene *scene, flow_entity entity);
void flow_remove_dead_rows(flow_scene *scene);
flow_status flow_name_entity(flow_scene *scene, flow_entity entity, flow_name name);

#endif
