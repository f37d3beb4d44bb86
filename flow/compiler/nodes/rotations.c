/* Queries on quats, whose words are x, y, z and w. They keep the rules of geometry.h, and
 * lua_bindings/lua/quat.lua takes the same steps in the same order. */
#include "compiler/nodes/rotations.h"

#include "compiler/nodes/catalog.h"
#include "compiler/nodes/geometry.h"

enum { X, Y, Z, W };

static flow_typed_ref vector_of(flow_typed_ref a) {
    a.type = FLOW_VEC3;
    return a;
}

static flow_typed_ref quat_of(flow_typed_ref vector, flow_ref w) {
    vector.type = FLOW_QUAT;
    vector.at[W] = w;
    return vector;
}

/* `yes` if `size` is above 0, else the number. */
static flow_ref if_any(flow_compiler *c, flow_ref size, flow_ref yes, double otherwise) {
    flow_ref any = FLOW_DO(LT_N, flow_number(c, 0), size);
    return FLOW_DO(SELECT_N, any, yes, flow_number(c, otherwise));
}

static flow_typed_ref product(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    flow_typed_ref u = vector_of(a), v = vector_of(b), sum = FLOW_EACH_BY(MUL_N, v, a.at[W]);
    sum = FLOW_EACH(ADD_N, sum, FLOW_EACH_BY(MUL_N, u, b.at[W]));
    sum = FLOW_EACH(ADD_N, sum, flow_emit_cross(c, u, v));
    flow_ref w = FLOW_DO(MUL_N, a.at[W], b.at[W]);
    return quat_of(sum, FLOW_DO(SUB_N, w, flow_emit_dot(c, u, v)));
}

static flow_typed_ref conjugate(flow_compiler *c, flow_typed_ref a) {
    flow_typed_ref zero = vector_of(flow_scalar(FLOW_NUMBER, flow_number(c, 0)));
    return quat_of(FLOW_EACH(SUB_N, zero, a), a.at[W]);
}

static flow_typed_ref or_identity(flow_compiler *c, flow_typed_ref a) {
    return quat_of(a, if_any(c, flow_emit_dot(c, a, a), a.at[W], 1));
}

/* Dividing by the square of the length keeps a quat that has drifted from stretching the vector. */
flow_typed_ref flow_emit_rotated(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    if (b.type == FLOW_QUAT) {
        a = or_identity(c, a);
        return product(c, a, or_identity(c, b));
    }
    flow_ref square = flow_emit_dot(c, a, a);
    flow_ref scale = if_any(c, square, FLOW_DO(DIV_N, flow_number(c, 2), square), 0);
    flow_typed_ref u = vector_of(a), side = flow_emit_cross(c, u, b);
    flow_typed_ref shift = FLOW_EACH_BY(MUL_N, side, a.at[W]);
    shift = FLOW_EACH(ADD_N, shift, flow_emit_cross(c, u, side));
    return FLOW_EACH(ADD_N, b, FLOW_EACH_BY(MUL_N, shift, scale));
}

flow_typed_ref flow_emit_unit_quat(flow_compiler *c, flow_typed_ref a) {
    flow_direction way = flow_emit_direction(c, a);
    return quat_of(way.unit, if_any(c, way.length, way.unit.at[W], 1));
}

static flow_typed_ref about_axis(flow_compiler *c, flow_direction axis, flow_ref angle) {
    flow_circle_point half = flow_emit_circle_point(c, FLOW_DO(MUL_N, angle, flow_number(c, 0.5)));
    flow_typed_ref vector = FLOW_EACH_BY(MUL_N, axis.unit, half.sine);
    return quat_of(vector, if_any(c, axis.length, half.cosine, 1));
}

/* The second rotation is `start` after a turn by `angle` about `axis`. */
typedef struct turn {
    flow_typed_ref start;
    flow_direction axis;
    flow_ref angle;
} turn;

