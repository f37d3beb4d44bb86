/* The first stage: subgraphs become nodes. */
#ifndef FLOW_COMPILER_GRAPH_EXPAND_H
#define FLOW_COMPILER_GRAPH_EXPAND_H

#include "compiler/graph/model.h"

const flow_node_def *flow_row_find(const flow_model *model, const char *name);
flow_node *flow_node_find(const flow_scope *scope, const char *id);
void flow_model_expand(flow_model *model); /* files, declarations and nodes */

#endif
