/* A hash map from words to words. No key is 0, and 0 is the value of a key that is absent. */
#ifndef FLOW_BASE_MAP_H
#define FLOW_BASE_MAP_H

#include "base/memory.h"

typedef struct flow_map_entry {
    uint64_t key, value;
} flow_map_entry;

/* Zeroed, it is empty. It is never more than half full, and its capacity is a power of two. */
typedef struct flow_map {
    flow_map_entry *entries;
    uint32_t count, capacity;
} flow_map;

/* The key's entry, or the empty one where it would go. The map must have a capacity. */
static inline flow_map_entry *flow_map_probe(const flow_map *map, uint64_t key) {
    uint32_t mask = map->capacity - 1, at = (uint32_t)(key * 0x9E3779B97F4A7C15U >> 33);
    for (;; at++) {
        flow_map_entry *entry = &map->entries[at & mask];
        if (entry->key == key || !entry->key) return entry;
    }
}

static inline uint64_t flow_map_get(const flow_map *map, uint64_t key) {
    return map->count ? flow_map_probe(map, key)->value : 0;
}

/* Makes room for `more` new keys. */
bool flow_map_reserve(const flow_allocator *allocator, flow_map *map, size_t more);
/* Cannot fail for a key that the map has, or that there is room for. */
bool flow_map_set(const flow_allocator *allocator, flow_map *map, uint64_t key, uint64_t value);
void flow_map_remove(flow_map *map, uint64_t key);
void flow_map_clear(flow_map *map);
void flow_map_free(const flow_allocator *allocator, flow_map *map);

#endif
