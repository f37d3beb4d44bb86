/* Short ways to add instructions to a function. */
#ifndef FLOW_LIR_BUILD_H
#define FLOW_LIR_BUILD_H

#include "lir/lir.h"

#include <string.h>

static inline flow_reg lir_int(flow_lir *f, uint32_t x) {
    return flow_lir_constant(f, FLOW_LIR_INT, x);
}
static inline flow_reg lir_word(flow_lir *f, uint64_t x) {
    return flow_lir_constant(f, FLOW_LIR_WORD, x);
}
/* `type` is a Number or a vector of them. */
static inline flow_reg lir_number(flow_lir *f, flow_lir_type type, double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return flow_lir_constant(f, type, bits);
}
#define lir_import(f, pointer) flow_lir_import(f, (uintptr_t)(pointer))
/* For several uses in a row, each of which would load the import anew. */
#define lir_held(f, pointer) lir_copy(f, FLOW_LIR_WORD, lir_import(f, pointer))

static inline flow_reg lir_argument(flow_lir *f, flow_lir_type type, int32_t number) {
    return flow_lir_define(f, type, (flow_lir_op){FLOW_LIR_ARGUMENT, .offset = number});
}

/* d = a op b, where d has a's type; b may be none. */
#define lir_do(f, CODE, a, b) lir_operate(f, FLOW_LIR_##CODE, a, b)
static inline flow_reg lir_operate(flow_lir *f, flow_lir_code code, flow_reg a, flow_reg b) {
    return flow_lir_define(f, flow_lir_type_of(f, a), (flow_lir_op){(uint8_t)code, .in = {a, b}});
}
/* The same with a constant of a's type. */
#define lir_by(f, CODE, a, bits) lir_operate_by(f, FLOW_LIR_##CODE, a, bits)
static inline flow_reg lir_operate_by(flow_lir *f, flow_lir_code code, flow_reg a, uint64_t bits) {
    return lir_operate(f, code, a, flow_lir_constant(f, flow_lir_type_of(f, a), bits));
}
/* d = d op b */
#define lir_update(f, CODE, reg, b) lir_operate_on(f, FLOW_LIR_##CODE, reg, b)
static inline void lir_operate_on(flow_lir *f, flow_lir_code code, flow_reg d, flow_reg b) {
    flow_lir_add(f, (flow_lir_op){(uint8_t)code, .d = d, .in = {d, b}});
}

static inline void lir_move(flow_lir *f, flow_reg d, flow_reg a) {
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_MOVE, .d = d, .in = {a}});
}
/* A new register that a MOVE has set. */
static inline flow_reg lir_copy(flow_lir *f, flow_lir_type type, flow_reg a) {
    return flow_lir_define(f, type, (flow_lir_op){FLOW_LIR_MOVE, .in = {a}});
}
static inline flow_reg lir_convert(flow_lir *f, flow_lir_type type, flow_reg a) {
    return flow_lir_define(f, type, (flow_lir_op){FLOW_LIR_CONVERT, .in = {a}});
}

static inline flow_lir_test lir_not(flow_lir_test test) {
    test.condition ^= FLOW_LIR_NOT;
    return test;
}
#define lir_test(a, CONDITION, b) ((flow_lir_test){a, FLOW_LIR_##CONDITION, b})
/* Whether an Int or a Word is not 0, or a mask has any lane set. */
static inline flow_lir_test lir_any(flow_reg a) { return lir_test(a, ANY, a); }

static inline flow_lir_test lir_has_vectors(flow_lir *f) {
    return lir_any(flow_lir_define(f, FLOW_LIR_INT, (flow_lir_op){.code = FLOW_LIR_VECTORS}));
}

static inline flow_reg lir_compare(flow_lir *f, flow_lir_test test) {
    return flow_lir_define(
        f, flow_lir_is_vector(flow_lir_type_of(f, test.a)) ? FLOW_LIR_MASK : FLOW_LIR_INT,
        (flow_lir_op){FLOW_LIR_COMPARE, (uint8_t)test.condition, .in = {test.a, test.b}});
}
/* For vectors the test is a comparison, or lir_any() of a mask, or the opposite of either. */
static inline flow_reg lir_select(flow_lir *f, flow_lir_test test, flow_reg yes, flow_reg no) {
    if (flow_lir_is_vector(flow_lir_type_of(f, test.a)) && test.condition != FLOW_LIR_ANY) {
        if (test.condition == FLOW_LIR_NONE) return lir_select(f, lir_not(test), no, yes);
        test = lir_any(lir_compare(f, test));
    }
    return flow_lir_define(
        f, flow_lir_type_of(f, yes),
        (flow_lir_op){FLOW_LIR_SELECT, (uint8_t)test.condition, .in = {test.a, test.b, yes, no}});
}

