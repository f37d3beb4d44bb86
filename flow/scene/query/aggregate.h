/* Folding members into one result, and putting them in order. Neither depends on the order in which
 * they were found. */
#ifndef FLOW_SCENE_QUERY_AGGREGATE_H
#define FLOW_SCENE_QUERY_AGGREGATE_H

#include "base/attributes.h"
#include "scene/core/scene.h"
#include "scene/core/sum.h"

typedef struct flow_tally {
    flow_fold fold;
    uint32_t count;
    flow_entity entity;
    double best;
    uint64_t units[3]; /* these two are set up only for sums */
    flow_binned_sum rest[3];
} flow_tally;

static inline bool flow_fold_sums(flow_fold fold) {
    return fold == FLOW_FOLD_SUM || fold == FLOW_FOLD_AVERAGE;
}

static inline void flow_tally_start(flow_tally *tally, flow_fold fold) {
    tally->fold = fold;
    tally->count = 0;
    tally->entity = 0;
    tally->best = 0;
    for (int i = 0; i < 3 && flow_fold_sums(fold); i++) {
        tally->units[i] = 0;
        tally->rest[i] = (flow_binned_sum){0};
    }
}

/* For the least, the greatest and the nearest. */
static inline void flow_tally_rival(const flow_scene *scene, flow_tally *tally, flow_entity entity,
                                    double value) {
    if (isnan(value)) return;
    bool wins = tally->fold == FLOW_FOLD_MAX ? value > tally->best : value < tally->best;
    if (!tally->count++)
        wins = true;
    else if (FLOW_UNLIKELY(value == tally->best))
        wins = flow_spawn_number(scene, entity) < flow_spawn_number(scene, tally->entity);
    tally->entity = wins ? entity : tally->entity;
    tally->best = wins ? value : tally->best;
}

static inline void flow_tally_add(const flow_scene *scene, flow_tally *tally,
                                  const flow_member *member) {
    if (tally->fold != FLOW_FOLD_COUNT && !flow_fold_sums(tally->fold)) {
        flow_tally_rival(scene, tally, member->entity, member->value[0]);
        return;
    }
    tally->count++;
    for (int axis = 0; axis < 3 && tally->fold != FLOW_FOLD_COUNT; axis++)
        flow_sum_add(&tally->units[axis], &tally->rest[axis], member->value[axis]);
}

static inline flow_folded flow_tally_result(const flow_tally *tally) {
    flow_folded result = {(int32_t)tally->count, tally->entity, {tally->best + 0.0}};
    if (tally->fold == FLOW_FOLD_NEAREST) result.count = tally->count != 0;
    if (!flow_fold_sums(tally->fold) || !tally->count) return result;
    for (int i = 0; i < 3; i++) {
        result.value[i] = flow_sum_total(tally->units[i], &tally->rest[i]);
        if (tally->fold == FLOW_FOLD_AVERAGE) result.value[i] /= tally->count;
    }
    return result;
}

/* As the results of QUERY and FOLD. */
static inline void flow_put_folded(flow_value *words, flow_folded result) {
    words[0] = flow_word_I(result.count);
    words[1].entity = result.entity;
    for (int i = 0; i < 3; i++) words[2 + i].number = result.value[i];
}

flow_folded flow_fold_members(const flow_scene *scene, flow_fold fold, const flow_members *list);

/* Sorts by the spawn numbers in value[1], and clears those. */
void flow_order_members(flow_members *list);

#endif
