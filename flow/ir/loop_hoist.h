/* Making loops cheaper. */
#ifndef FLOW_IR_LOOP_HOIST_H
#define FLOW_IR_LOOP_HOIST_H

#include "ir/ir.h"

/* Hoists what loops do not change. For each query that is not settled, it also hands the loop's
 * tests to the scene's indexes, and updates the query to match: do that once only. */
flow_ir flow_plan_loops(flow_ir_context *c, const flow_ir *ir);

#endif
