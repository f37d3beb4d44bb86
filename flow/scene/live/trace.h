/* The log, the trace and the profile. */
#ifndef FLOW_SCENE_LIVE_TRACE_H
#define FLOW_SCENE_LIVE_TRACE_H

#include "scene/lists/text.h"

FLOW_SERVICE(log);
FLOW_SERVICE(trace);

/* IDLE. Graphs run traced while the scene has one. Taking it away, with NULL, cannot fail. */
flow_status flow_set_observer(flow_scene *scene, struct flow_observer *observer);

#endif