static inline flow_address lir_at(flow_reg base, size_t offset) {
    return (flow_address){base, 0, 1, (int32_t)offset};
}
#define lir_member(base, type, member) lir_at(base, offsetof(type, member))
static inline flow_address lir_past(flow_address address, ptrdiff_t bytes) {
    address.offset += (int32_t)bytes;
    return address;
}
/* An Int or a Word times a Word. */
static inline flow_reg lir_times(flow_lir *f, flow_reg count, flow_reg size) {
    return flow_lir_define(f, FLOW_LIR_WORD, (flow_lir_op){FLOW_LIR_MUL, .in = {count, size}});
}
/* Item `index` of an array whose items have any size. */
static inline flow_address lir_item(flow_lir *f, flow_reg base, flow_reg index, size_t size) {
    if (size == 1 || size == 2 || size == 4 || size == 8)
        return (flow_address){base, index, (uint8_t)size, 0};
    size_t scale = size & (0 - size), rest = size / scale;
    if (scale > 8 || (rest != 3 && rest != 5 && rest != 9)) scale = 1;
    return (flow_address){base, lir_times(f, index, lir_word(f, size / scale)), (uint8_t)scale, 0};
}
static inline flow_lir_op lir_access(flow_lir_code code, flow_address at, size_t size,
                                     flow_reg value) {
    return (flow_lir_op){(uint8_t)code, 0, (uint8_t)size, at.scale, 0, {at.base, at.index, value},
                         at.offset};
}
static inline flow_reg lir_address(flow_lir *f, flow_address at) {
    if (!at.index && !at.offset) return at.base;
    return flow_lir_define(f, FLOW_LIR_WORD, lir_access(FLOW_LIR_ADDRESS, at, 0, 0));
}
static inline flow_reg lir_load(flow_lir *f, flow_lir_type type, size_t size, flow_address at) {
    return flow_lir_define(f, type, lir_access(FLOW_LIR_LOAD, at, size, 0));
}
static inline void lir_store(flow_lir *f, size_t size, flow_address at, flow_reg value) {
    flow_lir_add(f, lir_access(FLOW_LIR_STORE, at, size, value));
}
static inline flow_reg lir_load_word(flow_lir *f, flow_address at) {
    return lir_load(f, FLOW_LIR_WORD, 8, at);
}
/* Adds to the Int or the Word that lies there. */
static inline void lir_increase(flow_lir *f, size_t size, flow_address at, int32_t by) {
    flow_reg amount =
        flow_lir_constant(f, size == 8 ? FLOW_LIR_WORD : FLOW_LIR_INT, (uint64_t)(int64_t)by);
    flow_lir_add(f, lir_access(FLOW_LIR_INCREASE, at, size, amount));
}
static inline void lir_prefetch(flow_lir *f, flow_address at) {
    flow_lir_add(f, lir_access(FLOW_LIR_PREFETCH, at, 0, 0));
}

/* These read and write an integer or a pointer that is a member of a C struct. */
#define LIR_SIZE_OF(type, member) sizeof(((type *)0)->member)
#define lir_get(f, base, type, member)                                                             \
    lir_load(f, LIR_SIZE_OF(type, member) == 8 ? FLOW_LIR_WORD : FLOW_LIR_INT,                     \
             LIR_SIZE_OF(type, member), lir_member(base, type, member))
#define lir_set(f, base, type, member, value)                                                      \
    lir_store(f, LIR_SIZE_OF(type, member), lir_member(base, type, member), value)

static inline void lir_place(flow_lir *f, flow_label label) {
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_LABEL, .offset = (int32_t)label});
}
static inline void lir_jump(flow_lir *f, flow_label label) {
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_JUMP, .offset = (int32_t)label});
}
static inline void lir_branch(flow_lir *f, flow_lir_test test, flow_label label) {
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_BRANCH, (uint8_t)test.condition, .in = {test.a, test.b},
                                  .offset = (int32_t)label});
}

/* What follows, up to lir_rejoin(), runs only after a branch to `label`, and is kept out of the
 * way. */
static inline void lir_cold(flow_lir *f, flow_label label) {
    flow_lir_add(f, (flow_lir_op){.code = FLOW_LIR_COLD});
    lir_place(f, label);
}
/* Ends it with a jump to `label`. */
static inline void lir_leave_cold(flow_lir *f, flow_label label) {
    lir_jump(f, label);
    flow_lir_add(f, (flow_lir_op){.code = FLOW_LIR_HOT});
}
/* Ends it by going on where the hot path does. */
static inline void lir_rejoin(flow_lir *f) {
    flow_label next = flow_lir_label(f);
    lir_leave_cold(f, next);
    lir_place(f, next);
}

/* The first of the variadic registers is the function. */
#define lir_call(f, ...) flow_lir_add(f, (flow_lir_op){FLOW_LIR_CALL, .in = {__VA_ARGS__}})
#define lir_ask(f, type, ...)                                                                      \
    flow_lir_define(f, type, (flow_lir_op){FLOW_LIR_CALL, .in = {__VA_ARGS__}})
#define lir_ask_bool(f, ...)                                                                       \
    flow_lir_define(f, FLOW_LIR_INT, (flow_lir_op){FLOW_LIR_CALL, .size = 1, .in = {__VA_ARGS__}})
static inline void lir_return(flow_lir *f, flow_reg value) {
    flow_lir_add(f, (flow_lir_op){FLOW_LIR_RETURN, .in = {value}});
}

#endif
