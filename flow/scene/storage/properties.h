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

/* For a variable that the table lacks: the column of the one that reloads have put in its place,
 * or 0. `value`, unless it is NULL, is converted to that one's type, and 0 comes if it cannot be.
 */
uint32_t flow_successor_column(const flow_scene *scene, const flow_table *table,
                               flow_property variable, flow_value *value);

/* Counts the lists and text in a row that has just been spawned. */
void flow_hold_row(flow_scene *scene, const flow_table *table, uint32_t row);

#endif
