/* From a graph's or a host's query to the numbers of one scene, and to the columns that it watches.
 */
#ifndef FLOW_SCENE_LINK_BIND_QUERIES_H
#define FLOW_SCENE_LINK_BIND_QUERIES_H

#include "scene/core/scene.h"

/* Fills in the attachment's `searches`. False when out of memory. */
bool flow_bind_queries(flow_attachment *attachment);
/* A prefab was defined, a reload replaced tables, or a restore replaced all rows. */
void flow_link_queries(flow_scene *scene);

#endif
