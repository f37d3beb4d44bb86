#include "compiler/nodes/geometry.h"

#define PI 3.141592653589793
#define BY(name, a, number) FLOW_DO(name, a, flow_number(c, number))

flow_typed_ref flow_emit_each(flow_compiler *c, flow_code code, flow_typed_ref a,
                              flow_typed_ref b) {
    uint32_t words = flow_type_words(a.type);
    for (uint32_t i = 0; i < words; i++)
        a.at[i] = flow_emit(c, (flow_op){.code = (uint8_t)code, .in = {a.at[i], b.at[i]}});
    return words > 1 ? a : flow_scalar(a.type, a.at[0]);
}

flow_ref flow_emit_sign(flow_compiler *c, flow_ref a) {
    flow_ref zero = flow_number(c, 0), below = FLOW_DO(LT_N, a, zero),
             above = FLOW_DO(LT_N, zero, a);
    flow_ref rest = FLOW_DO(SELECT_N, below, flow_number(c, -1), zero);
    return FLOW_DO(SELECT_N, above, flow_number(c, 1), rest);
}

flow_ref flow_emit_dot(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    flow_ref sum = FLOW_DO(MUL_N, a.at[0], b.at[0]);
    for (uint32_t i = 1; i < flow_type_words(a.type); i++)
        sum = FLOW_DO(ADD_N, sum, FLOW_DO(MUL_N, a.at[i], b.at[i]));
    return sum;
}

flow_typed_ref flow_emit_cross(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    flow_typed_ref out = {.type = FLOW_VEC3};
    for (size_t i = 0; i < 3; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        flow_ref first = FLOW_DO(MUL_N, a.at[j], b.at[k]);
        out.at[i] = FLOW_DO(SUB_N, first, FLOW_DO(MUL_N, a.at[k], b.at[j]));
    }
    return out;
}

/* A power of two brings an extreme value into range, and rounds nothing. */
flow_direction flow_emit_direction(flow_compiler *c, flow_typed_ref a) {
    flow_ref zero = flow_number(c, 0), one = flow_number(c, 1);
    flow_ref large = flow_number(c, 0x1p700), small = flow_number(c, 0x1p-700);
    flow_ref square = flow_emit_dot(c, a, a);
    flow_ref scale = FLOW_DO(SELECT_N, FLOW_DO(LT_N, square, small), large, one);
    scale = FLOW_DO(SELECT_N, FLOW_DO(LT_N, large, square), small, scale);
    a = FLOW_EACH_BY(MUL_N, a, scale);
    flow_ref size = FLOW_DO(SQRT_N, flow_emit_dot(c, a, a)), some = FLOW_DO(LT_N, zero, size);
    a = flow_emit_select(c, some, FLOW_EACH_BY(DIV_N, a, size), flow_scalar(FLOW_NUMBER, zero));
    return (flow_direction){a, FLOW_DO(DIV_N, size, scale)};
}

/* terms[0] * x + terms[1] * x^2 + ... */
static flow_ref series(flow_compiler *c, flow_ref x, const double *terms, size_t count) {
    flow_ref sum = BY(MUL_N, x, terms[--count]);
    while (count) sum = FLOW_DO(MUL_N, x, BY(ADD_N, sum, terms[--count]));
    return sum;
}

