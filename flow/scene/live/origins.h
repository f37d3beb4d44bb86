/* The origins of repeating timers: which node of which prefab started each. Through them, the
 * timers that a reload or a restore carries follow their node's period. */
#ifndef FLOW_SCENE_LIVE_ORIGINS_H
#define FLOW_SCENE_LIVE_ORIGINS_H

#include "scene/live/periods.h"
#include "scene/timers/timers.h"

/* A place that starts repeating timers, as a save holds it. */
typedef struct flow_origin {
    uint64_t key; /* see flow_origin_key() */
    flow_formula formula;
} flow_origin;

typedef FLOW_ARRAY(flow_origin) flow_origins;

/* All of these return false when out of memory. This adds those of one behaviour in one prefab. */
bool flow_list_origins(const flow_allocator *allocator, const flow_attachment *attachment,
                       flow_origins *list);

/* Fill `before`, add each attachment that comes in, and then compare. */
typedef struct flow_period_edits {
    flow_origins before;
    flow_map known;      /* the keys in `before` */
    flow_map successors; /* from an old key to its new one */
    /* By new key. */
    flow_map periods;  /* units, or FLOW_WIRED_PERIOD */
    flow_map formulas; /* a set of keys mixed with hashes */
    flow_map rewired;  /* the period is worked out otherwise than it was */
    flow_map resumes;  /* the key of a `timer` node, by its prefab and code */
} flow_period_edits;

bool flow_add_edited_periods(const flow_allocator *allocator, flow_period_edits *edits,
                             const flow_attachment *attachment, flow_name former_behaviour);
bool flow_compare_periods(const flow_allocator *allocator, flow_period_edits *edits);
void flow_period_edits_free(const flow_allocator *allocator, flow_period_edits *edits);

/* Gives a timer what it goes on with after its next firing; a period of 0 makes that the last.
 * Returns false if it keeps a period that its node no longer gives. `code` is its new one. */
bool flow_follow_period(const flow_period_edits *edits, flow_prefab prefab, uint32_t code,
                        flow_repetition *repetition);

#endif
