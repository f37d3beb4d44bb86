/* Queries as hosts and graphs ask them. */
#ifndef FLOW_SCENE_QUERY_QUERIES_H
#define FLOW_SCENE_QUERY_QUERIES_H

#include "scene/query/recall.h"
#include "scene/query/search.h"

typedef struct flow_queries {
    const flow_shape_filter *filters;
    flow_index *indexes;
    bool unreported_moves; /* a running graph may be storing to an indexed column without telling */
    FLOW_ARRAY(flow_bound_query) searches; /* the host's; number n is item n - 1 */
    flow_arena arena;                      /* holds the indexes */
    flow_recall recall;
} flow_queries;

/* Sets scene->queries. False when out of memory. */
bool flow_queries_new(flow_scene *scene);
void flow_queries_free(flow_scene *scene);

static inline flow_bound_query *flow_search_of(const flow_context *context, uint32_t index) {
    return &((const flow_attachment *)context->attachment)->searches[index];
}

/* Finds and links the search's index if need be. False when out of memory. */
bool flow_search_link(flow_scene *scene, flow_bound_query *search);

/* Whether a graph's search is for the nearest among so few that it cannot cost anything. Batches
 * answer such a search during an audit too. */
bool flow_search_is_free(flow_scene *scene, flow_bound_query *search);

/* Fails as a service does if the graph reads the results of a QUERY or FOLD as an int that cannot
 * hold them. */
bool flow_check_answer(const flow_context *context, uint32_t row, const flow_bound_query *search,
                       const flow_value *words);

FLOW_SERVICE(query);
FLOW_SERVICE(select);
FLOW_SERVICE(fold);
FLOW_SERVICE(drop);

#endif
