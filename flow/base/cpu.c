#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

bool flow_cpu_is_disregarded(void) {
    const char *portable = getenv("FLOW_PORTABLE");
    return portable && *portable && strcmp(portable, "0") != 0;
}

bool flow_cpu_has_avx2(void) {
    if (flow_cpu_is_disregarded()) return false;
#if defined(__x86_64__) && defined(__GNUC__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}
