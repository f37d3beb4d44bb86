#include "scene/lower/entries.h"

#include "scene/events/dispatch.h"
#include "scene/lower/cells.h"
#include "scene/lower/invariants.h"
#include "scene/lower/routine.h"
#include "scene/lower/scans.h"
#include "scene/lower/services.h"
#include "scene/threads/workers.h"

enum { WORD = sizeof(flow_value), INLINING = 600, LINE = 64 };

static void begin(flow_lowering *l, uint32_t arguments, uint32_t data_argument) {
    *l = (flow_lowering){l->f,       l->scene,    l->attachment,        l->lifter,
                         l->variant, l->routines, .inlining = INLINING, .dispatched = true};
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
    begin(l, 4, 3);
    flow_reg args = lir_argument(f, FLOW_LIR_WORD, 2);
    l->world = lir_get(f, l->context, flow_context, world);
    flow_reg self = lir_get(f, l->context, flow_context, self);
    l->self = dispatched ? self : lir_select(f, lir_any(self), self, flow_lower_self(l));
    flow_routine_frame frame = flow_open_frame(l, routine, args);
    flow_lower_body(l, &frame);
    lir_return(f, lir_int(f, true));
    cold_return(f, l->failed, lir_int(f, false));
}

/* What a routine may do, itself or through others. */
typedef struct habits {
    bool interrupts; /* set flow_world's `interrupted` */
    bool queues;     /* add to the queue */
    bool moves;      /* move rows or slots */
    bool branches;
} habits;

static habits habits_of(flow_lowering *l, uint32_t routine) {
    const flow_ir *ir = flow_lifted(l, routine);
    habits found = {0};
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        bool serves = op->code == FLOW_OP_SERVICE && !flow_is_left_out(l, op),
             calls = op->code == FLOW_OP_GOSUB || op->code == FLOW_OP_REPEAT;
        bool quiet = op->flags == FLOW_SERVICE_START || op->flags == FLOW_SERVICE_POST ||
                     op->flags == FLOW_SERVICE_REQUEST;
        found.queues |= calls || (serves && !quiet);
        found.interrupts |= calls || (serves && !quiet && op->flags != FLOW_SERVICE_SEND);
        found.moves |=
            op->code == FLOW_OP_GOSUB || (serves && flow_service_orders[op->flags] >= FLOW_SERIAL);
        found.branches |= op->code == FLOW_OP_IF;
    }
    return found;
}

static flow_lir_test is_interrupted(flow_lowering *l) {
    return lir_any(lir_get(l->f, l->world, flow_world, interrupted));
}

/* ---- Bursts --------------------------------------------------------------------------------- */

static flow_address slot_at(flow_lowering *l, flow_reg index) {
    return lir_item(l->f, lir_get(l->f, l->world, flow_world, slots), index, sizeof(flow_slot));
}

/* The handle's row if it is among those in order. If it is not, branches to `otherwise`. */
static flow_reg row_in_order(flow_lowering *l, flow_reg handle, flow_label otherwise) {
    flow_lir *f = l->f;
    flow_reg table = lir_import(f, l->attachment->table);
    flow_reg row = lir_do(f, SUB, handle, lir_get(f, table, flow_table, first_handle));
    lir_branch(f, lir_not(lir_test(row, BELOW, lir_get(f, table, flow_table, in_order))),
               otherwise);
    return row;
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
static void prefetch_own(flow_lowering *l, const flow_ir *ir, flow_reg row) {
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
    if (LINE % l->attachment->table->record_size && high > low)
        lir_prefetch(l->f, lir_past(record, high - low < LINE ? high - low : LINE));
}

/* Asks for the first property that the routine reads of an entity among its arguments. With no
 * `far` record, the rows are taken to be in order. */
static void prefetch_remote(flow_lowering *l, const flow_ir *ir, const flow_address *far,
                            flow_address near) {
    flow_lir *f = l->f;
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        if (!flow_is_fetch(op) || !flow_defined_by(ir, op->in[0], FLOW_IR_ARGUMENT)) continue;
        uint32_t column = flow_column_of(l->attachment->table,
                                         l->attachment->remotes[flow_slot_owner(op->index)]);
        uint32_t own = flow_own_slot(&l->lifter->context, op->index);
        ptrdiff_t word = (ptrdiff_t)(op->in[0] + 1) * WORD;
        lir_prefetch(f,
                     slot_at(l, lir_load(f, FLOW_LIR_INT, 4, lir_past(far ? *far : near, word))));
        /* The guess is that it is one of the same kind. */
        if (!column || own == FLOW_NONE) return;
        flow_reg row =
            far ? guess_row(l, lir_past(near, word))
                : lir_do(f, SUB, lir_load_word(f, lir_past(near, word)),
                         lir_get(f, lir_import(f, l->attachment->table), flow_table, first_handle));
        lir_prefetch(f, flow_cell_address(l, flow_cell_of_slot(l, own), row));
        return;
    }
}

