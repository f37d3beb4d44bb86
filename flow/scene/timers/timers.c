/* Timers. Every list and the heap are threaded through the records, so that only starting a timer
 * can need memory. */
#include "scene/timers/timers.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/event_versions.h"
#include "scene/diagnostics/blame.h"
#include "scene/events/audited.h"
#include "scene/events/dispatch.h"
#include "scene/events/scout.h"
#include "scene/storage/layout.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_POOL = 2048,
    FIRST_CANCELS = 4096,
    /* With fewer timers, all that can join the open groups fit too. */
    NEAR_THE_LIMIT = FLOW_MAX_TIMERS - (FLOW_TIMER_ROOM << FLOW_OPEN_GROUP_BITS)
};

static inline flow_value *records_of(flow_timer *timer) {
    return (flow_value *)(void *)timer + FLOW_TIMER_HEAD;
}

/* ---- The heap, a pairing heap ---------------------------------------------------------------- */

static uint32_t meld(flow_value *pool, uint32_t a, uint32_t b) {
    if (!a || !b) return a ? a : b;
    bool first = flow_timer_precedes(flow_timer_at(pool, a), flow_timer_at(pool, b));
    uint32_t top = first ? a : b, under = first ? b : a;
    flow_timer_at(pool, under)->next = flow_timer_at(pool, top)->child;
    flow_timer_at(pool, top)->child = under;
    return top;
}

static uint32_t without_top(flow_value *pool, uint32_t top) {
    uint32_t pairs = 0, heap = 0;
    for (uint32_t a = flow_timer_at(pool, top)->child, rest; a; a = rest) {
        uint32_t b = flow_timer_at(pool, a)->next;
        rest = b ? flow_timer_at(pool, b)->next : 0;
        uint32_t pair = meld(pool, a, b);
        flow_timer_at(pool, pair)->next = pairs;
        pairs = pair;
    }
    for (uint32_t rest; pairs; pairs = rest) {
        rest = flow_timer_at(pool, pairs)->next;
        heap = meld(pool, heap, pairs);
    }
    return heap;
}

static void push_heap(flow_timers *timers, uint32_t link) {
    flow_timer_at(timers->pool.items, link)->child = 0;
    timers->heap = meld(timers->pool.items, timers->heap, link);
}

uint32_t flow_timers_unheap(flow_timers *timers) {
    flow_value *pool = timers->pool.items;
    uint32_t list = timers->heap, last = list;
    if (list) flow_timer_at(pool, list)->next = 0;
    for (uint32_t link = list; link; link = flow_timer_at(pool, link)->next) {
        flow_timer_at(pool, last)->next = flow_timer_at(pool, link)->child;
        while (flow_timer_at(pool, last)->next) last = flow_timer_at(pool, last)->next;
    }
    timers->heap = 0;
    return list;
}

static inline void place(flow_timers *timers, uint64_t clock, uint32_t link) {
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    uint64_t bucket = timer->due >> FLOW_BUCKET_BITS;
    if (FLOW_UNLIKELY(bucket - (clock >> FLOW_BUCKET_BITS) >= FLOW_WHEEL_SIZE)) {
        push_heap(timers, link);
        return;
    }
    timer->next = timers->wheel[bucket % FLOW_WHEEL_SIZE];
    timers->wheel[bucket % FLOW_WHEEL_SIZE] = link;
}

/* ---- Stale timers ---------------------------------------------------------------------------- */

/* An entity's index takes 26 bits, its generation 16, and the code of an event or a resume 21. */
static inline uint64_t cancel_key(flow_entity entity, uint32_t code) {
    return (uint64_t)code << 42 | (entity >> 32) << 26 | (uint32_t)entity;
}

static inline uint64_t *last_cancel(flow_scene *scene, flow_prefab prefab, uint32_t code) {
    return code < FLOW_CODE_RESUME
               ? &scene->events.items[code].cancelled
               : &scene->tables.items[prefab]->cancelled[code - FLOW_CODE_RESUME];
}

/* For the timers of a resume whose first value is `word`. Of an int only the low half counts. */
static uint64_t keyed_cancel_key(const flow_scene *scene, flow_entity entity, uint32_t code,
                                 flow_value word) {
    const flow_table *table = scene->tables.items[flow_locate(&scene->world, entity).prefab];
    bool is_int = table->resumes[code - FLOW_CODE_RESUME].args.items[0].type == FLOW_INT;
    uint64_t key = is_int ? (uint32_t)flow_read_I(word) : word.bits;
    return flow_mix(flow_mix(cancel_key(entity, code)) + key) | 1ULL << 63;
}

