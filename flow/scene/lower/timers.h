/* Starting a timer of a constant delay, which joins that delay's open group.
 *
 * A burst that does nothing else to timers keeps a cursor into the group, and brings the group's
 * and the scene's counts up to date only when it returns that. */
#ifndef FLOW_SCENE_LOWER_TIMERS_H
#define FLOW_SCENE_LOWER_TIMERS_H

#include "scene/lower/lowering.h"

bool flow_may_join_group(const flow_lowering *l, const flow_op *op);

/* As flow_open_timer(): writes a record's head and entity and returns where it lies, or else goes
 * to `apart`. With a cursor, that is still to be moved on. */
flow_address flow_lower_timer_record(flow_lowering *l, const flow_op *op, flow_label apart);

/* Before a loop over a routine that queues nothing: sets l->cursor, if the routine suits one. */
void flow_begin_cursor(flow_lowering *l, const flow_ir *ir);
/* After that loop; and before and after the service, which may open another group. */
void flow_return_cursor(flow_lowering *l);
void flow_take_cursor(flow_lowering *l);

#endif
