#include "scene/timers/validate.h"

#include "scene/timers/timers.h"

#ifdef FLOW_ASSERTIONS

static const char *group_fault(const flow_timers *timers, uint32_t link, uint64_t *count) {
    if (link + FLOW_TIMER_HEAD > timers->pool.count) return "a timer lies outside the pool";
    const flow_timer *timer = flow_timer_at(timers->pool.items, link);
    const flow_value *records = timers->pool.items + link + FLOW_TIMER_HEAD;
    uint32_t used = 0;
    for (uint32_t i = 0; i < timer->count && used < timer->room; i++)
        used += 2 + records[used].head.words;
    if (!timer->count || used != timer->used || used + timer->periodic > timer->room)
        return "a group of timers disagrees with its records";
    *count += timer->count;
    return *count > timers->count ? "there are more timers than counted" : NULL;
}

/* A heap can be as deep as it is large, so this keeps its own stack. */
static const char *heap_fault(const flow_timers *timers, uint64_t *count) {
    const flow_allocator system = {0};
    FLOW_ARRAY(uint32_t) stack = {0};
    const char *fault = NULL;
    for (uint32_t link = timers->heap; link && !fault;
         link = stack.count ? stack.items[--stack.count] : 0) {
        const flow_timer *timer = flow_timer_at(timers->pool.items, link);
        fault = group_fault(timers, link, count);
        for (uint32_t child = timer->child; child && !fault;
             child = flow_timer_at(timers->pool.items, child)->next) {
            if (flow_timer_precedes(flow_timer_at(timers->pool.items, child), timer))
                fault = "the heap of timers is out of order";
            else if (!flow_push(&system, &stack, child))
                fault = "there is no memory to check the heap of timers";
        }
    }
    flow_array_free(&system, &stack);
    return fault;
}

const char *flow_timers_fault(const flow_scene *scene) {
    const flow_timers *timers = scene->timers;
    if (timers->due || timers->firing) return "a timer that was due has not fired";
    uint64_t count = 0, now = scene->world.clock >> FLOW_BUCKET_BITS;
    for (size_t i = 0; timers->wheel && i < FLOW_TIMER_LISTS; i++) {
        for (uint32_t link = timers->wheel[i]; link;
             link = flow_timer_at(timers->pool.items, link)->next) {
            const char *fault = group_fault(timers, link, &count);
            if (fault) return fault;
            uint64_t bucket = flow_timer_at(timers->pool.items, link)->due >> FLOW_BUCKET_BITS;
            if (i == FLOW_HELD_LIST) continue;
            if (bucket % FLOW_WHEEL_SIZE != i || bucket - now >= FLOW_WHEEL_SIZE)
                return "a timer hangs in the wrong bucket of the wheel";
        }
    }
    const char *fault = heap_fault(timers, &count);
    return fault || count == timers->count ? fault : "there are fewer timers than counted";
}
#endif
