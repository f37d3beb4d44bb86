/* Breakpoints and steps. */
#ifndef FLOW_DEBUG_BREAKPOINTS_H
#define FLOW_DEBUG_BREAKPOINTS_H

#include "debug/condition.h"

struct flow_counted_graph;

typedef struct flow_breakpoint {
    flow_debugger *debugger;
    const flow_node_name *name; /* or else the next */
    const char *property_name;
    uint64_t entity; /* 0 for any */
    const flow_comparison_term *condition;
    flow_property property; /* 0 while the scene has none of that name */
    flow_listener listener; /* for the game's writes; only the first for a property has one */
} flow_breakpoint;

flow_status flow_command_breakpoints(flow_debugger *d, flow_debug_request *request);
flow_status flow_command_pause(flow_debugger *d, flow_debug_request *request);
flow_status flow_command_step(flow_debugger *d, flow_debug_request *request);
flow_status flow_command_continue(flow_debugger *d, flow_debug_request *request);

/* Sets `has_breakpoint` in the graph's tallies. */
void flow_mark_breakpoints(const flow_debugger *d, struct flow_counted_graph *counted);
/* Finds the breakpoints' properties in the scene, and lets go of them. */
void flow_watch_breakpoints(flow_debugger *d);
void flow_unwatch_breakpoints(flow_debugger *d);
/* Whether a breakpoint listens to the property's changes. */
bool flow_is_watched(const flow_debugger *d, flow_property property);

/* Each stops if a breakpoint or a step says so. `name` is NULL for a write by the game. */
void flow_reach_node(flow_debugger *d, const flow_node_name *name, const flow_blob *blob,
                     uint32_t site, flow_entity self, const flow_value *values);
void flow_reach_write(flow_debugger *d, const flow_node_name *name, flow_entity self,
                      flow_entity entity, flow_property property, const flow_value *value);

#endif
