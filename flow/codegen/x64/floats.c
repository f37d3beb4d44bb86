/* Instructions on Numbers and vectors. Every lane has 64 bits, and an Int's upper half is zero.
 * What lies above a lone Number in its register is never looked at. */
#include "codegen/x64/emitter.h"

#include "base/assert.h"

enum { ONE = X64_F2, FOUR = X64_66 | X64_L };
enum { SCRATCH = X64_FLOAT_SCRATCH, SPARE = X64_FLOAT_SPARE };

static bool is_vector(const x64_emitter *e, flow_reg reg) {
    return flow_lir_is_vector(x64_type(e, reg));
}
static bool is_float(const x64_emitter *e, flow_reg reg) {
    return x64_type(e, reg) >= FLOW_LIR_NUMBER;
}
static uint32_t length(const x64_emitter *e, flow_reg reg) { return is_vector(e, reg) ? X64_L : 0; }
static uint32_t count(const x64_emitter *e, flow_reg reg) { return is_vector(e, reg) ? FOUR : ONE; }

static void put(x64_emitter *e, uint32_t opcode, unsigned reg, unsigned source, x64_operand rm) {
    flow_x64_vex(&e->code, opcode, reg, source, rm, 0);
}

static x64_operand in_pool(const x64_emitter *e, flow_reg reg) {
    return (x64_operand){X64_CODE, 0, X64_NONE, 1, e->pool[reg]};
}

static x64_operand operand(const x64_emitter *e, flow_reg reg) {
    if (x64_place(e, reg) != X64_NONE) return x64_reg(x64_place(e, reg));
    return x64_about(e, reg)->source == FLOW_LIR_CONSTANT ? in_pool(e, reg) : x64_spill(e, reg);
}

void flow_x64_load_held(x64_emitter *e) {
    for (const flow_reg *reg = e->allocation.held;
         reg < e->allocation.held + e->allocation.held_count; reg++)
        put(e, X64_VLOAD | FOUR, x64_place(e, *reg), 0, in_pool(e, *reg));
}

static bool is_zero(const x64_emitter *e, flow_reg reg) {
    return x64_about(e, reg)->source == FLOW_LIR_CONSTANT && !x64_about(e, reg)->bits;
}

static void load(x64_emitter *e, unsigned to, flow_reg reg) {
    if (is_zero(e, reg) && x64_place(e, reg) == X64_NONE)
        put(e, X64_VXORPD, to, to, x64_reg(to));
    else if (x64_place(e, reg) == X64_NONE)
        put(e, X64_VLOAD | count(e, reg), to, 0, operand(e, reg));
    else if (x64_place(e, reg) != to)
        put(e, X64_VMOVAPD | length(e, reg), to, 0, operand(e, reg));
}

static unsigned in_register(x64_emitter *e, flow_reg reg, unsigned scratch) {
    unsigned place = x64_target(e, reg, scratch);
    load(e, place, reg);
    return place;
}

/* to = a op b */
static void binary(x64_emitter *e, uint32_t opcode, unsigned to, flow_reg a, flow_reg b,
                   int32_t immediate) {
    unsigned left = in_register(e, a, SPARE);
    flow_x64_vex(&e->code, opcode, to, left, operand(e, b), immediate);
}

/* ---- Comparing ------------------------------------------------------------------------------ */

static void make_mask(x64_emitter *e, const flow_lir_op *op, unsigned to) {
    flow_reg a = op->in[0], b = op->in[1];
    unsigned condition = op->condition % FLOW_LIR_NOT;
    bool opposite = op->condition >= FLOW_LIR_NOT, ints = x64_type(e, a) == FLOW_LIR_INTS;
    FLOW_ASSERT(condition <= FLOW_LIR_AT_MOST);
    if (!ints && x64_type(e, a) != FLOW_LIR_WORDS) {
        /* Only the second operand may lie in memory. */
        static const uint8_t swapped[] = {0, 14, 13, 0, 4, 10, 9};
        int32_t predicate = (int32_t)condition + 4 * opposite;
        if (x64_place(e, a) == X64_NONE)
            binary(e, X64_VCMP | count(e, a), to, b, a, swapped[predicate]);
        else
            binary(e, X64_VCMP | count(e, a), to, a, b, predicate);
        return;
    }
    uint32_t greater = (ints ? X64_VPCMPGTD : X64_VPCMPGTQ) | X64_L;
    if (condition == FLOW_LIR_EQUAL)
        binary(e, (ints ? X64_VPCMPEQD : X64_VPCMPEQQ) | X64_L, to, a, b, 0);
    else
        binary(e, greater, to, condition == FLOW_LIR_LESS ? b : a,
               condition == FLOW_LIR_LESS ? a : b, 0);
    if (ints) flow_x64_vex(&e->code, X64_VPSHUFD | X64_L, to, 0, x64_reg(to), 0xA0);
    if (opposite == (condition == FLOW_LIR_AT_MOST)) return;
    put(e, X64_VPCMPEQD | X64_L, SPARE, SPARE, x64_reg(SPARE));
    put(e, X64_VXORPD | X64_L, to, to, x64_reg(SPARE));
}