/* The angle is folded into the first eighth of the circle, and measured from its nearer edge. */
flow_ref flow_emit_arc(flow_compiler *c, flow_ref y, flow_ref x) {
    /* atan(u) / u - 1 in powers of u^2, interpolated at the Chebyshev points of [0, 0.1716], over
     * which it is out by less than 1e-17. */
    static const double terms[] = {-0.3333333333333333,  0.19999999999995513,  -0.1428571428466518,
                                   0.11111111015146714,  -0.0909090457366906,  0.07692183087342026,
                                   -0.06664509989818045, 0.058581362519061465, -0.05085383488842831,
                                   0.03922974453661223,  -0.019174543572021332};
    flow_ref zero = flow_number(c, 0), across = FLOW_DO(ABS_N, x), steep = FLOW_DO(LT_N, across, y);
    flow_ref low = FLOW_DO(SELECT_N, steep, across, y), high = FLOW_DO(SELECT_N, steep, y, across);
    flow_ref wide = FLOW_DO(LT_N, BY(MUL_N, high, 0.41421356237309503), low);
    flow_ref top = FLOW_DO(SELECT_N, wide, FLOW_DO(SUB_N, low, high), low);
    flow_ref u = FLOW_DO(DIV_N, top, FLOW_DO(SELECT_N, wide, FLOW_DO(ADD_N, low, high), high));
    flow_ref rest = series(c, FLOW_DO(MUL_N, u, u), terms, FLOW_COUNT_OF(terms));
    flow_ref angle = FLOW_DO(ADD_N, u, FLOW_DO(MUL_N, u, rest));
    angle = FLOW_DO(SELECT_N, wide, BY(ADD_N, angle, PI / 4), angle);
    angle = FLOW_DO(SELECT_N, steep, FLOW_DO(SUB_N, flow_number(c, PI / 2), angle), angle);
    flow_ref behind = FLOW_DO(LT_N, x, zero);
    angle = FLOW_DO(SELECT_N, behind, FLOW_DO(SUB_N, flow_number(c, PI), angle), angle);
    return FLOW_DO(SELECT_N, FLOW_DO(LT_N, zero, angle), angle, zero);
}

/* Halves a whole number, rounding down, and gives whether it was odd. */
static flow_ref halve(flow_compiler *c, flow_ref *whole) {
    flow_ref half = BY(MUL_N, *whole, 0.5);
    *whole = FLOW_DO(FLOOR_N, half);
    return FLOW_DO(LT_N, *whole, half);
}

/* Taylor's series, for what is left after whole quarter turns. */
flow_circle_point flow_emit_circle_point(flow_compiler *c, flow_ref angle) {
    /* These add up to pi / 2. The first two have 33 bits, so that their multiples are exact. */
    static const double quarter[] = {1.5707963267341256, 6.077100506303966e-11,
                                     2.0222662487959506e-21};
    enum { TERMS = 8 };
    double odd[TERMS], even[TERMS], factorial = 1;
    for (int i = 0; i < TERMS; i++) {
        even[i] = 1 / (factorial *= -(2 * i + 2));
        odd[i] = 1 / (factorial *= 2 * i + 3);
    }
    flow_ref turns = BY(MUL_N, angle, 2 / PI), rest = angle;
    turns = FLOW_DO(FLOOR_N, BY(ADD_N, turns, 0.5));
    for (size_t i = 0; i < FLOW_COUNT_OF(quarter); i++)
        rest = FLOW_DO(SUB_N, rest, BY(MUL_N, turns, quarter[i]));
    /* Only an angle whose last digit is worth a good part of a turn leaves more. */
    rest = BY(MAX_N, rest, -0.8);
    rest = BY(MIN_N, rest, 0.8);
    flow_ref square = FLOW_DO(MUL_N, rest, rest), more = series(c, square, odd, TERMS);
    flow_ref sine = FLOW_DO(ADD_N, rest, FLOW_DO(MUL_N, rest, more));
    more = series(c, square, even, TERMS);
    flow_ref cosine = BY(ADD_N, more, 1), swaps = halve(c, &turns), flips = halve(c, &turns);
    flow_circle_point point = {.sine = FLOW_DO(SELECT_N, swaps, cosine, sine)};
    point.cosine = FLOW_DO(SELECT_N, swaps, FLOW_DO(NEG_N, sine), cosine);
    point.sine = FLOW_DO(SELECT_N, flips, FLOW_DO(NEG_N, point.sine), point.sine);
    point.cosine = FLOW_DO(SELECT_N, flips, FLOW_DO(NEG_N, point.cosine), point.cosine);
    return point;
}
