/* A short branch is run both ways, and the cells that it stores are chosen by its condition, since
 * the processor guesses branches on game data badly. In a vector loop every branch is. */
#include "scene/lower/routine.h"

#include "base/assert.h"
#include "scene/lower/cells.h"
#include "scene/lower/deopt.h"
#include "scene/lower/invariants.h"
#include "scene/lower/lists.h"
#include "scene/lower/operations.h"
#include "scene/lower/scans.h"
#include "scene/lower/services.h"
#include "scene/lower/switches.h"

enum {
    MOST_SPECULATED = 14, /* in cycles, as the operations count them */
    MOST_UNSKIPPED = 56,  /* likewise */
    MOST_INLINED = 200,   /* instructions of one routine */
    MOST_VECTORISED = 1500,
    HARD = 1 << 20
};

typedef flow_lowered_loop loop;

const flow_ir *flow_lifted(flow_lowering *l, uint32_t routine) {
    if (!l->routines[routine].ops) l->routines[routine] = flow_lift(l->lifter, routine, l->variant);
    return &l->routines[routine];
}

flow_routine_frame flow_empty_frame(flow_lowering *l, const flow_ir *ir) {
    return (flow_routine_frame){ir, flow_borrow(l->lifter->context.work, flow_reg, ir->count),
                                .done = flow_lir_label(l->f)};
}

flow_routine_frame flow_open_frame(flow_lowering *l, const flow_ir *ir, flow_address args) {
    flow_routine_frame frame = flow_empty_frame(l, ir);
    for (uint32_t place = 1; place < ir->count && ir->ops[place].code == FLOW_IR_ARGUMENT; place++)
        frame.values[place] = flow_load_word(l->f, ir->ops[place].kind,
                                             lir_past(args, (place - 1) * sizeof(flow_value)));
    return frame;
}

static flow_reg read_clock(flow_lowering *l) {
    flow_reg clock = lir_get(l->f, l->world, flow_world, clock);
    return l->vector ? lir_copy(l->f, FLOW_LIR_WORDS, clock) : clock;
}

/* These have their values already, unless memory has run out. */
static bool is_given(const flow_op *op) {
    return op->code == FLOW_IR_ARGUMENT || op->code == FLOW_IR_RESULT;
}

static flow_reg lower_value(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op);

void flow_hoist(flow_lowering *l, flow_routine_frame *frame, const bool *marks, uint32_t first,
                uint32_t end) {
    flow_at_hand before = l->at_hand;
    for (uint32_t place = first; place < end; place++) {
        const flow_op *op = &frame->ir->ops[place];
        if (!marks[place - first] || frame->values[place] || is_given(op)) continue;
        if (op->code == FLOW_OP_SERVICE) flow_lower_service(l, frame, place);
        frame->values[place] =
            op->code == FLOW_OP_SERVICE ? frame->values[place + 1] : lower_value(l, frame, op);
    }
    l->at_hand = before;
}

flow_routine_frame flow_spread_frame(flow_lowering *l, const flow_routine_frame *scalars) {
    const flow_ir *ir = scalars->ir;
    flow_lir *f = l->f;
    flow_routine_frame frame = flow_empty_frame(l, ir);
    for (uint32_t place = 1; place < ir->count; place++) {
        flow_reg value = scalars->values[place];
        frame.values[place] = value;
        if (!value || ir->ops[place].code == FLOW_OP_SERVICE) continue;
        value = lir_copy(f, flow_lir_type_of(f, value) + FLOW_LIR_INTS, value);
        frame.values[place] =
            ir->ops[place].kind == FLOW_KIND_B
                ? lir_compare(f, lir_test(value, EQUAL, flow_lir_constant(f, FLOW_LIR_INTS, 1)))
                : value;
    }
    return frame;
}

/* ---- What a block costs --------------------------------------------------------------------- */

