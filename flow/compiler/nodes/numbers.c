/* Queries on ints and numbers, many of which also work on each component of a vec3, and random
 * ones. A step's operands are made in separate statements, as C leaves their order open. */
#include "compiler/nodes/catalog.h"
#include "compiler/nodes/geometry.h"
#include "compiler/nodes/rotations.h"

static flow_typed_ref one(const flow_node *node, flow_ref ref) {
    return flow_scalar(node->outputs.items[0].type, ref);
}

FLOW_EVALUATE(negate) {
    *out = in[0];
    if (in[0].type == FLOW_INT) *out = one(node, FLOW_DO(SUB_I, flow_int(c, 0), in[0].at[0]));
    if (in[0].type == FLOW_NUMBER) *out = one(node, FLOW_DO(NEG_N, in[0].at[0]));
    for (size_t i = 0; in[0].type == FLOW_VEC3 && i < 3; i++)
        out->at[i] = FLOW_DO(NEG_N, in[0].at[i]);
}

FLOW_EVALUATE(multiply) {
    flow_typed_ref a = in[0];
    a.type = node->outputs.items[0].type;
    *out = in[0].type == FLOW_QUAT ? flow_emit_rotated(c, in[0], in[1])
           : a.type == FLOW_INT    ? FLOW_EACH(MUL_I, a, in[1])
                                   : FLOW_EACH(MUL_N, a, in[1]);
}

FLOW_EVALUATE(absolute) {
    *out = in[0];
    if (in[0].type == FLOW_INT)
        *out = one(node, FLOW_DO(MAX_I, in[0].at[0], FLOW_DO(SUB_I, flow_int(c, 0), in[0].at[0])));
    if (in[0].type == FLOW_NUMBER) *out = one(node, FLOW_DO(ABS_N, in[0].at[0]));
    for (size_t i = 0; in[0].type == FLOW_VEC3 && i < 3; i++)
        out->at[i] = FLOW_DO(ABS_N, in[0].at[i]);
}

FLOW_EVALUATE(floor_div) {
    flow_ref a = in[0].at[0], b = in[1].at[0];
    *out = one(node, in[0].type == FLOW_INT ? FLOW_DO(DIV_I, a, b)
                                            : FLOW_DO(FLOOR_N, FLOW_DO(DIV_N, a, b)));
}

FLOW_EVALUATE(sign) {
    flow_ref a = in[0].at[0];
    if (in[0].type == FLOW_INT) {
        flow_ref floored = FLOW_DO(MAX_I, a, flow_int(c, -1));
        *out = one(node, FLOW_DO(MIN_I, floored, flow_int(c, 1)));
        return;
    }
    *out = one(node, flow_emit_sign(c, a));
}

static flow_typed_ref clamped(flow_compiler *c, flow_typed_ref value, flow_typed_ref low,
                              flow_typed_ref high) {
    if (value.type == FLOW_INT)
        return flow_scalar(FLOW_INT,
                           FLOW_DO(MIN_I, FLOW_DO(MAX_I, value.at[0], low.at[0]), high.at[0]));
    for (uint32_t i = 0; i < FLOW_MAX_VALUE_WORDS; i++)
        value.at[i] = i < flow_type_words(value.type)
                          ? FLOW_DO(MIN_N, FLOW_DO(MAX_N, value.at[i], low.at[i]), high.at[i])
                          : value.at[0];
    return value;
}

FLOW_EVALUATE(snap) {
    *out = in[0];
    for (uint32_t i = 0; i < flow_type_words(in[0].type); i++) {
        flow_ref step = in[1].at[i], steps = FLOW_DO(DIV_N, in[0].at[i], step);
        flow_ref whole = FLOW_DO(FLOOR_N, FLOW_DO(ADD_N, steps, flow_number(c, 0.5)));
        flow_ref snapped = FLOW_DO(MUL_N, whole, step);
        out->at[i] =
            FLOW_DO(SELECT_N, FLOW_DO(EQ_N, step, flow_number(c, 0)), in[0].at[i], snapped);
    }
    if (in[0].type == FLOW_NUMBER) *out = one(node, out->at[0]);
}

