/* The requests by which the editor acts on a scene, as a game would. */
#ifndef FLOW_DEBUG_INPUTS_H
#define FLOW_DEBUG_INPUTS_H

#include "debug/debugger.h"

flow_status flow_command_set(flow_debugger *d, flow_debug_request *request);
flow_status flow_command_send(flow_debugger *d, flow_debug_request *request);
/* A failure of the graphs is theirs and not the request's, so it goes to the log. */
void flow_log_failure(flow_debugger *d, flow_status status);

#endif
