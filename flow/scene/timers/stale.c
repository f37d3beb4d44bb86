#include "scene/timers/stale.h"

#include "scene/core/errors.h"
#include "scene/core/event_versions.h"
#include "scene/diagnostics/blame.h"
#include "scene/events/dispatch.h"

enum { FIRST_CANCELS = FLOW_WHEEL_SIZE / 2 };

/* An entity's index takes 26 bits, its generation 16, and the code of an event or a resume 21. */
static inline uint64_t cancel_key(flow_entity entity, uint32_t code) {
    return (uint64_t)code << 42 | (entity >> 32) << 26 | (uint32_t)entity;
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

bool flow_is_cancelled(const flow_scene *scene, uint64_t sequence, const flow_value *record) {
    return sequence <= flow_map_get(&scene->timers->cancels,
                                    cancel_key(record[1].entity, record->head.event)) ||
           (scene->timers->cancels_keys && key_is_cancelled(scene, sequence, record));
}

bool flow_timer_is_stale(flow_scene *scene, uint64_t sequence, const flow_value *record) {
    return flow_is_stale(scene, sequence, record,
                         flow_locate(&scene->world, record[1].entity).prefab);
}

uint32_t flow_void_stale(flow_scene *scene, flow_timer *timer) {
    flow_value *at = flow_timer_records(timer);
    uint32_t left = 0;
    for (uint32_t i = 0; i < timer->count; i++, at += 2 + at->head.words) {
        if (flow_timer_is_stale(scene, timer->sequence, at)) at[1].entity = 0;
        left += at[1].entity != 0;
    }
    return left;
}

/* Closes the gaps that voided records leave in a group. */
static void squeeze(flow_timers *timers, flow_timer *group, uint32_t left) {
    flow_value *first = flow_timer_records(group), *to = first;
    for (flow_value *at = first, *next; at < first + group->used; at = next) {
        next = at + 2 + at->head.words;
        if (!at[1].entity) continue;
        memmove(to, at, (size_t)(next - at) * sizeof *at);
        to += next - at;
    }
    flow_timers_end(timers, group->count - left);
    group->count = (uint16_t)left;
    group->used = (uint16_t)(to - first);
}

static void sweep_list(flow_scene *scene, uint32_t *list) {
    while (*list) {
        uint32_t link = *list;
        flow_timer *timer = flow_timer_at(scene->timers->pool.items, link);
        uint32_t left = flow_void_stale(scene, timer);
        if (!left) {
            *list = timer->next;
            flow_timer_release(scene->timers, link);
        } else {
            if (left < timer->count) squeeze(scene->timers, timer, left);
            list = &timer->next;
        }
    }
}

void flow_timers_sweep(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    if (!scene->has_stale_timers || !timers->wheel) return;
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) sweep_list(scene, &timers->wheel[i]);
    sweep_list(scene, &timers->due);
    if (timers->firing) flow_void_stale(scene, timers->firing);
    flow_timers_close_groups(timers);
    uint32_t far = flow_timers_unheap(timers);
    sweep_list(scene, &far);
    flow_timers_heap_list(timers, far);
    flow_map_clear(&timers->cancels);
    scene->has_stale_timers = timers->cancels_keys = false;
}

/* ---- Cancelling ------------------------------------------------------------------------------ */

/* A sweep empties the map, which holds enough to pay for that with a few steps a cancel. It grows
 * in leaps, since a game with few cancels would otherwise still be growing it after minutes. */
FLOW_COLD static bool make_cancel_room(flow_scene *scene) {
    flow_timers *timers = scene->timers;
    flow_map *cancels = &timers->cancels;
    uint32_t wanted = cancels->capacity ? timers->count : FIRST_CANCELS;
    if (cancels->count < wanted &&
        flow_map_reserve(&scene->def.allocator, cancels, wanted - cancels->count))
        return true;
    flow_timers_sweep(scene);
    return timers->cancels.capacity != 0;
}

/* `key` is what flow_is_cancelled() will look for. */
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
    *flow_last_cancel(scene, prefab, code) = timers->sequence;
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

flow_status flow_cancel(flow_scene *scene, flow_entity entity, flow_event event) {
    static const flow_value no_values[FLOW_MAX_WORDS];
    FLOW_TRY(flow_check_event(scene, "cancel a timer", event, no_values));
    return flow_cancel_timers(scene, entity, event);
}