FLOW_EVALUATE(clamp) { *out = clamped(c, in[0], in[1], in[2]); }
FLOW_EVALUATE(lerp) { *out = flow_emit_lerp(c, in[0], in[1], in[2].at[0]); }

FLOW_EVALUATE(inverse_lerp) {
    flow_ref span = FLOW_DO(SUB_N, in[1].at[0], in[0].at[0]);
    *out = one(node, FLOW_DO(DIV_N, FLOW_DO(SUB_N, in[2].at[0], in[0].at[0]), span));
}

FLOW_EVALUATE(approach) {
    flow_typed_ref low = one(node, FLOW_DO(SUB_N, in[0].at[0], in[2].at[0]));
    *out = clamped(c, in[1], low, one(node, FLOW_DO(ADD_N, in[0].at[0], in[2].at[0])));
}

FLOW_EVALUATE(radians) {
    *out = one(node, FLOW_DO(MUL_N, in[0].at[0], flow_number(c, 3.141592653589793 / 180)));
}
FLOW_EVALUATE(degrees) {
    *out = one(node, FLOW_DO(MUL_N, in[0].at[0], flow_number(c, 180 / 3.141592653589793)));
}
FLOW_EVALUATE(bit_not) { *out = one(node, FLOW_DO(XOR_I, in[0].at[0], flow_int(c, -1))); }
FLOW_EVALUATE(shift_right) {
    *out = one(node, FLOW_DO(SHIFT_I, in[0].at[0], FLOW_DO(SUB_I, flow_int(c, 0), in[1].at[0])));
}

#define ARITHMETIC(code) .operations = {FLOW_BY(I, code##_I), FLOW_BY(N, code##_N)}
#define ON_NUMBER(code) FLOW_UNARY, .overloads = "n:n", .operations = {FLOW_BY(N, code##_N)}
#define ON_EACH(code) FLOW_UNARY, .overloads = "n:n v:v", .operations = {FLOW_BY(N, code##_N)}
#define ON_BITS(code) FLOW_BINARY, .overloads = "ii:i", .operations = {FLOW_BY(I, code##_I)}
#define ALIKE "ii:i nn:n vv:v"
#define THREE(a, b, c)                                                                             \
    .flags = FLOW_ROW_QUERY, .inputs = {FLOW_PIN(a, 0), FLOW_PIN(b, 0), FLOW_PIN(c, 0)}

