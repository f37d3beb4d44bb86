/* Counts, times and last values at each trace point, and the events that nothing handled. */
#ifndef FLOW_DEBUG_COUNTS_H
#define FLOW_DEBUG_COUNTS_H

#include "debug/debugger.h"

/* One of a blob's traces. */
typedef struct flow_node_tally {
    const flow_node_name *name;
    uint64_t count, turn; /* the debugger's, when it was last reached */
    flow_entity self;     /* that reached it then */
    double nanoseconds;
    uint32_t values, words; /* among the graph's */
    bool has_breakpoint;
    bool is_printed; /* it has a list or a text, which may be freed before anyone looks */
} flow_node_tally;

typedef struct flow_counted_graph {
    flow_graph *graph; /* held */
    bool runs;
    const flow_node_name **names; /* by the blob's nodes */
    flow_buffer *printed;         /* by the tallies: for those, their last values as JSON */
    size_t size;                  /* of the tallies and the values, which follow them */
    flow_node_tally tallies[];
} flow_counted_graph;

typedef struct flow_unhandled {
    flow_event event;
    flow_prefab prefab;
    uint64_t count, entity; /* the last */
} flow_unhandled;

/* While the scene is idle: takes in its new graphs, forgets its old ones, and tells the editor. */
void flow_follow_scene(flow_debugger *d);
/* NULL when out of memory. */
flow_counted_graph *flow_counted_graph_of(flow_debugger *d, const flow_attachment *attachment);
flow_node_tally *flow_count_site(flow_debugger *d, const flow_context *context, uint32_t site,
                                 flow_entity self, const flow_value *values);
/* An output of a node that starts impulses, as it was when it last did, if that was for `self`.
 * Gives the type, or 0. */
flow_type flow_last_output(const flow_debugger *d, const char *behaviour, const char *name,
                           flow_entity self, flow_value *value);
/* Now and then, starts to time what follows up to the next trace point. */
void flow_begin_sample(flow_debugger *d);
bool flow_count_unhandled(flow_context *context, uint32_t row, const flow_value *args,
                          const void *event);
void flow_reset_counts(flow_debugger *d);
flow_status flow_command_focus(flow_debugger *d, flow_debug_request *request);

/* For a rewind. The second needs the debugger's `edition` to be what it was at the first. */
void flow_save_counts(const flow_debugger *d, flow_buffer *bytes);
void flow_restore_counts(flow_debugger *d, const char *bytes);

/* "nodes" and "unhandled" of a look. */
void flow_write_counts(const flow_debugger *d, flow_buffer *json, const char *behaviour);
void flow_counts_free(flow_debugger *d);

#endif
