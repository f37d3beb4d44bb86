/* The formulas that the nodes for vectors and rotations share. They use only + - * / and the square
 * root, which IEEE 754 defines to the bit, so every platform agrees and ticks can run them in
 * lanes. lua_bindings/lua/geometry.lua takes the same steps in the same order.
 *
 * No call here has two arguments that emit, as C leaves their order open. */
#ifndef FLOW_COMPILER_NODES_GEOMETRY_H
#define FLOW_COMPILER_NODES_GEOMETRY_H

#include "compiler/lower/builder.h"

/* One operation on each word of `a` and the same word of `b`, which may be a scalar. */
flow_typed_ref flow_emit_each(flow_compiler *c, flow_code code, flow_typed_ref a, flow_typed_ref b);
#define FLOW_EACH(name, a, b) flow_emit_each(c, FLOW_OP_##name, a, b)
#define FLOW_EACH_BY(name, a, number) FLOW_EACH(name, a, flow_scalar(FLOW_NUMBER, number))

/* -1, 0 or 1. NaN gives 0. */
flow_ref flow_emit_sign(flow_compiler *c, flow_ref a);
/* Over the words of `a`, from the first. */
flow_ref flow_emit_dot(flow_compiler *c, flow_typed_ref a, flow_typed_ref b);
flow_typed_ref flow_emit_cross(flow_compiler *c, flow_typed_ref a, flow_typed_ref b);

/* A length, and the value divided by it, or zero if the length is 0 or NaN. No square on the way
 * overflows or vanishes. */
typedef struct flow_direction {
    flow_typed_ref unit;
    flow_ref length;
} flow_direction;
flow_direction flow_emit_direction(flow_compiler *c, flow_typed_ref a);

/* atan2(y, x) for a `y` that is not negative. Two zeros, or a NaN, give 0. */
flow_ref flow_emit_arc(flow_compiler *c, flow_ref y, flow_ref x);

typedef struct flow_circle_point {
    flow_ref sine, cosine;
} flow_circle_point;
/* Past a million, the angle counts as one that is within its last digit. */
flow_circle_point flow_emit_circle_point(flow_compiler *c, flow_ref angle);

#endif
