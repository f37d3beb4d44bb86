/* Adding columns to a table that is being laid out, each under the label that saves know it by. */
#ifndef FLOW_SCENE_LINK_COLUMNS_H
#define FLOW_SCENE_LINK_COLUMNS_H

#include "scene/core/scene.h"

/* The pieces joined, in the table's arena; NULL when out of memory. The last piece is NULL. */
const char *flow_join(flow_table *table, const char *piece, ...);

/* What saves know a piece of state by, as in `trap: state "first.done"`. */
const char *flow_state_label(flow_table *table, const char *behaviour, const char *kind,
                             const char *name);

/* Each gives the first column, or 0 when out of memory. The last two add none if it is there. */
uint32_t flow_add_column(flow_table *table, const char *label, flow_type type,
                         const flow_value *initial);

uint32_t flow_add_property(flow_scene *scene, flow_table *table, flow_property property,
                           const flow_value *initial);

uint32_t flow_add_effect(flow_scene *scene, flow_table *table, flow_effect effect,
                         const flow_value *initial);

#endif
