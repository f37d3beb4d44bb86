/* Working out again all that follows from the scene's tables and listeners. */
#ifndef FLOW_SCENE_LINK_ROUTES_H
#define FLOW_SCENE_LINK_ROUTES_H

#include "scene/core/scene.h"

/* Works out again all that follows from the set of tables. It cannot fail. */
void flow_link(flow_scene *scene);

/* Chooses each graph's variant and routes its events. */
void flow_choose_variants(flow_scene *scene);
void flow_route_event(flow_scene *scene, flow_event event);
void flow_route_table(flow_scene *scene, flow_table *table);

/* From now on indexes hear of stores to the property. A graph that is running at this moment
 * does not report those of its present impulse. */
void flow_index_property(flow_scene *scene, flow_property property);

/* Some of its cells have left their records. */
void flow_layout_changed(flow_scene *scene, flow_table *table);

#endif
