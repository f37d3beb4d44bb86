/* Storing properties so that watchers and indexes hear of it. */
#ifndef FLOW_SCENE_STORAGE_PROPERTIES_H
#define FLOW_SCENE_STORAGE_PROPERTIES_H

#include "scene/core/scene.h"

/* Stores a property by its first column, and tells watchers and indexes. */
flow_status flow_assign(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                        const flow_value *value);

/* After a store of other bits to a watched or indexed column. `values`: the new, then the old. */
flow_status flow_report_change(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                               const flow_value *values);

#endif
