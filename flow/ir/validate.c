#include "ir/validate.h"

typedef struct block {
    uint32_t start; /* the IF, ELSE or loop; 0 for the routine itself */
    uint32_t lists; /* open on entry */
    uint32_t loop;  /* the place of the innermost loop, or 0 */
} block;

typedef struct walk {
    const flow_ir_context *c;
    const flow_ir *ir;
    uint8_t *depths; /* [place]: of the block that defines it */
    block open[FLOW_IR_MAX_NESTING];
    uint32_t depth, loops, lists;
} walk;

/* What a step must look like. */
typedef struct signature {
    uint8_t result, operands[3];
} signature;

/* An open block at the value's depth that began no later than it is the one that defines it. */
static const char *reference_fault(const walk *w, flow_ref ref, uint32_t at) {
    if (flow_is_constant(ref))
        return (ref & ~FLOW_CONSTANT) < w->c->constants.count ? NULL : "unknown constant";
    if (!ref || ref >= at || !w->ir->ops[ref].kind) return "an operand is not defined";
    return w->depths[ref] <= w->depth && w->open[w->depths[ref]].start <= ref
               ? NULL
               : "a value is used outside its block";
}

static signature signature_of(const flow_op *op) {
    enum { B = FLOW_KIND_B, I = FLOW_KIND_I, N = FLOW_KIND_N, W = FLOW_KIND_W };
    if (op->code < FLOW_OPERATION_COUNT) {
        const flow_operation *row = &flow_operations[op->code];
        return (signature){row->result, {row->operands[0], row->operands[1], row->operands[2]}};
    }
    uint8_t cell = (uint8_t)flow_kind_used(&(flow_instruction){.code = op->code});
    if (flow_is_load(op)) return (signature){cell, {0}};
    if (flow_is_store(op)) return (signature){0, {cell}};
    if (flow_is_fetch(op)) return (signature){cell, {W}};
    switch (op->code) {
    case FLOW_OP_SELF:
    case FLOW_OP_CLOCK:
    case FLOW_OP_EACH: return (signature){W, {0}};
    case FLOW_OP_RANDOM: return (signature){N, {0}};
    case FLOW_OP_ALIVE: return (signature){B, {W}};
    case FLOW_OP_IF:
    case FLOW_OP_STOP: return (signature){0, {B}};
    case FLOW_OP_REPEAT: return (signature){I, {I}};
    case FLOW_OP_KEEP:
        return (signature){0, {op->index ? N : 0, op->index > 1 ? N : 0, op->index > 2 ? N : 0}};
    case FLOW_IR_ARGUMENT:
    case FLOW_IR_RESULT: return (signature){op->kind >= B && op->kind <= W ? op->kind : W, {0}};
    default: return (signature){0, {0}};
    }
}

static const char *operand_fault(const walk *w, uint32_t at) {
    const flow_op *op = &w->ir->ops[at];
    signature wanted = signature_of(op);
    if (op->kind != wanted.result) return "its value is of the wrong kind";
    for (uint32_t i = 0; i < 3; i++) {
        if (!wanted.operands[i] && !op->in[i]) continue;
        const char *fault = reference_fault(w, op->in[i], at);
        if (fault) return fault;
        if (flow_ref_kind(w->c, w->ir, op->in[i]) != wanted.operands[i])
            return "an operand is of the wrong kind";
    }
    for (uint32_t i = 0; i < op->count; i++) {
        const char *fault = reference_fault(w, op->words[i], at);
        if (fault) return fault;
    }
    return NULL;
}

static const char *slot_fault(const flow_ir_context *c, const flow_op *op) {
    bool remote = flow_is_fetch(op);
    if (flow_slot_owner(op->index) >= (remote ? c->properties.count : c->fields.count))
        return "unknown slot";
    flow_type type = remote ? flow_property_at(c, op->index)->type
                            : c->fields.items[flow_slot_owner(op->index)].type;
    bool fits = flow_slot_word(op->index) < flow_type_words(type) &&
                flow_machine_type_of(type) == flow_kind_used(&(flow_instruction){.code = op->code});
    return fits ? NULL : "a slot is of the wrong kind";
}

