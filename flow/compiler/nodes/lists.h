/* What the nodes for lists share with the loops that go through one. */
#ifndef FLOW_COMPILER_NODES_LISTS_H
#define FLOW_COMPILER_NODES_LISTS_H

#include "compiler/nodes/catalog.h"

/* For `shape`: a literal at this input is a list, even if it is three numbers. */
void flow_shape_list_input(flow_model *model, flow_node *node, uint32_t input);
/* For `check`: the type of its items, or 0 after a fault. */
flow_type flow_check_list_input(flow_model *model, flow_node *node, uint32_t input);

static inline flow_ref flow_emit_length(flow_compiler *c, flow_typed_ref list) {
    return FLOW_DO(LENGTH, list.at[0]);
}
/* An index outside the list fails if `needed` is true, and otherwise gives zero. */
flow_typed_ref flow_emit_item(flow_compiler *c, flow_typed_ref list, flow_ref index,
                              flow_ref needed);
/* Opens a loop that flow_next() closes, and returns its index, from 1. */
flow_ref flow_loop_over(flow_compiler *c, flow_typed_ref list);

/* A new list is begun, given its items, and then finished. */
flow_typed_ref flow_begin_list(flow_compiler *c, flow_type item);
void flow_push_item(flow_compiler *c, flow_typed_ref begun, flow_typed_ref item);
flow_typed_ref flow_finish_list(flow_compiler *c, flow_typed_ref begun);

#endif
