/* The invariants of the spatial indexes. Only with FLOW_ASSERTIONS. */
#ifndef FLOW_SCENE_QUERY_VALIDATE_H
#define FLOW_SCENE_QUERY_VALIDATE_H

#include "scene/core/scene.h"

/* What is wrong between two updates, or NULL. */
const char *flow_indexes_fault(const flow_scene *scene);

#endif
