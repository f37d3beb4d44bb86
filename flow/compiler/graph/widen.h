/* Some ints are ints only by default: a literal spelt 5.0, or a sum of ints. Each stays one where a
 * graph needs an int, and is a number elsewhere, so that nothing wraps because of it. */
#ifndef FLOW_COMPILER_GRAPH_WIDEN_H
#define FLOW_COMPILER_GRAPH_WIDEN_H

#include "compiler/graph/model.h"

/* While types are worked out: whether a node's inputs are all ints that the file gives, and its
 * result would not fit in one. If it fits, it counts as such an int too. In an expression the
 * answer is left to flow_model_widen(), since an int may be needed. */
bool flow_literals_overflow(flow_node *node);

/* Once every input has its type. `settled` has each query, and each output of an action, after
 * those that its type depends on. */
void flow_model_widen(flow_model *model, const flow_wire *settled, uint32_t count);

#endif
