#include "scene/lower/switches.h"

#include "scene/lower/cells.h"
#include "scene/storage/layout.h"

static void put_row(const flow_attachment *attachment, flow_bitset *rows, uint32_t row,
                    uint32_t on) {
    bool all_active =
        !attachment->switched && attachment->table->living == attachment->table->count;
    flow_bitset_put(rows, row, on && (all_active || flow_row_active(attachment, row)));
}

/* As flow_service_ticking(). */
void flow_lower_ticking(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    flow_lir *f = l->f;
    flow_attachment *attachment = l->attachment;
    flow_ticker *ticker = &attachment->ticks[op->index];
    if (!ticker->present) return;
    flow_settle_cells(l);
    flow_reg on = ticker->always ? lir_int(f, true) : flow_value_of(l, frame, op->words[0]);
    bool is_on = flow_lir_is_constant(f, on) && f->regs.items[on].bits;
    for (uint32_t i = 0; !is_on && i < ticker->switch_count; i++) {
        uint32_t cell = 0;
        while (attachment->cells[cell] != ticker->switches[i]) cell++;
        on = lir_do(f, OR, on, lir_load(f, FLOW_LIR_INT, 1, flow_cell_address(l, cell, l->row)));
    }
    lir_call(f, lir_import(f, put_row), lir_import(f, attachment), lir_import(f, &ticker->rows),
             l->row, on);
}
