/* Reading the instructions of a verified blob. */
#ifndef FLOW_BLOB_OPERANDS_H
#define FLOW_BLOB_OPERANDS_H

#include "blob/blob.h"

/* How many of r[a], r[b] and r[c] it reads. A SERVICE's operands are in their own table. */
static inline uint32_t flow_registers_read(const flow_instruction *at) {
    if (at->code < FLOW_OPERATION_COUNT) {
        const uint8_t *kinds = flow_operations[at->code].operands;
        return kinds[2] ? 3 : kinds[1] ? 2 : 1;
    }
    if (at->code == FLOW_OP_KEEP) return at->d < 3 ? at->d : 3;
    return flow_code_stores(at->code) || flow_code_fetches(at->code) || at->code == FLOW_OP_ALIVE ||
           at->code == FLOW_OP_IF || at->code == FLOW_OP_REPEAT || at->code == FLOW_OP_STOP;
}

#endif
