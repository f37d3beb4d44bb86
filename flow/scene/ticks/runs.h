/* Choosing the rows that a tick takes in one call.
 *
 * A graph's tick does nothing in a row that has none of its switches on. So where many rows tick, a
 * run goes on through such rows, which costs less than stopping at each. */
#ifndef FLOW_SCENE_TICKS_RUNS_H
#define FLOW_SCENE_TICKS_RUNS_H

#include "scene/storage/table.h"

/* As flow_bitset_run() on the rows that tick. */
bool flow_next_run(const flow_attachment *attachment, flow_phase phase, uint32_t limit,
                   uint32_t *first, uint32_t *end);

#endif
