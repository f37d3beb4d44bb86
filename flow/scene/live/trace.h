/* The log, the trace and the profile. */
#ifndef FLOW_SCENE_LIVE_TRACE_H
#define FLOW_SCENE_LIVE_TRACE_H

#include "scene/core/scene.h"

FLOW_SERVICE(log);
FLOW_SERVICE(trace);

#endif
