/* What the core of the scene calls in queries, effects and transactions. The core declares effects
 * (scene->effects), lays out their columns (table->effects), and keeps waiting requests
 * (scene->requests) through saves and reloads. */
#ifndef FLOW_SCENE_ARMY_HOOKS_H
#define FLOW_SCENE_ARMY_HOOKS_H

#include "scene/core/scene.h"

/* Sets scene->army. False when out of memory; flow_army_free() is called in any case. */
bool flow_army_new(flow_scene *scene);
/* After every table has been detached. */
void flow_army_free(flow_scene *scene);

/* A table is laid out and has no rows, but is not yet among the scene's: its definition or reload
 * may still fail, and the properties and effects that it declared be taken back. */
flow_status flow_army_attach(flow_scene *scene, flow_table *table);
/* Before any table is freed, also one whose flow_army_attach() failed or was never called. */
void flow_army_detach(flow_scene *scene, flow_table *table);
/* A prefab was defined, a reload replaced tables, or a restore replaced all rows. The core has
 * already indexed the positions of the graphs' queries. */
void flow_army_link(flow_scene *scene);

/* These three are called only for a table whose `army` is set. */
/* The row was spawned, died or had a behaviour switched, or an indexed column of it changed. */
void flow_army_row_changed(flow_scene *scene, flow_table *table, uint32_t row);
/* Indexed columns changed in any rows, or rows were removed and others moved. */
void flow_army_table_changed(flow_scene *scene, flow_table *table);
/* flow_rows_column() is handing out an indexed column, which may change unseen until table->pins
 * is 0 again. flow_army_table_changed() follows then. Never called while the scene is frozen. */
void flow_army_table_exposed(flow_scene *scene, flow_table *table);

/* After the ticks, in every update: the effect phase, the update phase and the transactions. */
void flow_army_update(flow_scene *scene, double dt);

/* Runs the pass of `first` in the scene's phase on all threads, in a better order or in batches. It
 * may take passes that follow too, and returns the last. If it returns NULL it has changed nothing.
 */
flow_attachment *flow_run_parallel(flow_scene *scene, flow_attachment *first, double dt);

/* A routine returned false: pops the lists that it left open. */
void flow_army_unwind(flow_context *context);

/* Services. REQUEST appends to scene->requests under FLOW_CODE_REQUEST + first_request + index,
 * with the service's words as they came. */
#define FLOW_ARMY_SERVICE(name)                                                                    \
    bool flow_service_##name(flow_context *context, uint32_t row, uint32_t index,                  \
                             flow_value *values, uint32_t count)
FLOW_ARMY_SERVICE(affect);
FLOW_ARMY_SERVICE(query);
FLOW_ARMY_SERVICE(select);
FLOW_ARMY_SERVICE(fold);
FLOW_ARMY_SERVICE(drop);
FLOW_ARMY_SERVICE(request);
#undef FLOW_ARMY_SERVICE

extern const struct flow_bulk_services flow_scene_bulk;

/* For saves: a host's transaction by its name, a hash of what its records' words mean (names and
 * types, never numbers), and how many words they have. False past the last. */
bool flow_army_transaction(const flow_scene *scene, flow_transaction transaction,
                           flow_request_site *described);

#endif
