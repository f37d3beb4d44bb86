/* Joining chains of operations. */
#ifndef FLOW_IR_FUSE_H
#define FLOW_IR_FUSE_H

#include "ir/ir.h"

/* It comes last, since other passes do not look inside the operations that it makes. */
flow_ir flow_fuse(flow_ir_context *c, const flow_ir *ir);

#endif
