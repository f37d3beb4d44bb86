#include "scene/lower/deopt.h"

#include "scene/lower/pauses.h"
#include "vm/stepped.h"

/* Each call stores all that is live, so a unit with many of both is left to the interpreter. */
enum { MOST_HANDED_OVER = 20000, WORD = sizeof(flow_value) };

/* A value that a loop reads and does not define lasts to that loop's end. */
static uint32_t *find_last_uses(flow_lowering *l, const flow_ir *ir) {
    uint32_t *last = flow_borrow(l->lifter->context.work, uint32_t, ir->count);
    flow_run loops[FLOW_MAX_LOOPS];
    for (uint32_t place = 1, depth = 0; place < ir->count; place++) {
        const flow_op *op = &ir->ops[place];
        for (uint32_t i = 0; i < flow_operand_count(op); i++) {
            flow_ref ref = flow_operand(op, i);
            if (!ref || flow_is_constant(ref)) continue;
            uint32_t outside = 0;
            while (outside < depth && loops[outside].first <= ref) outside++;
            last[ref] = outside < depth ? loops[outside].end : place;
        }
        if (flow_is_loop(op)) loops[depth++] = (flow_run){place, flow_ir_block_end(ir, place)};
        depth -= op->code == FLOW_OP_NEXT;
    }
    return last;
}

/* Whether anything is left to run after the instruction. */
static bool goes_on(const flow_ir *ir, uint32_t place) {
    if (ir->ops[place].code == FLOW_OP_GOSUB && ir->ops[place].flags & FLOW_TAIL) return false;
    while (++place < ir->count) {
        if (ir->ops[place].code == FLOW_OP_ELSE)
            place = flow_ir_block_end(ir, place);
        else if (ir->ops[place].code != FLOW_IR_END && ir->ops[place].code != FLOW_IR_RESULT)
            return true;
    }
    return false;
}

static const flow_stepped_body *body_of(const flow_lowering *l, const flow_routine_frame *frame) {
    return &l->attachment->graph->stepped[l->variant].bodies[frame->ir - l->routines];
}

/* In the order of their places, since one that only another branch reads may have lost its register
 * to a later one. */
static void hand_over_values(flow_lowering *l, flow_routine_frame *frame, uint32_t place) {
    flow_lir *f = l->f;
    const flow_ir *ir = frame->ir;
    if (!frame->last_uses) frame->last_uses = find_last_uses(l, ir);
    while (place + 1 < ir->count && ir->ops[place + 1].code == FLOW_IR_RESULT) place++;
    flow_reg registers = lir_get(f, l->context, flow_context, registers);
    size_t first = body_of(l, frame)->source->registers.first;
    for (flow_ref ref = 1; ref <= place && !l->declined; ref++) {
        if (frame->last_uses[ref] <= place || !frame->values[ref]) continue;
        flow_address lasting = flow_lasting_argument(frame, ref);
        lir_store(f, WORD, lir_at(registers, (first + ir->ops[ref].source) * WORD),
                  lasting.base ? lir_load_word(f, lasting) : frame->values[ref]);
        l->declined |= ++l->handed_over > MOST_HANDED_OVER;
    }
}

static void go_on(flow_lowering *l, const flow_routine_frame *frame, uint32_t place) {
    flow_lir *f = l->f;
    if (!l->place) l->place = flow_lir_frame(f, sizeof(flow_stepped_place));
    uint32_t count = 0;
    for (const flow_lowered_loop *loop = frame->loop; loop; loop = loop->outer) count++;
    lir_set(f, l->place, flow_stepped_place, instruction,
            lir_int(f, frame->ir->ops[place].source + 1));
    lir_set(f, l->place, flow_stepped_place, loop_count, lir_int(f, count));
    for (const flow_lowered_loop *loop = frame->loop; loop; loop = loop->outer) {
        flow_address to = lir_at(l->place, offsetof(flow_stepped_place, loops) +
                                               --count * sizeof(flow_stepped_loop));
        lir_store(f, WORD, lir_past(to, offsetof(flow_stepped_loop, list)),
                  loop->list ? loop->list : lir_word(f, 0));
        lir_store(f, 4, lir_past(to, offsetof(flow_stepped_loop, index)), loop->index);
        lir_store(f, 4, lir_past(to, offsetof(flow_stepped_loop, count)), loop->count);
        lir_store(f, 4, lir_past(to, offsetof(flow_stepped_loop, kept)),
                  loop->list ? loop->kept : lir_int(f, 0));
    }
    flow_reg succeeded = lir_ask_bool(f, lir_import(f, flow_stepped_go_on), l->context, l->row,
                                      l->place, lir_import(f, body_of(l, frame)));
    lir_branch(f, lir_not(lir_any(succeeded)), l->failed);
}

/* Each routine that this one is inlined in is finished in its turn. */
void flow_lower_deopt(flow_lowering *l, flow_routine_frame *frame, uint32_t place) {
    flow_lir *f = l->f;
    bool any = goes_on(frame->ir, place);
    for (const flow_routine_frame *at = frame; at->caller; at = at->caller)
        any |= goes_on(at->caller->ir, at->call);
    if (!any) return;
    flow_label stale = flow_lir_label(f);
    lir_branch(f, lir_any(lir_get(f, l->world, flow_scene, relinked)), stale);
    lir_cold(f, stale);
    if (l->pause) flow_lower_stale_pause(l);
    if (!l->dispatched) lir_set(f, l->context, flow_context, self, l->self);
    for (;; place = frame->call, frame = frame->caller) {
        if (goes_on(frame->ir, place)) {
            hand_over_values(l, frame, place);
            go_on(l, frame, place);
        }
        if (!frame->caller) break;
    }
    lir_leave_cold(f, frame->done);
}
