/* An enum's value is a name, so the type checker sees only names. This follows which enum each of
 * them belongs to, and holds literals to its members. */
#ifndef FLOW_COMPILER_GRAPH_ENUMS_H
#define FLOW_COMPILER_GRAPH_ENUMS_H

#include "compiler/graph/model.h"

/* Works out the output's enum, once its type and the enums of its inputs are known. */
void flow_enum_settle(flow_model *model, flow_wire source);
/* Reports whatever could bring the input a name that is not of its enum. */
void flow_enum_check(flow_model *model, flow_node *node, flow_input *input);

static inline const flow_declaration *flow_source_enum(flow_wire source) {
    return source.node ? source.node->outputs.items[source.output].enumeration : NULL;
}

#endif
