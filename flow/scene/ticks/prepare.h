/* Getting indexes and workers ready for a pass on workers. */
#ifndef FLOW_SCENE_TICKS_PREPARE_H
#define FLOW_SCENE_TICKS_PREPARE_H

#include "scene/query/search.h"

/* Returns the most members that one of the searches can have, or UINT32_MAX when out of memory. */
uint32_t flow_offer_indexes(flow_scene *scene, flow_bound_query *searches, uint32_t count);

/* Whether a graph's pass in the present phase can spend budget. */
bool flow_pass_charges(flow_scene *scene, const flow_attachment *attachment);

/* False when out of memory. */
bool flow_prepare_worker(flow_scene *scene, flow_worker *worker);

#endif
