/* Lifting a verified blob's code back into the IR. */
#ifndef FLOW_IR_FROM_BLOB_H
#define FLOW_IR_FROM_BLOB_H

#include "ir/ir.h"

typedef struct flow_lifter {
    flow_ir_context context; /* its fields, properties and queries are numbered as the blob's */
    const flow_blob *blob;
    uint32_t *slots, *remote_slots; /* [cell], [remote cell] */
} flow_lifter;

/* `own_cells` is the verifier's. */
flow_lifter flow_lifter_new(flow_work *work, const flow_blob *blob, const uint32_t *own_cells);

/* One variant of a routine, in scratch memory, in time linear in its size.
 *
 * The blob is an open graph's, which for the traced variant has been through flow_graph_trace().
 * The routine is always valid. Compiled code means the same as before. Forged code may not: a
 * register that is read where its last value is out of scope gives the value in the blob's table,
 * and no register carries a value round a loop. */
flow_ir flow_lift(flow_lifter *lifter, uint32_t routine, flow_variant variant);

#endif
