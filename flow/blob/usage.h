/* What a verified blob's code uses, read off its instructions. */
#ifndef FLOW_BLOB_USAGE_H
#define FLOW_BLOB_USAGE_H

#include "blob/blob.h"

static inline const flow_instruction *flow_code_of(const flow_blob *blob, uint32_t routine,
                                                   flow_variant variant) {
    return flow_blob_instructions(blob) +
           flow_blob_routines(blob)[routine].bodies[variant].code.first;
}

/* One use of the running row's own state, or a GOSUB, which may use any of it. */
typedef struct flow_use {
    enum { FLOW_USES_CELL, FLOW_USES_STREAM, FLOW_USES_ROUTINE } what;
    uint32_t cell;
    uint8_t size; /* of the cell or the stream */
    bool stores;  /* to a cell */
} flow_use;

/* Finds the routine's next use from `*at` on, and moves `*at` past it. False at the RETURN. */
bool flow_next_use(const flow_instruction **at, flow_use *use);
/* A bound on how many lists of members are open at once. */
uint32_t flow_most_lists(const flow_blob *blob);
/* Whether any routine sends, posts, broadcasts, schedules or unschedules that one of its events. */
bool flow_sends_event(const flow_blob *blob, uint32_t event);

#endif
