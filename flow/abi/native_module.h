/* What generated C defines. It carries this file. */
#ifndef FLOW_ABI_NATIVE_MODULE_H
#define FLOW_ABI_NATIVE_MODULE_H

#include "abi/context.h"

/* Native code has the plain and the watched variant, and for each tick a portable and an AVX2 loop.
 * On Windows, gcc does not align the stack as AVX2 needs: FLOW_UNALIGNED_MOVES says that it is
 * given -Wa,-muse-unaligned-vector-move. */
enum { FLOW_NATIVE_VARIANTS = 2, FLOW_NATIVE_PHASES = 3 };
#if defined(__GNUC__) && defined(__x86_64__) &&                                                    \
    (!defined(_WIN32) || defined(__clang__) || defined(FLOW_UNALIGNED_MOVES))
#define FLOW_AVX2 __attribute__((target("avx2")))
#endif

typedef struct flow_linked_routine {
    flow_routine_fn run;
    flow_burst_fn burst; /* may be NULL */
} flow_linked_routine;

struct flow_native {
    /* These three are the same in every version. */
    char version[16];
    uint32_t revision;
    const char *name;

    uint64_t identity; /* flow_blob_identity() */
    /* [routine][variant]; NULL where only GOSUBs lead. */
    const flow_linked_routine (*routines)[FLOW_NATIVE_VARIANTS];
    /* [phase][variant][avx2]; NULL unless the tick is independent. */
    flow_range_fn ranges[FLOW_NATIVE_PHASES][FLOW_NATIVE_VARIANTS][2];
};

#endif
