/* Shrinking the pool of timers. */
#ifndef FLOW_SCENE_TIMERS_COMPACT_H
#define FLOW_SCENE_TIMERS_COMPACT_H

#include "scene/core/scene.h"

/* Drops stale timers, moves the rest together if that frees most of the pool, and shrinks a pool
 * that was mostly empty before that. Not while timers fire. */
void flow_timers_compact(flow_scene *scene);

#endif
