#include "ir/work.h"

#include "base/hash.h"

#include <string.h>

_Noreturn void flow_work_stop(flow_work *work, flow_status status) {
    work->status = status;
    longjmp(work->escape, 1);
}

static void check_room(flow_work *work, uint64_t more) {
    uint64_t total = (uint64_t)work->arena.total + work->scratch.total + work->large_total + more;
    if (total > (uint64_t)FLOW_MAX_WORK_MEMORY << 20) flow_work_stop(work, FLOW_ERROR_LIMIT);
}

void *flow_work_take(flow_work *work, flow_arena *arena, size_t count, size_t size) {
    if ((uint64_t)count * size > arena->left) check_room(work, (uint64_t)count * size);
    void *taken = flow_arena_take(arena, count, size);
    if (!taken) flow_work_stop(work, FLOW_ERROR_MEMORY);
    return taken;
}

/* A large array has a block of its own, so that growing leaves no old copies behind. */
enum { LARGE = 4096 };

static void *resize_large(flow_work *work, void *block, size_t old_size, size_t new_size) {
    uint32_t place = work->large.count;
    while (old_size >= LARGE && work->large.items[--place].block != block) continue;
    check_room(work, new_size);
    if (!flow_reserve(&work->arena.allocator, &work->large, 1))
        flow_work_stop(work, FLOW_ERROR_MEMORY);
    bool own = place < work->large.count;
    void *grown =
        flow_resize(&work->arena.allocator, own ? block : NULL, own ? old_size : 0, new_size);
    if (!grown) flow_work_stop(work, FLOW_ERROR_MEMORY);
    work->large.items[place] = (struct flow_large){grown, new_size};
    work->large.count += !own;
    work->large_total += new_size - (own ? old_size : 0);
    return own || !block ? grown : memcpy(grown, block, old_size);
}

static void *resize_array(void *user, void *block, size_t old_size, size_t new_size) {
    if (new_size <= old_size) return new_size ? block : NULL;
    if (new_size >= LARGE) return resize_large(user, block, old_size, new_size);
    void *grown = flow_take((flow_work *)user, char, new_size);
    return block ? memcpy(grown, block, old_size) : grown;
}

flow_status flow_work_try(flow_work *work, flow_allocator allocator, void (*task)(void *user),
                          void *user) {
    work->arena.allocator = work->scratch.allocator = allocator;
    work->allocator = (flow_allocator){resize_array, work};
    work->status = FLOW_OK;
    if (!setjmp(work->escape)) task(user);
    return work->status;
}

void flow_work_free(flow_work *work) {
    for (uint32_t i = 0; i < work->large.count; i++)
        flow_resize(&work->arena.allocator, work->large.items[i].block, work->large.items[i].size,
                    0);
    flow_array_free(&work->arena.allocator, &work->large);
    flow_arena_free(&work->arena);
    flow_arena_free(&work->scratch);
    work->large_total = 0;
}

static struct flow_lookup_entry *find_entry(const flow_lookup *map, const void *key, size_t size) {
    for (uint64_t i = flow_hash(key, size);; i++) {
        struct flow_lookup_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || (entry->size == size && !memcmp(entry->key, key, size))) return entry;
    }
}

uint32_t flow_lookup_get(const flow_lookup *map, const void *key, size_t size) {
    return map->count ? find_entry(map, key, size)->value : 0;
}

void flow_lookup_put(flow_work *work, flow_lookup *map, const void *key, size_t size,
                     uint32_t value) {
    if (2 * map->count >= map->capacity) {
        flow_lookup old = *map;
        map->capacity = old.capacity ? 4 * old.capacity : 8;
        map->entries = flow_take(work, struct flow_lookup_entry, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].value)
                *find_entry(map, old.entries[i].key, old.entries[i].size) = old.entries[i];
    }
    *find_entry(map, key, size) = (struct flow_lookup_entry){key, (uint32_t)size, value};
    map->count++;
}
