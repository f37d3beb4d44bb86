/* The services that edit a list where an entity holds it. Like SET, each does nothing to an entity
 * that is dead or lacks the property. */
#ifndef FLOW_SCENE_LISTS_EDITS_H
#define FLOW_SCENE_LISTS_EDITS_H

#include "scene/core/scene.h"

FLOW_SERVICE(append);
FLOW_SERVICE(insert);
FLOW_SERVICE(set_item);
FLOW_SERVICE(remove);
FLOW_SERVICE(sort);
FLOW_SERVICE(shuffle);

#endif
