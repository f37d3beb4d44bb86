/* Turning a routine into instructions: a register for each value, and a distance for each jump. */
#include "ir/regalloc.h"

typedef struct value {
    uint32_t last; /* the place of its last use; a use in a loop lasts to that loop's end */
    uint32_t last_in[FLOW_TRACED]; /* the same in the variants that have fewer steps */
    uint32_t reg;
    uint32_t next_ending; /* the next value whose last use is at the same place */
    uint32_t ending;      /* the first value whose last use is here */
    uint32_t next_store;  /* for a LOAD, the place of the next store to its slot */
    bool tail;            /* from here on, nothing is left to do */
} value;

typedef struct pass {
    flow_ir_context *c;
    const flow_ir *ir;
    const uint8_t *first_variants;
    flow_ir_code *code;
    flow_blob_body body;
    value *values;
    uint32_t *next_free, free[FLOW_KIND_W + 1]; /* lists of 1 + register */
    uint32_t open[FLOW_IR_MAX_NESTING], depth;  /* instructions that wait for their distance */
} pass;

static uint32_t new_register(pass *p, flow_machine_type kind, flow_value start) {
    flow_work_push(p->c->work, &p->code->registers, start);
    flow_work_push(p->c->work, &p->code->kinds, (uint8_t)kind);
    return p->body.registers.count++;
}

/* A constant's last place in the table is this routine's if it is late enough. */
static void give_constant_register(pass *p, flow_ref ref) {
    uint32_t *known = &p->code->constant_places.items[ref & ~FLOW_CONSTANT];
    if (*known > p->body.registers.first) return;
    new_register(p, flow_ref_kind(p->c, p->ir, ref), flow_constant_value(p->c, ref));
    *known = p->code->registers.count;
    p->body.constants++;
}

static uint32_t register_of(const pass *p, flow_ref ref) {
    if (flow_is_constant(ref))
        return p->code->constant_places.items[ref & ~FLOW_CONSTANT] - 1 - p->body.registers.first;
    return p->values[ref].reg;
}

static void find_uses(pass *p) {
    const flow_ir *ir = p->ir;
    struct {
        uint32_t first, end;
    } loops[FLOW_MAX_LOOPS];
    uint32_t depth = 0;
    for (uint32_t at = 1; at < ir->count; at++) {
        const flow_op *op = &ir->ops[at];
        p->values[at].last = flow_is_loop(op) ? flow_ir_block_end(ir, at) : at;
        if (op->code == FLOW_IR_ARGUMENT) {
            p->values[at].reg = new_register(p, op->kind, (flow_value){0});
            p->body.arguments++;
        }
        for (uint32_t i = 0; i < flow_operand_count(op); i++) {
            flow_ref ref = flow_operand(op, i);
            if (flow_is_constant(ref)) give_constant_register(p, ref);
            if (!ref || flow_is_constant(ref)) continue;
            uint32_t outer = 0;
            while (outer < depth && loops[outer].first <= ref) outer++;
            uint32_t last = outer < depth ? loops[outer].end : at;
            if (p->values[ref].last < last) p->values[ref].last = last;
            for (uint32_t v = p->first_variants[at]; v < FLOW_TRACED; v++)
                if (p->values[ref].last_in[v] < last) p->values[ref].last_in[v] = last;
        }
        if (flow_is_loop(op)) {
            loops[depth].first = at;
            loops[depth++].end = p->values[at].last;
        }
        depth -= op->code == FLOW_OP_NEXT;
    }
}

static void look_ahead(pass *p) {
    const flow_ir *ir = p->ir;
    uint32_t stamp = ++p->c->stamp, ends[FLOW_IR_MAX_NESTING] = {0}, depth = 0;
    p->values[ir->count].tail = true;
    for (uint32_t at = ir->count; --at;) {
        const flow_op *op = &ir->ops[at];
        value *v = &p->values[at];
        if (op->code == FLOW_IR_END) ends[depth++] = at;
        if (op->code == FLOW_OP_IF) depth--;
        if (op->code == FLOW_IR_END) v->tail = v[1].tail;
        if (op->code == FLOW_OP_ELSE) v->tail = p->values[ends[depth - 1]].tail;
        if (flow_is_store(op))
            p->c->notes[op->index] = (flow_slot_note){.stamp = stamp, .value = at};
        if (flow_is_load(op))
            v->next_store =
                p->c->notes[op->index].stamp == stamp ? p->c->notes[op->index].value : UINT32_MAX;
        if (op->kind && op->code != FLOW_IR_ARGUMENT) {
            v->next_ending = p->values[v->last].ending;
            p->values[v->last].ending = at;
        }
    }
}

static uint32_t define(pass *p, uint32_t at) {
    uint32_t *free = &p->free[p->ir->ops[at].kind];
    p->values[at].reg = *free ? *free - 1 : new_register(p, p->ir->ops[at].kind, (flow_value){0});
    if (*free) *free = p->next_free[*free - 1];
    return p->values[at].reg;
}

