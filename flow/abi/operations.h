/* The scalar operations that nodes are made of. Each has one row and one function here, and the
 * constant folder, the verifier and all three executors come from those. Generated C carries this
 * file, so it needs nothing but flow/value.h and the C library. */
#ifndef FLOW_ABI_OPERATIONS_H
#define FLOW_ABI_OPERATIONS_H

#include "flow/value.h"

#include <float.h>
#include <math.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||           \
    (defined(__GCC_IEC_559) && !__GCC_IEC_559) || defined(_M_FP_FAST)
#error "Flow needs IEEE 754 arithmetic: compile it without -ffast-math, -Ofast or their parts"
#elif defined(FLT_EVAL_METHOD) && (FLT_EVAL_METHOD == 2 || FLT_EVAL_METHOD < 0)
#error "Flow needs doubles without excess precision: compile it with -msse2 -mfpmath=sse"
#endif

/* mingw-w64's square root rounds twice. Only code that is optimised and keeps no errno is sure not
 * to call it. */
#if defined(__MINGW32__) && defined(__x86_64__) &&                                                 \
    !(defined(__OPTIMIZE__) && defined(__NO_MATH_ERRNO__))
static inline double flow_exact_sqrt(double a) {
    __asm__("sqrtsd %0, %0" : "+x"(a));
    return a;
}
#define sqrt(a) flow_exact_sqrt(a)
#endif

/* What a register or a column holds: a Bool, an Int, a Number, or a Word (an entity, a name or a
 * clock reading). O marks an operand that an operation does not have. */
typedef enum flow_machine_type {
    FLOW_KIND_O,
    FLOW_KIND_B,
    FLOW_KIND_I,
    FLOW_KIND_N,
    FLOW_KIND_W
} flow_machine_type;
typedef bool flow_B;
typedef int32_t flow_I;
typedef double flow_N;
typedef uint64_t flow_W;

static inline flow_machine_type flow_machine_type_of(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, words, machine, ...)                                    \
    type == FLOW_##code ? FLOW_KIND_##machine:
    return FLOW_TYPES(FLOW_ROW) FLOW_KIND_W;
#undef FLOW_ROW
}

/* Words are written whole. A reader ignores the bits that its kind does not use, which a host may
 * have left unset. Flow runs on little-endian machines only. */
static inline flow_B flow_read_B(flow_value v) { return v.bits & 1; }
static inline flow_I flow_read_I(flow_value v) { return (int32_t)(uint32_t)v.bits; }
static inline flow_N flow_read_N(flow_value v) { return v.number; }
static inline flow_W flow_read_W(flow_value v) { return v.bits; }
static inline flow_value flow_word_B(flow_B x) { return (flow_value){.bits = x}; }
static inline flow_value flow_word_I(flow_I x) { return (flow_value){.bits = (uint32_t)x}; }
static inline flow_value flow_word_N(flow_N x) { return (flow_value){.number = x}; }
static inline flow_value flow_word_W(flow_W x) { return (flow_value){.bits = x}; }

/* X(CODE, function, result, a, b, c, cost). The cost is a rough count of cycles: it decides what is
 * worth computing on both sides of a branch. */
