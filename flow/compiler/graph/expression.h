/* Reading an expression into query nodes. */
#ifndef FLOW_COMPILER_GRAPH_EXPRESSION_H
#define FLOW_COMPILER_GRAPH_EXPRESSION_H

#include "compiler/graph/model.h"

flow_wire flow_expression_read(flow_model *model, flow_node *node, const flow_input *input,
                               const flow_item *text);
/* Whether an expression can have this text as a name, and can call this node as a function. */
bool flow_is_word(const char *text);
bool flow_row_is_function(const flow_node_def *row);

#endif
