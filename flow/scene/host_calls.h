/* Host functions, and the nodes that a game defines. */
#ifndef FLOW_SCENE_HOST_CALLS_H
#define FLOW_SCENE_HOST_CALLS_H

#include "scene/core/scene.h"

FLOW_SERVICE(call);
FLOW_SERVICE(node);

#endif
