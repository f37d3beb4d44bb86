/* The stepped executor: one row at a time, one step after another. */
#ifndef FLOW_VM_STEPPED_H
#define FLOW_VM_STEPPED_H

#include "vm/graph.h"

/* What it needs of the context's scratch: room for a service's words. */
enum { FLOW_STEPPED_SCRATCH = FLOW_MAX_SERVICE_WORDS * sizeof(flow_value) };

/* Row `last`, and then those that follow it below `end`. With `ticking`, only those in that set,
 * each as it stands at its turn, and only until the world is interrupted or 64 rows have none;
 * `last` is then left at the last that ran. */
typedef struct flow_stepped_rows {
    uint32_t last, end;
    const uint64_t *ticking;
} flow_stepped_rows;

/* An open loop. Linked code writes these too. */
typedef struct flow_stepped_loop {
    flow_members *list; /* NULL for a REPEAT */
    uint32_t index, count, kept;
} flow_stepped_loop;

/* Where other code has left off a body: the instruction to go on with, and the open loops,
 * outermost first. */
typedef struct flow_stepped_place {
    uint32_t instruction, loop_count;
    flow_stepped_loop loops[FLOW_MAX_LOOPS];
} flow_stepped_place;

/* All take a flow_stepped_body of context->blob as their data. */
const flow_value *flow_stepped_run_burst(flow_context *context, uint32_t row, const flow_value *at,
                                         const void *body, const flow_value *last);
bool flow_stepped_run(flow_context *context, uint32_t row, const flow_value *args,
                      const void *body);
bool flow_stepped_run_rows(flow_context *context, flow_stepped_rows *rows, const flow_value *args,
                           const void *body);
bool flow_stepped_run_range(flow_context *context, uint32_t first, uint32_t end,
                            const flow_value *args, const void *body);
/* The context's registers must hold all that is still to be read. */
bool flow_stepped_go_on(flow_context *context, uint32_t row, const flow_stepped_place *place,
                        const void *body);

#endif