/* HARD if it cannot be run when it need not be, or in a vector loop. */
static uint32_t cost_of(const flow_lowering *l, const flow_ir *ir, uint32_t place) {
    const flow_op *op = &ir->ops[place];
    if (l->vector && l->hoisted[place - 1]) return 0;
    if (op->code < FLOW_OPERATION_COUNT)
        return flow_is_written_out(op->code) ? flow_operations[op->code].cost : HARD;
    if (flow_is_load(op) || flow_is_store(op)) return 1 + flow_is_store(op);
    if (flow_is_fetch(op) || op->code == FLOW_OP_ALIVE) return l->vector ? 20 : HARD;
    if (flow_is_service(op, FLOW_SERVICE_CELL) || flow_is_service(op, FLOW_SERVICE_ITEM))
        return l->vector ? 30 : HARD;
    if (op->code == FLOW_OP_SERVICE)
        return flow_is_left_out(l, op) ? 0 : l->vector && flow_scan_of(l, op) ? 40 : HARD;
    if (op->code == FLOW_OP_RANDOM) return 10;
    if (op->code == FLOW_IR_RESULT || op->code == FLOW_IR_ARGUMENT || op->code == FLOW_IR_END)
        return 0;
    return op->code == FLOW_OP_SELF || op->code == FLOW_OP_CLOCK || op->code == FLOW_OP_IF ||
                   op->code == FLOW_OP_ELSE
               ? 1
               : HARD;
}

/* Counts no further than past `enough`. */
static uint32_t cost_of_block(const flow_lowering *l, const flow_ir *ir, uint32_t first,
                              uint32_t end, uint32_t enough) {
    uint32_t cost = 0;
    for (uint32_t place = first; place < end && cost <= enough; place++)
        cost += cost_of(l, ir, place);
    return cost;
}

/* Whether the block itself, and not only a branch within it, has something that a vector cannot do.
 */
static bool is_hard(const flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end) {
    for (uint32_t place = first; place < end; place++) {
        if (cost_of(l, ir, place) >= HARD) return true;
        while (ir->ops[place].code == FLOW_OP_IF || ir->ops[place].code == FLOW_OP_ELSE)
            place = flow_ir_block_end(ir, place);
    }
    return false;
}

static bool suits_lanes(flow_lowering *l, const flow_ir *ir, bool listed) {
    if (ir->count > MOST_VECTORISED) return false;
    uint32_t cells[FLOW_MOST_KNOWN_CELLS], count = 0;
    for (uint32_t place = 1; place < ir->count; place++) {
        uint32_t cell = flow_cell_touched(l, &ir->ops[place]), i = 0;
        while (i < count && cells[i] != cell) i++;
        if (cell == FLOW_NONE || i < count) continue;
        if (count == FLOW_MOST_KNOWN_CELLS || (!listed && flow_cell_is_in_record(l, cell)))
            return false;
        cells[count++] = cell;
    }
    l->vector = true;
    bool suits = !is_hard(l, ir, 1, ir->count);
    l->vector = false;
    return suits;
}

bool flow_runs_in_lanes(flow_lowering *l, const flow_ir *ir) { return suits_lanes(l, ir, false); }

bool flow_stays_in_lanes(flow_lowering *l, const flow_ir *ir, bool listed) {
    l->hoisted = flow_borrow(l->lifter->context.work, bool, ir->count);
    return suits_lanes(l, ir, listed) && cost_of_block(l, ir, 1, ir->count, HARD) < HARD;
}

/* ---- Branches ------------------------------------------------------------------------------- */

/* NOLINTBEGIN(misc-no-recursion): blocks nest at most FLOW_MAX_NESTING deep, and inlining is
 * bounded */
static void lower_block(flow_lowering *l, flow_routine_frame *frame, uint32_t first, uint32_t end,
                        loop *each);

/* A cell that one side of a branch may change. The side starts from `start`, and where it is not
 * taken the cell ends as `base`. Those differ on the second side, if the first has changed it. */
typedef struct change {
    flow_known_cell *known;
    flow_reg start, base;
    bool was_dirty;
} change;

typedef struct changes {
    change *items;
    uint32_t count;
} changes;

