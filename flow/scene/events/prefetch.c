#include "scene/events/prefetch.h"

#include "blob/usage.h"

FLOW_INLINED const flow_value *prefetch(size_t count, const flow_scene *scene,
                                        const flow_route *route, const flow_value *at,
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

flow_prefetch_set flow_prefetch_set_of(const flow_blob *blob, uint32_t routine) {
    flow_prefetch_set set = {0};
    uint32_t count = 0;
    const flow_instruction *at = flow_code_of(blob, routine, FLOW_PLAIN);
    for (flow_use use; count < FLOW_MOST_PREFETCHED && flow_next_use(&at, &use);) {
        size_t offset = use.what == FLOW_USES_STREAM
                            ? offsetof(flow_context, streams)
                            : offsetof(flow_context, columns) + use.cell * sizeof(void *);
        bool skip = use.what == FLOW_USES_ROUTINE || offset > UINT16_MAX;
        for (uint32_t i = 0; i < count; i++) skip |= set.cells[i].offset == offset;
        if (skip) continue;
        set.cells[count].offset = (uint16_t)offset;
        set.cells[count++].size = use.size;
    }
    return set;
}
