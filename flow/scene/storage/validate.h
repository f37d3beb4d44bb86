/* The invariants of tables and slots. Only with FLOW_ASSERTIONS. */
#ifndef FLOW_SCENE_STORAGE_VALIDATE_H
#define FLOW_SCENE_STORAGE_VALIDATE_H

#include "scene/core/scene.h"

/* What is wrong between two updates, or NULL. */
const char *flow_storage_fault(const flow_scene *scene);

#endif
