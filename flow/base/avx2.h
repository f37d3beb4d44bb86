/* Turning the masks of AVX2 comparisons into lists of places. */
#ifndef FLOW_BASE_AVX2_H
#define FLOW_BASE_AVX2_H

#if defined(__x86_64__)
#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define FLOW_AVX2_BMI2 __attribute__((target("avx2,bmi2,popcnt")))
#define FLOW_AVX2_INLINE static inline __attribute__((always_inline)) FLOW_AVX2_BMI2

FLOW_AVX2_INLINE size_t flow_list_four(uint32_t *places, size_t found, unsigned mask, size_t at) {
    /* The numbers of the set bits of each mask. */
    static const _Alignas(16) uint32_t lanes[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    __m128i numbers = _mm_load_si128((const __m128i *)(const void *)lanes[mask]);
    numbers = _mm_add_epi32(numbers, _mm_set1_epi32((int)at));
    memcpy(places + found, &numbers, sizeof numbers);
    return found + (size_t)__builtin_popcount(mask);
}

/* Takes in those of the eight places from `at` that are in the mask. Without `lists`, it only
 * counts them. */
FLOW_AVX2_INLINE size_t flow_take_eight(int lists, uint32_t *places, size_t found, unsigned mask,
                                        size_t at) {
    if (!lists) return found + (size_t)__builtin_popcount(mask);
    return flow_list_four(places, flow_list_four(places, found, mask & 15, at), mask >> 4, at + 4);
}
#endif

#endif
