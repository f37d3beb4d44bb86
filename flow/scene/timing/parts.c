#include "scene/timing/parts.h"

#include "base/hash.h"

#include <string.h>

/* For the list of parts and the map, which double, and so leave behind less than they hold. */
static void *grow_in_arena(void *arena, void *block, size_t old_size, size_t new_size) {
    void *grown = new_size ? flow_arena_take(arena, 1, new_size) : NULL;
    if (grown && block) memcpy(grown, block, old_size < new_size ? old_size : new_size);
    return grown;
}

bool flow_time_profile_new(flow_scene *scene) {
    flow_arena *arena = &scene->arena;
    flow_time_profile *profile = flow_arena_take(arena, 1, sizeof *profile);
    if (!profile) return false;
    profile->scene = scene;
    profile->allocator = (flow_allocator){.resize = grow_in_arena, .user = arena};
    profile->loops = flow_arena_take(arena, 1 + (size_t)scene->def.threads, sizeof *profile->loops);
    profile->update = flow_part_named(profile, FLOW_PART_UPDATE, "", "", "");
    if (!profile->loops || !profile->update) return false;
    profile->calls = flow_arena_take(arena, FLOW_TIMED_CALLS, sizeof *profile->calls);
    if (profile->calls) scene->time_profile = profile;
    return profile->calls;
}

static flow_part_meters new_meters(void) {
    return (flow_part_meters){.single = FLOW_NEW_METER, .bulk = FLOW_NEW_METER};
}

static void clear_part(const flow_time_profile *profile, flow_part *part) {
    part->own = new_meters();
    for (uint32_t i = 0; part->workers && i < profile->scene->def.threads; i++)
        part->workers[i] = part->own;
    for (flow_probe *probe = part->probes; probe; probe = probe->next) {
        probe->meters = part->own;
        probe->timed_units = 0;
    }
    atomic_store(&part->turns, 0);
    atomic_store(&part->turn_count, 0);
}

void flow_time_profile_clear(flow_time_profile *profile) {
    for (uint32_t i = 0; i < profile->parts.count; i++)
        clear_part(profile, profile->parts.items[i]);
    profile->handled = profile->handled_in_updates = 0;
    profile->piece = FLOW_NONE;
    profile->clock_cost = flow_clock_cost();
    profile->began = flow_clock_now();
    atomic_store(&profile->call_count, 0);
}

static void *known(const flow_time_profile *profile, uint64_t key) {
    return (void *)(uintptr_t)flow_map_get(&profile->known,
                                           key); // NOLINT(performance-no-int-to-ptr)
}

static bool make_known(flow_time_profile *profile, uint64_t key, const void *item) {
    return flow_map_set(&profile->allocator, &profile->known, key, (uintptr_t)item);
}

static flow_part *new_part(flow_time_profile *profile, flow_part_time names) {
    flow_part *part = flow_arena_take(&profile->scene->arena, 1, sizeof *part);
    if (!part) return NULL;
    const char **texts[] = {&names.behaviour, &names.name, &names.subject};
    for (size_t i = 0; i < FLOW_COUNT_OF(texts); i++) {
        *texts[i] = flow_arena_text(&profile->scene->arena, *texts[i], strlen(*texts[i]));
        if (!*texts[i]) return NULL;
    }
    part->names = names;
    if (names.kind == FLOW_PART_LOOP || names.kind == FLOW_PART_QUERY) {
        part->workers = flow_arena_take(&profile->scene->arena, profile->scene->def.threads,
                                        sizeof *part->workers);
        if (!part->workers) return NULL;
    }
    if (names.kind > FLOW_PART_BEHAVIOUR && names.kind != FLOW_PART_FUNCTION) {
        part->behaviour = flow_part_named(profile, FLOW_PART_BEHAVIOUR, names.behaviour, "", "");
        if (!part->behaviour) return NULL;
    }
    clear_part(profile, part);
    return flow_push(&profile->allocator, &profile->parts, part) ? part : NULL;
}

/* Parts have odd keys and probes even ones. */
flow_part *flow_part_named(flow_time_profile *profile, flow_part_kind kind, const char *behaviour,
                           const char *name, const char *subject) {
    const uint64_t hashes[] = {kind, flow_hash(behaviour, strlen(behaviour)),
                               flow_hash(name, strlen(name)), flow_hash(subject, strlen(subject))};
    uint64_t key = flow_hash(hashes, sizeof hashes) | 1;
    flow_part *part = known(profile, key);
    if (part) return part;
    part = new_part(
        profile,
        (flow_part_time){.kind = kind, .behaviour = behaviour, .name = name, .subject = subject});
    return part && make_known(profile, key, part) ? part : NULL;
}

flow_probe *flow_probe_for(flow_time_profile *profile, flow_part *part, const flow_callee *callee) {
    enum { LINE = 64 };
    uint64_t key = (flow_hash(callee, sizeof *callee) ^ flow_mix((uintptr_t)part)) << 2 | 2;
    flow_probe *probe = known(profile, key);
    if (probe && probe->part == part &&
        !memcmp(&probe->callee.entry, &callee->entry, sizeof *callee))
        return probe;
    char *room = flow_arena_take(&profile->scene->arena, 1, sizeof *probe + LINE);
    if (!room) return NULL;
    probe = (flow_probe *)(void *)(room + -(uintptr_t)room % LINE);
    *probe = (flow_probe){*callee, new_meters(), 0, part, profile, part->probes};
    return make_known(profile, key, probe) ? part->probes = probe : NULL;
}

void flow_note_call(flow_time_profile *profile, flow_timed_call call) {
    uint64_t number = atomic_fetch_add_explicit(&profile->call_count, 1, memory_order_relaxed);
    profile->calls[number % FLOW_TIMED_CALLS] = call;
}

double flow_book_sample(flow_time_profile *profile, const flow_part *part, flow_meter *meter,
                        flow_sample sample, uint64_t units, uint32_t thread) {
    uint64_t passed = flow_clock_now() - sample.began;
    double nanoseconds = (double)passed - profile->clock_cost;
    flow_meter_book(meter, sample.weight, nanoseconds, units);
    flow_note_call(profile, (flow_timed_call){part, sample.began, passed, thread, sample.weight});
    return nanoseconds;
}
