#include "base/float_environment.h"

#if defined(__GNUC__) && defined(__x86_64__)

enum { X87_MASKS = 0x3F, X87_ROUNDING = 0xC00 };

static void load(flow_float_environment next) {
    __asm__ volatile("ldmxcsr %0" : : "m"(next.mxcsr) : "memory");
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    /* The x87 would trap on an old flag as soon as that was unmasked. */
    if (control != next.x87_control)
        __asm__ volatile("fnclex; fldcw %0" : : "m"(next.x87_control) : "memory");
}

flow_float_environment flow_floats_set_default(void) {
    flow_float_environment host;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(host.mxcsr), "=m"(host.x87_control));
    load((flow_float_environment){FLOW_DEFAULT_MXCSR | (host.mxcsr & FLOW_MXCSR_FLAGS),
                                  (uint16_t)((host.x87_control | X87_MASKS) & ~X87_ROUNDING)});
    return host;
}

void flow_floats_restore(flow_float_environment host) { load(host); }

#elif defined(_MSC_VER) && defined(_M_X64)

flow_float_environment flow_floats_set_default(void) {
    uint32_t host = _mm_getcsr();
    _mm_setcsr(FLOW_DEFAULT_MXCSR | (host & FLOW_MXCSR_FLAGS));
    return host;
}

void flow_floats_restore(flow_float_environment host) { _mm_setcsr(host); }

#elif defined(__GNUC__) && defined(__aarch64__)

flow_float_environment flow_floats_set_default(void) {
    uint64_t host;
    __asm__ volatile("mrs %0, fpcr; msr fpcr, xzr" : "=r"(host) : : "memory");
    return host;
}

void flow_floats_restore(flow_float_environment host) {
    __asm__ volatile("msr fpcr, %0" : : "r"(host) : "memory");
}

#else

flow_float_environment flow_floats_set_default(void) {
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

void flow_floats_restore(flow_float_environment host) { fesetenv(&host); }

#endif
