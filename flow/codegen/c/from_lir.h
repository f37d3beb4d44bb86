/* The C back end for linked code: from a low-level function to a C function in the terms of
 * linked_prelude.h. */
#ifndef FLOW_CODEGEN_C_FROM_LIR_H
#define FLOW_CODEGEN_C_FROM_LIR_H

#include "base/buffer.h"
#include "lir/lir.h"

/* `name` is an identifier. Every argument and the result are words, as the 64-bit calling
 * conventions pass pointers and smaller integers too. */
void flow_write_lir_function(const flow_lir *f, const char *name, flow_buffer *text);

#endif
