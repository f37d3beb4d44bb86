/* Queries on vec3s, some of which take quats too. Sums run from x to z, so that Lua can give the
 * same bits. */
#include "compiler/nodes/catalog.h"
#include "compiler/nodes/geometry.h"
#include "compiler/nodes/rotations.h"

FLOW_EVALUATE(make) { *out = (flow_typed_ref){FLOW_VEC3, {in[0].at[0], in[1].at[0], in[2].at[0]}}; }

FLOW_EVALUATE(split) {
    for (size_t i = 0; i < 3; i++) out[i] = flow_scalar(FLOW_NUMBER, in[0].at[i]);
}

FLOW_EVALUATE(dot) { *out = flow_scalar(FLOW_NUMBER, flow_emit_dot(c, in[0], in[1])); }

/* Of one operand, or of the difference of two. */
FLOW_EVALUATE(squared) {
    flow_typed_ref v = node->inputs.count == 2 ? FLOW_EACH(SUB_N, in[0], in[1]) : in[0];
    *out = flow_scalar(FLOW_NUMBER, flow_emit_dot(c, v, v));
}

FLOW_EVALUATE(length) {
    squared(c, node, in, out);
    *out = flow_scalar(FLOW_NUMBER, FLOW_DO(SQRT_N, out->at[0]));
}

FLOW_EVALUATE(normalize) {
    if (in[0].type == FLOW_QUAT) {
        *out = flow_emit_unit_quat(c, in[0]);
        return;
    }
    flow_ref zero = flow_number(c, 0), size = FLOW_DO(SQRT_N, flow_emit_dot(c, in[0], in[0])),
             some = FLOW_DO(LT_N, zero, size);
    out->type = FLOW_VEC3;
    for (size_t i = 0; i < 3; i++)
        out->at[i] = FLOW_DO(SELECT_N, some, FLOW_DO(DIV_N, in[0].at[i], size), zero);
}

FLOW_EVALUATE(cross) { *out = flow_emit_cross(c, in[0], in[1]); }

FLOW_EVALUATE(reflect) {
    flow_ref along = flow_emit_dot(c, in[0], in[1]), twice = FLOW_DO(ADD_N, along, along);
    *out = FLOW_EACH(SUB_N, in[0], FLOW_EACH_BY(MUL_N, in[1], twice));
}

FLOW_EVALUATE(clamp_length) {
    flow_ref size = FLOW_DO(SQRT_N, flow_emit_dot(c, in[0], in[0])),
             scale = FLOW_DO(DIV_N, in[1].at[0], size);
    flow_typed_ref shorter = FLOW_EACH_BY(MUL_N, in[0], scale);
    *out = flow_emit_select(c, FLOW_DO(LT_N, in[1].at[0], size), shorter, in[0]);
}

/* The arc cosine of the dot product would lose half its digits near 0 and pi. */
FLOW_EVALUATE(angle) {
    if (in[0].type == FLOW_QUAT) {
        *out = flow_scalar(FLOW_NUMBER, flow_emit_quat_angle(c, in[0], in[1]));
        return;
    }
    flow_typed_ref a = flow_emit_direction(c, in[0]).unit, b = flow_emit_direction(c, in[1]).unit;
    flow_typed_ref normal = flow_emit_cross(c, a, b);
    flow_ref sine = FLOW_DO(SQRT_N, flow_emit_dot(c, normal, normal));
    *out = flow_scalar(FLOW_NUMBER, flow_emit_arc(c, sine, flow_emit_dot(c, a, b)));
}

static flow_direction along_line(flow_compiler *c, flow_ref a) {
    flow_ref sign = flow_emit_sign(c, a);
    return (flow_direction){flow_scalar(FLOW_NUMBER, sign), FLOW_DO(ABS_N, a)};
}

FLOW_EVALUATE(move_toward) {
    if (in[0].type == FLOW_QUAT) {
        *out = flow_emit_turn_toward(c, in[0], in[1], in[2].at[0]);
        return;
    }
    flow_typed_ref gap = FLOW_EACH(SUB_N, in[1], in[0]);
    flow_direction way =
        gap.type == FLOW_NUMBER ? along_line(c, gap.at[0]) : flow_emit_direction(c, gap);
    flow_typed_ref moved = FLOW_EACH(ADD_N, in[0], FLOW_EACH(MUL_N, way.unit, in[2]));
    *out = flow_emit_select(c, FLOW_DO(LE_N, way.length, in[2].at[0]), in[1], moved);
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
     .about = "`a.x * b.x + a.y * b.y + a.z * b.z`, and for quats `+ a.w * b.w`.",
     FLOW_BINARY,
     .overloads = "vv:n qq:n",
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
     .about = "`a / length(a)`, or zero if the length is 0 or NaN. Such a quat gives no rotation.",
     FLOW_UNARY,
     .overloads = "v:v q:q",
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
    {.name = "angle",
     .about =
         "The angle between two vec3s, from 0 to pi. It is never NaN: if either is zero or not "
         "finite, it is 0. Between quats, it is that of the shorter turn from one to the other.",
     FLOW_BINARY,
     .overloads = "vv:n qq:n",
     .evaluate = angle},
    {.name = "move_toward",
     .about = "Exactly `target` if that is within `step` of `a`, else `a + normalize(target - a) * "
              "step`. A negative step moves away. It takes numbers too, and turns a quat by at "
              "most `step` radians.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("a", 0), FLOW_PIN("target", 0), FLOW_PIN("step", 0)},
     .overloads = "nnn:n vvn:v qqn:q",
     .evaluate = move_toward},
};
FLOW_GROUP(flow_vector_nodes, "Vectors", rows);
