/* Random well-typed graphs, over every kind of node. */
#ifndef GRAPHS_H
#define GRAPHS_H

#include "base/buffer.h"
#include "flow.h"

typedef struct random_graph {
    flow_buffer main, part; /* "random.flow", and its subgraph "part.flow" */
    const char *path;       /* NULL, or another name for the first */
    bool light;             /* nothing in it visits or spawns entities, so it may have many */
    bool army;              /* its ticks ask about neighbours, and nothing in it multiplies */
} random_graph;

/* The same seed gives the same graph everywhere. Returns false if out of memory. */
bool random_graph_make(random_graph *graph, uint64_t seed);
/* That graph after edits which must not change what it does: nodes are renamed, literals become
 * wires, and the events of each `wait_all` change places. */
bool random_graph_make_edited(random_graph *graph, uint64_t seed);
void random_graph_free(random_graph *graph);
/* Sets `read` and `user` in the options. */
flow_status random_graph_compile(const random_graph *graph, flow_graph_options options,
                                 flow_graph **compiled, flow_error *error);

#endif
