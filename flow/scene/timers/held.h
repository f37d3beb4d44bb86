/* The timers of scaled entities, which wait in a list beside the wheel: each alone, by spawn number
 * and then in order of starting. They start in the wheel like any others, and are fetched from it
 * before the clock next moves. */
#ifndef FLOW_SCENE_TIMERS_HELD_H
#define FLOW_SCENE_TIMERS_HELD_H

#include "scene/core/scene.h"

/* Fetches those that are not in the list yet, and drops its stale ones. */
flow_status flow_hold_timers(flow_scene *scene);
/* Moves them as their entities' steps fall short of the `units` that the clock is about to move.
 * Those that are then due, and those whose scale is 1 again, go to the heap. */
void flow_move_held_timers(flow_scene *scene, uint64_t units);

#endif