static turn turn_between(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    turn made = {.start = flow_emit_unit_quat(c, a)};
    b = flow_emit_unit_quat(c, b);
    flow_typed_ref gap = product(c, conjugate(c, made.start), b);
    flow_ref longer = FLOW_DO(LT_N, gap.at[W], flow_number(c, 0));
    made.axis =
        flow_emit_direction(c, vector_of(flow_emit_select(c, longer, conjugate(c, gap), gap)));
    flow_ref half = flow_emit_arc(c, made.axis.length, FLOW_DO(ABS_N, gap.at[W]));
    made.angle = FLOW_DO(ADD_N, half, half);
    return made;
}

flow_ref flow_emit_quat_angle(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    return turn_between(c, a, b).angle;
}

flow_typed_ref flow_emit_slerp(flow_compiler *c, flow_typed_ref a, flow_typed_ref b, flow_ref t) {
    turn whole = turn_between(c, a, b);
    flow_typed_ref at =
        product(c, whole.start, about_axis(c, whole.axis, FLOW_DO(MUL_N, whole.angle, t)));
    at = flow_emit_select(c, FLOW_DO(EQ_N, t, flow_number(c, 0)), a, at);
    return flow_emit_select(c, FLOW_DO(EQ_N, t, flow_number(c, 1)), b, at);
}

flow_typed_ref flow_emit_turn_toward(flow_compiler *c, flow_typed_ref a, flow_typed_ref b,
                                     flow_ref step) {
    turn whole = turn_between(c, a, b);
    flow_typed_ref at = product(c, whole.start, about_axis(c, whole.axis, step));
    return flow_emit_select(c, FLOW_DO(LE_N, whole.angle, step), b, at);
}

FLOW_EVALUATE(make) {
    out->type = FLOW_QUAT;
    for (size_t i = X; i <= W; i++) out->at[i] = in[i].at[0];
}

FLOW_EVALUATE(split) {
    for (size_t i = X; i <= W; i++) out[i] = flow_scalar(FLOW_NUMBER, in[0].at[i]);
}

FLOW_EVALUATE(rotate) { *out = flow_emit_rotated(c, in[0], in[1]); }
FLOW_EVALUATE(inverse) { *out = conjugate(c, in[0]); }
FLOW_EVALUATE(slerp) { *out = flow_emit_slerp(c, in[0], in[1], in[2].at[0]); }
FLOW_EVALUATE(axis_angle) { *out = about_axis(c, flow_emit_direction(c, in[0]), in[1].at[0]); }

/* The cross product of two directions, or `otherwise` if they lie on one line but for rounding. */
static flow_typed_ref across(flow_compiler *c, flow_typed_ref a, flow_typed_ref b,
                             flow_typed_ref otherwise) {
    flow_typed_ref normal = flow_emit_cross(c, a, b);
    flow_ref square = flow_emit_dot(c, normal, normal);
    return flow_emit_select(c, FLOW_DO(LT_N, flow_number(c, 1e-24), square), normal, otherwise);
}

/* Shepperd's method. Each row is the quat times four times one of its numbers, and the row with the
 * greatest of those has lost the fewest digits. */
static flow_typed_ref from_axes(flow_compiler *c, const flow_typed_ref axes[3]) {
    flow_typed_ref rows[4] = {
        {FLOW_QUAT, {0}}, {FLOW_QUAT, {0}}, {FLOW_QUAT, {0}}, {FLOW_QUAT, {0}}};
    for (size_t i = X; i <= Z; i++) {
        size_t j = (i + 1) % 3, k = (i + 2) % 3;
        rows[i].at[W] = rows[W].at[i] = FLOW_DO(SUB_N, axes[j].at[k], axes[k].at[j]);
        rows[j].at[k] = rows[k].at[j] = FLOW_DO(ADD_N, axes[j].at[k], axes[k].at[j]);
        flow_ref own = FLOW_DO(ADD_N, flow_number(c, 1), axes[i].at[i]);
        flow_ref others = FLOW_DO(ADD_N, axes[j].at[j], axes[k].at[k]);
        rows[i].at[i] = FLOW_DO(SUB_N, own, others);
        if (i == X) rows[W].at[W] = FLOW_DO(ADD_N, own, others);
    }
    flow_typed_ref best = rows[W];
    flow_ref most = best.at[W];
    for (size_t i = X; i <= Z; i++) {
        best = flow_emit_select(c, FLOW_DO(LT_N, most, rows[i].at[i]), rows[i], best);
        most = FLOW_DO(MAX_N, most, rows[i].at[i]);
    }
    return FLOW_EACH_BY(DIV_N, best, FLOW_DO(SQRT_N, flow_emit_dot(c, best, best)));
}

