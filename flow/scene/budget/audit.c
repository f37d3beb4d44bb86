#include "scene/budget/audit.h"

#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/storage/layout.h"
#include "scene/storage/slots.h"

#include <stdio.h>

enum {
    FIRST_BALANCE = 8,
    LONGEST_LINE = 8 /* of prefabs that spawn each other */
};

/* ---- Beginning and ending -------------------------------------------------------------------- */

void flow_audit_begin(flow_scene *scene) {
    if (scene->auditing) return;
    flow_limits_of(scene);
    scene->auditing = scene->world.interrupted = true;
    scene->budget = scene->checkpoint = scene->watched_count = 0;
    scene->audit->last_spawn = scene->spawn_count;
    const flow_attachment *ticking = scene->ticking;
    bool whole = ticking && ticking->def && ticking->def->ticks[scene->phase].rows;
    flow_audit_enter_loose(scene, whole ? ticking->table->living : 1);
}

void flow_audit_end(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_audit *audit = scene->audit;
    flow_array_free(allocator, &audit->causes);
    flow_array_free(allocator, &audit->firsts);
    flow_array_free(allocator, &audit->tags);
    flow_map_free(allocator, &audit->spent);
    flow_map_free(allocator, &audit->parents);
    flow_map_free(allocator, &audit->counts);
    flow_map_free(allocator, &audit->overbred);
    flow_array_free(allocator, &audit->births);
    scene->auditing = false;
    scene->watched_count = scene->limits->bulk;
}

/* ---- Causes ---------------------------------------------------------------------------------- */

static uint32_t first_cause(const flow_audit *audit, flow_entity entity) {
    uint32_t slot = (uint32_t)entity;
    uint32_t first = slot < audit->firsts.count ? audit->firsts.items[slot] : 0;
    return first && audit->causes.items[first - 1].entity == entity ? first : 0;
}

uint32_t flow_audit_find(const flow_scene *scene, uint32_t code, flow_entity entity) {
    const flow_cause *causes = scene->audit->causes.items;
    uint32_t cause = first_cause(scene->audit, entity);
    while (cause && causes[cause - 1].code != code) cause = causes[cause - 1].next;
    return cause;
}

static uint32_t open_cause(flow_scene *scene, uint32_t code, flow_entity entity) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_audit *audit = scene->audit;
    flow_cause cause = {.entity = entity,
                        .code = code,
                        .next = first_cause(audit, entity),
                        .credit = scene->limits->share,
                        .balance = FIRST_BALANCE,
                        .prefab = flow_locate(&scene->world, entity).prefab};
    if (!cause.prefab) return 0;
    if (!flow_reserve(allocator, &audit->firsts, scene->world.slot_count - audit->firsts.count) ||
        !flow_push(allocator, &audit->causes, cause))
        return flow_keep_error(scene, flow_refuse_memory(scene));
    while (audit->firsts.count < scene->world.slot_count)
        audit->firsts.items[audit->firsts.count++] = 0;
    return audit->firsts.items[(uint32_t)entity] = audit->causes.count;
}

static uint32_t cause_of(flow_scene *scene, uint32_t code, flow_entity entity) {
    uint32_t cause = flow_audit_find(scene, code, entity);
    return cause ? cause : open_cause(scene, code, entity);
}

static uint32_t capped(uint64_t steps) { return steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX; }

/* An entity that all the others write to earns a little by each, and one that has flooded itself
 * earns no more than that. */
uint32_t flow_audit_root(flow_scene *scene, uint32_t code, flow_entity entity, bool from_host) {
    const flow_limits *limits = scene->limits;
    uint32_t number = cause_of(scene, code, entity);
    if (!number) return 0;
    flow_cause *cause = flow_cause_at(scene->audit, number);
    cause->balance += cause->balance < INT32_MAX;
    if (from_host)
        cause->credit = capped((uint64_t)cause->credit + limits->share);
    else if (cause->roots++ <= limits->population)
        cause->credit = capped((uint64_t)cause->credit + limits->share / 4);
    return number;
}

