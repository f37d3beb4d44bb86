#include "scene/lower/operations.h"

#define SIGN ((uint64_t)1 << 63)

/* apply_CODE() is the operation's function on words. */
#define APPLY(code, function, D, A, B, C, cost)                                                    \
    static uint64_t apply_##code(uint64_t a, uint64_t b, uint64_t c) {                             \
        (void)b, (void)c;                                                                          \
        return flow_word_##D(FLOW_APPLY(function, B, C, flow_read_##A(flow_word_W(a)),             \
                                        flow_read_##B(flow_word_W(b)),                             \
                                        flow_read_##C(flow_word_W(c))))                            \
            .bits;                                                                                 \
    }
FLOW_OPERATIONS(APPLY)
#define ADDRESS(code, ...) apply_##code,
static uint64_t (*const functions[])(uint64_t, uint64_t, uint64_t) = {FLOW_OPERATIONS(ADDRESS)};

/* How an operation is written out. A DIRECT one is one instruction, perhaps with its operands the
 * other way round. A TEST is a condition. A SCALAR one is done lane by lane in a vector loop. */
typedef struct form {
    enum { CALLED, DIRECT, SWAPPED, TEST, COMPOSED, SCALAR } how;
    uint8_t what;
} form;

static const form forms[FLOW_OPERATION_COUNT] = {
#define IS(code, how, what) [FLOW_OP_##code] = {how, FLOW_LIR_##what}
#define HAS(code, how) [FLOW_OP_##code] = {how, 0}
    IS(ADD_N, DIRECT, ADD),     IS(SUB_N, DIRECT, SUB),      IS(MUL_N, DIRECT, MUL),
    IS(DIV_N, DIRECT, DIV),     IS(MIN_N, SWAPPED, MIN),     IS(MAX_N, SWAPPED, MAX),
    IS(FLOOR_N, DIRECT, FLOOR), IS(CEIL_N, DIRECT, CEIL),    IS(SQRT_N, DIRECT, SQRT),
    IS(ADD_I, DIRECT, ADD),     IS(SUB_I, DIRECT, SUB),      IS(MUL_I, DIRECT, MUL),
    IS(MIN_I, DIRECT, MIN),     IS(MAX_I, DIRECT, MAX),      IS(AND_I, DIRECT, AND),
    IS(OR_I, DIRECT, OR),       IS(XOR_I, DIRECT, XOR),      IS(AND_B, DIRECT, AND),
    IS(OR_B, DIRECT, OR),       IS(NE_B, DIRECT, XOR),       IS(ADD_W, DIRECT, ADD),
    IS(EQ_N, TEST, EQUAL),      IS(NE_N, TEST, UNEQUAL),     IS(LT_N, TEST, LESS),
    IS(LE_N, TEST, AT_MOST),    IS(DIFFER_N, TEST, UNEQUAL), IS(EQ_I, TEST, EQUAL),
    IS(NE_I, TEST, UNEQUAL),    IS(LT_I, TEST, LESS),        IS(LE_I, TEST, AT_MOST),
    IS(EQ_W, TEST, EQUAL),      IS(NE_W, TEST, UNEQUAL),     IS(LE_W, TEST, AT_MOST),
    HAS(NEG_N, COMPOSED),       HAS(ABS_N, COMPOSED),        HAS(NOT_B, COMPOSED),
    HAS(SELECT_N, COMPOSED),    HAS(SELECT_I, COMPOSED),     HAS(SELECT_B, COMPOSED),
    HAS(SELECT_W, COMPOSED),    HAS(WIDEN, COMPOSED),        HAS(ADD_MUL_N, COMPOSED),
    HAS(SUB_MUL_N, COMPOSED),   HAS(LERP_N, COMPOSED),       HAS(TO_INT, SCALAR),
    HAS(UNITS, COMPOSED),       HAS(SECONDS, COMPOSED),      HAS(SINCE, COMPOSED),
    HAS(DIV_I, SCALAR),         HAS(MOD_I, SCALAR),          HAS(SNAP_N, COMPOSED),
    HAS(SHARE_N, COMPOSED),     HAS(LENGTH, COMPOSED)};

bool flow_is_written_out(flow_code code) { return forms[code].how != CALLED; }

static flow_lir_test comparison(flow_lowering *l, const flow_routine_frame *frame,
                                const flow_op *op) {
    flow_reg a = flow_value_of(l, frame, op->in[0]), b = flow_value_of(l, frame, op->in[1]);
    flow_lir_test test = {a, forms[op->code].what, b};
    if (op->code == FLOW_OP_DIFFER_N) {
        test.a = lir_copy(l->f, flow_lowered_type(l, FLOW_KIND_W), a);
        test.b = lir_copy(l->f, flow_lowered_type(l, FLOW_KIND_W), b);
    }
    return test;
}

