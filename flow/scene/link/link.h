/* Putting a table that has been built into the scene. Only what the table touches is worked out
 * again. Nothing allocates here, so a change of the scene can be committed by it. */
#ifndef FLOW_SCENE_LINK_LINK_H
#define FLOW_SCENE_LINK_LINK_H

#include "scene/core/scene.h"

/* The scene's `tables` must have room. */
void flow_link_new(flow_scene *scene, flow_table *table);
/* Returns the table that the prefab had. */
flow_table *flow_link_instead(flow_scene *scene, flow_table *table);

#endif
