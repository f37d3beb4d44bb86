/* The IR as text for people. A value is named by its kind and its place, as in n3. */
#ifndef FLOW_IR_DUMP_H
#define FLOW_IR_DUMP_H

#include "blob/dump.h"
#include "ir/ir.h"

/* A routine whose context is that of the dump's blob. */
void flow_dump_ir(flow_dump *dump, const flow_ir_context *c, const flow_ir *ir);

/* Adds all of a verified blob to `text`, whose allocator it uses: each routine lifted, and then as
 * it runs. `own_cells` is the verifier's. `text` fails if memory runs out. */
void flow_dump_blob(const flow_blob *blob, const uint32_t *own_cells, flow_variant variant,
                    flow_buffer *text);

#endif
