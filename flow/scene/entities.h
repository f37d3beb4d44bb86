/* Spawning and destroying entities, and switching their behaviours. */
#ifndef FLOW_SCENE_ENTITIES_H
#define FLOW_SCENE_ENTITIES_H

#include "scene/core/scene.h"

/* Ends what flow_begin_spawn() began, once the spawn's own values are stored. It cannot fail. */
void flow_end_spawn(flow_scene *scene, flow_table *table, flow_entity entity);
flow_status flow_queue_destroy(flow_scene *scene, flow_entity entity);
void flow_switch_behaviour(flow_scene *scene, flow_attachment *attachment, uint32_t row, bool on);

#endif
