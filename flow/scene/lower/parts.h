/* Splitting a sparse tick into its parts, one for each switch: see ticks/parts.h. */
#ifndef FLOW_SCENE_LOWER_PARTS_H
#define FLOW_SCENE_LOWER_PARTS_H

#include "scene/lower/lowering.h"

typedef struct flow_split_part {
    uint32_t column; /* of its switch */
    bool sees;       /* when it is loud, it can tell which other rows have run */
    flow_ir probe;   /* works out `loud`, and changes nothing */
    flow_ref loud;
    flow_ir quiet; /* what the part does when it is not loud */
} flow_split_part;

/* Fills up to FLOW_MOST_PARTS, in the order in which they run. Returns 0 if the tick does not
 * split.
 */
uint32_t flow_split_tick(flow_lowering *l, flow_split_part *parts);

#endif
