#include "scene/lower/entries.h"

#include "scene/lower/cells.h"
#include "scene/lower/prefetch.h"
#include "scene/lower/routine.h"

enum { INLINING = 600 }; /* instructions */

void flow_begin_function(flow_lowering *l, uint32_t arguments, uint32_t data_argument) {
    flow_lowering_reset(l);
    l->inlining = INLINING;
    l->dispatched = true;
    flow_lir_begin(l->f, arguments, data_argument);
    l->failed = flow_lir_label(l->f);
}

void flow_begin_unit(flow_lowering *l, uint32_t arguments, uint32_t data_argument) {
    flow_begin_function(l, arguments, data_argument);
    l->context = lir_argument(l->f, FLOW_LIR_WORD, 0);
    l->row = lir_argument(l->f, FLOW_LIR_INT, 1);
}

static void cold_return(flow_lir *f, flow_label label, flow_reg value) {
    lir_cold(f, label);
    lir_return(f, value);
    flow_lir_add(f, (flow_lir_op){.code = FLOW_LIR_HOT});
}

/* Whether the routine calls the host before it touches a cell, which can meanwhile be fetched. */
static bool calls_host_first(flow_lowering *l, const flow_ir *ir) {
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        if (flow_cell_touched(l, op) != FLOW_NONE) return false;
        if (op->code == FLOW_OP_SERVICE && op->flags == FLOW_SERVICE_CALL) return true;
    }
    return false;
}

void flow_lower_entry_body(flow_lowering *l, uint32_t routine, flow_reg args, bool dispatched) {
    const flow_ir *ir = flow_lifted(l, routine);
    if (dispatched && calls_host_first(l, ir)) flow_prefetch_row(l, ir, l->row);
    flow_routine_frame frame = flow_open_frame(l, ir, lir_at(args, 0));
    flow_lower_body(l, &frame);
}

void flow_lower_entry(flow_lowering *l, uint32_t routine, bool dispatched) {
    flow_begin_unit(l, 4, 3);
    flow_reg args = lir_argument(l->f, FLOW_LIR_WORD, 2);
    l->world = lir_get(l->f, l->context, flow_context, world);
    flow_reg self = lir_get(l->f, l->context, flow_context, self);
    l->self = dispatched ? self : lir_select(l->f, lir_any(self), self, flow_lower_self(l));
    flow_lower_entry_body(l, routine, args, dispatched);
    lir_return(l->f, lir_int(l->f, true));
    cold_return(l->f, l->failed, lir_int(l->f, false));
}
