/* A population that loops over itself, with one radius, while its tick runs in the grid's order.
 *
 * Askers that follow each other in a line of the grid are then each other's members. Each looks
 * only ahead along the line, and a pair that it finds is handed out from both sides. Only those
 * near the ends of such a stretch, or the sides of the line, also look elsewhere. */
#ifndef FLOW_SCENE_QUERY_SELF_JOIN_AVX2_H
#define FLOW_SCENE_QUERY_SELF_JOIN_AVX2_H

#include "scene/query/ball_batch_avx2.h"

/* As flow_ball_batch_pairs(), for all of the call's lanes. It declines those that do not ask in
 * this way. If they would have, but for the order of the rows, it has the next pass take the
 * grid's.
 */
bool flow_self_join(const flow_bound_query *search, const flow_bulk *call, flow_declined *declined,
                    flow_pairs *pairs, flow_pairs_fn flush, void *user);

#endif
