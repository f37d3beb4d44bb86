#include "scene/live/periods.h"

#include "scene/timers/timers.h"

/* NULL unless the register holds a constant. */
static const flow_value *constant_in(const flow_blob *blob, const flow_blob_body *body,
                                     uint32_t number) {
    return number - body->arguments < body->constants
               ? &flow_blob_registers(blob)[body->registers.first + number]
               : NULL;
}

static bool read_period(const flow_blob *blob, const flow_blob_body *body,
                        const flow_instruction *at, flow_period *period) {
    bool of_event = at->flags == FLOW_SERVICE_SCHEDULE;
    if (at->code != FLOW_OP_SERVICE || (!of_event && at->flags != FLOW_SERVICE_START)) return false;
    const uint32_t *operands = flow_blob_operands(blob) + at->a + of_event;
    const flow_value *units = constant_in(blob, body, operands[0]),
                     *repeats = constant_in(blob, body, operands[1]);
    if (repeats && !flow_read_B(*repeats)) return false;
    *period = (flow_period){of_event, at->d, FLOW_WIRED_PERIOD};
    if (units)
        period->units = units->bits < FLOW_SHORTEST_PERIOD ? FLOW_SHORTEST_PERIOD
                        : units->bits < FLOW_FOREVER       ? units->bits
                                                           : FLOW_FOREVER;
    return true;
}

bool flow_next_period(flow_periods *periods, flow_period *period) {
    const flow_blob *blob = periods->blob;
    for (; periods->routine < blob->routines.count; periods->routine++, periods->instruction = 0) {
        const flow_blob_body *body = &flow_blob_routines(blob)[periods->routine].bodies[FLOW_PLAIN];
        const flow_instruction *code = flow_blob_instructions(blob) + body->code.first;
        while (periods->instruction < body->code.count)
            if (read_period(blob, body, &code[periods->instruction++], period)) return true;
    }
    return false;
}
