/* Probes in place of handlers' entries and of bound functions. An executor reaches those through
 * pointers, so it is timed without knowing. */
#ifndef FLOW_SCENE_TIMING_CALL_PROBES_H
#define FLOW_SCENE_TIMING_CALL_PROBES_H

#include "scene/timing/parts.h"

/* Each puts probes wherever there are none, or takes them all out. Putting them in is false when
 * out of memory, and leaves some out. The first returns with the table's routes out of date. */
bool flow_probe_handlers(flow_time_profile *profile, flow_table *table, bool on);
bool flow_probe_functions(flow_time_profile *profile, bool on);

/* See flow_stopwatch. */
uint32_t *flow_countdown_of(const flow_entry *entry);

#endif
