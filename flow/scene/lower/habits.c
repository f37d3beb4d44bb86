#include "scene/lower/habits.h"

#include "scene/lower/cells.h"

bool flow_is_left_out(const flow_lowering *l, const flow_op *op) {
    if (op->flags != FLOW_SERVICE_CHANGED) return false;
    const flow_column *column =
        flow_column_of_cell(l, l->lifter->context.fields.items[op->index].cell);
    return !column->watched && !column->indexed;
}

static bool is_silent(const flow_op *op) {
    return op->flags == FLOW_SERVICE_START || op->flags == FLOW_SERVICE_POST ||
           op->flags == FLOW_SERVICE_REQUEST || op->flags == FLOW_SERVICE_CELL ||
           op->flags == FLOW_SERVICE_LITERAL || op->flags == FLOW_SERVICE_ITEM ||
           op->flags == FLOW_SERVICE_TICKING || op->flags == FLOW_SERVICE_ROW;
}

flow_habits flow_habits_within(const flow_lowering *l, const flow_ir *ir, uint32_t first,
                               uint32_t end) {
    flow_habits found = {0};
    for (const flow_op *op = ir->ops + first; op < ir->ops + end; op++) {
        bool serves = op->code == FLOW_OP_SERVICE && !flow_is_left_out(l, op) && !is_silent(op),
             calls = op->code == FLOW_OP_GOSUB || op->code == FLOW_OP_REPEAT,
             destroys = flow_is_service(op, FLOW_SERVICE_DESTROY);
        found.queues |= calls || serves;
        found.interrupts |= calls || (serves && op->flags != FLOW_SERVICE_SEND);
        found.moves |= flow_may_move(op);
        found.destroys |= destroys;
        found.destroys_others |= destroys && !flow_defined_by(ir, op->words[0], FLOW_OP_SELF);
        found.branches |= op->code == FLOW_OP_IF;
    }
    return found;
}
