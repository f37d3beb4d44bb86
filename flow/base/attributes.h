/* Hints to the compiler and its built-in functions, each with a plain C11 form that does the same.
 */
#ifndef FLOW_BASE_ATTRIBUTES_H
#define FLOW_BASE_ATTRIBUTES_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__GNUC__)
#define FLOW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define FLOW_PREFETCH(address) __builtin_prefetch(address)
#define FLOW_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define FLOW_KEEP_LOOP()                                                                           \
    __asm__ volatile("") /* in a short loop: do not make it a call or vectors */
/* The compiler must hold this integer in a register here, and forget what it knew of it. */
#define FLOW_HIDE(variable) __asm__("" : "+r"(variable))
#define FLOW_UNROLL _Pragma("GCC unroll 4")
#define FLOW_UNUSED __attribute__((unused))
#define FLOW_MAY_ALIAS __attribute__((may_alias))
#define FLOW_NOINLINE __attribute__((noinline))
#define FLOW_COLD __attribute__((cold, noinline))
#define FLOW_INLINED static inline __attribute__((always_inline))
#else
#define FLOW_UNLIKELY(condition) (condition)
#define FLOW_PREFETCH(address) ((void)(address))
#define FLOW_ASSUME(condition) ((void)0)
#define FLOW_KEEP_LOOP() ((void)0)
#define FLOW_HIDE(variable) ((void)0)
#define FLOW_UNROLL
#define FLOW_UNUSED
#define FLOW_MAY_ALIAS
#if defined(_MSC_VER)
#define FLOW_NOINLINE __declspec(noinline)
#define FLOW_INLINED static __forceinline
#else
#define FLOW_NOINLINE
#define FLOW_INLINED static inline
#endif
#define FLOW_COLD FLOW_NOINLINE
#endif

#if defined(_MSC_VER) && defined(_WIN64)
unsigned char _BitScanForward64(unsigned long *place, unsigned long long word);
#pragma intrinsic(_BitScanForward64)
#endif

/* The place of the lowest set bit of a word that is not 0. */
static inline uint32_t flow_lowest_bit(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#elif defined(_MSC_VER) && defined(_WIN64)
    unsigned long place;
    _BitScanForward64(&place, word);
    return place;
#else
    uint32_t place = 0;
    while (!(word >> place & 1)) place++;
    return place;
#endif
}

/* Likewise the highest. */
static inline uint32_t flow_highest_bit(uint64_t word) {
#if defined(__GNUC__)
    return 63 - (uint32_t)__builtin_clzll(word);
#else
    uint32_t place = 63;
    while (!(word >> place)) place--;
    return place;
#endif
}

static inline uint32_t flow_count_bits(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_popcountll(word);
#else
    uint32_t count = 0;
    for (; word; word &= word - 1) count++;
    return count;
#endif
}

/* Returns whether the sum fits. `*sum` wraps round if not. */
static inline bool flow_add_exactly(int32_t a, int32_t b, int32_t *sum) {
#if defined(__GNUC__)
    return !__builtin_add_overflow(a, b, sum);
#else
    *sum = (int32_t)((uint32_t)a + (uint32_t)b);
    return *sum == (int64_t)a + b;
#endif
}

#endif
