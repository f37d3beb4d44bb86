/* What nodes of other groups do with a quat. One of any length but 0 is the rotation of its
 * direction, and four zeros, which is what an unset value holds, are no rotation. */
#ifndef FLOW_COMPILER_NODES_ROTATIONS_H
#define FLOW_COMPILER_NODES_ROTATIONS_H

#include "compiler/lower/builder.h"

/* The rotation `a` after `b`, or the vec3 `b` rotated. */
flow_typed_ref flow_emit_rotated(flow_compiler *c, flow_typed_ref a, flow_typed_ref b);
flow_typed_ref flow_emit_unit_quat(flow_compiler *c, flow_typed_ref a);

/* These three take the shorter way from `a` to `b`. */
flow_ref flow_emit_quat_angle(flow_compiler *c, flow_typed_ref a, flow_typed_ref b);
flow_typed_ref flow_emit_slerp(flow_compiler *c, flow_typed_ref a, flow_typed_ref b, flow_ref t);
flow_typed_ref flow_emit_turn_toward(flow_compiler *c, flow_typed_ref a, flow_typed_ref b,
                                     flow_ref step);

#endif
