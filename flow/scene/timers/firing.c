/* Firing the timers that are due. */
#include "scene/events/audited.h"
#include "scene/events/dispatch.h"
#include "scene/events/scout.h"
#include "scene/events/stretch.h"
#include "scene/storage/layout.h"
#include "scene/timers/far.h"
#include "scene/timers/stale.h"

enum { SMALL_GROUP = FLOW_MOST_SCOUTED / 2 };

/* Takes the next timer that is due, or gives 0. What the heap holds was far off when it started,
 * or is catching up, so it is never due in the update that started it. */
static inline uint32_t take_due(flow_timers *timers, uint64_t clock) {
    flow_value *pool = timers->pool.items;
    uint32_t near = timers->due, far = timers->heap;
    if (FLOW_UNLIKELY(
            far && flow_le_w(flow_timer_at(pool, far)->due, clock) &&
            (!near || flow_timer_precedes(flow_timer_at(pool, far), flow_timer_at(pool, near))))) {
        flow_timers_drop_top(timers);
        return far;
    }
    if (near) timers->due = flow_timer_at(pool, near)->next;
    return near;
}

static bool may_catch_up(flow_scene *scene, uint32_t code, flow_entity entity) {
    if (!scene->budget) flow_audit_begin(scene);
    if (scene->auditing)
        return flow_audit_catch_up(scene, code, entity, flow_receiver(scene, code, entity));
    scene->budget--;
    return true;
}

static void repeat(flow_scene *scene, uint32_t link, uint64_t period) {
    flow_timers *timers = scene->timers;
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    uint64_t clock = scene->world.clock;
    timer->due += period;
    if (flow_le_w(timer->due, clock)) {
        if (may_catch_up(scene, timer->code, timer->entity)) {
            flow_timers_heap_one(timers, link);
            return;
        }
        timer->due += ((clock - timer->due) / period + 1) * period;
    }
    flow_timers_place(timers, clock, link);
}

/* Fires the record at `at`, and those like it that follow unless one of them may be cancelled.
 * `words` counts down to the next review. */
static inline const flow_value *fire(flow_scene *scene, uint64_t sequence, const flow_value *at,
                                     const flow_value *end, ptrdiff_t *words) {
    const flow_value *next = at + 2 + at->head.words;
    flow_slot slot = flow_locate_likely(scene, at[1].entity);
    uint32_t code = at->head.event;
    if (flow_is_stale(scene, sequence, at, slot.prefab)) return next;
    if (FLOW_UNLIKELY(*words <= 0)) {
        flow_review(scene);
        *words = FLOW_REVIEW_WORDS;
    }
    if (FLOW_UNLIKELY(scene->auditing)) {
        flow_deliver_audited(scene, at, false);
        return next;
    }
    const flow_route *route = flow_route_of(scene, code, slot.prefab);
    if (next < end && !scene->timers->cancels.count &&
        flow_locate_likely(scene, next[1].entity).prefab != slot.prefab)
        next = flow_fire_stretch(scene, at, *words < end - at ? at + *words : end);
    else if (next < end && !flow_may_be_cancelled(scene, sequence, code, slot.prefab))
        next = flow_dispatch_burst(scene, route, slot.row, at, flow_burst_end(at, *words, end));
    else
        flow_dispatch(route, at[1].entity, slot.row, at + 2);
    *words -= next - at;
    return next;
}

/* Most timers with a delay of their own. Its room is given up first, since every route reads its
 * words before it acts. Returns how many words count toward the next review. */
static inline ptrdiff_t fire_alone(flow_scene *scene, uint32_t link) {
    flow_timer *timer = flow_timer_at(scene->timers->pool.items, link);
    flow_slot slot = flow_locate(&scene->world, timer->entity);
    flow_timer_release(scene->timers, link);
    if (flow_is_stale(scene, timer->sequence, flow_timer_records(timer), slot.prefab)) return 0;
    ptrdiff_t words = timer->used;
    flow_dispatch(flow_route_of(scene, timer->code, slot.prefab), timer->entity, slot.row,
                  timer->args);
    if (scene->queue.count) flow_drain(scene);
    return words;
}