/* UCOMISD sets the carry for a NaN, so "above" is asked with the operands swapped. */
unsigned flow_x64_compare(x64_emitter *e, const flow_lir_op *op) {
    if (!is_float(e, op->in[0])) return flow_x64_compare_integers(e, op);
    unsigned condition = op->condition % FLOW_LIR_NOT, opposite = op->condition >= FLOW_LIR_NOT;
    if (condition == FLOW_LIR_EQUAL) {
        make_mask(e, op, SPARE);
        put(e, X64_VMOVD_OUT, SPARE, 0, x64_reg(X64_SCRATCH));
        flow_x64_legacy(&e->code, X64_TEST_MR, X64_SCRATCH, x64_reg(X64_SCRATCH), 0);
        return X64_UNEQUAL;
    }
    unsigned right = in_register(e, op->in[1], SPARE);
    put(e, condition == FLOW_LIR_ANY ? X64_VTESTPD | X64_L : X64_VUCOMISD, right, 0,
        operand(e, op->in[0]));
    return (condition == FLOW_LIR_ANY    ? X64_UNEQUAL
            : condition == FLOW_LIR_LESS ? X64_ABOVE
                                         : X64_AT_LEAST_UNSIGNED) ^
           opposite;
}

static void choose(x64_emitter *e, const flow_lir_op *op, unsigned to) {
    unsigned mask = SPARE;
    if (is_vector(e, op->d)) {
        mask = in_register(e, op->in[0], SPARE);
    } else if (is_float(e, op->in[0])) {
        make_mask(e, op, SPARE);
    } else {
        unsigned condition = flow_x64_compare_integers(e, op);
        flow_x64_move_immediate(&e->code, X64_SCRATCH, 0);
        flow_x64_legacy(&e->code, X64_SET + condition, 0, x64_reg(X64_SCRATCH), 0);
        flow_x64_legacy(&e->code, X64_SHIFT_IMM | X64_W, X64_DIGIT_SHL, x64_reg(X64_SCRATCH), 63);
        put(e, X64_VMOVD_IN | X64_W, SPARE, 0, x64_reg(X64_SCRATCH));
    }
    /* A mask that is made from the flags has only its sign. */
    if (is_float(e, op->in[0]) && (is_zero(e, op->in[2]) || is_zero(e, op->in[3]))) {
        bool keeps_yes = is_zero(e, op->in[3]);
        put(e, (keeps_yes ? X64_VANDPD : X64_VANDNPD) | length(e, op->d), to, mask,
            operand(e, op->in[keeps_yes ? 2 : 3]));
        return;
    }
    unsigned no = in_register(e, op->in[3], SCRATCH);
    flow_x64_vex(&e->code, X64_VBLENDVPD | length(e, op->d), to, no, operand(e, op->in[2]),
                 (int32_t)mask << 4);
}

/* ---- Moving --------------------------------------------------------------------------------- */

static void negate_lanes(x64_emitter *e, unsigned reg) {
    put(e, X64_VXORPD, SPARE, SPARE, x64_reg(SPARE));
    put(e, X64_VPSUBQ | X64_L, reg, SPARE, x64_reg(reg));
}

static void fill_lanes(x64_emitter *e, unsigned to, flow_reg scalar) {
    x64_operand from =
        is_float(e, scalar) ? operand(e, scalar) : flow_x64_operand(e, scalar, X64_SCRATCH);
    if (!is_float(e, scalar) && from.form == X64_REGISTER) {
        put(e, X64_VMOVD_IN | X64_W, to, 0, from);
        from = x64_reg(to);
    }
    put(e, X64_VPBROADCASTQ | X64_L, to, 0, from);
}

