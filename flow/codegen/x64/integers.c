/* Instructions on Ints and Words. An Int's upper half is zero, in its register and in its spill. */
#include "codegen/x64/emitter.h"

#include "base/assert.h"

static uint32_t width(const x64_emitter *e, flow_reg reg) {
    return x64_type(e, reg) == FLOW_LIR_WORD ? X64_W : 0;
}

static void put(x64_emitter *e, uint32_t opcode, unsigned reg, x64_operand rm) {
    flow_x64_legacy(&e->code, opcode, reg, rm, 0);
}

/* Whether it is a constant that an instruction of its width can hold. */
static bool is_immediate(const x64_emitter *e, flow_reg reg, int32_t *value) {
    const flow_lir_reg *about = x64_about(e, reg);
    *value = (int32_t)(uint32_t)about->bits;
    return about->source == FLOW_LIR_CONSTANT &&
           (about->type == FLOW_LIR_INT || (int64_t)about->bits == *value);
}

static x64_operand own_memory(const x64_emitter *e, flow_reg reg) {
    return x64_memory(X64_RSP, e->own_at + (int32_t)x64_about(e, reg)->bits);
}

void flow_x64_load(x64_emitter *e, unsigned to, flow_reg reg) {
    const flow_lir_reg *about = x64_about(e, reg);
    if (about->source == FLOW_LIR_CONSTANT)
        flow_x64_move_immediate(&e->code, to, about->bits);
    else if (about->source == FLOW_LIR_IMPORT)
        flow_x64_move_immediate(&e->code, to, e->f->imports.items[about->bits]);
    else if (about->source == FLOW_LIR_FRAME)
        put(e, X64_LEA | X64_W, to, own_memory(e, reg));
    else if (x64_place(e, reg) != to)
        put(e, X64_MOV_RM | width(e, reg), to, flow_x64_operand(e, reg, to));
}

x64_operand flow_x64_operand(x64_emitter *e, flow_reg reg, unsigned scratch) {
    if (x64_place(e, reg) != X64_NONE) return x64_reg(x64_place(e, reg));
    if (x64_about(e, reg)->source == FLOW_LIR_VARIABLE) return x64_spill(e, reg);
    flow_x64_load(e, scratch, reg);
    return x64_reg(scratch);
}

static unsigned in_register(x64_emitter *e, flow_reg reg, unsigned scratch) {
    unsigned place = x64_target(e, reg, scratch);
    flow_x64_load(e, place, reg);
    return place;
}

void flow_x64_keep(x64_emitter *e, flow_reg d, unsigned from) {
    if (x64_place(e, d) != from) put(e, X64_MOV_MR | X64_W, from, flow_x64_operand(e, d, from));
}

x64_operand flow_x64_address(x64_emitter *e, const flow_lir_op *op) {
    x64_operand at = x64_about(e, op->in[0])->source == FLOW_LIR_FRAME
                         ? own_memory(e, op->in[0])
                         : x64_memory(in_register(e, op->in[0], X64_SPARE), 0);
    at.offset += op->offset;
    if (!op->in[1]) return at;
    at.index = (uint8_t)in_register(e, op->in[1], X64_SCRATCH);
    at.scale = op->scale;
    if (at.index != X64_SCRATCH) return at;
    put(e, X64_LEA | X64_W, X64_SPARE, at);
    return x64_memory(X64_SPARE, 0);
}

static void with_immediate(x64_emitter *e, uint32_t wide, unsigned digit, x64_operand rm,
                           int32_t value) {
    flow_x64_legacy(&e->code, (value == (int8_t)value ? X64_ALU_IMM8 : X64_ALU_IMM) | wide, digit,
                    rm, value);
}

