/* Finding, in a loop's tests, what the scene can test for it with an index. */
#ifndef FLOW_IR_QUERY_PUSHDOWN_H
#define FLOW_IR_QUERY_PUSHDOWN_H

#include "compiler/lower/lower.h"

/* What the steps of a loop may write. Marking another loop voids it. */
typedef struct flow_writes {
    uint32_t stamp;
    bool visible, all;
    /* A bit, modulo 64, for each property that a SET writes and no field holds. */
    uint64_t assigned;
} flow_writes;

flow_writes flow_writes_of(flow_compiler *c, const flow_ir *ir, uint32_t first, uint32_t end);
/* Whether a LOAD or FETCH gives the same all through that loop. */
bool flow_stays_same(const flow_compiler *c, flow_writes writes, const flow_op *op);

/* The EACH at or after `at` that runs over the list which a SELECT pushed, or 0. */
uint32_t flow_next_each(const flow_ir *ir, uint32_t at);

/* Puts the operands for the SELECT at `at`, narrowed by the tests of its loops, and updates its
 * query to match. c->ir is the routine being rebuilt, in which `map` names the earlier values. A
 * test that the scene now makes exactly is mapped to true. */
void flow_narrow(flow_compiler *c, const flow_ir *ir, uint32_t at, flow_ref *map);

#endif
