/* Sets of rows. */
#ifndef FLOW_SCENE_STORAGE_BITSET_H
#define FLOW_SCENE_STORAGE_BITSET_H

#include "base/assert.h"
#include "base/memory.h"

/* The rows that tick. A bit of `summary` is set where a word of `words` is not zero. */
typedef struct flow_bitset {
    uint64_t *words, *summary;
    uint32_t count, capacity; /* in bits */
} flow_bitset;

/* False when out of memory. */
bool flow_bitset_grow(const flow_allocator *allocator, flow_bitset *set, uint32_t capacity);
void flow_bitset_free(const flow_allocator *allocator, flow_bitset *set);

static inline void flow_bitset_put(flow_bitset *set, uint32_t row, bool on) {
    FLOW_ASSERT(row < set->capacity);
    uint64_t *word = &set->words[row / 64], *summary = &set->summary[row / 4096];
    if ((*word >> row % 64 & 1) == on) return;
    *word ^= (uint64_t)1 << row % 64;
    set->count = on ? set->count + 1 : set->count - 1;
    uint64_t bit = (uint64_t)1 << row / 64 % 64;
    *summary = *word ? *summary | bit : *summary & ~bit;
}

static inline bool flow_bitset_has(const flow_bitset *set, uint32_t row) {
    return set->words[row / 64] >> row % 64 & 1;
}

/* The first set bit from `at` on, or at least `limit`. */
uint32_t flow_bitset_next(const flow_bitset *set, uint32_t at, uint32_t limit);
/* Finds the first run of set bits in [*first, limit), as [*first, *end). */
bool flow_bitset_run(const flow_bitset *set, uint32_t limit, uint32_t *first, uint32_t *end);
/* How many bits below `limit` are set, counting no further than `enough`. */
uint32_t flow_bitset_count(const flow_bitset *set, uint32_t limit, uint32_t enough);

#endif