/* Leaves the four Ints side by side in the lower half of SPARE. */
static void narrow(x64_emitter *e, flow_reg ints) {
    flow_x64_vex(&e->code, X64_VPSHUFD | X64_L, SPARE, 0, operand(e, ints), 0x08);
    flow_x64_vex(&e->code, X64_VPERMQ | X64_L, SPARE, 0, x64_reg(SPARE), 0x08);
}

static void store(x64_emitter *e, const flow_lir_op *op) {
    flow_reg value = op->in[2];
    x64_operand at = flow_x64_address(e, op);
    if (op->size == 8) {
        put(e, X64_VSTORE | count(e, value), in_register(e, value, SPARE), 0, at);
    } else if (op->size == 4) {
        narrow(e, value);
        put(e, X64_VSTORE, SPARE, 0, at);
    } else {
        /* The product puts bit k of the four in byte k. */
        put(e, X64_VMOVMSKPD | X64_L, X64_SCRATCH, 0, x64_reg(in_register(e, value, SPARE)));
        flow_x64_legacy(&e->code, X64_IMUL_IMM, X64_SCRATCH, x64_reg(X64_SCRATCH), 0x00204081);
        flow_x64_legacy(&e->code, X64_ALU_IMM, X64_DIGIT_AND, x64_reg(X64_SCRATCH), 0x01010101);
        flow_x64_legacy(&e->code, X64_MOV_MR, X64_SCRATCH, at, 0);
    }
}

static void to_integer(x64_emitter *e, const flow_lir_op *op) {
    unsigned to = x64_target(e, op->d, X64_SCRATCH);
    uint32_t wide = x64_type(e, op->d) == FLOW_LIR_WORD ? X64_W : 0;
    if (op->code == FLOW_LIR_CONVERT) {
        put(e, X64_VCVTTSD2SI | wide, to, 0, operand(e, op->in[0]));
    } else if (op->code == FLOW_LIR_LANE && x64_place(e, op->in[0]) == X64_NONE) {
        x64_operand lane = operand(e, op->in[0]);
        lane.offset += 8 * op->offset;
        flow_x64_legacy(&e->code, X64_MOV_RM | wide, to, lane, 0);
    } else if (op->code == FLOW_LIR_LANE && op->offset) {
        flow_x64_vex(&e->code, X64_VPERMQ | X64_L, SPARE, 0, operand(e, op->in[0]), op->offset);
        put(e, X64_VMOVD_OUT | wide, SPARE, 0, x64_reg(to));
    } else {
        put(e, X64_VMOVD_OUT | wide, in_register(e, op->in[0], SPARE), 0, x64_reg(to));
    }
    flow_x64_keep(e, op->d, to);
}

/* Returns the register that holds the result. */
static unsigned move(x64_emitter *e, const flow_lir_op *op, unsigned to) {
    flow_reg a = op->in[0];
    if (is_vector(e, op->d) && !is_vector(e, a))
        fill_lanes(e, to, a);
    else if (!is_float(e, a))
        put(e, X64_VMOVD_IN | X64_W, to, 0, flow_x64_operand(e, a, X64_SCRATCH));
    else if (x64_place(e, op->d) == X64_NONE)
        return in_register(e, a, to);
    else
        load(e, to, a);
    return to;
}

static void pack(x64_emitter *e, const flow_lir_op *op, unsigned to) {
    if (x64_type(e, op->d) == FLOW_LIR_NUMBERS) {
        for (size_t half = 0; half < 2; half++) {
            unsigned pair = half ? SPARE : SCRATCH, low = in_register(e, op->in[2 * half], pair);
            x64_operand high = operand(e, op->in[2 * half + 1]);
            put(e, high.form == X64_REGISTER ? X64_VUNPCKLPD : X64_VMOVHPD, pair, low, high);
        }
        flow_x64_vex(&e->code, X64_VINSERTF128 | X64_L, to, SCRATCH, x64_reg(SPARE), 1);
        return;
    }
    fill_lanes(e, to, op->in[0]);
    for (int lane = 1; lane < FLOW_LIR_LANES; lane++) {
        fill_lanes(e, SPARE, op->in[lane]);
        flow_x64_vex(&e->code, X64_VBLENDPD | X64_L, to, to, x64_reg(SPARE), 1 << lane);
    }
}

