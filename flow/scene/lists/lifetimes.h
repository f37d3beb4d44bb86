/* The ends of lists and text that no store brings about: rows that go, and records that have gone.
 */
#ifndef FLOW_SCENE_LISTS_LIFETIMES_H
#define FLOW_SCENE_LISTS_LIFETIMES_H

#include "scene/core/scene.h"

/* At the end of an update, before the dead rows are removed. */
void flow_reclaim_values(flow_scene *scene);

/* After a reload or a restore has replaced tables and records. */
void flow_recount_values(flow_scene *scene);

/* What is wrong with the counts, or NULL. A forged blob can make them wrong, which does no harm, so
 * an update does not ask. */
const char *flow_counts_fault(flow_scene *scene);

#endif
