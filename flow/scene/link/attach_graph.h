/* Attaching a graph: from its blob's tables to the scene's numbers and the prefab's columns. */
#ifndef FLOW_SCENE_LINK_ATTACH_GRAPH_H
#define FLOW_SCENE_LINK_ATTACH_GRAPH_H

#include "scene/core/scene.h"

flow_status flow_declare_graph(flow_scene *scene, flow_attachment *attachment);
flow_status flow_attach_graph(flow_scene *scene, flow_attachment *attachment);

#endif