/* clang-format off */
#define FLOW_OPERATIONS(X) \
    X(ADD_N,    flow_add_n,    N, N, N, O, 1)  \
    X(SUB_N,    flow_sub_n,    N, N, N, O, 1)  \
    X(MUL_N,    flow_mul_n,    N, N, N, O, 1)  \
    X(DIV_N,    flow_div_n,    N, N, N, O, 4)  \
    X(MOD_N,    flow_mod_n,    N, N, N, O, 40) \
    X(POW_N,    flow_pow_n,    N, N, N, O, 40) \
    X(MIN_N,    flow_min_n,    N, N, N, O, 1)  \
    X(MAX_N,    flow_max_n,    N, N, N, O, 1)  \
    X(NEG_N,    flow_neg_n,    N, N, O, O, 1)  \
    X(ABS_N,    flow_abs_n,    N, N, O, O, 1)  \
    X(FLOOR_N,  flow_floor_n,  N, N, O, O, 2)  \
    X(CEIL_N,   flow_ceil_n,   N, N, O, O, 2)  \
    X(ROUND_N,  flow_round_n,  N, N, O, O, 4)  \
    X(SQRT_N,   flow_sqrt_n,   N, N, O, O, 6)  \
    X(SIN_N,    flow_sin_n,    N, N, O, O, 40) \
    X(COS_N,    flow_cos_n,    N, N, O, O, 40) \
    X(TAN_N,    flow_tan_n,    N, N, O, O, 40) \
    X(ASIN_N,   flow_asin_n,   N, N, O, O, 40) \
    X(ACOS_N,   flow_acos_n,   N, N, O, O, 40) \
    X(ATAN2_N,  flow_atan2_n,  N, N, N, O, 40) \
    X(EXP_N,    flow_exp_n,    N, N, O, O, 40) \
    X(LN_N,     flow_ln_n,     N, N, O, O, 40) \
    X(LOG2_N,   flow_log2_n,   N, N, O, O, 40) \
    X(LOG10_N,  flow_log10_n,  N, N, O, O, 40) \
    X(ATAN_N,   flow_atan_n,   N, N, O, O, 40) \
    X(SINH_N,   flow_sinh_n,   N, N, O, O, 40) \
    X(COSH_N,   flow_cosh_n,   N, N, O, O, 40) \
    X(TANH_N,   flow_tanh_n,   N, N, O, O, 40) \
    X(ASINH_N,  flow_asinh_n,  N, N, O, O, 40) \
    X(ACOSH_N,  flow_acosh_n,  N, N, O, O, 40) \
    X(ATANH_N,  flow_atanh_n,  N, N, O, O, 40) \
    X(EQ_N,     flow_eq_n,     B, N, N, O, 1)  \
    X(NE_N,     flow_ne_n,     B, N, N, O, 1)  \
    X(LT_N,     flow_lt_n,     B, N, N, O, 1)  \
    X(LE_N,     flow_le_n,     B, N, N, O, 1)  \
    X(DIFFER_N, flow_differ_n, B, N, N, O, 2)  \
    X(SELECT_N, flow_select_n, N, B, N, N, 1)  \
    X(ADD_I,    flow_add_i,    I, I, I, O, 1)  \
    X(SUB_I,    flow_sub_i,    I, I, I, O, 1)  \
    X(MUL_I,    flow_mul_i,    I, I, I, O, 1)  \
    X(DIV_I,    flow_div_i,    I, I, I, O, 10) \
    X(MOD_I,    flow_mod_i,    I, I, I, O, 10) \
    X(MIN_I,    flow_min_i,    I, I, I, O, 1)  \
    X(MAX_I,    flow_max_i,    I, I, I, O, 1)  \
    X(AND_I,    flow_and_i,    I, I, I, O, 1)  \
    X(OR_I,     flow_or_i,     I, I, I, O, 1)  \
    X(XOR_I,    flow_xor_i,    I, I, I, O, 1)  \
    X(SHIFT_I,  flow_shift_i,  I, I, I, O, 2)  \
    X(CLEAR_I,  flow_clear_i,  I, I, I, O, 20) \
    X(EQ_I,     flow_eq_i,     B, I, I, O, 1)  \
    X(NE_I,     flow_ne_i,     B, I, I, O, 1)  \
    X(LT_I,     flow_lt_i,     B, I, I, O, 1)  \
    X(LE_I,     flow_le_i,     B, I, I, O, 1)  \
    X(SELECT_I, flow_select_i, I, B, I, I, 1)  \
    X(WIDEN,    flow_widen,    N, I, O, O, 1)  \
    X(TO_INT,   flow_to_int,   I, N, O, O, 3)  \
    X(AND_B,    flow_and_b,    B, B, B, O, 1)  \
    X(OR_B,     flow_or_b,     B, B, B, O, 1)  \
    X(NE_B,     flow_ne_b,     B, B, B, O, 1)  \
    X(NOT_B,    flow_not_b,    B, B, O, O, 1)  \
    X(SELECT_B, flow_select_b, B, B, B, B, 1)  \
    X(ADD_W,    flow_add_w,    W, W, W, O, 1)  \
    X(EQ_W,     flow_eq_w,     B, W, W, O, 1)  \
    X(NE_W,     flow_ne_w,     B, W, W, O, 1)  \
    X(LE_W,     flow_le_w,     B, W, W, O, 1)  \
    X(SELECT_W, flow_select_w, W, B, W, W, 1)  \
    X(UNITS,    flow_units,    W, N, O, O, 6)  \
    X(SECONDS,  flow_seconds,  N, W, O, O, 6)  \
    X(SINCE,    flow_since,    N, W, W, O, 6)  \
    X(LENGTH,   flow_length_of, I, W, O, O, 1) \
    X(ADD_MUL_N, flow_add_mul_n, N, N, N, N, 2) \
    X(SUB_MUL_N, flow_sub_mul_n, N, N, N, N, 2) \
    X(LERP_N,    flow_lerp_n,    N, N, N, N, 3) \
    X(SNAP_N,    flow_snap_n,    N, N, N, N, 5) \
    X(SHARE_N,   flow_share_n,   N, N, N, O, 6)

