/* A prefab's dispatchers: see flow_joint_code. */
#ifndef FLOW_SCENE_LOWER_DISPATCHERS_H
#define FLOW_SCENE_LOWER_DISPATCHERS_H

#include "scene/lower/lowering.h"

/* For the attachment's table, and records that are `queued` or from outside. False if it would be
 * of no use. */
bool flow_lower_dispatcher(flow_lowering *l, bool queued);

/* See flow_handler's `gate`. */
void flow_pass_gate(flow_lowering *l, uint32_t *const *gate, flow_label closed);

#endif