static changes list_changes(flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end,
                            changes other_side) {
    changes all = {flow_borrow(l->lifter->context.work, change, other_side.count + end - first), 0};
    for (const change *c = other_side.items; all.count < other_side.count; c++)
        all.items[all.count++] = (change){c->known, c->start, c->known->value, c->known->dirty};
    for (uint32_t place = first; place < end; place++) {
        const flow_op *op = &ir->ops[place];
        uint32_t cell = flow_cell_touched(l, op), i = 0;
        if (l->vector && (op->code == FLOW_OP_IF || op->code == FLOW_OP_ELSE) &&
            is_hard(l, ir, place + 1, flow_ir_block_end(ir, place)))
            place = flow_ir_block_end(ir, place) - 1;
        if (cell == FLOW_NONE || flow_is_load(op)) continue;
        flow_known_cell *known = flow_know_cell(l, cell);
        while (i < all.count && all.items[i].known != known) i++;
        if (i == all.count)
            all.items[all.count++] = (change){known, known->value, known->value, known->dirty};
    }
    return all;
}

static bool is_worth_skipping(const flow_lowering *l, const flow_ir *ir, uint32_t first,
                              uint32_t end) {
    uint32_t cost = 0;
    for (uint32_t place = first; place < end && cost <= MOST_UNSKIPPED; place++) {
        if ((ir->ops[place].code == FLOW_OP_IF || ir->ops[place].code == FLOW_OP_ELSE) &&
            is_hard(l, ir, place + 1, flow_ir_block_end(ir, place)))
            place = flow_ir_block_end(ir, place) - 1;
        else
            cost += cost_of(l, ir, place);
    }
    return cost > MOST_UNSKIPPED;
}

bool flow_bursts_in_lanes(flow_lowering *l, const flow_ir *ir) {
    l->hoisted = flow_borrow(l->lifter->context.work, bool, ir->count);
    if (!suits_lanes(l, ir, true)) return false;
    l->vector = true;
    bool pays = is_worth_skipping(l, ir, 1, ir->count);
    l->vector = false;
    return pays;
}

/* The active lanes for which the test holds. */
static flow_reg lanes_of(flow_lowering *l, flow_lir_test test) {
    if (test.condition == FLOW_LIR_ANY)
        return l->active ? lir_do(l->f, AND, l->active, test.a) : test.a;
    return l->active ? lir_do(l->f, AND_NOT, test.a, l->active)
                     : lir_by(l->f, XOR, test.a, UINT64_MAX);
}

/* Within a side, a cell is dirty if the side itself has stored it. What only branches within it
 * store is chosen there, by a mask that holds this side's too.
 *
 * In a vector loop a costly side is skipped if no lane takes it. */
static changes speculate(flow_lowering *l, flow_routine_frame *frame, flow_lir_test test,
                         uint32_t first, uint32_t end, changes other_side) {
    flow_lir *f = l->f;
    flow_reg outer = l->active;
    changes all = list_changes(l, frame->ir, first, end, other_side);
    const change *last = all.items + all.count;
    for (const change *c = all.items; c < last; c++)
        *c->known = (flow_known_cell){c->known->cell, c->start, .dirty = false};
    if (l->vector) l->active = lanes_of(l, test);
    if (outer) test = lir_any(l->active);
    bool skips = l->vector && is_worth_skipping(l, frame->ir, first, end);
    flow_label skip = flow_lir_label(f);
    uint32_t known = l->known_count;
    flow_at_hand at_hand = l->at_hand;
    if (skips) lir_branch(f, lir_not(lir_any(l->active)), skip);
    l->speculating++;
    lower_block(l, frame, first, end, NULL);
    l->speculating--;
    l->active = outer;
    for (const change *c = all.items; c < last; c++) {
        flow_reg value = c->known->value;
        if (value == c->start)
            value = c->base;
        else if (!l->vector || c->known->dirty || c->start != c->base)
            value = lir_select(f, test, value, c->base);
        *c->known = (flow_known_cell){c->known->cell, value,
                                      .dirty = c->was_dirty || (!outer && value != c->base)};
    }
    if (!skips) return all;
    lir_cold(f, skip);
    for (const change *c = all.items; c < last; c++)
        if (c->known->value != c->base) lir_move(f, c->known->value, c->base);
    lir_rejoin(f);
    l->known_count = known;
    l->at_hand = at_hand;
    return all;
}

