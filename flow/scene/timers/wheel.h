/* Taking the timers that are due out of the wheel, in order. */
#ifndef FLOW_SCENE_TIMERS_WHEEL_H
#define FLOW_SCENE_TIMERS_WHEEL_H

#include "scene/core/scene.h"

/* Moves the clock on and sets aside the timers that are then due. */
void flow_advance_clock(flow_scene *scene, uint64_t units);

#endif
