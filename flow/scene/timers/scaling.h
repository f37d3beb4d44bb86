/* Time scales. There is only one clock, so code that starts a timer or reads the clock never asks
 * for a scale. Instead, before the clock moves, every moment that a scaled entity holds is moved by
 * as much as its time falls behind the scene's: when its timers are due, and the readings of the
 * clock that its nodes keep. What it has left of each is then right in its own time.
 *
 * Its timers are first taken out of the wheel and into a list of their own: see held.h. */
#ifndef FLOW_SCENE_TIMERS_SCALING_H
#define FLOW_SCENE_TIMERS_SCALING_H

#include "scene/core/scene.h"

/* Before the clock moves by `dt`, if any entity is scaled. No time has passed if it fails. */
flow_status flow_scale_time(flow_scene *scene, double dt);

static inline bool flow_is_time_scale(double scale) {
    return scale >= 0 && scale <= FLOW_MAX_TIME_SCALE;
}

FLOW_SERVICE(set_time_scale);
FLOW_SERVICE(time_scale);
FLOW_SERVICE(last_step);

#endif