/* If a vector cannot take one side, all the lanes that go on take the other. */
static void speculate_both(flow_lowering *l, flow_routine_frame *frame, flow_lir_test test,
                           uint32_t first, uint32_t middle, uint32_t end) {
    bool yes_is_hard = l->vector && is_hard(l, frame->ir, first, middle);
    bool no_is_hard = l->vector && is_hard(l, frame->ir, middle + 1, end);
    if (yes_is_hard) lir_branch(l->f, lir_any(lanes_of(l, test)), l->scalar);
    if (no_is_hard) lir_branch(l->f, lir_any(lanes_of(l, lir_not(test))), l->scalar);
    if (yes_is_hard || no_is_hard) {
        if (!yes_is_hard) lower_block(l, frame, first, middle, NULL);
        if (!no_is_hard) lower_block(l, frame, middle + 1, end, NULL);
        return;
    }
    changes made = speculate(l, frame, test, first, middle, (changes){0});
    if (middle < end) speculate(l, frame, lir_not(test), middle + 1, end, made);
}

/* After paths join, only what held before they parted is at hand, and nothing that one may have
 * moved. */
static void join(flow_lowering *l, const flow_at_hand *before, uint32_t moves) {
    l->at_hand = *before;
    if (l->moves != moves) flow_forget_places(l);
}

/* The second of two conditions is tested only if it matters. */
static void branch_on(flow_lowering *l, const flow_routine_frame *frame, flow_ref condition,
                      bool wanted, flow_label target, uint32_t depth) {
    enum { DEEPEST = 2 };
    for (const flow_op *opposite; (opposite = flow_defined_by(frame->ir, condition, FLOW_OP_NOT_B));
         wanted = !wanted)
        condition = opposite->in[0];
    const flow_op *either = flow_defined_by(frame->ir, condition, FLOW_OP_OR_B);
    const flow_op *op = either ? either : flow_defined_by(frame->ir, condition, FLOW_OP_AND_B);
    if (!op || depth == DEEPEST) {
        flow_lir_test test = flow_lower_test(l, frame, condition);
        lir_branch(l->f, wanted ? test : lir_not(test), target);
        return;
    }
    bool decides = either;
    flow_label after = flow_lir_label(l->f);
    branch_on(l, frame, op->in[0], decides, decides == wanted ? target : after, depth + 1);
    branch_on(l, frame, op->in[1], wanted, target, depth + 1);
    lir_place(l->f, after);
}

void flow_branch_on(flow_lowering *l, const flow_routine_frame *frame, flow_ref condition,
                    bool wanted, flow_label target) {
    branch_on(l, frame, condition, wanted, target, 0);
}

/* The IF, with no ELSE, that ends the block [first, end) after a short and harmless start, or 0. */
static uint32_t branch_at_end(const flow_lowering *l, const flow_ir *ir, uint32_t first,
                              uint32_t end) {
    for (uint32_t place = first, depth = 0, cost = 0; place < end && cost <= MOST_SPECULATED;
         place++) {
        bool opens = ir->ops[place].code == FLOW_OP_IF;
        if (opens && !depth && flow_ir_block_end(ir, place) == end - 1) return place;
        depth += (uint32_t)opens - (ir->ops[place].code == FLOW_IR_END);
        cost += cost_of(l, ir, place);
    }
    return 0;
}

