/* Spawning and destroying while behaviours run, when `spawned` and `destroyed` must be queued. */
#ifndef FLOW_SCENE_EVENTS_LIFE_CYCLE_H
#define FLOW_SCENE_EVENTS_LIFE_CYCLE_H

#include "scene/core/scene.h"

/* Tells ticks and indexes of the table's last row. Returns whether anyone is to hear `spawned`. */
bool flow_announce_spawn(flow_scene *scene, flow_table *table);

/* Ends what flow_begin_spawn() began, once the spawn's own values are stored. It cannot fail. */
void flow_end_spawn(flow_scene *scene, flow_table *table, flow_entity entity);

/* For linked code: a whole spawn, but for storing its own values and then telling the table's
 * observer. Does nothing and returns 0 if that takes memory or an audit. */
flow_entity flow_spawn_at_once(flow_scene *scene, flow_table *table);

flow_status flow_make_death_room(flow_scene *scene);
flow_status flow_queue_destroy(flow_scene *scene, flow_entity entity);

#endif
