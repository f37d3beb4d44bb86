/* Asking for the cells that later records will need. A wrong guess at a branch stops the processor
 * from looking ahead by itself. Every address here is a guess, and none is read. */
#ifndef FLOW_SCENE_LOWER_PREFETCH_H
#define FLOW_SCENE_LOWER_PREFETCH_H

#include "scene/lower/lowering.h"

enum { FLOW_FAR_AHEAD = 6, FLOW_NEAR_AHEAD = 3 }; /* records */
enum { FLOW_MOST_PREFETCHES = 6 };

/* Asks for the cells that the routine uses in that row. */
void flow_prefetch_row(flow_lowering *l, const flow_ir *ir, flow_reg row);
/* Likewise of the entity whose handle lies there, if that is among those in order. */
void flow_prefetch_in_order(flow_lowering *l, const flow_ir *ir, flow_address handle);

/* For a loop over records whose entities are in order. Each line that a record needs lies at an
 * `origin` plus a `stride` times one of its words, which is a handle. */
typedef struct flow_prefetches {
    struct {
        flow_reg origin, stride;
        uint32_t word;
    } lines[FLOW_MOST_PREFETCHES];
    uint32_t count;
    uint32_t slot_word; /* a handle of which only the slot can be asked for, or 0 */
} flow_prefetches;

/* Before the loop. It takes in the first property that the routine reads of an argument. */
flow_prefetches flow_plan_prefetches(flow_lowering *l, const flow_ir *ir);
void flow_prefetch_record(flow_lowering *l, const flow_prefetches *plan, flow_address record);

/* For entities in any order: the slots that one record needs, and the rows for an earlier one. */
void flow_prefetch_scattered(flow_lowering *l, const flow_ir *ir, flow_address far,
                             flow_address near);

#endif
