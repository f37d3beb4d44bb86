#include "scene/lower/keys.h"

#include "blob/keys.h"

/* As flow_first_place(). */
flow_reg flow_lower_row(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                        flow_label declined) {
    flow_lir *f = l->f;
    const flow_blob *blob = l->lifter->blob;
    const flow_blob_column *key = &flow_blob_columns(blob)[op->index];
    flow_reg words[FLOW_MAX_KEYS], hash = 0;
    for (uint32_t i = 0; i < op->count; i++) {
        words[i] = flow_value_of(l, frame, op->words[i]);
        if (flow_lir_type_of(f, words[i]) != FLOW_LIR_WORD)
            words[i] = lir_copy(f, FLOW_LIR_WORD, words[i]);
        hash = lir_by(f, MUL, i ? lir_do(f, ADD, hash, words[i]) : words[i], flow_key_factor(key));
    }
    flow_reg place = lir_by(f, SHR, lir_by(f, MUL, lir_by(f, SHR, hash, 32), key->rows), 32);
    flow_address entry = lir_item(f, lir_held(f, flow_blob_cells(blob) + key->first), place,
                                  (op->count + 1) * sizeof(flow_value));
    for (uint32_t i = 0; i < op->count; i++) {
        lir_branch(f, lir_test(words[i], UNEQUAL, lir_load_word(f, entry)), declined);
        entry = lir_past(entry, sizeof(flow_value));
    }
    return flow_load_word(f, FLOW_KIND_I, entry);
}
