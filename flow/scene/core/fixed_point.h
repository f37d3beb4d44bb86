/* The fixed-point format of sums, as flow/army.h states it. Totals wrap beyond 2^47. */
#ifndef FLOW_SCENE_CORE_FIXED_POINT_H
#define FLOW_SCENE_CORE_FIXED_POINT_H

#include "abi/operations.h"

#define FLOW_FIXED_ONE 65536.0
#define FLOW_FIXED_LIMIT 2147483648.0

/* Adding this leaves the nearest whole number in a double's low bits. Unlike a conversion or
 * floor(), that vectorises on any processor. */
#define FLOW_FIXED_SHIFT 0x1.8p52

static inline uint64_t flow_to_fixed(double term) {
    term = isnan(term) ? 0 : term;
    term = term < FLOW_FIXED_LIMIT ? term : FLOW_FIXED_LIMIT;
    term = term > -FLOW_FIXED_LIMIT ? term : -FLOW_FIXED_LIMIT;
    double scaled = term * FLOW_FIXED_ONE + 0.5, shifted = scaled + FLOW_FIXED_SHIFT;
    return flow_word_N(shifted).bits - flow_word_N(FLOW_FIXED_SHIFT).bits -
           (shifted - FLOW_FIXED_SHIFT > scaled);
}

static inline double flow_from_fixed(uint64_t total) {
    return (double)(int64_t)total / FLOW_FIXED_ONE;
}

#endif
