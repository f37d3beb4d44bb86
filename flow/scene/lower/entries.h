/* What the functions through which the scene runs linked code share, and the simplest of them. */
#ifndef FLOW_SCENE_LOWER_ENTRIES_H
#define FLOW_SCENE_LOWER_ENTRIES_H

#include "scene/lower/lowering.h"

/* Begins l->f anew. The caller sees to l->context and l->row. */
void flow_begin_function(flow_lowering *l, uint32_t arguments, uint32_t data_argument);
/* Likewise, as a function whose first arguments are those two. */
void flow_begin_unit(flow_lowering *l, uint32_t arguments, uint32_t data_argument);

static inline flow_lir_test flow_is_interrupted(flow_lowering *l) {
    return lir_any(lir_get(l->f, l->world, flow_world, interrupted));
}

/* A flow_routine_fn. Unless it is only ever `dispatched` to, it may be called from a tick. */
void flow_lower_entry(flow_lowering *l, uint32_t routine, bool dispatched);
/* Its body, once the unit has l->world and l->self. It goes on, or to l->failed. */
void flow_lower_entry_body(flow_lowering *l, uint32_t routine, flow_reg args, bool dispatched);

#endif
