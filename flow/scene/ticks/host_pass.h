/* A host's effect tick on several threads, with the result that one thread gives. */
#ifndef FLOW_SCENE_TICKS_HOST_PASS_H
#define FLOW_SCENE_TICKS_HOST_PASS_H

#include "scene/core/scene.h"

/* Returns the attachment; or NULL, having done nothing, unless its present tick is `parallel`. */
flow_attachment *flow_run_parallel_tick(flow_scene *scene, flow_attachment *first, double dt);

#endif
