/* Where a table's key lies among the entries of its column. The compiler picks a seed that puts as
 * many keys as it can in their first place. Any other follows, with no vacant entry between. */
#ifndef FLOW_BLOB_KEYS_H
#define FLOW_BLOB_KEYS_H

#include "blob/blob.h"

enum { FLOW_MOST_PROBES = 128 };

static inline uint64_t flow_key_factor(const flow_blob_column *key) {
    return (2 * (uint64_t)key->seed + 1) * 0x9E3779B97F4A7C15U;
}

static inline uint32_t flow_first_place(const flow_blob_column *key, const flow_value *words,
                                        uint32_t count) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) hash = (hash + words[i].bits) * flow_key_factor(key);
    return (uint32_t)((hash >> 32) * key->rows >> 32);
}

static inline uint32_t flow_next_place(const flow_blob_column *key, uint32_t place) {
    return place + 1 < key->rows ? place + 1 : 0;
}

#endif
