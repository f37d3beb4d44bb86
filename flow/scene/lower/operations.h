/* Operations. The common ones are written out, and any other is a call of its C function. */
#ifndef FLOW_SCENE_LOWER_OPERATIONS_H
#define FLOW_SCENE_LOWER_OPERATIONS_H

#include "scene/lower/lowering.h"

bool flow_is_written_out(flow_code code);
flow_reg flow_lower_operation(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op);
/* The test that a bool is true: the comparison that made it, where there is one. */
flow_lir_test flow_lower_test(flow_lowering *l, const flow_routine_frame *frame,
                              flow_ref condition);
/* Draws from a random stream, and replaces it with its next state. */
flow_reg flow_lower_draw(flow_lir *f, flow_reg *stream);

#endif
