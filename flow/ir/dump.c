#include "ir/dump.h"

#include "ir/from_blob.h"

#define PRINT(...) flow_buffer_print(dump->text, __VA_ARGS__)

static void write_value(flow_dump *dump, const flow_ir_context *c, const flow_ir *ir,
                        flow_ref ref) {
    if (flow_is_constant(ref))
        flow_dump_constant(dump, flow_ref_kind(c, ir, ref), flow_constant_value(c, ref));
    else
        PRINT("%c%u", "?binw"[ir->ops[ref].kind], ref);
}

/* A step's index as the blob has it. */
static uint32_t blob_index(const flow_ir_context *c, const flow_op *op) {
    if (flow_is_fetch(op)) return flow_property_at(c, op->index)->cell + flow_slot_word(op->index);
    if (flow_is_load(op) || flow_is_store(op))
        return c->fields.items[flow_slot_owner(op->index)].cell + flow_slot_word(op->index);
    return op->code == FLOW_OP_SERVICE && flow_names_field(op->flags)
               ? c->fields.items[op->index].index
               : op->index;
}

static void write_step(flow_dump *dump, const flow_ir_context *c, const flow_ir *ir, uint32_t at) {
    static const char *const own_codes[] = {"argument", "result", "end"};
    const flow_op *op = &ir->ops[at];
    if (op->kind) {
        write_value(dump, c, ir, at);
        PRINT(" = ");
    }
    if (op->code >= FLOW_IR_ARGUMENT)
        PRINT("%s", own_codes[op->code - FLOW_IR_ARGUMENT]);
    else
        flow_dump_action(dump, op->code, op->flags, blob_index(c, op));
    uint32_t count = 0;
    for (; count < flow_operand_count(op) && flow_operand(op, count); count++) {
        PRINT("%s", count ? ", " : " (");
        write_value(dump, c, ir, flow_operand(op, count));
    }
    if (count) PRINT(")");
}

void flow_dump_ir(flow_dump *dump, const flow_ir_context *c, const flow_ir *ir) {
    PRINT("  IR:\n");
    dump->node = 0;
    for (uint32_t at = 1, depth = 0; at < ir->count; at++) {
        const flow_op *op = &ir->ops[at];
        depth -= op->code == FLOW_OP_ELSE || op->code == FLOW_OP_NEXT || op->code == FLOW_IR_END;
        flow_dump_begin_line(dump, at, depth);
        write_step(dump, c, ir, at);
        flow_dump_end_line(dump, op->node);
        depth += op->code == FLOW_OP_IF || op->code == FLOW_OP_ELSE || flow_is_loop(op);
    }
}

typedef struct job {
    flow_work work;
    flow_dump dump;
    const uint32_t *own_cells;
    flow_variant variant;
} job;

static void write_routines(void *user) {
    job *j = user;
    flow_lifter lifter = flow_lifter_new(&j->work, j->dump.blob, j->own_cells);
    for (uint32_t i = 0; i < lifter.blob->routines.count; i++) {
        flow_ir ir = flow_lift(&lifter, i, j->variant);
        flow_dump_heading(&j->dump, i);
        flow_dump_ir(&j->dump, &lifter.context, &ir);
        flow_dump_code(&j->dump, i, j->variant);
        flow_arena_free(&j->work.scratch);
    }
}

void flow_dump_blob(const flow_blob *blob, const uint32_t *own_cells, flow_variant variant,
                    flow_buffer *text) {
    job j = {.dump = flow_dump_new(blob, text), .own_cells = own_cells, .variant = variant};
    flow_dump_fields(&j.dump);
    flow_dump_entries(&j.dump);
    if (flow_work_try(&j.work, text->allocator, write_routines, &j) != FLOW_OK) text->failed = true;
    flow_work_free(&j.work);
    flow_dump_free(&j.dump);
}
