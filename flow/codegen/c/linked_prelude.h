/* What the C of a whole scene is written in. It carries this file. */
#ifndef FLOW_CODEGEN_C_LINKED_PRELUDE_H
#define FLOW_CODEGEN_C_LINKED_PRELUDE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint32_t lir_i;
typedef uint64_t lir_w;

#if defined(__GNUC__)
#define LIR_RARE(condition) __builtin_expect(condition, 0)
#define LIR_PREFETCH(address) __builtin_prefetch(LIR_AT(address))
#define LIR_INLINE static inline __attribute__((always_inline, unused))
#else
#define LIR_RARE(condition) (condition)
#define LIR_PREFETCH(address) (void)(address)
#define LIR_INLINE static inline
#endif
#if defined(__AVX2__) || defined(__BMI2__)
#define LIR_NEEDS_AVX2 1
#else
#define LIR_NEEDS_AVX2 0
#endif
#define LIR_AT(address) ((void *)(uintptr_t)(address)) /* NOLINT(performance-no-int-to-ptr) */

/* lir_load8(address), lir_store8(address, value), and so on for each size and for numbers. */
#define LIR_ACCESS(name, type)                                                                     \
    LIR_INLINE type lir_load##name(lir_w address) {                                                \
        type value;                                                                                \
        memcpy(&value, LIR_AT(address), sizeof value);                                             \
        return value;                                                                              \
    }                                                                                              \
    LIR_INLINE void lir_store##name(lir_w address, type value) {                                   \
        memcpy(LIR_AT(address), &value, sizeof value);                                             \
    }
LIR_ACCESS(1, uint8_t)
LIR_ACCESS(2, uint16_t)
LIR_ACCESS(4, uint32_t)
LIR_ACCESS(8, uint64_t)
LIR_ACCESS(_n, double)

LIR_INLINE lir_w lir_bits(double number) { return lir_load8((uintptr_t)&number); }
LIR_INLINE double lir_real(lir_w bits) { return lir_load_n((uintptr_t)&bits); }

LIR_INLINE lir_w lir_lowest(lir_w word) {
#if defined(__GNUC__)
    return (lir_w)__builtin_ctzll(word);
#else
    lir_w place = 0;
    while (!(word >> place & 1)) place++;
    return place;
#endif
}

/* Conditions in game data are hard to predict, and C compilers would make branches of selects, and
 * of a minimum or maximum with a constant that they can see. */
#if defined(__GNUC__) && defined(__x86_64__)
#define LIR_HIDE(kind, x) __asm__("" : "+" #kind(x))
#else
#define LIR_HIDE(kind, x) (void)(x)
#endif

LIR_INLINE lir_w lir_pick(bool condition, lir_w yes, lir_w no) {
    lir_w mask = 0 - (lir_w)condition;
    LIR_HIDE(r, mask);
    return no ^ ((yes ^ no) & mask);
}

#if defined(__GNUC__) && defined(__AVX__)
/* In the vector unit, where the numbers are: a trip through a word would lengthen every chain. */
LIR_INLINE double lir_blend(double mask, double yes, double no) {
    double chosen;
    __asm__("vblendvpd %1, %2, %3, %0" : "=x"(chosen) : "x"(mask), "x"(yes), "x"(no));
    return chosen;
}
#define LIR_OF_TWO(name, instruction)                                                              \
    LIR_INLINE double lir_##name(double a, double b) {                                             \
        double result;                                                                             \
        __asm__(instruction " %2, %1, %0" : "=x"(result) : "x"(a), LIR_ANYWHERE(b));               \
        return result;                                                                             \
    }
/* Given the choice, Clang always takes memory. */
#if defined(__clang__)
#define LIR_ANYWHERE "x"
#else
#define LIR_ANYWHERE "xm"
#endif
#define LIR_MASK(name, operator) LIR_OF_TWO(mask_##name, "vcmp" #name "sd")
LIR_OF_TWO(min, "vminsd")
LIR_OF_TWO(max, "vmaxsd")
#else
LIR_INLINE double lir_blend(double mask, double yes, double no) {
    return lir_real(lir_bits(no) ^ ((lir_bits(yes) ^ lir_bits(no)) & lir_bits(mask)));
}
#define LIR_MASK(name, operator)                                                                   \
    LIR_INLINE double lir_mask_##name(double a, double b) { return lir_mask(a operator b); }
LIR_INLINE double lir_min(double a, double b) {
    LIR_HIDE(x, a);
    LIR_HIDE(x, b);
    return a < b ? a : b;
}
LIR_INLINE double lir_max(double a, double b) {
    LIR_HIDE(x, a);
    LIR_HIDE(x, b);
    return a > b ? a : b;
}
#endif
LIR_INLINE double lir_mask(bool condition) { return lir_real(lir_pick(condition, UINT64_MAX, 0)); }
LIR_MASK(eq, ==)
LIR_MASK(lt, <)
LIR_MASK(le, <=)

/* ---- Vectors: every type is held as four words ---------------------------------------------- */

/* On Windows gcc does not align the stack for them, unless it has -Wa,-muse-unaligned-vector-move.
 */
#if defined(__GNUC__) && (defined(__AVX2__) || defined(__aarch64__)) &&                            \
    (!defined(_WIN32) || defined(__clang__) || defined(FLOW_UNALIGNED_MOVES))