/* A wrong guess at a branch stops the processor from looking ahead by itself. The records ahead are
 * taken to be of the same kind. */
static void prefetch(flow_lowering *l, const flow_ir *ir, flow_reg at, flow_reg last, size_t size) {
    enum { NEAR = 5, FAR = 10 }; /* records */
    flow_lir *f = l->f;
    flow_label after = flow_lir_label(f), scattered = flow_lir_label(f);
    flow_address far = lir_at(at, FAR * size), near = lir_at(at, NEAR * size);
    lir_branch(f, lir_test(last, BELOW, lir_address(f, far)), after);
    prefetch_own(l, ir, row_in_order(l, lir_load_word(f, lir_past(far, WORD)), scattered));
    prefetch_remote(l, ir, NULL, far);
    lir_cold(f, scattered);
    lir_prefetch(f, slot_at(l, lir_load(f, FLOW_LIR_INT, 4, lir_past(far, WORD))));
    prefetch_own(l, ir, guess_row(l, lir_past(near, WORD)));
    prefetch_remote(l, ir, &far, near);
    lir_leave_cold(f, after);
    lir_place(f, after);
}

/* As flow_burst_goes_on(), once the head is known to be right. */
static void find_next_row(flow_lowering *l, flow_label stop) {
    flow_lir *f = l->f;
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
}

/* Whatever that runs may interrupt the burst too. A burst that is being timed leaves it to the
 * scene. */
static void drain(flow_lowering *l, flow_label stop) {
    flow_lir *f = l->f;
    flow_label waiting = flow_lir_label(f);
    lir_branch(f, lir_any(lir_get(f, l->world, flow_scene, queue.count)), waiting);
    lir_cold(f, waiting);
    lir_branch(f, lir_any(lir_get(f, l->world, flow_scene, timing_burst)), stop);
    lir_call(f, lir_import(f, flow_drain), l->world);
    lir_rejoin(f);
    lir_branch(f, is_interrupted(l), stop);
}

void flow_lower_burst(flow_lowering *l, uint32_t routine, uint32_t entry_imports) {
    flow_lir *f = l->f;
    begin(l, 5, 3);
    for (uint32_t i = 0; i < entry_imports; i++) flow_lir_import(f, 0);
    const flow_ir *ir = flow_lifted(l, routine);
    habits does = habits_of(l, routine);
    size_t size =
        WORD * (2 + flow_blob_routines(l->lifter->blob)[routine].bodies[l->variant].arguments);
    flow_reg at = lir_argument(f, FLOW_LIR_WORD, 2), last = lir_argument(f, FLOW_LIR_WORD, 4);
    flow_label top = flow_lir_label(f), stop = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    l->self = lir_load_word(f, lir_at(at, WORD));
    l->dispatched = false;
    flow_reg head = lir_load_word(f, lir_at(at, 0));

    lir_place(f, top);
    if (does.branches) prefetch(l, ir, at, last, size);
    flow_routine_frame frame =
        flow_open_frame(l, routine, lir_address(f, lir_at(at, (size_t)2 * WORD)));
    lir_update(f, ADD, at, lir_word(f, size));
    flow_lower_body(l, &frame);
    lir_branch(f, lir_test(last, BELOW, at), stop);
    lir_branch(f, lir_test(head, UNEQUAL, lir_load_word(f, lir_at(at, 0))), stop);
    if (does.queues) drain(l, stop);
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_LOAD, 0, WORD, 1, l->self, {at}, WORD});
    flow_label scattered = flow_lir_label(f);
    lir_move(f, l->row, row_in_order(l, l->self, scattered));
    lir_cold(f, scattered);
    find_next_row(l, stop);
    lir_rejoin(f);
    lir_jump(f, top);
    lir_place(f, stop);
    lir_place(f, l->failed);
    lir_return(f, at);
}

