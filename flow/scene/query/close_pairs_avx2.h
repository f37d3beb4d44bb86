/* Finding the pairs of a simple grid's own points that lie within one radius, and in one group.
 *
 * Points that follow each other in a line are taken as a stretch. Each looks only ahead along its
 * line and into the lines above, so that every pair of the grid is found once. */
#ifndef FLOW_SCENE_QUERY_CLOSE_PAIRS_AVX2_H
#define FLOW_SCENE_QUERY_CLOSE_PAIRS_AVX2_H

#include "scene/query/grid.h"
#include "vm/batch/services.h"

/* At most FLOW_BLOCK places of one line. */
typedef struct flow_stretch {
    const flow_patch *leaf;
    uint32_t line;
    flow_run places;
} flow_stretch;

enum { FLOW_MOST_CLOSE_PAIRS = 12 * FLOW_BLOCK };

typedef struct flow_close_pairs flow_close_pairs;
struct flow_close_pairs {
    const flow_grid *grid;
    double limit; /* see flow_ball_limit() */
    /* Takes the pairs in hand, and returns false to end the search. */
    bool (*take)(const flow_close_pairs *found);
    void *user;
    uint32_t count;
    bool in_doubt;
    /* Places. Each first is one of a stretch, and a vector's worth of valid ones follow the last.
     */
    uint32_t firsts[FLOW_MOST_CLOSE_PAIRS + 8], seconds[FLOW_MOST_CLOSE_PAIRS + 8];
};

/* False if the radius or the grid do not suit the rest, or there is no code for this processor. */
bool flow_close_pairs_suit(const flow_grid *grid, double radius);

static inline void flow_close_pairs_start(flow_close_pairs *found, const flow_grid *grid,
                                          double limit, bool (*take)(const flow_close_pairs *),
                                          void *user) {
    found->grid = grid;
    found->limit = limit;
    found->take = take;
    found->user = user;
    found->count = 0;
    found->in_doubt = false;
}

/* The longest that these places, which are not empty, begin with. */
flow_stretch flow_first_stretch(const flow_grid *grid, flow_run places);

/* Each of these returns false if `take` did. With `all_round`, the first also adds the pairs with
 * points before the stretch, and in the lines below. The second pairs each point with itself. */
bool flow_add_close_pairs(flow_close_pairs *found, const flow_stretch *stretch, bool all_round);
bool flow_add_own_pairs(flow_close_pairs *found, flow_run places);
bool flow_flush_close_pairs(flow_close_pairs *found);

#endif
