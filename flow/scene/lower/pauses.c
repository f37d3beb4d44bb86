#include "scene/lower/pauses.h"

#include "lir/pauses.h"
#include "scene/lower/cells.h"
#include "scene/lower/entries.h"
#include "scene/lower/routine.h"
#include "scene/lower/services.h"

enum { WORD = sizeof(flow_value) };

bool flow_keeps_to_itself(flow_lowering *l, uint32_t routine) {
    const flow_ir *ir = flow_lifted(l, routine);
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++)
        if (flow_may_reach_host(op)) return false;
    return true;
}

void flow_lower_pausing(flow_lowering *l, uint32_t routine) {
    flow_begin_unit(l, 5, 3);
    flow_reg args = lir_argument(l->f, FLOW_LIR_WORD, 2);
    l->pause = lir_argument(l->f, FLOW_LIR_WORD, 3);
    flow_lower_entry_body(l, routine, args, true);
    flow_lir_prune(l->f);
    l->declined |= !flow_lir_complete_pauses(l->f, lir_member(l->pause, flow_pause, kept),
                                             LIR_SIZE_OF(flow_pause, kept) / WORD);
}

flow_reg flow_lower_pause(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                          uint32_t results) {
    flow_lir *f = l->f;
    flow_function function = l->attachment->functions[op->index];
    flow_address words = lir_member(l->pause, flow_pause, words);
    l->declined |= op->count >= FLOW_PAUSE_WORDS || results > FLOW_PAUSE_WORDS;
    lir_store(f, WORD, words, flow_lower_self(l));
    for (uint32_t i = 0; i < op->count; i++)
        lir_store(f, WORD, lir_past(words, (i + 1) * WORD), flow_value_of(l, frame, op->words[i]));
    lir_set(f, l->pause, flow_pause, function, lir_int(f, function));
    lir_set(f, l->pause, flow_pause, node, lir_int(f, op->node));
    lir_set(f, l->pause, flow_pause, step, lir_int(f, ++l->pause_count));
    flow_reg token = lir_load(
        f, FLOW_LIR_INT, sizeof(uint32_t),
        lir_at(lir_get(f, l->world, flow_scene, functions.items),
               function * sizeof(flow_function_entry) + offsetof(flow_function_entry, token)));
    lir_pause(f, l->pause_count, lir_by(f, ADD, token, FLOW_HANDLER_CALLS));
    return lir_address(f, words);
}
