#include "lir_programs.h"

#include "lir/build.h"

#include <math.h>
#include <stdlib.h>

enum { KEPT = 14, INPUTS = 64, TYPES = FLOW_LIR_MASK + 1 };

typedef struct maker {
    flow_lir *f;
    uint64_t state;
    uintptr_t helper;
    flow_reg memory, kept[TYPES][KEPT];
    uint32_t width, types;
} maker;

static uint32_t roll(uint64_t *state, uint32_t sides) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % sides;
}

static uint64_t number_bits(uint64_t *state) {
    static const double odd[] = {0, -0.0, 1, -1, 0.5, 2.5, -2.5, 1e300, NAN, INFINITY, -INFINITY};
    double number =
        roll(state, 2) ? odd[roll(state, FLOW_COUNT_OF(odd))] : roll(state, 2000) / 7.0 - 99;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint64_t word_bits(uint64_t *state) {
    static const uint64_t odd[] = {0,          1,          2,          127,        128,
                                   0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, UINT64_MAX, 1ULL << 63};
    return roll(state, 2) ? odd[roll(state, FLOW_COUNT_OF(odd))] : *state >> roll(state, 64);
}

/* Numbers, then words, then bools; and after the inputs, room for results. */
void lir_program_fill(uint64_t *memory, uint32_t seed) {
    uint64_t state = seed;
    for (size_t i = 0; i < LIR_MEMORY_WORDS; i++)
        memory[i] = i < INPUTS
                        ? number_bits(&state)
                        : word_bits(&state) & (i < 2 * INPUTS ? UINT64_MAX : 0x0101010101010101);
}

uint64_t lir_program_helper(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) {
    return a + 3 * b + 5 * c + 7 * d + 11 * e + (uint64_t)fmod((double)(a & 255), 7);
}

static bool is_number(flow_lir_type type) {
    return type == FLOW_LIR_NUMBER || type == FLOW_LIR_NUMBERS;
}
static size_t size_of(flow_lir_type type) {
    return type == FLOW_LIR_MASK ? 1 : type == FLOW_LIR_INT || type == FLOW_LIR_INTS ? 4 : 8;
}

static flow_reg any(maker *m, flow_lir_type type) {
    if (roll(&m->state, 5)) return m->kept[type][roll(&m->state, m->width)];
    return flow_lir_constant(m->f, type,
                             type == FLOW_LIR_MASK ? 0 - (uint64_t)roll(&m->state, 2)
                             : is_number(type)     ? number_bits(&m->state)
                                                   : word_bits(&m->state));
}

static flow_address place(maker *m, size_t first_word) {
    flow_address at = lir_at(m->memory, 8 * (first_word + roll(&m->state, 40)));
    if (roll(&m->state, 2))
        at = (flow_address){at.base, lir_by(m->f, AND, any(m, FLOW_LIR_INT), 8),
                            (uint8_t)(1 << roll(&m->state, 4)), at.offset};
    return at;
}

static flow_lir_op at_four_places(maker *m, flow_lir_code code, size_t first_word) {
    flow_lir_op op = {(uint8_t)code, .offset = 8 * (int32_t)roll(&m->state, 4)};
    for (size_t i = 0; i < FLOW_LIR_LANES; i++) op.in[i] = lir_address(m->f, place(m, first_word));
    return op;
}

static bool is_wide_vector(flow_lir_type type) {
    return flow_lir_is_vector(type) && size_of(type) == 8;
}

/* Sometimes two side by side, which a back end may join. */
static flow_reg gather(maker *m, flow_lir_type type) {
    flow_lir_op op = at_four_places(m, FLOW_LIR_GATHER, is_number(type) ? 0 : INPUTS);
    flow_reg first = flow_lir_define(m->f, type, op);
    op.offset += 8;
    return roll(&m->state, 2) ? first : lir_do(m->f, SUB, first, flow_lir_define(m->f, type, op));
}

static flow_reg load(maker *m, flow_lir_type type) {
    if (is_wide_vector(type) && roll(&m->state, 2)) return gather(m, type);
    size_t size = type == FLOW_LIR_INT ? (size_t)1 << roll(&m->state, 3) : size_of(type);
    return lir_load(m->f, type, size,
                    place(m, is_number(type)         ? 0
                             : type == FLOW_LIR_MASK ? 2 * INPUTS
                                                     : INPUTS));
}

/* A NaN's bits differ between processors and compilers, so none is let out. */
static flow_reg plain(maker *m, flow_reg value) {
    flow_lir_type type = flow_lir_type_of(m->f, value);
    return is_number(type)
               ? lir_select(m->f, lir_test(value, EQUAL, value), value, lir_number(m->f, type, 42))
               : value;
}

/* Sometimes two side by side too. */
static void scatter(maker *m, flow_lir_type type) {
    flow_lir_op op = at_four_places(m, FLOW_LIR_SCATTER, 3 * INPUTS);
    bool pairs = roll(&m->state, 2);
    for (size_t i = 0; pairs && i < FLOW_LIR_LANES; i++)
        op.in[i] =
            lir_address(m->f, lir_at(m->memory, 8 * (3 * INPUTS + (size_t)2 * roll(&m->state, 8))));
    flow_reg second = plain(m, any(m, type));
    op.in[FLOW_LIR_LANES] = plain(m, any(m, type));
    flow_lir_add(m->f, op);
    op.offset += 8;
    op.in[FLOW_LIR_LANES] = second;
    if (pairs) flow_lir_add(m->f, op);
}

static flow_lir_test test(maker *m, bool vector) {
    flow_lir_type type = roll(&m->state, 3) + (vector ? FLOW_LIR_INTS : 0);
    unsigned condition =
        roll(&m->state, type < FLOW_LIR_NUMBER ? 6 : 3) | roll(&m->state, 2) * FLOW_LIR_NOT;
    flow_reg a = any(m, type);
    return (flow_lir_test){a, condition, any(m, type)};
}

static flow_reg operation(maker *m, flow_lir_type type) {
    static const char *const codes[] = {"+-*<>&|^~LRA", "+-*<>&|^~LRA", "+-*/<>qfc", "+-*<>&|^LRA",
                                        "+-&|^~LR",     "+-*/<>qfc",    "&|^~"};
    const char *all = "+-*/<>&|^~LRAqfc";
    flow_lir_code code =
        FLOW_LIR_ADD +
        (strchr(all, codes[type][roll(&m->state, (uint32_t)strlen(codes[type]))]) - all);
    flow_reg a = any(m, type);
    if (code >= FLOW_LIR_SQRT) return lir_operate(m->f, code, a, 0);
    return lir_operate(m->f, code, a,
                       code >= FLOW_LIR_SHL ? flow_lir_constant(m->f, type, roll(&m->state, 32))
                                            : any(m, type));
}

static flow_reg conversion(maker *m, flow_lir_type type) {
    flow_lir *f = m->f;
    bool vector = flow_lir_is_vector(type);
    if (type == FLOW_LIR_MASK || (type == FLOW_LIR_INT && roll(&m->state, 2)))
        return lir_compare(f, test(m, vector));
    if (type == FLOW_LIR_NUMBERS && roll(&m->state, 2))
        return lir_convert(f, type, any(m, FLOW_LIR_INTS));
    if (vector && roll(&m->state, 2)) return lir_copy(f, type, any(m, type - FLOW_LIR_INTS));
    if (vector) {
        flow_lir_op pack = {.code = FLOW_LIR_PACK};
        for (size_t i = 0; i < FLOW_LIR_LANES; i++) pack.in[i] = any(m, type - FLOW_LIR_INTS);
        return flow_lir_define(f, type, pack);
    }
    if (m->types > FLOW_LIR_INTS && !roll(&m->state, 3)) {
        flow_reg lanes = any(m, type + FLOW_LIR_INTS);
        return flow_lir_define(
            f, type,
            (flow_lir_op){FLOW_LIR_LANE, .in = {lanes}, .offset = (int32_t)roll(&m->state, 4)});
    }
    if (type == FLOW_LIR_NUMBER) return lir_convert(f, type, any(m, roll(&m->state, 2)));
    if (roll(&m->state, 2)) return lir_copy(f, type, any(m, FLOW_LIR_WORD - type));
    if (!roll(&m->state, 3)) return lir_do(f, LOWEST, lir_by(f, OR, any(m, type), 1U << 31), 0);
    if (type == FLOW_LIR_WORD && roll(&m->state, 2))
        return lir_copy(f, type, plain(m, any(m, FLOW_LIR_NUMBER)));
    flow_reg bounded =
        lir_do(f, MAX, any(m, FLOW_LIR_NUMBER), lir_number(f, FLOW_LIR_NUMBER, -1e9));
    return lir_convert(f, type, lir_do(f, MIN, bounded, lir_number(f, FLOW_LIR_NUMBER, 1e9)));
}

static flow_reg value(maker *m, flow_lir_type type) {
    uint32_t kind = roll(&m->state, 9);
    if (kind < 4) return operation(m, type);
    if (kind < 6) return conversion(m, type);
    if (kind == 6) return load(m, type);
    if (kind == 7 && type == FLOW_LIR_WORD) {
        flow_lir_op call = {FLOW_LIR_CALL, .in = {flow_lir_import(m->f, m->helper)}};
        for (size_t i = 1; i <= FLOW_LIR_MOST_ARGUMENTS; i++)
            call.in[i] = any(m, roll(&m->state, 2));
        return flow_lir_define(m->f, type, call);
    }
    flow_lir_test condition = test(m, flow_lir_is_vector(type));
    flow_reg yes = any(m, type);
    return lir_select(m->f, condition, yes, any(m, type));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void block(maker *m, uint32_t depth) {
    flow_lir *f = m->f;
    for (uint32_t left = 2 + roll(&m->state, 14); left; left--) {
        flow_lir_type type = roll(&m->state, m->types);
        uint32_t kind = roll(&m->state, depth < 3 ? 16 : 13);
        flow_label label = flow_lir_label(f);
        if (kind < 11) {
            flow_reg made = value(m, type), kept = m->kept[type][roll(&m->state, m->width)];
            if (roll(&m->state, 2) && !f->failed)
                f->ops.items[f->ops.count - 1].d = kept;
            else
                lir_move(f, kept, made);
        } else if (kind == 11 && type <= FLOW_LIR_WORD) {
            lir_increase(f, size_of(type), place(m, 3 * INPUTS),
                         ((int32_t)roll(&m->state, 401) - 200) * (roll(&m->state, 2) ? 1 : 65537));
        } else if (kind == 11 && is_wide_vector(type)) {
            scatter(m, type);
        } else if (kind < 13) {
            flow_reg stored = plain(m, any(m, type));
            lir_store(f, type == FLOW_LIR_INT ? (size_t)1 << roll(&m->state, 4) : size_of(type),
                      place(m, 3 * INPUTS), stored);
        } else if (kind == 13) {
            flow_reg turns = lir_copy(f, FLOW_LIR_INT, lir_int(f, 1 + roll(&m->state, 3)));
            lir_place(f, label);
            block(m, depth + 1);
            lir_update(f, SUB, turns, lir_int(f, 1));
            lir_branch(f, lir_any(turns), label);
        } else {
            lir_branch(f, type == FLOW_LIR_MASK ? lir_any(any(m, type)) : test(m, false), label);
            if (kind == 14) lir_cold(f, label);
            block(m, depth + 1);
            kind == 14 ? lir_rejoin(f) : lir_place(f, label);
        }
    }
}

/* Few variables stay in registers, and many spill. */
void lir_program_make(flow_lir *f, uint32_t seed, uintptr_t helper) {
    maker m = {.f = f, .state = seed, .helper = helper};
    m.width = 1 + roll(&m.state, KEPT);
    m.types = roll(&m.state, 2) ? TYPES : FLOW_LIR_INTS;
    flow_lir_begin(f, 5, 3);
    m.memory = lir_argument(f, FLOW_LIR_WORD, 0);
    flow_reg given[] = {lir_argument(f, FLOW_LIR_INT, 1), lir_argument(f, FLOW_LIR_WORD, 2),
                        lir_argument(f, FLOW_LIR_INT, 4)};
    flow_reg own = flow_lir_frame(f, 16);
    lir_store(f, 8, lir_at(own, 8), given[2]);
    for (flow_lir_type type = 0; type < m.types; type++)
        for (size_t i = 0; i < m.width; i++)
            m.kept[type][i] =
                !i && type <= FLOW_LIR_WORD
                    ? given[type]
                    : lir_load(f, type, size_of(type),
                               lir_at(m.memory, 8 * (i + (is_number(type)         ? 0
                                                          : type == FLOW_LIR_MASK ? 2 * INPUTS
                                                                                  : INPUTS))));
    for (int i = 0; i < 4; i++) block(&m, 0);
    for (flow_lir_type type = 0; type < m.types; type++)
        for (size_t i = 0; i < m.width && i < 8; i++)
            lir_store(f, size_of(type), lir_at(m.memory, 8 * (4 * INPUTS + 32 * type + 4 * i)),
                      plain(&m, m.kept[type][i]));
    lir_return(f, lir_do(f, ADD, m.kept[FLOW_LIR_WORD][0],
                         lir_load_word(f, lir_at(lir_copy(f, FLOW_LIR_WORD, own), 8))));
}

/* ---- The evaluator -------------------------------------------------------------------------- */

typedef union lane {
    uint64_t bits;
    double number;
} lane;

typedef lane lanes[FLOW_LIR_LANES];

static bool is_int(flow_lir_type type) { return type == FLOW_LIR_INT || type == FLOW_LIR_INTS; }
static int64_t signed_value(flow_lir_type type, lane x) {
    return is_int(type) ? (int32_t)x.bits : (int64_t)x.bits;
}

static bool holds(unsigned condition, flow_lir_type type, lane a, lane b) {
    bool on_numbers[] = {a.number == b.number, a.number < b.number, a.number <= b.number};
    bool on_words[] = {a.bits == b.bits,
                       signed_value(type, a) < signed_value(type, b),
                       signed_value(type, a) <= signed_value(type, b),
                       a.bits < b.bits,
                       a.bits <= b.bits,
                       a.bits & b.bits};
    return (is_number(type) ? on_numbers : on_words)[condition % FLOW_LIR_NOT] !=
           (condition >= FLOW_LIR_NOT);
}

static lane operate(flow_lir_code code, flow_lir_type type, lane a, lane b) {
    if (code == FLOW_LIR_MIN) return holds(FLOW_LIR_LESS, type, a, b) ? a : b;
    if (code == FLOW_LIR_MAX) return holds(FLOW_LIR_LESS, type, b, a) ? a : b;
    double x = a.number, y = b.number;
    unsigned shift = b.bits & 63;
    double numbers[] = {
        [FLOW_LIR_ADD] = x + y, x - y, x * y, x / y, [FLOW_LIR_SQRT] = sqrt(x), floor(x), ceil(x)};
    uint64_t words[] = {[FLOW_LIR_ADD] = a.bits + b.bits,
                        a.bits - b.bits,
                        a.bits * b.bits,
                        [FLOW_LIR_AND] = a.bits & b.bits,
                        a.bits | b.bits,
                        a.bits ^ b.bits,
                        ~a.bits & b.bits,
                        a.bits << shift,
                        a.bits >> shift,
                        (uint64_t)(signed_value(type, a) >> shift),
                        [FLOW_LIR_LOWEST] = (uint64_t)__builtin_ctzll(a.bits | 1ULL << 63)};
    return is_number(type) ? (lane){.number = numbers[code]} : (lane){words[code]};
}

static lane evaluate_lane(const flow_lir *f, const flow_lir_op *op, lanes *regs, size_t i,
                          const uint64_t *arguments) {
    flow_lir_type type = flow_lir_type_of(f, op->d), from = flow_lir_type_of(f, op->in[0]);
    lane a = regs[op->in[0]][flow_lir_is_vector(from) ? i : 0], b = regs[op->in[1]][i],
         result = {0};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    char *at = (char *)(uintptr_t)(a.bits + regs[op->in[1]][0].bits * op->scale +
                                   (uint64_t)op->offset + i * op->size);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    char *own = (char *)(uintptr_t)(regs[op->in[i]][0].bits + (uint64_t)op->offset);
    switch (op->code) {
    case FLOW_LIR_GATHER: memcpy(&result, own, sizeof result); return result;
    case FLOW_LIR_SCATTER: memcpy(own, &regs[flow_lir_stored(op)][i], sizeof result); return result;
    case FLOW_LIR_ADDRESS: return (lane){(uintptr_t)at};
    case FLOW_LIR_ARGUMENT: return (lane){arguments[op->offset]};
    case FLOW_LIR_MOVE: return a;
    case FLOW_LIR_CONVERT:
        return is_number(type) ? (lane){.number = (double)signed_value(from, a)}
                               : (lane){(uint64_t)(int64_t)a.number};
    case FLOW_LIR_COMPARE:
        return (lane){holds(op->condition, from, a, b) ? type == FLOW_LIR_MASK ? UINT64_MAX : 1
                                                       : 0};
    case FLOW_LIR_SELECT: return regs[op->in[holds(op->condition, from, a, b) ? 2 : 3]][i];
    case FLOW_LIR_LANE: return regs[op->in[0]][op->offset];
    case FLOW_LIR_PACK: return regs[op->in[i]][0];
    case FLOW_LIR_LOAD:
        memcpy(&result, at, op->size);
        return type == FLOW_LIR_MASK ? (lane){0 - result.bits} : result;
    case FLOW_LIR_STORE:
        result.bits = regs[op->in[2]][i].bits &
                      (flow_lir_type_of(f, op->in[2]) == FLOW_LIR_MASK ? 1 : UINT64_MAX);
        memcpy(at, &result, op->size);
        return result;
    case FLOW_LIR_INCREASE:
        memcpy(&result, at, op->size);
        result.bits += regs[op->in[2]][i].bits;
        memcpy(at, &result, op->size);
        return result;
    case FLOW_LIR_CALL:
        return (lane){lir_program_helper(b.bits, regs[op->in[2]][0].bits, regs[op->in[3]][0].bits,
                                         regs[op->in[4]][0].bits, regs[op->in[5]][0].bits)};
    default: return operate(op->code, type, a, b);
    }
}

static bool takes_branch(const flow_lir *f, const flow_lir_op *op, lanes *regs) {
    flow_lir_type type = flow_lir_type_of(f, op->in[0]);
    lane a = regs[op->in[0]][0];
    if (type != FLOW_LIR_MASK) return holds(op->condition, type, a, regs[op->in[1]][0]);
    for (size_t i = 0; i < FLOW_LIR_LANES; i++) a.bits |= regs[op->in[0]][i].bits;
    return holds(op->condition, type, a, a);
}

uint64_t lir_program_evaluate(const flow_lir *f, const uint64_t arguments[5]) {
    uint64_t own[2];
    lanes *regs = calloc(f->regs.count, sizeof *regs);
    for (size_t reg = 0; reg < f->regs.count; reg++)
        for (size_t i = 0; i < FLOW_LIR_LANES; i++)
            regs[reg][i].bits = f->regs.items[reg].bits +
                                (f->regs.items[reg].source == FLOW_LIR_FRAME ? (uintptr_t)own : 0);
    const flow_lir_op *op = f->ops.items;
    for (; op->code != FLOW_LIR_RETURN; op++) {
        int32_t label = op->offset;
        if (op->code == FLOW_LIR_JUMP ||
            (op->code == FLOW_LIR_BRANCH && takes_branch(f, op, regs))) {
            for (op = f->ops.items; op->code != FLOW_LIR_LABEL || op->offset != label;) op++;
        } else if (op->code == FLOW_LIR_COLD) {
            for (int depth = 1; depth;
                 depth += (op->code == FLOW_LIR_COLD) - (op->code == FLOW_LIR_HOT))
                op++;
        } else if (op->d || flow_lir_stored(op) || op->code == FLOW_LIR_INCREASE) {
            flow_lir_type type =
                flow_lir_type_of(f, op->d ? op->d : op->in[op->code == FLOW_LIR_SCATTER ? 4 : 2]);
            lanes result = {{0}};
            for (size_t i = 0; i < (flow_lir_is_vector(type) ? FLOW_LIR_LANES : 1); i++)
                result[i].bits = evaluate_lane(f, op, regs, i, arguments).bits &
                                 (is_int(type) ? UINT32_MAX : UINT64_MAX);
            if (op->d) memcpy(regs[op->d], result, sizeof result);
        }
    }
    uint64_t result = regs[op->in[0]][0].bits;
    free(regs);
    return result;
}
