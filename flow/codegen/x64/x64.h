/* The x86-64 back end: from a low-level function to machine code for a processor with AVX2 and
 * BMI2. The code runs wherever it is copied to, if that is aligned to 32 as its buffer's start is
 * taken to be. */
#ifndef FLOW_CODEGEN_X64_X64_H
#define FLOW_CODEGEN_X64_X64_H

#include "lir/lir.h"

typedef enum flow_convention { FLOW_SYSTEM_V, FLOW_WINDOWS } flow_convention;

typedef FLOW_ARRAY(uint8_t) flow_machine_code;

/* A frame of less than a page needs no stack probes. */
enum { FLOW_LARGEST_FRAME = 4000 };

/* Appends the function's constants and then its code, which starts at `*entry`. It fails with
 * FLOW_ERROR_MEMORY, or with FLOW_ERROR_LIMIT if the frame would be too large, and then adds
 * nothing. */
flow_status flow_x64_compile(const flow_lir *f, flow_convention convention, flow_machine_code *code,
                             uint32_t *entry);

#endif
