/* Making a routine's other variants from the watched one, which is all that a blob holds.
 *
 *   +------+-------------------+--------------------+
 *   | blob | plain, on opening | traced, when asked |
 *   +------+-------------------+--------------------+
 *
 * They lie behind the blob in one block, and their bodies number them as if the table of
 * instructions reached that far. A variant that is no different has the watched one's body. */
#ifndef FLOW_BLOB_VARIANTS_H
#define FLOW_BLOB_VARIANTS_H

#include "blob/blob.h"

/* The size of that block, from a header that has not been verified. */
uint64_t flow_block_size(const flow_blob *header, size_t blob_size);

/* For a verified blob at the start of its block: makes the plain variants, and says where the
 * traced ones will lie. If that changes the blob, it gets a new checksum.
 *
 * They need no verifying. It leaves out only whole branches, and instructions that have no part in
 * what the verifier counts or balances. */
void flow_make_plain(flow_blob *blob);

/* After that, makes the traced variants, which must then be verified. It writes only behind the
 * plain ones. False if the edits do not fit their routines. */
bool flow_make_traced(flow_blob *blob, flow_span *made);

/* Copies a sound body without the instructions that have the mark, and returns how many are left.
 */
uint32_t flow_copy_without(flow_instruction *to, const flow_instruction *from, const uint8_t *marks,
                           uint32_t count, uint8_t mark);

#endif
