#include "scene/lower/cells.h"

#include "base/assert.h"
#include "scene/lower/listed.h"
#include "scene/storage/layout.h"

static uint32_t stream_cell(const flow_lowering *l) { return l->lifter->blob->cell_count; }

uint32_t flow_cell_touched(const flow_lowering *l, const flow_op *op) {
    if (op->code == FLOW_OP_RANDOM) return stream_cell(l);
    return flow_is_load(op) || flow_is_store(op) ? flow_cell_of_slot(l, op->index) : FLOW_NONE;
}

uint32_t flow_column_number(const flow_lowering *l, uint32_t cell) {
    return cell == stream_cell(l) ? FLOW_COLUMN_STREAM : l->attachment->cells[cell];
}

const flow_column *flow_column_of_cell(const flow_lowering *l, uint32_t cell) {
    return &l->attachment->table->columns[flow_column_number(l, cell)];
}

/* ---- The row's own -------------------------------------------------------------------------- */

static flow_reg record_of(flow_lowering *l, flow_reg row) {
    flow_reg record = lir_times(l->f, row, lir_word(l->f, l->attachment->table->record_size));
    lir_update(l->f, ADD, record, lir_get(l->f, l->context, flow_context, records));
    return record;
}

void flow_reach_record(flow_lowering *l) {
    if (!l->at_hand.record && l->attachment->table->record_size)
        l->at_hand.record = record_of(l, l->row);
}

flow_address flow_cell_address(flow_lowering *l, uint32_t cell, flow_reg row) {
    const flow_column *column = flow_column_of_cell(l, cell);
    flow_address cells = lir_at(l->context, cell == stream_cell(l) ? offsetof(flow_context, streams)
                                                                   : offsetof(flow_context, cells) +
                                                                         cell * sizeof(flow_cells));
    if (!column->in_record) {
        flow_reg base = l->bases && l->bases[cell]
                            ? l->bases[cell]
                            : lir_load_word(l->f, lir_past(cells, offsetof(flow_cells, base)));
        return lir_item(l->f, base, row, column->size);
    }
    if (row != l->row) return lir_at(record_of(l, row), column->offset);
    flow_reach_record(l);
    return lir_at(l->at_hand.record, column->offset);
}

static flow_machine_type kind_of_cell(const flow_lowering *l, uint32_t cell) {
    if (cell == stream_cell(l)) return FLOW_KIND_I;
    const flow_column *column = flow_column_of_cell(l, cell);
    while (!column->type) column--;
    return flow_machine_type_of((flow_type)column->type);
}

static void write_back(flow_lowering *l, flow_known_cell *known) {
    FLOW_ASSERT(!l->speculating);
    if (known->dirty && known->increase)
        lir_increase(l->f, sizeof(int32_t), flow_cell_address(l, known->cell, l->row),
                     known->increase);
    else if (known->dirty && l->listed->row)
        flow_scatter_cell(l, known->cell, known->value);
    else if (known->dirty)
        lir_store(l->f, flow_column_of_cell(l, known->cell)->size,
                  flow_cell_address(l, known->cell, l->row), known->value);
    known->dirty = false;
}

void flow_settle_cells(flow_lowering *l) {
    for (uint32_t i = 0; i < l->known_count; i++) write_back(l, &l->known[i]);
    l->known_count = 0;
}

void flow_hand_cells_to(flow_lowering *l, const flow_attachment *next, const flow_reg *used) {
    uint32_t kept = 0, count = next->graph->blob->cell_count;
    for (flow_known_cell *known = l->known; known < l->known + l->known_count; known++) {
        uint32_t cell = 0;
        while (cell < count && next->cells[cell] != flow_column_number(l, known->cell)) cell++;
        if (cell < count && used[cell])
            l->known[kept++] = (flow_known_cell){cell, known->value, .dirty = known->dirty};
        else
            write_back(l, known);
    }
    l->known_count = kept;
}

void flow_make_room_for_cells(flow_lowering *l, uint32_t count) {
    if (l->known_count + count > FLOW_MOST_KNOWN_CELLS) flow_settle_cells(l);
}