FLOW_COLD static bool key_is_cancelled(const flow_scene *scene, uint64_t sequence,
                                       const flow_value *record) {
    uint32_t code = record->head.event;
    return code >= FLOW_CODE_RESUME && record->head.words &&
           sequence <= flow_map_get(&scene->timers->cancels,
                                    keyed_cancel_key(scene, record[1].entity, code, record[2]));
}

/* A cancel ends its timers in the groups up to its own sequence, and no timer joins those later. */
static inline bool is_stale(flow_scene *scene, uint64_t sequence, const flow_value *record,
                            flow_prefab prefab) {
    return !prefab ||
           (sequence <= *last_cancel(scene, prefab, record->head.event) &&
            (sequence <= flow_map_get(&scene->timers->cancels,
                                      cancel_key(record[1].entity, record->head.event)) ||
             (scene->timers->cancels_keys && key_is_cancelled(scene, sequence, record))));
}

bool flow_timer_is_stale(flow_scene *scene, uint64_t sequence, const flow_value *record) {
    return is_stale(scene, sequence, record, flow_locate(&scene->world, record[1].entity).prefab);
}

/* Takes the entity from each stale record, and returns how many are left. */
static uint32_t void_stale(flow_scene *scene, flow_timer *timer) {
    flow_value *at = records_of(timer);
    uint32_t left = 0;
    for (uint32_t i = 0; i < timer->count; i++, at += 2 + at->head.words) {
        if (is_stale(scene, timer->sequence, at, flow_locate(&scene->world, at[1].entity).prefab))
            at[1].entity = 0;
        left += at[1].entity != 0;
    }
    return left;
}

/* Closes the gaps that voided records leave in a group. */
static void squeeze(flow_timers *timers, flow_timer *group, uint32_t left) {
    flow_value *first = records_of(group), *to = first;
    for (flow_value *at = first, *next; at < first + group->used; at = next) {
        next = at + 2 + at->head.words;
        if (!at[1].entity) continue;
        memmove(to, at, (size_t)(next - at) * sizeof *at);
        to += next - at;
    }
    timers->count -= group->count - left;
    timers->ended += group->count - left;
    group->count = (uint16_t)left;
    group->used = (uint16_t)(to - first);
}

static void sweep_list(flow_scene *scene, uint32_t *list) {
    while (*list) {
        uint32_t link = *list;
        flow_timer *timer = flow_timer_at(scene->timers->pool.items, link);
        uint32_t left = void_stale(scene, timer);
        if (!left) {
            *list = timer->next;
            flow_timer_release(scene->timers, link);
        } else {
            if (left < timer->count) squeeze(scene->timers, timer, left);
            list = &timer->next;
        }
    }
}

void flow_timers_heap_list(flow_timers *timers, uint32_t list) {
    for (uint32_t rest; list; list = rest) {
        rest = flow_timer_at(timers->pool.items, list)->next;
        push_heap(timers, list);
    }
}

void flow_timers_sweep(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    if (!scene->has_stale_timers || !timers->wheel) return;
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) sweep_list(scene, &timers->wheel[i]);
    sweep_list(scene, &timers->due);
    if (timers->firing) void_stale(scene, timers->firing);
    flow_timers_close_groups(timers);
    uint32_t far = flow_timers_unheap(timers);
    sweep_list(scene, &far);
    flow_timers_heap_list(timers, far);
    flow_map_clear(&timers->cancels);
    scene->has_stale_timers = timers->cancels_keys = false;
}

/* ---- Starting and cancelling ----------------------------------------------------------------- */

/* The pool grows unless a sweep frees half of it, so that sweeps stay rare. */
FLOW_COLD static flow_status make_room(flow_scene *scene, flow_timers *timers, uint32_t size) {
    const flow_allocator *allocator = &scene->def.allocator;
    uint32_t count = timers->count;
    if (!timers->wheel)
        timers->wheel = flow_allocate(allocator, FLOW_TIMER_LISTS, sizeof(uint32_t));
    if (!timers->wheel) return flow_refuse_memory(scene);
    if (timers == scene->timers) flow_timers_sweep(scene);
    if (timers->count >= FLOW_MAX_TIMERS)
        return flow_refuse(scene, FLOW_ERROR_LIMIT, "a scene holds at most %d timers",
                           FLOW_MAX_TIMERS);
    if (timers->spare[size] && timers->count <= count / 2) return FLOW_OK;
    flow_timers_close_groups(timers);
    if (!flow_reserve(allocator, &timers->pool, FIRST_POOL))
        return timers->spare[size] ? FLOW_OK : flow_refuse_memory(scene);
    if (!timers->pool.count) timers->pool.count = 1;
    return FLOW_OK;
}

