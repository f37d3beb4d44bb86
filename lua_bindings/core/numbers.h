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

#endif
