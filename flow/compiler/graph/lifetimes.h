/* Which state each delay, timer, tween or tick is begun in, so that it can end with that state. */
#ifndef FLOW_COMPILER_GRAPH_LIFETIMES_H
#define FLOW_COMPILER_GRAPH_LIFETIMES_H

#include "compiler/graph/model.h"

/* One state of a machine. Those within it are numbered from its own `first` up to `last`. */
typedef struct flow_lifetime {
    flow_node *machine;
    const char *name;
    uint32_t first, last;
    uint32_t ending;   /* the machine's out event that fires as it ends */
    flow_node *active; /* a query */
} flow_lifetime;

static inline bool flow_lifetime_holds(const flow_lifetime *outer, const flow_lifetime *inner) {
    return outer->first <= inner->first && inner->first <= outer->last;
}

/* Whether this in event sets going something that lasts: the first does, and any that reads inputs.
 */
static inline bool flow_begins_lasting(const flow_in_event *in) {
    return in->node->row->flags & FLOW_ROW_LASTS && (in->reads || in == in->node->ins.items);
}

/* Gives each such node its `lifetimes`, and links their endings to it. */
void flow_model_bind_lifetimes(flow_model *model);

#endif