unsigned flow_x64_compare_integers(x64_emitter *e, const flow_lir_op *op) {
    static const uint8_t straight[] = {X64_EQUAL, X64_LESS,   X64_AT_MOST,
                                       X64_BELOW, X64_WITHIN, X64_UNEQUAL};
    static const uint8_t swapped[] = {X64_EQUAL, X64_GREATER,           X64_AT_LEAST,
                                      X64_ABOVE, X64_AT_LEAST_UNSIGNED, X64_UNEQUAL};
    int32_t value;
    unsigned condition = op->condition % FLOW_LIR_NOT;
    bool swaps = is_immediate(e, op->in[0], &value) ||
                 (x64_place(e, op->in[0]) == X64_NONE && x64_place(e, op->in[1]) != X64_NONE);
    flow_reg a = op->in[swaps], b = op->in[!swaps];
    uint32_t wide = width(e, a);
    if (!is_immediate(e, b, &value)) {
        unsigned left = in_register(e, a, X64_SCRATCH);
        put(e, (condition == FLOW_LIR_ANY ? X64_TEST_MR : X64_CMP_RM) | wide, left,
            a == b ? x64_reg(left) : flow_x64_operand(e, b, X64_SPARE));
    } else if (condition == FLOW_LIR_ANY) {
        flow_x64_legacy(&e->code, X64_TEST_IMM | wide, 0, flow_x64_operand(e, a, X64_SCRATCH),
                        value);
    } else if (!value && x64_place(e, a) != X64_NONE) {
        put(e, X64_TEST_MR | wide, x64_place(e, a), x64_reg(x64_place(e, a)));
    } else {
        with_immediate(e, wide, X64_DIGIT_CMP, flow_x64_operand(e, a, X64_SCRATCH), value);
    }
    return (swaps ? swapped : straight)[condition] ^ (op->condition >= FLOW_LIR_NOT);
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

static void multiply_by(x64_emitter *e, uint32_t wide, unsigned to, flow_reg a, int32_t value) {
    unsigned from = x64_place(e, a);
    if (from != X64_NONE && (value == 3 || value == 5 || value == 9)) {
        put(e, X64_LEA | wide, to,
            (x64_operand){X64_MEMORY, (uint8_t)from, (uint8_t)from, (uint8_t)(value - 1), 0});
    } else if (value > 0 && !(value & (value - 1)) && from == to) {
        int32_t shift = 0;
        while (value >>= 1) shift++;
        flow_x64_legacy(&e->code, X64_SHIFT_IMM | wide, X64_DIGIT_SHL, x64_reg(to), shift);
    } else {
        flow_x64_legacy(&e->code, X64_IMUL_IMM | wide, to, flow_x64_operand(e, a, X64_SCRATCH),
                        value);
    }
}

/* Returns the register that holds the result. */
static unsigned arithmetic(x64_emitter *e, const flow_lir_op *op) {
    static const struct {
        uint16_t opcode;
        uint8_t digit;
    } forms[] = {[FLOW_LIR_ADD] = {X64_ADD_RM, X64_DIGIT_ADD},
                 [FLOW_LIR_SUB] = {X64_SUB_RM, X64_DIGIT_SUB},
                 [FLOW_LIR_MUL] = {X64_IMUL_RM, 0},
                 [FLOW_LIR_AND] = {X64_AND_RM, X64_DIGIT_AND},
                 [FLOW_LIR_OR] = {X64_OR_RM, X64_DIGIT_OR},
                 [FLOW_LIR_XOR] = {X64_XOR_RM, X64_DIGIT_XOR},
                 [FLOW_LIR_SHL] = {0, X64_DIGIT_SHL},
                 [FLOW_LIR_SHR] = {0, X64_DIGIT_SHR},
                 [FLOW_LIR_SAR] = {0, X64_DIGIT_SAR}};
    flow_reg a = op->in[0], b = op->in[1];
    uint32_t wide = width(e, op->d);
    unsigned to = x64_target(e, op->d, X64_SCRATCH);
    int32_t value;
    if (op->code != FLOW_LIR_SUB && op->code < FLOW_LIR_SHL &&
        (x64_place(e, b) == to || is_immediate(e, a, &value))) {
        a = op->in[1];
        b = op->in[0];
    }
    bool immediate = is_immediate(e, b, &value);
    unsigned from = x64_place(e, a);
    if (immediate && op->code == FLOW_LIR_MUL) {
        multiply_by(e, wide, to, a, value);
        return to;
    }
    if (op->code == FLOW_LIR_ADD && from != to && from != X64_NONE &&
        (immediate || x64_place(e, b) != X64_NONE)) {
        x64_operand sum = x64_memory(from, immediate ? value : 0);
        if (!immediate) sum.index = (uint8_t)x64_place(e, b);
        put(e, X64_LEA | wide, to, sum);
        return to;
    }
    if (x64_place(e, b) == to && from != to) to = X64_SCRATCH;
    flow_x64_load(e, to, a);
    if (op->code >= FLOW_LIR_SHL)
        flow_x64_legacy(&e->code, X64_SHIFT_IMM | wide, forms[op->code].digit, x64_reg(to), value);
    else if (immediate)
        with_immediate(e, wide, forms[op->code].digit, x64_reg(to), value);
    else
        put(e, forms[op->code].opcode | wide, to, flow_x64_operand(e, b, X64_SPARE));
    return to;
}

static void choose(x64_emitter *e, unsigned to, unsigned condition, flow_reg yes, flow_reg no) {
    bool holds_yes = x64_place(e, yes) == to;
    flow_x64_load(e, to, holds_yes ? yes : no);
    put(e, (X64_CMOV + (condition ^ holds_yes)) | width(e, yes), to,
        flow_x64_operand(e, holds_yes ? no : yes, X64_SPARE));
}

static void store(x64_emitter *e, const flow_lir_op *op) {
    x64_operand at = flow_x64_address(e, op);
    uint32_t wide = op->size == 8 ? X64_W : op->size == 2 ? X64_66 : 0;
    int32_t value;
    /* An immediate would be sign-extended, where an Int is not. */
    if (op->size != 2 && is_immediate(e, op->in[2], &value) &&
        (op->size < 8 || value >= 0 || width(e, op->in[2])))
        flow_x64_legacy(&e->code, op->size == 1 ? X64_MOV8_IMM : X64_MOV_IMM | wide, 0, at, value);
    else
        put(e, op->size == 1 ? X64_MOV8_MR : X64_MOV_MR | wide,
            in_register(e, op->in[2], X64_SCRATCH), at);
}

void flow_x64_integer(x64_emitter *e, const flow_lir_op *op, unsigned condition) {
    static const uint16_t loads[] = {
        [1] = X64_MOVZX8, [2] = X64_MOVZX16, [4] = X64_MOV_RM, [8] = X64_MOV_RM | X64_W};
    flow_reg a = op->in[0], b = op->in[1];
    unsigned to = x64_target(e, op->d, X64_SCRATCH);
    switch (op->code) {
    case FLOW_LIR_STORE: store(e, op); return;
    case FLOW_LIR_INCREASE:
        with_immediate(e, width(e, op->in[2]), X64_DIGIT_ADD, flow_x64_address(e, op),
                       (int32_t)(uint32_t)x64_about(e, op->in[2])->bits);
        return;
    case FLOW_LIR_PREFETCH:
        put(e, X64_PREFETCH, X64_DIGIT_PREFETCH, flow_x64_address(e, op));
        return;
    case FLOW_LIR_VECTORS: flow_x64_move_immediate(&e->code, to, 1); break;
    case FLOW_LIR_LOAD: put(e, loads[op->size], to, flow_x64_address(e, op)); break;
    case FLOW_LIR_ADDRESS: put(e, X64_LEA | X64_W, to, flow_x64_address(e, op)); break;
    case FLOW_LIR_MOVE:
        if (width(e, a) > width(e, op->d))
            put(e, X64_MOV_RM, to, flow_x64_operand(e, a, to));
        else if (x64_place(e, op->d) == X64_NONE)
            to = in_register(e, a, to);
        else
            flow_x64_load(e, to, a);
        break;
    case FLOW_LIR_AND_NOT: {
        unsigned inverted = in_register(e, a, X64_SCRATCH);
        flow_x64_vex(&e->code, X64_ANDN | width(e, a), to, inverted,
                     flow_x64_operand(e, b, X64_SPARE), 0);
        break;
    }
    case FLOW_LIR_LOWEST: put(e, X64_TZCNT | width(e, a), to, flow_x64_operand(e, a, to)); break;
    case FLOW_LIR_MIN:
    case FLOW_LIR_MAX:
        condition =
            flow_x64_compare_integers(e, &(flow_lir_op){.condition = FLOW_LIR_LESS, .in = {a, b}});
        choose(e, to, condition ^ (op->code == FLOW_LIR_MAX), a, b);
        break;
    case FLOW_LIR_COMPARE:
        put(e, X64_SET + condition, 0, x64_reg(to));
        put(e, X64_MOVZX8, to, x64_reg(to));
        break;
    case FLOW_LIR_SELECT: choose(e, to, condition, op->in[2], op->in[3]); break;
    default:
        FLOW_ASSERT(op->code >= FLOW_LIR_ADD && op->code <= FLOW_LIR_SAR &&
                    op->code != FLOW_LIR_DIV);
        to = arithmetic(e, op);
    }
    flow_x64_keep(e, op->d, to);
}
