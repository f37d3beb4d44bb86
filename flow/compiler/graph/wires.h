/* Resolving links and wires. */
#ifndef FLOW_COMPILER_GRAPH_WIRES_H
#define FLOW_COMPILER_GRAPH_WIRES_H

#include "compiler/graph/model.h"

/* The output of that name, through any alias; a NULL node if there is none. */
flow_wire flow_output_find(flow_node *node, const char *name);
/* Reports a missing output of `from` on `node`, and gives model->unknown. */
flow_wire flow_output_missing(flow_model *model, flow_node *node, const flow_input *input,
                              const flow_node *from, const char *name);
void flow_model_connect(flow_model *model); /* links, wires and expressions */

#endif
