/* Sums of numbers whose bits do not depend on the order of their terms.
 *
 * A sum has two parts, and which one takes a term depends on that term alone. A short term, which
 * is a multiple of 2^-16 below 2^16, is added to a 64-bit integer. Any other goes to a binned sum,
 * after Demmel and Nguyen: its bits are cut at fixed powers of 2^32, and each piece is added to the
 * integer for that power. Nothing is carried between bins until the end. Only the six bins from
 * the largest term's downwards are kept, which hold at least 148 bits below that term's first.
 *
 * Neither part can overflow with fewer than 2^31 terms. */
#ifndef FLOW_SCENE_CORE_SUM_H
#define FLOW_SCENE_CORE_SUM_H

#include "abi/operations.h"

enum { FLOW_SUM_BINS = 6 };

/* Zeroed, it is empty. */
typedef struct flow_binned_sum {
    int64_t bins[FLOW_SUM_BINS];
    uint32_t lowest;     /* the number of bins[0] among all bins */
    uint32_t infinities; /* bit 0 for +inf and bit 1 for -inf; a NaN sets both */
} flow_binned_sum;

/* Adding this to a short term leaves it, in units of 2^-16, in the low bits of a double. Unlike a
 * conversion, that vectorises on any processor. */
#define FLOW_SHORT_SHIFT 0x1.8p36
#define FLOW_SHORT_LIMIT 0x1p16

static inline bool flow_is_short(double term) {
    return (term + FLOW_SHORT_SHIFT - FLOW_SHORT_SHIFT == term) & (fabs(term) < FLOW_SHORT_LIMIT);
}

static inline uint64_t flow_short_units(double term) {
    return flow_word_N(term + FLOW_SHORT_SHIFT).bits - flow_word_N(FLOW_SHORT_SHIFT).bits;
}

/* Each half goes into the low bits of a double, which also vectorises. Only the last sum rounds. */
static inline double flow_short_total(uint64_t units) {
    double high = flow_word_W((units >> 32 ^ 0x80000000U) | flow_word_N(0x1p68).bits).number;
    double low = flow_word_W((units & 0xFFFFFFFFU) | flow_word_N(0x1p36).bits).number;
    return high - (0x1p68 + 0x1p47 + 0x1p36) + low;
}

void flow_binned_add(flow_binned_sum *sum, double term);
void flow_binned_merge(flow_binned_sum *sum, const flow_binned_sum *more);

static inline void flow_sum_add(uint64_t *units, flow_binned_sum *rest, double term) {
    if (flow_is_short(term))
        *units += flow_short_units(term);
    else
        flow_binned_add(rest, term);
}

/* Both parts together, rounded once to the nearest double. */
double flow_sum_total(uint64_t units, const flow_binned_sum *rest);

#endif
