/* Queries on vec3s. Sums run from x to z, so that Lua can give the same bits. */
#include "compiler/nodes/catalog.h"

static flow_ref dot_product(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    flow_ref sum = FLOW_DO(MUL_N, a.at[0], b.at[0]);
    for (size_t i = 1; i < 3; i++) sum = FLOW_DO(ADD_N, sum, FLOW_DO(MUL_N, a.at[i], b.at[i]));
    return sum;
}

static flow_typed_ref difference(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    for (size_t i = 0; i < 3; i++) a.at[i] = FLOW_DO(SUB_N, a.at[i], b.at[i]);
    return a;
}

FLOW_EVALUATE(make) { *out = (flow_typed_ref){FLOW_VEC3, {in[0].at[0], in[1].at[0], in[2].at[0]}}; }

FLOW_EVALUATE(split) {
    for (size_t i = 0; i < 3; i++) out[i] = flow_scalar(FLOW_NUMBER, in[0].at[i]);
}

FLOW_EVALUATE(dot) { *out = flow_scalar(FLOW_NUMBER, dot_product(c, in[0], in[1])); }

/* Of one operand, or of the difference of two. */
FLOW_EVALUATE(squared) {
    flow_typed_ref v = node->inputs.count == 2 ? difference(c, in[0], in[1]) : in[0];
    *out = flow_scalar(FLOW_NUMBER, dot_product(c, v, v));
}

FLOW_EVALUATE(length) {
    squared(c, node, in, out);
    *out = flow_scalar(FLOW_NUMBER, FLOW_DO(SQRT_N, out->at[0]));
}

FLOW_EVALUATE(normalize) {
    flow_ref zero = flow_number(c, 0), size = FLOW_DO(SQRT_N, dot_product(c, in[0], in[0])),
             some = FLOW_DO(LT_N, zero, size);
    out->type = FLOW_VEC3;
    for (size_t i = 0; i < 3; i++)
        out->at[i] = FLOW_DO(SELECT_N, some, FLOW_DO(DIV_N, in[0].at[i], size), zero);
}

FLOW_EVALUATE(cross) {
    out->type = FLOW_VEC3;
    for (size_t i = 0; i < 3; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        flow_ref first = FLOW_DO(MUL_N, in[0].at[j], in[1].at[k]);
        out->at[i] = FLOW_DO(SUB_N, first, FLOW_DO(MUL_N, in[0].at[k], in[1].at[j]));
    }
}

FLOW_EVALUATE(reflect) {
    flow_ref along = dot_product(c, in[0], in[1]), twice = FLOW_DO(ADD_N, along, along);
    flow_typed_ref push = in[1];
    for (size_t i = 0; i < 3; i++) push.at[i] = FLOW_DO(MUL_N, push.at[i], twice);
    *out = difference(c, in[0], push);
}

FLOW_EVALUATE(clamp_length) {
    flow_ref size = FLOW_DO(SQRT_N, dot_product(c, in[0], in[0])),
             scale = FLOW_DO(DIV_N, in[1].at[0], size);
    flow_typed_ref shorter = in[0];
    for (size_t i = 0; i < 3; i++) shorter.at[i] = FLOW_DO(MUL_N, shorter.at[i], scale);
    *out = flow_emit_select(c, FLOW_DO(LT_N, in[1].at[0], size), shorter, in[0]);
}

#define XYZ                                                                                        \
    { FLOW_PIN("x", FLOW_NUMBER), FLOW_PIN("y", FLOW_NUMBER), FLOW_PIN("z", FLOW_NUMBER) }

static const flow_node_def rows[] = {
    {.name = "vec3",
     .about = "A vec3 from three numbers.",
     .flags = FLOW_ROW_QUERY,
     .inputs = XYZ,
     .overloads = "nnn:v",
     .evaluate = make},
    {.name = "split",
     .about = "A vec3's components, which an expression reads as `.x`, `.y` and `.z`.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("a", FLOW_VEC3)},
     .outputs = XYZ,
     .evaluate = split},
    {.name = "dot",
     .about = "`a.x * b.x + a.y * b.y + a.z * b.z`.",
     FLOW_BINARY,
     .overloads = "vv:n",
     .evaluate = dot},
    {.name = "cross",
     .about = "The cross product.",
     FLOW_BINARY,
     .overloads = "vv:v",
     .evaluate = cross},
    {.name = "length",
     .about = "`sqrt(dot(a, a))`.",
     FLOW_UNARY,
     .overloads = "v:n",
     .evaluate = length},
    {.name = "length_squared",
     .about = "`dot(a, a)`.",
     FLOW_UNARY,
     .overloads = "v:n",
     .evaluate = squared},
    {.name = "distance",
     .about = "`length(a - b)`.",
     FLOW_BINARY,
     .overloads = "vv:n",
     .evaluate = length},
    {.name = "distance_squared",
     .about = "`length_squared(a - b)`.",
     FLOW_BINARY,
     .overloads = "vv:n",
     .evaluate = squared},
    {.name = "normalize",
     .about = "`a / length(a)`, or zero if the length is 0 or NaN.",
     FLOW_UNARY,
     .overloads = "v:v",
     .evaluate = normalize},
    {.name = "clamp_length",
     .about = "`a * (limit / length(a))` if `a` is longer than the limit, else `a`.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("a", 0), FLOW_PIN("limit", 0)},
     .overloads = "vn:v",
     .evaluate = clamp_length},
    {.name = "reflect",
     .about = "`a - normal * (2 * dot(a, normal))`, for a normal of length 1.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("a", 0), FLOW_PIN("normal", 0)},
     .overloads = "vv:v",
     .evaluate = reflect},
};
FLOW_GROUP(flow_vector_nodes, "Vectors", rows);
