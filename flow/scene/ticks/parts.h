/* A tick with several switches, as when a graph has several tweens, run from a dense list of rows
 * for each. Row by row, the processor would guess wrongly at which of them is on.
 *
 * In most rows a part is *quiet*: it touches only that row, so no order can be told. The few *loud*
 * rows, such as those whose tween ends, are found first, and run whole and in order. One that
 * *sees* other rows, as by calling the host, runs after all rows before it and before any after it.
 */
#ifndef FLOW_SCENE_TICKS_PARTS_H
#define FLOW_SCENE_TICKS_PARTS_H

#include "scene/storage/table.h"

/* Runs the tick phase's pass for rows below `limit`, for as long as lists are worth it. Returns the
 * first row that is left. */
uint32_t flow_run_parts(flow_attachment *attachment, uint32_t limit, double dt);

#endif
