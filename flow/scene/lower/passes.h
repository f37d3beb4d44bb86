/* The functions that run a tick for many rows. */
#ifndef FLOW_SCENE_LOWER_PASSES_H
#define FLOW_SCENE_LOWER_PASSES_H

#include "scene/lower/lowering.h"

/* A flow_range_fn for an independent tick, and otherwise a flow_pass_fn over rows that all tick. */
void flow_lower_dense_pass(flow_lowering *l, flow_phase phase, bool independent);
/* A flow_pass_fn over the rows that are set in the ticker's set. */
void flow_lower_sparse_pass(flow_lowering *l, flow_phase phase);
/* A flow_rows_fn that runs `ir` for each row, and writes out each row's value of `flag` unless that
 * is 0. */
void flow_lower_rows(flow_lowering *l, const flow_ir *ir, flow_ref flag);

/* Whether the attachment's tick can be one of those that are fused. */
bool flow_can_fuse(flow_lowering *l, flow_attachment *attachment);
/* A flow_pass_fn that runs the ticks of `count` attachments in one vector loop, and leaves the rows
 * that do not fill a vector. */
void flow_lower_fused_pass(flow_lowering *l, flow_attachment *first, uint32_t count);

#endif