/* Returns the place of the END. */
static uint32_t lower_branch(flow_lowering *l, flow_routine_frame *frame, uint32_t place,
                             loop *each) {
    const flow_ir *ir = frame->ir;
    uint32_t middle = flow_ir_block_end(ir, place);
    uint32_t end = ir->ops[middle].code == FLOW_OP_ELSE ? flow_ir_block_end(ir, middle) : middle;
    flow_lir_test test = flow_lower_test(l, frame, ir->ops[place].in[0]);
    if (l->vector || l->speculating ||
        cost_of_block(l, ir, place + 1, end, MOST_SPECULATED) <= MOST_SPECULATED) {
        if (!l->vector && !l->speculating) flow_make_room_for_cells(l, 2 * MOST_SPECULATED);
        speculate_both(l, frame, test, place + 1, middle, end);
        return end;
    }
    /* Two conditions together are seldom true, and so easier to guess than the first alone. */
    uint32_t inner = middle == end ? branch_at_end(l, ir, place + 1, end) : 0;
    flow_reg both = 0;
    if (inner) {
        flow_make_room_for_cells(l, 2 * MOST_SPECULATED);
        speculate(l, frame, test, place + 1, inner, (changes){0});
        both = lir_compare(l->f, test);
        lir_update(l->f, AND, both, flow_value_of(l, frame, ir->ops[inner].in[0]));
    }
    flow_label otherwise = flow_lir_label(l->f), after = flow_lir_label(l->f);
    flow_settle_cells(l);
    flow_reach_record(l);
    flow_at_hand before = l->at_hand;
    uint32_t moves = l->moves;
    if (inner)
        lir_branch(l->f, lir_not(lir_any(both)), otherwise);
    else
        branch_on(l, frame, ir->ops[place].in[0], false, otherwise, 0);
    lower_block(l, frame, (inner ? inner : place) + 1, middle - (inner != 0), each);
    flow_settle_cells(l);
    lir_jump(l->f, after);
    lir_place(l->f, otherwise);
    l->at_hand = before;
    lower_block(l, frame, middle + 1, end, each);
    flow_settle_cells(l);
    lir_place(l->f, after);
    join(l, &before, moves);
    return end;
}

/* ---- Loops ---------------------------------------------------------------------------------- */

static flow_address member_at(flow_lowering *l, const loop *each, flow_reg index) {
    return lir_item(l->f, lir_get(l->f, each->list, flow_members, items), index,
                    sizeof(flow_member));
}

/* The last KEEP of a member counts. */
static void lower_keep(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                       const loop *each) {
    flow_lir *f = l->f;
    FLOW_ASSERT(each);
    lir_update(f, MIN, each->kept, each->index);
    flow_address from = member_at(l, each, each->index), to = member_at(l, each, each->kept);
    for (uint32_t word = 0; word < sizeof(flow_member) / 8; word++) {
        bool given = word && word <= op->index;
        lir_store(f, 8, lir_past(to, 8 * word),
                  given ? flow_value_of(l, frame, op->in[word - 1])
                        : lir_load_word(f, lir_past(from, 8 * word)));
    }
    lir_update(f, ADD, each->kept, lir_int(f, 1));
}

static bool has_stop(const flow_ir *ir, uint32_t first, uint32_t end) {
    while (first < end && ir->ops[first].code != FLOW_OP_STOP) first++;
    return first < end;
}

/* Cells that each round of a loop reads and stores, such as a sum. A register has each at the start
 * of a round, so that the round need not wait for memory. */
typedef struct carried {
    flow_known_cell cells[4];
    uint32_t count;
} carried;

static bool calls_within(const flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end) {
    for (const flow_op *op = ir->ops + first; op < ir->ops + end; op++)
        if (flow_may_move(op) || (op->code == FLOW_OP_SERVICE && !flow_is_left_out(l, op) &&
                                  op->flags != FLOW_SERVICE_FIND))
            return true;
    return false;
}

static carried carry_cells(flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end) {
    enum { LONGEST = 400 }; /* instructions; in a longer round the wait is hidden */
    carried all = {0};
    if (end - first > LONGEST || calls_within(l, ir, first, end)) return all;
    for (const flow_op *op = ir->ops + first; op < ir->ops + end; op++) {
        if (!flow_is_store(op) || all.count == FLOW_COUNT_OF(all.cells)) continue;
        uint32_t cell = flow_cell_touched(l, op), met = first;
        while (flow_cell_touched(l, &ir->ops[met]) != cell) met++;
        uint32_t store = met;
        while (!flow_is_store(&ir->ops[store]) || ir->ops[store].index != op->index) store++;
        if (met == store || ir->ops + store != op) continue;
        flow_reg value = flow_lower_load(l, cell);
        all.cells[all.count++] = (flow_known_cell){
            cell, lir_copy(l->f, flow_lir_type_of(l->f, value), value), .dirty = false};
    }
    return all;
}

