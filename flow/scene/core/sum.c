#include "scene/core/sum.h"

#include "base/attributes.h"

enum {
    BIN_BITS = 32,
    SHORT_BIN = 34, /* counts units of 2^-16, so that bin 0 lies below the least double */
    BIN_0_EXPONENT = -16 - SHORT_BIN * BIN_BITS,
    TERM_BINS = 3 /* that a mantissa can touch */
};

/* Drops the bins below `lowest`. */
static void raise_to(flow_binned_sum *sum, uint32_t lowest) {
    if (lowest <= sum->lowest) return;
    uint32_t dropped = lowest - sum->lowest;
    for (uint32_t i = 0; i < FLOW_SUM_BINS; i++)
        sum->bins[i] = i + dropped < FLOW_SUM_BINS ? sum->bins[i + dropped] : 0;
    sum->lowest = lowest;
}

static void add_bins(flow_binned_sum *sum, uint32_t first, const int64_t *bins, uint32_t count) {
    if (first + count > FLOW_SUM_BINS) raise_to(sum, first + count - FLOW_SUM_BINS);
    for (uint32_t i = 0; i < count; i++)
        if (first + i >= sum->lowest) sum->bins[first + i - sum->lowest] += bins[i];
}

void flow_binned_add(flow_binned_sum *sum, double term) {
    uint64_t bits = flow_word_N(term).bits, mantissa = bits & ((1ULL << 52) - 1);
    uint32_t exponent = bits >> 52 & 0x7FF;
    if (FLOW_UNLIKELY(exponent == 0x7FF)) {
        sum->infinities |= mantissa ? 3 : term > 0 ? 1 : 2;
        return;
    }
    mantissa |= (uint64_t)(exponent != 0) << 52;
    uint32_t place = (exponent ? exponent : 1) + (uint32_t)(-1075 - BIN_0_EXPONENT);
    uint32_t first = place / BIN_BITS, shift = place % BIN_BITS, at = first - sum->lowest;
    /* The pieces are cut from the size, so that a term and its opposite lose the same bits. */
    int64_t sign = (int64_t)bits >> 63 | 1;
    uint64_t upper = mantissa >> (BIN_BITS - shift);
    int64_t low = sign * (uint32_t)(mantissa << shift), middle = sign * (uint32_t)upper,
            high = sign * (int64_t)(upper >> BIN_BITS);
    if (at > FLOW_SUM_BINS - TERM_BINS) {
        add_bins(sum, first, (const int64_t[TERM_BINS]){low, middle, high}, TERM_BINS);
        return;
    }
    sum->bins[at] += low;
    sum->bins[at + 1] += middle;
    sum->bins[at + 2] += high;
}

void flow_binned_merge(flow_binned_sum *sum, const flow_binned_sum *more) {
    sum->infinities |= more->infinities;
    add_bins(sum, more->lowest, more->bins, FLOW_SUM_BINS);
}

/* Carries between the bins, times `sign`, and returns what the last one carries out. */
static int64_t carry(const int64_t *bins, int64_t sign, uint64_t *digits) {
    int64_t carried = 0;
    for (uint32_t i = 0; i < FLOW_SUM_BINS; i++) {
        carried += sign * bins[i];
        digits[i] = (uint32_t)carried;
        carried >>= BIN_BITS;
    }
    return carried;
}

double flow_sum_total(uint64_t units, const flow_binned_sum *rest) {
    if (rest->infinities) return (const double[]){0, INFINITY, -INFINITY, NAN}[rest->infinities];
    int64_t any = rest->lowest;
    for (uint32_t i = 0; i < FLOW_SUM_BINS; i++) any |= rest->bins[i];
    if (!any) return flow_short_total(units);
    flow_binned_sum sum = *rest;
    if (units) add_bins(&sum, SHORT_BIN, &(int64_t){(int64_t)units}, 1);

    uint64_t padded[2 + FLOW_SUM_BINS + 1] = {0}, *digits = padded + 2;
    int64_t last = carry(sum.bins, 1, digits);
    bool negative = last < 0;
    digits[FLOW_SUM_BINS] = (uint64_t)(negative ? carry(sum.bins, -1, digits) : last);
    int top = FLOW_SUM_BINS;
    while (top >= 0 && !digits[top]) top--;
    if (top < 0) return 0;

    /* The first 63 bits, the last of which is set if any later one is, round as the whole does. */
    int spare = 31 - (int)flow_highest_bit((uint32_t)digits[top]);
    uint64_t third = digits[top - 2] << spare;
    uint64_t leading = (digits[top] << BIN_BITS | digits[top - 1]) << spare | third >> BIN_BITS;
    uint64_t later = (uint32_t)third | (leading & 1);
    for (int i = 0; i < top - 2; i++) later |= digits[i];
    double size = ldexp((double)(int64_t)(leading >> 1 | (later != 0)),
                        BIN_0_EXPONENT + ((int)sum.lowest + top - 1) * BIN_BITS - spare + 1);
    return negative ? -size : size;
}
