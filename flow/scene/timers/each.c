/* Visiting all timers. */
#include "scene/core/errors.h"
#include "scene/timers/timers.h"

#include <stdlib.h>

static int compare_starts(const void *a, const void *b) {
    uint64_t x = (*(const flow_timer *const *)a)->sequence;
    uint64_t y = (*(const flow_timer *const *)b)->sequence;
    return (x > y) - (x < y);
}

static size_t list_timers(flow_value *pool, uint32_t link, const flow_timer **list) {
    size_t count = 0;
    for (; link; link = flow_timer_at(pool, link)->next) list[count++] = flow_timer_at(pool, link);
    return count;
}

static flow_status visit_group(const flow_timer *group,
                               flow_status (*visit)(void *user, const flow_timer *timer),
                               void *user) {
    union {
        flow_timer timer;
        flow_value words[FLOW_TIMER_HEAD + FLOW_TIMER_ROOM];
    } one; /* too large to clear for each timer */
    one.timer = (flow_timer){.due = group->due, .periodic = group->periodic};
    const flow_value *at = (const flow_value *)(const void *)group + FLOW_TIMER_HEAD;
    for (uint32_t i = 0; i < group->count; i++, at += 2 + at->head.words) {
        memcpy(one.words + FLOW_TIMER_HEAD, at,
               (2 + at->head.words + group->periodic) * sizeof *at);
        if (one.timer.entity) FLOW_TRY(visit(user, &one.timer));
    }
    return FLOW_OK;
}

flow_status flow_each_timer(flow_scene *scene,
                            flow_status (*visit)(void *user, const flow_timer *timer), void *user) {
    flow_timers *timers = scene->timers;
    flow_timers_sweep(scene);
    size_t total = timers->count;
    if (!total) return FLOW_OK;
    const flow_timer **list = flow_allocate(&scene->def.allocator, total, sizeof(flow_timer *));
    if (!list) return flow_refuse_memory(scene);
    uint32_t far = flow_timers_unheap(timers);
    size_t count = list_timers(timers->pool.items, far, list);
    flow_timers_heap_list(timers, far);
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++)
        count += list_timers(timers->pool.items, timers->wheel[i], list + count);
    qsort((void *)list, count, sizeof(flow_timer *), compare_starts);
    flow_status status = FLOW_OK;
    for (size_t i = 0; i < count && status == FLOW_OK; i++)
        status = visit_group(list[i], visit, user);
    flow_release(&scene->def.allocator, (const void *)list, total, sizeof(flow_timer *));
    return status;
}

static void visit_list(flow_value *pool, uint32_t link,
                       flow_status (*visit)(void *user, const flow_timer *timer), void *user) {
    for (; link; link = flow_timer_at(pool, link)->next)
        visit_group(flow_timer_at(pool, link), visit, user);
}

void flow_each_timer_unordered(flow_scene *scene,
                               flow_status (*visit)(void *user, const flow_timer *timer),
                               void *user) {
    flow_timers *timers = scene->timers;
    flow_timers_sweep(scene);
    if (!timers->count) return;
    uint32_t far = flow_timers_unheap(timers);
    visit_list(timers->pool.items, far, visit, user);
    flow_timers_heap_list(timers, far);
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++)
        visit_list(timers->pool.items, timers->wheel[i], visit, user);
}