uint32_t flow_audit_follow(flow_scene *scene, uint32_t sender, uint32_t code, flow_entity entity) {
    if (flow_cause_at(scene->audit, sender)->stopped || flow_audit_find(scene, code, entity) ||
        flow_spawn_number(scene, entity) > scene->audit->last_spawn)
        return sender;
    uint32_t cause = open_cause(scene, code, entity);
    return cause ? cause : sender;
}

void flow_audit_enter(flow_scene *scene, uint32_t cause, bool own, const flow_attachment *running) {
    flow_audit *audit = scene->audit;
    audit->current = cause;
    audit->own = own;
    audit->running = running;
    audit->queued = scene->queue.count;
    audit->posted = scene->posted.count;
    audit->requested = scene->requests.count;
    audit->started = flow_timers_started(scene->limits);
}

void flow_audit_enter_loose(flow_scene *scene, uint32_t rows) {
    const flow_attachment *ticking = scene->ticking;
    scene->audit->loose = (flow_cause){.culprit = ticking,
                                       .credit = capped((uint64_t)rows * scene->limits->share),
                                       .balance = (int32_t)rows * FIRST_BALANCE,
                                       .prefab = ticking ? (uint16_t)ticking->table->prefab : 0};
    flow_audit_enter(scene, FLOW_LOOSE_CAUSE, true, ticking);
}

static flow_cause *current_cause(const flow_scene *scene) {
    return flow_cause_at(scene->audit, scene->audit->current);
}

/* ---- Refusals -------------------------------------------------------------------------------- */

static void name_record(const flow_scene *scene, const flow_cause *cause, char *text, size_t size) {
    uint32_t index = cause->code & FLOW_CODE_INDEX;
    unsigned long long entity = cause->entity;
    if (cause->code >= FLOW_CODE_CHANGE)
        snprintf(text, size, " by what follows from changes of \"%s\" in entity %llu",
                 scene->properties.items[index].info.name, entity);
    else if (cause->code >= FLOW_CODE_RESUME)
        snprintf(text, size, " by what follows from a timer or request of entity %llu", entity);
    else
        snprintf(text, size, " by what follows from event \"%s\" to entity %llu",
                 scene->events.items[index].def.name, entity);
}

/* Only the first failure is kept, and a million more need no message of their own. */
static bool repeats_failure(flow_scene *scene) {
    static const char brief[] = "the budget is spent";
    if (scene->failure.status != FLOW_ERROR_BUDGET) return false;
    scene->error.status = FLOW_ERROR_BUDGET;
    memcpy(scene->error.message, brief, sizeof brief);
    return true;
}

/* `cause` is NULL where the failure itself says whose impulse it ended. */
static flow_status refuse(flow_scene *scene, const flow_attachment *culprit,
                          const flow_cause *cause) {
    if (repeats_failure(scene)) return FLOW_ERROR_BUDGET;
    char record[sizeof scene->error.message] = "";
    if (cause && cause->entity) name_record(scene, cause, record, sizeof record);
    return flow_refuse(scene, FLOW_ERROR_BUDGET,
                       "%s%s%s: the budget of %llu queued events and loop iterations is spent%s",
                       culprit ? "behaviour \"" : "a callback", culprit ? culprit->text : "",
                       culprit ? "\"" : "", (unsigned long long)scene->def.budget, record);
}

static bool fail(flow_scene *scene, const flow_attachment *culprit, const flow_cause *cause) {
    if (scene->failure.status == FLOW_OK) flow_keep_error(scene, refuse(scene, culprit, cause));
    return false;
}

flow_status flow_audit_refusal(flow_scene *scene, const flow_attachment *spender) {
    return refuse(scene, spender, NULL);
}

/* ---- Paying ---------------------------------------------------------------------------------- */

static uint64_t reserve_of(const flow_scene *scene) {
    uint64_t budget = scene->def.budget;
    return budget + budget / 4 + scene->limits->share / 4 * scene->limits->population;
}

/* Listeners and other callbacks of the host share one reserve. */
static uint64_t key_of(const flow_attachment *lender) { return lender ? lender->name : 1; }

static bool book(flow_scene *scene, const flow_attachment *lender, uint64_t spent) {
    return flow_map_set(&scene->def.allocator, &scene->audit->spent, key_of(lender), spent) ||
           flow_keep_error(scene, flow_refuse_memory(scene));
}