/* Two of a forged blob's cells may be one column. */
static flow_known_cell *find(flow_lowering *l, uint32_t cell) {
    for (flow_known_cell *known = l->known; known < l->known + l->known_count; known++)
        if (flow_column_number(l, known->cell) == flow_column_number(l, cell)) return known;
    flow_make_room_for_cells(l, 1);
    l->known[l->known_count] = (flow_known_cell){.cell = cell};
    return &l->known[l->known_count++];
}

flow_known_cell *flow_know_cell(flow_lowering *l, uint32_t cell) {
    flow_known_cell *known = find(l, cell);
    known->just_loaded |= !known->value;
    if (!known->value && l->listed->row)
        known->value = flow_gather_cell(l, cell, kind_of_cell(l, cell));
    if (!known->value)
        known->value =
            lir_load(l->f, flow_lowered_type(l, kind_of_cell(l, cell)),
                     flow_column_of_cell(l, cell)->size, flow_cell_address(l, cell, l->row));
    return known;
}

void flow_lower_store(flow_lowering *l, uint32_t cell, flow_reg value) {
    *find(l, cell) = (flow_known_cell){cell, value, .dirty = true};
}

void flow_lower_increase(flow_lowering *l, uint32_t cell, flow_reg value, flow_reg before,
                         int32_t by) {
    flow_known_cell *known = find(l, cell);
    bool adds = !l->vector && known->just_loaded && known->value == before;
    *known = (flow_known_cell){cell, value, true, .increase = adds ? by : 0};
}

void flow_forget_places(flow_lowering *l) {
    l->at_hand.record = l->at_hand.located_count = 0;
    l->moves++;
}

flow_reg flow_lower_self(flow_lowering *l) {
    if (l->self) return l->self;
    if (l->listed->row) return flow_gather_self(l);
    flow_reg entities = lir_get(l->f, l->context, flow_context, entities);
    return lir_load(l->f, flow_lowered_type(l, FLOW_KIND_W), sizeof(flow_entity),
                    lir_item(l->f, entities, l->row, sizeof(flow_entity)));
}

/* ---- Other entities' ------------------------------------------------------------------------ */

enum { MOST_GUESSES = 64 };

uint64_t flow_guess_owners(const flow_scene *scene, const flow_attachment *attachment) {
    uint64_t guesses = 0;
    for (uint32_t i = 0; i < attachment->graph->blob->remotes.count && i < MOST_GUESSES; i++)
        guesses |= (uint64_t)(scene->properties.items[attachment->remotes[i]].cells->count == 1)
                   << i;
    return guesses;
}

flow_reg flow_guessed_owner(flow_lowering *l, flow_property property) {
    for (uint32_t i = 0; i < l->lifter->blob->remotes.count && i < MOST_GUESSES; i++)
        if (l->attachment->remotes[i] == property && l->guesses >> i & 1)
            return lir_held(
                l->f, &flow_shared_cells_of(l->scene->properties.items[property].cells)->first);
    return 0;
}

flow_reg flow_row_in_order(flow_lir *f, flow_reg table, flow_reg handle) {
    flow_reg row = lir_copy(f, FLOW_LIR_WORD, handle);
    lir_update(f, SUB, row, lir_get(f, table, flow_table, first_handle));
    return row;
}

flow_lir_test flow_is_in_order(flow_lir *f, flow_reg table, flow_reg row) {
    return lir_test(row, BELOW, lir_get(f, table, flow_table, in_order));
}

/* As flow_locate(). Stale handles are rare, and none has the first slot. */
static flow_located locate_by_slot(flow_lowering *l, flow_reg entity) {
    flow_lir *f = l->f;
    flow_label stale = flow_lir_label(f);
    flow_reg index = lir_copy(f, FLOW_LIR_INT, entity);
    lir_branch(f, lir_not(lir_test(index, BELOW, lir_get(f, l->world, flow_world, slot_count))),
               stale);
    flow_address slot = flow_slot_at(l, index);
    flow_reg generation = lir_load(f, FLOW_LIR_WORD, LIR_SIZE_OF(flow_slot, generation),
                                   lir_past(slot, offsetof(flow_slot, generation)));
    lir_branch(f, lir_test(generation, UNEQUAL, lir_by(f, SHR, entity, 32)), stale);
    flow_located at = {.entity = entity};
    at.prefab = lir_load(f, FLOW_LIR_INT, LIR_SIZE_OF(flow_slot, prefab),
                         lir_past(slot, offsetof(flow_slot, prefab)));
    at.row = lir_load(f, FLOW_LIR_INT, LIR_SIZE_OF(flow_slot, row),
                      lir_past(slot, offsetof(flow_slot, row)));
    lir_cold(f, stale);
    lir_move(f, at.prefab, lir_int(f, 0));
    lir_move(f, at.row, lir_int(f, 0));
    lir_rejoin(f);
    return at;
}

