/* A routine's body: its branches, loops and calls of other routines. */
#ifndef FLOW_SCENE_LOWER_ROUTINE_H
#define FLOW_SCENE_LOWER_ROUTINE_H

#include "scene/lower/lowering.h"

const flow_ir *flow_lifted(flow_lowering *l, uint32_t routine);

flow_routine_frame flow_empty_frame(flow_lowering *l, const flow_ir *ir);
/* A frame whose ARGUMENTs are read from the words at `args`. */
flow_routine_frame flow_open_frame(flow_lowering *l, const flow_ir *ir, flow_address args);
/* Lowers what is marked among [first, end), which the body then leaves out. */
void flow_hoist(flow_lowering *l, flow_routine_frame *frame, const bool *marks, uint32_t first,
                uint32_t end);
/* A frame for a vector loop, with all that `scalars` has so far in every lane. */
flow_routine_frame flow_spread_frame(flow_lowering *l, const flow_routine_frame *scalars);
/* Runs the routine for l->row. It ends by going on, with every cell stored, or at l->failed. */
void flow_lower_body(flow_lowering *l, flow_routine_frame *frame);

/* Likewise for a routine that calls no other, but leaves cells to be stored. */
void flow_lower_ops(flow_lowering *l, flow_routine_frame *frame);
/* Goes to `target` if the condition is `wanted`. */
void flow_branch_on(flow_lowering *l, const flow_routine_frame *frame, flow_ref condition,
                    bool wanted, flow_label target);

/* Whether four rows at a time are likely to be quicker than one. A branch that a vector cannot take
 * has its lanes start again at l->scalar. */
bool flow_runs_in_lanes(flow_lowering *l, const flow_ir *ir);
/* And whether it has no such branch. Rows that are `listed` may have their cells in records. */
bool flow_stays_in_lanes(flow_lowering *l, const flow_ir *ir, bool listed);
/* Whether a handler computes enough to pay for gathering four records' words and cells. */
bool flow_bursts_in_lanes(flow_lowering *l, const flow_ir *ir);

#endif
