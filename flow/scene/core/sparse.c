#include "scene/core/sparse.h"

#include <string.h>

enum {
    MOST_ROOM = 8,  /* entries for each key, up to which a table grows to avoid a collision */
    MOST_MOVES = 16 /* of other keys, to make room for one */
};

static bool fill(const flow_allocator *allocator, flow_sparse *table, size_t size,
                 const void *vacant) {
    table->entries = flow_allocate(allocator, (size_t)table->mask + 2, size);
    for (size_t i = 0; table->entries && i < (size_t)table->mask + 2; i++)
        memcpy(flow_sparse_at(table, size, i), vacant, size);
    return table->entries;
}

bool flow_sparse_open(const flow_allocator *allocator, flow_sparse *table, size_t size,
                      const void *vacant) {
    *table = (flow_sparse){0};
    return fill(allocator, table, size, vacant);
}

/* Makes the place vacant by moving keys to their other places. NULL if that takes too many. */
static uint32_t *vacate(const flow_sparse *table, size_t size, uint32_t place) {
    uint32_t path[MOST_MOVES + 1] = {place & table->mask}, moves = 0;
    for (uint32_t key; (key = *flow_sparse_at(table, size, path[moves])); moves++) {
        if (moves == MOST_MOVES) return NULL;
        path[moves + 1] = path[moves] ^ ((key ^ flow_sparse_second(key)) & table->mask);
    }
    for (; moves; moves--)
        memcpy(flow_sparse_at(table, size, path[moves]),
               flow_sparse_at(table, size, path[moves - 1]), size);
    return memcpy(flow_sparse_at(table, size, path[0]),
                  flow_sparse_at(table, size, (size_t)table->mask + 1), size);
}

static uint32_t *place_for(const flow_sparse *table, size_t size, uint32_t key) {
    uint32_t *first = flow_sparse_at(table, size, key & table->mask);
    if (!*first) return first;
    uint32_t *second = vacate(table, size, flow_sparse_second(key));
    return second ? second : vacate(table, size, key);
}

static bool copy_entries(const flow_sparse *to, const flow_sparse *from, size_t size) {
    for (uint32_t i = 0; i <= from->mask; i++) {
        const uint32_t *entry = flow_sparse_at(from, size, i);
        if (!*entry) continue;
        uint32_t *place = place_for(to, size, *entry);
        if (!place) return false;
        memcpy(place, entry, size);
    }
    return true;
}

/* It ends, since no keys collide in a table that is larger than all of them. */
static bool grow(const flow_allocator *allocator, flow_sparse *table, size_t size) {
    for (uint32_t mask = 2 * table->mask + 1;; mask = 2 * mask + 1) {
        flow_sparse grown = {.mask = mask, .count = table->count};
        if (!fill(allocator, &grown, size, flow_sparse_at(table, size, (size_t)table->mask + 1)))
            return false;
        bool copied = copy_entries(&grown, table, size);
        flow_sparse_free(allocator, copied ? table : &grown, size);
        if (!copied) continue;
        *table = grown;
        return true;
    }
}

void *flow_sparse_add(const flow_allocator *allocator, flow_sparse *table, size_t size,
                      uint32_t key) {
    uint32_t *entry = flow_sparse_find(table, size, key);
    if (*entry) return entry;
    do {
        bool collides = *flow_sparse_at(table, size, key & table->mask);
        entry =
            collides && table->mask < MOST_ROOM * table->count ? NULL : place_for(table, size, key);
    } while (!entry && grow(allocator, table, size));
    if (!entry) return NULL;
    table->count++;
    *entry = key;
    return entry;
}

void flow_sparse_free(const flow_allocator *allocator, flow_sparse *table, size_t size) {
    flow_release(allocator, table->entries, (size_t)table->mask + 2, size);
    *table = (flow_sparse){0};
}
