/* Joins common chains of operations into single ones, which round at the same points. The executors
 * that interpret then take fewer steps, and keep fewer values in memory. */
#include "ir/fuse.h"

#include "ir/validate.h"

typedef struct pass {
    flow_ir_context *c;
    flow_ir ir;
    uint32_t *uses;
    uint32_t block; /* the place of the last step that opened or closed one */
} pass;

/* The op that defines `ref`, if it has this code and can be moved to its only use. */
static const flow_op *part(const pass *p, flow_ref ref, unsigned code) {
    const flow_op *op = flow_defined_by(&p->ir, ref, code);
    return op && p->uses[ref] == 1 && ref > p->block ? op : NULL;
}

static void become(flow_op *op, flow_code code, flow_ref a, flow_ref b, flow_ref c) {
    op->code = (uint8_t)code;
    op->in[0] = a;
    op->in[1] = b;
    op->in[2] = c;
}

static void fuse_sum(pass *p, flow_op *op) {
    for (size_t side = 0; side < 2; side++) {
        flow_ref other = op->in[side], ref = op->in[1 - side];
        const flow_op *product = part(p, ref, FLOW_OP_MUL_N);
        if (!product) continue;
        const flow_op *span = part(p, product->in[0], FLOW_OP_SUB_N);
        p->uses[ref] = 0;
        if (span && span->in[1] == other) {
            p->uses[product->in[0]] = 0;
            become(op, FLOW_OP_LERP_N, other, span->in[0], product->in[1]);
        } else {
            become(op, FLOW_OP_ADD_MUL_N, other, product->in[0], product->in[1]);
        }
        return;
    }
}

static bool is_number(const pass *p, flow_ref ref, double number) {
    return flow_is_constant(ref) && flow_constant_value(p->c, ref).bits == flow_word_N(number).bits;
}

static void fuse_snap(pass *p, flow_op *op) {
    const flow_op *whole = part(p, op->in[0], FLOW_OP_FLOOR_N);
    const flow_op *steps = whole ? part(p, whole->in[0], FLOW_OP_ADD_MUL_N) : NULL;
    if (!steps || !is_number(p, steps->in[0], 0.5)) return;
    p->uses[op->in[0]] = p->uses[whole->in[0]] = 0;
    become(op, FLOW_OP_SNAP_N, steps->in[1], steps->in[2], op->in[1]);
}

static void fuse_share(pass *p, flow_op *op) {
    const flow_op *test = flow_defined_by(&p->ir, op->in[0], FLOW_OP_LT_N);
    const flow_op *quotient = part(p, op->in[1], FLOW_OP_DIV_N);
    if (!test || !quotient || test->in[1] != quotient->in[1] || !is_number(p, test->in[0], 0) ||
        !is_number(p, op->in[2], 0))
        return;
    p->uses[op->in[0]]--;
    p->uses[op->in[1]] = 0;
    become(op, FLOW_OP_SHARE_N, quotient->in[0], quotient->in[1], 0);
}

static void fuse(pass *p, flow_op *op) {
    const flow_op *inner = NULL;
    if (op->code == FLOW_OP_ADD_N) {
        fuse_sum(p, op);
    } else if (op->code == FLOW_OP_MUL_N) {
        fuse_snap(p, op);
    } else if (op->code == FLOW_OP_SELECT_N) {
        fuse_share(p, op);
    } else if (op->code == FLOW_OP_SUB_N && (inner = part(p, op->in[1], FLOW_OP_MUL_N))) {
        p->uses[op->in[1]] = 0;
        become(op, FLOW_OP_SUB_MUL_N, op->in[0], inner->in[0], inner->in[1]);
    }
}

flow_ir flow_fuse(flow_ir_context *c, const flow_ir *ir) {
    pass p = {c, flow_ir_new(c, ir->count), flow_borrow(c->work, uint32_t, ir->count), 0};
    for (uint32_t at = 1; at < ir->count; at++) {
        const flow_op *op = &ir->ops[at];
        for (uint32_t i = 0; i < flow_operand_count(op); i++)
            if (!flow_is_constant(flow_operand(op, i))) p.uses[flow_operand(op, i)]++;
        flow_ir_add(c, &p.ir, *op);
    }
    for (uint32_t at = 1; at < ir->count; at++) {
        flow_op *op = &p.ir.ops[at];
        if ((op->code >= FLOW_OP_IF && op->code <= FLOW_OP_NEXT) || op->code == FLOW_IR_END)
            p.block = at;
        fuse(&p, op);
    }
    flow_ref *map = flow_borrow(c->work, flow_ref, ir->count);
    uint32_t count = 1;
    for (uint32_t at = 1; at < ir->count; at++) {
        if (p.ir.ops[at].code < FLOW_OPERATION_COUNT && !p.uses[at]) continue;
        p.ir.ops[count] = flow_op_renamed(c, p.ir.ops[at], map);
        map[at] = count++;
    }
    p.ir.count = count;
    return flow_ir_checked(c, p.ir);
}
