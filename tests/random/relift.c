#include "relift.h"

#include "base/buffer.h"
#include "blob/verify.h"
#include "ir/dead_code.h"
#include "ir/from_blob.h"
#include "ir/fuse.h"
#include "ir/host_turns.h"
#include "ir/loop_hoist.h"
#include "ir/schedule.h"
#include "ir/simplify.h"
#include "ir/validate.h"
#include "vm/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct job {
    flow_work work;
    const flow_graph *graph;
    bool optimise;
    flow_lifter lifter;
    flow_ir_code code;
    flow_blob *made;
} job;

static flow_ir valid(job *j, const char *stage, flow_ir ir) {
    flow_ir_fault fault = flow_ir_validate(&j->lifter.context, &ir);
    if (!fault.what) return ir;
    fprintf(stderr, "after %s, at step %u: %s\n", stage, fault.place, fault.what);
    abort();
}

static flow_blob_routine remake_routine(job *j, uint32_t routine, flow_ir ir) {
    flow_ir_context *c = &j->lifter.context;
    if (j->optimise) {
        ir = valid(j, "simplifying", flow_simplify(c, &ir));
        ir = valid(j, "pruning", flow_prune(c, &ir, FLOW_TRACED));
        ir = valid(j, "planning loops", flow_plan_loops(c, &ir));
        ir = valid(j, "fusing", flow_fuse(c, &ir));
    }
    flow_blob_routine made = flow_schedule(c, &ir, &j->code);
    made.name = flow_blob_routines(j->graph->blob)[routine].name;
    return made;
}

/* Adds a table to the block, and returns its offset. */
static uint32_t place(flow_buffer *block, const void *items, size_t size) {
    flow_buffer_add(block, (char[8]){0}, -block->size % 8);
    uint32_t first = block->size;
    if (size) flow_buffer_add(block, items, size);
    return first;
}

static void remake(void *user) {
    job *j = user;
    flow_work *work = &j->work;
    const flow_blob *old = j->graph->blob;
    j->lifter = flow_lifter_new(work, old, j->graph->own_cells);
    flow_blob_routine *routines = flow_take(work, flow_blob_routine, old->routines.count);
    flow_variant fullest = flow_graph_trace(j->graph, NULL) == FLOW_OK ? FLOW_TRACED : FLOW_WATCHED;
    flow_ir **lifted = flow_take(work, flow_ir *, old->routines.count);
    uint32_t *places = flow_take(work, uint32_t, old->routines.count);
    for (uint32_t i = 0; i < old->routines.count; i++) {
        lifted[i] = flow_take(work, flow_ir, 1);
        *lifted[i] = valid(j, "lifting", flow_lift(&j->lifter, i, fullest));
        places[i] = i;
    }
    flow_mark_host_turns(work, lifted, old->routines.count, places);
    for (uint32_t i = 0; i < old->routines.count; i++)
        routines[i] = remake_routine(j, i, *lifted[i]);

    flow_blob head = *old;
#define POINTER(name, item) const item *name;
#define OLD(name, item) flow_blob_##name(old),
    struct {
        FLOW_BLOB_TABLES(POINTER)
    } tables = {FLOW_BLOB_TABLES(OLD)};
#define REPLACE(name) (tables.name = j->code.name.items, head.name.count = j->code.name.count)
    REPLACE(instructions), REPLACE(marks), REPLACE(edits), REPLACE(operands), REPLACE(registers),
        REPLACE(kinds);
    tables.routines = routines;

    flow_buffer block = {.allocator = work->allocator};
    flow_buffer_add(&block, &head, sizeof head);
#define PLACE(name, item)                                                                          \
    head.name.first = place(&block, tables.name, head.name.count * sizeof(item));
    FLOW_BLOB_TABLES(PLACE)
    uint32_t sources =
        old->envelope.sources.count ? old->envelope.sources.first : old->envelope.size;
    head.envelope.sources.first =
        place(&block, (const char *)old + sources, old->envelope.size - sources);
    head.envelope.size = block.size;
    j->made = memcpy(block.bytes, &head, sizeof head);
    flow_blob_seal(j->made);
}

flow_status relift(const flow_graph *graph, bool optimise, const flow_graph_options *options,
                   flow_graph **again, flow_error *error) {
    job j = {.graph = graph, .optimise = optimise};
    *again = NULL;
    flow_status status = flow_work_try(&j.work, options->allocator, remake, &j);
    if (status == FLOW_OK)
        status = flow_graph_open(j.made, j.made->envelope.size, options, again, error);
    flow_work_free(&j.work);
    return status;
}
