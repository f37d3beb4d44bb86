/* The rules of the low-level IR. Only with FLOW_ASSERTIONS. */
#ifndef FLOW_LIR_VALIDATE_H
#define FLOW_LIR_VALIDATE_H

#include "lir/lir.h"

/* Which of them the function breaks, or NULL. */
const char *flow_lir_fault(const flow_lir *f);

#endif
