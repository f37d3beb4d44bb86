/* From a routine to a blob's instructions. */
#ifndef FLOW_IR_REGALLOC_H
#define FLOW_IR_REGALLOC_H

#include "ir/ir.h"

/* The blob's tables of code, as they grow. Zeroed, they are empty. */
typedef struct flow_ir_code {
    FLOW_ARRAY(flow_instruction) instructions;
    FLOW_ARRAY(uint8_t) marks;
    FLOW_ARRAY(flow_trace_edit) edits;
    FLOW_ARRAY(uint32_t) operands;
    FLOW_ARRAY(flow_value) registers;
    FLOW_ARRAY(uint8_t) kinds;
    const uint32_t *routine_places; /* [a GOSUB's index]: the blob's number; NULL if the same */
    FLOW_ARRAY(uint32_t) constant_places; /* [constant]: 1 + its last place in `registers` */
} flow_ir_code;

/* Gives values registers, and appends the routine to `code` as it stands. `first_variants` has, for
 * each step, the first variant that needs it, from which the instructions get their marks. */
flow_blob_body flow_make_instructions(flow_ir_context *c, const flow_ir *ir,
                                      const uint8_t *first_variants, flow_ir_code *code);

#endif
