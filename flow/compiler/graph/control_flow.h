/* Checking where impulses go. */
#ifndef FLOW_COMPILER_GRAPH_CONTROL_FLOW_H
#define FLOW_COMPILER_GRAPH_CONTROL_FLOW_H

#include "compiler/graph/model.h"

void flow_model_follow(flow_model *model); /* cycles, fan-out, phases and what never runs */

#endif