static const flow_node_def numbers[] = {
    {.name = "add",
     .about = "`a + b`. Ints wrap.",
     FLOW_BINARY,
     .overloads = ALIKE,
     ARITHMETIC(ADD)},
    {.name = "sub", .about = "`a - b`.", FLOW_BINARY, .overloads = ALIKE, ARITHMETIC(SUB)},
    {.name = "mul",
     .about = "`a * b`, for each component of a vec3. Two quats give the rotation `a` after `b`, "
              "and a quat turns a vec3.",
     FLOW_BINARY,
     .overloads = ALIKE " vn:v nv:v qq:q qv:v",
     .evaluate = multiply},
    {.name = "div",
     .about = "`a / b`, never an int.",
     FLOW_BINARY,
     .overloads = "nn:n vv:v vn:v",
     .operations = {FLOW_BY(N, DIV_N)}},
    {.name = "floor_div",
     .about = "`a // b`, rounded down. An int over 0 gives 0.",
     FLOW_BINARY,
     .overloads = "ii:i nn:n",
     .evaluate = floor_div},
    {.name = "mod",
     .about = "`a % b`, with the sign of `b`. An int modulo 0 gives 0.",
     FLOW_BINARY,
     .overloads = "ii:i nn:n",
     ARITHMETIC(MOD)},
    {.name = "pow",
     .about = "`a ^ b`.",
     FLOW_BINARY,
     .overloads = "nn:n",
     .operations = {FLOW_BY(N, POW_N)}},
    {.name = "negate",
     .about = "`-a`.",
     FLOW_UNARY,
     .overloads = "i:i n:n v:v",
     .evaluate = negate},
    {.name = "min",
     .about = "`b` if `b < a`, else `a`. As a function it takes more operands too.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_VARIADIC,
     FLOW_PAIR,
     .overloads = ALIKE,
     ARITHMETIC(MIN)},
    {.name = "max",
     .about = "`b` if `a < b`, else `a`. As a function it takes more operands too.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_VARIADIC,
     FLOW_PAIR,
     .overloads = ALIKE,
     ARITHMETIC(MAX)},
    {.name = "clamp",
     .about = "`min(max(a, low), high)`.",
     THREE("a", "low", "high"),
     .overloads = "iii:i nnn:n vvv:v vnn:v",
     .evaluate = clamp},
    {.name = "abs",
     .about = "`a` without its sign.",
     FLOW_UNARY,
     .overloads = "i:i n:n v:v",
     .evaluate = absolute},
    {.name = "sign",
     .about = "-1, 0 or 1. NaN gives 0.",
     FLOW_UNARY,
     .overloads = "i:i n:n",
     .evaluate = sign},
    {.name = "floor", .about = "Rounded down.", ON_EACH(FLOOR)},
    {.name = "ceil", .about = "Rounded up.", ON_EACH(CEIL)},
    {.name = "round",
     .about = "Rounded to the nearest, with halves away from zero.",
     ON_EACH(ROUND)},
    {.name = "snap",
     .about = "The multiple of `step` nearest to `x`: `floor(x / step + 0.5) * step`. A step of 0 "
              "leaves `x` as it is.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("x", 0), FLOW_PIN("step", 0)},
     .overloads = "nn:n vn:v vv:v",
     .evaluate = snap},
    {.name = "to_int",
     .about = "Rounded toward zero. NaN gives 0, and what is out of range the nearest int.",
     FLOW_UNARY,
     .overloads = "n:i",
     .operations = {FLOW_BY(N, TO_INT)}},
    {.name = "lerp",
     .about = "`a + (b - a) * t`.",
     THREE("a", "b", "t"),
     .overloads = "nnn:n vvn:v",
     .evaluate = lerp},
    {.name = "inverse_lerp",
     .about = "`(x - a) / (b - a)`.",
     THREE("a", "b", "x"),
     .overloads = "nnn:n",
     .evaluate = inverse_lerp},
    {.name = "approach",
     .about = "`a` moved toward `target` by at most `step`: `clamp(target, a - step, a + step)`.",
     THREE("a", "target", "step"),
     .overloads = "nnn:n",
     .evaluate = approach},
    {.name = "sqrt", .about = "The square root.", ON_NUMBER(SQRT)},
    {.name = "exp", .about = "e to the power of `a`.", ON_NUMBER(EXP)},
    {.name = "ln", .about = "The natural logarithm.", ON_NUMBER(LN)},
    {.name = "log2", .about = "The logarithm to base 2.", ON_NUMBER(LOG2)},
    {.name = "log10", .about = "The logarithm to base 10.", ON_NUMBER(LOG10)},
    {.name = "sin", .about = "The sine. Angles are in radians.", ON_NUMBER(SIN)},
    {.name = "cos", .about = "The cosine.", ON_NUMBER(COS)},
    {.name = "tan", .about = "The tangent.", ON_NUMBER(TAN)},
    {.name = "asin", .about = "The arc sine.", ON_NUMBER(ASIN)},
    {.name = "acos", .about = "The arc cosine.", ON_NUMBER(ACOS)},
    {.name = "atan", .about = "The arc tangent.", ON_NUMBER(ATAN)},
    {.name = "atan2",
     .about = "The angle of the point (x, y).",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("y", 0), FLOW_PIN("x", 0)},
     .overloads = "nn:n",
     .operations = {FLOW_BY(N, ATAN2_N)}},
    {.name = "sinh", .about = "The hyperbolic sine.", ON_NUMBER(SINH)},
    {.name = "cosh", .about = "The hyperbolic cosine.", ON_NUMBER(COSH)},
    {.name = "tanh", .about = "The hyperbolic tangent.", ON_NUMBER(TANH)},
    {.name = "asinh", .about = "The inverse hyperbolic sine.", ON_NUMBER(ASINH)},
    {.name = "acosh", .about = "The inverse hyperbolic cosine.", ON_NUMBER(ACOSH)},
    {.name = "atanh", .about = "The inverse hyperbolic tangent.", ON_NUMBER(ATANH)},
    {.name = "radians",
     .about = "Degrees as radians.",
     FLOW_UNARY,
     .overloads = "n:n",
     .evaluate = radians},
    {.name = "degrees",
     .about = "Radians as degrees.",
     FLOW_UNARY,
     .overloads = "n:n",
     .evaluate = degrees},
    {.name = "bit_and", .about = "`a & b`.", ON_BITS(AND)},
    {.name = "bit_or", .about = "`a | b`.", ON_BITS(OR)},
    {.name = "bit_xor", .about = "`a ~ b`.", ON_BITS(XOR)},
    {.name = "bit_not", .about = "`~a`.", FLOW_UNARY, .overloads = "i:i", .evaluate = bit_not},
    {.name = "shift_left",
     .about = "`a << b`. A count of 32 or more gives 0, and a negative one shifts the other way.",
     ON_BITS(SHIFT)},
    {.name = "shift_right",
     .about = "`a >> b`, filling with zeros.",
     FLOW_BINARY,
     .overloads = "ii:i",
     .evaluate = shift_right},
};
FLOW_GROUP(flow_number_nodes, "Numbers", numbers);

