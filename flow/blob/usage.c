#include "blob/usage.h"

bool flow_next_use(const flow_instruction **at, flow_use *use) {
    while ((*at)->code != FLOW_OP_RETURN) {
        const flow_instruction *next = (*at)++;
        if (next->code == FLOW_OP_GOSUB)
            *use = (flow_use){.what = FLOW_USES_ROUTINE};
        else if (next->code == FLOW_OP_RANDOM)
            *use = (flow_use){.what = FLOW_USES_STREAM, .size = sizeof(uint32_t)};
        else if (flow_cell_used(next) != FLOW_NONE)
            *use = (flow_use){FLOW_USES_CELL, flow_cell_used(next),
                              (uint8_t)flow_machine_size(flow_kind_used(next)),
                              flow_code_stores(next->code)};
        else
            continue;
        return true;
    }
    return false;
}

/* No routine calls itself, so each open list has a SELECT of its own. */
uint32_t flow_most_lists(const flow_blob *blob) {
    uint32_t selects = 0;
    for (uint32_t i = 0; blob->queries.count && i < blob->instructions.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        selects += at->code == FLOW_OP_SERVICE && at->flags == FLOW_SERVICE_SELECT;
    }
    return selects < FLOW_MAX_LOOPS ? selects : FLOW_MAX_LOOPS;
}

bool flow_sends_event(const flow_blob *blob, uint32_t event) {
    for (uint32_t i = 0; i < blob->instructions.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        if (at->code == FLOW_OP_SERVICE && at->flags <= FLOW_SERVICE_UNSCHEDULE && at->d == event)
            return true;
    }
    return false;
}
