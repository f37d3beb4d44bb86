/* From a graph's or a host's query to the numbers of one scene, and to the columns that it watches.
 */
#ifndef FLOW_SCENE_LINK_BIND_QUERIES_H
#define FLOW_SCENE_LINK_BIND_QUERIES_H

#include "scene/query/search.h"

/* Fills in the attachment's `searches`. False when out of memory. */
bool flow_bind_queries(flow_attachment *attachment);
/* After what a host's query names has changed. */
void flow_settle_query_again(flow_scene *scene, flow_bound_query *search);
/* The table has joined the scene. */
void flow_link_queries(flow_scene *scene, const flow_table *table);

#endif
