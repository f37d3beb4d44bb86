/* The requests that only read: what the editor shows of a scene. */
#ifndef FLOW_DEBUG_LOOK_H
#define FLOW_DEBUG_LOOK_H

#include "debug/debugger.h"

flow_status flow_command_look(flow_debugger *d, flow_debug_request *request);
flow_status flow_command_entities(flow_debugger *d, flow_debug_request *request);

#endif
