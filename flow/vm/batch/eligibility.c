#include "vm/batch/eligibility.h"

/* Whether the instruction gives the same whichever of a loop's members has had its turn. The
 * compiler leaves no load of the row's own cells in such a loop. */
static bool ignores_order(const flow_instruction *at) {
    if (at->code == FLOW_OP_SERVICE)
        return flow_service_orders[at->flags] <= FLOW_COMMUTES && at->flags != FLOW_SERVICE_SELECT;
    return at->code < FLOW_OPERATION_COUNT || flow_code_fetches(at->code) ||
           at->code == FLOW_OP_CLOCK || at->code == FLOW_OP_ALIVE || at->code == FLOW_OP_IF ||
           at->code == FLOW_OP_ELSE || at->code == FLOW_OP_KEEP;
}

/* A SELECT is batched if a filter, a body or both follow it directly, and then its end. */
static flow_obstacle check_loop(const flow_instruction *select, flow_census *found) {
    const flow_instruction *at = select + 1;
    for (bool first = true; at->code == FLOW_OP_EACH; at += at->d, first = false) {
        if (!first && at->flags & FLOW_FILTERS) return FLOW_LOOPS_IN_ORDER;
        for (const flow_instruction *inner = at + 1; inner < at + at->d - 1; inner++) {
            if (!ignores_order(inner)) return FLOW_LOOPS_IN_ORDER;
            found->loop_reads += inner->code == FLOW_OP_SERVICE ? inner->b : 3;
        }
    }
    found->loops = true;
    bool ends = flow_is_call(at, FLOW_SERVICE_DROP) ||
                (flow_is_call(at, FLOW_SERVICE_FOLD) && at->d == select->d);
    return ends ? FLOW_NO_OBSTACLE : FLOW_LOOPS_IN_ORDER;
}

flow_obstacle flow_take_census(const flow_blob *blob, const flow_blob_body *body,
                               flow_census *found, uint32_t *culprit) {
    *found = (flow_census){0};
    for (uint32_t i = body->code.first; i < body->code.first + body->code.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        bool service = at->code == FLOW_OP_SERVICE;
        flow_obstacle obstacle = at->code == FLOW_OP_GOSUB               ? FLOW_CALLS_ROUTINE
                                 : at->code == FLOW_OP_REPEAT            ? FLOW_REPEATS
                                 : flow_is_call(at, FLOW_SERVICE_SELECT) ? check_loop(at, found)
                                                                         : FLOW_NO_OBSTACLE;
        *culprit = i;
        if (obstacle) return obstacle;
        found->branches += at->code == FLOW_OP_IF;
        found->service_operands += service ? at->b + at->c : 0;
        found->results += service ? at->c : 1;
    }
    return FLOW_NO_OBSTACLE;
}
