#include "scene/lower/passes.h"

#include "scene/lower/cells.h"
#include "scene/lower/entries.h"
#include "scene/lower/guests.h"
#include "scene/lower/habits.h"
#include "scene/lower/invariants.h"
#include "scene/lower/listed.h"
#include "scene/lower/lists.h"
#include "scene/lower/routine.h"
#include "scene/lower/scans.h"
#include "scene/threads/workers.h"
enum { WORD = sizeof(flow_value), MOST_BASES = 12 };

/* Loads the bases of the first few columns, where they cannot move. */
static void hoist_bases(flow_lowering *l, const flow_ir *ir) {
    flow_reg *bases =
        flow_borrow(l->lifter->context.work, flow_reg, l->lifter->blob->cell_count + 1);
    for (uint32_t place = 1, count = 0; place < ir->count && count < MOST_BASES; place++) {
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
    lir_branch(f, lir_not(lir_has_vectors(f)), after);
    flow_reg last = lir_by(f, SUB, end, FLOW_LIR_LANES), first = lir_copy(f, FLOW_LIR_INT, l->row);
    lir_branch(f, lir_test(last, LESS, l->row), after);
    flow_reg *bases = l->bases;
    l->vector = true;
    l->scalar = flow_lir_label(f);
    hoist_bases(l, scalars->ir);
    flow_routine_frame frame = flow_spread_frame(l, scalars);
    flow_prepare_item_lanes(l, frame.ir);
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
    flow_begin_unit(l, 5, 4);
    uint32_t routine = l->lifter->blob->ticks[phase].routine;
    flow_habits does = flow_habits_of(l, flow_lifted(l, routine));
    const flow_ir *ir = flow_lifted(l, routine);
    l->hoisted = flow_find_invariants(l, ir, 1, ir->count, true);
    flow_reg end = lir_argument(f, FLOW_LIR_INT, 2), args = lir_argument(f, FLOW_LIR_WORD, 3);
    flow_label again = flow_lir_label(f), top = flow_lir_label(f), done = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    l->shared = independent;
    flow_reg stretch = lir_copy(f, FLOW_LIR_INT, lir_int(f, FLOW_LIR_LANES / 2));
    flow_routine_frame frame = flow_open_frame(l, flow_lifted(l, routine), lir_at(args, 0));
    flow_hoist(l, &frame, l->hoisted, 1, ir->count);
    flow_list_members(l, &frame);
    bool vectors = flow_runs_in_lanes(l, ir);

    lir_place(f, again);
    flow_reg stop = lir_copy(f, FLOW_LIR_INT, end);
    if (vectors) vector_loop(l, &frame, end, stop, stretch);
    lir_branch(f, lir_not(lir_test(l->row, BELOW, stop)), done);
    if (!does.moves && !vectors) hoist_bases(l, ir);
    lir_place(f, top);
    flow_lower_body(l, &frame);
    lir_update(f, ADD, l->row, lir_int(f, 1));
    if (!independent && does.interrupts) lir_branch(f, flow_is_interrupted(l), done);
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
    flow_begin_unit(l, 5, 4);
    uint32_t routine = l->lifter->blob->ticks[phase].routine;
    flow_reg end = lir_argument(f, FLOW_LIR_INT, 2), args = lir_argument(f, FLOW_LIR_WORD, 3);
    flow_label top = flow_lir_label(f), interrupted = flow_lir_label(f), done = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    flow_reg base = lir_by(f, AND, l->row, ~63U), bits = lir_load_word(f, lir_at(args, WORD));
    flow_routine_frame frame = flow_open_frame(l, flow_lifted(l, routine), lir_at(args, 0));

    lir_place(f, top);
    l->row = lir_do(f, ADD, base, lir_copy(f, FLOW_LIR_INT, lir_do(f, LOWEST, bits, 0)));
    lir_branch(f, lir_not(lir_test(l->row, BELOW, end)), interrupted);
    flow_lower_body(l, &frame);
    if (flow_habits_of(l, frame.ir).interrupts) lir_branch(f, flow_is_interrupted(l), interrupted);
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

/* ---- Lists of rows -------------------------------------------------------------------------- */

typedef struct listing {
    flow_reg at, end;
    flow_ref flag;
    flow_reg flags;
} listing;

/* Runs the body for `count` rows at a time. */
static void listed_loop(flow_lowering *l, flow_routine_frame *frame, const listing *list,
                        uint32_t count) {
    flow_lir *f = l->f;
    flow_label top = flow_lir_label(f);
    lir_place(f, top);
    if (l->vector) flow_take_listed_rows(l, list->at, list->end);
    flow_lower_body(l, frame);
    if (list->flag) {
        lir_store(f, 1, lir_at(list->flags, 0), flow_value_of(l, frame, list->flag));
        lir_update(f, ADD, list->flags, lir_word(f, count));
    }
    lir_update(f, ADD, list->at, lir_word(f, sizeof(uint32_t) * count));
    lir_move(f, l->row, lir_load(f, FLOW_LIR_INT, sizeof(uint32_t), lir_at(list->at, 0)));
    lir_branch(f, lir_test(l->row, BELOW, list->end), top);
}

static void listed_vector_loop(flow_lowering *l, const flow_routine_frame *scalars,
                               const listing *list, flow_label done) {
    flow_lir *f = l->f;
    flow_label one_by_one = flow_lir_label(f);
    lir_branch(f, lir_not(lir_has_vectors(f)), one_by_one);
    l->vector = true;
    flow_routine_frame frame = flow_spread_frame(l, scalars);
    listed_loop(l, &frame, list, FLOW_LIR_LANES);
    flow_reg past = lir_copy(f, FLOW_LIR_WORD, list->at);
    for (size_t lane = 1; lane < FLOW_LIR_LANES; lane++) {
        flow_address item = lir_past(lir_at(past, 0), -(ptrdiff_t)(lane * sizeof(uint32_t)));
        flow_lir_test was_run = lir_test(lir_load(f, FLOW_LIR_INT, 4, item), BELOW, list->end);
        lir_move(f, list->at, lir_select(f, was_run, list->at, lir_address(f, item)));
    }
    lir_jump(f, done);
    lir_place(f, one_by_one);
    l->vector = false;
    memset(l->listed, 0, sizeof l->listed);
}

void flow_lower_rows(flow_lowering *l, const flow_ir *ir, flow_ref flag) {
    flow_lir *f = l->f;
    flow_begin_unit(l, 5, 4);
    listing list = {lir_argument(f, FLOW_LIR_WORD, 2), l->row, .flag = flag};
    flow_reg args = lir_argument(f, FLOW_LIR_WORD, 3);
    flow_label done = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    list.flags = lir_load_word(f, lir_at(args, WORD));
    flow_routine_frame frame = flow_open_frame(l, ir, lir_at(args, 0));
    l->row = lir_load(f, FLOW_LIR_INT, sizeof(uint32_t), lir_at(list.at, 0));
    lir_branch(f, lir_not(lir_test(l->row, BELOW, list.end)), done);
    bool vectors = flow_stays_in_lanes(l, ir, true);
    l->hoisted = flow_find_invariants(l, ir, 1, ir->count, true);
    flow_hoist(l, &frame, l->hoisted, 1, ir->count);
    if (vectors) listed_vector_loop(l, &frame, &list, done);
    listed_loop(l, &frame, &list, 1);
    lir_place(f, done);
    lir_return(f, list.at);
}

/* ---- Several ticks in one loop -------------------------------------------------------------- */

static const flow_ir *visit_tick(flow_lowering *l, flow_attachment *attachment) {
    flow_visit(l, attachment, attachment->ticks[FLOW_PHASE_TICK].variant);
    return flow_lifted(l, l->lifter->blob->ticks[FLOW_PHASE_TICK].routine);
}

bool flow_can_fuse(flow_lowering *l, flow_attachment *attachment) {
    enum { LARGEST = 400 }; /* instructions; a longer tick gains nothing */
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    if (!flow_may_visit(l, attachment) || !ticker->present || ticker->sparse ||
        !ticker->independent || !ticker->plan.local)
        return false;
    flow_lowering_reset(l);
    const flow_ir *ir = visit_tick(l, attachment);
    return ir->count <= LARGEST && flow_stays_in_lanes(l, ir, false);
}

/* Ticks that share a column share the register of its base. */
static flow_reg *bases_for(flow_lowering *l, const flow_ir *ir, flow_reg *by_column,
                           uint32_t *count) {
    flow_reg *bases =
        flow_borrow(l->lifter->context.work, flow_reg, l->lifter->blob->cell_count + 1);
    l->bases = NULL;
    for (uint32_t place = 1; place < ir->count; place++) {
        uint32_t cell = flow_cell_touched(l, &ir->ops[place]);
        if (cell == FLOW_NONE) continue;
        flow_reg *base = &by_column[flow_column_number(l, cell)];
        if (!*base && (*count)++ < MOST_BASES) *base = flow_cell_address(l, cell, l->row).base;
        bases[cell] = *base;
    }
    return bases;
}

void flow_lower_fused_pass(flow_lowering *l, flow_attachment *first, uint32_t count) {
    flow_lir *f = l->f;
    flow_work *work = l->lifter->context.work;
    flow_begin_unit(l, 5, 4);
    flow_reg end = lir_argument(f, FLOW_LIR_INT, 2), args = lir_argument(f, FLOW_LIR_WORD, 3);
    flow_label top = flow_lir_label(f), done = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    lir_branch(f, lir_not(lir_has_vectors(f)), done);
    flow_reg last = lir_by(f, SUB, end, FLOW_LIR_LANES);
    lir_branch(f, lir_test(last, LESS, l->row), done);

    struct tick {
        flow_routine_frame frame;
        const bool *hoisted;
        flow_reg *bases;
    } *ticks = flow_borrow(work, struct tick, count);
    flow_reg *by_column = flow_borrow(work, flow_reg, first->table->column_count);
    for (uint32_t i = 0, base_count = 0; i < count; i++) {
        const flow_ir *ir = visit_tick(l, first + i);
        flow_enter_context(l);
        l->vector = false;
        ticks[i].hoisted = flow_find_invariants(l, ir, 1, ir->count, true);
        flow_routine_frame scalars = flow_open_frame(l, ir, lir_at(args, 0));
        flow_hoist(l, &scalars, ticks[i].hoisted, 1, ir->count);
        ticks[i].bases = bases_for(l, ir, by_column, &base_count);
        ticks[i].frame = flow_spread_frame(l, &scalars);
    }
    l->vector = true;
    lir_place(f, top);
    for (uint32_t i = 0; i < count; i++) {
        flow_hand_cells_to(l, first + i, ticks[i].bases);
        visit_tick(l, first + i);
        flow_enter_context(l);
        l->hoisted = ticks[i].hoisted;
        l->bases = ticks[i].bases;
        flow_lower_ops(l, &ticks[i].frame);
    }
    flow_settle_cells(l);
    lir_update(f, ADD, l->row, lir_int(f, FLOW_LIR_LANES));
    lir_branch(f, lir_test(l->row, AT_MOST, last), top);
    lir_place(f, done);
    lir_return(f, l->row);
}
