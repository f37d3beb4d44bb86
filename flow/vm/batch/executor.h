/* The batched executor: each instruction of an independent tick, over a block of rows at a time. */
#ifndef FLOW_VM_BATCH_EXECUTOR_H
#define FLOW_VM_BATCH_EXECUTOR_H

#include "vm/graph.h"

/* Points an independent tick's plan at the batched executor, and raises the graph's scratch_size
 * to suit; or else notes the obstacle. False if out of memory. */
bool flow_batch_tick(flow_graph *graph, const flow_blob_body *body, flow_tick_plan *plan);

#endif
