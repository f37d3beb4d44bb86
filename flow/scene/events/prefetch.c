#include "scene/events/prefetch.h"

flow_prefetch_set flow_prefetch_set_of(const flow_blob *blob, const flow_blob_body *body) {
    flow_prefetch_set prefetch = {0};
    uint32_t count = 0;
    const flow_instruction *at = flow_blob_instructions(blob) + body->code.first;
    for (; at->code != FLOW_OP_RETURN && count < FLOW_MOST_PREFETCHED; at++) {
        size_t offset = offsetof(flow_context, streams), size = sizeof(uint32_t);
        if (flow_cell_used(at) != FLOW_NONE) {
            offset = offsetof(flow_context, columns) + flow_cell_used(at) * sizeof(void *);
            size = flow_machine_size(flow_kind_used(at));
        } else if (at->code != FLOW_OP_RANDOM) {
            continue;
        }
        bool skip = offset > UINT16_MAX;
        for (uint32_t i = 0; i < count; i++) skip |= prefetch.cells[i].offset == offset;
        if (skip) continue;
        prefetch.cells[count].offset = (uint16_t)offset;
        prefetch.cells[count++].size = (uint16_t)size;
    }
    return prefetch;
}

static inline __attribute__((always_inline)) const flow_value *
prefetch(size_t count, const flow_scene *scene, const flow_route *route, const flow_value *at,
         const flow_value *last) {
    const uint64_t head = at->bits;
    const size_t step = 2 + (size_t)at->head.words;
    const flow_world world = scene->world;
    uintptr_t columns[FLOW_MOST_PREFETCHED];
    size_t sizes[FLOW_MOST_PREFETCHED];
    for (size_t i = 0; i < count; i++) {
        columns[i] = flow_prefetched_column(route, i);
        sizes[i] = route->prefetch.cells[i].size;
    }
    for (; at <= last && at->bits == head; at += step) {
        uint32_t index = (uint32_t)at[1].entity;
        if (index >= world.slot_count) continue;
        for (size_t i = 0; i < count; i++)
            flow_prefetch_cell(columns[i], sizes[i], world.slots[index].row);
    }
    return at;
}

const flow_value *flow_prefetch_burst(const flow_scene *scene, const flow_route *route,
                                      const flow_value *at, const flow_value *end) {
    enum { RECORDS = 64 };
    const size_t step = 2 + (size_t)at->head.words;
    const flow_value *last =
        (size_t)(end - at) > RECORDS * step ? at + (RECORDS - 1) * step : end - step;
    if (!route->prefetch.cells[2].size) return prefetch(2, scene, route, at, last);
    if (!route->prefetch.cells[3].size) return prefetch(3, scene, route, at, last);
    return prefetch(FLOW_MOST_PREFETCHED, scene, route, at, last);
}