#define LIR_VECTORS 1
#define LIR_V(...) __VA_ARGS__
typedef int64_t lir_v __attribute__((vector_size(32)));
typedef double lir_vn __attribute__((vector_size(32)));
typedef uint32_t lir_vi __attribute__((vector_size(32)));
typedef int32_t lir_vs __attribute__((vector_size(32)));
typedef uint64_t lir_vw __attribute__((vector_size(32)));
typedef uint32_t lir_four_ints __attribute__((vector_size(16)));
typedef int32_t lir_four_signed __attribute__((vector_size(16)));
typedef uint8_t lir_four_bytes __attribute__((vector_size(4)));
LIR_ACCESS(_v8, lir_v)
LIR_ACCESS(_ints, lir_four_ints)
LIR_ACCESS(_bytes, lir_four_bytes)

LIR_INLINE lir_v lir_pack(lir_w a, lir_w b, lir_w c, lir_w d) {
    return (lir_v)(lir_vw){a, b, c, d};
}
LIR_INLINE lir_v lir_fill(lir_w bits) { return lir_pack(bits, bits, bits, bits); }
LIR_INLINE lir_v lir_gather(lir_w a, lir_w b, lir_w c, lir_w d, lir_w offset) {
    return (lir_v)(lir_vn){lir_load_n(a + offset), lir_load_n(b + offset), lir_load_n(c + offset),
                           lir_load_n(d + offset)};
}
LIR_INLINE void lir_scatter(lir_w a, lir_w b, lir_w c, lir_w d, lir_w offset, lir_v value) {
    lir_store_n(a + offset, ((lir_vn)value)[0]);
    lir_store_n(b + offset, ((lir_vn)value)[1]);
    lir_store_n(c + offset, ((lir_vn)value)[2]);
    lir_store_n(d + offset, ((lir_vn)value)[3]);
}
LIR_INLINE void lir_store_v4(lir_w address, lir_v value) {
    lir_store_ints(address, __builtin_convertvector(value, lir_four_ints));
}
LIR_INLINE lir_v lir_widen(lir_v ints) {
    return (lir_v) __builtin_convertvector(__builtin_convertvector(ints, lir_four_signed), lir_vn);
}
/* An Int's lane as a signed word that orders as it does. */
LIR_INLINE lir_v lir_rank(lir_v ints) { return ints ^ 0x80000000; }

#if defined(__AVX2__)
#define LIR_LANEWISE(name, builtin, ...)                                                           \
    LIR_INLINE lir_v lir_##name##_v(lir_v a) {                                                     \
        return (lir_v)__builtin_ia32_##builtin((lir_vn)a __VA_ARGS__);                             \
    }
#define LIR_COMMA ,
/* gcc widens and narrows these lane by lane. The product puts bit k of the four in byte k. */
LIR_INLINE lir_v lir_load_v4(lir_w address) {
    lir_v wide;
    __asm__("vpmovzxdq %1, %0" : "=x"(wide) : LIR_ANYWHERE(lir_load_ints(address)));
    return wide;
}
LIR_INLINE lir_v lir_load_v1(lir_w address) {
    lir_v wide;
    __asm__("vpmovzxbq %1, %0" : "=x"(wide) : "x"((lir_four_ints){lir_load4(address)}));
    return -wide;
}
LIR_INLINE void lir_store_v1(lir_w address, lir_v mask) {
    lir_store4(address, (lir_i)__builtin_ia32_movmskpd256((lir_vn)mask) * 0x00204081 & 0x01010101);
}
LIR_INLINE lir_v lir_pick_v(lir_v mask, lir_v yes, lir_v no) {
    return (lir_v)__builtin_ia32_blendvpd256((lir_vn)no, (lir_vn)yes, (lir_vn)mask);
}
LIR_INLINE bool lir_any_v(lir_v mask) { return __builtin_ia32_movmskpd256((lir_vn)mask); }
LIR_INLINE lir_v lir_min_v(lir_v a, lir_v b) {
    return (lir_v)__builtin_ia32_minpd256((lir_vn)a, (lir_vn)b);
}
LIR_INLINE lir_v lir_max_v(lir_v a, lir_v b) {
    return (lir_v)__builtin_ia32_maxpd256((lir_vn)a, (lir_vn)b);
}
#else
#define LIR_LANEWISE(name, ...)                                                                    \
    LIR_INLINE lir_v lir_##name##_v(lir_v a) {                                                     \
        lir_vn n = (lir_vn)a;                                                                      \
        return (lir_v)(lir_vn){name(n[0]), name(n[1]), name(n[2]), name(n[3])};                    \
    }
LIR_INLINE lir_v lir_load_v4(lir_w address) {
    return __builtin_convertvector(lir_load_ints(address), lir_v);
}
LIR_INLINE lir_v lir_load_v1(lir_w address) {
    return -__builtin_convertvector(lir_load_bytes(address), lir_v);
}
LIR_INLINE void lir_store_v1(lir_w address, lir_v mask) {
    lir_store_bytes(address, __builtin_convertvector(-mask, lir_four_bytes));
}
LIR_INLINE lir_v lir_pick_v(lir_v mask, lir_v yes, lir_v no) { return (mask & yes) | (~mask & no); }
LIR_INLINE bool lir_any_v(lir_v mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }
LIR_INLINE lir_v lir_min_v(lir_v a, lir_v b) {
    return lir_pick_v((lir_v)((lir_vn)a < (lir_vn)b), a, b);
}
LIR_INLINE lir_v lir_max_v(lir_v a, lir_v b) {
    return lir_pick_v((lir_v)((lir_vn)a > (lir_vn)b), a, b);
}
#endif
LIR_LANEWISE(sqrt, sqrtpd256, )
LIR_LANEWISE(floor, roundpd256, LIR_COMMA 9)
LIR_LANEWISE(ceil, roundpd256, LIR_COMMA 10)

#else
#define LIR_VECTORS 0
#define LIR_V(...)
#endif

#endif
