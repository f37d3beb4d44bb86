/* The verifier. What it accepts, the executors and the scene use without further checks.
 *
 * It proves safety and termination, not sense: an accepted blob may read a temporary that was never
 * written, or put any 64 bits where an entity, a name or a delay belongs. */
#ifndef FLOW_VERIFY_H
#define FLOW_VERIFY_H

#include "base/hash.h"
#include "base/memory.h"
#include "blob/blob.h"

/* What verifying finds out along the way. */
typedef struct flow_blob_facts {
    bool *stored;        /* [field]: whether any routine stores to it */
    uint32_t *own_cells; /* [remote cell]: the cell that is the same column, or FLOW_NONE */
} flow_blob_facts;

/* Checks what every version shares: magic, size, checksum and sources. `bytes` need not be aligned.
 * With FLOW_ERROR_VERSION all of that held, and the sources can be read. */
flow_status flow_verify_envelope(const void *bytes, size_t size, flow_error *error);

/* Checks all of a blob that is aligned to 8, in time linear in its size, but for its trace points
 * and what its trace edits make. `checksum` is what its bytes give. The facts are taken from
 * `arena`. */
flow_status flow_verify(const flow_blob *blob, size_t size, uint64_t checksum, flow_arena *arena,
                        flow_blob_facts *facts, flow_error *error);

/* Checks a variant that variants.h has made of a verified blob, as the instructions `made`; and
 * with the traced one, the trace points. */
flow_status flow_verify_variant(const flow_blob *blob, flow_variant variant, flow_span made,
                                flow_allocator allocator, flow_error *error);

enum { FLOW_UNSUMMED = offsetof(flow_blob_envelope, size) }; /* bytes at the start */

/* What the envelope of a blob of this size should hold. */
static inline uint64_t flow_blob_checksum(const void *bytes, size_t size) {
    return flow_hash((const char *)bytes + FLOW_UNSUMMED, size - FLOW_UNSUMMED);
}
static inline void flow_blob_seal(flow_blob *blob) {
    blob->envelope.checksum = flow_blob_checksum(blob, blob->envelope.size);
}

typedef struct flow_blob_file {
    const char *path, *text;
    uint32_t size;
} flow_blob_file;

/* One of the sources in a checked envelope; past the last, its path is NULL. */
flow_blob_file flow_blob_file_at(const void *bytes, size_t index);

static inline bool flow_same_body(const flow_blob_body *a, const flow_blob_body *b) {
    return a->code.first == b->code.first && a->code.count == b->code.count &&
           a->registers.first == b->registers.first && a->registers.count == b->registers.count &&
           a->arguments == b->arguments && a->constants == b->constants;
}

#endif