/* After the step has its own registers, so that no step writes one that it also reads. */
static void release(pass *p, uint32_t at) {
    for (uint32_t ref = p->values[at].ending; ref; ref = p->values[ref].next_ending) {
        uint32_t *free = &p->free[p->ir->ops[ref].kind];
        p->next_free[p->values[ref].reg] = *free;
        *free = p->values[ref].reg + 1;
    }
}

static void describe_service(pass *p, uint32_t at, flow_instruction *made) {
    flow_ir_context *c = p->c;
    const flow_op *op = &p->ir->ops[at];
    made->d = flow_names_field(op->flags) ? c->fields.items[op->index].index : op->index;
    made->a = p->code->operands.count;
    made->b = op->count;
    for (uint32_t i = 0; i < op->count; i++)
        flow_work_push(c->work, &p->code->operands, register_of(p, op->words[i]));
    for (; ++at < p->ir->count && p->ir->ops[at].code == FLOW_IR_RESULT; made->c++) {
        uint32_t reg = define(p, at);
        flow_work_push(c->work, &p->code->operands, reg);
    }
}

/* Gives the innermost open instruction its distance to `target`, and closes it. */
static flow_instruction *land(pass *p, uint32_t target) {
    uint32_t from = p->open[--p->depth];
    p->code->instructions.items[from].d = target - from;
    return &p->code->instructions.items[from];
}

static bool is_steady(const pass *p, uint32_t at, flow_variant variant) {
    return p->values[at].next_store > p->values[at].last_in[variant];
}

static uint8_t marks_of(const pass *p, uint32_t at) {
    if (p->first_variants[at] == FLOW_TRACED) return FLOW_ONLY_TRACED;
    if (p->first_variants[at] == FLOW_WATCHED) return FLOW_NOT_PLAIN;
    bool gains = flow_is_load(&p->ir->ops[at]) && is_steady(p, at, FLOW_PLAIN) &&
                 !is_steady(p, at, FLOW_WATCHED);
    return gains ? FLOW_STEADY_PLAIN : 0;
}

static void translate(pass *p, uint32_t at) {
    flow_ir_context *c = p->c;
    const flow_op *op = &p->ir->ops[at];
    uint32_t here = p->code->instructions.count;
    flow_instruction made = {.code = op->code,
                             .flags = op->flags,
                             .a = register_of(p, op->in[0]),
                             .b = register_of(p, op->in[1]),
                             .c = register_of(p, op->in[2]),
                             .node = op->node};
    if (op->code == FLOW_IR_END) land(p, here);
    if (op->code >= FLOW_CODE_COUNT) return;
    if (flow_is_loop(op))
        made.b = define(p, at);
    else if (op->kind)
        made.d = define(p, at);
    if (flow_is_load(op)) {
        made.a = c->fields.items[flow_slot_owner(op->index)].cell + flow_slot_word(op->index);
        if (is_steady(p, at, FLOW_WATCHED)) made.flags = FLOW_STEADY;
    }
    if (flow_is_store(op))
        made.d = c->fields.items[flow_slot_owner(op->index)].cell + flow_slot_word(op->index);
    if (flow_is_fetch(op))
        made.b = flow_property_at(c, op->index)->cell + flow_slot_word(op->index);
    switch (op->code) {
    case FLOW_OP_ELSE: land(p, here + 1)->flags = FLOW_HAS_ELSE; break;
    case FLOW_OP_NEXT: made.d = land(p, here + 1)->d - 1; break;
    case FLOW_OP_KEEP: made.d = op->index; break;
    case FLOW_OP_SERVICE: describe_service(p, at, &made); break;
    case FLOW_OP_GOSUB:
        made.d = p->code->routine_places ? p->code->routine_places[op->index] : op->index;
        made.flags = p->values[at + 1].tail ? FLOW_TAIL : op->flags;
        break;
    default: break;
    }
    if (op->code == FLOW_OP_IF || op->code == FLOW_OP_ELSE || flow_is_loop(op))
        p->open[p->depth++] = here;
    flow_work_push(c->work, &p->code->instructions, made);
    flow_work_push(c->work, &p->code->marks, marks_of(p, at));
}

flow_blob_body flow_make_instructions(flow_ir_context *c, const flow_ir *ir,
                                      const uint8_t *first_variants, flow_ir_code *code) {
    flow_notes_fit(c);
    while (code->constant_places.count < c->constants.count)
        flow_work_push(c->work, &code->constant_places, 0);
    pass p = {.c = c,
              .ir = ir,
              .first_variants = first_variants,
              .code = code,
              .values = flow_borrow(c->work, value, ir->count + 1)};
    p.body.code.first = code->instructions.count;
    p.body.registers.first = code->registers.count;
    find_uses(&p);
    look_ahead(&p);
    p.next_free = flow_borrow(c->work, uint32_t, p.body.registers.count + ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        translate(&p, at);
        release(&p, at);
    }
    flow_work_push(c->work, &code->instructions, (flow_instruction){.code = FLOW_OP_RETURN});
    flow_work_push(c->work, &code->marks, 0);
    p.body.code.count = code->instructions.count - p.body.code.first;
    return p.body;
}
