/* What the processor can do. */
#ifndef FLOW_BASE_CPU_H
#define FLOW_BASE_CPU_H

#include <stdbool.h>

/* Whether to run code for AVX2 and BMI2: the processor has both, and the environment's
 * FLOW_PORTABLE is unset, empty or 0. */
bool flow_cpu_has_avx2(void);

#endif
