/* The debugger's log, of which the editor reads what is new, and the texts that it keeps. */
#ifndef FLOW_DEBUG_LOG_H
#define FLOW_DEBUG_LOG_H

#include "debug/debugger.h"

/* The empty text of a new entry, or NULL if the entry is not wanted. `kind` must be a literal. */
flow_buffer *flow_debug_log_entry(flow_debugger *d, const char *kind, flow_entity self);
void flow_debug_log(flow_debugger *d, const char *kind, flow_entity self, const char *format, ...)
    FLOW_PRINTF(4, 5);
/* Leaves out an error that repeats the last entry. */
void flow_debug_log_error(flow_debugger *d, flow_entity self, const char *text);
/* A flow_dropped_fn, whose `user` is the debugger. */
void flow_debug_log_dropped(void *user, const char *what);
void flow_write_log(const flow_debugger *d, flow_buffer *json, uint64_t since);

/* A copy that lasts as long as the debugger, and is made once. */
const char *flow_debugger_text(flow_debugger *d, const char *text);
/* Likewise, so that two for one node are the same pointer. */
const flow_node_name *flow_node_name_of(flow_debugger *d, const char *behaviour, const char *node);

#endif
