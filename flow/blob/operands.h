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

/* The id of the node that an instruction came from, or NULL. */
static inline const char *flow_origin_of(const flow_blob *blob, uint32_t instruction) {
    flow_string id = blob->origins.count ? flow_blob_origins(blob)[instruction] : 0;
    return id ? flow_blob_text(blob, id) : NULL;
}

#endif
