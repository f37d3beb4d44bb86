/* The body of a loop that can run by pairs: see query/pair_loop.h.
 *
 * A vector holds four pairs, and the body is written out for both sides of them at once. What is
 * the same from either side, such as their distance, is worked out once. */
#ifndef FLOW_SCENE_LOWER_PAIRS_H
#define FLOW_SCENE_LOWER_PAIRS_H

#include "scene/lower/lowering.h"

/* A flow_pair_loop_fn for the effect tick, and its loop's query. Returns false, having made
 * nothing, if it is of another kind. */
bool flow_lower_pair_loop(flow_lowering *l, uint32_t *query);

#endif
