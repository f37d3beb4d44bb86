/* Each variant needs some of the steps of the next, so one allocation of registers serves them all.
 */
#include "ir/schedule.h"

#include "blob/variants.h"
#include "ir/dead_code.h"

/* For each step, the first variant from which pruning does not take it. Pruning keeps a step's
 * `node`, which here holds its place. */
static const uint8_t *find_first_variants(flow_ir_context *c, const flow_ir *ir) {
    uint8_t *first = flow_borrow(c->work, uint8_t, ir->count);
    flow_ir left = flow_ir_new(c, ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        left.ops[flow_ir_add(c, &left, ir->ops[at])].node = at;
        first[at] = FLOW_TRACED;
    }
    for (flow_variant variant = FLOW_TRACED; variant-- > FLOW_PLAIN;) {
        left = flow_prune(c, &left, variant);
        for (uint32_t at = 1; at < left.count; at++) first[left.ops[at].node] = (uint8_t)variant;
    }
    return first;
}

flow_blob_routine flow_schedule(flow_ir_context *c, const flow_ir *ir, flow_ir_code *code) {
    flow_blob_body body = flow_make_instructions(c, ir, find_first_variants(c, ir), code);
    uint32_t traced_count = body.code.count, edits_before = code->edits.count;
    flow_instruction *watched = code->instructions.items + body.code.first;
    uint8_t *marks = code->marks.items + body.code.first;
    const flow_instruction *traced = memcpy(flow_borrow(c->work, flow_instruction, traced_count),
                                            watched, traced_count * sizeof *watched);
    body.code.count = flow_copy_without(watched, traced, marks, traced_count, FLOW_ONLY_TRACED);
    code->instructions.count = code->marks.count = body.code.first + body.code.count;
    for (uint32_t i = 0, place = 0; i < traced_count; i++) {
        flow_trace_edit edit = {place, traced[i]};
        bool shared = !(marks[i] & FLOW_ONLY_TRACED);
        edit.instruction.replaces = shared;
        if (!shared || traced[i].d != watched[place].d || traced[i].flags != watched[place].flags)
            flow_work_push(c->work, &code->edits, edit);
        if (shared) marks[place++] = marks[i];
    }
    return (flow_blob_routine){.edit_count = code->edits.count - edits_before,
                               .bodies[FLOW_WATCHED] = body,
                               .bodies[FLOW_TRACED].code.count = traced_count};
}
