#include "scene/lower/lists.h"

#include "scene/heap/heap.h"

flow_reg flow_lower_literal(flow_lowering *l, const flow_op *op) {
    flow_reg attachment = lir_get(l->f, l->context, flow_context, attachment);
    flow_reg literals = lir_get(l->f, attachment, flow_attachment, literals);
    return lir_load_word(l->f, lir_at(literals, op->index * sizeof(flow_value)));
}

/* As flow_heap_find(). */
void flow_lower_item(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                     flow_reg *results, flow_label declined) {
    flow_lir *f = l->f;
    flow_type item = flow_item_type((flow_type)op->index);
    flow_reg list = flow_value_of(l, frame, op->words[0]);
    flow_reg place = lir_by(f, SUB, flow_value_of(l, frame, op->words[1]), 1);
    flow_reg length = lir_by(f, AND, lir_copy(f, FLOW_LIR_INT, list), FLOW_LENGTH_MASK);
    lir_branch(f, lir_not(lir_test(place, BELOW, length)), declined);
    flow_reg index = lir_copy(f, FLOW_LIR_INT, lir_by(f, SHR, list, FLOW_SLOT_SHIFT));
    flow_reg count = lir_get(f, l->world, flow_scene, heap.slots.count);
    lir_branch(f, lir_not(lir_test(index, BELOW, count)), declined);
    flow_reg slot = lir_address(f, lir_item(f, lir_get(f, l->world, flow_scene, heap.slots.items),
                                            index, sizeof(flow_heap_slot)));
    flow_reg key = lir_by(f, OR, lir_by(f, AND, list, ~(uint64_t)FLOW_LENGTH_MASK), op->index);
    lir_branch(f, lir_test(key, UNEQUAL, lir_get(f, slot, flow_heap_slot, key)), declined);
    lir_branch(f, lir_not(lir_test(length, WITHIN, lir_get(f, slot, flow_heap_slot, length))),
               declined);
    flow_address at = lir_item(f, lir_get(f, slot, flow_heap_slot, items), place,
                               flow_type_words(item) * sizeof(flow_value));
    for (uint32_t i = 0; i < flow_type_words(item); i++)
        results[i] =
            flow_load_word(f, flow_machine_type_of(item), lir_past(at, i * sizeof(flow_value)));
}
