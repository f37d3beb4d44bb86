/* Replacing a graph in a running scene. */
#ifndef FLOW_SCENE_LIVE_HOT_RELOAD_H
#define FLOW_SCENE_LIVE_HOT_RELOAD_H

#include "scene/core/scene.h"

/* Whether some prefab lists the graph. */
bool flow_runs_graph(const flow_scene *scene, const flow_graph *graph);

#endif
