/* The log, the trace and the profile. */
#ifndef FLOW_SCENE_LIVE_TRACE_H
#define FLOW_SCENE_LIVE_TRACE_H

#include "base/buffer.h"
#include "scene/core/scene.h"

FLOW_SERVICE(log);
FLOW_SERVICE(trace);

/* As the log shows it. */
void flow_print_value(const flow_scene *scene, flow_buffer *text, flow_type type,
                      const flow_value *value);
/* IDLE. Graphs run traced while the scene has one. Taking it away, with NULL, cannot fail. */
flow_status flow_set_observer(flow_scene *scene, struct flow_observer *observer);

#endif
