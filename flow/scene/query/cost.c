#include "scene/query/cost.h"

#include "scene/query/queries.h"

static uint64_t population_of(const flow_index *index) {
    uint64_t living = 0;
    for (uint32_t i = 0; i < index->sources.count; i++)
        living += index->sources.items[i].table->living;
    return living;
}

/* Asks again with no test but on the key. The nearest has had to look only as far as it is. */
FLOW_NOINLINE static uint64_t count_candidates(const flow_query_call *ask, flow_region region) {
    const flow_bound_query *search = ask->search;
    flow_bound_query plain = {.subject = search->subject,
                              .index = search->index,
                              .shape = search->shape,
                              .test_count = search->subject.key != 0,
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

static bool run_priced(flow_query_call *ask) {
    const flow_bound_query *search = ask->search;
    flow_region region = ask->region;
    if (!flow_search_run(ask)) return false;
    bool tests = search->test_count > (search->subject.key != 0);
    uint64_t members = 0;
    if (search->shape == FLOW_EVERYWHERE)
        members = population_of(search->index);
    else if (tests)
        members = ask->tested < FLOW_FREE_MEMBERS ? 0 : count_candidates(ask, region);
    else if (!ask->out && ask->tally.fold != FLOW_FOLD_NEAREST)
        members = ask->tally.count;
    bool counts = !ask->out && ask->tally.fold == FLOW_FOLD_COUNT && !tests;
    ask->steps = counts ? flow_steps_for_count(members) : flow_steps_for(members);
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
