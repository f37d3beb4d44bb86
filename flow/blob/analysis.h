/* Working out from a tick's code whether the order among its rows can matter. */
#ifndef FLOW_BLOB_ANALYSIS_H
#define FLOW_BLOB_ANALYSIS_H

#include "base/memory.h"
#include "blob/blob.h"

/* Why a tick is not independent or, from FLOW_REPEATS on, why an independent one is not batched. */
typedef enum flow_obstacle {
    FLOW_NO_OBSTACLE,
    FLOW_ACTS_IN_TURN,
    FLOW_READS_WHAT_IT_WRITES,
    FLOW_DEFERS_TOO_MUCH,
    FLOW_DESTROYS_ANOTHER,
    FLOW_SEES_ITS_DEATHS,
    FLOW_REPEATS,
    FLOW_LOOPS_IN_ORDER,
    FLOW_CALLS_ROUTINE,
    FLOW_READS_OUT_OF_SCOPE,
    FLOW_TOO_WIDE
} flow_obstacle;

/* How one variant of a tick can be run. It is worked out from the code, never taken on trust. */
typedef struct flow_tick_plan {
    /* No row can tell whether another has run, so rows may be spread over threads as long as
     * DEFERRED services are replayed in order. Otherwise the scene calls the entry row by row. */
    bool independent;
    bool local;              /* it only reads and writes its own row */
    bool charges;            /* it can spend budget */
    bool seeks;              /* it asks for the nearest, which can too if there are many members */
    bool draws;              /* it uses the row's random stream */
    bool searches;           /* it asks something that suits a bulk call */
    bool destroys;           /* it may destroy its own entity */
    bool batched;            /* `run` is the batched executor */
    uint32_t deferred_calls; /* at most, for one row of an independent tick */
    uint32_t deferred_words; /* in all of those calls */
    /* A bit, modulo 64, for each query that it asks. If it `destroys`, it is independent only in a
     * prefab that none of these takes in, which the scene must see to. */
    uint64_t queries;
    flow_range_fn run; /* if independent */
    const void *data;
    flow_obstacle obstacle;
    uint32_t culprit; /* the instruction that is the obstacle */
} flow_tick_plan;

/* Fills a plan for a tick that the blob has, all but what an executor adds: `batched`, `run` and
 * `data`. `own_cells` is the verifier's. False if out of memory. */
bool flow_analyse_tick(const flow_blob *blob, const uint32_t *own_cells, flow_phase phase,
                       flow_variant variant, flow_allocator allocator, flow_tick_plan *plan);

#endif
