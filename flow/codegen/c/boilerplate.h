/* What every file of generated C opens and closes with. */
#ifndef FLOW_CODEGEN_C_BOILERPLATE_H
#define FLOW_CODEGEN_C_BOILERPLATE_H

#include "base/buffer.h"

/* Forbids fused multiply-adds, quietens the compiler, and adds the lines of the carried headers. */
void flow_write_opening(flow_buffer *text, const char *const *carried, size_t count);
void flow_write_closing(flow_buffer *text);

#endif