flow_lir_test flow_lower_test(flow_lowering *l, const flow_routine_frame *frame,
                              flow_ref condition) {
    unsigned opposite = 0;
    for (const flow_op *op;
         !l->vector && (op = flow_defined_by(frame->ir, condition, FLOW_OP_NOT_B));
         condition = op->in[0])
        opposite ^= FLOW_LIR_NOT;
    const flow_op *op = flow_is_constant(condition) ? NULL : &frame->ir->ops[condition];
    bool compares =
        !l->vector && op && op->code < FLOW_OPERATION_COUNT && forms[op->code].how == TEST;
    flow_lir_test test =
        compares ? comparison(l, frame, op) : lir_any(flow_value_of(l, frame, condition));
    test.condition ^= opposite;
    return test;
}

/* Vectors compare integers only for equal and greater, so "at most" is itself an opposite. */
static flow_reg opposite_of(flow_lowering *l, const flow_routine_frame *frame, flow_ref condition) {
    const flow_op *op = flow_is_constant(condition) ? NULL : &frame->ir->ops[condition];
    if (l->vector && op && (op->code == FLOW_OP_LE_W || op->code == FLOW_OP_LE_I))
        return lir_compare(l->f, lir_not(comparison(l, frame, op)));
    return lir_by(l->f, XOR, flow_value_of(l, frame, condition), l->vector ? UINT64_MAX : 1);
}

/* Vectors have no instruction for these two conversions. Under the exponent of 2^84 a number's
 * low bits are the upper half of a Word, and under that of 2^52 they are the lower half. */
static flow_reg word_to_number(flow_lir *f, flow_reg word) {
    if (flow_lir_type_of(f, word) == FLOW_LIR_WORD) return lir_convert(f, FLOW_LIR_NUMBER, word);
    flow_reg high = lir_by(f, XOR, lir_by(f, SHR, word, 32), flow_word_N(0x1p84 + 0x1p63).bits);
    flow_reg low = lir_by(f, OR, lir_by(f, AND, word, UINT32_MAX), flow_word_N(0x1p52).bits);
    high = lir_by(f, SUB, lir_copy(f, FLOW_LIR_NUMBERS, high),
                  flow_word_N(0x1p84 + 0x1p63 + 0x1p52).bits);
    return lir_do(f, ADD, high, lir_copy(f, FLOW_LIR_NUMBERS, low));
}

/* For a number from 0 to 2^62. The upper half is rounded, so the lower may be negative. */
static flow_reg number_to_word(flow_lir *f, flow_reg number) {
    if (flow_lir_type_of(f, number) == FLOW_LIR_NUMBER)
        return lir_convert(f, FLOW_LIR_WORD, number);
    flow_reg whole = lir_do(f, FLOOR, number, 0);
    flow_reg high = lir_by(f, ADD, whole, flow_word_N(0x1p84).bits);
    flow_reg low = lir_do(f, SUB, whole, lir_by(f, SUB, high, flow_word_N(0x1p84 + 0x1.8p52).bits));
    low = lir_by(f, SUB, lir_copy(f, FLOW_LIR_WORDS, low), flow_word_N(0x1.8p52).bits);
    return lir_do(f, ADD, low, lir_by(f, SHL, lir_copy(f, FLOW_LIR_WORDS, high), 32));
}

static flow_reg units(flow_lir *f, flow_reg seconds) {
    flow_reg exact = lir_by(f, MUL, seconds, flow_word_N(FLOW_CLOCK_RATE).bits);
    flow_reg above = lir_by(f, MAX, lir_by(f, ADD, exact, flow_word_N(0.5).bits), 0);
    return number_to_word(f, lir_by(f, MIN, above, flow_word_N((double)FLOW_FOREVER).bits));
}

static flow_reg seconds(flow_lir *f, flow_reg units) {
    return lir_by(f, DIV, word_to_number(f, units), flow_word_N(FLOW_CLOCK_RATE).bits);
}

static flow_reg composed(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                         const flow_reg *in) {
    flow_lir *f = l->f;
    switch (op->code) {
    case FLOW_OP_NEG_N: return lir_by(f, XOR, in[0], SIGN);
    case FLOW_OP_ABS_N: return lir_by(f, AND, in[0], ~SIGN);
    case FLOW_OP_NOT_B: return opposite_of(l, frame, op->in[0]);
    case FLOW_OP_WIDEN: return lir_convert(f, flow_lowered_type(l, FLOW_KIND_N), in[0]);
    case FLOW_OP_LENGTH:
        return lir_copy(f, flow_lowered_type(l, FLOW_KIND_I),
                        lir_by(f, AND, in[0], FLOW_LENGTH_MASK));
    case FLOW_OP_UNITS: return units(f, in[0]);
    case FLOW_OP_SECONDS: return seconds(f, in[0]);
    case FLOW_OP_SINCE: return seconds(f, lir_do(f, SUB, in[0], in[1]));
    case FLOW_OP_ADD_MUL_N: return lir_do(f, ADD, in[0], lir_do(f, MUL, in[1], in[2]));
    case FLOW_OP_SUB_MUL_N: return lir_do(f, SUB, in[0], lir_do(f, MUL, in[1], in[2]));
    case FLOW_OP_LERP_N:
        return lir_do(f, ADD, in[0], lir_do(f, MUL, lir_do(f, SUB, in[1], in[0]), in[2]));
    case FLOW_OP_SNAP_N: {
        flow_reg steps = lir_by(f, ADD, lir_do(f, MUL, in[0], in[1]), flow_word_N(0.5).bits);
        return lir_do(f, MUL, lir_do(f, FLOOR, steps, 0), in[2]);
    }
    case FLOW_OP_SHARE_N: {
        flow_reg zero = lir_number(f, flow_lir_type_of(f, in[1]), 0);
        return lir_select(f, lir_test(zero, LESS, in[1]), lir_do(f, DIV, in[0], in[1]), zero);
    }
    default: return lir_select(f, flow_lower_test(l, frame, op->in[0]), in[1], in[2]);
    }
}

