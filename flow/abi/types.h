/* What follows from FLOW_TYPES for the compiler, the verifier and the scene, which must agree on
 * what each type allows. */
#ifndef FLOW_ABI_TYPES_H
#define FLOW_ABI_TYPES_H

#include "abi/operations.h"
#include "flow/behaviour.h"

#define FLOW_ROW(code, name, phrase, word, words, machine, cell, ...)                              \
    _Static_assert((cell) == sizeof(flow_##machine), "the cell does not suit " name);              \
    _Static_assert((int)FLOW_##code <= FLOW_TYPE_COUNT, "FLOW_TYPE_COUNT leaves out " name);       \
    _Static_assert((words) <= FLOW_MAX_VALUE_WORDS, "FLOW_MAX_VALUE_WORDS is too few for " name);
FLOW_TYPES(FLOW_ROW)
#undef FLOW_ROW

/* Whether a number from a blob, a save or the host is a type's. */
static inline bool flow_is_type(uint32_t number) { return number - 1 < FLOW_TYPE_COUNT; }

static inline bool flow_type_adds(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, words, machine, cell, adds, most)                       \
    ((adds) && type == FLOW_##code) ||
    return FLOW_TYPES(FLOW_ROW) false;
#undef FLOW_ROW
}

/* An int or a number: it has an order, and converts to the other. */
static inline bool flow_type_is_scalar(flow_type type) {
    return flow_type_adds(type) && flow_type_words(type) == 1;
}

/* Whether a query can test a property of this type. */
static inline bool flow_type_is_testable(flow_type type) {
    return flow_is_type(type) && flow_type_words(type) == 1 && !flow_is_counted(type);
}

/* Whether an effect of this type can be combined in this way. */
static inline bool flow_type_combines(flow_type type, uint32_t combine) {
    switch (combine) {
    case FLOW_COMBINE_SUM: return flow_type_adds(type);
    case FLOW_COMBINE_MIN:
    case FLOW_COMBINE_MAX: return flow_type_is_scalar(type);
    case FLOW_COMBINE_AVERAGE: return flow_type_adds(type) && flow_holds_numbers(type);
    case FLOW_COMBINE_ANY: return type == FLOW_BOOL;
    default: return combine == FLOW_COMBINE_PRIORITY && !flow_is_counted(type);
    }
}

/* What takes a list or text without counting it: a register, the queue, or a record that outlasts
 * the call. */
typedef enum flow_sharing { FLOW_KEEP, FLOW_LEND, FLOW_CARRY, FLOW_SHARING_COUNT } flow_sharing;

/* The greatest bits that a word of a default value may have. */
static inline uint64_t flow_type_most(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, words, machine, cell, adds, most) [FLOW_##code] = (most),
    static const uint64_t limits[] = {FLOW_TYPES(FLOW_ROW)};
#undef FLOW_ROW
    return flow_is_type(type) ? limits[type] : 0;
}

/* What a declaration starts at: a quat of four zeros becomes 0, 0, 0, 1. */
static inline void flow_settle_default(flow_type type, flow_value *value) {
    if (type == FLOW_QUAT && !(value[0].bits | value[1].bits | value[2].bits | value[3].bits))
        value[3].number = 1;
}

/* The type that a list of so many numbers spells in a graph, or 0. */
static inline flow_type flow_vector_type(size_t count) {
    for (flow_type type = FLOW_BOOL; count > 1 && flow_is_type(type); type++)
        if (flow_holds_numbers(type) && flow_type_words(type) == count) return type;
    return 0;
}

#endif
