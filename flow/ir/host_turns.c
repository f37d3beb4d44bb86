#include "ir/host_turns.h"

typedef struct pass {
    const uint32_t *places;
    bool *calls;   /* [routine]: it may call the host */
    bool *follows; /* [routine]: it may be entered after such a call */
} pass;

static bool calls_host(const pass *p, const flow_op *op) {
    if (op->code == FLOW_OP_GOSUB) return p->calls[p->places[op->index]];
    return flow_is_service(op, FLOW_SERVICE_CALL) || flow_is_service(op, FLOW_SERVICE_NODE);
}

static bool any_calls_host(const pass *p, const flow_ir *ir, uint32_t first, uint32_t end) {
    while (first < end && !calls_host(p, &ir->ops[first])) first++;
    return first < end;
}

static void mark(const pass *p, flow_ir *ir, bool after) {
    struct {
        bool before, other_arm;
    } open[FLOW_IR_MAX_NESTING], *top = open;
    /* NOLINTBEGIN(clang-analyzer-core.*): whatever is closed has been opened */
    for (uint32_t at = 1; at < ir->count; at++) {
        flow_op *op = &ir->ops[at];
        if (op->code == FLOW_OP_IF) {
            top->before = top->other_arm = after;
            top++;
        } else if (op->code == FLOW_OP_ELSE) {
            top[-1].other_arm = after;
            after = top[-1].before;
        } else if (op->code == FLOW_IR_END) {
            after |= (--top)->other_arm;
        } else if (op->code == FLOW_OP_REPEAT || op->code == FLOW_OP_EACH) {
            after = after || any_calls_host(p, ir, at, flow_ir_block_end(ir, at));
        } else if (op->code == FLOW_OP_GOSUB) {
            p->follows[p->places[op->index]] |= after;
        }
        op->after_host = after && flow_is_service(op, FLOW_SERVICE_CHANGED);
        after |= calls_host(p, op);
    }
    /* NOLINTEND(clang-analyzer-core.*) */
}

void flow_mark_host_turns(flow_work *work, flow_ir *const *routines, uint32_t count,
                          const uint32_t *places) {
    pass p = {places, flow_take(work, bool, count), flow_take(work, bool, count)};
    for (uint32_t i = count; i--;)
        p.calls[i] = any_calls_host(&p, routines[i], 1, routines[i]->count);
    for (uint32_t i = 0; i < count; i++)
        if (p.calls[i] || p.follows[i]) mark(&p, routines[i], p.follows[i]);
}
