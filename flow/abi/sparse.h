/* A table by prefab or by property that stores nothing for a key that has nothing. Generated C
 * carries this file.
 *
 * Each entry starts with its uint32_t key, and a vacant one has key 0. A key nearly always lies at
 * `key & mask`, so a look-up is an AND and one comparison. Otherwise it lies in one other place
 * (cuckoo hashing), so a table need not grow until no keys collide. None is ever removed. */
#ifndef FLOW_ABI_SPARSE_H
#define FLOW_ABI_SPARSE_H

#include <stddef.h>
#include <stdint.h>

typedef struct flow_sparse {
    void *entries;
    uint32_t mask, count; /* there are mask + 2 entries, and the last stays vacant */
} flow_sparse;

#define FLOW_SPARSE_FACTOR 0x9E3779B1U
enum { FLOW_SPARSE_SHIFT = 11 };

static inline uint32_t flow_sparse_second(uint32_t key) {
    return key * FLOW_SPARSE_FACTOR >> FLOW_SPARSE_SHIFT;
}

/* `size` is that of an entry. */
static inline uint32_t *flow_sparse_at(const flow_sparse *table, size_t size, size_t place) {
    return (uint32_t *)(void *)((char *)table->entries + place * size);
}

/* The key's entry, or else a vacant one. */
static inline void *flow_sparse_find(const flow_sparse *table, size_t size, uint32_t key) {
    uint32_t *entry = flow_sparse_at(table, size, key & table->mask);
    if (*entry == key) return entry;
    entry = flow_sparse_at(table, size, flow_sparse_second(key) & table->mask);
    return *entry == key ? entry : flow_sparse_at(table, size, (size_t)table->mask + 1);
}

#endif
