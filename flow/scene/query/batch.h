/* Queries and loops for a block of rows: two of flow_bulk_services. */
#ifndef FLOW_SCENE_QUERY_BATCH_H
#define FLOW_SCENE_QUERY_BATCH_H

#include "vm/batch/services.h"

bool flow_query_bulk(const flow_bulk *call);
bool flow_loop_bulk(const flow_bulk *call, flow_pairs *pairs, flow_pairs_fn visit, void *user);

#endif
