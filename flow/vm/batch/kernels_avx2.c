/* The dense kernels for processors with AVX2. */
#include "vm/batch/batch.h"

#ifdef FLOW_AVX2
#include <immintrin.h>

/* The signs of eight lanes. */
FLOW_AVX2 static inline int signs(const flow_lane_B *lanes) {
    __m256 low = _mm256_castsi256_ps(_mm256_loadu_si256((const void *)lanes));
    __m256 high = _mm256_castsi256_ps(_mm256_loadu_si256((const void *)(lanes + 4)));
    __m256d halves = _mm256_castps_pd(_mm256_shuffle_ps(low, high, 0xDD));
    return _mm256_movemask_ps(_mm256_castpd_ps(_mm256_permute4x64_pd(halves, 0xD8)));
}

FLOW_AVX2 static void pack(const flow_lane_B *lanes, size_t stride, size_t chunks, uint16_t *bits) {
    for (size_t chunk = 0; chunk < chunks; chunk++, lanes += stride)
        bits[chunk] = (uint16_t)(signs(lanes) | signs(lanes + 8) << 8);
}

#define KERNEL FLOW_AVX2
#define KERNELS flow_avx2_kernels
#include "vm/batch/kernels.inc"
#endif
