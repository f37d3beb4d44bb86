/* Dead code elimination. */
#ifndef FLOW_IR_DEAD_CODE_H
#define FLOW_IR_DEAD_CODE_H

#include "ir/ir.h"

/* Removes what has no effect, and the services that `variant` does not call. */
flow_ir flow_prune(flow_ir_context *c, const flow_ir *ir, flow_variant variant);

#endif