static inline void write_record(flow_timers *timers, flow_timer *group, flow_value head,
                                flow_entity entity, const flow_value *args) {
    flow_copy_words(
        flow_group_append(group, &timers->count, head.head.event, head.head.words, entity), args,
        head.head.words);
}

/* Returns whether the new group may be open. Where following new groups would cost more than a
 * search of all, or finds no memory, it gives that up. */
FLOW_COLD static bool note_group(flow_scene *scene, flow_timers *timers, uint32_t link) {
    timers->follows_groups = timers->follows_groups &&
                             timers->new_groups.count < timers->count + FLOW_WHEEL_SIZE &&
                             flow_push(&scene->def.allocator, &timers->new_groups, link);
    timers->quiet_below = timers->follows_groups ? 0 : NEAR_THE_LIMIT - 1;
    if (timers->count < NEAR_THE_LIMIT) return true;
    flow_timers_close_groups(timers);
    return false;
}

/* Makes a group of one, with at least `room` words. */
static inline flow_status add(flow_scene *scene, flow_timers *timers, uint64_t clock,
                              const flow_timer *head, const flow_value *args,
                              flow_repetition repetition, uint32_t room) {
    uint16_t periodic = repetition.period ? FLOW_REPETITION_WORDS : 0;
    uint32_t size = 2 + head->words + periodic;
    if (size < room) size = room;
    if (FLOW_UNLIKELY(timers->count >= FLOW_MAX_TIMERS ||
                      (!timers->spare[size] &&
                       timers->pool.count + FLOW_TIMER_HEAD + size > timers->pool.capacity)))
        FLOW_TRY(make_room(scene, timers, size));
    uint32_t link = flow_timer_take(timers, size);
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    timer->due = head->due;
    timer->sequence = ++timers->sequence;
    timer->used = timer->count = 0;
    timer->room = (uint16_t)size;
    timer->periodic = periodic;
    write_record(timers, timer, flow_head(head->code, head->words), head->entity, args);
    place(timers, clock, link);
    bool is_open = timers->count < timers->quiet_below || note_group(scene, timers, link);
    timers->open[flow_group_place(head->due - clock)] =
        (flow_open_group){is_open ? head->due - clock + 1 : 0, timer};
    if (!periodic) return FLOW_OK;
    /* It keeps its place in the order for good, so no later timer may join an earlier group. */
    memcpy(timer->args + head->words, &repetition, sizeof repetition);
    flow_timers_close_groups(timers);
    return FLOW_OK;
}

flow_status flow_timers_add(flow_scene *scene, flow_timers *timers, uint64_t clock,
                            const flow_timer *head, const flow_value *args,
                            flow_repetition repetition) {
    return add(scene, timers, clock, head, args, repetition, 0);
}

flow_status flow_start_periodic(flow_scene *scene, flow_entity entity, flow_value head,
                                flow_repetition repetition, const flow_value *args) {
    if (repetition.period >= FLOW_FOREVER) return FLOW_OK;
    if (repetition.period < FLOW_SHORTEST_PERIOD) repetition.period = FLOW_SHORTEST_PERIOD;
    flow_timer first = {.due = scene->world.clock + repetition.period,
                        .entity = entity,
                        .code = head.head.event,
                        .words = head.head.words};
    return flow_timers_add(scene, scene->timers, scene->world.clock, &first, args, repetition);
}

/* A group that follows a full one is larger, so a lone timer wastes no room. A delay that needed
 * the largest is likely to again. */
static inline uint32_t room_for(flow_scene *scene, uint64_t cancelled, uint64_t delay) {
    size_t place = flow_group_place(delay);
    const flow_open_group *open = &scene->timers->open[place];
    uint64_t *crowded = &scene->timers->crowded[place];
    if (open->key != delay + 1) {
        if (*crowded != delay + 1) return 0;
        *crowded = 0;
        return FLOW_TIMER_ROOM;
    }
    if (open->group->sequence <= cancelled) return 0;
    if (open->group->count == 1) return FLOW_TIMER_ROOM / 4;
    *crowded = delay + 1;
    return FLOW_TIMER_ROOM;
}

