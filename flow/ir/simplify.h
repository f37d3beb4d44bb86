/* Constant folding, common subexpressions and store forwarding. */
#ifndef FLOW_IR_SIMPLIFY_H
#define FLOW_IR_SIMPLIFY_H

#include "ir/ir.h"

flow_ir flow_simplify(flow_ir_context *c, const flow_ir *ir);

#endif
