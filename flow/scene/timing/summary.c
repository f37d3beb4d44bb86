/* From the meters to each part's calls and time. */
#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/timing/parts.h"

#include <stdlib.h>
#include <string.h>

const char *flow_part_kind_text(flow_part_kind kind) {
    static const char *const texts[] = {"update", "behaviour", "handler", "tick",
                                        "loop",   "query",     "function"};
    return (unsigned)kind < FLOW_COUNT_OF(texts) ? texts[kind] : "";
}

/* The threads of a pass work side by side, so each one's time counts for its `share` of theirs. */
static void add_meters(flow_part *part, const flow_part_meters *meters, double share) {
    uint64_t singles = flow_meter_calls(&meters->single);
    part->names.calls +=
        singles + meters->bulk.units / (part->record_words ? part->record_words : 1);
    part->names.members += meters->single.members + meters->bulk.members;
    part->nanoseconds += share * (flow_meter_estimate(&meters->single, singles) +
                                  flow_meter_estimate(&meters->bulk, meters->bulk.units));
    part->sampled |=
        meters->single.samples < singles || meters->bulk.samples < flow_meter_calls(&meters->bulk);
}

static void read_meters(const flow_time_profile *profile, flow_part *part) {
    part->names.calls = part->names.members = 0;
    part->nanoseconds = 0;
    part->sampled = false;
    add_meters(part, &part->own, 1);
    for (const flow_probe *probe = part->probes; probe; probe = probe->next)
        add_meters(part, &probe->meters, 1);
    uint32_t threads = part->workers ? profile->scene->def.threads : 0, used = 0;
    for (uint32_t i = 0; i < threads; i++)
        used += part->workers[i].single.samples || part->workers[i].bulk.samples;
    for (uint32_t i = 0; used && i < threads; i++) add_meters(part, &part->workers[i], 1.0 / used);
}

/* Between two readings of the clock a short handler cannot overlap with its neighbours, and seems
 * slower than it is. What the updates took beyond their ticks bounds that. */
static double handlers_scale(const flow_time_profile *profile) {
    double room = profile->update->nanoseconds;
    for (uint32_t i = 0; i < profile->parts.count; i++)
        if (profile->parts.items[i]->names.kind == FLOW_PART_TICK)
            room -= profile->parts.items[i]->nanoseconds;
    double excess = profile->handled_in_updates - fmax(room, 0);
    return excess > 0 && profile->handled > excess ? 1 - excess / profile->handled : 1;
}

static void sum_up(const flow_time_profile *profile) {
    flow_part **first = profile->parts.items, **end = first + profile->parts.count;
    for (flow_part **at = first; at < end; at++) read_meters(profile, *at);
    double scale = handlers_scale(profile);
    for (flow_part **at = first; at < end; at++) {
        flow_part *part = *at;
        if (part->names.kind != FLOW_PART_HANDLER && part->names.kind != FLOW_PART_TICK) continue;
        if (part->names.kind == FLOW_PART_HANDLER && part->sampled) part->nanoseconds *= scale;
        part->behaviour->names.calls += part->names.calls;
        part->behaviour->nanoseconds += part->nanoseconds;
        part->behaviour->sampled |= part->sampled;
    }
    for (flow_part **at = first; at < end; at++) {
        flow_part *part = *at, *whole = part->behaviour;
        if (!part->workers) continue;
        whole->names.members += part->names.members;
        /* A search cannot have taken longer than its behaviour. The better known of the two holds.
         */
        if (part->sampled || !whole->sampled)
            part->nanoseconds = fmin(part->nanoseconds, whole->nanoseconds);
        whole->nanoseconds = fmax(whole->nanoseconds, part->nanoseconds);
    }
}

static int costliest_first(const void *a, const void *b) {
    const flow_part_time *x = a, *y = b;
    if (x->seconds != y->seconds) return x->seconds < y->seconds ? 1 : -1;
    if (x->kind != y->kind) return x->kind < y->kind ? -1 : 1;
    int order = strcmp(x->behaviour, y->behaviour);
    if (!order) order = strcmp(x->name, y->name);
    return order ? order : strcmp(x->subject, y->subject);
}

flow_status flow_read_time_profile(flow_scene *scene,
                                   void (*visit)(void *user, const flow_part_time *part),
                                   void *user) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_read_time_profile(scene, visit, user));
    if (scene->busy) return flow_refuse_busy(scene, "read the time profile");
    const flow_time_profile *profile = scene->time_profile;
    if (!profile) return FLOW_OK;
    flow_allocator allocator = scene->def.allocator;
    size_t room = profile->parts.count, count = 0;
    flow_part_time *times = flow_allocate(&allocator, room, sizeof *times);
    if (!times) return flow_refuse_memory(scene);
    sum_up(profile);
    for (size_t i = 0; i < room; i++) {
        flow_part *part = profile->parts.items[i];
        part->names.seconds = part->nanoseconds / 1e9;
        if (part->names.calls) times[count++] = part->names;
    }
    qsort(times, count, sizeof *times, costliest_first);
    for (size_t i = 0; i < count; i++) visit(user, &times[i]);
    flow_release(&allocator, times, room, sizeof *times);
    return FLOW_OK;
}
