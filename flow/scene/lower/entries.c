#include "scene/lower/entries.h"

#include "scene/lower/cells.h"
#include "scene/lower/routine.h"

enum { INLINING = 600 }; /* instructions */

void flow_begin_unit(flow_lowering *l, uint32_t arguments, uint32_t data_argument) {
    flow_lowering_reset(l);
    l->inlining = INLINING;
    l->dispatched = true;
    flow_lir_begin(l->f, arguments, data_argument);
    l->context = lir_argument(l->f, FLOW_LIR_WORD, 0);
    l->row = lir_argument(l->f, FLOW_LIR_INT, 1);
    l->failed = flow_lir_label(l->f);
}

static void cold_return(flow_lir *f, flow_label label, flow_reg value) {
    lir_cold(f, label);
    lir_return(f, value);
    flow_lir_add(f, (flow_lir_op){.code = FLOW_LIR_HOT});
}

void flow_lower_entry(flow_lowering *l, uint32_t routine, bool dispatched) {
    flow_lir *f = l->f;
    flow_begin_unit(l, 4, 3);
    flow_reg args = lir_argument(f, FLOW_LIR_WORD, 2);
    l->world = lir_get(f, l->context, flow_context, world);
    flow_reg self = lir_get(f, l->context, flow_context, self);
    l->self = dispatched ? self : lir_select(f, lir_any(self), self, flow_lower_self(l));
    flow_routine_frame frame = flow_open_frame(l, flow_lifted(l, routine), lir_at(args, 0));
    flow_lower_body(l, &frame);
    lir_return(f, lir_int(f, true));
    cold_return(f, l->failed, lir_int(f, false));
}
