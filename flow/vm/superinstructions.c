#include "vm/superinstructions.h"

#include "base/attributes.h"

/* The load and the store that an operation's steps take in. */
#define ROW(code, function, D, A, B, C, cost) {FLOW_OP_LOAD_##A, FLOW_OP_STORE_##D},
static const struct { uint8_t load, store; } neighbours[] = {FLOW_OPERATIONS(ROW)};

static inline bool loads_word(uint32_t code) {
    return code == FLOW_OP_LOAD_N || code == FLOW_OP_LOAD_W;
}

/* In each of these, the instructions that follow have their steps already, and one is a RETURN. */
static inline uint32_t operation_step(const flow_instruction *at) {
    uint32_t code = at->code, next = at[1].code, step = FLOW_STEP_OF(code);
    if (next == code)
        return at[2].code == code && neighbours[code].store == FLOW_OP_STORE_N ? step + FLOW_THRICE
                                                                               : step;
    if (at[1].a != at->d) return step;
    if (next == neighbours[code].store) return step + FLOW_WITH_STORE;
    return next == FLOW_OP_IF ? step + FLOW_WITH_IF : step;
}

static inline uint32_t load_step(const flow_instruction *at, uint32_t next_step) {
    uint32_t code = at->code, next = at[1].code;
    if (next >= FLOW_OPERATION_COUNT) {
        if (code == FLOW_OP_LOAD_B && next == FLOW_OP_IF && at[1].a == at->d) return FLOW_STEP_TEST;
        if (!loads_word(code) || !loads_word(next)) return code;
        return loads_word(at[2].code) ? FLOW_STEP_THREE_LOADS : FLOW_STEP_TWO_LOADS;
    }
    if (neighbours[next].load != code) return code;
#define CHANGE(K, operation, function)                                                             \
    if (next == FLOW_OP_##operation) return FLOW_STEP_CHANGE_##operation;
    if (next_step == FLOW_STEP_OF(next) + FLOW_WITH_STORE && at[2].d == at->a && at[1].a == at->d) {
        FLOW_CHANGE_STEPS(CHANGE)
    }
#undef CHANGE
    return next_step + FLOW_WITH_LOAD;
}

static inline uint32_t other_step(const flow_instruction *at) {
    static const uint8_t appends[256] = {[FLOW_SERVICE_SEND] = FLOW_STEP_SEND,
                                         [FLOW_SERVICE_POST] = FLOW_STEP_POST,
                                         [FLOW_SERVICE_REQUEST] = FLOW_STEP_REQUEST,
                                         [FLOW_SERVICE_START] = FLOW_STEP_START};
    uint32_t code = at->code;
    if (code == FLOW_OP_SERVICE && appends[at->flags]) return appends[at->flags];
    if (code == FLOW_OP_STORE_N && at[1].code == code && at[2].code == code)
        return FLOW_STEP_THREE_STORES;
    return code;
}

/* No step reaches past a RETURN, so the routines need not be taken one by one. Whatever follows the
 * last RETURN belongs to no routine. */
bool flow_choose_steps(flow_blob *blob, flow_span code) {
    flow_instruction *first = (flow_instruction *)flow_blob_instructions(blob) + code.first;
    flow_instruction *at = first + code.count;
    while (at != first && at[-1].code != FLOW_OP_RETURN) at--;
    uint32_t step = FLOW_OP_RETURN;
    bool changed = false;
    while (at != first) {
        at--;
        step = at->code < FLOW_OPERATION_COUNT ? operation_step(at)
               : at->code <= FLOW_OP_LOAD_W    ? load_step(at, step)
                                               : other_step(at);
        if (FLOW_UNLIKELY(at->step != step)) changed = true, at->step = (uint16_t)step;
    }
    return changed;
}
