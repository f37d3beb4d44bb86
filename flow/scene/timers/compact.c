#include "scene/timers/compact.h"

#include "scene/timers/timers.h"

enum {
    SMALL_POOL = 8192, /* words */
    /* Spare groups wait for another of their own size, so a steady game may need a pool several
     * times as large as its groups. Only one that is larger than this many times is shrunk. */
    TOO_ROOMY = 16
};

/* Words of the pool: what the groups hold, what their like would take, and what they need. */
typedef struct extent {
    size_t held, taken, needed;
} extent;

static uint32_t words_of(const flow_timer *timer) {
    return (uint32_t)FLOW_TIMER_HEAD + timer->used + timer->periodic;
}

/* While the heap is taken apart, a group's `child` is free to say whether it is in use. */
static void mark_list(flow_value *pool, uint32_t link, bool in_use, extent *sum) {
    for (flow_timer *timer; link; link = timer->next) {
        timer = flow_timer_at(pool, link);
        timer->child = in_use;
        uint32_t ample = 4U * timer->used + FLOW_LEAST_ROOM; /* for one that a sweep has thinned */
        sum->held += (size_t)FLOW_TIMER_HEAD + timer->room;
        sum->taken += FLOW_TIMER_HEAD + (timer->room < ample ? timer->room : ample);
        sum->needed += words_of(timer);
    }
}

/* Sets the `child` of each group that is in use to where it will lie. */
static void choose_places(flow_timers *timers) {
    for (uint32_t from = 1, to = 1; from < timers->pool.count;) {
        flow_timer *timer = flow_timer_at(timers->pool.items, from);
        from += (uint32_t)FLOW_TIMER_HEAD + timer->room;
        if (!timer->child) continue;
        timer->child = to;
        to += words_of(timer);
    }
}

static void redirect_list(flow_value *pool, uint32_t *link) {
    for (flow_timer *timer; *link; link = &timer->next) {
        timer = flow_timer_at(pool, *link);
        *link = timer->child;
    }
}

/* Each group keeps only the room that it uses, and each list its order. */
static void slide_down(flow_timers *timers, uint32_t *far) {
    flow_value *pool = timers->pool.items;
    for (size_t room = 0; room <= FLOW_MOST_ROOM; room++)
        mark_list(pool, timers->spare[room], false, &(extent){0});
    choose_places(timers);
    redirect_list(pool, far);
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) redirect_list(pool, &timers->wheel[i]);
    uint32_t to = 1;
    for (uint32_t from = 1; from < timers->pool.count;) {
        flow_timer *timer = flow_timer_at(pool, from);
        from += (uint32_t)FLOW_TIMER_HEAD + timer->room;
        if (!timer->child) continue;
        uint32_t words = words_of(timer);
        timer->room = (uint16_t)(words - FLOW_TIMER_HEAD);
        memmove(pool + to, timer, words * sizeof *pool);
        to += words;
    }
    /* A ticket remembers where its group was, and must not find it there still. */
    if (to < timers->pool.count) memset(pool + to, 0, (timers->pool.count - to) * sizeof *pool);
    timers->pool.count = to;
    memset(timers->spare, 0, sizeof timers->spare);
    memset(timers->ahead, 0, sizeof timers->ahead);
    flow_timers_close_groups(timers);
    timers->follows_groups = false;
    timers->new_groups.count = 0;
}

static void shrink_pool(flow_scene *scene, uint32_t capacity) {
    flow_timers *timers = scene->timers;
    flow_value *pool = flow_resize(&scene->def.allocator, timers->pool.items,
                                   timers->pool.capacity * sizeof *pool, capacity * sizeof *pool);
    if (!pool) return;
    timers->pool.items = pool;
    timers->pool.capacity = capacity;
    flow_array_free(&scene->def.allocator, &timers->new_groups);
    flow_array_free(&scene->def.allocator, &timers->strays);
    flow_map_free(&scene->def.allocator, &timers->cancels);
}

/* Packs the pool if it is far too large, or if groups that are mostly empty hold much of it. */
void flow_timers_compact(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    if (timers->pool.capacity <= SMALL_POOL) return;
    flow_timers_sweep(scene);
    if (timers->count >= timers->pool.capacity / 8) return; /* each takes two words or more */
    uint32_t far = flow_timers_unheap(timers), capacity = timers->pool.capacity;
    extent all = {1, 1, 1};
    mark_list(timers->pool.items, far, true, &all);
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++)
        mark_list(timers->pool.items, timers->wheel[i], true, &all);
    bool shrinks = all.taken < capacity / TOO_ROOMY;
    if (shrinks || (all.held > capacity / 4 && all.needed < all.held / 4)) slide_down(timers, &far);
    if (shrinks) shrink_pool(scene, 4 * (uint32_t)all.taken);
    flow_timers_heap_list(timers, far);
}