/* ---- Ticks ---------------------------------------------------------------------------------- */

/* Loads the bases of the first few columns, where they cannot move. */
static void hoist_bases(flow_lowering *l, const flow_ir *ir) {
    enum { MOST = 12 };
    flow_reg *bases =
        flow_borrow(l->lifter->context.work, flow_reg, l->lifter->blob->cell_count + 1);
    for (uint32_t place = 1, count = 0; place < ir->count && count < MOST; place++) {
        uint32_t cell = flow_cell_touched(l, &ir->ops[place]);
        if (cell == FLOW_NONE || bases[cell] || flow_cell_is_in_record(l, cell)) continue;
        bases[cell] = flow_cell_address(l, cell, l->row).base;
        count++;
    }
    l->bases = bases;
}

/* A failure ends its own row's impulse, and the scene calls again for the rest. */
static void end_pass(flow_lowering *l) {
    flow_lir *f = l->f;
    lir_cold(f, l->failed);
    if (!l->shared) lir_call(f, lir_import(f, flow_close_lists), l->context);
    lir_return(f, l->shared ? lir_int(f, false) : lir_by(f, ADD, l->row, 1));
    flow_lir_add(f, (flow_lir_op){.code = FLOW_LIR_HOT});
}

/* Four rows at a time, until fewer are left or a lane takes a branch that vectors cannot. Then
 * `stretch` rows go one by one: more each time, while vectors keep failing. */
static void vector_loop(flow_lowering *l, const flow_routine_frame *scalars, flow_reg end,
                        flow_reg stop, flow_reg stretch) {
    enum { LONGEST = 256 };
    flow_lir *f = l->f;
    flow_label top = flow_lir_label(f), after = flow_lir_label(f);
    lir_branch(
        f,
        lir_not(lir_any(flow_lir_define(f, FLOW_LIR_INT, (flow_lir_op){.code = FLOW_LIR_VECTORS}))),
        after);
    flow_reg last = lir_by(f, SUB, end, FLOW_LIR_LANES), first = lir_copy(f, FLOW_LIR_INT, l->row);
    lir_branch(f, lir_test(last, LESS, l->row), after);
    flow_reg *bases = l->bases;
    l->vector = true;
    l->scalar = flow_lir_label(f);
    hoist_bases(l, scalars->ir);
    flow_routine_frame frame = flow_spread_frame(l, scalars);
    lir_place(f, top);
    flow_lower_body(l, &frame);
    lir_update(f, ADD, l->row, lir_int(f, FLOW_LIR_LANES));
    lir_branch(f, lir_test(l->row, AT_MOST, last), top);
    lir_cold(f, l->scalar);
    flow_reg longer = lir_by(f, MIN, lir_do(f, ADD, stretch, stretch), LONGEST);
    lir_move(f, stretch,
             lir_select(f, lir_test(l->row, EQUAL, first), longer, lir_int(f, FLOW_LIR_LANES)));
    lir_move(f, stop, lir_do(f, MIN, end, lir_do(f, ADD, l->row, stretch)));
    lir_leave_cold(f, after);
    lir_place(f, after);
    l->vector = false;
    l->bases = bases;
}

