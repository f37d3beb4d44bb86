/* Making a blob again from its own lifted code. */
#ifndef RELIFT_H
#define RELIFT_H

#include "flow.h"

/* Lifts each variant of each routine, with `optimise` runs every pass, and schedules it. Aborts if
 * a routine is ever invalid. Works with options->allocator, and opens the result with `options`. */
flow_status relift(const flow_graph *graph, bool optimise, const flow_graph_options *options,
                   flow_graph **again, flow_error *error);

#endif