static bool draw(flow_scene *scene, flow_cause *cause, uint64_t steps,
                 const flow_attachment *lender) {
    uint64_t spent = flow_map_get(&scene->audit->spent, key_of(lender)) + steps;
    uint64_t drawn = (key_of(cause->lender) == key_of(lender) ? cause->drawn : 0) + steps;
    if (spent + drawn / 4 > reserve_of(scene) || !book(scene, lender, spent)) return false;
    cause->lender = lender;
    cause->drawn = drawn;
    return true;
}

static bool pay(flow_scene *scene, flow_cause *cause, uint64_t steps,
                const flow_attachment *lender) {
    if (steps > cause->credit && !draw(scene, cause, steps - cause->credit, lender)) return false;
    cause->credit -= steps < cause->credit ? (uint32_t)steps : cause->credit;
    return true;
}

/* Counts the records from `*from` on, and moves that to the end. */
static uint32_t count_records(const flow_records *records, uint32_t *from, uint32_t code,
                              bool *has_code) {
    uint32_t count = 0;
    for (uint32_t at = *from; at < records->count; at += 2 + records->items[at].head.words) {
        *has_code |= records->items[at].head.event == code;
        count++;
    }
    *from = records->count;
    return count;
}

static bool pay_backlog(flow_scene *scene, flow_cause *cause, uint32_t added,
                        const flow_attachment *lender) {
    int64_t balance = (int64_t)cause->balance - added;
    cause->balance = (int32_t)(balance < 0 ? 0 : balance);
    if (balance >= 0 || !flow_is_crowded(scene)) return true;
    cause->multiplied = !draw(scene, cause, (uint64_t)-balance * FLOW_BACKLOG_COST, lender);
    return !cause->multiplied;
}

/* Of several behaviours that answer one record, one that repeats it is the likelier culprit. */
static bool settle(flow_scene *scene, const flow_attachment *spender) {
    flow_audit *audit = scene->audit;
    flow_cause *cause = current_cause(scene);
    bool repeats = false;
    uint32_t sent = count_records(&scene->queue, &audit->queued, cause->code, &repeats);
    uint32_t started = flow_timers_started(scene->limits);
    uint32_t added = count_records(&scene->posted, &audit->posted, cause->code, &repeats) +
                     count_records(&scene->requests, &audit->requested, cause->code, &repeats) +
                     (started - audit->started);
    audit->started = started;
    if (cause->stopped || !(sent || added)) return !cause->stopped;
    if (audit->own && (repeats || !cause->repeats)) {
        cause->culprit = spender;
        cause->repeats = repeats;
    }
    const flow_attachment *lender = cause->culprit;
    if (pay(scene, cause, (uint64_t)sent * FLOW_EVENT_COST, lender) &&
        (!added || pay_backlog(scene, cause, added, lender)))
        return true;
    cause->stopped = true;
    return fail(scene, lender, cause);
}

void flow_audit_switch(flow_scene *scene, const flow_attachment *next) {
    if (scene->audit->current) settle(scene, scene->audit->running);
    scene->audit->running = next;
}

bool flow_audit_loop(flow_scene *scene, uint64_t steps, const flow_attachment *spender) {
    return (settle(scene, spender) && pay(scene, current_cause(scene), steps, spender)) ||
           fail(scene, spender, NULL);
}

flow_status flow_audit_broadcast(flow_scene *scene, uint64_t records) {
    const flow_attachment *spender = scene->audit->running;
    flow_cause *cause = current_cause(scene);
    if (settle(scene, spender) && pay(scene, cause, records * FLOW_BROADCAST_COST, spender))
        return FLOW_OK;
    return refuse(scene, spender, cause);
}

/* The firing will earn as a root, which this takes back. */
bool flow_audit_catch_up(flow_scene *scene, uint32_t code, flow_entity entity,
                         const flow_attachment *receiver) {
    uint32_t number = cause_of(scene, code, entity);
    flow_cause *cause = flow_cause_at(scene->audit, number);
    uint32_t earned = cause->roots <= scene->limits->population ? scene->limits->share / 4 : 0;
    return number && !cause->stopped &&
           (pay(scene, cause, FLOW_EVENT_COST + earned, receiver) || fail(scene, receiver, cause));
}