static flow_reg entry_at(flow_lir *f, flow_reg shared, flow_reg place) {
    flow_reg masked = lir_copy(f, FLOW_LIR_INT, place);
    lir_update(f, AND, masked, lir_get(f, shared, flow_sparse, mask));
    flow_reg entry = lir_times(f, masked, lir_word(f, sizeof(flow_prefab_cells)));
    lir_update(f, ADD, entry, lir_get(f, shared, flow_sparse, entries));
    return entry;
}

static flow_lir_test is_not_for(flow_lir *f, flow_reg entry, flow_reg prefab) {
    return lir_test(prefab, UNEQUAL, lir_get(f, entry, flow_prefab_cells, prefab));
}

/* As flow_sparse_find(), once the prefab is known not to be in its first place. */
static flow_reg second_entry(flow_lir *f, flow_reg shared, flow_reg prefab) {
    flow_reg second = entry_at(
        f, shared, lir_by(f, SHR, lir_by(f, MUL, prefab, FLOW_SPARSE_FACTOR), FLOW_SPARSE_SHIFT));
    flow_reg vacant = lir_address(
        f, lir_past(lir_item(f, lir_get(f, shared, flow_sparse, entries),
                             lir_get(f, shared, flow_sparse, mask), sizeof(flow_prefab_cells)),
                    sizeof(flow_prefab_cells)));
    return lir_select(f, is_not_for(f, second, prefab), vacant, second);
}

static flow_reg find_entry(flow_lowering *l, flow_property property, flow_reg prefab) {
    flow_lir *f = l->f;
    const flow_sparse *by_prefab = l->scene->properties.items[property].cells;
    flow_reg entry = entry_at(f, lir_held(f, by_prefab), prefab);
    flow_label elsewhere = flow_lir_label(f);
    lir_branch(f, is_not_for(f, entry, prefab), elsewhere);
    lir_cold(f, elsewhere);
    lir_move(f, entry, second_entry(f, lir_import(f, by_prefab), prefab));
    lir_rejoin(f);
    return entry;
}

/* Makes the first owner's entry that of the prefab. */
static void check_owner(flow_lowering *l, flow_reg owner, flow_property property, flow_reg prefab) {
    flow_label another = flow_lir_label(l->f);
    lir_branch(l->f, is_not_for(l->f, owner, prefab), another);
    lir_cold(l->f, another);
    lir_move(l->f, owner, find_entry(l, property, prefab));
    lir_rejoin(l->f);
}

flow_reg flow_shared_entry(flow_lowering *l, flow_located *at, flow_property property) {
    if (at->property == property) return at->entry;
    at->property = property;
    at->entry = flow_guessed_owner(l, property);
    if (!at->entry) return at->entry = find_entry(l, property, at->prefab);
    check_owner(l, at->entry, property, at->prefab);
    return at->entry;
}

static flow_located locate(flow_lowering *l, flow_reg entity, flow_property wanted) {
    flow_lir *f = l->f;
    flow_reg owner = wanted ? flow_guessed_owner(l, wanted) : 0;
    if (!owner) return locate_by_slot(l, entity);
    flow_label scattered = flow_lir_label(f);
    flow_reg table = lir_get(f, owner, struct flow_first_owner, table);
    flow_reg row = flow_row_in_order(f, table, entity);
    lir_branch(f, lir_not(flow_is_in_order(f, table, row)), scattered);
    flow_located at = {entity, lir_get(f, owner, flow_prefab_cells, prefab), row, owner,
                       .property = wanted};
    lir_cold(f, scattered);
    flow_located found = locate_by_slot(l, entity);
    check_owner(l, owner, wanted, found.prefab);
    lir_move(f, at.prefab, found.prefab);
    lir_move(f, at.row, found.row);
    lir_rejoin(f);
    return at;
}

