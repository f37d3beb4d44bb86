/* One pass backward that finds what has an effect, and one forward that keeps it. A loop or search
 * stays even if it is idle, so as to be charged to the budget alike in every variant. */
#include "ir/dead_code.h"

#include "abi/types.h"
#include "ir/validate.h"

typedef struct pass {
    flow_ir_context *c;
    const flow_ir *ir;
    flow_variant variant;
    bool *live;
    uint32_t barrier; /* the stamp since which nothing could have read a column */
    struct {
        uint32_t end, otherwise;
        bool then_used, else_used;
    } open[FLOW_IR_MAX_NESTING];
    uint32_t depth;
    bool edits_follow; /* a later step may edit a list in place */
} pass;

static bool service_matters(const pass *p, uint32_t at) {
    const flow_op *op = &p->ir->ops[at];
    if (op->flags == FLOW_SERVICE_SHARE) return op->index != FLOW_KEEP || p->edits_follow;
    if (op->flags == FLOW_SERVICE_TRACE) return p->variant == FLOW_TRACED;
    if (op->flags == FLOW_SERVICE_CHANGED) return p->variant != FLOW_PLAIN || op->after_host;
    if (op->flags != FLOW_SERVICE_LITERAL && op->flags != FLOW_SERVICE_FIND &&
        op->flags != FLOW_SERVICE_ENABLED && op->flags != FLOW_SERVICE_TIME_SCALE &&
        op->flags != FLOW_SERVICE_CELL && op->flags != FLOW_SERVICE_ROW)
        return true;
    while (++at < p->ir->count && p->ir->ops[at].code == FLOW_IR_RESULT)
        if (p->live[at]) return true;
    return false;
}

/* A store is idle if nothing reads its field, or another follows before anything could. */
static bool store_matters(pass *p, const flow_op *op) {
    flow_slot_note *note = &p->c->notes[op->index];
    bool overwritten = note->stamp == p->barrier;
    note->stamp = p->barrier;
    return !overwritten && !p->c->fields.items[flow_slot_owner(op->index)].dropped;
}

static bool branch_matters(pass *p) {
    bool used = p->open[p->depth].then_used || p->open[p->depth].else_used;
    p->live[p->open[p->depth].end] = used;
    if (p->open[p->depth].otherwise)
        p->live[p->open[p->depth].otherwise] = p->open[p->depth].else_used;
    p->depth--;
    return used;
}

static bool matters(pass *p, uint32_t at) {
    const flow_op *op = &p->ir->ops[at];
    switch (op->code) {
    case FLOW_IR_END:
        p->depth++;
        p->open[p->depth].end = at;
        p->open[p->depth].otherwise = 0;
        p->open[p->depth].then_used = p->open[p->depth].else_used = false;
        return false;
    case FLOW_OP_ELSE:
        p->open[p->depth].otherwise = at;
        p->open[p->depth].else_used = p->open[p->depth].then_used;
        p->open[p->depth].then_used = false;
        return false;
    case FLOW_OP_IF: return branch_matters(p);
    case FLOW_OP_SERVICE: return service_matters(p, at);
    case FLOW_IR_RESULT: return p->live[at];
    default: return flow_is_store(op) ? store_matters(p, op) : !flow_is_harmless(op) || p->live[at];
    }
}

static void mark(pass *p, uint32_t at) {
    const flow_op *op = &p->ir->ops[at];
    p->live[at] = matters(p, at);
    p->edits_follow |=
        op->code == FLOW_OP_GOSUB || (op->code == FLOW_OP_SERVICE && flow_edits_list(op->flags));
    bool edge = op->code == FLOW_IR_END || op->code == FLOW_OP_ELSE || op->code == FLOW_OP_IF;
    if (edge || (p->live[at] && !flow_is_pure(op) && !flow_is_load(op) && !flow_is_store(op)))
        p->barrier = ++p->c->stamp;
    if (!p->live[at]) return;
    if (flow_is_load(op)) p->c->notes[op->index].stamp = 0;
    p->open[p->depth].then_used = true;
    for (uint32_t i = 0; i < flow_operand_count(op); i++)
        if (!flow_is_constant(flow_operand(op, i))) p->live[flow_operand(op, i)] = true;
}

flow_ir flow_prune(flow_ir_context *c, const flow_ir *ir, flow_variant variant) {
    flow_notes_fit(c);
    pass p = {.c = c,
              .ir = ir,
              .variant = variant,
              .live = flow_borrow(c->work, bool, ir->count),
              .barrier = ++c->stamp};
    for (uint32_t at = ir->count; --at;) mark(&p, at);

    flow_ir out = flow_ir_new(c, ir->count);
    flow_ref *map = flow_borrow(c->work, flow_ref, ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        /* A service fills all its results. */
        if (ir->ops[at].code == FLOW_IR_RESULT) p.live[at] = p.live[at - 1];
        if (p.live[at]) map[at] = flow_ir_add(c, &out, flow_op_renamed(c, ir->ops[at], map));
    }
    return flow_ir_checked(c, out);
}
