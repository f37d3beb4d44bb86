/* Spawning and destroying entities, and switching their behaviours. */
#ifndef FLOW_SCENE_ENTITIES_H
#define FLOW_SCENE_ENTITIES_H

#include "scene/core/scene.h"

void flow_switch_behaviour(flow_scene *scene, flow_attachment *attachment, uint32_t row, bool on);

#endif
