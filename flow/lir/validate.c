#include "lir/validate.h"

#ifdef FLOW_ASSERTIONS
static bool is_integer(flow_lir_type type) { return type <= FLOW_LIR_WORD; }

static const char *types_fault(const flow_lir *f, const flow_lir_op *op) {
    flow_lir_type d = flow_lir_type_of(f, op->d), a = flow_lir_type_of(f, op->in[0]),
                  b = flow_lir_type_of(f, op->in[1]);
    bool widens = op->code == FLOW_LIR_MUL && d == FLOW_LIR_WORD && a == FLOW_LIR_INT;
    if (op->code >= FLOW_LIR_ADD && op->code <= FLOW_LIR_SAR && ((a != d && !widens) || b != d))
        return "an operation mixes types";
    if (op->code >= FLOW_LIR_SHL && op->code <= FLOW_LIR_SAR && !flow_lir_is_constant(f, op->in[1]))
        return "a shift is not by a constant";
    switch (op->code) {
    case FLOW_LIR_SELECT:
        if (flow_lir_type_of(f, op->in[2]) != d || flow_lir_type_of(f, op->in[3]) != d)
            return "a select mixes types";
        if (flow_lir_is_vector(d) != (a == FLOW_LIR_MASK)) return "only a mask selects vectors";
        /* fall through */
    case FLOW_LIR_COMPARE:
    case FLOW_LIR_BRANCH:
        return a == b && op->in[0] && op->in[1] ? NULL : "a condition mixes types";
    case FLOW_LIR_ADDRESS:
    case FLOW_LIR_LOAD:
    case FLOW_LIR_STORE:
    case FLOW_LIR_INCREASE:
    case FLOW_LIR_PREFETCH:
        return a == FLOW_LIR_WORD && is_integer(b) ? NULL : "an address is no Word";
    case FLOW_LIR_GATHER:
    case FLOW_LIR_SCATTER:
        for (size_t i = 0; i < FLOW_LIR_LANES; i++)
            if (flow_lir_type_of(f, op->in[i]) != FLOW_LIR_WORD) return "an address is no Word";
        return NULL;
    case FLOW_LIR_CALL:
        for (size_t i = 0; i < FLOW_COUNT_OF(op->in); i++)
            if (!is_integer(flow_lir_type_of(f, op->in[i]))) return "a call passes a number";
        return NULL;
    default: return NULL;
    }
}

static const char *order_fault(const flow_lir *f, bool *written, uint8_t *labels) {
    enum { WANTED = 1, PLACED = 2 };
    uint32_t cold = 0;
    for (const flow_lir_op *op = f->ops.items; op < f->ops.items + f->ops.count; op++) {
        for (size_t i = 0; i < FLOW_COUNT_OF(op->in); i++)
            if (op->in[i] && f->regs.items[op->in[i]].source == FLOW_LIR_VARIABLE &&
                !written[op->in[i]])
                return "a register is read before it is written";
        if (f->regs.items[op->d].source != FLOW_LIR_VARIABLE) return "a constant is written";
        written[op->d] = true;
        if (op->code == FLOW_LIR_ARGUMENT && op > f->ops.items && op[-1].code != op->code)
            return "an argument comes late";
        if (op->code == FLOW_LIR_LABEL && labels[op->offset] & PLACED)
            return "a label is placed twice";
        if (op->code == FLOW_LIR_LABEL) labels[op->offset] |= PLACED;
        if (op->code == FLOW_LIR_JUMP || op->code == FLOW_LIR_BRANCH) labels[op->offset] |= WANTED;
        if (op->code == FLOW_LIR_HOT &&
            (!cold-- || (op[-1].code != FLOW_LIR_JUMP && op[-1].code != FLOW_LIR_RETURN)))
            return "a cold block does not end in a jump";
        cold += op->code == FLOW_LIR_COLD;
        const char *fault = types_fault(f, op);
        if (fault) return fault;
    }
    for (flow_label label = 0; label <= f->labels; label++)
        if (labels[label] == WANTED) return "a label is not placed";
    return cold ? "a cold block does not end" : NULL;
}

const char *flow_lir_fault(const flow_lir *f) {
    if (f->failed) return NULL;
    flow_arena arena = {0};
    bool *written = flow_arena_take(&arena, f->regs.count, sizeof *written);
    uint8_t *labels = flow_arena_take(&arena, f->labels + 1, sizeof *labels);
    const char *fault = written && labels ? order_fault(f, written, labels)
                                          : "there is no memory to check a function";
    flow_arena_free(&arena);
    return fault;
}
#endif
