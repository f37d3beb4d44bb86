#include "scene/lower/pauses.h"

#include "lir/pauses.h"
#include "scene/diagnostics/unknown_names.h"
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

static void leave_unfinished(flow_lowering *l, flow_label label, uint32_t state) {
    lir_cold(l->f, label);
    lir_set(l->f, l->pause, flow_pause, state, lir_int(l->f, state));
    lir_return(l->f, lir_int(l->f, FLOW_SEND_UNFINISHED));
    flow_lir_add(l->f, (flow_lir_op){.code = FLOW_LIR_HOT});
}

/* As flow_is_finished(). */
static void end_send(flow_lowering *l) {
    _Static_assert(offsetof(flow_scene, has_loose_values) == offsetof(flow_scene, auditing) + 1,
                   "both are read at once");
    flow_lir *f = l->f;
    flow_label unfinished = flow_lir_label(f);
    flow_reg names = lir_get(f, l->world, flow_scene, unknown_names);
    flow_reg left = lir_get(f, names, struct flow_unknown_names, waiting);
    lir_update(f, OR, left,
               lir_load(f, FLOW_LIR_INT, 2, lir_member(l->world, flow_scene, auditing)));
    lir_update(f, OR, left, lir_get(f, l->world, flow_scene, queue.count));
    lir_update(f, OR, left, lir_get(f, l->world, flow_scene, failure.status));
    lir_branch(f, lir_any(left), unfinished);
    lir_set(f, l->world, flow_scene, busy, lir_int(f, 0));
    lir_set(f, l->pause, flow_pause, waiting, lir_int(f, 0));
    lir_return(f, lir_int(f, FLOW_SEND_ENDED));
    leave_unfinished(l, unfinished, FLOW_HANDLER_ENDED);
}

void flow_lower_pausing(flow_lowering *l, uint32_t routine) {
    flow_lir *f = l->f;
    flow_begin_function(l, 3, 1);
    l->world = lir_argument(f, FLOW_LIR_WORD, 0);
    l->pause = lir_argument(f, FLOW_LIR_WORD, 1);
    flow_reg args = lir_argument(f, FLOW_LIR_WORD, 2);
    l->context = lir_get(f, l->pause, flow_pause, context);
    l->row = lir_get(f, l->pause, flow_pause, row);
    l->self = lir_get(f, l->context, flow_context, self);
    lir_place(f, flow_lir_label(f));
    flow_lower_entry_body(l, routine, args, true);
    end_send(l);
    leave_unfinished(l, l->failed, FLOW_HANDLER_FAILED);
    flow_lir_prune(f);
    l->declined |= !flow_lir_complete_pauses(f, lir_member(l->pause, flow_pause, step),
                                             lir_member(l->pause, flow_pause, kept),
                                             LIR_SIZE_OF(flow_pause, kept) / WORD);
}

flow_reg flow_lower_pause(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                          uint32_t results) {
    flow_lir *f = l->f;
    flow_function function = l->attachment->functions[op->index];
    flow_address words = lir_member(l->pause, flow_pause, words);
    _Static_assert(FLOW_LIR_MOST_PAUSES < 1 << FLOW_STEP_BITS, "a step holds the call's number");
    uint32_t step = (uint32_t)op->node << FLOW_STEP_BITS | ++l->pause_count;
    l->declined |= op->count >= FLOW_PAUSE_WORDS || results > FLOW_PAUSE_WORDS ||
                   step >> FLOW_STEP_BITS != op->node;
    lir_store(f, WORD, words, flow_lower_self(l));
    for (uint32_t i = 0; i < op->count; i++)
        lir_store(f, WORD, lir_past(words, (i + 1) * WORD), flow_value_of(l, frame, op->words[i]));
    lir_set(f, l->pause, flow_pause, function, lir_int(f, function));
    lir_set(f, l->pause, flow_pause, step, lir_int(f, step));
    flow_reg token = lir_load(
        f, FLOW_LIR_INT, sizeof(uint32_t),
        lir_at(lir_get(f, l->world, flow_scene, functions.items),
               function * sizeof(flow_function_entry) + offsetof(flow_function_entry, token)));
    lir_update(f, ADD, token, lir_int(f, FLOW_HANDLER_CALLS));
    lir_set(f, l->pause, flow_pause, state, token);
    lir_pause(f, step, token);
    return lir_address(f, words);
}

void flow_lower_stale_pause(flow_lowering *l) {
    flow_label finishing = flow_lir_label(l->f);
    lir_branch(l->f, lir_not(lir_any(lir_get(l->f, l->pause, flow_pause, waiting))), finishing);
    lir_return(l->f, lir_int(l->f, FLOW_SEND_UNFINISHED));
    lir_place(l->f, finishing);
}
