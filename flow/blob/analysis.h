/* Working out from a tick's code whether the order among its rows can matter. */
#ifndef FLOW_BLOB_ANALYSIS_H
#define FLOW_BLOB_ANALYSIS_H

#include "vm/graph.h"

/* Fills a plan for a tick that the graph has, all but `run` and `data`. False if out of memory. */
bool flow_analyse_tick(const flow_graph *graph, flow_phase phase, flow_variant variant,
                       flow_tick_plan *plan);

#endif
