/* A handler that returns to the host where it would call a host function: see flow/pauses.h. */
#ifndef FLOW_SCENE_LOWER_PAUSES_H
#define FLOW_SCENE_LOWER_PAUSES_H

#include "flow/pauses.h"
#include "scene/lower/lowering.h"

/* A pause's `state`: its handler has failed or ended, has come to a function that has no token, or
 * else waits with that token. A function's entry holds its token less FLOW_HANDLER_CALLS. */
enum { FLOW_HANDLER_FAILED, FLOW_HANDLER_ENDED, FLOW_HANDLER_CALLS };
_Static_assert(FLOW_HANDLER_CALLS == (int)FLOW_SEND_UNFINISHED, "at a call it returns its state");

/* A pause's `step` is 0 at the start. At a call it has the node above these bits, and the call's
 * number in them. */
enum { FLOW_STEP_BITS = 5 };

/* It goes on from the pause's `step`, and reads `args` only at the start. It returns what
 * flow_resume_send() does, and so ends the scene's call too if flow_is_finished(). */
typedef int32_t (*flow_pausing_fn)(flow_scene *scene, flow_pause *pause, const flow_value *args);

/* Whether the routine neither calls another nor gives the host a turn. */
bool flow_keeps_to_itself(flow_lowering *l, uint32_t routine);

/* As a flow_pausing_fn. It is declined if it reaches the host in any other way. */
void flow_lower_pausing(flow_lowering *l, uint32_t routine);

/* In that, a CALL with so many results. Returns the address of those. */
flow_reg flow_lower_pause(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                          uint32_t results);

/* Where that code finds itself stale. The interpreter cannot pause, so only flow_finish_send() may
 * hand over to it, and this returns to any other caller. */
void flow_lower_stale_pause(flow_lowering *l);

#endif
