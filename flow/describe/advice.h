/* The faults that only compiling finds, and advice from the compiled graph. */
#ifndef FLOW_DESCRIBE_ADVICE_H
#define FLOW_DESCRIBE_ADVICE_H

#include "describe/description.h"

/* Adds them to the log, if that has no fault yet. */
void flow_compile_for_advice(flow_description *d);

#endif
