/* How watchers hear of writes through flow_rows_column(). A watched column is copied when it is
 * handed out, and compared with the copy when its table loses its last pin. */
#ifndef FLOW_SCENE_STORAGE_SNAPSHOTS_H
#define FLOW_SCENE_STORAGE_SNAPSHOTS_H

#include "scene/core/scene.h"

/* Makes sure that the snapshot of a property, by its first column, has rows [first, end). */
void flow_take_snapshot(flow_scene *scene, flow_table *table, uint32_t column, uint32_t first,
                        uint32_t end);

/* Before `value` is stored by other means: reports what was written to that row so far, and takes
 * `value` as known. */
void flow_settle_snapshot(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                          const flow_value *value);

/* Reports all that differs from the table's snapshots, and empties them. */
void flow_report_snapshots(flow_scene *scene, flow_table *table);

void flow_free_snapshots(flow_scene *scene, flow_table *table);

#endif