static flow_located *recall(flow_lowering *l, flow_reg entity) {
    for (uint32_t i = 0; i < l->at_hand.located_count; i++)
        if (l->at_hand.located[i].entity == entity) return &l->at_hand.located[i];
    return NULL;
}

/* A vector's entity takes a place for each lane. */
static flow_located *locate_lanes(flow_lowering *l, flow_reg entity, flow_property wanted) {
    flow_located *known = recall(l, entity);
    if (known) return known;
    uint32_t lanes = l->vector ? FLOW_LIR_LANES : 1;
    if (l->at_hand.located_count + lanes > FLOW_MOST_LOCATED) l->at_hand.located_count = 0;
    flow_located *made = &l->at_hand.located[l->at_hand.located_count];
    for (uint32_t lane = 0; lane < lanes; lane++)
        made[lane] =
            locate(l, l->vector ? flow_lane_of(l->f, entity, (int32_t)lane) : entity, wanted);
    made->entity = entity;
    l->at_hand.located_count += lanes;
    return made;
}

flow_located flow_lower_locate(flow_lowering *l, flow_reg entity, flow_property wanted) {
    if (entity == l->self && !l->shared)
        return (flow_located){entity, lir_int(l->f, l->attachment->table->prefab), .row = l->row};
    return *locate_lanes(l, entity, wanted);
}

/* The item of `cells` for a row, whatever its stride. */
static flow_address strided(flow_lir *f, flow_address cells, flow_reg row) {
    flow_reg offset =
        lir_times(f, row, lir_load_word(f, lir_past(cells, offsetof(flow_cells, stride))));
    return lir_item(f, lir_load_word(f, lir_past(cells, offsetof(flow_cells, base))), offset, 1);
}

flow_address flow_shared_address(flow_lir *f, flow_reg entry, size_t word, flow_reg row,
                                 flow_label lacking) {
    flow_address cell = strided(
        f, lir_at(entry, offsetof(flow_prefab_cells, words) + word * sizeof(flow_cells)), row);
    if (lacking) lir_branch(f, lir_not(lir_any(cell.base)), lacking);
    return cell;
}

/* The words of a vec3 are fetched in turn, and share one look-up. */
static flow_reg fetch(flow_lowering *l, const flow_op *op, flow_located *at) {
    flow_lir *f = l->f;
    flow_reg entry = flow_shared_entry(l, at, flow_property_fetched(l, op));
    flow_label lacking = flow_lir_label(f);
    flow_address cell = flow_shared_address(f, entry, flow_slot_word(op->index), at->row, lacking);
    flow_reg value = lir_load(f, flow_scalar_type(op->kind), flow_machine_size(op->kind), cell);
    lir_cold(f, lacking);
    lir_move(f, value, flow_lir_constant(f, flow_scalar_type(op->kind), 0));
    lir_rejoin(f);
    return value;
}

/* The column of the row's own table that a FETCH reads, or 0. */
static uint32_t column_fetched(const flow_lowering *l, const flow_op *op) {
    uint32_t column = flow_column_of(l->attachment->table, flow_property_fetched(l, op));
    return column ? column + flow_slot_word(op->index) : 0;
}

bool flow_stores_fetched(const flow_lowering *l, const flow_ir *ir, uint32_t first, uint32_t end,
                         const flow_op *fetched) {
    uint32_t column = column_fetched(l, fetched);
    for (const flow_op *op = ir->ops + first; column && op < ir->ops + end; op++)
        if (flow_is_store(op) && flow_column_number(l, flow_cell_touched(l, op)) == column)
            return true;
    return false;
}

/* How many words of the property are fetched of that entity in a row, from `op` on. */
static uint32_t words_fetched(const flow_lowering *l, const flow_routine_frame *frame,
                              const flow_op *op) {
    uint32_t count = 1, place = (uint32_t)(op - frame->ir->ops);
    while (count < FLOW_MAX_VALUE_WORDS && place + count < frame->ir->count &&
           op[count].code == op->code && op[count].in[0] == op->in[0] &&
           !frame->values[place + count] &&
           flow_property_fetched(l, op + count) == flow_property_fetched(l, op))
        count++;
    return count;
}

