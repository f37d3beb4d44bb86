#include "scene/lower/timers.h"

#include "scene/core/records.h"
#include "scene/lower/cells.h"
#include "scene/timers/timers.h"

enum { WORD = sizeof(flow_value), RECORDS = offsetof(flow_timer, code) };

_Static_assert(offsetof(flow_timer, count) == offsetof(flow_timer, used) + 2, "one sum");

static uint64_t delay_of(const flow_lowering *l, const flow_op *op) {
    return flow_constant_value(&l->lifter->context, op->words[0]).bits;
}

bool flow_may_join_group(const flow_lowering *l, const flow_op *op) {
    return flow_is_service(op, FLOW_SERVICE_START) && flow_is_constant(op->words[0]) &&
           flow_is_constant(op->words[1]) && delay_of(l, op) < FLOW_FOREVER &&
           !flow_read_B(flow_constant_value(&l->lifter->context, op->words[1]));
}

static flow_address open_group(flow_lowering *l, const flow_op *op, flow_reg timers) {
    flow_address all = l->shared ? lir_at(lir_get(l->f, l->context, flow_context, open_groups), 0)
                                 : lir_member(timers, flow_timers, open);
    return lir_past(all, (ptrdiff_t)(flow_group_place(delay_of(l, op)) * sizeof(flow_open_group)));
}

/* As flow_group_for(), but for whether there is room. */
static flow_reg find_group(flow_lowering *l, const flow_op *op, flow_reg timers, flow_label none) {
    flow_lir *f = l->f;
    flow_address open = open_group(l, op, timers);
    flow_reg key = lir_copy(f, FLOW_LIR_WORD, lir_word(f, delay_of(l, op) + 1));
    lir_branch(
        f, lir_test(key, UNEQUAL, lir_load_word(f, lir_past(open, offsetof(flow_open_group, key)))),
        none);
    flow_reg group = lir_load_word(f, lir_past(open, offsetof(flow_open_group, group)));
    if (!l->cancelled[op->index]) return group;
    flow_reg cancelled = lir_load_word(
        f, lir_at(lir_get(f, l->context, flow_context, cancelled), (size_t)op->index * WORD));
    lir_branch(f, lir_not(lir_test(cancelled, BELOW, lir_get(f, group, flow_timer, sequence))),
               none);
    return group;
}

/* A record has as many words as the START has operands. */
static flow_address make_room(flow_lowering *l, const flow_op *op, flow_label apart) {
    flow_lir *f = l->f;
    if (op == l->cursor.op) {
        lir_branch(f, lir_test(l->cursor.last, BELOW, l->cursor.at), apart);
        return lir_at(l->cursor.at, 0);
    }
    flow_reg timers = lir_get(f, l->world, flow_scene, timers),
             group = find_group(l, op, timers, apart);
    flow_reg used = lir_get(f, group, flow_timer, used), end = lir_by(f, ADD, used, op->count);
    lir_branch(f, lir_not(lir_test(end, WITHIN, lir_get(f, group, flow_timer, room))), apart);
    lir_increase(f, 4, lir_member(group, flow_timer, used), (int32_t)(1 << 16 | op->count));
    lir_increase(f, 4, lir_member(timers, flow_timers, count), 1);
    return lir_past(lir_item(f, group, used, WORD), RECORDS);
}

flow_address flow_lower_timer_record(flow_lowering *l, const flow_op *op, flow_label apart) {
    flow_address record = make_room(l, op, apart);
    uint32_t code = FLOW_CODE_RESUME + l->attachment->first_resume + op->index;
    lir_store(l->f, WORD, record, lir_word(l->f, flow_head(code, op->count - 2).bits));
    lir_store(l->f, WORD, lir_past(record, WORD), flow_lower_self(l));
    return record;
}

/* ---- The cursor ----------------------------------------------------------------------------- */

void flow_begin_cursor(flow_lowering *l, const flow_ir *ir) {
    const flow_op *start = NULL;
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        if (!flow_is_service(op, FLOW_SERVICE_START)) continue;
        if (start || !flow_may_join_group(l, op)) return;
        start = op;
    }
    if (!start) return;
    flow_lir *f = l->f;
    l->cursor = (flow_timer_cursor){start, lir_copy(f, FLOW_LIR_WORD, l->world),
                                    lir_copy(f, FLOW_LIR_WORD, lir_word(f, 0))};
    flow_take_cursor(l);
}

void flow_take_cursor(flow_lowering *l) {
    flow_lir *f = l->f;
    const flow_op *op = l->cursor.op;
    flow_label none = flow_lir_label(f);
    lir_move(f, l->cursor.last, lir_word(f, 0));
    flow_reg group = find_group(l, op, lir_get(f, l->world, flow_scene, timers), none);
    flow_address next = lir_item(f, group, lir_get(f, group, flow_timer, used), WORD),
                 end = lir_item(f, group, lir_get(f, group, flow_timer, room), WORD);
    lir_move(f, l->cursor.at, lir_address(f, lir_past(next, RECORDS)));
    lir_move(f, l->cursor.last,
             lir_address(f, lir_past(end, RECORDS - (ptrdiff_t)op->count * WORD)));
    lir_place(f, none);
}

static void add_to(flow_lir *f, flow_address sum, flow_reg more) {
    lir_store(f, 4, sum, lir_do(f, ADD, lir_load(f, FLOW_LIR_INT, 4, sum), more));
}

/* The words that were added are a multiple of the record's, and few, so this division is exact. */
void flow_return_cursor(flow_lowering *l) {
    flow_lir *f = l->f;
    const flow_op *op = l->cursor.op;
    flow_label none = flow_lir_label(f);
    lir_branch(f, lir_not(lir_any(l->cursor.last)), none);
    flow_reg timers = lir_get(f, l->world, flow_scene, timers);
    flow_reg group =
        lir_load_word(f, lir_past(open_group(l, op, timers), offsetof(flow_open_group, group)));
    flow_reg words = lir_copy(f, FLOW_LIR_INT, lir_do(f, SUB, l->cursor.at, group));
    words = lir_by(f, SHR, lir_by(f, SUB, words, RECORDS), 3);
    words = lir_do(f, SUB, words, lir_get(f, group, flow_timer, used));
    flow_reg count = lir_by(f, SHR, lir_by(f, MUL, words, (1U << 16) / op->count + 1), 16);
    add_to(f, lir_member(group, flow_timer, used),
           lir_do(f, ADD, words, lir_by(f, SHL, count, 16)));
    add_to(f, lir_member(timers, flow_timers, count), count);
    lir_place(f, none);
}
