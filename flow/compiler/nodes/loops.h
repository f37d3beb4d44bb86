/* The pins of `for_each` and the aggregates, which go through a population or through a list. */
#ifndef FLOW_COMPILER_NODES_LOOPS_H
#define FLOW_COMPILER_NODES_LOOPS_H

#include "compiler/nodes/catalog.h"

enum { CENTER, RADIUS, MIN, MAX, WHERE, LIST, VALUE }; /* inputs */
enum { EACH, RESULT, COUNT, ENTITY, INDEX, ITEM };     /* an aggregate's outputs */
enum { LOOP_INDEX = 1 };                               /* for_each's */

static inline bool flow_loop_has(const flow_node *node, uint32_t input) {
    return input < node->inputs.count &&
           (node->inputs.items[input].item || node->inputs.items[input].source.node);
}

/* These are for a node that is given a list. */
void flow_shape_list_loop(flow_model *model, flow_node *node);
/* Opens the loop whose body fires, and sets the node's outputs in it. */
void flow_open_list_loop(flow_compiler *c, flow_node *node, const flow_typed_ref *in);
/* The list of each member's `value`. */
flow_typed_ref flow_collect_from_list(flow_compiler *c, flow_node *node, const flow_typed_ref *in);
/* Sets all outputs but the result, and returns the three numbers from which that follows. With
 * `as_int`, a sum that is no int fails. */
flow_typed_ref flow_fold_list(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                              flow_fold fold, bool as_int);

#endif