static flow_address cells_of_word(flow_reg entry, const flow_op *op) {
    return lir_at(entry, offsetof(flow_prefab_cells, words) +
                             flow_slot_word(op->index) * sizeof(flow_cells));
}

/* The lanes' entities are mostly of one prefab, and then share its entry. Branches to `unlike`
 * if they are not. */
static void fetch_alike(flow_lowering *l, const flow_op *op, uint32_t count, const flow_located *at,
                        flow_reg *values, flow_label unlike) {
    flow_lir *f = l->f;
    flow_reg offsets[FLOW_LIR_LANES], lanes[FLOW_LIR_LANES];
    for (size_t lane = 1; lane < FLOW_LIR_LANES; lane++)
        lir_branch(f, lir_test(at->prefab, UNEQUAL, at[lane].prefab), unlike);
    flow_located first = *at;
    flow_reg entry = flow_shared_entry(l, &first, flow_property_fetched(l, op));
    flow_reg stride =
        lir_load_word(f, lir_past(cells_of_word(entry, op), offsetof(flow_cells, stride)));
    lir_branch(f, lir_not(lir_any(stride)), unlike);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        offsets[lane] = lir_times(f, at[lane].row, stride);
    for (uint32_t i = 0; i < count; i++) {
        flow_address cells = cells_of_word(entry, op + i);
        flow_reg own = lir_load_word(f, lir_past(cells, offsetof(flow_cells, stride)));
        if (i) lir_branch(f, lir_test(stride, UNEQUAL, own), unlike);
        flow_reg base = lir_load_word(f, lir_past(cells, offsetof(flow_cells, base)));
        for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
            lanes[lane] = lir_load(f, flow_scalar_type(op->kind), flow_machine_size(op->kind),
                                   lir_item(f, base, offsets[lane], 1));
        values[i] = flow_pack_lanes(f, op->kind, lanes);
    }
}

/* A vector loop stores nothing that it fetches, so a word that it fetched before is still good. */
static flow_reg fetched_before(const flow_routine_frame *frame, const flow_op *op,
                               const flow_located *at) {
    for (uint32_t place = at->fetched.first; place < at->fetched.end; place++)
        if (frame->ir->ops[place].index == op->index && frame->ir->ops[place].code == op->code)
            return frame->values[place];
    return 0;
}

/* Puts `count` words of each lane's entity in vectors that there are already. */
static void fetch_each(flow_lowering *l, const flow_op *op, uint32_t count, flow_located *each,
                       const flow_reg *values) {
    flow_reg lanes[FLOW_LIR_LANES];
    for (uint32_t i = 0; i < count; i++) {
        for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
            lanes[lane] = fetch(l, op + i, &each[lane]);
        lir_move(l->f, values[i], flow_pack_lanes(l->f, op->kind, lanes));
    }
}

static bool stores_any(const flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    bool stores = false;
    for (uint32_t i = words_fetched(l, frame, op); i--;)
        stores |= flow_stores_fetched(l, frame->ir, 1, frame->ir->count, op + i);
    return stores;
}

/* Also gives the words that follow their values. Lanes may read a property that their tick stores,
 * as long as it is another prefab's. */
static flow_reg fetch_lanes(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                            flow_located *at) {
    if (fetched_before(frame, op, at)) return fetched_before(frame, op, at);
    flow_lir *f = l->f;
    uint32_t count = words_fetched(l, frame, op), place = (uint32_t)(op - frame->ir->ops);
    if (at->fetched.end - at->fetched.first < count) at->fetched = (flow_run){place, place + count};
    bool guards = stores_any(l, frame, op);
    flow_reg own = lir_int(f, l->attachment->table->prefab), *values = frame->values + place;
    flow_label unlike = flow_lir_label(f);
    if (guards) lir_branch(f, lir_test(at->prefab, EQUAL, own), l->scalar);
    fetch_alike(l, op, count, at, values, unlike);
    lir_cold(f, unlike);
    flow_located each[FLOW_LIR_LANES];
    memcpy(each, at, sizeof each);
    for (size_t lane = 1; guards && lane < FLOW_LIR_LANES; lane++)
        lir_branch(f, lir_test(at[lane].prefab, EQUAL, own), l->scalar);
    fetch_each(l, op, count, each, values);
    lir_rejoin(f);
    return values[0];
}

