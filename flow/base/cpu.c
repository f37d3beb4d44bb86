#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#include <windows.h>
#endif

bool flow_cpu_is_disregarded(void) {
    const char *portable = getenv("FLOW_PORTABLE");
    return portable && *portable && strcmp(portable, "0") != 0;
}

bool flow_cpu_has_avx2(void) {
    if (flow_cpu_is_disregarded()) return false;
#if defined(__x86_64__) && defined(__GNUC__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#elif defined(_MSC_VER) && defined(_M_X64)
    enum { EXTENDED_FEATURES = 7, EBX = 1, AVX2_AND_BMI2 = 1 << 5 | 1 << 8 };
    int features[4];
    if (!(GetEnabledXStateFeatures() & XSTATE_MASK_AVX)) return false;
    __cpuidex(features, EXTENDED_FEATURES, 0);
    return (features[EBX] & AVX2_AND_BMI2) == AVX2_AND_BMI2;
#else
    return false;
#endif
}
