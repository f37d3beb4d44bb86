/* The services that read, build and share lists, and that edit none. */
#ifndef FLOW_SCENE_LISTS_READS_H
#define FLOW_SCENE_LISTS_READS_H

#include "base/attributes.h"
#include "scene/core/scene.h"

/* Fails for an index that does not suit a list of that length. Returns false. */
FLOW_COLD bool flow_bad_index(flow_context *context, uint32_t row, int32_t index, uint32_t length);

FLOW_SERVICE(hold);
FLOW_SERVICE(share);
FLOW_SERVICE(literal);
FLOW_SERVICE(item);
FLOW_SERVICE(index_of);
FLOW_SERVICE(same);
FLOW_SERVICE(reduce);
FLOW_SERVICE(build);
FLOW_SERVICE(push);
FLOW_SERVICE(built);

#endif
