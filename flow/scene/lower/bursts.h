/* The functions that run a row of records. */
#ifndef FLOW_SCENE_LOWER_BURSTS_H
#define FLOW_SCENE_LOWER_BURSTS_H

#include "scene/lower/lowering.h"

/* A flow_burst_fn. It is given the same data as the routine's entry, so its own imports come after
 * that one's. */
void flow_lower_burst(flow_lowering *l, uint32_t routine, uint32_t entry_imports);

/* Sets l->row for l->self and goes to `found`, or else to `stop` if that is not an entity of
 * the attachment's prefab. */
void flow_find_own_row(flow_lowering *l, flow_label found, flow_label stop);
/* Delivers what an impulse has queued, and goes to `stop` if no more records may follow. */
void flow_lower_drain(flow_lowering *l, flow_label stop);

#endif
