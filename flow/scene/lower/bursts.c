#include "scene/lower/bursts.h"

#include "scene/events/dispatch.h"
#include "scene/lower/cells.h"
#include "scene/lower/entries.h"
#include "scene/lower/habits.h"
#include "scene/lower/routine.h"
#include "scene/lower/timers.h"
#include "scene/storage/layout.h"

enum { WORD = sizeof(flow_value), LINE = 64 };

static flow_address slot_at(flow_lowering *l, flow_reg index) {
    return lir_item(l->f, lir_get(l->f, l->world, flow_world, slots), index, sizeof(flow_slot));
}

static flow_reg table_of(flow_lowering *l) {
    return l->table ? l->table : lir_held(l->f, l->attachment->table);
}

/* The row of whatever handle lies there, at a guess. */
static flow_reg guess_row(flow_lowering *l, flow_address handle) {
    flow_lir *f = l->f;
    flow_reg index = lir_load(f, FLOW_LIR_INT, 4, handle);
    index = lir_select(f, lir_test(index, BELOW, lir_get(f, l->world, flow_world, slot_count)),
                       index, lir_int(f, 0));
    return lir_load(f, FLOW_LIR_INT, 4, lir_past(slot_at(l, index), offsetof(flow_slot, row)));
}

/* Asks for the lines of the record and the first few columns that the routine uses. */
void flow_prefetch_row(flow_lowering *l, const flow_ir *ir, flow_reg row) {
    enum { MOST = 3 };
    uint32_t low = UINT32_MAX, high = 0, first = FLOW_NONE, columns[MOST], count = 0;
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        uint32_t cell = flow_cell_touched(l, op), i = 0;
        if (cell == FLOW_NONE) continue;
        const flow_column *column = flow_column_of_cell(l, cell);
        while (i < count && columns[i] != cell) i++;
        if (!column->in_record && i == count && count < MOST)
            lir_prefetch(l->f, flow_cell_address(l, columns[count++] = cell, row));
        if (column->in_record && column->offset < low) low = column->offset, first = cell;
        if (column->in_record && column->offset > high) high = column->offset;
    }
    if (first == FLOW_NONE) return;
    flow_address record = flow_cell_address(l, first, row);
    lir_prefetch(l->f, record);
    if (LINE % l->attachment->table->record_size && high - low > LINE / 8)
        lir_prefetch(l->f, lir_past(record, high - low < LINE ? high - low : LINE));
}

void flow_prefetch_in_order(flow_lowering *l, const flow_ir *ir, flow_address handle) {
    flow_lir *f = l->f;
    flow_prefetch_row(l, ir, flow_row_in_order(f, table_of(l), lir_load_word(f, handle)));
}

/* Asks for the first property that the routine reads of an entity among its arguments, taking that
 * to be of the property's only prefab. With no `far` record, its rows are taken to be in order. */
static void prefetch_remote(flow_lowering *l, const flow_ir *ir, const flow_address *far,
                            flow_address near) {
    flow_lir *f = l->f;
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        if (!flow_is_fetch(op) || !flow_defined_by(ir, op->in[0], FLOW_IR_ARGUMENT)) continue;
        ptrdiff_t word = (ptrdiff_t)(op->in[0] + 1) * WORD;
        flow_reg owner = flow_guessed_owner(l, flow_property_fetched(l, op));
        if (far || !owner)
            lir_prefetch(
                f, slot_at(l, lir_load(f, FLOW_LIR_INT, 4, lir_past(far ? *far : near, word))));
        if (!owner) return;
        flow_reg row = far ? guess_row(l, lir_past(near, word))
                           : flow_row_in_order(f, lir_get(f, owner, struct flow_first_owner, table),
                                               lir_load_word(f, lir_past(near, word)));
        lir_prefetch(f, flow_shared_address(f, owner, flow_slot_word(op->index), row, 0));
        return;
    }
}

enum { NEAR = 3, FAR = 6 }; /* records */

/* The last record from which a burst looks ahead for a row that is in order, or 0 if few are. */
static flow_reg last_to_look_ahead(flow_lowering *l, flow_reg last, size_t size) {
    flow_lir *f = l->f;
    flow_reg table = table_of(l);
    flow_reg half = lir_by(f, SHR, lir_get(f, table, flow_table, count), 1);
    return lir_select(
        f,
        lir_test(lir_copy(f, FLOW_LIR_WORD, half), BELOW, lir_get(f, table, flow_table, in_order)),
        lir_by(f, SUB, last, FAR * size), lir_word(f, 0));
}

/* A wrong guess at a branch stops the processor from looking ahead by itself. The records ahead are
 * taken to be of the same kind. */
