/* Asking for memory ahead of a row of records. A handler finds its entity's row and then its cells,
 * one miss after another, and a wrong guess at a branch stops the processor from looking further.
 * These loops have no such branch, so the misses of many records overlap. */
#ifndef FLOW_SCENE_EVENTS_PREFETCH_H
#define FLOW_SCENE_EVENTS_PREFETCH_H

#include "scene/events/route.h"

#include <string.h>

flow_prefetch_set flow_prefetch_set_of(const flow_blob *blob, uint32_t routine);

static inline bool flow_is_large(const flow_scene *scene) {
    return scene->world.slot_count >= FLOW_CACHED_SLOTS;
}

/* Native code is short, so that the processor looks far ahead by itself, and it prefetches within a
 * burst. It has no `data`. */
static inline bool flow_needs_prefetch(const flow_scene *scene, const flow_route *route) {
    return route->data || scene->world.slot_count >= 64 * FLOW_CACHED_SLOTS;
}

/* It need not point at anything. */
static inline uintptr_t flow_prefetched_column(const flow_route *route, size_t number) {
    uintptr_t column;
    memcpy(&column, (const char *)route->context + route->prefetch.cells[number].offset,
           sizeof column);
    return column;
}

static inline void flow_prefetch_cell(uintptr_t column, size_t size, size_t row) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    FLOW_PREFETCH((const void *)(column + row * size));
}

static inline void flow_prefetch_row(const flow_route *route, size_t row) {
    for (size_t i = 0; i < FLOW_MOST_PREFETCHED; i++)
        flow_prefetch_cell(flow_prefetched_column(route, i), route->prefetch.cells[i].size, row);
}

/* For the whole record at `at` and a few dozen that follow with its head, taking them all to go by
 * its route. Returns where those end. */
const flow_value *flow_prefetch_burst(const flow_scene *scene, const flow_route *route,
                                      const flow_value *at, const flow_value *end);

#endif
