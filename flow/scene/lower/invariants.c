#include "scene/lower/invariants.h"

#include "scene/lower/cells.h"
#include "scene/lower/habits.h"
#include "scene/lower/operations.h"

/* Each may take a register or room on the stack for the whole loop. */
enum { MOST_INVARIANTS = 96, MOST_PLAIN = 8 };

typedef struct range {
    flow_lowering *l;
    const flow_ir *ir;
    uint32_t first, end;
    bool *marks, *looked_up; /* [place - first]; the second, whether it comes of a look-up */
    flow_habits does;
} range;

static bool is_fixed(const range *r, flow_ref ref) {
    return !ref || flow_is_constant(ref) || ref < r->first || r->marks[ref - r->first];
}

static bool comes_of_look_up(const range *r, flow_ref ref) {
    return !flow_is_constant(ref) && ref >= r->first && r->looked_up[ref - r->first];
}

static bool looks_up(const range *r, const flow_op *op) {
    if (flow_is_service(op, FLOW_SERVICE_LITERAL)) return true;
    if (r->does.moves) return false;
    if (flow_is_service(op, FLOW_SERVICE_FIND))
        return !r->does.destroys && is_fixed(r, op->words[0]);
    if (op->code == FLOW_OP_ALIVE) return !r->does.destroys && is_fixed(r, op->in[0]);
    return flow_is_fetch(op) && is_fixed(r, op->in[0]) &&
           !flow_stores_fetched(r->l, r->ir, r->first, r->end, op);
}

static bool computes(const range *r, const flow_op *op) {
    return (op->code == FLOW_OP_CLOCK ||
            (op->code < FLOW_OPERATION_COUNT && flow_is_written_out(op->code))) &&
           is_fixed(r, op->in[0]) && is_fixed(r, op->in[1]) && is_fixed(r, op->in[2]);
}

const bool *flow_find_invariants(flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end,
                                 bool speculates) {
    bool *marks = flow_borrow(l->lifter->context.work, bool, 2 * (size_t)(end - first) + 1);
    range r = {
        l, ir, first, end, marks, marks + (end - first), flow_habits_within(l, ir, first, end)};
    for (uint32_t place = first, count = 0, plain = 0; place < end && count < MOST_INVARIANTS;
         place++) {
        const flow_op *op = &ir->ops[place];
        uint32_t at = place - first;
        if (!speculates && (op->code == FLOW_OP_IF || op->code == FLOW_OP_ELSE)) {
            place = flow_ir_block_end(ir, place) - 1;
        } else if (op->code == FLOW_IR_ARGUMENT) {
            marks[at] = true;
        } else if (op->code == FLOW_IR_RESULT) {
            r.looked_up[at] = marks[at] = marks[at - 1];
        } else if (looks_up(&r, op)) {
            r.looked_up[at] = marks[at] = true;
            count++;
        } else if (computes(&r, op)) {
            for (size_t i = 0; i < 3; i++) r.looked_up[at] |= comes_of_look_up(&r, op->in[i]);
            marks[at] = r.looked_up[at] || plain++ < MOST_PLAIN;
            count += marks[at];
        }
    }
    return marks;
}
