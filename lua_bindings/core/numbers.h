/* Values as doubles, which is how LuaJIT reads them from C's memory and hands them to the FFI. */
#ifndef FLOW_LUA_CORE_NUMBERS_H
#define FLOW_LUA_CORE_NUMBERS_H

#include "core/binding.h"

#include <math.h>

/* LuaJIT would take a NaN with certain bits for a pointer. */
BINDING_INLINE double tame(double number) {
    return BINDING_LIKELY(number == number) ? number : NAN;
}

BINDING_INLINE double number_of_word(flow_type type, flow_value value) {
    if (flow_holds_numbers(type)) return tame(value.number);
    if (type == FLOW_INT) return value.integer;
    return type == FLOW_BOOL ? value.boolean : (double)(int64_t)value.bits;
}

/* A 0 ends `types`. The commonest are tried first. */
BINDING_INLINE void numbers_of_words(const uint8_t *types, const flow_value *words,
                                     double *numbers) {
    for (size_t i = 0; types[i]; i++) {
        if (BINDING_LIKELY(types[i] == FLOW_INT))
            numbers[i] = words[i].integer;
        else if (BINDING_LIKELY(types[i] == FLOW_NUMBER))
            numbers[i] = tame(words[i].number);
        else
            numbers[i] = number_of_word((flow_type)types[i], words[i]);
    }
}

/* The number must suit the type. */
BINDING_INLINE flow_value word_of_number(flow_type type, double number) {
    if (BINDING_LIKELY(flow_holds_numbers(type))) return (flow_value){.number = number};
    flow_value value = {0};
    if (type == FLOW_INT)
        value.integer = (int32_t)number;
    else if (type == FLOW_BOOL)
        value.boolean = number != 0;
    else
        value.bits = (uint64_t)(int64_t)number;
    return value;
}

#endif