FLOW_EVALUATE(draw) { *out = one(node, flow_emit_draw(c)); }
FLOW_EVALUATE(draw_range) { *out = flow_emit_lerp(c, in[0], in[1], flow_emit_draw(c)); }
FLOW_EVALUATE(chance) { *out = one(node, FLOW_DO(LT_N, flow_emit_draw(c), in[0].at[0])); }

/* In numbers, since the span of two ints need not be one. */
FLOW_EVALUATE(draw_int) {
    flow_ref low = FLOW_DO(WIDEN, in[0].at[0]),
             span = FLOW_DO(SUB_N, FLOW_DO(WIDEN, in[1].at[0]), low);
    flow_ref count = FLOW_DO(ADD_N, span, flow_number(c, 1));
    *out = one(
        node, FLOW_DO(TO_INT, FLOW_DO(ADD_N, low,
                                      FLOW_DO(FLOOR_N, FLOW_DO(MUL_N, flow_emit_draw(c), count)))));
}

FLOW_SHAPE(check_draw_of) { node->draws_for_others = true; }

FLOW_EVALUATE(draw_of) {
    flow_put(c, in[0].at[0]);
    flow_serve(c, FLOW_SERVICE_RANDOM_OF, 0);
    *out = flow_result(c, FLOW_NUMBER);
}

#define DRAWS .flags = FLOW_ROW_QUERY | FLOW_ROW_DRAWS

static const flow_node_def randoms[] = {
    {.name = "random",
     .about = "The next number of this entity's stream, from 0 up to but not including 1.",
     DRAWS,
     .overloads = ":n",
     .evaluate = draw},
    {.name = "random_range",
     .about = "A number from `a` to `b`: `a + (b - a) * random()`.",
     DRAWS,
     FLOW_PAIR,
     .overloads = "nn:n",
     .evaluate = draw_range},
    {.name = "random_int",
     .about = "An int from `a` to `b`, both included: `a + floor(random() * (b - a + 1))`.",
     DRAWS,
     FLOW_PAIR,
     .overloads = "ii:i",
     .evaluate = draw_int},
    {.name = "chance",
     .about = "True with that probability: `random() < probability`.",
     DRAWS,
     .inputs = {FLOW_PIN("probability", 0)},
     .overloads = "n:b",
     .evaluate = chance},
    {.name = "random_of",
     .about = "The next number of another entity's stream, or 0 if it is dead. Not for the effect "
              "phase.",
     DRAWS,
     .inputs = {FLOW_PIN("entity", 0)},
     .overloads = "e:n",
     .check = check_draw_of,
     .evaluate = draw_of},
};
FLOW_GROUP(flow_random_nodes, "Random numbers", randoms);
