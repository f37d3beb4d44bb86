#include "scene/timers/compact.h"

#include "scene/timers/timers.h"

enum { SMALL_POOL = 8192 }; /* words */

static uint32_t words_of(const flow_timer *timer) {
    return (uint32_t)FLOW_TIMER_HEAD + timer->used + timer->periodic;
}

static size_t measure_list(flow_value *pool, uint32_t link) {
    size_t words = 0;
    for (; link; link = flow_timer_at(pool, link)->next)
        words += words_of(flow_timer_at(pool, link));
    return words;
}

/* Each group keeps only the room that it uses. */
static void move_list(flow_timers *timers, flow_value *old, uint32_t *link) {
    while (*link) {
        const flow_timer *timer = flow_timer_at(old, *link);
        uint32_t words = words_of(timer);
        flow_timer *moved =
            memcpy(timers->pool.items + timers->pool.count, timer, words * sizeof *old);
        moved->room = (uint16_t)(words - FLOW_TIMER_HEAD);
        *link = timers->pool.count;
        timers->pool.count += words;
        link = &moved->next;
    }
}

void flow_timers_compact(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_timers *timers = scene->timers;
    if (timers->pool.capacity <= SMALL_POOL) return;
    flow_timers_sweep(scene);
    if (timers->count >= timers->pool.capacity / 8) return; /* each takes two words or more */
    flow_value *old = timers->pool.items, *pool = NULL;
    uint32_t far = flow_timers_unheap(timers), capacity = 0;
    size_t words = 1 + measure_list(old, far);
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) words += measure_list(old, timers->wheel[i]);
    if (words < timers->pool.capacity / 4 &&
        flow_grow(allocator, &pool, &capacity, 2 * words, sizeof *pool)) {
        uint32_t old_capacity = timers->pool.capacity;
        timers->pool.items = pool;
        timers->pool.count = 1;
        timers->pool.capacity = capacity;
        move_list(timers, old, &far);
        for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) move_list(timers, old, &timers->wheel[i]);
        flow_release(allocator, old, old_capacity, sizeof *old);
        memset(timers->spare, 0, sizeof timers->spare);
        flow_timers_close_groups(timers);
        timers->follows_groups = false;
        flow_array_free(allocator, &timers->new_groups);
        flow_array_free(allocator, &timers->strays);
        flow_map_free(allocator, &timers->cancels);
    }
    flow_timers_heap_list(timers, far);
}
