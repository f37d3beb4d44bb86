#include "scene/query/cost.h"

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

bool flow_search_priced(flow_query_call *ask) {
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
