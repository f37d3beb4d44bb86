/* Taking the timers that are due out of the wheel, in order. */
#include "scene/core.h"

enum { MAX_BINS = 1024 };

static uint32_t merge(flow_value *pool, uint32_t a, uint32_t b) {
    uint32_t list = 0, *end = &list;
    while (a && b) {
        uint32_t *first =
            flow_timer_precedes(flow_timer_at(pool, a), flow_timer_at(pool, b)) ? &a : &b;
        *end = *first;
        end = &flow_timer_at(pool, *first)->next;
        *first = *end;
    }
    *end = a ? a : b;
    return list;
}

/* Merges the runs that are in order already. Rung i of the ladder holds 2^i of them. */
static uint32_t merge_sort(flow_value *pool, uint32_t list) {
    uint32_t ladder[32], height = 0;
    while (list) {
        uint32_t run = list, rung = 0;
        flow_timer *last = flow_timer_at(pool, run);
        while (last->next && flow_timer_precedes(last, flow_timer_at(pool, last->next)))
            last = flow_timer_at(pool, last->next);
        list = last->next;
        last->next = 0;
        for (; rung < height && ladder[rung]; ladder[rung++] = 0)
            run = merge(pool, ladder[rung], run);
        ladder[rung] = run;
        if (rung == height) height++;
    }
    for (uint32_t rung = 0; rung < height; rung++) list = merge(pool, ladder[rung], list);
    return list;
}

/* Deals one bucket's timers into bins by due time, and appends them in order at `end`. A timer
 * goes to its place in its bin if that is near the front; a bin where it was not is sorted. */
static uint32_t *distribute(flow_value *pool, uint32_t list, uint32_t count, uint32_t *end) {
    enum { NEAR = 4 };
    uint32_t bins[MAX_BINS], size = 4, shift = FLOW_BUCKET_BITS - 2;
    for (; size < count && size < MAX_BINS; size *= 2) shift--;
    memset(bins, 0, size * sizeof *bins);
    bool sorted = true;
    for (uint32_t rest; list; list = rest) {
        flow_timer *timer = flow_timer_at(pool, list);
        uint32_t *spot = &bins[timer->due >> shift & (size - 1)], steps = 0;
        for (; *spot && steps < NEAR && flow_timer_precedes(flow_timer_at(pool, *spot), timer);
             steps++)
            spot = &flow_timer_at(pool, *spot)->next;
        if (steps == NEAR) {
            spot = &bins[timer->due >> shift & (size - 1)];
            sorted = false;
        }
        rest = timer->next;
        timer->next = *spot;
        *spot = list;
    }
    for (uint32_t i = 0; i < size; i++) {
        *end = sorted ? bins[i] : merge_sort(pool, bins[i]);
        while (*end) end = &flow_timer_at(pool, *end)->next;
    }
    return end;
}

static uint32_t reverse(flow_value *pool, uint32_t list) {
    uint32_t reversed = 0;
    for (uint32_t rest; list; list = rest) {
        rest = flow_timer_at(pool, list)->next;
        flow_timer_at(pool, list)->next = reversed;
        reversed = list;
    }
    return reversed;
}

/* Moves a bucket's due timers to `end`. Timers of one delay are in order once turned round. */
static uint32_t *collect(flow_value *pool, uint32_t *bucket, uint64_t clock, uint32_t *end) {
    uint32_t list = 0, count = 0, disorders = 0, *last = end;
    while (*bucket) {
        uint32_t link = *bucket;
        flow_timer *timer = flow_timer_at(pool, link);
        if (timer->due > clock) {
            bucket = &timer->next;
            continue;
        }
        *bucket = timer->next;
        for (size_t word = 8; word < FLOW_TIMER_HEAD + (size_t)timer->used; word += 8)
            FLOW_PREFETCH(pool + link + word);
        if (list)
            disorders += !flow_timer_precedes(timer, flow_timer_at(pool, list));
        else
            last = &timer->next;
        timer->next = list;
        list = link;
        count++;
    }
    if (disorders) return distribute(pool, reverse(pool, list), count, end);
    *end = list;
    return last;
}

void flow_advance_clock(flow_scene *scene, uint64_t units) {
    flow_timers *timers = &scene->timers;
    uint64_t first = scene->world.clock >> FLOW_BUCKET_BITS, clock = scene->world.clock += units;
    uint64_t last = clock >> FLOW_BUCKET_BITS;
    if (!timers->count) return;
    flow_timers_close_groups(timers);
    if (last - first >= FLOW_WHEEL_SIZE) last = first + FLOW_WHEEL_SIZE - 1;
    uint32_t *end = &timers->due;
    for (uint64_t bucket = first; bucket <= last; bucket++)
        end = collect(timers->pool.items, &timers->wheel[bucket % FLOW_WHEEL_SIZE], clock, end);
    /* Timers have long left the cache, and the next update will start on these lists. */
    for (uint64_t bucket = last + 1; bucket <= last + 3; bucket++)
        FLOW_PREFETCH(timers->pool.items + timers->wheel[bucket % FLOW_WHEEL_SIZE]);
}
