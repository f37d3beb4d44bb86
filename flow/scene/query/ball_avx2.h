/* A short cut for the commonest queries: a ball, with no test but on the key, in a simple grid, on
 * a machine with AVX2. It gives what flow_search_run() would, in a fraction of the instructions. */
#ifndef FLOW_SCENE_QUERY_BALL_AVX2_H
#define FLOW_SCENE_QUERY_BALL_AVX2_H

#include "base/atomic.h"
#include "scene/query/search.h"

/* A ball's question has the words of the QUERY service, and so has an answer. */
enum { FLOW_ASK_EXCEPT, FLOW_ASK_CENTER, FLOW_ASK_RADIUS = 4, FLOW_ASK_TESTS };
enum { FLOW_ANSWER_COUNT, FLOW_ANSWER_ENTITY, FLOW_ANSWER_VALUE, FLOW_ANSWER_WORDS = 5 };

enum { FLOW_MOST_LINES = 6 }; /* past this many, the nearest is found sooner by trimming them */

/* Whether the search, once settled, is of that kind. */
bool flow_ball_suits(const flow_scene *scene, const flow_bound_query *search);

static inline bool flow_ball_is_open(const flow_bound_query *search) {
    return search->direct && search->index &&
           atomic_load_explicit(&search->index->state, memory_order_acquire) == FLOW_INDEX_SIMPLE;
}

/* While it is open. Each may decline, by returning false; else the first has replaced the question
 * with the answer, which costs nothing but as a count, and the second has filled the list, in no
 * order. */
bool flow_ball_fold(flow_scene *scene, flow_bound_query *search, flow_fold fold, flow_value *words);
bool flow_ball_list(const flow_bound_query *search, const flow_value *words, flow_list_room *out);

/* A tick mostly asks around each row in turn, so this fetches what the next rows will read. */
void flow_ball_prefetch(const flow_bound_query *search, const flow_value *words,
                        const flow_table *table, uint32_t row);

#endif
