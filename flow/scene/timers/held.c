#include "scene/timers/held.h"

#include "scene/core/errors.h"
#include "scene/timers/timers.h"

#include <stdlib.h>

static uint32_t *held_list(flow_timers *timers) { return &timers->wheel[FLOW_HELD_LIST]; }

static flow_value *record_at(flow_timers *timers, uint32_t link, uint32_t word) {
    return timers->pool.items + link + FLOW_TIMER_HEAD + word;
}

/* Returns how many are left. */
static size_t drop_stale(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    size_t left = 0;
    for (uint32_t *list = held_list(timers), link; (link = *list);) {
        flow_timer *timer = flow_timer_at(timers->pool.items, link);
        if (flow_timer_is_stale(scene, timer->sequence, record_at(timers, link, 0))) {
            *list = timer->next;
            flow_timer_release(timers, link);
        } else {
            list = &timer->next;
            left++;
        }
    }
    return left;
}

/* ---- Finding strays -------------------------------------------------------------------------- */

static bool search_group(flow_scene *scene, uint32_t link) {
    flow_timers *timers = scene->timers;
    const flow_timer *group = flow_timer_at(timers->pool.items, link);
    for (uint32_t word = 0; word < group->used;
         word += 2 + record_at(timers, link, word)->head.words) {
        const flow_value *record = record_at(timers, link, word);
        if (flow_scaled_of(&scene->scales, record[1].entity) &&
            !flow_timer_is_stale(scene, group->sequence, record) &&
            !flow_push(&scene->def.allocator, &timers->strays,
                       (flow_stray_timer){flow_spawn_number(scene, record[1].entity),
                                          group->sequence, link, word}))
            return false;
    }
    return true;
}

static bool search_list(flow_scene *scene, uint32_t link) {
    for (; link; link = flow_timer_at(scene->timers->pool.items, link)->next)
        if (!search_group(scene, link)) return false;
    return true;
}

/* False when out of memory. */
static bool find_strays(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    bool whole = true;
    timers->strays.count = 0;
    if (timers->follows_groups) {
        for (uint32_t i = 0; whole && i < timers->new_groups.count; i++)
            whole = search_group(scene, timers->new_groups.items[i]);
        return whole;
    }
    flow_timers_sweep(scene);
    uint32_t far = flow_timers_unheap(timers);
    whole = search_list(scene, far);
    flow_timers_heap_list(timers, far);
    for (size_t i = 0; whole && i < FLOW_WHEEL_SIZE; i++)
        if (timers->wheel[i]) whole = search_list(scene, timers->wheel[i]);
    return whole;
}

static int compare_strays(const void *a, const void *b) {
    const flow_stray_timer *x = a, *y = b;
    if (x->spawn_number != y->spawn_number) return x->spawn_number < y->spawn_number ? -1 : 1;
    if (x->sequence != y->sequence) return x->sequence < y->sequence ? -1 : 1;
    return (x->word > y->word) - (x->word < y->word);
}

/* ---- Taking them in -------------------------------------------------------------------------- */

static uint32_t room_of(flow_timers *timers, const flow_stray_timer *stray) {
    return 2 + record_at(timers, stray->link, stray->word)->head.words +
           flow_timer_at(timers->pool.items, stray->link)->periodic;
}

/* Makes a group of one, for which the pool has room, and voids the record that it copies. */
static flow_timer *copy_out(flow_timers *timers, const flow_stray_timer *stray, uint32_t *list) {
    const flow_timer *group = flow_timer_at(timers->pool.items, stray->link);
    flow_value *record = record_at(timers, stray->link, stray->word);
    uint32_t room = room_of(timers, stray), link = flow_timer_take(timers, room);
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    *timer = (flow_timer){.due = group->due,
                          .sequence = group->sequence,
                          .next = *list,
                          .used = (uint16_t)(room - group->periodic),
                          .count = 1,
                          .room = (uint16_t)room,
                          .periodic = group->periodic};
    memcpy(record_at(timers, link, 0), record, room * sizeof *record);
    record[1].entity = 0;
    timers->count++;
    *list = link;
    return timer;
}

static bool stands_before(const flow_scene *scene, const flow_timer *held,
                          const flow_stray_timer *stray) {
    uint64_t number = flow_spawn_number(scene, held->entity);
    return number != stray->spawn_number ? number < stray->spawn_number
                                         : held->sequence < stray->sequence;
}

flow_status flow_hold_timers(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    if (!timers->wheel) return FLOW_OK;
    flow_timers_close_groups(timers);
    size_t held = drop_stale(scene);
    if (!find_strays(scene)) return flow_refuse_memory(scene);
    flow_stray_timer *strays = timers->strays.items;
    size_t count = timers->strays.count, words = 0;
    for (size_t i = 0; i < count; i++) words += FLOW_TIMER_HEAD + room_of(timers, &strays[i]);
    if (!flow_reserve(&scene->def.allocator, &timers->pool, words) ||
        !flow_reserve(&scene->def.allocator, &timers->new_groups, held + count))
        return flow_refuse_memory(scene);
    if (count) qsort(strays, count, sizeof *strays, compare_strays);
    uint32_t *list = held_list(timers);
    for (size_t i = 0; i < count; i++) {
        /* A group stands twice among the new ones if its room was used again. */
        if (i && !compare_strays(&strays[i - 1], &strays[i])) continue;
        while (*list && stands_before(scene, flow_timer_at(timers->pool.items, *list), &strays[i]))
            list = &flow_timer_at(timers->pool.items, *list)->next;
        list = &copy_out(timers, &strays[i], list)->next;
    }
    scene->has_stale_timers |= count != 0;
    timers->new_groups.count = 0;
    return FLOW_OK;
}

/* All are numbered anew, so that their order owes nothing to the groups that they started in. */
void flow_move_held_timers(flow_scene *scene, uint64_t units) {
    flow_timers *timers = scene->timers;
    timers->earliest = scene->world.clock;
    if (!timers->wheel) return;
    uint32_t leaving = 0;
    for (uint32_t *list = held_list(timers), link; (link = *list);) {
        flow_timer *timer = flow_timer_at(timers->pool.items, link);
        const flow_scaled *scaled = flow_scaled_of(&scene->scales, timer->entity);
        bool is_due = scaled->scale > 0 && timer->due <= scene->world.clock + scaled->step;
        timer->due += units - scaled->step;
        timer->sequence = ++timers->sequence;
        if (!is_due && scaled->scale != 1) {
            list = &timer->next;
            continue;
        }
        *list = timer->next;
        timer->next = leaving;
        leaving = link;
        /* It will come round to the wheel, and must be fetched again. */
        if (timer->periodic) timers->new_groups.items[timers->new_groups.count++] = link;
    }
    flow_timers_heap_list(timers, leaving);
}
