#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#include <windows.h>
#elif defined(__APPLE__) && defined(__x86_64__)
#include <cpuid.h>
#endif

enum { EXTENDED_FEATURES = 7, AVX2_AND_BMI2 = 1 << 5 | 1 << 8 }; /* a leaf of CPUID, and its EBX */
enum { FEATURES = 1, FMA = 1 << 12 };                            /* another, and its ECX */

bool flow_cpu_is_disregarded(void) {
    const char *portable = getenv("FLOW_PORTABLE");
    return portable && *portable && strcmp(portable, "0") != 0;
}

bool flow_cpu_has_avx2(void) {
    if (flow_cpu_is_disregarded()) return false;
#if defined(__APPLE__) && defined(__x86_64__)
    /* macOS always keeps the wide registers, and not every toolchain for it has the built-in. */
    unsigned a, b, c, d;
    return __get_cpuid(FEATURES, &a, &b, &c, &d) && c & FMA &&
           __get_cpuid_count(EXTENDED_FEATURES, 0, &a, &b, &c, &d) &&
           (b & AVX2_AND_BMI2) == AVX2_AND_BMI2;
#elif defined(__x86_64__) && defined(__GNUC__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
           __builtin_cpu_supports("fma");
#elif defined(_MSC_VER) && defined(_M_X64)
    enum { EBX = 1, ECX };
    int features[4];
    if (!(GetEnabledXStateFeatures() & XSTATE_MASK_AVX)) return false;
    __cpuid(features, FEATURES);
    if (!(features[ECX] & FMA)) return false;
    __cpuidex(features, EXTENDED_FEATURES, 0);
    return (features[EBX] & AVX2_AND_BMI2) == AVX2_AND_BMI2;
#else
    return false;
#endif
}
