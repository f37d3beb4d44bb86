/* The periods that a graph gives to repeating timers, read off its code, so that timers which are
 * running can follow an edit. */
#ifndef FLOW_SCENE_LIVE_PERIODS_H
#define FLOW_SCENE_LIVE_PERIODS_H

#include "scene/storage/table.h"

#define FLOW_WIRED_PERIOD UINT64_MAX /* worked out when the timer starts */

/* A hash of how a period is worked out: with the nodes that it reads under their present ids, and
 * under their former ones. All constants are 0. */
typedef struct flow_formula {
    uint64_t hashes[2];
} flow_formula;

/* One place that starts a repeating timer. A node has several if its code was copied. */
typedef struct flow_period {
    uint32_t resume;    /* a `timer` node's, in the blob's table; FLOW_NONE for a `schedule` */
    uint64_t node, was; /* hashes of the node's id and former id */
    uint64_t units;     /* or FLOW_WIRED_PERIOD */
    flow_formula formula;
} flow_period;

/* Calls `visit` for each. Returns false if that does, or when out of memory. */
bool flow_each_period(const flow_allocator *allocator, const flow_blob *blob,
                      bool (*visit)(void *user, const flow_period *period), void *user);

#endif