static const char *open_block(walk *w, uint32_t at) {
    bool loop = flow_is_loop(&w->ir->ops[at]);
    w->loops += loop;
    if (w->depth + 1 == FLOW_IR_MAX_NESTING || w->loops > FLOW_MAX_LOOPS)
        return "blocks are nested too deeply";
    w->open[w->depth + 1] = (block){at, w->lists, loop ? at : w->open[w->depth].loop};
    w->depth++;
    return NULL;
}

static const char *close_block(walk *w, uint32_t at) {
    uint8_t code = w->ir->ops[at].code;
    const flow_op *head = &w->ir->ops[w->open[w->depth].start];
    if (!w->depth || flow_is_loop(head) != (code == FLOW_OP_NEXT) || head->code == code)
        return "it closes no block of its sort";
    if (w->lists != w->open[w->depth].lists) return "a block leaves a list open";
    w->loops -= flow_is_loop(head);
    w->depth--;
    return code == FLOW_OP_ELSE ? open_block(w, at) : NULL;
}

static const char *service_fault(walk *w, const flow_op *op) {
    if (op->flags >= FLOW_SERVICE_COUNT) return "unknown service";
    bool pushes = op->flags == FLOW_SERVICE_SELECT;
    bool pops = op->flags == FLOW_SERVICE_FOLD || op->flags == FLOW_SERVICE_DROP;
    if ((pushes || op->flags == FLOW_SERVICE_QUERY) && op->index >= w->c->queries.count)
        return "unknown query";
    if (pops && w->lists == w->open[w->depth].lists) return "it pops no list of its own block";
    w->lists = w->lists + pushes - pops;
    return NULL;
}

static const char *place_fault(walk *w, uint32_t at) {
    const flow_op *op = &w->ir->ops[at], *loop = &w->ir->ops[w->open[w->depth].loop];
    bool in_each = w->loops && loop->code == FLOW_OP_EACH;
    if (flow_is_load(op) || flow_is_store(op) || flow_is_fetch(op)) return slot_fault(w->c, op);
    switch (op->code) {
    case FLOW_OP_EACH: return w->lists ? open_block(w, at) : "an EACH has no list";
    case FLOW_OP_IF:
    case FLOW_OP_REPEAT: return open_block(w, at);
    case FLOW_OP_ELSE:
    case FLOW_OP_NEXT:
    case FLOW_IR_END: return close_block(w, at);
    case FLOW_OP_KEEP:
        return in_each && loop->flags & FLOW_FILTERS ? NULL : "a KEEP is in no filter";
    case FLOW_OP_STOP: return w->loops ? NULL : "a STOP is in no loop";
    case FLOW_OP_SERVICE: return service_fault(w, op);
    case FLOW_IR_ARGUMENT:
        return at == 1 || op[-1].code == FLOW_IR_ARGUMENT ? NULL : "an ARGUMENT comes late";
    case FLOW_IR_RESULT:
        return at > 1 && (op[-1].code == FLOW_OP_SERVICE || op[-1].code == FLOW_IR_RESULT)
                   ? NULL
                   : "a RESULT follows no service";
    default: return op->code < FLOW_OP_RETURN ? NULL : "unknown code";
    }
}

flow_ir_fault flow_ir_validate(flow_ir_context *c, const flow_ir *ir) {
    walk w = {.c = c, .ir = ir, .depths = flow_borrow(c->work, uint8_t, ir->count)};
    for (uint32_t at = 1; at < ir->count; at++) {
        const char *fault = operand_fault(&w, at);
        if (!fault) fault = place_fault(&w, at);
        if (fault) return (flow_ir_fault){fault, at};
        w.depths[at] = (uint8_t)w.depth;
    }
    return (flow_ir_fault){w.depth || w.lists ? "a block or a list is left open" : NULL, ir->count};
}
