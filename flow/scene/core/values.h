/* Copying, converting and comparing words. */
#ifndef FLOW_SCENE_CORE_VALUES_H
#define FLOW_SCENE_CORE_VALUES_H

#include "abi/types.h"
#include "base/attributes.h"
#include "blob/blob.h"

/* Most events have few words, which a call of memcpy or a vector loop would dwarf. Without a call,
 * its callers also save no registers. */
static inline void flow_copy_words(flow_value *to, const flow_value *from, uint32_t words) {
    for (size_t left = words; left; left--) {
        uint64_t word = from[left - 1].bits;
        FLOW_HIDE(word);
        to[left - 1].bits = word;
    }
}

static inline uint32_t flow_pins_words(flow_pins pins) {
    uint32_t words = 0;
    for (size_t i = 0; i < pins.count; i++) words += flow_type_words(pins.items[i].type);
    return words;
}

/* Whether any is a list or text. */
static inline bool flow_pins_are_counted(flow_pins pins) {
    for (size_t i = 0; i < pins.count; i++)
        if (flow_is_counted(pins.items[i].type)) return true;
    return false;
}

/* Changes a value to another type if that loses nothing. */
bool flow_convert(flow_value *value, flow_type from, flow_type to);

/* Fills `pins`, which has room for the span, and returns them. */
static inline flow_pins flow_pins_of(const flow_blob *blob, flow_span span, flow_pin *pins) {
    for (uint32_t i = 0; i < span.count; i++) {
        const flow_blob_pin *pin = &flow_blob_pins(blob)[span.first + i];
        pins[i] = (flow_pin){flow_blob_text(blob, pin->name), (flow_type)pin->type};
    }
    return (flow_pins){pins, span.count};
}

/* Without a branch, as it is asked of each candidate. */
static inline bool flow_compares(double a, flow_comparison comparison, double b) {
    enum { BELOW = 1 << 1, SAME = 1 << 2, ABOVE = 1 << 4, UNORDERED = 1 << 0 };
    static const uint8_t holds[] = {
        [FLOW_EQUAL] = SAME,    [FLOW_NOT_EQUAL] = BELOW | ABOVE | UNORDERED,
        [FLOW_LESS] = BELOW,    [FLOW_AT_MOST] = BELOW | SAME,
        [FLOW_GREATER] = ABOVE, [FLOW_AT_LEAST] = ABOVE | SAME};
    return holds[comparison] >> ((a < b) | ((a >= b) & (a <= b)) << 1 | (a > b) << 2) & 1;
}

/* A word with the bits that its type does not use cleared, as a column's cell reads. */
static inline uint64_t flow_clean_bits(flow_type type, flow_value value) {
    return type == FLOW_BOOL  ? value.bits & 1
           : type == FLOW_INT ? (uint32_t)value.bits
                              : value.bits;
}

static inline double flow_as_number(flow_type type, flow_value value) {
    return type == FLOW_INT ? flow_read_I(value) : value.number;
}

#endif
