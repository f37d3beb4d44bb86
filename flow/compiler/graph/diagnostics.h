/* Reporting faults in a file or a node. */
#ifndef FLOW_COMPILER_GRAPH_DIAGNOSTICS_H
#define FLOW_COMPILER_GRAPH_DIAGNOSTICS_H

#include "compiler/graph/model.h"

void flow_item_fault(flow_model *model, const flow_file *file, const flow_item *where,
                     const char *format, ...) FLOW_PRINTF(4, 5);
/* At `where`, or with NULL at the node itself. */
void flow_node_fault(flow_model *model, const flow_node *node, const flow_item *where,
                     const char *format, ...) FLOW_PRINTF(4, 5);
/* The same within an input, whose name it puts first. `at`, unless NULL, is the place in the
 * input's expression. */
void flow_input_fault(flow_model *model, const flow_node *node, const flow_input *input,
                      const char *at, const char *message);
void flow_node_warning(flow_model *model, const flow_node *node, const char *format, ...)
    FLOW_PRINTF(3, 4);
/* A warning about speed. */
void flow_node_advice(flow_model *model, const flow_node *node, const char *format, ...)
    FLOW_PRINTF(3, 4);
/* Each reports a fault about `what` if it returns false. `keys` ends in NULL. */
bool flow_expect(flow_model *model, const flow_file *file, const flow_item *item, flow_form form,
                 const char *what);
bool flow_expect_keys(flow_model *model, const flow_file *file, const flow_item *item,
                      const char *const *keys, const char *what);
/* The place of `item` among `choices`, or 0 if it is NULL or, with a fault, not one of them. */
uint32_t flow_choose(flow_model *model, const flow_file *file, const flow_item *item,
                     const char *const *choices, const char *what);
/* Why a literal is not of this type, as in `needs a number, but "5" is text: ...`. */
const char *flow_literal_mismatch(flow_model *model, const flow_item *item, flow_type wanted);
/* The remedy if the item is text that would have this form without its quotes, or NULL. */
const char *flow_quoted_by_mistake(flow_model *model, const flow_item *item, flow_form form);

#endif