/* Once the cells are settled. */
static void know_carried(flow_lowering *l, const carried *all) {
    for (const flow_known_cell *at = all->cells; at < all->cells + all->count; at++) {
        flow_lower_store(l, at->cell, at->value);
        flow_know_cell(l, at->cell)->dirty = false;
    }
}

/* One cell's new value may be another's register. */
static void end_round(flow_lowering *l, const carried *all) {
    flow_reg values[FLOW_COUNT_OF(all->cells)];
    for (uint32_t i = 0; i < all->count; i++) values[i] = flow_lower_load(l, all->cells[i].cell);
    flow_settle_cells(l);
    for (uint32_t i = 0; i < all->count; i++)
        for (uint32_t k = 0; k < i; k++)
            if (values[i] == all->cells[k].value)
                values[i] = lir_copy(l->f, flow_lir_type_of(l->f, values[i]), values[i]);
    for (uint32_t i = 0; i < all->count; i++) lir_move(l->f, all->cells[i].value, values[i]);
    know_carried(l, all);
}

/* Returns the place of the NEXT. */
static uint32_t lower_loop(flow_lowering *l, flow_routine_frame *frame, uint32_t place) {
    flow_lir *f = l->f;
    const flow_op *op = &frame->ir->ops[place];
    uint32_t end = flow_ir_block_end(frame->ir, place);
    flow_label top = flow_lir_label(f), after = flow_lir_label(f);
    carried cells = carry_cells(l, frame->ir, place + 1, end);
    flow_settle_cells(l);
    loop made = {.index = lir_copy(f, FLOW_LIR_INT, lir_int(f, 0))};
    if (op->code == FLOW_OP_EACH) {
        made.list = lir_get(f, l->context, flow_context, list);
        made.kept = lir_copy(f, FLOW_LIR_INT, lir_int(f, 0));
    }
    made.count =
        made.list ? lir_get(f, made.list, flow_members, count) : flow_value_of(l, frame, op->in[0]);
    /* A STOP writes to the count. */
    if (!made.list && has_stop(frame->ir, place, end))
        made.count = lir_copy(f, FLOW_LIR_INT, made.count);
    lir_branch(f, lir_test(made.count, AT_MOST, lir_int(f, 0)), after);
    if (!made.list) flow_lower_charge(l, op, made.count);
    if (flow_habits_within(l, frame->ir, place, end).moves) flow_forget_places(l);
    flow_hoist(l, frame, flow_find_invariants(l, frame->ir, place, end, false), place, end);
    uint32_t open_lists = l->open_list_count;
    flow_open_lists(l, frame, place, end);
    flow_at_hand before = l->at_hand;
    lir_place(f, top);
    know_carried(l, &cells);
    frame->values[place] =
        made.list ? lir_load_word(f, member_at(l, &made, made.index)) : made.index;
    made.outer = frame->loop;
    frame->loop = &made;
    lower_block(l, frame, place + 1, end, &made);
    frame->loop = made.outer;
    end_round(l, &cells);
    lir_update(f, ADD, made.index, lir_int(f, 1));
    lir_branch(f, lir_test(made.index, LESS, made.count), top);
    if (made.list && op->flags & FLOW_FILTERS)
        lir_set(f, made.list, flow_members, count, made.kept);
    lir_place(f, after);
    l->at_hand = before;
    l->open_list_count = open_lists;
    return end;
}

/* ---- Other routines ------------------------------------------------------------------------- */

