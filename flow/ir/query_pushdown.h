/* Finding, in a loop's tests, what the scene can test for it with an index. */
#ifndef FLOW_IR_QUERY_PUSHDOWN_H
#define FLOW_IR_QUERY_PUSHDOWN_H

#include "ir/ir.h"

/* What the steps of a loop may write. Marking another loop voids it. */
typedef struct flow_writes {
    uint32_t stamp;
    bool visible, all, destroys, renames;
    /* A bit, modulo 64, for each property that a SET writes and no field holds. */
    uint64_t assigned;
} flow_writes;

flow_writes flow_writes_of(flow_ir_context *c, const flow_ir *ir, uint32_t first, uint32_t end);
/* Whether a LOAD, FETCH, ALIVE or FIND gives the same all through that loop. */
bool flow_stays_same(const flow_ir_context *c, flow_writes writes, const flow_op *op);

/* The EACH at or after `at` that runs over the list which a SELECT pushed, or 0. */
uint32_t flow_next_each(const flow_ir *ir, uint32_t at);

/* Adds the SELECT at `at` to `out`, narrowed by the tests of its loops, and updates its
 * query to match. `map` names the earlier values in `out`. A
 * test that the scene now makes exactly is mapped to true. */
void flow_narrow(flow_ir_context *c, const flow_ir *ir, uint32_t at, flow_ref *map, flow_ir *out);

#endif