/* A group that is too large for scout_due() scouts for itself. Returns where to do so again. */
static const flow_value *scout_group(flow_scene *scene, const flow_value *at,
                                     const flow_value *end) {
    if (scene->world.slot_count < FLOW_CACHED_SLOTS) return end;
    flow_scouting scouting;
    scouting.count = 0;
    at = flow_scout_records(scene, &scouting, at, end);
    if (scouting.count) flow_scout(scene, &scouting);
    return at;
}

/* These return what is left of `words`. */
static inline ptrdiff_t fire_records(flow_scene *scene, flow_timer *group, ptrdiff_t words) {
    const flow_value *at = flow_timer_records(group), *end = at + group->used;
    uint64_t sequence = group->sequence;
    flow_timers *timers = scene->timers;
    timers->firing = group;
    for (const flow_value *scouted = group->count > SMALL_GROUP ? at : end; at < end;) {
        if (at >= scouted) scouted = scout_group(scene, at, end);
        at = fire(scene, sequence, at, scouted, &words);
        if (scene->queue.count) flow_drain(scene);
    }
    timers->firing = NULL;
    if (FLOW_UNLIKELY(timers->outgrown.items))
        flow_array_free(&scene->def.allocator, &timers->outgrown);
    return words;
}

/* It goes back among the others first, and so is fired from a copy. */
FLOW_NOINLINE static ptrdiff_t fire_periodic(flow_scene *scene, uint32_t link, ptrdiff_t words) {
    flow_timer *timer = flow_timer_at(scene->timers->pool.items, link);
    union {
        flow_timer timer;
        flow_value words[FLOW_TIMER_HEAD + FLOW_TIMER_ROOM];
    } copy;
    flow_copy_words(copy.words, scene->timers->pool.items + link, FLOW_TIMER_HEAD + timer->used);
    if (flow_void_stale(scene, timer))
        repeat(scene, link, flow_timer_period(timer));
    else
        flow_timer_release(scene->timers, link);
    return fire_records(scene, &copy.timer, words);
}

/* It leaves the count at once, and gives up its room when all have fired. */
FLOW_NOINLINE static ptrdiff_t fire_group(flow_scene *scene, uint32_t link, ptrdiff_t words) {
    flow_timers *timers = scene->timers;
    flow_timer *group = flow_timer_at(timers->pool.items, link);
    flow_timers_end(timers, group->count);
    words = fire_records(scene, group, words);
    flow_timer_spare(timers, link);
    return words;
}

/* Scouts for the next lone timers and small groups together. Returns how many it looked at. */
static uint32_t scout_due(flow_scene *scene) {
    if (scene->world.slot_count < FLOW_CACHED_SLOTS) return UINT32_MAX;
    flow_scouting scouting;
    scouting.count = 0;
    uint32_t seen = 0;
    for (uint32_t link = scene->timers->due; link && scouting.count <= SMALL_GROUP; seen++) {
        flow_timer *timer = flow_timer_at(scene->timers->pool.items, link);
        const flow_value *records = flow_timer_records(timer);
        if (timer->count == 1)
            scouting.entities[scouting.count++] = timer->entity;
        else if (timer->count <= SMALL_GROUP)
            flow_scout_records(scene, &scouting, records, records + timer->used);
        link = timer->next;
    }
    if (scouting.count) flow_scout(scene, &scouting);
    return seen;
}

void flow_fire_timers(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    ptrdiff_t words = FLOW_REVIEW_WORDS;
    for (uint32_t scouted = 0;; scouted -= scouted != 0) {
        if (!scouted && timers->due) scouted = scout_due(scene);
        uint32_t link = take_due(timers, scene->world.clock);
        if (!link) return;
        const flow_timer *timer = flow_timer_at(timers->pool.items, link);
        if (timer->periodic)
            words = fire_periodic(scene, link, words);
        else if (timer->count == 1 && words > 0 && !scene->auditing)
            words -= fire_alone(scene, link);
        else
            words = fire_group(scene, link, words);
    }
}
