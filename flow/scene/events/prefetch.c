#include "scene/events/prefetch.h"

const flow_value *flow_prefetch_burst(const flow_scene *scene, const flow_route *route,
                                      const flow_value *at, const flow_value *end) {
    enum { RECORDS = 64 };
    const uint64_t head = at->bits;
    const size_t step = 2 + (size_t)at->head.words;
    const flow_world world = scene->world;
    const flow_value *last =
        (size_t)(end - at) > RECORDS * step ? at + (RECORDS - 1) * step : end - step;
    for (; at <= last && at->bits == head; at += step) {
        uint32_t index = (uint32_t)at[1].entity;
        if (index < world.slot_count) flow_prefetch_row(route->context, world.slots[index].row);
    }
    return at;
}
