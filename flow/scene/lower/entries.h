/* The functions through which the scene runs linked code. Each begins l->f anew. */
#ifndef FLOW_SCENE_LOWER_ENTRIES_H
#define FLOW_SCENE_LOWER_ENTRIES_H

#include "scene/lower/lowering.h"

/* A flow_routine_fn. Unless it is only ever `dispatched` to, it may be called from a tick. */
void flow_lower_entry(flow_lowering *l, uint32_t routine, bool dispatched);
/* A flow_burst_fn. It is given the same data as the routine's entry, so its own imports come after
 * that one's. */
void flow_lower_burst(flow_lowering *l, uint32_t routine, uint32_t entry_imports);
/* A flow_range_fn for an independent tick, and otherwise a flow_pass_fn over rows that all tick. */
void flow_lower_dense_pass(flow_lowering *l, flow_phase phase, bool independent);
/* A flow_pass_fn over the rows that are set in the ticker's set. */
void flow_lower_sparse_pass(flow_lowering *l, flow_phase phase);

#endif
