/* The names that a scene's state holds. A save has only these, and a collection keeps them. */
#ifndef FLOW_SCENE_LIVE_HELD_NAMES_H
#define FLOW_SCENE_LIVE_HELD_NAMES_H

#include "scene/core/scene.h"

/* Adds each as a key of `held`, which the caller frees even after a failure. */
flow_status flow_find_held_names(flow_scene *scene, flow_map *held);

#endif
