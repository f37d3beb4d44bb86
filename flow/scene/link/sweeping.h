/* Deciding which cells are columns: those that ticks, searches and effects sweep. The rest lie in
 * records. A tick that nodes switch on and off, such as a tween's, starts out sparse and sweeps
 * nothing. */
#ifndef FLOW_SCENE_LINK_SWEEPING_H
#define FLOW_SCENE_LINK_SWEEPING_H

#include "scene/query/search.h"

/* For a table whose columns are all added. False when out of memory. */
bool flow_plan_layout(const flow_scene *scene, flow_table *table);
/* Makes columns of what the search reads, in every table and in those to come. */
flow_status flow_sweep_search(flow_scene *scene, const flow_bound_query *search);
/* Only while nothing runs: makes columns of a sparse tick's cells, so that it can run in vectors.
 */
flow_status flow_sweep_tick(flow_scene *scene, flow_attachment *attachment);

#endif