FLOW_EVALUATE(look_at) {
    flow_ref zero = flow_number(c, 0), one = flow_number(c, 1);
    const flow_typed_ref x = {FLOW_VEC3, {one, zero, zero}}, y = {FLOW_VEC3, {zero, one, zero}};
    flow_direction forward = flow_emit_direction(c, in[0]);
    flow_typed_ref axes[3] = {[Z] = forward.unit};
    axes[Z].at[Z] = if_any(c, forward.length, axes[Z].at[Z], 1);
    flow_typed_ref side = across(c, y, axes[Z], x);
    side = across(c, flow_emit_direction(c, in[1]).unit, axes[Z], side);
    flow_typed_ref up = flow_emit_cross(c, axes[Z], side);
    axes[Y] = FLOW_EACH_BY(DIV_N, up, FLOW_DO(SQRT_N, flow_emit_dot(c, up, up)));
    axes[X] = flow_emit_cross(c, axes[Y], axes[Z]);
    *out = from_axes(c, axes);
}

#define NUMBER(name) FLOW_PIN(name, FLOW_NUMBER)
#define XYZW                                                                                       \
    { NUMBER("x"), NUMBER("y"), NUMBER("z"), NUMBER("w") }

static const flow_node_def rows[] = {
    {.name = "quat",
     .about = "A quat from four numbers. `quat(0, 0, 0, 1)` is no rotation.",
     .flags = FLOW_ROW_QUERY,
     .inputs = XYZW,
     .overloads = "nnnn:q",
     .evaluate = make},
    {.name = "split_quat",
     .about = "A quat's components, which an expression reads as `.x`, `.y`, `.z` and `.w`.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("a", FLOW_QUAT)},
     .outputs = XYZW,
     .evaluate = split},
    {.name = "axis_angle",
     .about = "A turn by `angle` radians about an axis of any length. A quarter turn about z takes "
              "x to y. A zero axis gives no rotation.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("axis", 0), FLOW_PIN("angle", 0)},
     .overloads = "vn:q",
     .evaluate = axis_angle},
    {.name = "look_at",
     .about = "The rotation that points z along `direction`, with y as near to `up` as it can be. "
              "To face a place, give the place minus one's own. A zero direction counts as z, and "
              "an `up` that is zero or along the direction as y. Looking along y, x stays x.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("direction", 0), {"up", FLOW_VEC3, FLOW_OR_UP, 0, false}},
     .overloads = "vv:q",
     .evaluate = look_at},
    {.name = "rotate",
     .about = "The vector turned by the rotation, as `rotation * vector` is.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("rotation", 0), FLOW_PIN("vector", 0)},
     .overloads = "qv:v",
     .evaluate = rotate},
    {.name = "inverse",
     .about = "The rotation that undoes `a`: `quat(-a.x, -a.y, -a.z, a.w)`.",
     FLOW_UNARY,
     .overloads = "q:q",
     .evaluate = inverse},
    {.name = "slerp",
     .about = "The rotation a share `t` of the shorter way from `a` to `b`, at an even speed. It "
              "is exactly `a` at 0 and `b` at 1, and goes on past them.",
     .flags = FLOW_ROW_QUERY,
     .inputs = {FLOW_PIN("a", 0), FLOW_PIN("b", 0), FLOW_PIN("t", 0)},
     .overloads = "qqn:q",
     .evaluate = slerp},
};
FLOW_GROUP(flow_rotation_nodes, "Rotations", rows);
