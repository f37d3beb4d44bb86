/* Finding a table's row by its key, in place. */
#ifndef FLOW_SCENE_LOWER_KEYS_H
#define FLOW_SCENE_LOWER_KEYS_H

#include "scene/lower/lowering.h"

/* A ROW: gives the row if the key lies in its first place, and otherwise goes to `declined`. */
flow_reg flow_lower_row(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                        flow_label declined);

#endif
