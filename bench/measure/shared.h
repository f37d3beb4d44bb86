/* Behaviours that `setup` makes for all contenders, and what is left of a frame without them. */
#ifndef BENCH_SHARED_H
#define BENCH_SHARED_H

#include "measure/scenario.h"

/* After the timed rounds. If graphs and Lua on the bindings ran and share behaviours, gives the
 * description `shared`, and those contenders `shared_share` and `compared`. */
void shared_measure(scenario *opened);

#endif
