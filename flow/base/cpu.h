/* What the processor can do. */
#ifndef FLOW_BASE_CPU_H
#define FLOW_BASE_CPU_H

#include <stdbool.h>

/* Whether the environment's FLOW_PORTABLE is set, and neither empty nor 0. */
bool flow_cpu_is_disregarded(void);
/* Whether to run code for AVX2, BMI2 and FMA: the processor has all three, and is not disregarded.
 */
bool flow_cpu_has_avx2(void);

#endif
