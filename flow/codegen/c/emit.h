/* A verified blob as C. */
#ifndef FLOW_CODEGEN_C_EMIT_H
#define FLOW_CODEGEN_C_EMIT_H

#include "base/buffer.h"
#include "blob/analysis.h"

/* Adds the whole file to `text`, whose allocator it uses, and which fails if memory runs out.
 * `ticks` is by phase, and `symbol` is a C identifier. */
void flow_emit_c(const flow_blob *blob, const flow_tick_plan (*ticks)[FLOW_VARIANT_COUNT],
                 const char *symbol, flow_buffer *text);

/* flow_native_NAME, in `symbol`. */
void flow_default_symbol(const flow_blob *blob, flow_buffer *symbol);
/* Up to `most` bytes of the name, with only what an identifier may hold. */
void flow_write_identifier(flow_buffer *text, const char *name, size_t most);
/* About as many of the text, as it may stand in a comment or a string. */
void flow_write_text(flow_buffer *text, const char *string, size_t most);

#endif
