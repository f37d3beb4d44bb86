/* The patterns of `format`, which the compiler checks and the scene fills in.
 *
 *   {[position][:[<|>|^][+][0][width][.decimals[f]]]}       {{ and }} are the braces themselves */
#ifndef FLOW_BASE_PATTERN_H
#define FLOW_BASE_PATTERN_H

#include <stdbool.h>
#include <stdint.h>

enum { FLOW_MAX_WIDTH = 999, FLOW_MAX_DECIMALS = 20 };

/* Zeroed, it writes a value plainly. */
typedef struct flow_style {
    char align; /* '<', '>', '^' or 0 */
    bool plus, zeros, rounds;
    uint32_t width, decimals;
} flow_style;

/* Set the first two, and zero the rest. */
typedef struct flow_pattern {
    const char *at, *end;
    uint32_t next;     /* the value that a {} takes */
    const char *fault; /* why flow_pattern_next() gave up */
} flow_pattern;

/* Some text or, if that is NULL, a value, which counts from 0. */
typedef struct flow_pattern_piece {
    const char *text;
    uint32_t size, value;
    flow_style style;
} flow_pattern_piece;

/* False at the end, and at a fault. */
bool flow_pattern_next(flow_pattern *pattern, flow_pattern_piece *piece);

#endif
