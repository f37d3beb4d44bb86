/* What a search takes from the budget. The time that it took depends on the plan, so it is charged
 * for the members that any plan has to look at: those in its shape, which for the nearest reaches
 * as far as that is. If its key has few values, those that fail the test on it are left out.
 *
 * The short cuts decline a search for the nearest that could cost anything. */
#ifndef FLOW_SCENE_QUERY_COST_H
#define FLOW_SCENE_QUERY_COST_H

#include "scene/query/search.h"

enum { FLOW_FREE_MEMBERS = 256 };

/* For members that are tested, folded or handed to the host. */
static inline uint32_t flow_steps_for(uint64_t members) {
    return members < FLOW_FREE_MEMBERS ? 0 : (uint32_t)(members / 2);
}

/* For members that are only counted. */
static inline uint32_t flow_steps_for_count(uint64_t members) {
    return flow_steps_for(members) / 8;
}

/* The living entities of a linked index's prefabs. */
uint64_t flow_population_of(const flow_index *index);

/* flow_search_run(), which also sets ask->steps. */
bool flow_search_priced(flow_query_call *ask);

#endif
