/* A host's effect tick on several threads, with the result that one thread gives. */
#ifndef FLOW_SCENE_TICKS_HOST_PASS_H
#define FLOW_SCENE_TICKS_HOST_PASS_H

#include "scene/core/scene.h"

/* Returns the attachment, or NULL if it has changed nothing and the pass is to run in order. */
flow_attachment *flow_share_host_pass(flow_scene *scene, flow_attachment *first, double dt);

#endif
