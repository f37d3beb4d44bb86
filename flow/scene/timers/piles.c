/* A pile is one entity's timers of one kind, if they are more than a share and this update has
 * added to them. When the piles of one kind in one prefab hold too many beyond their shares, they
 * go. */
#include "scene/timers/piles.h"

#include "base/hash.h"
#include "scene/budget/audit.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/events/audited.h"
#include "scene/events/route.h"
#include "scene/storage/layout.h"
#include "scene/storage/slots.h"
#include "scene/timers/timers.h"

#include <stdio.h>

typedef struct census {
    flow_scene *scene;
    uint64_t sequence, total;
    flow_map held;   /* by code and slot: how many timers, above a bit for whether one is new */
    flow_map excess; /* by kind_of() */
    bool failed;
} census;

static void count_list(census *c, uint32_t link) {
    flow_value *pool = c->scene->timers->pool.items;
    for (; link && !c->failed; link = flow_timer_at(pool, link)->next) {
        const flow_timer *group = flow_timer_at(pool, link);
        const flow_value *at = pool + link + FLOW_TIMER_HEAD;
        c->failed = !flow_map_reserve(&c->scene->def.allocator, &c->held, group->count);
        for (uint32_t i = 0; i < group->count && !c->failed; i++, at += 2 + at->head.words) {
            if (!at[1].entity) continue;
            uint64_t key = (uint64_t)at->head.event << 32 | (uint32_t)at[1].entity;
            flow_map_entry *entry = flow_map_probe(&c->held, key);
            c->held.count += !entry->key;
            *entry = (flow_map_entry){key, (entry->value + 2) | (group->sequence > c->sequence)};
            c->total++;
        }
    }
}

static void count_timers(census *c) {
    flow_timers *timers = c->scene->timers;
    flow_timers_sweep(c->scene);
    for (size_t i = 0; i < FLOW_TIMER_LISTS; i++) count_list(c, timers->wheel[i]);
    uint32_t far = flow_timers_unheap(timers);
    count_list(c, far);
    flow_timers_heap_list(timers, far);
}

static uint64_t excess_of(const census *c, flow_map_entry held) {
    uint64_t share = c->scene->limits->share, count = held.value >> 1;
    return held.value & 1 && count > share ? count - share : 0;
}

static uint64_t kind_of(const census *c, flow_map_entry held) {
    return held.key >> 32 << 32 | c->scene->world.slots[(uint32_t)held.key].prefab;
}

static flow_entity holder_of(const census *c, flow_map_entry held) {
    flow_slot slot = c->scene->world.slots[(uint32_t)held.key];
    return flow_row_entity(c->scene->tables.items[slot.prefab], slot.row);
}

static void report(const census *c, flow_map_entry held) {
    flow_scene *scene = c->scene;
    flow_entity entity = holder_of(c, held);
    uint32_t code = (uint32_t)(held.key >> 32);
    const flow_attachment *receiver = flow_receiver(scene, code, entity);
    const flow_table *table = scene->tables.items[flow_prefab_of(scene, entity)];
    char kind[sizeof scene->error.message];
    if (receiver && code >= FLOW_CODE_RESUME) /* its label starts with the behaviour and ": " */
        snprintf(kind, sizeof kind, "%s",
                 table->resumes[code - FLOW_CODE_RESUME].name + strlen(receiver->text) + 2);
    else
        snprintf(kind, sizeof kind, "event \"%s\"", scene->events.items[code].def.name);
    flow_keep_error(scene,
                    flow_refuse(scene, FLOW_ERROR_BUDGET,
                                "%s \"%s\": %s: timers pile up past what the budget allows, "
                                "and are dropped; entity %llu had %llu",
                                receiver ? "behaviour" : "prefab",
                                receiver ? receiver->text : table->name, kind,
                                (unsigned long long)entity, (unsigned long long)(held.value >> 1)));
}

/* Which pile is named does not depend on handles, which a restore may change. */
static bool is_named_before(const census *c, flow_map_entry a, flow_map_entry b) {
    if (a.value != b.value) return a.value > b.value;
    uint64_t first = flow_spawn_number(c->scene, holder_of(c, a)),
             second = flow_spawn_number(c->scene, holder_of(c, b));
    return first != second ? first < second : a.key < b.key;
}

static void drop_piles(census *c) {
    flow_scene *scene = c->scene;
    const flow_map_entry *end = c->held.entries + c->held.capacity;
    for (const flow_map_entry *at = c->held.entries; at < end && !c->failed; at++)
        c->failed = excess_of(c, *at) &&
                    !flow_map_set(&scene->def.allocator, &c->excess, kind_of(c, *at),
                                  flow_map_get(&c->excess, kind_of(c, *at)) + excess_of(c, *at));
    flow_map_entry largest = {0};
    for (const flow_map_entry *at = c->held.entries; at < end && !c->failed; at++) {
        if (!excess_of(c, *at) ||
            flow_map_get(&c->excess, kind_of(c, *at)) <= scene->limits->bulk / 2)
            continue;
        if (is_named_before(c, *at, largest)) largest = *at;
        flow_succeeded(scene,
                       flow_cancel_timers(scene, holder_of(c, *at), (uint32_t)(at->key >> 32)));
    }
    if (largest.key) report(c, largest);
}

/* Counting takes as long as there are timers, so it is done about once for each eighth of the most
 * that is started. The dice are the clock, since nothing else that a save holds would do. */
static bool is_count_due(const flow_scene *scene, bool moved) {
    const flow_limits *limits = scene->limits;
    uint64_t started = flow_timers_started(limits) - limits->first_timer;
    return (moved ? flow_mix(scene->world.clock) % (flow_most_timers(limits) + 1) : 0) <
           8 * started;
}

/* The timers' own count includes stale ones, which a restored scene would not have. */
void flow_stop_timer_piles(flow_scene *scene, uint64_t sequence, bool moved) {
    uint64_t most = flow_most_timers(scene->limits);
    if (!is_count_due(scene, moved)) return;
    census c = {.scene = scene, .sequence = sequence};
    count_timers(&c);
    if (!c.failed && c.total > most) drop_piles(&c);
    if (c.failed) flow_keep_error(scene, flow_refuse_memory(scene));
    flow_map_free(&scene->def.allocator, &c.held);
    flow_map_free(&scene->def.allocator, &c.excess);
}

void flow_cancel_multiplied_timers(flow_scene *scene) {
    for (uint32_t i = 0; i < scene->audit->causes.count; i++) {
        const flow_cause *cause = &scene->audit->causes.items[i];
        if (cause->multiplied && cause->code < FLOW_CODE_CHANGE)
            flow_succeeded(scene, flow_cancel_timers(scene, cause->entity, cause->code));
    }
}