/* FLOW_APPLY(function, b's kind, c's kind, a, b, c) calls it with the operands that it has. */
#define FLOW_IF_O(...)
#define FLOW_IF_B(...) __VA_ARGS__
#define FLOW_IF_I(...) __VA_ARGS__
#define FLOW_IF_N(...) __VA_ARGS__
#define FLOW_IF_W(...) __VA_ARGS__
#define FLOW_APPLY(function, B, C, a, b, c) function(a FLOW_IF_##B(, b) FLOW_IF_##C(, c))
/* clang-format on */

/* Hides a number from the C compiler, which would otherwise work out sin, pow and the like itself,
 * more exactly than the C library does at run time. */
static inline double flow_opaque(double a) {
    volatile double hidden = a;
    return hidden;
}

static inline double flow_add_n(double a, double b) { return a + b; }
static inline double flow_sub_n(double a, double b) { return a - b; }
static inline double flow_mul_n(double a, double b) { return a * b; }
static inline double flow_div_n(double a, double b) { return a / b; }
/* As in Lua 5.4: the result has the divisor's sign. */
static inline double flow_mod_n(double a, double b) {
    double rest = fmod(a, b);
    return (rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest;
}
static inline double flow_pow_n(double a, double b) {
    return b == 2 ? a * a : pow(flow_opaque(a), flow_opaque(b));
}
static inline double flow_min_n(double a, double b) { return b < a ? b : a; }
static inline double flow_max_n(double a, double b) { return a < b ? b : a; }
static inline double flow_neg_n(double a) { return -a; }
static inline double flow_abs_n(double a) { return fabs(a); }
static inline double flow_floor_n(double a) { return floor(a); }
static inline double flow_ceil_n(double a) { return ceil(a); }
/* Halves go away from zero. mingw-w64's `round` takes the number just below 0.5 to 1. */
static inline double flow_round_n(double a) {
    double whole = floor(fabs(a));
    return copysign(whole + (fabs(a) - whole >= 0.5), a);
}
static inline double flow_sqrt_n(double a) { return sqrt(a); }
static inline double flow_sin_n(double a) { return sin(flow_opaque(a)); }
static inline double flow_cos_n(double a) { return cos(flow_opaque(a)); }
static inline double flow_tan_n(double a) { return tan(flow_opaque(a)); }
static inline double flow_asin_n(double a) { return asin(flow_opaque(a)); }
static inline double flow_acos_n(double a) { return acos(flow_opaque(a)); }
static inline double flow_atan2_n(double a, double b) { return atan2(flow_opaque(a), b); }
static inline double flow_exp_n(double a) { return exp(flow_opaque(a)); }
static inline double flow_ln_n(double a) { return log(flow_opaque(a)); }
static inline double flow_log2_n(double a) { return log2(flow_opaque(a)); }
static inline double flow_log10_n(double a) { return log10(flow_opaque(a)); }
static inline double flow_atan_n(double a) { return atan(flow_opaque(a)); }
static inline double flow_sinh_n(double a) { return sinh(flow_opaque(a)); }
static inline double flow_cosh_n(double a) { return cosh(flow_opaque(a)); }
static inline double flow_tanh_n(double a) { return tanh(flow_opaque(a)); }
static inline double flow_asinh_n(double a) { return asinh(flow_opaque(a)); }
static inline double flow_acosh_n(double a) { return acosh(flow_opaque(a)); }
static inline double flow_atanh_n(double a) { return atanh(flow_opaque(a)); }
static inline bool flow_eq_n(double a, double b) { return a == b; }
static inline bool flow_ne_n(double a, double b) { return a != b; }
static inline bool flow_lt_n(double a, double b) { return a < b; }
static inline bool flow_le_n(double a, double b) { return a <= b; }
/* Whether a store must be reported. The scene decides what a watcher hears of. */
static inline bool flow_differ_n(double a, double b) {
    return flow_word_N(a).bits != flow_word_N(b).bits;
}
static inline double flow_select_n(bool a, double b, double c) { return a ? b : c; }

static inline int32_t flow_add_i(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}
static inline int32_t flow_sub_i(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a - (uint32_t)b);
}
static inline int32_t flow_mul_i(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a * (uint32_t)b);
}
/* Rounds down. Dividing by 0 gives 0. */
static inline int32_t flow_div_i(int32_t a, int32_t b) {
    if (b == 0 || b == -1) return flow_mul_i(a, b);
    return a / b - (a % b != 0 && (a ^ b) < 0);
}
static inline int32_t flow_mod_i(int32_t a, int32_t b) {
    if (b == 0 || b == -1) return 0;
    int32_t rest = a % b;
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}
static inline int32_t flow_min_i(int32_t a, int32_t b) { return b < a ? b : a; }
static inline int32_t flow_max_i(int32_t a, int32_t b) { return a < b ? b : a; }
static inline int32_t flow_and_i(int32_t a, int32_t b) { return a & b; }
static inline int32_t flow_or_i(int32_t a, int32_t b) { return a | b; }
static inline int32_t flow_xor_i(int32_t a, int32_t b) { return a ^ b; }
/* To the left, or for a negative count to the right, filling with zeros. */
static inline int32_t flow_shift_i(int32_t a, int32_t b) {
    if (b <= -32 || b >= 32) return 0;
    return (int32_t)(b < 0 ? (uint32_t)a >> -b : (uint32_t)a << b);
}
/* Where a's clear bit number b is, both counted from 0; 32 if it has too few. */
static inline int32_t flow_clear_i(int32_t a, int32_t b) {
    int32_t place = 0;
    for (uint32_t seen = 0; place < 32; place++)
        if (!((uint32_t)a >> place & 1) && seen++ == (uint32_t)b) break;
    return place;
}
static inline bool flow_eq_i(int32_t a, int32_t b) { return a == b; }
static inline bool flow_ne_i(int32_t a, int32_t b) { return a != b; }
static inline bool flow_lt_i(int32_t a, int32_t b) { return a < b; }
static inline bool flow_le_i(int32_t a, int32_t b) { return a <= b; }
static inline int32_t flow_select_i(bool a, int32_t b, int32_t c) { return a ? b : c; }
static inline double flow_widen(int32_t a) { return a; }
/* Toward zero. NaN gives 0, and what is out of range the nearest int. */
static inline int32_t flow_to_int(double a) {
    double number = isnan(a) ? 0 : a;
    return (int32_t)flow_min_n(flow_max_n(number, INT32_MIN), INT32_MAX);
}

