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
static inline uint32_t *collect(flow_value *pool, uint32_t *bucket, uint64_t clock, uint32_t *end,
                                uint32_t *count, const flow_slot *slots) {
    enum { MOST_STEPS = 64, LINE = 64 / sizeof(flow_value) };
    uint32_t *last = end, steps = 0;
    for (uint32_t link; (link = *bucket);) {
        flow_timer *timer = flow_timer_at(pool, link);
        if (timer->due > clock) {
            bucket = &timer->next;
            continue;
        }
        *bucket = timer->next;
        ++*count;
        FLOW_PREFETCH(slots + (uint32_t)timer->entity);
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

FLOW_INLINED void prefetch_timer(flow_value *pool, uint32_t link) {
    FLOW_PREFETCH(pool + link);
    FLOW_PREFETCH(&flow_timer_at(pool, link)->entity);
}

/* Each timer of a list is a miss of the cache that waits for the one before. So the lists that come
 * next are each walked one step in an update, to a timer that was asked for in the update before.
 * `ahead` holds the places, which may have become spare. */
static void walk_ahead(flow_timers *timers, uint64_t first, uint64_t last) {
    flow_value *pool = timers->pool.items;
    for (uint32_t *link = timers->ahead; link < timers->ahead + FLOW_BUCKETS_AHEAD; link++) {
        *link = flow_timer_at(pool, *link)->next & (0 - (uint32_t)(*link != 0));
        prefetch_timer(pool, *link);
    }
    for (uint64_t bucket = first + 1; bucket <= last; bucket++) {
        uint32_t link = timers->wheel[(bucket + FLOW_BUCKETS_AHEAD) % FLOW_WHEEL_SIZE];
        timers->ahead[bucket % FLOW_BUCKETS_AHEAD] = link;
        prefetch_timer(pool, link);
    }
}

/* A delay whose group stays mostly empty for long gets less room. */
static void review_rooms(flow_timers *timers) {
    enum { MOST_SLACK = 8 };
    for (; timers->roomy; timers->roomy &= timers->roomy - 1) {
        const flow_open_group *open = &timers->open[flow_lowest_bit(timers->roomy)];
        flow_usual_group *usual = &timers->usual[flow_lowest_bit(timers->roomy)];
        if (!open->key || open->key != usual->key) continue;
        usual->slack = 4U * open->group->used <= usual->room ? usual->slack + 1 : 0;
        if (usual->slack < MOST_SLACK) continue;
        usual->slack = 0;
        usual->room /= 2;
        if (usual->room < FLOW_LEAST_ROOM) usual->key = 0;
    }
}

void flow_advance_clock(flow_scene *scene, uint64_t units) {
    enum { MANY_GROUPS = 6 };
    flow_timers *timers = scene->timers;
    uint64_t first = scene->world.clock >> FLOW_BUCKET_BITS, clock = scene->world.clock += units;
    uint64_t last = clock >> FLOW_BUCKET_BITS;
    if (!timers->count) return;
    review_rooms(timers);
    flow_timers_close_groups(timers);
    if (last - first >= FLOW_WHEEL_SIZE) last = first + FLOW_WHEEL_SIZE - 1;
    uint32_t *end = &timers->due, count = 0;
    for (uint64_t bucket = first; bucket <= last; bucket++)
        end = collect(timers->pool.items, &timers->wheel[bucket % FLOW_WHEEL_SIZE], clock, end,
                      &count, scene->world.slots);
    if (count >= MANY_GROUPS) walk_ahead(timers, first, last);
    /* Timers have long left the cache, and the next update will start on these lists. */
    for (uint64_t bucket = last + 1; bucket <= last + 3; bucket++)
        prefetch_timer(timers->pool.items, timers->wheel[bucket % FLOW_WHEEL_SIZE]);
}
