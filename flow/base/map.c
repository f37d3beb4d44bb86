#include "base/map.h"

#include <string.h>

bool flow_map_reserve(const flow_allocator *allocator, flow_map *map, size_t more) {
    size_t needed = 2 * (map->count + more);
    if (needed <= map->capacity) return true;
    if (needed > 1U << 30) return false;
    flow_map grown = {.count = map->count, .capacity = 16};
    while (grown.capacity < needed) grown.capacity *= 2;
    grown.entries = flow_allocate(allocator, grown.capacity, sizeof *grown.entries);
    if (!grown.entries) return false;
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key) *flow_map_probe(&grown, map->entries[i].key) = map->entries[i];
    flow_map_free(allocator, map);
    *map = grown;
    return true;
}

bool flow_map_set(const flow_allocator *allocator, flow_map *map, uint64_t key, uint64_t value) {
    flow_map_entry *entry = map->capacity ? flow_map_probe(map, key) : NULL;
    if (!entry || !entry->key) {
        if (!flow_map_reserve(allocator, map, 1)) return false;
        entry = flow_map_probe(map, key);
        map->count++;
    }
    *entry = (flow_map_entry){key, value};
    return true;
}

/* The rest of the run is put in again, since some of it may have passed over the key's place. */
void flow_map_remove(flow_map *map, uint64_t key) {
    flow_map_entry *entry = map->count ? flow_map_probe(map, key) : NULL;
    if (!entry || !entry->key) return;
    *entry = (flow_map_entry){0};
    map->count--;
    uint32_t mask = map->capacity - 1;
    for (uint32_t at = (uint32_t)(entry - map->entries) + 1; map->entries[at & mask].key; at++) {
        flow_map_entry moved = map->entries[at & mask];
        map->entries[at & mask] = (flow_map_entry){0};
        *flow_map_probe(map, moved.key) = moved;
    }
}

void flow_map_clear(flow_map *map) {
    if (map->count) memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void flow_map_free(const flow_allocator *allocator, flow_map *map) {
    flow_release(allocator, map->entries, map->capacity, sizeof *map->entries);
    *map = (flow_map){0};
}