static inline bool flow_and_b(bool a, bool b) { return a & b; }
static inline bool flow_or_b(bool a, bool b) { return a | b; }
static inline bool flow_ne_b(bool a, bool b) { return a != b; }
static inline bool flow_not_b(bool a) { return !a; }
static inline bool flow_select_b(bool a, bool b, bool c) { return (a & b) | (!a & c); }

static inline uint64_t flow_add_w(uint64_t a, uint64_t b) { return a + b; }
static inline bool flow_eq_w(uint64_t a, uint64_t b) { return a == b; }
static inline bool flow_ne_w(uint64_t a, uint64_t b) { return a != b; }
/* For readings of the clock, which a time scale can move to before 0. */
static inline bool flow_le_w(uint64_t a, uint64_t b) { return (int64_t)a <= (int64_t)b; }
static inline uint64_t flow_select_w(bool a, uint64_t b, uint64_t c) { return a ? b : c; }

/* A handle of a list or text has its length in the low bits. */
enum { FLOW_LENGTH_MASK = (1 << 20) - 1 };
static inline int32_t flow_length_of(uint64_t a) { return (int32_t)(a & FLOW_LENGTH_MASK); }

/* The longest delay, which never ends: the clock stays below it (103 years). */
#define FLOW_FOREVER ((uint64_t)1 << 61)
#define FLOW_LONG_AGO (0 - FLOW_FOREVER)

/* Seconds as clock units, rounded. Negative and NaN give 0. */
static inline uint64_t flow_units(double a) {
    double units = a * FLOW_CLOCK_RATE + 0.5;
    return (uint64_t)(int64_t)flow_min_n(units > 0 ? units : 0, (double)FLOW_FOREVER);
}
static inline double flow_seconds(uint64_t a) { return (double)(int64_t)a / FLOW_CLOCK_RATE; }
static inline double flow_since(uint64_t a, uint64_t b) { return flow_seconds(a - b); }

/* Chains of the above, which the compiler joins last. */
static inline double flow_add_mul_n(double a, double b, double c) { return a + b * c; }
static inline double flow_sub_mul_n(double a, double b, double c) { return a - b * c; }
static inline double flow_lerp_n(double a, double b, double c) { return a + (b - a) * c; }
static inline double flow_snap_n(double a, double b, double c) { return floor(0.5 + a * b) * c; }
/* As `normalize` divides by a length. */
static inline double flow_share_n(double a, double b) { return flow_select_n(0 < b, a / b, 0); }

/* One draw from a random stream (Marsaglia's xorshift32), whose state is never 0. */
static inline double flow_draw(uint32_t *stream) {
    uint32_t x = *stream;
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    *stream = x;
    return x * (1.0 / 4294967296.0);
}

#endif
