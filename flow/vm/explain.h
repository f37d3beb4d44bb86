/* Why a tick is not batched, in words. Both take a plan that has an obstacle. */
#ifndef FLOW_VM_EXPLAIN_H
#define FLOW_VM_EXPLAIN_H

#include "base/buffer.h"
#include "vm/graph.h"

/* The id of the node to blame, or NULL if the blob is stripped. */
const char *flow_obstacle_node(const flow_blob *blob, const flow_tick_plan *plan);
/* What that node does, as in "spawns an entity". */
void flow_obstacle_print(flow_buffer *text, const flow_blob *blob, const flow_tick_plan *plan);

#endif
