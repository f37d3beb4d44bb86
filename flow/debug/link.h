/* Taking requests from the link, and answering them. editor/protocol.md lists them. */
#ifndef FLOW_DEBUG_LINK_H
#define FLOW_DEBUG_LINK_H

#include "debug/debugger.h"

/* NULL when out of memory. A line that is no JSON gives a request with an empty body. */
flow_debug_request *flow_request_new(flow_debugger *d, const char *line);
void flow_request_free(flow_debugger *d, flow_debug_request *request);

/* While the scene is idle: answers what waits, and what comes within so many seconds. */
void flow_answer_requests(flow_debugger *d, double seconds);
/* While graphs run: answers what has come, if the editor has been left waiting for long. */
void flow_answer_if_overdue(flow_debugger *d);
/* Stands still and answers, until the editor says to go on. */
void flow_stop_at(flow_debugger *d, const flow_moment *moment);
/* Sends the text and frees it. */
void flow_link_send(flow_debugger *d, flow_buffer *json);
void flow_link_close(flow_debugger *d);

#endif