static x64_operand lane_at(x64_emitter *e, const flow_lir_op *op, size_t lane) {
    return flow_x64_address(e, &(flow_lir_op){.in = {op->in[lane]}, .offset = op->offset});
}

/* The processor's own gathers are slower than these. */
static void gather(x64_emitter *e, const flow_lir_op *op, unsigned to) {
    for (size_t half = 0; half < 2; half++) {
        unsigned pair = half ? SPARE : to;
        put(e, X64_VLOAD | ONE, pair, 0, lane_at(e, op, 2 * half));
        put(e, X64_VMOVHPD, pair, pair, lane_at(e, op, 2 * half + 1));
    }
    flow_x64_vex(&e->code, X64_VINSERTF128 | X64_L, to, to, x64_reg(SPARE), 1);
}

static void scatter(x64_emitter *e, const flow_lir_op *op) {
    unsigned low = in_register(e, flow_lir_stored(op), SCRATCH);
    flow_x64_vex(&e->code, X64_VEXTRACTF128 | X64_L, low, 0, x64_reg(SPARE), 1);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        put(e, lane % 2 ? X64_VMOVHPD_OUT : X64_VSTORE | ONE, lane < 2 ? low : SPARE, 0,
            lane_at(e, op, lane));
}

/* Whether the next instruction does the same to the 8 bytes that follow, and both have their
 * vectors in registers. A function ends in a RETURN or a HOT, so there is a next. */
static bool starts_pair(const x64_emitter *e, const flow_lir_op *op) {
    if ((op->code != FLOW_LIR_GATHER && op->code != FLOW_LIR_SCATTER) || op[1].code != op->code ||
        op[1].offset != op->offset + 8)
        return false;
    bool pairs = true;
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++) pairs &= op->in[lane] == op[1].in[lane];
    for (size_t i = 0; i < 2; i++)
        pairs &= x64_place(e, op->d ? op[i].d : flow_lir_stored(op + i)) != X64_NONE;
    return pairs;
}

/* Each lane's 16 bytes move at once: the even lanes' through SCRATCH, and the odd through SPARE. */
static void move_pair(x64_emitter *e, const flow_lir_op *op) {
    static const unsigned halves[] = {SCRATCH, SPARE};
    static const uint32_t unpacks[] = {X64_VUNPCKLPD | X64_L, X64_VUNPCKHPD | X64_L};
    for (size_t i = 0; op->d && i < 2; i++) {
        put(e, X64_VLOAD | X64_66, halves[i], 0, lane_at(e, op, i));
        flow_x64_vex(&e->code, X64_VINSERTF128 | X64_L, halves[i], halves[i], lane_at(e, op, 2 + i),
                     1);
    }
    for (size_t i = 0; i < 2; i++) {
        if (op->d)
            put(e, unpacks[i], x64_place(e, op[i].d), SCRATCH, x64_reg(SPARE));
        else
            put(e, unpacks[i], halves[i], x64_place(e, flow_lir_stored(op)),
                operand(e, flow_lir_stored(op + 1)));
    }
    for (size_t i = 0; !op->d && i < 2; i++)
        put(e, X64_VSTORE | X64_66, halves[i], 0, lane_at(e, op, i));
    for (size_t i = 0; !op->d && i < 2; i++)
        flow_x64_vex(&e->code, X64_VEXTRACTF128 | X64_L, halves[i], 0, lane_at(e, op, 2 + i), 1);
}

/* ---- Arithmetic ----------------------------------------------------------------------------- */

static uint32_t opcode_of(const x64_emitter *e, const flow_lir_op *op) {
    static const uint32_t on_numbers[] = {
        [FLOW_LIR_ADD] = X64_VADD, X64_VSUB, X64_VMUL, X64_VDIV, X64_VMIN, X64_VMAX};
    static const uint32_t on_ints[] = {
        [FLOW_LIR_ADD] = X64_VPADDD, X64_VPSUBD, X64_VPMULLD, 0, X64_VPMINSD, X64_VPMAXSD};
    static const uint32_t on_bits[] = {
        [FLOW_LIR_AND] = X64_VANDPD, X64_VORPD, X64_VXORPD, X64_VANDNPD};
    FLOW_ASSERT(op->code >= FLOW_LIR_ADD && op->code <= FLOW_LIR_AND_NOT);
    if (op->code >= FLOW_LIR_AND) return on_bits[op->code] | length(e, op->d);
    if (x64_type(e, op->d) == FLOW_LIR_INTS) return on_ints[op->code] | X64_L;
    if (x64_type(e, op->d) != FLOW_LIR_WORDS) return on_numbers[op->code] | count(e, op->d);
    FLOW_ASSERT(op->code <= FLOW_LIR_SUB);
    return (op->code == FLOW_LIR_ADD ? X64_VPADDQ : X64_VPSUBQ) | X64_L;
}

