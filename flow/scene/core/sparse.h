/* Making and growing the tables of abi/sparse.h. */
#ifndef FLOW_SCENE_CORE_SPARSE_H
#define FLOW_SCENE_CORE_SPARSE_H

#include "abi/sparse.h"
#include "base/memory.h"

/* Every vacant entry will be a copy of `vacant`, so it can hold the answer for a missing key. */
bool flow_sparse_open(const flow_allocator *allocator, flow_sparse *table, size_t size,
                      const void *vacant);
/* The key's entry, which if it is new is a vacant one with the key set. Entries may move. NULL when
 * out of memory. */
void *flow_sparse_add(const flow_allocator *allocator, flow_sparse *table, size_t size,
                      uint32_t key);
/* Takes a zeroed one too. */
void flow_sparse_free(const flow_allocator *allocator, flow_sparse *table, size_t size);

#endif
