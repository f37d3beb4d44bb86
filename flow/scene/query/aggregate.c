#include "scene/query/aggregate.h"

flow_folded flow_fold_members(const flow_scene *scene, flow_fold fold, const flow_members *list) {
    flow_tally tally;
    flow_tally_start(&tally, fold);
    if (fold == FLOW_FOLD_COUNT) return (flow_folded){.count = (int32_t)list->count};
    for (uint32_t i = 0; i < list->count; i++) flow_tally_add(scene, &tally, &list->items[i]);
    return flow_tally_result(&tally);
}

static void insertion_sort(flow_member *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        flow_member moving = items[i];
        uint32_t at = i;
        for (; at && items[at - 1].value[1] > moving.value[1]; at--) items[at] = items[at - 1];
        items[at] = moving;
    }
}

/* Each level halves the range of the numbers, so no order of the input makes it slow or deep. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort(flow_member *items, uint32_t count) {
    if (count <= 16) {
        insertion_sort(items, count);
        return;
    }
    double low = items[0].value[1], high = low;
    bool sorted = true;
    for (uint32_t i = 1; i < count; i++) {
        sorted &= items[i].value[1] >= high;
        low = flow_min_n(low, items[i].value[1]);
        high = flow_max_n(high, items[i].value[1]);
    }
    if (sorted) return;
    uint32_t below = 0;
    for (uint32_t i = 0; i < count; i++) {
        flow_member member = items[i];
        items[i] = items[below];
        items[below] = member;
        below += member.value[1] - low < (high - low) / 2;
    }
    sort(items, below);
    sort(items + below, count - below);
}

void flow_order_members(flow_members *list) {
    sort(list->items, list->count);
    for (uint32_t i = 0; i < list->count; i++) list->items[i].value[1] = 0;
}
