#include "scene/core/time_scales.h"

#include <stdlib.h>

bool flow_add_scaled(const flow_allocator *allocator, flow_time_scales *scales, flow_scaled added) {
    if (!flow_reserve(allocator, &scales->all, 1) ||
        !flow_map_set(allocator, &scales->numbers, added.entity, scales->all.count + 1))
        return false;
    scales->all.items[scales->all.count++] = added;
    return true;
}

static int compare_places(const void *a, const void *b) {
    uint64_t x = ((const flow_scaled *)a)->place, y = ((const flow_scaled *)b)->place;
    return (x > y) - (x < y);
}

void flow_place_scaled(flow_time_scales *scales) {
    flow_scaled *all = scales->all.items;
    uint32_t count = 0;
    bool in_order = true;
    for (uint32_t i = 0; i < scales->all.count; i++) {
        if (all[i].scale == 1) {
            flow_map_remove(&scales->numbers, all[i].entity);
            continue;
        }
        in_order &= !count || all[count - 1].place < all[i].place;
        all[count++] = all[i];
    }
    if (!in_order) qsort(all, count, sizeof *all, compare_places);
    for (uint32_t i = 0; (!in_order || count < scales->all.count) && i < count; i++)
        flow_map_probe(&scales->numbers, all[i].entity)->value = i + 1;
    scales->placed = scales->all.count = count;
}

void flow_time_scales_free(const flow_allocator *allocator, flow_time_scales *scales) {
    flow_array_free(allocator, &scales->all);
    flow_map_free(allocator, &scales->numbers);
    scales->placed = 0;
}

uint32_t flow_first_scaled(const flow_time_scales *scales, uint64_t place) {
    uint32_t low = 0;
    for (uint32_t high = scales->placed; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (scales->all.items[middle].place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t flow_end_of_one_dt(const flow_time_scales *scales, uint32_t prefab, uint32_t first,
                            uint32_t limit, double *dt) {
    const flow_scaled *all = scales->all.items;
    uint32_t i = flow_first_scaled(scales, flow_row_place(prefab, first)), end = first;
    if (i == scales->placed || all[i].place >= flow_row_place(prefab, limit)) return limit;
    if ((uint32_t)all[i].place > first) return (uint32_t)all[i].place;
    *dt = all[i].dt;
    while (end < limit && i < scales->placed && all[i].place == flow_row_place(prefab, end) &&
           all[i].dt == *dt) {
        end++;
        i++;
    }
    return end;
}
