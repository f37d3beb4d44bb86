/* Hints to the compiler. Each may be ignored without changing what the code does. */
#ifndef FLOW_BASE_ATTRIBUTES_H
#define FLOW_BASE_ATTRIBUTES_H

#include <stdint.h>

#if defined(__GNUC__)
#define FLOW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define FLOW_PREFETCH(address) __builtin_prefetch(address)
#define FLOW_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define FLOW_KEEP_LOOP()                                                                           \
    __asm__ volatile("") /* in a short loop: do not make it a call or vectors */
#define FLOW_NOINLINE __attribute__((noinline))
#define FLOW_COLD __attribute__((cold, noinline))
#define FLOW_INLINED static inline __attribute__((always_inline))
#else
#define FLOW_UNLIKELY(condition) (condition)
#define FLOW_PREFETCH(address) ((void)(address))
#define FLOW_ASSUME(condition) ((void)0)
#define FLOW_KEEP_LOOP() ((void)0)
#define FLOW_NOINLINE
#define FLOW_COLD
#define FLOW_INLINED static inline
#endif

/* The place of the lowest set bit of a word that is not 0. */
static inline uint32_t flow_lowest_bit(uint64_t word) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_ctzll(word);
#else
    uint32_t place = 0;
    while (!(word >> place & 1)) place++;
    return place;
#endif
}

#endif
