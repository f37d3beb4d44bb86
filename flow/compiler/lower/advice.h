/* Warnings about speed, which only the planned code can show. */
#ifndef FLOW_COMPILER_LOWER_ADVICE_H
#define FLOW_COMPILER_LOWER_ADVICE_H

#include "compiler/lower/compiler.h"

/* Warns of each loop and aggregate that a tick reaches and that no index can answer. It runs once
 * loops are planned, while routines still have the numbers that they were made with. */
void flow_advise(flow_compiler *c);

#endif
