#include "scene/events/route.h"

const flow_handler *flow_own_handler(const flow_table *table, uint32_t code) {
    uint32_t low = 0, high = table->handler_count;
    while (low < high) {
        const flow_handler *middle = &table->handlers[(low + high) / 2];
        if (middle->hearing == FLOW_HEARS_SELF && middle->code < code)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    if (low == table->handler_count) return NULL;
    const flow_handler *found = &table->handlers[low];
    return found->code == code && found->hearing == FLOW_HEARS_SELF ? found : NULL;
}
