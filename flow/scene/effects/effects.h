/* Giving effects: the service, for one row and for a block of rows. */
#ifndef FLOW_SCENE_EFFECTS_EFFECTS_H
#define FLOW_SCENE_EFFECTS_EFFECTS_H

#include "scene/core/scene.h"
#include "vm/batch/services.h"

FLOW_SERVICE(affect);
bool flow_affect_bulk(const flow_bulk *call);

#endif
