/* Deoptimisation. While the host has a turn, it may begin to listen for a change, or make a column
 * of a cell in the record. The code that called it has then gone stale, so it hands its values to
 * the interpreter, which runs the rest of the impulse. */
#ifndef FLOW_SCENE_LOWER_DEOPT_H
#define FLOW_SCENE_LOWER_DEOPT_H

#include "scene/lower/lowering.h"

/* After the SERVICE, with its results, or the GOSUB at `place`. No cell may be dirty. */
void flow_lower_deopt(flow_lowering *l, flow_routine_frame *frame, uint32_t place);

#endif
