/* Shrinking the pool of timers. */
#ifndef FLOW_SCENE_TIMERS_COMPACT_H
#define FLOW_SCENE_TIMERS_COMPACT_H

#include "scene/core/scene.h"

/* Drops stale timers, and moves the rest to a smaller pool if that frees most. Not while timers
 * fire. */
void flow_timers_compact(flow_scene *scene);

#endif
