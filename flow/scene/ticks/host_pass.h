/* What passes on workers share. Workers never allocate: all that they could need is reserved
 * first. */
#ifndef FLOW_SCENE_TICKS_HOST_PASS_H
#define FLOW_SCENE_TICKS_HOST_PASS_H

#include "scene/army.h"

/* ---- parallel.c ----------------------------------------------------------------------------- */

/* How many rows below `limit` tick, counting no further than `enough`. */
uint32_t flow_count_ticking(const flow_bitset *ticking, uint32_t limit, uint32_t enough);
/* Returns the most members that one of the searches can have, or UINT32_MAX when out of memory. */
uint32_t flow_offer_indexes(flow_scene *scene, flow_bound_query *searches, uint32_t count);
/* False when out of memory. */
bool flow_prepare_worker(flow_scene *scene, flow_worker *worker);

/* ---- recording.c ---------------------------------------------------------------------------- */

enum { FLOW_CALL_WORDS = 2 }; /* on a tape: the service and its word count, the row and the index */

void flow_worker_services(flow_services *services);
/* Makes the calls of a tape, from its first. */
void flow_replay(flow_context *context, flow_value *call, size_t words);

/* ---- sweep.c -------------------------------------------------------------------------------- */

/* As flow_run_parallel(), for a graph. */
flow_attachment *flow_sweep(flow_scene *scene, flow_attachment *first, double dt);

#endif
