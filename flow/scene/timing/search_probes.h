/* A table of services whose searches are counted and timed. */
#ifndef FLOW_SCENE_TIMING_SEARCH_PROBES_H
#define FLOW_SCENE_TIMING_SEARCH_PROBES_H

#include "scene/core/stopwatch.h"
#include "scene/timing/parts.h"

/* Fills the profile's `services` from its `plain` ones. */
void flow_probe_services(flow_time_profile *profile);

/* Fills in the parts of a graph's searches. False when out of memory. */
bool flow_name_searches(flow_time_profile *profile, const flow_attachment *attachment,
                        flow_part **searches);

/* See flow_stopwatch. */
bool flow_allows_scan(const flow_context *context, uint32_t query, uint32_t members);
bool flow_time_loops(const flow_context *context, uint32_t query, uint32_t rows, flow_loops_fn run,
                     void *user);

#endif
