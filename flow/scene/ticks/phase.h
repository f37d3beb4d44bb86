/* One phase of an update: each behaviour's pass over its prefab. */
#ifndef FLOW_SCENE_TICKS_PHASE_H
#define FLOW_SCENE_TICKS_PHASE_H

#include "scene/core/scene.h"

/* Every behaviour's pass in that phase, with the queue drained after each. */
void flow_run_phase(flow_scene *scene, flow_phase phase, double dt);

#endif
