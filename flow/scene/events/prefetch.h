/* Asking for memory ahead of a row of records. A handler finds its entity's row and then its cells,
 * one miss after another, and a wrong guess at a branch stops the processor from looking further.
 * These loops have no such branch, so the misses of many records overlap. */
#ifndef FLOW_SCENE_EVENTS_PREFETCH_H
#define FLOW_SCENE_EVENTS_PREFETCH_H

#include "scene/events/route.h"
#include "vm/stepped.h"

#include <string.h>

static inline bool flow_is_large(const flow_scene *scene) {
    return scene->world.slot_count >= FLOW_CACHED_SLOTS;
}

/* Compiled code is short, so that the processor looks far ahead by itself, and it prefetches within
 * a burst. */
static inline bool flow_is_interpreted(const flow_route *route) {
    return route->burst == flow_stepped_run_burst;
}

/* The row need not be one of the context's. */
static inline void flow_prefetch_row(const flow_context *context, size_t row) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    FLOW_PREFETCH((const void *)((uintptr_t)context->records + row * context->record_size));
}

/* For the whole record at `at` and a few dozen that follow with its head, taking them all to go by
 * its route. Returns where those end. */
const flow_value *flow_prefetch_burst(const flow_scene *scene, const flow_route *route,
                                      const flow_value *at, const flow_value *end);

#endif
