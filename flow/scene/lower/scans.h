/* A pass that counts or looks for the nearest among a few members, which it cannot change, lists
 * them once and scans them in line. */
#ifndef FLOW_SCENE_LOWER_SCANS_H
#define FLOW_SCENE_LOWER_SCANS_H

#include "scene/lower/lowering.h"

/* Before the pass's loop, once its invariants are hoisted. */
void flow_list_members(flow_lowering *l, const flow_routine_frame *frame);

/* The scan that stands for a QUERY, or NULL. */
const flow_line_scan *flow_scan_of(const flow_lowering *l, const flow_op *op);

/* Puts the service's results in `results`, or branches to `declined`. */
void flow_lower_scan(flow_lowering *l, const flow_routine_frame *frame, const flow_line_scan *scan,
                     flow_reg *results, flow_label declined);

#endif
