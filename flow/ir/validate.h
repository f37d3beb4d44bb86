/* The invariants of a routine. */
#ifndef FLOW_IR_VALIDATE_H
#define FLOW_IR_VALIDATE_H

#include "base/assert.h"
#include "ir/ir.h"

typedef struct flow_ir_fault {
    const char *what; /* NULL if the routine is valid */
    uint32_t place;
} flow_ir_fault;

/* Checks kinds, that each value is used only after its definition and within its block, and that
 * blocks and lists nest. Which words a service takes is left to the blob's verifier. */
flow_ir_fault flow_ir_validate(flow_ir_context *c, const flow_ir *ir);

/* What each pass returns through. */
static inline flow_ir flow_ir_checked(flow_ir_context *c, flow_ir ir) {
    FLOW_ASSERT(!flow_ir_validate(c, &ir).what);
    return ir;
}

#endif