static void lower_gosub(flow_lowering *l, flow_routine_frame *frame, uint32_t place) {
    const flow_op *op = &frame->ir->ops[place];
    enum { LEAST_COST = 16 }; /* so that inlining also has a bounded depth */
    const flow_blob *blob = l->lifter->blob;
    uint32_t size = flow_blob_routines(blob)[op->index].bodies[l->variant].code.count + LEAST_COST;
    if (size <= MOST_INLINED && size <= l->inlining) {
        l->inlining -= size;
        flow_routine_frame inner = flow_open_frame(l, flow_lifted(l, op->index), lir_at(0, 0));
        inner.caller = frame;
        inner.call = place;
        flow_lower_body(l, &inner);
    } else {
        flow_lower_call_of(l, op);
        flow_lower_deopt(l, frame, place);
    }
    if (!(op->flags & FLOW_TAIL)) return;
    flow_settle_cells(l);
    lir_jump(l->f, frame->done);
}

static flow_reg lower_value(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    if (op->code < FLOW_OPERATION_COUNT) return flow_lower_operation(l, frame, op);
    if (flow_is_load(op)) return flow_lower_load(l, flow_cell_touched(l, op));
    if (flow_is_fetch(op)) return flow_lower_fetch(l, frame, op);
    if (op->code == FLOW_OP_SELF) return flow_lower_self(l);
    if (op->code == FLOW_OP_CLOCK) return read_clock(l);
    if (op->code == FLOW_OP_ALIVE) return flow_lower_alive(l, flow_value_of(l, frame, op->in[0]));
    flow_reg stream = flow_lower_load(l, flow_cell_touched(l, op)),
             drawn = flow_lower_draw(l->f, &stream);
    flow_lower_store(l, flow_cell_touched(l, op), stream);
    return drawn;
}

static void lower_store(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    const flow_op *sum = flow_defined_by(frame->ir, op->in[0], FLOW_OP_ADD_I);
    flow_reg value = flow_value_of(l, frame, op->in[0]);
    if (sum && flow_is_constant(sum->in[1]))
        flow_lower_increase(l, flow_cell_touched(l, op), value, flow_value_of(l, frame, sum->in[0]),
                            flow_read_I(flow_constant_value(&l->lifter->context, sum->in[1])));
    else
        flow_lower_store(l, flow_cell_touched(l, op), value);
}

static void lower_block(flow_lowering *l, flow_routine_frame *frame, uint32_t first, uint32_t end,
                        loop *each) {
    for (uint32_t place = first; place < end; place++) {
        const flow_op *op = &frame->ir->ops[place];
        if (frame->values[place]) continue; /* an argument, a result or an invariant */
        if (op->code == FLOW_OP_IF) {
            place = lower_branch(l, frame, place, each);
        } else if (flow_is_loop(op)) {
            place = lower_loop(l, frame, place);
        } else if (op->code == FLOW_OP_KEEP) {
            lower_keep(l, frame, op, each);
        } else if (op->code == FLOW_OP_STOP) {
            FLOW_ASSERT(each);
            lir_move(l->f, each->count,
                     lir_select(l->f, flow_lower_test(l, frame, op->in[0]), lir_int(l->f, 0),
                                each->count));
        } else if (flow_is_service(op, FLOW_SERVICE_TICKING) && !l->shared) {
            flow_lower_ticking(l, frame, op);
        } else if (op->code == FLOW_OP_SERVICE) {
            flow_lower_service(l, frame, place);
        } else if (op->code == FLOW_OP_GOSUB) {
            lower_gosub(l, frame, place);
        } else if (flow_is_store(op)) {
            lower_store(l, frame, op);
        } else if (!is_given(op)) {
            frame->values[place] = lower_value(l, frame, op);
        }
    }
}

void flow_lower_ops(flow_lowering *l, flow_routine_frame *frame) {
    lower_block(l, frame, 1, frame->ir->count, NULL);
}

void flow_lower_body(flow_lowering *l, flow_routine_frame *frame) {
    flow_at_hand before = l->at_hand;
    uint32_t moves = l->moves;
    flow_lower_ops(l, frame);
    flow_settle_cells(l);
    lir_place(l->f, frame->done);
    join(l, &before, moves);
}
/* NOLINTEND(misc-no-recursion) */
