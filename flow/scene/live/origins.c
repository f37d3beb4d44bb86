#include "scene/live/origins.h"

#include "scene/core/records.h"

typedef struct walk {
    const flow_allocator *allocator;
    const flow_attachment *attachment;
    flow_origins *list;
    flow_period_edits *edits;
    flow_name former_behaviour;
} walk;

static uint64_t pair_key(uint64_t a, uint64_t b) { return flow_mix(flow_mix(a) + b) | 1; }

static bool list_one(void *user, const flow_period *period) {
    const walk *w = user;
    flow_origin origin = {
        flow_origin_key(w->attachment->table->name, w->attachment->name, period->node),
        period->formula};
    return flow_push(w->allocator, w->list, origin);
}

bool flow_list_origins(const flow_allocator *allocator, const flow_attachment *attachment,
                       flow_origins *list) {
    walk w = {.allocator = allocator, .attachment = attachment, .list = list};
    return !attachment->graph || flow_each_period(allocator, attachment->graph->blob, list_one, &w);
}

/* As with any state, a node takes the timers of the one that it `was` unless one had its present
 * id, and even if a new node takes the former id. */
static bool add_one(void *user, const flow_period *period) {
    const walk *w = user;
    flow_period_edits *edits = w->edits;
    const flow_table *table = w->attachment->table;
    uint64_t key = flow_origin_key(table->name, w->attachment->name, period->node),
             same = flow_origin_key(table->name, w->former_behaviour, period->node),
             was = flow_origin_key(table->name, w->former_behaviour, period->was);
    bool renamed = flow_map_get(&edits->known, was) && !flow_map_get(&edits->known, same);
    if ((renamed || !flow_map_get(&edits->successors, same)) &&
        !flow_map_set(w->allocator, &edits->successors, renamed ? was : same, key))
        return false;
    uint32_t code = FLOW_CODE_RESUME + w->attachment->first_resume + period->resume;
    if (period->resume != FLOW_NONE &&
        !flow_map_set(w->allocator, &edits->resumes, pair_key(table->prefab, code), key))
        return false;
    /* A wire may fold to a constant in only some copies of a node's code. */
    uint64_t known = flow_map_get(&edits->periods, key);
    return flow_map_set(w->allocator, &edits->periods, key,
                        known && known != period->units ? FLOW_WIRED_PERIOD : period->units) &&
           flow_map_set(w->allocator, &edits->formulas, pair_key(key, period->formula.hashes[0]),
                        1) &&
           flow_map_set(w->allocator, &edits->formulas, pair_key(key, period->formula.hashes[1]),
                        1);
}

bool flow_add_edited_periods(const flow_allocator *allocator, flow_period_edits *edits,
                             const flow_attachment *attachment, flow_name former_behaviour) {
    for (uint32_t i = edits->known.count ? edits->before.count : 0; i < edits->before.count; i++)
        if (!flow_map_set(allocator, &edits->known, edits->before.items[i].key, 1)) return false;
    walk w = {allocator, attachment, NULL, edits, former_behaviour};
    return !attachment->graph || flow_each_period(allocator, attachment->graph->blob, add_one, &w);
}

bool flow_compare_periods(const flow_allocator *allocator, flow_period_edits *edits) {
    for (uint32_t i = 0; i < edits->before.count; i++) {
        const flow_origin *old = &edits->before.items[i];
        uint64_t key = flow_map_get(&edits->successors, old->key);
        bool stands = flow_map_get(&edits->formulas, pair_key(key, old->formula.hashes[0])) ||
                      flow_map_get(&edits->formulas, pair_key(key, old->formula.hashes[1]));
        if (key && !stands && !flow_map_set(allocator, &edits->rewired, key, 1)) return false;
    }
    return true;
}

void flow_period_edits_free(const flow_allocator *allocator, flow_period_edits *edits) {
    flow_array_free(allocator, &edits->before);
    flow_map *maps[] = {&edits->known,    &edits->successors, &edits->periods,
                        &edits->formulas, &edits->rewired,    &edits->resumes};
    for (size_t i = 0; i < FLOW_COUNT_OF(maps); i++) flow_map_free(allocator, maps[i]);
}

bool flow_follow_period(const flow_period_edits *edits, flow_prefab prefab, uint32_t code,
                        flow_repetition *repetition) {
    uint64_t key = code < FLOW_CODE_RESUME ? flow_map_get(&edits->successors, repetition->origin)
                                           : flow_map_get(&edits->resumes, pair_key(prefab, code));
    if (!key) return true;
    if (code < FLOW_CODE_RESUME) repetition->origin = key;
    uint64_t period = flow_map_get(&edits->periods, key);
    if (period == FLOW_WIRED_PERIOD) return !flow_map_get(&edits->rewired, key);
    repetition->period = period < FLOW_FOREVER ? period : 0;
    return true;
}