static bool commutes(flow_lir_code code) {
    return code == FLOW_LIR_ADD || code == FLOW_LIR_MUL ||
           (code >= FLOW_LIR_AND && code <= FLOW_LIR_XOR);
}

void flow_x64_float(x64_emitter *e, const flow_lir_op *op) {
    static const uint8_t shifts[] = {X64_DIGIT_VSHL, X64_DIGIT_VSHR, X64_DIGIT_VSAR};
    enum { DOWN = 9, UP = 10 }; /* ways to round, with no exception */
    if (op == e->paired) return;
    if (starts_pair(e, op)) {
        move_pair(e, op);
        e->paired = op + 1;
        return;
    }
    if (!op->d || !is_float(e, op->d)) {
        (op->d ? to_integer : op->code == FLOW_LIR_STORE ? store : scatter)(e, op);
        return;
    }
    flow_reg a = op->in[0], d = op->d;
    unsigned to = x64_target(e, d, SCRATCH), from;
    switch (op->code) {
    case FLOW_LIR_MOVE: to = move(e, op, to); break;
    case FLOW_LIR_PACK: pack(e, op, to); break;
    case FLOW_LIR_GATHER: gather(e, op, to); break;
    case FLOW_LIR_LANE:
        flow_x64_vex(&e->code, X64_VPERMQ | X64_L, to, 0, operand(e, a), op->offset);
        break;
    case FLOW_LIR_LOAD:
        put(e,
            op->size == 8 ? X64_VLOAD | count(e, d)
                          : (op->size == 4 ? X64_VPMOVZXDQ : X64_VPMOVZXBQ) | X64_L,
            to, 0, flow_x64_address(e, op));
        if (op->size == 1) negate_lanes(e, to);
        break;
    case FLOW_LIR_CONVERT:
        if (is_vector(e, d)) {
            narrow(e, a);
            put(e, X64_VCVTDQ2PD | X64_L, to, 0, x64_reg(SPARE));
        } else {
            put(e, X64_VXORPD, to, to, x64_reg(to)); /* or it would wait for what was there */
            put(e, X64_VCVTSI2SD | (x64_type(e, a) == FLOW_LIR_WORD ? X64_W : 0), to, to,
                flow_x64_operand(e, a, X64_SCRATCH));
        }
        break;
    case FLOW_LIR_SQRT:
        from = in_register(e, a, to);
        put(e, X64_VSQRT | count(e, d), to, is_vector(e, d) ? 0 : from, x64_reg(from));
        break;
    case FLOW_LIR_FLOOR:
    case FLOW_LIR_CEIL:
        flow_x64_vex(&e->code, X64_VROUNDPD | length(e, d), to, 0, x64_reg(in_register(e, a, to)),
                     op->code == FLOW_LIR_FLOOR ? DOWN : UP);
        break;
    case FLOW_LIR_SHL:
    case FLOW_LIR_SHR:
    case FLOW_LIR_SAR:
        flow_x64_vex(&e->code,
                     (x64_type(e, d) == FLOW_LIR_INTS ? X64_VPSHIFTD : X64_VPSHIFTQ) | X64_L,
                     shifts[op->code - FLOW_LIR_SHL], to, x64_reg(in_register(e, a, to)),
                     (int32_t)x64_about(e, op->in[1])->bits);
        break;
    case FLOW_LIR_COMPARE: make_mask(e, op, to); break;
    case FLOW_LIR_SELECT: choose(e, op, to); break;
    default: {
        bool swaps = commutes(op->code) && x64_place(e, a) == X64_NONE;
        binary(e, opcode_of(e, op), to, op->in[swaps], op->in[!swaps], 0);
    }
    }
    if (x64_place(e, d) == X64_NONE)
        put(e, X64_VSTORE | count(e, d), to, 0, x64_spill(e, d));
    else if (x64_place(e, d) != to)
        put(e, X64_VMOVAPD | length(e, d), x64_place(e, d), 0, x64_reg(to));
}
