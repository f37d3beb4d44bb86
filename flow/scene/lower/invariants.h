/* Loop-invariant code motion: what is the same in each turn of a loop, or for each row of a pass,
 * is worked out before it. That includes `find`, and properties of what it finds. */
#ifndef FLOW_SCENE_LOWER_INVARIANTS_H
#define FLOW_SCENE_LOWER_INVARIANTS_H

#include "scene/lower/lowering.h"

/* Marks them among [first, end), by their place past `first`. What stands within a branch is taken
 * only if `speculates`. */
const bool *flow_find_invariants(flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end,
                                 bool speculates);

#endif