/* An event's entity is mostly asked for one property, so what is looked up here is not kept. */
static flow_reg fetch_of_argument(flow_lowering *l, const flow_routine_frame *frame,
                                  const flow_op *op, flow_reg owner) {
    flow_lir *f = l->f;
    uint32_t count = words_fetched(l, frame, op);
    flow_reg entities = flow_value_of(l, frame, op->in[0]), rows[FLOW_LIR_LANES];
    flow_reg *values = frame->values + (op - frame->ir->ops);
    flow_reg table = lir_get(f, owner, struct flow_first_owner, table);
    flow_label scattered = flow_lir_label(f);
    for (int32_t lane = 0; lane < FLOW_LIR_LANES; lane++) {
        rows[lane] = flow_row_in_order(f, table, flow_lane_of(f, entities, lane));
        lir_branch(f, lir_not(flow_is_in_order(f, table, rows[lane])), scattered);
    }
    for (uint32_t i = 0; i < count; i++) {
        flow_address cells = cells_of_word(owner, op + i), lanes[FLOW_LIR_LANES];
        flow_reg stride = lir_load_word(f, lir_past(cells, offsetof(flow_cells, stride)));
        flow_reg base = lir_load_word(f, lir_past(cells, offsetof(flow_cells, base)));
        for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
            lanes[lane] = lir_item(f, base, lir_times(f, rows[lane], stride), 1);
        values[i] = flow_gather_words(l, lanes, op->kind);
    }
    lir_cold(f, scattered);
    flow_located each[FLOW_LIR_LANES];
    for (int32_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        each[lane] = locate_by_slot(l, flow_lane_of(f, entities, lane));
    fetch_each(l, op, count, each, values);
    lir_rejoin(f);
    return values[0];
}

flow_reg flow_lower_fetch(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    uint32_t column = column_fetched(l, op);
    flow_reg entity = flow_value_of(l, frame, op->in[0]);
    if (!l->vector) {
        for (flow_known_cell *known = l->known; known < l->known + l->known_count; known++)
            if (flow_column_number(l, known->cell) == column) write_back(l, known);
        flow_located at = flow_lower_locate(l, entity, flow_property_fetched(l, op));
        flow_located *kept = recall(l, entity);
        return fetch(l, op, kept ? kept : &at);
    }
    flow_reg owner =
        flow_defined_by(frame->ir, op->in[0], FLOW_IR_ARGUMENT) && !stores_any(l, frame, op)
            ? flow_guessed_owner(l, flow_property_fetched(l, op))
            : 0;
    if (owner) return fetch_of_argument(l, frame, op, owner);
    return fetch_lanes(l, frame, op, locate_lanes(l, entity, flow_property_fetched(l, op)));
}

/* As flow_lives(). */
static flow_reg lives(flow_lowering *l, flow_reg entity, flow_reg prefab) {
    flow_lir *f = l->f;
    flow_reg zero = lir_int(f, 0),
             index = lir_select(f, lir_any(prefab), lir_copy(f, FLOW_LIR_INT, entity), zero);
    flow_reg dying = lir_load(f, FLOW_LIR_INT, 1,
                              lir_item(f, lir_get(f, l->world, flow_world, dying), index, 1));
    return lir_select(f, lir_any(dying), zero, lir_compare(f, lir_any(prefab)));
}

flow_reg flow_lower_alive(flow_lowering *l, flow_reg entity) {
    if (!l->vector) return lives(l, entity, flow_lower_locate(l, entity, 0).prefab);
    const flow_located *at = locate_lanes(l, entity, 0);
    flow_reg lanes[FLOW_LIR_LANES];
    for (int32_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        lanes[lane] = lives(l, flow_lane_of(l->f, entity, lane), at[lane].prefab);
    return flow_pack_lanes(l->f, FLOW_KIND_B, lanes);
}
