#include "vm/superinstructions.h"

#define FIRST(code) FIRST_##code,
#define SECOND(unused, code) SECOND_##code,
enum { NO_FIRST, FLOW_FIRST_STEPS(FIRST) };
enum { NO_SECOND, FLOW_SECOND_STEPS(SECOND, ) SECOND_RETURN };

#define FIRST_PLACE(code) [FLOW_OP_##code] = FLOW_FIRST_PAIR + (FIRST_##code - 1) * SECOND_RETURN,
#define SECOND_PLACE(unused, code) [FLOW_OP_##code] = SECOND_##code,
/* By code: the step of a pair's first with the earliest second; 1 + a second's place; else 0. */
static const uint16_t first_steps[256] = {FLOW_FIRST_STEPS(FIRST_PLACE)};
static const uint8_t second_steps[256] = {SECOND_PLACE(, RETURN) FLOW_SECOND_STEPS(SECOND_PLACE, )};

/* For a load, with at least two instructions after it; 0 if they change no cell. */
static inline uint16_t change_step_of(const flow_instruction *at) {
    if (at[2].code != at->code + FLOW_OP_STORE_B - FLOW_OP_LOAD_B || at[2].d != at->a ||
        at[1].a != at->d || at[2].a != at[1].d)
        return 0;
#define FLOW_CHANGE_STEP_CASE(K, operation, function)                                              \
    if (at->code == FLOW_OP_LOAD_##K && at[1].code == FLOW_OP_##operation)                         \
        return FLOW_STEP_CHANGE_##operation;
    FLOW_CHANGE_STEPS(FLOW_CHANGE_STEP_CASE)
#undef FLOW_CHANGE_STEP_CASE
    return 0;
}

/* The stepped executor's handler for the instruction at `at`, which may take in some of the `left`
 * - 1 that follow it. Those stay whole, so that a jump may land on them. */
static inline uint16_t step_of(const flow_instruction *at, uint32_t left) {
    if (at->code == FLOW_OP_SERVICE)
        return at->flags == FLOW_SERVICE_SEND      ? FLOW_STEP_SEND
               : at->flags == FLOW_SERVICE_POST    ? FLOW_STEP_POST
               : at->flags == FLOW_SERVICE_REQUEST ? FLOW_STEP_REQUEST
               : at->flags == FLOW_SERVICE_START   ? FLOW_STEP_START
                                                   : FLOW_OP_SERVICE;
    if (left < 2) return at->code;
    if (flow_code_loads(at->code) && left > 2 && change_step_of(at)) return change_step_of(at);
    uint32_t first = first_steps[at[0].code], second = second_steps[at[1].code];
    return (uint16_t)(first * second != 0 ? first + second - 1 : at->code);
}

/* No step reaches past a RETURN, so the routines need not be taken one by one. */
bool flow_choose_steps(flow_blob *blob, flow_span code) {
    flow_instruction *at = (flow_instruction *)flow_blob_instructions(blob) + code.first;
    uint32_t changed = 0;
    for (uint32_t left = code.count; left; left--, at++) {
        uint16_t step = step_of(at, left);
        changed |= at->step ^ step;
        at->step = step;
    }
    return changed;
}
