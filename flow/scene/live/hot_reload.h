/* What the watcher needs of hot reload. */
#ifndef FLOW_SCENE_LIVE_HOT_RELOAD_H
#define FLOW_SCENE_LIVE_HOT_RELOAD_H

#include "scene/core/scene.h"

/* As flow_reload(), for any version of the graph, and even if no prefab runs it yet. */
flow_status flow_follow_edit(flow_scene *scene, flow_graph *graph, flow_graph *edited,
                             flow_dropped_fn dropped, void *user);

#endif
