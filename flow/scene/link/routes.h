/* Which variant of each graph runs, and the route of each event to each prefab that handles it. */
#ifndef FLOW_SCENE_LINK_ROUTES_H
#define FLOW_SCENE_LINK_ROUTES_H

#include "scene/core/scene.h"

/* Gives a new event routes that lead to nobody. Free them even if this fails. */
bool flow_routes_open(flow_scene *scene, flow_event_entry *event);
void flow_routes_free(flow_scene *scene, flow_event_entry *event);
/* Makes room for the routes of a table that is being built. Nothing below allocates. */
bool flow_reserve_routes(flow_scene *scene, const flow_table *table);

/* Routes the table's events and resumes. */
void flow_route_table(flow_scene *scene, flow_table *table);
/* Routes the events that `table` handles, by the table that its prefab has now. */
void flow_route_handled(flow_scene *scene, const flow_table *table);

/* Chooses each graph's variant and routes its events: in one table, or in all. */
void flow_choose_table_variants(flow_scene *scene, flow_table *table);
void flow_choose_variants(flow_scene *scene);

static inline bool flow_is_heard(const flow_subscribers *subscribers) {
    return subscribers->subscribers || subscribers->listeners.count;
}

/* After flow_is_heard() has changed for an event or a property's changes. */
void flow_hearers_changed(flow_scene *scene, uint32_t code);

/* From now on indexes hear of stores to the property. A graph that is running at this moment
 * does not report those of its present impulse. */
void flow_index_property(flow_scene *scene, flow_property property);

/* After some of the table's cells have left its records. */
void flow_layout_changed(flow_scene *scene, flow_table *table);

#endif
