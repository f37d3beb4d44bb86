/* What a reload has replaced, so that whatever the host kept from before it leads to what runs now:
 * graphs, and variables that have another name or type. */
#ifndef FLOW_SCENE_LINK_SUCCESSORS_H
#define FLOW_SCENE_LINK_SUCCESSORS_H

#include "scene/core/scene.h"

/* The version that has taken the place of the graph, or of another load of its file, in this scene;
 * or the graph itself. */
flow_graph *flow_latest_graph(const flow_scene *scene, flow_graph *graph);
/* The second cannot fail after the first. The scene holds `successor`, but not `graph`. */
bool flow_reserve_successor(flow_scene *scene);
void flow_set_successor(flow_scene *scene, const flow_graph *graph, flow_graph *successor);
void flow_successors_free(flow_scene *scene);

/* Whether a query or transaction of the host's could not go on if the variable had this type. */
bool flow_host_needs_type(const flow_scene *scene, flow_property variable, flow_type type);
/* After a reload: points the host's queries and transactions at the variables' successors, and at
 * the behaviour's new name. */
void flow_redirect_host(flow_scene *scene, flow_name behaviour, flow_name renamed);

#endif
