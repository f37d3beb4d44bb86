#include "scene/lower/bursts.h"

#include "scene/events/dispatch.h"
#include "scene/lower/cells.h"
#include "scene/lower/entries.h"
#include "scene/lower/habits.h"
#include "scene/lower/listed.h"
#include "scene/lower/lists.h"
#include "scene/lower/prefetch.h"
#include "scene/lower/routine.h"
#include "scene/lower/timers.h"
#include "scene/storage/layout.h"

enum { WORD = sizeof(flow_value) };

/* As flow_burst_goes_on(), once the head is known to be right. */
void flow_find_own_row(flow_lowering *l, flow_label found, flow_label stop) {
    flow_lir *f = l->f;
    flow_reg table = flow_own_table(l), row = flow_row_in_order(f, table, l->self);
    lir_move(f, l->row, row);
    lir_branch(f, flow_is_in_order(f, table, row), found);
    flow_reg index = lir_copy(f, FLOW_LIR_INT, l->self);
    lir_branch(f, lir_not(lir_test(index, BELOW, lir_get(f, l->world, flow_world, slot_count))),
               stop);
    flow_address slot = flow_slot_at(l, index);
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

/* ---- A burst --------------------------------------------------------------------------------- */

/* The records ahead are taken to be of the same kind. */
typedef struct burst {
    const flow_ir *ir;
    size_t size; /* of a record */
    flow_reg at, last, head;
    /* The last record from which to look ahead for a row that is in order, or 0 if few are. */
    flow_reg last_in_order;
    flow_prefetches prefetches;
    flow_reg retry, wait; /* where vectors are next tried, and how far that was from their end */
} burst;

static void begin_looking_ahead(flow_lowering *l, burst *b) {
    flow_lir *f = l->f;
    flow_reg table = flow_own_table(l);
    flow_reg half = lir_by(f, SHR, lir_get(f, table, flow_table, count), 1);
    b->last_in_order = lir_select(
        f,
        lir_test(lir_copy(f, FLOW_LIR_WORD, half), BELOW, lir_get(f, table, flow_table, in_order)),
        lir_by(f, SUB, b->last, FLOW_FAR_AHEAD * b->size), lir_word(f, 0));
    b->prefetches = flow_plan_prefetches(l, b->ir);
}

static void look_ahead(flow_lowering *l, const burst *b) {
    flow_lir *f = l->f;
    flow_label after = flow_lir_label(f), scattered = flow_lir_label(f);
    flow_address far = lir_at(b->at, FLOW_FAR_AHEAD * b->size);
    lir_branch(f, lir_test(b->last_in_order, BELOW, b->at), scattered);
    flow_prefetch_record(l, &b->prefetches, far);
    lir_cold(f, scattered);
    lir_branch(f, lir_test(b->last, BELOW, lir_address(f, far)), after);
    flow_prefetch_scattered(l, b->ir, far, lir_at(b->at, FLOW_NEAR_AHEAD * b->size));
    lir_leave_cold(f, after);
    lir_place(f, after);
}

static flow_lir_test is_of_another_kind(flow_lir *f, const burst *b, size_t ahead) {
    return lir_test(b->head, UNEQUAL, lir_load_word(f, lir_at(b->at, ahead * b->size)));
}

/* The next four records must be of the burst's kind, and for different rows that are in order. */
static void take_lanes(flow_lowering *l, const burst *b) {
    flow_lir *f = l->f;
    flow_reg table = flow_own_table(l);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++) {
        lir_branch(f, is_of_another_kind(f, b, lane), l->scalar);
        flow_reg handle = lir_load_word(f, lir_at(b->at, lane * b->size + WORD));
        flow_reg row = flow_row_in_order(f, table, handle);
        lir_branch(f, lir_not(flow_is_in_order(f, table, row)), l->scalar);
        for (size_t other = 0; other < lane; other++)
            lir_branch(f, lir_test(row, EQUAL, l->listed[other].row), l->scalar);
        l->listed[lane].row = row;
    }
    flow_reach_listed_records(l);
}

static flow_reg gather_word(flow_lowering *l, const flow_reg *records, size_t word,
                            flow_machine_type kind) {
    flow_address lanes[FLOW_LIR_LANES];
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        lanes[lane] = lir_at(records[lane], word * WORD);
    return flow_gather_words(l, lanes, kind);
}

/* Also sets l->self. */
static flow_routine_frame gather_frame(flow_lowering *l, const burst *b) {
    const flow_ir *ir = b->ir;
    flow_reg records[FLOW_LIR_LANES];
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        records[lane] = lir_address(l->f, lir_at(b->at, lane * b->size));
    l->self = gather_word(l, records, 1, FLOW_KIND_W);
    flow_routine_frame frame = flow_empty_frame(l, ir);
    for (size_t place = 1; place < ir->count && ir->ops[place].code == FLOW_IR_ARGUMENT; place++)
        frame.values[place] = gather_word(l, records, 1 + place, ir->ops[place].kind);
    return frame;
}

