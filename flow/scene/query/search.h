/* Finding a query's members. The grid or a scan yields batches of candidates that are inside the
 * shape; the tests filter each batch; and what is left is counted, folded or listed. */
#ifndef FLOW_SCENE_QUERY_SEARCH_H
#define FLOW_SCENE_QUERY_SEARCH_H

#include "base/atomic.h"
#include "scene/core/values.h"
#include "scene/query/aggregate.h"
#include "scene/query/shape_filter.h"
#include "scene/query/spatial_index.h"
#include "scene/threads/workers.h"

typedef struct flow_test {
    flow_property property;
    flow_type type;
    flow_comparison comparison;
    uint32_t argument; /* which of the asker's values it compares with */
} flow_test;

/* Linked code for a block of pairs: see pair_loop.h. Given none, it only fills in the question, and
 * returns whether it can run. */
struct flow_pair_block;
typedef bool (*flow_pair_loop_fn)(flow_context *context, struct flow_pair_block *block,
                                  const flow_value *args, const void *data);

/* A graph's or a host's query, in the numbers of one scene. */
typedef struct flow_bound_query {
    flow_subject subject;
    flow_index *index; /* NULL before its first use */
    flow_shape shape;
    bool direct;    /* it may take the short cut of ball_avx2.h */
    bool stranded;  /* a reload had no memory to make columns of what it now reads, so it fails */
    flow_fold fold; /* this and the flags are a blob's */
    uint32_t flags;
    flow_property value;
    flow_type value_type;
    uint32_t test_count;
    uint32_t widened; /* by argument: the host gives an int, and a reload has made it a number */
    flow_test tests[FLOW_MAX_TESTS]; /* the one on the subject's key comes first */
    atomic_uint choice;              /* the last flow_plan_choice */
    flow_pair_loop_fn pairs;         /* if its loop is all that the effect tick does, or NULL */
    const void *pairs_data;
} flow_bound_query;

/* One use of a query. */
typedef struct flow_query_call {
    flow_scene *scene;
    flow_bound_query *search;
    bool parallel;
    flow_entity except;
    const flow_value *arguments;
    flow_region region;  /* the limit shrinks as the nearest is looked for */
    flow_list_room *out; /* where to list the members, or NULL to fold them */
    bool ordered;
    flow_tally tally;
    uint32_t steps; /* what it costs, apart from its list: see cost.h */
    /* The search's own. */
    bool failed;
    uint64_t tested;     /* candidates that went to the tests */
    uint32_t first_test; /* 1 if the choice of groups settles the first */
    unsigned groups;     /* bits */
} flow_query_call;

/* Candidates: places in a grid, or rows of a table. */
typedef struct flow_candidates {
    double *const *axes;    /* by place; NULL if the query has no shape */
    const flow_spot *spots; /* by place; NULL in a table */
    const flow_table *table;
    uint32_t first_row; /* of place 0 in a table */
    uint32_t *places;
    uint32_t count;
} flow_candidates;

enum { FLOW_MOST_CANDIDATES = 1024 };

/* Writes only a change, so that threads do not fight over the cache line. */
static inline void flow_search_note(flow_bound_query *search, flow_plan_choice choice) {
    if (atomic_load_explicit(&search->choice, memory_order_relaxed) != choice)
        atomic_store_explicit(&search->choice, choice, memory_order_relaxed);
}

/* Books uses of a short cut, as flow_search_run() does its own. */
static inline void flow_search_book(flow_bound_query *search, bool parallel, uint32_t asks) {
    flow_index_book(search->index, parallel, asks);
    flow_search_note(search, FLOW_USES_GRID);
}

/* Chooses the key among the tests, once the rest of the search is filled in. */
void flow_search_settle(flow_bound_query *search);
/* Fills ask->out or ask->tally. The search's index must be linked. False when out of memory. */
bool flow_search_run(flow_query_call *ask);

/* For a search with no test but on its key: whether the entity is a member. A count leaves out the
 * excepted entity by asking this once, and not by looking at whom it counts. */
bool flow_search_finds(const flow_scene *scene, const flow_bound_query *search,
                       const flow_region *region, const flow_value *arguments, flow_entity entity);

/* Drops the candidates that are excepted or fail a test. */
void flow_candidates_filter(const flow_query_call *ask, flow_candidates *batch);
/* Filters the batch and hands what is left to the asker. */
void flow_candidates_take(flow_query_call *ask, flow_candidates *batch);

/* The two plans. A `massed` walk takes whole groups, without looking cells up. */
void flow_scan(flow_query_call *ask);
void flow_walk(flow_query_call *ask, bool massed);

/* The grid's groups that pass the test on its key, as bits. */
static inline unsigned flow_search_groups(const flow_bound_query *search,
                                          const flow_value *arguments) {
    const flow_index *index = search->index;
    unsigned all = (1U << index->grid.group_count) - 1, equal = 0;
    if (!index->grouped) return all;
    const flow_test *test = &search->tests[0];
    uint64_t key = flow_clean_bits(test->type, arguments[test->argument]);
    for (uint32_t group = 0; group < index->grid.group_count; group++)
        equal |= (unsigned)(index->keys[group] == key) << group;
    return test->comparison == FLOW_EQUAL ? equal : all & ~equal;
}

#endif
