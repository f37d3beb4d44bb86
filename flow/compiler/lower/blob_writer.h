/* Filling the blob's tables, and joining them into one block. */
#ifndef FLOW_COMPILER_LOWER_BLOB_WRITER_H
#define FLOW_COMPILER_LOWER_BLOB_WRITER_H

#include "compiler/lower/compiler.h"

/* Takes NULL. */
flow_string flow_string_of(flow_compiler *c, const char *text);
flow_span flow_write_pins(flow_compiler *c, const flow_signature *signature);

/* How many outputs an impulse starts with. Those after them are worked out when they are read. */
static inline uint32_t flow_given_outputs(const flow_node *node) {
    uint32_t count = node->outputs.count;
    while (count && node->outputs.items[count - 1].alias) count--;
    return count;
}

/* Those outputs, after a bool if `flagged`. */
flow_signature flow_outputs_signature(flow_compiler *c, const flow_node *node, bool flagged);
/* The inputs from `first` on that are given and evaluated beforehand, up to FLOW_MAX_PINS. */
flow_signature flow_inputs_signature(flow_compiler *c, const flow_node *node, uint32_t first);
flow_blob_site flow_site_of(flow_compiler *c, const flow_node *node, const char *event,
                            const flow_signature *pins);

/* Sorts and numbers the declarations, and gives properties, variables and effects their fields. */
void flow_table_declarations(flow_compiler *c);
/* Numbers the fields that are not dropped. */
void flow_table_fields(flow_compiler *c);
/* What only tracing and reading need. It comes last, so that stripping moves nothing else. */
void flow_table_traces(flow_compiler *c);
/* The finished blob, in the work's arena. */
const flow_blob *flow_assemble(flow_compiler *c);

#endif
