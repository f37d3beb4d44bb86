/* The timers that lie past the wheel's end, in a pairing heap. */
#ifndef FLOW_SCENE_TIMERS_FAR_H
#define FLOW_SCENE_TIMERS_FAR_H

#include "scene/timers/timers.h"

void flow_timers_heap_one(flow_timers *timers, uint32_t link);
void flow_timers_drop_top(flow_timers *timers);

/* Puts a group into the wheel, or into the heap if it is far off. */
static inline void flow_timers_place(flow_timers *timers, uint64_t clock, uint32_t link) {
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    uint64_t bucket = timer->due >> FLOW_BUCKET_BITS;
    if (FLOW_UNLIKELY(bucket - (clock >> FLOW_BUCKET_BITS) >= FLOW_WHEEL_SIZE)) {
        flow_timers_heap_one(timers, link);
        return;
    }
    timer->next = timers->wheel[bucket % FLOW_WHEEL_SIZE];
    timers->wheel[bucket % FLOW_WHEEL_SIZE] = link;
}

#endif
