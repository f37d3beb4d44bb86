/* A short cut for counting, or finding the nearest, in a ball among a few members. It reads their
 * columns as they are, keeps nothing, and gives what flow_search_run() would. */
#ifndef FLOW_SCENE_QUERY_FEW_H
#define FLOW_SCENE_QUERY_FEW_H

#include "scene/query/ball_batch_avx2.h"

/* It opens once a search has found the population too small for a grid. */
static inline bool flow_few_is_open(const flow_bound_query *search) {
    return atomic_load_explicit(&search->choice, memory_order_relaxed) == FLOW_SCANS_SMALL;
}

/* While it is open, for a count or the nearest: replaces the question, which has the words of the
 * QUERY service, with the answer; or declines, by returning false. */
bool flow_few_ask(const flow_scene *scene, const flow_bound_query *search, flow_fold fold,
                  flow_value *words);

/* The members of a search with no tests, by spawn number, for linked code to scan. */
enum { FLOW_MOST_SCANNED = 16 };
typedef struct flow_scanned {
    double limit; /* see flow_ball_limit() */
    struct flow_scanned_member {
        double at[3];
        flow_entity entity;
    } members[FLOW_MOST_SCANNED];
} flow_scanned;

/* Takes the radius in `limit`, and returns how many members there are. With too many, in an audit,
 * when the time profile wants to see the searches, or if flow_few_ask() would not answer, it
 * returns UINT32_MAX. */
uint32_t flow_few_list(const flow_context *context, uint32_t query, flow_scanned *list);

/* As flow_few_ask(), for the call's lanes from list[first] on. */
void flow_few_ask_batch(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                        flow_declined *declined);

#endif
