/* Getting indexes and workers ready for a pass on workers. */
#ifndef FLOW_SCENE_TICKS_PREPARE_H
#define FLOW_SCENE_TICKS_PREPARE_H

#include "scene/query/search.h"

/* Returns the most members that one of the searches can have, or UINT32_MAX when out of memory. */
uint32_t flow_offer_indexes(flow_scene *scene, flow_bound_query *searches, uint32_t count);

/* False when out of memory. */
bool flow_prepare_worker(flow_scene *scene, flow_worker *worker);

#endif
