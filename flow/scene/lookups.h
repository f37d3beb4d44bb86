/* Reading the tables that a graph's blob holds. */
#ifndef FLOW_SCENE_LOOKUPS_H
#define FLOW_SCENE_LOOKUPS_H

#include "scene/core/scene.h"

FLOW_SERVICE(cell);
FLOW_SERVICE(row);
FLOW_SERVICE(fail);

#endif
