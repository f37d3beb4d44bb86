/* Following an impulse from node to node. */
#ifndef FLOW_COMPILER_LOWER_LOWER_H
#define FLOW_COMPILER_LOWER_LOWER_H

#include "compiler/lower/builder.h"

/* Evaluates a lazy input, for the member that node->member holds. */
flow_typed_ref flow_evaluate_input(flow_compiler *c, const flow_node *node, uint32_t input);
/* For a query that can fail: a bool, false where the query is only an operand that `and`, `or`,
 * `select` or `choose` leaves unused. */
flow_ref flow_is_needed(flow_compiler *c);
/* Forgets the queries evaluated since c->evaluated.count was `mark`, as their block has ended. */
void flow_forget(flow_compiler *c, uint32_t mark);
void flow_fire(flow_compiler *c, flow_node *node, uint32_t out);
static inline void flow_fire_if(flow_compiler *c, flow_ref condition, flow_node *node,
                                uint32_t out) {
    flow_if(c, condition);
    flow_fire(c, node, out);
    flow_end(c);
}
/* Makes `in` the node's outputs and fires: what starting an impulse does by default. */
void flow_start(flow_compiler *c, flow_node *node, uint32_t out, const flow_typed_ref *in);
/* The blob's resume for an out event that starts impulses. It takes the node's outputs, after a
 * bool for a game's node. */
uint32_t flow_resume_index(flow_compiler *c, flow_node *node, uint32_t out);
flow_routine *flow_routine_new(flow_compiler *c, flow_routine routine);
flow_ir flow_lower(flow_compiler *c, flow_routine *routine);

#endif
