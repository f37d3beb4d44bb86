/* Reading lists in place. Whatever is unusual is left to the service. */
#ifndef FLOW_SCENE_LOWER_LISTS_H
#define FLOW_SCENE_LOWER_LISTS_H

#include "scene/lower/lowering.h"

/* A LITERAL. */
flow_reg flow_lower_literal(flow_lowering *l, const flow_op *op);

/* An ITEM: sets a new register for each word of the item, or goes to `declined`. */
void flow_lower_item(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                     flow_reg *results, flow_label declined);

#endif
