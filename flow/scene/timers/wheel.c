#include "scene/timers/wheel.h"

#include "base/attributes.h"
#include "scene/timers/timers.h"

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
FLOW_NOINLINE static uint32_t merge_sort(flow_value *pool, uint32_t list) {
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

/* Moves a bucket's due timers to `end`, and returns the new end. Timers of one delay are in order
 * once turned round, and a few others are inserted. */
static inline uint32_t *collect(flow_value *pool, uint32_t *bucket, uint64_t clock, uint32_t *end) {
    enum { MOST_STEPS = 64, LINE = 64 / sizeof(flow_value) };
    uint32_t *last = end, steps = 0;
    for (uint32_t link; (link = *bucket);) {
        flow_timer *timer = flow_timer_at(pool, link);
        if (timer->due > clock) {
            bucket = &timer->next;
            continue;
        }
        *bucket = timer->next;
        for (size_t word = LINE; word < FLOW_TIMER_HEAD + (size_t)timer->used; word += LINE)
            FLOW_PREFETCH(pool + link + word);
        uint32_t *place = end;
        while (*place && flow_timer_precedes(flow_timer_at(pool, *place), timer) &&
               ++steps < MOST_STEPS)
            place = &flow_timer_at(pool, *place)->next;
        timer->next = *place;
        *place = link;
        if (place == last) last = &timer->next;
    }
    if (steps < MOST_STEPS) return last;
    *end = merge_sort(pool, *end);
    while (*end) end = &flow_timer_at(pool, *end)->next;
    return end;
}

/* Each timer of a list is a miss of the cache that waits for the one before, so this first walks a
 * few lists side by side. */
static void walk_ahead(const flow_timers *timers, uint64_t bucket) {
    enum { LISTS = 4, MOST_STEPS = 16 };
    uint32_t links[LISTS];
    for (size_t i = 0; i < LISTS; i++) links[i] = timers->wheel[(bucket + i) % FLOW_WHEEL_SIZE];
    for (uint32_t steps = 0, any = 1; any && steps < MOST_STEPS; steps++) {
        any = 0;
        for (size_t i = 0; i < LISTS; i++) {
            const volatile uint32_t *next = &flow_timer_at(timers->pool.items, links[i])->next;
            any |= links[i] = *next & -(uint32_t)(links[i] != 0);
        }
    }
}

void flow_advance_clock(flow_scene *scene, uint64_t units) {
    flow_timers *timers = scene->timers;
    uint64_t first = scene->world.clock >> FLOW_BUCKET_BITS, clock = scene->world.clock += units;
    uint64_t last = clock >> FLOW_BUCKET_BITS;
    if (!timers->count) return;
    flow_timers_close_groups(timers);
    if (last - first >= FLOW_WHEEL_SIZE) last = first + FLOW_WHEEL_SIZE - 1;
    if (timers->count >= FLOW_CACHED_SLOTS / 4) walk_ahead(timers, first + 1);
    uint32_t *end = &timers->due;
    for (uint64_t bucket = first; bucket <= last; bucket++)
        end = collect(timers->pool.items, &timers->wheel[bucket % FLOW_WHEEL_SIZE], clock, end);
    /* Timers have long left the cache, and the next update will start on these lists. */
    for (uint64_t bucket = last + 1; bucket <= last + 3; bucket++)
        FLOW_PREFETCH(timers->pool.items + timers->wheel[bucket % FLOW_WHEEL_SIZE]);
}