void flow_lower_dense_pass(flow_lowering *l, flow_phase phase, bool independent) {
    flow_lir *f = l->f;
    begin(l, 5, 4);
    uint32_t routine = l->lifter->blob->ticks[phase].routine;
    habits does = habits_of(l, routine);
    const flow_ir *ir = flow_lifted(l, routine);
    l->hoisted = flow_find_invariants(l, ir, 1, ir->count, true);
    flow_reg end = lir_argument(f, FLOW_LIR_INT, 2), args = lir_argument(f, FLOW_LIR_WORD, 3);
    flow_label again = flow_lir_label(f), top = flow_lir_label(f), done = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    l->shared = independent;
    flow_reg stretch = lir_copy(f, FLOW_LIR_INT, lir_int(f, FLOW_LIR_LANES / 2));
    flow_routine_frame frame = flow_open_frame(l, routine, args);
    flow_hoist(l, &frame, l->hoisted, 1, ir->count);
    flow_list_members(l, &frame);
    bool vectors = flow_runs_in_lanes(l, routine);

    lir_place(f, again);
    flow_reg stop = lir_copy(f, FLOW_LIR_INT, end);
    if (vectors) vector_loop(l, &frame, end, stop, stretch);
    lir_branch(f, lir_not(lir_test(l->row, BELOW, stop)), done);
    if (!does.moves && !vectors) hoist_bases(l, ir);
    lir_place(f, top);
    flow_lower_body(l, &frame);
    lir_update(f, ADD, l->row, lir_int(f, 1));
    if (!independent && does.interrupts) lir_branch(f, is_interrupted(l), done);
    lir_branch(f, lir_test(l->row, BELOW, stop), top);
    if (vectors) lir_branch(f, lir_test(l->row, BELOW, end), again);
    lir_place(f, done);
    lir_return(f, independent ? lir_int(f, true) : l->row);
    end_pass(l);
}

/* The caller gives the first word of the set after dt, without the rows that it has run. The pass
 * ends at the first word that is empty, where the caller's search skips further. */
void flow_lower_sparse_pass(flow_lowering *l, flow_phase phase) {
    flow_lir *f = l->f;
    begin(l, 5, 4);
    uint32_t routine = l->lifter->blob->ticks[phase].routine;
    flow_reg end = lir_argument(f, FLOW_LIR_INT, 2), args = lir_argument(f, FLOW_LIR_WORD, 3);
    flow_label top = flow_lir_label(f), interrupted = flow_lir_label(f), done = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    flow_reg base = lir_by(f, AND, l->row, ~63U), bits = lir_load_word(f, lir_at(args, WORD));
    flow_routine_frame frame = flow_open_frame(l, routine, args);

    lir_place(f, top);
    l->row = lir_do(f, ADD, base, lir_copy(f, FLOW_LIR_INT, lir_do(f, LOWEST, bits, 0)));
    lir_branch(f, lir_not(lir_test(l->row, BELOW, end)), interrupted);
    flow_lower_body(l, &frame);
    if (habits_of(l, routine).interrupts) lir_branch(f, is_interrupted(l), interrupted);
    lir_update(f, AND, bits, lir_by(f, ADD, bits, UINT64_MAX));
    lir_branch(f, lir_any(bits), top);
    lir_update(f, ADD, base, lir_int(f, 64));
    lir_branch(f, lir_not(lir_test(base, BELOW, end)), done);
    flow_reg words =
        lir_load_word(f, lir_at(lir_import(f, &l->attachment->ticks[phase].rows.words), 0));
    lir_move(f, bits, lir_load_word(f, lir_item(f, words, lir_by(f, SHR, base, 6), WORD)));
    lir_branch(f, lir_any(bits), top);
    lir_place(f, done);
    lir_return(f, base);
    lir_place(f, interrupted);
    lir_return(f, lir_by(f, ADD, l->row, 1));
    end_pass(l);
}