static inline flow_status start_group(flow_scene *scene, flow_entity entity, flow_value head,
                                      uint64_t cancelled, uint64_t delay, const flow_value *args) {
    if (delay >= FLOW_FOREVER) return FLOW_OK;
    flow_timers *timers = scene->timers;
    flow_timer first = {.due = scene->world.clock + delay,
                        .entity = entity,
                        .code = head.head.event,
                        .words = head.head.words};
    return add(scene, timers, scene->world.clock, &first, args, (flow_repetition){0},
               room_for(scene, cancelled, delay));
}

static inline flow_status start(flow_scene *scene, flow_entity entity, flow_value head,
                                uint64_t cancelled, uint64_t delay, bool periodic,
                                const flow_value *args) {
    flow_timers *timers = scene->timers;
    if (periodic)
        return flow_start_periodic(scene, entity, head, (flow_repetition){delay, 0}, args);
    flow_timer *group = flow_group_for(timers->open, delay, head.head.words, cancelled);
    if (!group) return start_group(scene, entity, head, cancelled, delay, args);
    write_record(timers, group, head, entity, args);
    return FLOW_OK;
}

flow_status flow_start_timer(flow_scene *scene, flow_entity entity, flow_event event,
                             uint64_t delay, bool periodic, const flow_value *args) {
    const flow_event_entry *entry = &scene->events.items[event];
    return start(scene, entity, entry->head, entry->cancelled, delay, periodic, args);
}

FLOW_NOINLINE static bool start_for_graph(flow_context *context, uint32_t row, uint32_t index,
                                          const flow_value *values, uint32_t count) {
    flow_scene *scene = flow_scene_of(context);
    flow_node_succeeded(
        context, row,
        start(scene, flow_self(context, row), flow_head(context->first_resume + index, count - 2),
              context->cancelled[index], values[0].bits, flow_read_B(values[1]), values + 2));
    return true;
}

/* What comes here is mostly a delay that no other timer has, which takes the room of one that has
 * fired. That case is add() with all else left out. */
FLOW_SERVICE(start) {
    const flow_world *world = context->world;
    flow_timers *timers = flow_scene_of(context)->timers;
    uint64_t delay = values[0].bits, due = world->clock + delay;
    size_t place = flow_group_place(delay);
    uint32_t link = timers->spare[count];
    if (!link || delay >= (uint64_t)(FLOW_WHEEL_SIZE - 1) << FLOW_BUCKET_BITS ||
        flow_read_B(values[1]) || timers->open[place].key == delay + 1 ||
        timers->crowded[place] == delay + 1 || timers->count >= timers->quiet_below)
        return start_for_graph(context, row, index, values, count);
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    uint32_t *bucket = &timers->wheel[(due >> FLOW_BUCKET_BITS) % FLOW_WHEEL_SIZE];
    timers->open[place] = (flow_open_group){delay + 1, timer};
    timers->spare[count] = timer->next;
    timers->count++;
    timer->due = due;
    timer->sequence = ++timers->sequence;
    timer->next = *bucket;
    *bucket = link;
    timer->used = (uint16_t)count;
    timer->count = 1;
    timer->periodic = 0;
    timer->code = context->first_resume + index;
    timer->words = count - 2;
    timer->entity = flow_self(context, row);
    flow_copy_words(timer->args, values + 2, count - 2);
    return true;
}

/* A sweep empties the map. The map grows while that would cost more than a few steps a cancel. */
FLOW_COLD static bool make_cancel_room(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    size_t wanted = FIRST_CANCELS + 2 * (size_t)timers->count;
    if (timers->cancels.capacity < wanted &&
        flow_map_reserve(&scene->def.allocator, &timers->cancels, timers->cancels.count + 64))
        return true;
    flow_timers_sweep(scene);
    return timers->cancels.capacity != 0;
}

