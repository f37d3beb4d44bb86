/* Asking for memory ahead of several deliveries. An entity's handlers mostly go on to the entity
 * that it holds, its table's *lead*, and that one's to the next. Each slot and each row on the way
 * is a miss of the cache that waits for the one before. The scout takes each step for all the
 * entities at once, so that their misses overlap. It changes nothing. */
#ifndef FLOW_SCENE_EVENTS_SCOUT_H
#define FLOW_SCENE_EVENTS_SCOUT_H

#include "scene/storage/table.h"

enum { FLOW_MOST_SCOUTED = 64 };

/* Set `count` to 0. */
typedef struct flow_scouting {
    size_t count;
    flow_entity entities[FLOW_MOST_SCOUTED];
} flow_scouting;

/* Adds the entities of whole records while there is room, and returns the first that is left.
 * Bursts and stretches prefetch their own rows, so it adds none unless the first has a lead. */
const flow_value *flow_scout_records(flow_scene *scene, flow_scouting *scouting,
                                     const flow_value *at, const flow_value *end);

/* Overwrites the handles, which may be any words. No table may be pinned. */
void flow_scout(const flow_scene *scene, flow_scouting *scouting);

#endif
