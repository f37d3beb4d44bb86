/* Native code during development: written out, compiled, cached and loaded. */
#ifndef FLOW_DRIVER_NATIVE_CACHE_H
#define FLOW_DRIVER_NATIVE_CACHE_H

#include "flow/graph.h"

/* Makes a graph that was just opened, and that nothing shares yet, run as native code. */
flow_status flow_build_native(flow_graph *graph, const flow_graph_options *options,
                              flow_error *error);

#endif
