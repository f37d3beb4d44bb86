/* From a prefab's definition to its table. First all its behaviours declare, then all attach. */
#ifndef FLOW_SCENE_LINK_PREFAB_H
#define FLOW_SCENE_LINK_PREFAB_H

#include "scene/core/scene.h"

/* Lays out a table with no rows for a prefab whose `def` holds what it inherits. */
flow_status flow_table_build(flow_scene *scene, const flow_prefab_def *def, flow_prefab prefab,
                             flow_prefab parent, flow_table **table);
void flow_table_free(flow_scene *scene, flow_table *table);

/* Makes the traced code of the table's graphs and, with `profile`, room for their counts. */
flow_status flow_prepare_tracing(flow_scene *scene, flow_table *table, bool profile);

#endif
