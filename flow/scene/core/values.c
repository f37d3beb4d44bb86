#include "scene/core/values.h"

bool flow_convert(flow_value *value, flow_type from, flow_type to) {
    if (from == to) return true;
    if (from == FLOW_INT && to == FLOW_NUMBER) {
        *value = flow_word_N(flow_read_I(*value));
        return true;
    }
    if (from != FLOW_NUMBER || value->number != floor(value->number)) return false;
    if (to == FLOW_INT && value->number >= INT32_MIN && value->number <= INT32_MAX)
        *value = flow_word_I((int32_t)value->number);
    else if (to == FLOW_ENTITY && value->number >= 0 && value->number < 0x1p53)
        *value = flow_word_W((uint64_t)value->number);
    else
        return false;
    return true;
}
