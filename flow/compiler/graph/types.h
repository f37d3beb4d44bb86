/* Giving each pin its type. */
#ifndef FLOW_COMPILER_GRAPH_TYPES_H
#define FLOW_COMPILER_GRAPH_TYPES_H

#include "compiler/graph/model.h"

void flow_model_type(flow_model *model);
/* The same for one node, whose sources already have their types. */
void flow_node_type_alone(flow_model *model, flow_node *node);
/* And for an output that was made after the rest. */
void flow_wire_infer(flow_model *model, flow_wire source);
bool flow_type_fits(flow_type given, flow_type wanted);

#endif
