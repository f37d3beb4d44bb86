#include "scene/timers/far.h"

static uint32_t meld(flow_value *pool, uint32_t a, uint32_t b) {
    if (!a || !b) return a ? a : b;
    bool first = flow_timer_precedes(flow_timer_at(pool, a), flow_timer_at(pool, b));
    uint32_t top = first ? a : b, under = first ? b : a;
    flow_timer_at(pool, under)->next = flow_timer_at(pool, top)->child;
    flow_timer_at(pool, top)->child = under;
    return top;
}

void flow_timers_drop_top(flow_timers *timers) {
    flow_value *pool = timers->pool.items;
    uint32_t top = timers->heap, pairs = 0, heap = 0;
    for (uint32_t a = flow_timer_at(pool, top)->child, rest; a; a = rest) {
        uint32_t b = flow_timer_at(pool, a)->next;
        rest = b ? flow_timer_at(pool, b)->next : 0;
        uint32_t pair = meld(pool, a, b);
        flow_timer_at(pool, pair)->next = pairs;
        pairs = pair;
    }
    for (uint32_t rest; pairs; pairs = rest) {
        rest = flow_timer_at(pool, pairs)->next;
        heap = meld(pool, heap, pairs);
    }
    timers->heap = heap;
}

void flow_timers_heap_one(flow_timers *timers, uint32_t link) {
    flow_timer_at(timers->pool.items, link)->child = 0;
    timers->heap = meld(timers->pool.items, timers->heap, link);
}

uint32_t flow_timers_unheap(flow_timers *timers) {
    flow_value *pool = timers->pool.items;
    uint32_t list = timers->heap, last = list;
    if (list) flow_timer_at(pool, list)->next = 0;
    for (uint32_t link = list; link; link = flow_timer_at(pool, link)->next) {
        flow_timer_at(pool, last)->next = flow_timer_at(pool, link)->child;
        while (flow_timer_at(pool, last)->next) last = flow_timer_at(pool, last)->next;
    }
    timers->heap = 0;
    return list;
}

void flow_timers_heap_list(flow_timers *timers, uint32_t list) {
    for (uint32_t rest; list; list = rest) {
        rest = flow_timer_at(timers->pool.items, list)->next;
        flow_timers_heap_one(timers, list);
    }
}
