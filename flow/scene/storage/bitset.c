#include "scene/storage/bitset.h"

#include "base/attributes.h"

#include <string.h>

static size_t words_for(size_t bits) { return (bits + 63) / 64; }

static size_t bitset_words(uint32_t capacity) {
    return words_for(capacity) + words_for(words_for(capacity));
}

void flow_bitset_free(const flow_allocator *allocator, flow_bitset *set) {
    flow_release(allocator, set->words, bitset_words(set->capacity), sizeof *set->words);
    *set = (flow_bitset){0};
}

bool flow_bitset_grow(const flow_allocator *allocator, flow_bitset *set, uint32_t capacity) {
    if (capacity <= set->capacity) return true;
    uint64_t *words = flow_allocate(allocator, bitset_words(capacity), sizeof *words);
    if (!words) return false;
    flow_bitset grown = {words, words + words_for(capacity), set->count, capacity};
    if (set->capacity) {
        size_t old = words_for(set->capacity);
        memcpy(grown.words, set->words, old * sizeof *words);
        memcpy(grown.summary, set->summary, words_for(old) * sizeof *words);
    }
    flow_bitset_free(allocator, set);
    *set = grown;
    return true;
}

/* The first bit from `from` on that is set once flipped, or at least `limit`. */
static uint32_t scan(const uint64_t *words, uint64_t flip, uint32_t from, uint32_t limit) {
    for (; from < limit; from = (from | 63) + 1) {
        uint64_t word = (words[from / 64] ^ flip) >> from % 64;
        if (word) return from + flow_lowest_bit(word);
    }
    return from;
}

uint32_t flow_bitset_next(const flow_bitset *set, uint32_t at, uint32_t limit) {
    if (at >= limit || !set->count) return limit;
    if (!(set->words[at / 64] >> at % 64))
        at = 64 * scan(set->summary, 0, at / 64 + 1, (uint32_t)words_for(limit));
    return scan(set->words, 0, at, limit);
}

bool flow_bitset_run(const flow_bitset *set, uint32_t limit, uint32_t *first, uint32_t *end) {
    uint32_t at = flow_bitset_next(set, *first, limit);
    if (at >= limit) return false;
    uint32_t stop = scan(set->words, UINT64_MAX, at, limit);
    *first = at;
    *end = stop < limit ? stop : limit;
    return true;
}

uint32_t flow_bitset_count(const flow_bitset *set, uint32_t limit, uint32_t enough) {
    uint32_t count = 0;
    for (uint32_t first = 0, end; count < enough && flow_bitset_run(set, limit, &first, &end);
         first = end)
        count += end - first;
    return count;
}
