/* A block of rows' questions to one simple grid, answered together: the short cut of ball_avx2.h
 * for the batched executor. The sieve finds the points, and this has the last word. */
#ifndef FLOW_SCENE_QUERY_BALL_BATCH_AVX2_H
#define FLOW_SCENE_QUERY_BALL_BATCH_AVX2_H

#include "scene/query/search.h"
#include "vm/batch/services.h"

/* The lanes that a batch leaves to single calls. */
typedef struct flow_declined {
    uint32_t count;
    uint8_t lanes[FLOW_BLOCK];
} flow_declined;

/* Each takes the call's lanes from list[first] on, while flow_ball_is_open(). The first two write
 * the results. The third adds to `pairs`, and calls `flush` to empty them whenever they are full;
 * if that returns false, the batch ends. */
void flow_ball_batch_count(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                           flow_declined *declined);
void flow_ball_batch_nearest(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                             flow_declined *declined);
bool flow_ball_batch_pairs(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                           flow_declined *declined, flow_pairs *pairs, flow_pairs_fn flush,
                           void *user);

#endif
