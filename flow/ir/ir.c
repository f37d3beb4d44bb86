#include "ir/ir.h"

#include <string.h>

flow_ir flow_ir_new(flow_ir_context *c, uint32_t room) {
    return (flow_ir){flow_borrow(c->work, flow_op, room + 1), 1, room + 1};
}

flow_ref flow_ir_add(flow_ir_context *c, flow_ir *ir, flow_op op) {
    if (ir->count == ir->capacity) {
        ir->capacity *= 2;
        ir->ops =
            memcpy(flow_borrow(c->work, flow_op, ir->capacity), ir->ops, ir->count * sizeof op);
    }
    if (op.code < FLOW_OPERATION_COUNT) op.kind = flow_operations[op.code].result;
    ir->ops[ir->count] = op;
    return ir->count++;
}

static flow_ref renamed(flow_ref ref, const flow_ref *map) {
    return flow_is_constant(ref) ? ref : map[ref];
}

flow_op flow_op_renamed(flow_ir_context *c, flow_op op, const flow_ref *map) {
    for (size_t i = 0; i < 3; i++) op.in[i] = renamed(op.in[i], map);
    if (op.count) {
        const flow_ref *old = op.words;
        op.words = flow_borrow(c->work, flow_ref, op.count);
        for (uint32_t i = 0; i < op.count; i++) op.words[i] = renamed(old[i], map);
    }
    return op;
}

uint32_t flow_ir_block_end(const flow_ir *ir, uint32_t place) {
    for (uint32_t depth = 0;;) {
        const flow_op *op = &ir->ops[++place];
        bool closes = op->code == FLOW_IR_END || op->code == FLOW_OP_NEXT;
        if (!depth && (closes || op->code == FLOW_OP_ELSE)) return place;
        depth += (uint32_t)(op->code == FLOW_OP_IF || flow_is_loop(op)) - closes;
    }
}

flow_ref flow_constant_new(flow_ir_context *c, flow_machine_type kind, flow_value value) {
    /* Machines differ in the NaN that they make, and a blob must not. */
    if (kind == FLOW_KIND_N && isnan(value.number)) value.bits = 0x7FF8000000000000;
    flow_constant constant = {value.bits, kind};
    uint32_t place = flow_lookup_get(&c->constant_places, &constant, sizeof constant);
    if (!place) {
        flow_constant *key = flow_take(c->work, flow_constant, 1);
        flow_work_push(c->work, &c->constants, *key = constant);
        place = c->constants.count;
        flow_lookup_put(c->work, &c->constant_places, key, sizeof *key, place);
    }
    return FLOW_CONSTANT | (place - 1);
}

void flow_notes_fit(flow_ir_context *c) {
    if (c->note_count > flow_slot_for(c->fields.count, 0)) return;
    c->note_count = 6 * c->fields.count + 3;
    c->notes = flow_take(c->work, flow_slot_note, c->note_count);
}
