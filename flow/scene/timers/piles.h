/* Stopping timers that pile up, whether they double or grow at a steady rate. */
#ifndef FLOW_SCENE_TIMERS_PILES_H
#define FLOW_SCENE_TIMERS_PILES_H

#include "scene/core/scene.h"

/* As an update ends with more than flow_most_timers(). `sequence` was the timers' when it began,
 * and `moved` is whether the clock did. */
void flow_stop_timer_piles(flow_scene *scene, uint64_t sequence, bool moved);

/* Cancels the timers of the causes that an audit has stopped for multiplying. */
void flow_cancel_multiplied_timers(flow_scene *scene);

#endif
