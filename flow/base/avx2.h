/* Turning the masks of AVX2 comparisons into lists of places. */
#ifndef FLOW_BASE_AVX2_H
#define FLOW_BASE_AVX2_H

#include <stddef.h>
#include <stdint.h>

/* The numbers of the set bits of each mask, a byte each, from the lowest. */
extern const uint64_t flow_set_bit_numbers[256];

/* On Windows gcc does not align the stack for AVX2. FLOW_UNALIGNED_MOVES says that the assembler
 * makes up for that, with -Wa,-muse-unaligned-vector-move. */
#if defined(__GNUC__) && defined(__x86_64__) &&                                                    \
    (!defined(_WIN32) || defined(__clang__) || defined(FLOW_UNALIGNED_MOVES))
#include <immintrin.h>

#define FLOW_AVX2_BMI2 __attribute__((target("avx2,bmi2,popcnt")))
#define FLOW_AVX2_INLINE static inline __attribute__((always_inline)) FLOW_AVX2_BMI2

FLOW_AVX2_INLINE __m256i flow_set_bits(unsigned mask) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&flow_set_bit_numbers[mask]));
}

/* Takes in those of the eight places from `at` that are in the mask. Without `lists`, it only
 * counts them. */
FLOW_AVX2_INLINE size_t flow_take_eight(int lists, uint32_t *places, size_t found, unsigned mask,
                                        size_t at) {
    if (lists)
        _mm256_storeu_si256((void *)(places + found),
                            _mm256_add_epi32(flow_set_bits(mask), _mm256_set1_epi32((int)at)));
    return found + (size_t)__builtin_popcount(mask);
}
#endif

#endif
