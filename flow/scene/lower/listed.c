#include "scene/lower/listed.h"

#include "scene/lower/cells.h"

enum { WORD = sizeof(flow_value) };

void flow_reach_listed_records(flow_lowering *l) {
    flow_lir *f = l->f;
    flow_reg size = lir_word(f, l->attachment->table->record_size);
    flow_reg records = lir_get(f, l->context, flow_context, records);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        l->listed[lane].record = lir_do(f, ADD, lir_times(f, l->listed[lane].row, size), records);
}

void flow_take_listed_rows(flow_lowering *l, flow_reg at, flow_reg end) {
    flow_lir *f = l->f;
    flow_label last = flow_lir_label(f);
    l->listed->row = l->row;
    for (size_t lane = 1; lane < FLOW_LIR_LANES; lane++)
        l->listed[lane].row = lir_load(f, FLOW_LIR_INT, 4, lir_at(at, 4 * lane));
    lir_branch(f, lir_not(lir_test(l->listed[FLOW_LIR_LANES - 1].row, BELOW, end)), last);
    lir_cold(f, last);
    for (size_t lane = 1; lane < FLOW_LIR_LANES; lane++) {
        flow_reg row = l->listed[lane].row;
        lir_move(f, row, lir_select(f, lir_test(row, BELOW, end), row, l->row));
    }
    lir_rejoin(f);
    flow_reach_listed_records(l);
}

static void find_cell(flow_lowering *l, uint32_t cell, flow_address *lanes) {
    const flow_column *column = flow_column_of_cell(l, cell);
    flow_address first = column->in_record ? lir_at(0, 0) : flow_cell_address(l, cell, l->row);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        lanes[lane] = column->in_record
                          ? lir_at(l->listed[lane].record, column->offset)
                          : lir_item(l->f, first.base, l->listed[lane].row, column->size);
}

/* A GATHER or SCATTER, at addresses that have one offset. */
static flow_lir_op at_each(flow_lir *f, flow_lir_code code, const flow_address *lanes) {
    flow_lir_op op = {(uint8_t)code, .offset = lanes->offset};
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        op.in[lane] = lir_address(f, lir_past(lanes[lane], -op.offset));
    return op;
}

flow_reg flow_gather_words(flow_lowering *l, const flow_address *lanes, flow_machine_type kind) {
    flow_lir *f = l->f;
    if (flow_machine_size(kind) == WORD)
        return flow_lir_define(f, flow_lowered_type(l, kind), at_each(f, FLOW_LIR_GATHER, lanes));
    if (!lanes->index) {
        flow_reg words = flow_lir_define(f, FLOW_LIR_WORDS, at_each(f, FLOW_LIR_GATHER, lanes));
        if (kind == FLOW_KIND_I)
            return lir_copy(f, FLOW_LIR_INTS, lir_by(f, AND, words, UINT32_MAX));
        flow_reg one = flow_lir_constant(f, FLOW_LIR_WORDS, 1);
        return lir_compare(f, lir_test(lir_do(f, AND, words, one), EQUAL, one));
    }
    flow_reg values[FLOW_LIR_LANES];
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        values[lane] = flow_load_word(f, kind, lanes[lane]);
    return flow_pack_lanes(f, kind, values);
}

flow_reg flow_gather_cell(flow_lowering *l, uint32_t cell, flow_machine_type kind) {
    flow_address lanes[FLOW_LIR_LANES];
    find_cell(l, cell, lanes);
    return flow_gather_words(l, lanes, kind);
}

void flow_scatter_cell(flow_lowering *l, uint32_t cell, flow_reg value) {
    flow_address lanes[FLOW_LIR_LANES];
    find_cell(l, cell, lanes);
    size_t size = flow_column_of_cell(l, cell)->size;
    for (int32_t lane = 0; size < WORD && lane < FLOW_LIR_LANES; lane++)
        lir_store(l->f, size, lanes[lane], flow_lane_of(l->f, value, lane));
    if (size < WORD) return;
    flow_lir_op op = at_each(l->f, FLOW_LIR_SCATTER, lanes);
    op.in[FLOW_LIR_LANES] = value;
    flow_lir_add(l->f, op);
}

flow_reg flow_gather_self(flow_lowering *l) {
    flow_reg entities = lir_get(l->f, l->context, flow_context, entities);
    flow_address lanes[FLOW_LIR_LANES];
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        lanes[lane] = lir_item(l->f, entities, l->listed[lane].row, sizeof(flow_entity));
    return flow_gather_words(l, lanes, FLOW_KIND_W);
}
