#include "scene/query/cost.h"

#include "scene/query/queries.h"

#include <string.h>

uint64_t flow_population_of(const flow_index *index) {
    uint64_t living = 0;
    for (uint32_t i = 0; i < index->sources.count; i++)
        living += index->sources.items[i].table->living;
    return living;
}

/* ---- Keys with many values ------------------------------------------------------------------- */

/* Adds the row's key to `count` different ones, and returns whether it is new. */
static bool add_key(const flow_index *index, const flow_index_table *source, uint32_t row,
                    uint64_t *keys, uint32_t count) {
    if (!source || !flow_is_member(source, row)) return false;
    keys[count] = flow_peek(source->table, index->subject.key, 0, row).bits;
    uint32_t same = 0;
    while (keys[same] != keys[count]) same++;
    return same == count;
}

/* The members that showed it last time are asked first. */
static bool find_many_keys(const flow_scene *scene, flow_index *index, bool parallel) {
    uint64_t keys[FLOW_MAX_GROUPS + 1];
    flow_entity found[FLOW_MAX_GROUPS + 1];
    uint32_t count = 0;
    for (size_t i = 0; i < FLOW_COUNT_OF(found); i++) {
        flow_slot slot = flow_locate(&scene->world, found[count] = index->unlike[i]);
        count += add_key(index, flow_index_table_of(index, slot.prefab), slot.row, keys, count);
    }
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_index_table *source = &index->sources.items[i];
        for (uint32_t row = 0; count <= FLOW_MAX_GROUPS && row < source->table->count; row++)
            if (add_key(index, source, row, keys, count))
                found[count++] = flow_row_entity(source->table, row);
    }
    if (!parallel) memcpy(index->unlike, found, count * sizeof *found);
    if (!parallel && count <= FLOW_MAX_GROUPS) flow_index_regroup(index);
    return count > FLOW_MAX_GROUPS;
}

/* Whether the key has too many values for a grid to keep them apart. The grid cannot say so itself,
 * since it may not exist, or date from when there were more. */
static bool has_many_keys(const flow_query_call *ask) {
    flow_index *index = ask->search->index;
    const flow_recall *recall = &ask->scene->queries->recall;
    if (!index->subject.key || ask->first_test) return false;
    uint64_t known = atomic_load_explicit(&index->many_keys, memory_order_relaxed);
    if (recall->open && known >> 1 == recall->pass) return known & 1;
    bool many = find_many_keys(ask->scene, index, ask->parallel);
    atomic_store_explicit(&index->many_keys, recall->pass << 1 | many, memory_order_relaxed);
    return many;
}

/* ---- Pricing --------------------------------------------------------------------------------- */

/* Asks again with no test, or only that on the key. The nearest has had to look only as far as it
 * is. */
FLOW_NOINLINE static uint64_t count_candidates(const flow_query_call *ask, flow_region region,
                                               bool by_key) {
    const flow_bound_query *search = ask->search;
    flow_bound_query plain = {.subject = search->subject,
                              .index = search->index,
                              .shape = search->shape,
                              .test_count = by_key,
                              .tests = {search->tests[0]}};
    if (!ask->out && ask->tally.fold == FLOW_FOLD_NEAREST && ask->tally.count)
        region.limit = ask->tally.best;
    flow_query_call again = {.scene = ask->scene,
                             .search = &plain,
                             .parallel = ask->parallel,
                             .arguments = ask->arguments,
                             .region = region,
                             .tally = {.fold = FLOW_FOLD_COUNT}};
    flow_search_run(&again);
    return again.tally.count;
}

/* A callback holds a raw column of the positions, so no plan can use a grid. */
static bool is_exposed(const flow_index *index) {
    bool exposed = false;
    for (uint32_t i = 0; i < index->sources.count; i++)
        exposed |= index->sources.items[i].table->exposed;
    return exposed;
}

/* Whatever is charged for has been tested, unless it was only counted. */
static bool run_priced(flow_query_call *ask) {
    const flow_bound_query *search = ask->search;
    flow_region region = ask->region;
    if (!flow_search_run(ask)) return false;
    bool large = ask->tested >= FLOW_FREE_MEMBERS;
    bool by_key = search->subject.key && !(large && has_many_keys(ask));
    bool tests = search->test_count > by_key;
    uint64_t members = 0;
    if (search->shape == FLOW_EVERYWHERE)
        members = flow_population_of(search->index);
    else if (tests || (!ask->out && ask->tally.fold == FLOW_FOLD_NEAREST))
        members = large ? count_candidates(ask, region, by_key) : 0;
    else if (!ask->out)
        members = ask->tally.count;
    bool counts = !ask->out && ask->tally.fold == FLOW_FOLD_COUNT && !tests;
    ask->steps = counts ? flow_steps_for_count(members) : flow_steps_for(members);
    if (FLOW_UNLIKELY(is_exposed(search->index)))
        ask->steps += flow_steps_for_count(flow_population_of(search->index));
    return true;
}

static flow_question question_of(const flow_query_call *ask) {
    const flow_bound_query *search = ask->search;
    flow_question question = {(uintptr_t)search, ask->tally.fold, {{.entity = ask->except}}};
    flow_value *region = question.words + 1, *tests = region + 6;
    for (size_t axis = 0; search->shape != FLOW_EVERYWHERE && axis < 3; axis++) {
        bool ball = search->shape == FLOW_BALL;
        region[axis].number = ball ? ask->region.center[axis] : ask->region.min[axis];
        region[3 + axis].number = ball ? ask->region.limit : ask->region.max[axis];
    }
    for (uint32_t i = 0; i < search->test_count; i++)
        tests[i].bits =
            flow_clean_bits(search->tests[i].type, ask->arguments[search->tests[i].argument]);
    return question;
}

bool flow_search_priced(flow_query_call *ask) {
    flow_recall *recall = &ask->scene->queries->recall;
    if (ask->out || !recall->open) return run_priced(ask);
    flow_question question = question_of(ask);
    const flow_answer *known = flow_recall_find(recall, &question);
    if (known) {
        ask->tally = known->tally;
        ask->steps = known->steps;
        return true;
    }
    if (!run_priced(ask)) return false;
    flow_recall_keep(recall, &question, &ask->tally, ask->steps);
    return true;
}
