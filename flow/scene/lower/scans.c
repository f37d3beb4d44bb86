#include "scene/lower/scans.h"

#include "scene/lower/habits.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/few.h"

typedef struct flow_scanned_member member;

static bool suits(const flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    if (!flow_is_service(op, FLOW_SERVICE_QUERY)) return false;
    const flow_bound_query *search = &l->attachment->searches[op->index];
    if (search->shape != FLOW_BALL || search->test_count ||
        (search->fold != FLOW_FOLD_COUNT && search->fold != FLOW_FOLD_NEAREST))
        return false;
    flow_ref radius = op->words[FLOW_ASK_RADIUS];
    return (flow_is_constant(radius) || frame->values[radius]) &&
           !flow_subject_takes_in(l->scene, &search->subject, l->attachment->table);
}

void flow_list_members(flow_lowering *l, const flow_routine_frame *frame) {
    flow_lir *f = l->f;
    const flow_ir *ir = frame->ir;
    flow_habits does = flow_habits_of(l, ir);
    if (does.moves || does.destroys_others) return;
    for (const flow_op *op = ir->ops + 1;
         op < ir->ops + ir->count && l->scan_count < FLOW_MOST_SCANS; op++) {
        if (!suits(l, frame, op)) continue;
        flow_reg list = flow_lir_frame(f, sizeof(flow_scanned));
        lir_store(f, sizeof(double), lir_member(list, flow_scanned, limit),
                  flow_value_of(l, frame, op->words[FLOW_ASK_RADIUS]));
        l->scans[l->scan_count++] =
            (flow_line_scan){op, list,
                             lir_ask(f, FLOW_LIR_INT, lir_import(f, flow_few_list), l->context,
                                     lir_int(f, op->index), list)};
    }
}

const flow_line_scan *flow_scan_of(const flow_lowering *l, const flow_op *op) {
    for (const flow_line_scan *scan = l->scans; scan < l->scans + l->scan_count; scan++)
        if (scan->op == op) return scan;
    return NULL;
}

/* In every lane, if the loop has them. */
static flow_reg load(flow_lowering *l, flow_machine_type kind, flow_address at) {
    flow_reg value = flow_load_word(l->f, kind, at);
    return l->vector ? lir_copy(l->f, flow_lowered_type(l, kind), value) : value;
}

static flow_reg constant(flow_lowering *l, flow_machine_type kind, uint64_t bits) {
    return flow_lir_constant(l->f, flow_lowered_type(l, kind), bits);
}

static flow_reg variable(flow_lowering *l, flow_machine_type kind, uint64_t bits) {
    return lir_copy(l->f, flow_lowered_type(l, kind), constant(l, kind, bits));
}

static flow_reg square_to(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                          flow_reg at) {
    flow_lir *f = l->f;
    flow_reg square = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        flow_reg center = flow_value_of(l, frame, op->words[FLOW_ASK_CENTER + axis]);
        flow_reg place =
            load(l, FLOW_KIND_N, lir_at(at, offsetof(member, at) + axis * sizeof(double)));
        /* The square is the same either way, and the second operand may lie in memory. */
        flow_reg d = l->vector ? lir_do(f, SUB, place, center) : lir_do(f, SUB, center, place);
        d = lir_do(f, MUL, d, d);
        square = square ? lir_do(f, ADD, square, d) : d;
    }
    return square;
}

/* As flow_few_ask(). The best square starts as a NaN, which any beats, and the first of equals
 * stays. */
void flow_lower_scan(flow_lowering *l, const flow_routine_frame *frame, const flow_line_scan *scan,
                     flow_reg *results, flow_label declined) {
    flow_lir *f = l->f;
    const flow_op *op = scan->op;
    bool nearest = l->attachment->searches[op->index].fold == FLOW_FOLD_NEAREST;
    flow_ref except = op->words[FLOW_ASK_EXCEPT];
    flow_label top = flow_lir_label(f), after = flow_lir_label(f);
    flow_reg count = variable(l, FLOW_KIND_I, 0), one = constant(l, FLOW_KIND_I, 1);
    results[FLOW_ANSWER_ENTITY] = variable(l, FLOW_KIND_W, 0);
    for (size_t word = FLOW_ANSWER_VALUE; word < FLOW_ANSWER_WORDS; word++)
        results[word] = variable(l, FLOW_KIND_N, 0);
    results[FLOW_ANSWER_COUNT] = count;
    lir_branch(f, lir_test(scan->count, LESS, lir_int(f, 0)), declined);
    lir_branch(f, lir_not(lir_any(scan->count)), after);
    flow_reg limit = load(l, FLOW_KIND_N, lir_member(scan->list, flow_scanned, limit));
    flow_reg best = variable(l, FLOW_KIND_N, UINT64_MAX);
    flow_reg at = lir_address(f, lir_member(scan->list, flow_scanned, members));
    flow_reg end = lir_address(f, lir_item(f, at, scan->count, sizeof(member)));

    lir_place(f, top);
    flow_reg square = square_to(l, frame, op, at);
    flow_label next = flow_lir_label(f);
    flow_reg taken = l->vector ? lir_compare(f, lir_test(square, AT_MOST, limit)) : lir_int(f, 1);
    lir_branch(f, lir_not(l->vector ? lir_any(taken) : lir_test(square, AT_MOST, limit)), next);
    flow_reg entity = load(l, FLOW_KIND_W, lir_member(at, member, entity));
    if (!flow_is_constant(except) || flow_constant_value(&l->lifter->context, except).entity)
        taken = lir_do(f, AND, taken,
                       lir_compare(f, lir_test(entity, UNEQUAL, flow_value_of(l, frame, except))));
    if (nearest) {
        taken = lir_do(f, AND, taken, lir_compare(f, lir_not(lir_test(best, AT_MOST, square))));
        lir_move(f, best, lir_select(f, lir_any(taken), square, best));
        lir_move(f, results[FLOW_ANSWER_ENTITY],
                 lir_select(f, lir_any(taken), entity, results[FLOW_ANSWER_ENTITY]));
    }
    lir_move(f, count,
             lir_select(f, lir_any(taken), nearest ? one : lir_do(f, ADD, count, one), count));
    lir_place(f, next);
    lir_update(f, ADD, at, lir_word(f, sizeof(member)));
    lir_branch(f, lir_test(at, BELOW, end), top);
    if (nearest)
        lir_move(f, results[FLOW_ANSWER_VALUE],
                 lir_select(f, lir_test(count, EQUAL, one), best, results[FLOW_ANSWER_VALUE]));
    lir_place(f, after);
}