/* ---- Searches -------------------------------------------------------------------------------- */

bool flow_audit_waste(flow_scene *scene, uint64_t steps, const flow_attachment *spender) {
    book(scene, spender, flow_map_get(&scene->audit->spent, key_of(spender)) + steps);
    return false;
}

bool flow_audit_bars_searches(const flow_scene *scene, const flow_attachment *spender) {
    uint64_t spent = flow_map_get(&scene->audit->spent, key_of(spender));
    return spent > reserve_of(scene) + scene->def.budget / 16;
}

/* ---- Spawns ---------------------------------------------------------------------------------- */

static bool descends(const flow_audit *audit, uint64_t prefab, uint64_t ancestor) {
    for (int i = 0; prefab && prefab != ancestor && i < LONGEST_LINE; i++)
        prefab = flow_map_get(&audit->parents, prefab);
    return prefab == ancestor;
}

/* A full prefab may still grow a little in each call, so that its entities can replace themselves,
 * and so that a population which grows slowly is left alone. */
static flow_status check_breeding(flow_scene *scene, const flow_table *table,
                                  const flow_attachment *culprit) {
    flow_audit *audit = scene->audit;
    uint64_t bulk = scene->limits->bulk, first = flow_map_get(&audit->counts, table->prefab);
    if (table->living < bulk ||
        (table->living < first + bulk / 64 && !flow_map_get(&audit->overbred, table->prefab)))
        return FLOW_OK;
    if (!flow_map_set(&scene->def.allocator, &audit->overbred, table->prefab, 1))
        return flow_refuse_memory(scene);
    if (repeats_failure(scene)) return FLOW_ERROR_BUDGET;
    return flow_refuse(scene, FLOW_ERROR_BUDGET,
                       "behaviour \"%s\": prefab \"%s\" breeds past the %llu entities that the "
                       "budget allows it",
                       culprit ? culprit->text : "", table->name, (unsigned long long)bulk);
}

static bool note_parent(flow_scene *scene, const flow_table *table, flow_prefab parent) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_audit *audit = scene->audit;
    return (flow_map_get(&audit->counts, table->prefab) ||
            flow_map_set(allocator, &audit->counts, table->prefab, table->living + 1)) &&
           flow_map_set(allocator, &audit->parents, table->prefab, parent);
}

/* What the host spawns on its own account, as in flow_each(), is free. */
flow_status flow_audit_spawn(flow_scene *scene, const flow_table *table,
                             const flow_attachment *spender) {
    flow_audit_begin(scene);
    flow_audit *audit = scene->audit;
    flow_cause *cause = current_cause(scene);
    if (!cause->prefab) return FLOW_OK;
    if (!spender) spender = audit->running;
    if (!note_parent(scene, table, cause->prefab)) return flow_refuse_memory(scene);
    bool breeds = descends(audit, cause->prefab, table->prefab);
    if (breeds) FLOW_TRY(check_breeding(scene, table, spender));
    if (cause->stopped ||
        !pay(scene, cause, breeds ? FLOW_BREEDING_COST : FLOW_SPAWN_COST, spender))
        return refuse(scene, spender, cause);
    if (breeds && table->living >= scene->limits->bulk &&
        !flow_push(&scene->def.allocator, &audit->births,
                   (flow_birth){table->prefab, table->count}))
        return flow_refuse_memory(scene);
    return FLOW_OK;
}

flow_entity flow_audit_next_surplus(flow_scene *scene) {
    flow_audit *audit = scene->audit;
    while (audit->births.count) {
        flow_birth birth = audit->births.items[--audit->births.count];
        const flow_table *table = scene->tables.items[birth.prefab];
        if (flow_map_get(&audit->overbred, birth.prefab) && table->living > scene->limits->bulk &&
            table->living >= flow_map_get(&audit->counts, birth.prefab) &&
            birth.row < table->count && flow_row_lives(table, birth.row))
            return flow_row_entity(table, birth.row);
    }
    return 0;
}
