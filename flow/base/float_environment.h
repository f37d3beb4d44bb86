/* The floating-point environment that Flow computes in: rounding to nearest, subnormal numbers
 * kept, and no traps. A host's may differ, and would then change results or end the process. */
#ifndef FLOW_BASE_FLOAT_ENVIRONMENT_H
#define FLOW_BASE_FLOAT_ENVIRONMENT_H

#include "base/attributes.h"

#include <stdbool.h>

enum { FLOW_DEFAULT_MXCSR = 0x1F80, FLOW_MXCSR_FLAGS = 0x3F }; /* on x86-64 */

#if defined(__GNUC__) && defined(__x86_64__)

typedef struct flow_float_environment {
    uint32_t mxcsr;
    uint16_t x87_control; /* the C library still uses that unit */
} flow_float_environment;

static inline bool flow_floats_are_default(void) {
    uint32_t mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
    return mxcsr - FLOW_DEFAULT_MXCSR <= FLOW_MXCSR_FLAGS;
}

#elif defined(_MSC_VER) && defined(_M_X64)

#include <xmmintrin.h>

typedef uint32_t flow_float_environment; /* MXCSR */

static inline bool flow_floats_are_default(void) {
    return _mm_getcsr() - FLOW_DEFAULT_MXCSR <= FLOW_MXCSR_FLAGS;
}

#elif defined(__GNUC__) && defined(__aarch64__)

typedef uint64_t flow_float_environment; /* FPCR */

static inline bool flow_floats_are_default(void) {
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return fpcr == 0;
}

#else

#include <fenv.h>

typedef fenv_t flow_float_environment;

/* Standard C can ask about nothing else. */
static inline bool flow_floats_are_default(void) { return fegetround() == FE_TONEAREST; }

#endif

/* Sets the default environment on this thread, and returns the one that it replaces. */
FLOW_COLD flow_float_environment flow_floats_set_default(void);
FLOW_COLD void flow_floats_restore(flow_float_environment host);

/* The first line of a public function that computes with numbers or runs behaviours. `call` is that
 * same function with its own arguments, which is made again if the environment had to be set. So
 * the usual case costs one test, and nothing on the way out. */
#define FLOW_WITH_DEFAULT_FLOATS(type, call)                                                       \
    do {                                                                                           \
        if (FLOW_UNLIKELY(!flow_floats_are_default())) {                                           \
            flow_float_environment host_floats = flow_floats_set_default();                        \
            volatile type computed = call;                                                         \
            flow_floats_restore(host_floats);                                                      \
            return computed;                                                                       \
        }                                                                                          \
    } while (0)

#endif
