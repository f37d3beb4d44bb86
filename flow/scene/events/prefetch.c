#include "scene/events/prefetch.h"

flow_touches flow_touches_of(const flow_blob *blob, const flow_blob_body *body) {
    flow_touches touches = {0};
    uint32_t count = 0;
    const flow_instruction *at = flow_blob_instructions(blob) + body->code.first;
    for (; at->code != FLOW_OP_RETURN && count < FLOW_MOST_TOUCHES; at++) {
        size_t offset = offsetof(flow_context, streams), size = sizeof(uint32_t);
        if (flow_cell_used(at) != FLOW_NONE) {
            offset = offsetof(flow_context, columns) + flow_cell_used(at) * sizeof(void *);
            size = flow_kind_size(flow_kind_used(at));
        } else if (at->code != FLOW_OP_RANDOM) {
            continue;
        }
        bool skip = offset > UINT16_MAX;
        for (uint32_t i = 0; i < count; i++) skip |= touches.cells[i].offset == offset;
        if (skip) continue;
        touches.cells[count].offset = (uint16_t)offset;
        touches.cells[count++].size = (uint16_t)size;
    }
    return touches;
}

static inline __attribute__((always_inline)) const flow_value *
foresee(size_t count, const flow_scene *scene, const flow_route *route, const flow_value *at,
        const flow_value *last) {
    const uint64_t head = at->bits;
    const size_t step = 2 + (size_t)at->head.words;
    const flow_world world = scene->world;
    uintptr_t columns[FLOW_MOST_TOUCHES];
    size_t sizes[FLOW_MOST_TOUCHES];
    for (size_t i = 0; i < count; i++) {
        columns[i] = flow_touched_column(route, i);
        sizes[i] = route->touches.cells[i].size;
    }
    for (; at <= last && at->bits == head; at += step) {
        uint32_t index = (uint32_t)at[1].entity;
        if (index >= world.slot_count) continue;
        for (size_t i = 0; i < count; i++)
            flow_foresee_cell(columns[i], sizes[i], world.slots[index].row);
    }
    return at;
}

const flow_value *flow_foresee_burst(const flow_scene *scene, const flow_route *route,
                                     const flow_value *at, const flow_value *end) {
    enum { RECORDS = 64 };
    const size_t step = 2 + (size_t)at->head.words;
    const flow_value *last =
        (size_t)(end - at) > RECORDS * step ? at + (RECORDS - 1) * step : end - step;
    if (!route->touches.cells[2].size) return foresee(2, scene, route, at, last);
    if (!route->touches.cells[3].size) return foresee(3, scene, route, at, last);
    return foresee(FLOW_MOST_TOUCHES, scene, route, at, last);
}
