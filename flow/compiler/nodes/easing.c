#include "compiler/nodes/easing.h"

const char *const flow_easings[] = {"linear",       "smooth",      "bounce_out",  "quad_in",
                                    "quad_out",     "quad_in_out", "cubic_in",    "cubic_out",
                                    "cubic_in_out", "sine_in",     "sine_out",    "sine_in_out",
                                    "back_in",      "back_out",    "back_in_out", NULL};
enum { LINEAR, SMOOTH, BOUNCE_OUT, FIRST_CURVE };
enum { QUAD, CUBIC, SINE, BACK };

static flow_ref less(flow_compiler *c, double a, flow_ref b) {
    return FLOW_DO(SUB_N, flow_number(c, a), b);
}
static flow_ref times(flow_compiler *c, double a, flow_ref b) {
    return FLOW_DO(MUL_N, flow_number(c, a), b);
}

static flow_ref ease_in(flow_compiler *c, uint32_t curve, flow_ref t) {
    flow_ref square = FLOW_DO(MUL_N, t, t);
    if (curve == QUAD) return square;
    if (curve == CUBIC) return FLOW_DO(MUL_N, square, t);
    if (curve == SINE) return less(c, 1, FLOW_DO(COS_N, times(c, 1.5707963267948966, t)));
    flow_ref pull = times(c, 2.70158, t);
    return FLOW_DO(MUL_N, square, FLOW_DO(SUB_N, pull, flow_number(c, 1.70158)));
}

static flow_ref ease_out(flow_compiler *c, uint32_t curve, flow_ref t) {
    return curve == QUAD ? FLOW_DO(MUL_N, t, less(c, 2, t))
                         : less(c, 1, ease_in(c, curve, less(c, 1, t)));
}

/* Four arcs of one parabola, each a quarter as high as the last. */
static flow_ref bounce(flow_compiler *c, flow_ref t) {
    static const double arcs[][3] = {{1, 1.5, 0.75}, {2, 2.25, 0.9375}, {2.5, 2.625, 0.984375}};
    flow_ref x = times(c, 2.75, t), value = FLOW_DO(MUL_N, x, x);
    for (size_t i = 0; i < FLOW_COUNT_OF(arcs); i++) {
        flow_ref from_top = less(c, arcs[i][1], x), square = FLOW_DO(MUL_N, from_top, from_top);
        flow_ref arc = FLOW_DO(ADD_N, square, flow_number(c, arcs[i][2]));
        value = FLOW_DO(SELECT_N, FLOW_DO(LE_N, flow_number(c, arcs[i][0]), x), arc, value);
    }
    return value;
}

flow_ref flow_emit_ease(flow_compiler *c, uint32_t easing, flow_ref t) {
    if (easing == LINEAR) return t;
    if (easing == BOUNCE_OUT) return bounce(c, t);
    if (easing == SMOOTH) {
        flow_ref square = FLOW_DO(MUL_N, t, t);
        return FLOW_DO(MUL_N, square, less(c, 3, times(c, 2, t)));
    }
    uint32_t curve = (easing - FIRST_CURVE) / 3, side = (easing - FIRST_CURVE) % 3;
    if (side < 2) return (side ? ease_out : ease_in)(c, curve, t);
    flow_ref early = FLOW_DO(LT_N, t, flow_number(c, 0.5));
    flow_ref half =
        times(c, 0.5, ease_in(c, curve, times(c, 2, FLOW_DO(SELECT_N, early, t, less(c, 1, t)))));
    return FLOW_DO(SELECT_N, early, half, less(c, 1, half));
}