static void prefetch(flow_lowering *l, const flow_ir *ir, flow_reg at, flow_reg last,
                     flow_reg last_in_order, size_t size) {
    flow_lir *f = l->f;
    flow_label after = flow_lir_label(f), scattered = flow_lir_label(f);
    flow_address far = lir_at(at, FAR * size), near = lir_at(at, NEAR * size);
    lir_branch(f, lir_test(last_in_order, BELOW, at), scattered);
    flow_prefetch_in_order(l, ir, lir_past(far, WORD));
    prefetch_remote(l, ir, NULL, far);
    lir_cold(f, scattered);
    lir_branch(f, lir_test(last, BELOW, lir_address(f, far)), after);
    lir_prefetch(f, slot_at(l, lir_load(f, FLOW_LIR_INT, 4, lir_past(far, WORD))));
    flow_prefetch_row(l, ir, guess_row(l, lir_past(near, WORD)));
    prefetch_remote(l, ir, &far, near);
    lir_leave_cold(f, after);
    lir_place(f, after);
}

/* As flow_burst_goes_on(), once the head is known to be right. */
void flow_find_own_row(flow_lowering *l, flow_label found, flow_label stop) {
    flow_lir *f = l->f;
    flow_reg table = table_of(l), row = flow_row_in_order(f, table, l->self);
    lir_move(f, l->row, row);
    lir_branch(f, flow_is_in_order(f, table, row), found);
    flow_reg index = lir_copy(f, FLOW_LIR_INT, l->self);
    lir_branch(f, lir_not(lir_test(index, BELOW, lir_get(f, l->world, flow_world, slot_count))),
               stop);
    flow_address slot = slot_at(l, index);
    flow_reg tag = lir_load(f, FLOW_LIR_WORD, 4, lir_past(slot, offsetof(flow_slot, prefab)));
    flow_reg wanted = lir_by(f, ADD, lir_by(f, SHL, lir_by(f, SHR, l->self, 32), 16),
                             l->attachment->table->prefab);
    lir_branch(f, lir_test(tag, UNEQUAL, wanted), stop);
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_LOAD,
                                  0,
                                  4,
                                  slot.scale,
                                  l->row,
                                  {slot.base, slot.index},
                                  offsetof(flow_slot, row)});
    lir_jump(f, found);
}

/* Whatever that runs may interrupt the burst too. A burst that is being timed leaves it to the
 * scene. */
void flow_lower_drain(flow_lowering *l, flow_label stop) {
    flow_lir *f = l->f;
    flow_label waiting = flow_lir_label(f);
    lir_branch(f, lir_any(lir_get(f, l->world, flow_scene, queue.count)), waiting);
    lir_cold(f, waiting);
    lir_branch(f, lir_any(lir_get(f, l->world, flow_scene, timing_burst)), stop);
    lir_call(f, lir_import(f, flow_drain), l->world);
    lir_rejoin(f);
    lir_branch(f, flow_is_interrupted(l), stop);
}

void flow_lower_burst(flow_lowering *l, uint32_t routine, uint32_t entry_imports) {
    flow_lir *f = l->f;
    flow_begin_unit(l, 5, 3);
    for (uint32_t i = 0; i < entry_imports; i++) flow_lir_import(f, 0);
    const flow_ir *ir = flow_lifted(l, routine);
    flow_habits does = flow_habits_of(l, flow_lifted(l, routine));
    size_t size =
        WORD * (2 + flow_blob_routines(l->lifter->blob)[routine].bodies[l->variant].arguments);
    flow_reg at = lir_argument(f, FLOW_LIR_WORD, 2), last = lir_argument(f, FLOW_LIR_WORD, 4);
    flow_label top = flow_lir_label(f), stop = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    l->self = lir_load_word(f, lir_at(at, WORD));
    l->dispatched = false;
    flow_reg head = lir_load_word(f, lir_at(at, 0));
    if (!does.queues) {
        l->table = table_of(l);
        flow_begin_cursor(l, ir);
    }
    flow_reg last_in_order = does.branches ? last_to_look_ahead(l, last, size) : 0;

    lir_place(f, top);
    if (does.branches) prefetch(l, ir, at, last, last_in_order, size);
    flow_routine_frame frame =
        flow_open_frame(l, flow_lifted(l, routine), lir_at(at, (size_t)2 * WORD));
    lir_update(f, ADD, at, lir_word(f, size));
    if (does.interrupts)
        frame.lasting_args = lir_past(lir_at(at, (size_t)2 * WORD), -(ptrdiff_t)size);
    flow_lower_body(l, &frame);
    lir_branch(f, lir_test(last, BELOW, at), stop);
    lir_branch(f, lir_test(head, UNEQUAL, lir_load_word(f, lir_at(at, 0))), stop);
    if (does.queues) flow_lower_drain(l, stop);
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_LOAD, 0, WORD, 1, l->self, {at}, WORD});
    flow_find_own_row(l, top, stop);
    lir_place(f, stop);
    lir_place(f, l->failed);
    if (l->cursor.op) flow_return_cursor(l);
    lir_return(f, at);
}
