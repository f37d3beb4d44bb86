/* The TICKING service, for code that runs on the main thread. */
#ifndef FLOW_SCENE_LOWER_SWITCHES_H
#define FLOW_SCENE_LOWER_SWITCHES_H

#include "scene/lower/lowering.h"

void flow_lower_ticking(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op);

#endif
