#include "scene/lower/prefetch.h"

#include "scene/lower/cells.h"

enum { WORD = sizeof(flow_value), LINE = 64 };

typedef struct line {
    flow_address address;
    uint32_t stride; /* from one row to the next */
} line;

/* Those of the record and of the first few columns that the routine uses. Returns how many. */
static uint32_t lines_of_row(flow_lowering *l, const flow_ir *ir, flow_reg row, line *lines) {
    enum { MOST_COLUMNS = FLOW_MOST_PREFETCHES - 3 };
    uint32_t low = UINT32_MAX, high = 0, first = FLOW_NONE, columns[MOST_COLUMNS], count = 0;
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
        uint32_t cell = flow_cell_touched(l, op), i = 0;
        if (cell == FLOW_NONE) continue;
        const flow_column *column = flow_column_of_cell(l, cell);
        while (i < count && columns[i] != cell) i++;
        if (!column->in_record && i == count && count < MOST_COLUMNS) {
            lines[count] = (line){flow_cell_address(l, cell, row), column->size};
            columns[count++] = cell;
        }
        if (column->in_record && column->offset < low) low = column->offset, first = cell;
        if (column->in_record && column->offset > high) high = column->offset;
    }
    if (first == FLOW_NONE) return count;
    uint32_t size = l->attachment->table->record_size;
    flow_address record = flow_cell_address(l, first, row);
    lines[count++] = (line){record, size};
    if (LINE % size && high - low > LINE / 8)
        lines[count++] = (line){lir_past(record, high - low < LINE ? high - low : LINE), size};
    return count;
}

void flow_prefetch_row(flow_lowering *l, const flow_ir *ir, flow_reg row) {
    line lines[FLOW_MOST_PREFETCHES];
    for (uint32_t i = 0, count = lines_of_row(l, ir, row, lines); i < count; i++)
        lir_prefetch(l->f, lines[i].address);
}

void flow_prefetch_in_order(flow_lowering *l, const flow_ir *ir, flow_address handle) {
    flow_prefetch_row(l, ir,
                      flow_row_in_order(l->f, flow_own_table(l), lir_load_word(l->f, handle)));
}

/* The routine's first FETCH of an argument, or NULL. That is the record's word `in[0] + 1`. */
static const flow_op *first_remote(const flow_ir *ir) {
    for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++)
        if (flow_is_fetch(op) && flow_defined_by(ir, op->in[0], FLOW_IR_ARGUMENT)) return op;
    return NULL;
}

flow_prefetches flow_plan_prefetches(flow_lowering *l, const flow_ir *ir) {
    flow_lir *f = l->f;
    line lines[FLOW_MOST_PREFETCHES];
    flow_reg row_of_zero = flow_row_in_order(f, flow_own_table(l), lir_word(f, 0));
    flow_prefetches plan = {.count = lines_of_row(l, ir, row_of_zero, lines)};
    for (uint32_t i = 0; i < plan.count; i++) {
        plan.lines[i].origin = lir_address(f, lines[i].address);
        plan.lines[i].stride = lir_word(f, lines[i].stride);
        plan.lines[i].word = 1;
    }
    const flow_op *op = first_remote(ir);
    flow_reg owner = op ? flow_guessed_owner(l, flow_property_fetched(l, op)) : 0;
    if (!owner) {
        plan.slot_word = op ? op->in[0] + 1 : 0;
        return plan;
    }
    size_t part = flow_slot_word(op->index);
    row_of_zero =
        flow_row_in_order(f, lir_get(f, owner, struct flow_first_owner, table), lir_word(f, 0));
    plan.lines[plan.count].origin =
        lir_address(f, flow_shared_address(f, owner, part, row_of_zero, 0));
    plan.lines[plan.count].stride =
        lir_load_word(f, lir_past(lir_member(owner, flow_prefab_cells, words[0].stride),
                                  (ptrdiff_t)(part * sizeof(flow_cells))));
    plan.lines[plan.count++].word = op->in[0] + 1;
    return plan;
}

static void prefetch_slot(flow_lowering *l, flow_address record, size_t word) {
    flow_reg index = lir_load(l->f, FLOW_LIR_INT, 4, lir_past(record, (ptrdiff_t)(word * WORD)));
    lir_prefetch(l->f, flow_slot_at(l, index));
}

void flow_prefetch_record(flow_lowering *l, const flow_prefetches *plan, flow_address record) {
    flow_lir *f = l->f;
    for (uint32_t i = 0; i < plan->count; i++) {
        flow_reg at = lir_load_word(f, lir_past(record, (ptrdiff_t)plan->lines[i].word * WORD));
        lir_update(f, MUL, at, plan->lines[i].stride);
        lir_update(f, ADD, at, plan->lines[i].origin);
        lir_prefetch(f, lir_at(at, 0));
    }
    if (plan->slot_word) prefetch_slot(l, record, plan->slot_word);
}

/* The row of whatever handle lies there. */
static flow_reg guess_row(flow_lowering *l, flow_address record, size_t word) {
    flow_lir *f = l->f;
    flow_reg index = lir_load(f, FLOW_LIR_INT, 4, lir_past(record, (ptrdiff_t)(word * WORD)));
    index = lir_select(f, lir_test(index, BELOW, lir_get(f, l->world, flow_world, slot_count)),
                       index, lir_int(f, 0));
    return lir_load(f, FLOW_LIR_INT, 4, lir_past(flow_slot_at(l, index), offsetof(flow_slot, row)));
}

void flow_prefetch_scattered(flow_lowering *l, const flow_ir *ir, flow_address far,
                             flow_address near) {
    prefetch_slot(l, far, 1);
    flow_prefetch_row(l, ir, guess_row(l, near, 1));
    const flow_op *op = first_remote(ir);
    if (!op) return;
    prefetch_slot(l, far, op->in[0] + 1);
    flow_reg owner = flow_guessed_owner(l, flow_property_fetched(l, op));
    if (owner)
        lir_prefetch(l->f, flow_shared_address(l->f, owner, flow_slot_word(op->index),
                                               guess_row(l, near, op->in[0] + 1), 0));
}
