/* The periods that a graph gives to repeating timers, read off its code, so that timers which are
 * running can follow an edit. */
#ifndef FLOW_SCENE_LIVE_PERIODS_H
#define FLOW_SCENE_LIVE_PERIODS_H

#include "scene/storage/table.h"

#define FLOW_WIRED_PERIOD UINT64_MAX /* worked out when the timer starts */

/* One place that starts a repeating timer. */
typedef struct flow_period {
    bool of_event;  /* a `schedule` node's, not a `timer` node's */
    uint32_t index; /* in the blob's events or resumes */
    uint64_t units;
} flow_period;

/* Steps through them. Set `blob` and zero the rest. */
typedef struct flow_periods {
    const flow_blob *blob;
    uint32_t routine, instruction;
} flow_periods;

bool flow_next_period(flow_periods *periods, flow_period *period);

/* Adds each wired period of `blob` to `wires`, as a hash of its timer's name and of how it is
 * worked out. Unless `gone` is NULL, `wires` holds another blob's instead, and `gone` hears of each
 * that is not among them. Returns false when out of memory. */
bool flow_compare_wires(const flow_allocator *allocator, const flow_blob *blob, flow_map *wires,
                        void (*gone)(void *user, const flow_period *period), void *user);

#endif
