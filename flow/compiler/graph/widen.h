/* Some ints are ints only by default: a literal spelt 5.0, 100000 * 100000, or a sum of ints. Each
 * stays one where a graph needs an int, and is a number elsewhere, so that nothing wraps because of
 * it. */
#ifndef FLOW_COMPILER_GRAPH_WIDEN_H
#define FLOW_COMPILER_GRAPH_WIDEN_H

#include "compiler/graph/model.h"

/* While types are worked out: if a node's inputs are all ints that the file gives, makes it
 * `constant` too, or notes that its result would not fit in an int. */
void flow_fold_literals(flow_node *node);

/* Whether it is a `[ ]` in an expression, whose one reader may decide the type of its items. */
bool flow_list_is_adaptable(const flow_node *list);

/* Once every input has its type. `settled` has each query that has outputs, and each output of an
 * action, after those that its type depends on. */
void flow_model_widen(flow_model *model, const flow_wire *settled, uint32_t count);

#endif