/* Four records at a time, until few are left or a lane takes a branch that vectors cannot. Some
 * records then go one by one: more each time, while vectors keep failing. */
static void run_in_lanes(flow_lowering *l, const burst *b, flow_label stop) {
    enum { LONGEST = 256 }; /* records */
    flow_lir *f = l->f;
    flow_label top = flow_lir_label(f), one_by_one = flow_lir_label(f);
    lir_branch(f, lir_test(b->at, BELOW, b->retry), one_by_one);
    flow_reg self = l->self, first = lir_copy(f, FLOW_LIR_WORD, b->at);
    l->vector = true;
    l->scalar = flow_lir_label(f);
    flow_prepare_item_lanes(l, b->ir);
    lir_place(f, top);
    flow_reg last_lane = lir_address(f, lir_at(b->at, (FLOW_LIR_LANES - 1) * b->size));
    lir_branch(f, lir_test(b->last_in_order, BELOW, last_lane), l->scalar);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        flow_prefetch_record(l, &b->prefetches, lir_at(b->at, (FLOW_FAR_AHEAD + lane) * b->size));
    flow_routine_frame frame = gather_frame(l, b);
    take_lanes(l, b);
    flow_lower_body(l, &frame);
    lir_update(f, ADD, b->at, lir_word(f, FLOW_LIR_LANES * b->size));
    lir_jump(f, top);
    lir_place(f, l->scalar);
    flow_reg longer = lir_by(f, MIN, lir_do(f, ADD, b->wait, b->wait), LONGEST * b->size);
    lir_move(f, b->wait,
             lir_select(f, lir_test(b->at, EQUAL, first), longer,
                        lir_word(f, FLOW_LIR_LANES * b->size)));
    lir_move(f, b->retry, lir_do(f, ADD, b->at, b->wait));
    lir_branch(f, is_of_another_kind(f, b, 0), stop);
    lir_place(f, one_by_one);
    l->vector = false;
    l->self = self;
    memset(l->listed, 0, sizeof l->listed);
}

void flow_lower_burst(flow_lowering *l, uint32_t routine, uint32_t entry_imports) {
    flow_lir *f = l->f;
    flow_begin_unit(l, 5, 3);
    for (uint32_t i = 0; i < entry_imports; i++) flow_lir_import(f, 0);
    burst b = {.ir = flow_lifted(l, routine)};
    flow_habits does = flow_habits_of(l, b.ir);
    b.size = WORD * (2 + flow_blob_routines(l->lifter->blob)[routine].bodies[l->variant].arguments);
    b.at = lir_argument(f, FLOW_LIR_WORD, 2);
    b.last = lir_argument(f, FLOW_LIR_WORD, 4);
    flow_label top = flow_lir_label(f), stop = flow_lir_label(f);
    l->world = lir_get(f, l->context, flow_context, world);
    l->self = lir_load_word(f, lir_at(b.at, WORD));
    l->dispatched = false;
    b.head = lir_load_word(f, lir_at(b.at, 0));
    if (!does.queues) {
        l->table = flow_own_table(l);
        flow_begin_cursor(l, b.ir);
    }
    bool vectors = flow_bursts_in_lanes(l, b.ir);
    if (does.branches || vectors) begin_looking_ahead(l, &b);
    if (vectors) {
        b.retry = lir_select(f, lir_has_vectors(f), b.at, lir_word(f, UINT64_MAX));
        b.wait = lir_copy(f, FLOW_LIR_WORD, lir_word(f, FLOW_LIR_LANES / 2 * b.size));
    }

    lir_place(f, top);
    if (does.branches) look_ahead(l, &b);
    flow_routine_frame frame = flow_open_frame(l, b.ir, lir_at(b.at, (size_t)2 * WORD));
    lir_update(f, ADD, b.at, lir_word(f, b.size));
    if (does.interrupts)
        frame.lasting_args = lir_past(lir_at(b.at, (size_t)2 * WORD), -(ptrdiff_t)b.size);
    flow_lower_body(l, &frame);
    lir_branch(f, lir_test(b.last, BELOW, b.at), stop);
    lir_branch(f, is_of_another_kind(f, &b, 0), stop);
    if (does.queues) flow_lower_drain(l, stop);
    if (vectors) run_in_lanes(l, &b, stop);
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_LOAD, 0, WORD, 1, l->self, {b.at}, WORD});
    flow_find_own_row(l, top, stop);
    lir_place(f, stop);
    lir_place(f, l->failed);
    if (l->cursor.op) flow_return_cursor(l);
    lir_return(f, b.at);
}