/* `key` is what is_stale() will look for. */
static flow_status cancel(flow_scene *scene, flow_entity entity, uint32_t code, uint64_t key) {
    flow_timers *timers = scene->timers;
    flow_prefab prefab = flow_locate(&scene->world, entity).prefab;
    /* The group that is firing has left the count, but its later timers can still be cancelled. */
    if (!prefab || (!timers->count && !timers->firing)) return FLOW_OK;
    if (2 * timers->cancels.count >= timers->cancels.capacity && !make_cancel_room(scene))
        return flow_refuse_memory(scene);
    flow_map_entry *entry = flow_map_probe(&timers->cancels, key);
    timers->cancels.count += !entry->key;
    *entry = (flow_map_entry){key, timers->sequence};
    *last_cancel(scene, prefab, code) = timers->sequence;
    scene->has_stale_timers = scene->world.interrupted = true;
    return FLOW_OK;
}

/* Linked code looks for cancels only of the resumes that its own graph cancels. */
flow_status flow_cancel_timers(flow_scene *scene, flow_entity entity, uint32_t code) {
    if (code >= FLOW_CODE_RESUME) flow_timers_close_groups(scene->timers);
    const flow_event_versions *versions =
        code < FLOW_CODE_RESUME ? scene->events.items[code].versions : NULL;
    for (size_t i = 0; versions && i <= FLOW_MAX_PINS; i++)
        if (versions->by_count[i] && versions->by_count[i] != code)
            FLOW_TRY(cancel(scene, entity, versions->by_count[i],
                            cancel_key(entity, versions->by_count[i])));
    return cancel(scene, entity, code, cancel_key(entity, code));
}

FLOW_SERVICE(cancel) {
    (void)values, (void)count;
    flow_entity self = flow_self(context, row);
    uint32_t code = context->first_resume + index;
    flow_node_succeeded(context, row,
                        cancel(flow_scene_of(context), self, code, cancel_key(self, code)));
    return true;
}

FLOW_SERVICE(cancel_one) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_entity self = flow_self(context, row);
    uint32_t code = context->first_resume + index;
    if (!flow_locate(context->world, self).prefab) return true;
    flow_value word = flow_word_W((uint32_t)flow_read_I(values[0]) | values[1].bits);
    flow_node_succeeded(context, row,
                        cancel(scene, self, code, keyed_cancel_key(scene, self, code, word)));
    scene->timers->cancels_keys = true;
    return true;
}

static flow_status schedule(flow_scene *scene, double seconds, flow_entity entity, flow_event event,
                            const flow_value *args, bool periodic) {
    FLOW_TRY(flow_check_event(scene, "start a timer", event, args));
    if (!flow_locate(&scene->world, entity).prefab) return FLOW_OK;
    return flow_start_timer(scene, entity, event, flow_units(seconds), periodic, args);
}

flow_status flow_after(flow_scene *scene, double seconds, flow_entity entity, flow_event event,
                       const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_after(scene, seconds, entity, event, args));
    return schedule(scene, seconds, entity, event, args, false);
}

flow_status flow_every(flow_scene *scene, double seconds, flow_entity entity, flow_event event,
                       const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_every(scene, seconds, entity, event, args));
    return schedule(scene, seconds, entity, event, args, true);
}

flow_status flow_cancel(flow_scene *scene, flow_entity entity, flow_event event) {
    static const flow_value no_values[FLOW_MAX_WORDS];
    FLOW_TRY(flow_check_event(scene, "cancel a timer", event, no_values));
    return flow_cancel_timers(scene, entity, event);
}

/* ---- Firing ---------------------------------------------------------------------------------- */

/* Takes the next timer that is due, or gives 0. What the heap holds was far off when it started,
 * or is catching up, so it is never due in the update that started it. */
static inline uint32_t take_due(flow_timers *timers, uint64_t clock) {
    flow_value *pool = timers->pool.items;
    uint32_t near = timers->due, far = timers->heap;
    if (FLOW_UNLIKELY(
            far && flow_le_w(flow_timer_at(pool, far)->due, clock) &&
            (!near || flow_timer_precedes(flow_timer_at(pool, far), flow_timer_at(pool, near))))) {
        timers->heap = without_top(pool, far);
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
            push_heap(timers, link);
            return;
        }
        timer->due += ((clock - timer->due) / period + 1) * period;
    }
    place(timers, clock, link);
}

/* Fires the record at `at`, and those like it that follow unless one of them may be cancelled.
 * `words` counts down to the next review. */
