/* The batched executor: each instruction of an independent tick, over a block of rows at a time. */
#ifndef FLOW_VM_BATCH_EXECUTOR_H
#define FLOW_VM_BATCH_EXECUTOR_H

#include "blob/analysis.h"

/* What a tick is batched for. */
typedef struct flow_batch_target {
    const flow_blob *blob;
    flow_arena *arena;        /* keeps the batch */
    size_t *scratch_size;     /* is raised to what the batch needs of a context's scratch */
    flow_range_fn row_by_row; /* for ranges too short to batch */
    const void *row_by_row_data;
    bool avx2;
} flow_batch_target;

/* Points an independent tick's plan at the batched executor, or else notes the obstacle. False if
 * out of memory. */
bool flow_batch_tick(const flow_batch_target *target, const flow_blob_body *body,
                     flow_tick_plan *plan);

#endif
