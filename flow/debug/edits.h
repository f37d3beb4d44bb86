/* Graphs that the editor sends. */
#ifndef FLOW_DEBUG_EDITS_H
#define FLOW_DEBUG_EDITS_H

#include "debug/debugger.h"

/* Both are held. */
typedef struct flow_edit {
    flow_graph *running, *edited;
} flow_edit;

/* Opens a blob that is written in hexadecimal. */
flow_status flow_open_sent_graph(flow_debug_request *request, const flow_item *digits,
                                 const flow_graph_options *options, flow_graph **graph);
flow_status flow_command_reload(flow_debugger *d, flow_debug_request *request);
void flow_apply_edits(flow_debugger *d);
void flow_edits_free(flow_debugger *d);

#endif
