/* Delivering `destroyed`, and keeping the handle until what its handlers caused has been heard. */
#ifndef FLOW_SCENE_EVENTS_LAST_WORDS_H
#define FLOW_SCENE_EVENTS_LAST_WORDS_H

#include "scene/storage/slots.h"

/* For an entity that can be located. */
static inline bool flow_is_deaf(const flow_scene *scene, flow_entity entity) {
    return scene->deaf && scene->world.dying[(uint32_t)entity] == FLOW_DEAF;
}

/* Each record with the code FLOW_DESTROYED must come here: it is a step in a death. */
void flow_deliver_death(flow_scene *scene, flow_entity entity, flow_slot slot,
                        const flow_value *args);

#endif
