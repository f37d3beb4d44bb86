/* An open graph, as the scene sees it: a verified blob, and a function for each thing to run. */
#ifndef FLOW_VM_GRAPH_H
#define FLOW_VM_GRAPH_H

#include "base/atomic.h"
#include "base/memory.h"
#include "blob/analysis.h"
#include "vm/steps.h"

/* Call as entry.run(context, row, args, entry.data). */
typedef struct flow_entry {
    flow_routine_fn run;
    const void *data;
    flow_burst_fn burst;   /* may be NULL */
    void (*pausing)(void); /* likewise: see scene/lower/pauses.h */
} flow_entry;

/* Its address stands for a graph. It outlasts the graph for as long as a scene holds it, so that no
 * later graph is taken for that one. */
typedef struct flow_graph_tag {
    atomic_uint holds;
    flow_allocator allocator;
} flow_graph_tag;

/* Gives up a hold. Takes NULL. */
void flow_graph_tag_free(flow_graph_tag *tag);

struct flow_graph {
    const flow_blob *blob;
    flow_allocator allocator;
    flow_executor executor;
    bool avx2;
    bool may_be_linked; /* a scene may run its own C in place of the graph's code */
    bool makes_code;    /* or make machine code */
    atomic_uint holds;
    flow_graph_tag *tag;
    uint64_t file;       /* an odd hash of the path that it was compiled from, or 0 */
    uint64_t made;       /* when that was, in nanoseconds, or 0 if it was only opened */
    atomic_uint tracing; /* how far flow_graph_trace() has come */
    size_t block_size;   /* of the blob and its variants */
    size_t scratch_size; /* what flow_context's scratch needs; it keeps nothing between calls */
    flow_tick_plan ticks[FLOW_PHASE_COUNT][FLOW_VARIANT_COUNT];
    flow_stepped_code stepped[FLOW_VARIANT_COUNT];
    const bool *stored;        /* [field]: whether any routine stores to it */
    const uint32_t *own_cells; /* see flow_blob_facts */
    flow_arena arena;          /* holds those two and the ticks' data */
    const flow_native *native;
    void *library; /* what `native` was loaded from, if anything */
    void (*close_library)(void *library);
};

/* Adds a hold, which flow_graph_free() gives up. */
static inline flow_graph *flow_graph_hold(flow_graph *graph) {
    atomic_fetch_add(&graph->holds, 1);
    return graph;
}

/* Whether the two are one graph, or were made from one file and do the same. */
bool flow_graph_is_copy(const flow_graph *a, const flow_graph *b);

/* Makes and verifies the traced variants, at the first call from any thread. Until it has
 * succeeded, neither their instructions nor the blob's `traces` may be read. */
flow_status flow_graph_trace(const flow_graph *graph, flow_error *error);

/* For a routine that a handler, a resume or a tick names. Until the traced variant is made, the
 * watched one stands in. */
flow_entry flow_graph_entry(const flow_graph *graph, uint32_t routine, flow_variant variant);

/* Makes a graph that nothing shares yet run as this native code, if it was made from it. */
flow_status flow_graph_link(flow_graph *graph, const flow_native *native, flow_error *error);

#endif