static inline const flow_value *fire(flow_scene *scene, uint64_t sequence, const flow_value *at,
                                     const flow_value *end, ptrdiff_t *words) {
    const flow_value *next = at + 2 + at->head.words;
    flow_slot slot = flow_locate_likely(scene, at[1].entity);
    uint32_t code = at->head.event;
    if (is_stale(scene, sequence, at, slot.prefab)) return next;
    if (FLOW_UNLIKELY(*words <= 0)) {
        flow_review(scene);
        *words = FLOW_REVIEW_WORDS;
    }
    if (FLOW_UNLIKELY(scene->auditing)) {
        flow_deliver_audited(scene, at, false);
        return next;
    }
    const flow_route *route = flow_route_of(scene, code, slot.prefab);
    if (next < end && sequence > *last_cancel(scene, slot.prefab, code))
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
    if (is_stale(scene, timer->sequence, records_of(timer), slot.prefab)) return 0;
    ptrdiff_t words = timer->used;
    flow_dispatch(flow_route_of(scene, timer->code, slot.prefab), timer->entity, slot.row,
                  timer->args);
    if (scene->queue.count) flow_drain(scene);
    return words;
}

/* A handler may move the pool, so a group is fired from a copy. Returns what is left of `words`. */
FLOW_NOINLINE static ptrdiff_t fire_group(flow_scene *scene, uint32_t link, ptrdiff_t words) {
    flow_timers *timers = scene->timers;
    flow_timer *timer = flow_timer_at(timers->pool.items, link);
    union {
        flow_timer timer;
        flow_value words[FLOW_TIMER_HEAD + FLOW_TIMER_ROOM];
    } copy;
    const flow_value *records = copy.words + FLOW_TIMER_HEAD, *end = records + timer->used;
    timers->firing = &copy.timer;
    copy.timer.sequence = timer->sequence;
    copy.timer.count = timer->count;
    if (timer->count > 1)
        memcpy(copy.words + FLOW_TIMER_HEAD, records_of(timer), timer->used * sizeof *records);
    else
        flow_copy_words(copy.words + FLOW_TIMER_HEAD, records_of(timer), timer->used);
    uint64_t period = flow_timer_period(timer);
    if (period && void_stale(scene, timer))
        repeat(scene, link, period);
    else
        flow_timer_release(timers, link);
    if (copy.timer.count > 2) flow_scout_records(scene, records, end);
    for (const flow_value *at = records; at < end;) {
        at = fire(scene, copy.timer.sequence, at, end, &words);
        if (scene->queue.count) flow_drain(scene);
    }
    timers->firing = NULL;
    return words;
}

/* Scouts for the next timers that are due, if they are alone. Returns how many it looked at. */
static uint32_t scout_due(const flow_scene *scene) {
    if (scene->world.slot_count < FLOW_CACHED_SLOTS) return UINT32_MAX - 1;
    flow_entity entities[FLOW_MOST_SCOUTED];
    uint32_t seen = 0, count = 0;
    for (uint32_t link = scene->timers->due; link && seen < FLOW_MOST_SCOUTED; seen++) {
        const flow_timer *timer = flow_timer_at(scene->timers->pool.items, link);
        entities[count] = timer->entity;
        count += timer->count == 1;
        link = timer->next;
    }
    if (count > 2) flow_scout(scene, entities, count);
    return seen;
}

void flow_fire_timers(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    ptrdiff_t words = FLOW_REVIEW_WORDS;
    for (uint32_t link, scouted = 0; (link = take_due(timers, scene->world.clock)); scouted--) {
        if (!scouted) scouted = scout_due(scene) + 1;
        const flow_timer *timer = flow_timer_at(timers->pool.items, link);
        if (timer->count == 1 && !timer->periodic && words > 0 && !scene->auditing)
            words -= fire_alone(scene, link);
        else
            words = fire_group(scene, link, words);
    }
}

/* ---- All of them ----------------------------------------------------------------------------- */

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

void flow_timers_free(flow_scene *scene, flow_timers *timers) {
    flow_array_free(&scene->def.allocator, &timers->pool);
    flow_release(&scene->def.allocator, timers->wheel, FLOW_TIMER_LISTS, sizeof(uint32_t));
    flow_map_free(&scene->def.allocator, &timers->cancels);
    flow_map_free(&scene->def.allocator, &timers->altered);
    flow_array_free(&scene->def.allocator, &timers->new_groups);
    flow_array_free(&scene->def.allocator, &timers->strays);
    *timers = (flow_timers){0};
}
