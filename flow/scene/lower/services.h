/* Calling the scene. Appending a record, starting a timer and calling a host function are written
 * out, and fall back on their service; every other service is called through the context's table.
 */
#ifndef FLOW_SCENE_LOWER_SERVICES_H
#define FLOW_SCENE_LOWER_SERVICES_H

#include "scene/lower/habits.h"

/* The SERVICE at `place`, with its RESULTs. */
void flow_lower_service(flow_lowering *l, flow_routine_frame *frame, uint32_t place);
/* A GOSUB that is not inlined. */
void flow_lower_call_of(flow_lowering *l, const flow_op *op);
/* Takes a REPEAT's iterations from the budget. */
void flow_lower_charge(flow_lowering *l, const flow_op *op, flow_reg iterations);

/* Whether the host's code may run within it. */
bool flow_may_reach_host(const flow_op *op);

#endif
