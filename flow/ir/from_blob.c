/* One pass forward. Each register stands for the value that was last written to it, for as long as
 * the block of that write is open. The verifier has checked all kinds, indexes and jumps. */
#include "ir/from_blob.h"

#include "blob/operands.h"
#include "ir/validate.h"

typedef struct binding {
    flow_ref value;
    uint32_t depth;
} binding;

typedef struct block {
    flow_ref start;
    uint32_t end; /* the instruction before which an END is due; FLOW_NONE if one closes it */
} block;

typedef struct pass {
    flow_lifter *lifter;
    flow_ir out;
    const flow_value *initial; /* [register] */
    const uint8_t *kinds;
    binding *bindings;
    uint32_t node, first; /* the body's first instruction */
    block open[FLOW_MAX_NESTING + 1];
    uint32_t lists[FLOW_MAX_LOOPS]; /* the query of each open one */
    uint32_t depth, list_count;
} pass;

static void number_slots(uint32_t *slots, uint32_t number, flow_type type) {
    for (uint32_t i = 0; i < flow_type_words(type); i++) slots[i] = flow_slot_for(number, i);
}

flow_lifter flow_lifter_new(flow_work *work, const flow_blob *blob, const uint32_t *own_cells) {
    flow_lifter made = {.context = {.work = work, .settled_queries = blob->queries.count},
                        .blob = blob};
    made.slots = flow_take(work, uint32_t, blob->cell_count);
    made.remote_slots = flow_take(work, uint32_t, blob->remote_cell_count);
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(blob)[i];
        number_slots(made.slots + field->cell, i, field->type);
        flow_ir_field known = {
            .type = field->type, .role = field->role, .index = i, .cell = field->cell};
        flow_work_push(work, &made.context.fields, known);
    }
    for (uint32_t i = 0; i < blob->remotes.count; i++) {
        const flow_blob_remote *remote = &flow_blob_remotes(blob)[i];
        uint32_t own = own_cells[remote->cell];
        number_slots(made.remote_slots + remote->cell, i, remote->type);
        flow_ir_property known = {
            remote->type, own == FLOW_NONE ? own : flow_slot_owner(made.slots[own]), remote->cell};
        flow_work_push(work, &made.context.properties, known);
    }
    for (uint32_t i = 0; i < blob->queries.count; i++)
        flow_work_push(work, &made.context.queries, flow_blob_queries(blob)[i]);
    return made;
}

static flow_ref add(pass *p, flow_op op) {
    op.node = p->node;
    return flow_ir_add(&p->lifter->context, &p->out, op);
}

/* A constant is bound at depth 0, so it never goes out of scope. */
static flow_ref use(pass *p, uint32_t reg) {
    binding *bound = &p->bindings[reg];
    if (bound->value && bound->depth <= p->depth && p->open[bound->depth].start <= bound->value)
        return bound->value;
    flow_value word = p->initial[reg];
    if (p->kinds[reg] == FLOW_KIND_B) word = flow_word_B(flow_read_B(word));
    if (p->kinds[reg] == FLOW_KIND_I) word = flow_word_I(flow_read_I(word));
    *bound = (binding){flow_constant_new(&p->lifter->context, p->kinds[reg], word), 0};
    return bound->value;
}

static void define(pass *p, uint32_t reg, flow_op op) {
    op.kind = p->kinds[reg];
    op.source = reg;
    p->bindings[reg] = (binding){add(p, op), p->depth};
}

/* For the step that is added next. */
static void open_block(pass *p, uint32_t end) { p->open[++p->depth] = (block){p->out.count, end}; }

static void lift_service(pass *p, const flow_instruction *at, uint32_t index) {
    const uint32_t *registers = flow_blob_operands(p->lifter->blob) + at->a;
    flow_op op = {.code = at->code, .flags = at->flags, .index = at->d, .count = at->b};
    op.source = index - p->first;
    if (op.count) op.words = flow_borrow(p->lifter->context.work, flow_ref, op.count);
    for (uint32_t i = 0; i < op.count; i++) op.words[i] = use(p, registers[i]);
    add(p, op);
    for (uint32_t i = 0; i < at->c; i++)
        define(p, registers[at->b + i], (flow_op){.code = FLOW_IR_RESULT});
    if (at->flags == FLOW_SERVICE_SELECT) p->lists[p->list_count++] = at->d;
    p->list_count -= at->flags == FLOW_SERVICE_FOLD || at->flags == FLOW_SERVICE_DROP;
}

static void lift_control(pass *p, const flow_instruction *at, uint32_t index, flow_op op) {
    switch (at->code) {
    case FLOW_OP_IF: open_block(p, at->flags & FLOW_HAS_ELSE ? FLOW_NONE : index + at->d); break;
    case FLOW_OP_ELSE: p->open[p->depth] = (block){p->out.count, index + at->d}; break;
    case FLOW_OP_NEXT: p->depth--; break;
    case FLOW_OP_KEEP: op.index = at->d; break;
    case FLOW_OP_GOSUB:
        op.index = at->d;
        op.flags = at->flags & FLOW_TAIL;
        op.source = index - p->first;
        break;
    default: break;
    }
    add(p, op);
}

static void lift_loop(pass *p, const flow_instruction *at, flow_op op) {
    if (at->code == FLOW_OP_EACH) {
        op.flags = at->flags & FLOW_FILTERS;
        op.index = p->lists[p->list_count - 1];
    }
    open_block(p, FLOW_NONE);
    define(p, at->b, op);
}

static void lift(pass *p, const flow_instruction *at, uint32_t index) {
    const uint32_t registers[3] = {at->a, at->b, at->c};
    flow_op op = {.code = at->code};
    for (uint32_t i = 0, count = flow_registers_read(at); i < count; i++)
        op.in[i] = use(p, registers[i]);
    if (flow_cell_used(at) != FLOW_NONE) op.index = p->lifter->slots[flow_cell_used(at)];
    if (flow_is_fetch(&op)) op.index = p->lifter->remote_slots[at->b];
    if (at->code == FLOW_OP_SERVICE)
        lift_service(p, at, index);
    else if (flow_is_store(&op))
        add(p, op);
    else if (at->code < FLOW_OP_IF)
        define(p, at->d, op);
    else if (flow_is_loop(&op))
        lift_loop(p, at, op);
    else
        lift_control(p, at, index, op);
}

flow_ir flow_lift(flow_lifter *lifter, uint32_t routine, flow_variant variant) {
    const flow_blob *blob = lifter->blob;
    const flow_blob_body *body = &flow_blob_routines(blob)[routine].bodies[variant];
    pass p = {.lifter = lifter,
              .out = flow_ir_new(&lifter->context,
                                 body->arguments + body->code.count + body->code.count / 2),
              .initial = flow_blob_registers(blob) + body->registers.first,
              .kinds = flow_blob_kinds(blob) + body->registers.first,
              .bindings = flow_borrow(lifter->context.work, binding, body->registers.count),
              .first = body->code.first,
              .open = {{0, FLOW_NONE}}};
    for (uint32_t i = 0; i < body->arguments; i++)
        define(&p, i, (flow_op){.code = FLOW_IR_ARGUMENT});
    for (uint32_t i = body->code.first;; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        for (; p.open[p.depth].end == i; p.depth--) {
            p.node = p.out.ops[p.open[p.depth].start].node;
            add(&p, (flow_op){.code = FLOW_IR_END});
        }
        if (at->code == FLOW_OP_RETURN) return flow_ir_checked(&lifter->context, p.out);
        p.node = at->node;
        lift(&p, at, i);
    }
}