static flow_reg number(flow_lir *f, double x) { return lir_number(f, FLOW_LIR_NUMBER, x); }

/* The quotient of two ints is never rounded across a whole number. The one that does not fit, of
 * the least int by -1, wraps as it is cut. */
static flow_reg divide(flow_lir *f, flow_reg a, flow_reg b, bool wants_rest) {
    flow_reg zero = lir_int(f, 0), divisor = lir_select(f, lir_any(b), b, lir_int(f, 1));
    flow_reg top = lir_convert(f, FLOW_LIR_NUMBER, a),
             bottom = lir_convert(f, FLOW_LIR_NUMBER, divisor);
    flow_reg whole =
        lir_convert(f, FLOW_LIR_WORD, lir_do(f, FLOOR, lir_do(f, DIV, top, bottom), 0));
    flow_reg quotient = lir_copy(f, FLOW_LIR_INT, whole);
    return wants_rest ? lir_do(f, SUB, a, lir_do(f, MUL, quotient, divisor))
                      : lir_select(f, lir_any(b), quotient, zero);
}

static flow_reg scalar(flow_lir *f, flow_code code, flow_reg a, flow_reg b) {
    if (code != FLOW_OP_TO_INT) return divide(f, a, b, code == FLOW_OP_MOD_I);
    a = lir_select(f, lir_test(a, EQUAL, a), a, number(f, 0));
    a = lir_do(f, MAX, a, number(f, INT32_MIN));
    return lir_convert(f, FLOW_LIR_INT, lir_do(f, MIN, a, number(f, INT32_MAX)));
}

static flow_reg lane_by_lane(flow_lir *f, const flow_op *op, const flow_reg *in) {
    flow_reg lanes[FLOW_LIR_LANES];
    for (int32_t lane = 0; lane < FLOW_LIR_LANES; lane++) {
        flow_reg a = flow_lane_of(f, in[0], lane);
        lanes[lane] = scalar(f, op->code, a, in[1] ? flow_lane_of(f, in[1], lane) : 0);
    }
    return flow_pack_lanes(f, op->kind, lanes);
}

static flow_reg called(flow_lir *f, const flow_op *op, const flow_reg *in) {
    flow_lir_op call = {FLOW_LIR_CALL, .in = {lir_import(f, functions[op->code])}};
    for (size_t i = 0; i < 3; i++)
        call.in[1 + i] = in[i] ? lir_copy(f, FLOW_LIR_WORD, in[i]) : lir_word(f, 0);
    return lir_copy(f, flow_scalar_type(op->kind), flow_lir_define(f, FLOW_LIR_WORD, call));
}

flow_reg flow_lower_operation(flow_lowering *l, const flow_routine_frame *frame,
                              const flow_op *op) {
    flow_reg in[3];
    for (size_t i = 0; i < 3; i++) in[i] = op->in[i] ? flow_value_of(l, frame, op->in[i]) : 0;
    switch (forms[op->code].how) {
    case DIRECT: return lir_operate(l->f, forms[op->code].what, in[0], in[1]);
    case SWAPPED: return lir_operate(l->f, forms[op->code].what, in[1], in[0]);
    case TEST: return lir_compare(l->f, comparison(l, frame, op));
    case COMPOSED: return composed(l, frame, op, in);
    case SCALAR:
        return l->vector ? lane_by_lane(l->f, op, in) : scalar(l->f, op->code, in[0], in[1]);
    default: return called(l->f, op, in);
    }
}

/* As flow_draw(). Under the exponent of 2^20, a 32-bit word is that many 2^-32ths. */
flow_reg flow_lower_draw(flow_lir *f, flow_reg *stream) {
    flow_reg x = *stream;
    x = lir_do(f, XOR, x, lir_by(f, SHL, x, 13));
    x = lir_do(f, XOR, x, lir_by(f, SHR, x, 17));
    *stream = x = lir_do(f, XOR, x, lir_by(f, SHL, x, 5));
    bool vector = flow_lir_is_vector(flow_lir_type_of(f, x));
    flow_lir_type type = vector ? FLOW_LIR_NUMBERS : FLOW_LIR_NUMBER;
    flow_reg exponent = lir_number(f, type, 0x1p20);
    return lir_do(f, SUB, lir_do(f, OR, lir_copy(f, type, x), exponent), exponent);
}
