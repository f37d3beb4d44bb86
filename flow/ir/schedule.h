/* From a routine to what a blob holds of it. */
#ifndef FLOW_IR_SCHEDULE_H
#define FLOW_IR_SCHEDULE_H

#include "ir/regalloc.h"

/* Takes the traced variant. Appends the watched one to `code`, with the marks and edits that give
 * the other two. The routine's name is left for the caller. */
flow_blob_routine flow_schedule(flow_ir_context *c, const flow_ir *ir, flow_ir_code *code);

#endif
