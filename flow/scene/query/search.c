#include "scene/query/search.h"

#include "scene/core/values.h"
#include "scene/query/queries.h"

static bool can_be_key(const flow_test *test) {
    return test->type != FLOW_NUMBER &&
           (test->comparison == FLOW_EQUAL || test->comparison == FLOW_NOT_EQUAL);
}

void flow_search_settle(flow_bound_query *search) {
    if (search->shape == FLOW_EVERYWHERE) {
        search->subject.position = 0;
        return;
    }
    for (uint32_t i = 0; i < search->test_count; i++) {
        flow_test test = search->tests[i];
        if (!can_be_key(&test)) continue;
        search->tests[i] = search->tests[0];
        search->tests[0] = test;
        search->subject.key = test.property;
        return;
    }
}

bool flow_search_finds(const flow_scene *scene, const flow_bound_query *search,
                       const flow_region *region, const flow_value *arguments, flow_entity entity) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_index_table *source = flow_index_table_of(search->index, slot.prefab);
    if (!source || !flow_is_member(source, slot.row)) return false;
    if (search->test_count) {
        const flow_test *test = &search->tests[0];
        bool equal = flow_peek(source->table, test->property, 0, slot.row).bits ==
                     flow_clean_bits(test->type, arguments[test->argument]);
        if (equal != (test->comparison == FLOW_EQUAL)) return false;
    }
    uint32_t column = flow_column_of(source->table, search->subject.position);
    double zero = 0, *axes[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        axes[axis] = column ? flow_cell(source->table, column + axis, slot.row) : &zero;
    if (search->shape == FLOW_BOX) return flow_in_box(axes, 0, region);
    return flow_distance_squared(axes, 0, region->center) <= region->limit;
}

/* ---- Batches --------------------------------------------------------------------------------- */

static inline flow_entity entity_at(const flow_candidates *batch, uint32_t place) {
    return batch->spots ? batch->spots[place].entity
                        : flow_row_entity(batch->table, batch->first_row + place);
}

static inline const flow_table *table_at(const flow_query_call *ask, const flow_candidates *batch,
                                         uint32_t place) {
    return batch->spots ? ask->scene->tables.items[batch->spots[place].prefab] : batch->table;
}

static inline uint32_t row_at(const flow_candidates *batch, uint32_t place) {
    return batch->spots ? batch->spots[place].row : batch->first_row + place;
}

static inline uint64_t spawn_number_at(const flow_query_call *ask, const flow_candidates *batch,
                                       uint32_t place) {
    return flow_cell_load(table_at(ask, batch, place), FLOW_COLUMN_SPAWN_NUMBER,
                          row_at(batch, place))
        .bits;
}

/* The one table that all candidates are in, if its columns can be indexed directly. */
static const flow_table *sole_table(const flow_query_call *ask, const flow_candidates *batch) {
    const flow_index *index = ask->search->index;
    if (batch->spots && index->sources.count > 1) return NULL;
    const flow_table *table = batch->spots ? index->sources.items[0].table : batch->table;
    return flow_dense_rows(table) == table->count ? table : NULL;
}

/* Reads one word of a property for each candidate. Grids copy only positions, so that they need not
 * hear of changes to anything else. Returns how many there are. */
static uint32_t fetch(const flow_query_call *ask, const flow_candidates *candidates,
                      flow_property property, uint32_t component, flow_value *restrict words) {
    const flow_candidates batch = *candidates;
    const flow_table *table = sole_table(ask, &batch);
    if (table && flow_column_of(table, property)) {
        uint32_t column = flow_column_of(table, property) + component,
                 size = table->columns[column].size;
        const char *cells = flow_column_cells(table, column);
        for (uint32_t i = 0; i < batch.count; i++) {
            size_t row = row_at(&batch, batch.places[i]);
            words[i] = flow_cell_read(cells + row * size, size);
        }
        return batch.count;
    }
    for (uint32_t i = 0; i < batch.count; i++) {
        uint32_t place = batch.places[i];
        words[i] =
            flow_peek(table_at(ask, &batch, place), property, component, row_at(&batch, place));
    }
    return batch.count;
}

static void apply_test(const flow_query_call *ask, flow_candidates *batch, flow_test test) {
    flow_value words[FLOW_MOST_CANDIDATES], given = ask->arguments[test.argument];
    uint32_t kept = 0, *places = batch->places, count = fetch(ask, batch, test.property, 0, words);
    if (can_be_key(&test)) {
        uint64_t bits = flow_clean_bits(test.type, given);
        for (uint32_t i = 0; i < count; i++) {
            places[kept] = places[i];
            kept += (words[i].bits == bits) == (test.comparison == FLOW_EQUAL);
        }
    } else {
        double limit = flow_as_number(test.type, given);
        for (uint32_t i = 0; i < count; i++) {
            places[kept] = places[i];
            kept += flow_compares(flow_as_number(test.type, words[i]), test.comparison, limit);
        }
    }
    batch->count = kept;
}

void flow_candidates_filter(const flow_query_call *ask, flow_candidates *batch) {
    const flow_bound_query *search = ask->search;
    for (uint32_t i = ask->first_test; i < search->test_count && batch->count; i++)
        apply_test(ask, batch, search->tests[i]);
    if (!ask->except) return;
    const flow_candidates all = *batch;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        uint32_t place = all.places[kept] = all.places[i];
        kept += entity_at(&all, place) != ask->except;
    }
    batch->count = kept;
}

static void list(flow_query_call *ask, const flow_candidates *candidates) {
    const flow_candidates batch = *candidates;
    flow_members *out = &ask->out->list;
    size_t needed = (size_t)out->count + batch.count;
    if (FLOW_UNLIKELY(needed > ask->out->capacity) &&
        (ask->parallel || !flow_list_reserve(&ask->scene->def.allocator, ask->out, needed))) {
        ask->failed = true;
        return;
    }
    flow_member *restrict members = out->items + out->count;
    bool ball = ask->search->shape == FLOW_BALL;
    out->count += batch.count;
    for (uint32_t i = 0; i < batch.count; i++) {
        uint32_t place = batch.places[i];
        double square = ball ? flow_distance_squared(batch.axes, place, ask->region.center) : 0;
        members[i] = (flow_member){entity_at(&batch, place), {square, 0, 0}};
    }
    for (uint32_t i = 0; ask->ordered && i < batch.count; i++)
        members[i].value[1] = (double)(int64_t)spawn_number_at(ask, &batch, batch.places[i]);
}

static void fold_values(flow_query_call *ask, const flow_candidates *batch) {
    const flow_bound_query *search = ask->search;
    flow_value words[FLOW_MOST_CANDIDATES];
    flow_tally *tally = &ask->tally;
    if (!flow_fold_sums(tally->fold)) {
        fetch(ask, batch, search->value, 0, words);
        for (uint32_t i = 0; i < batch->count; i++)
            flow_tally_rival(ask->scene, tally, entity_at(batch, batch->places[i]),
                             flow_as_number(search->value_type, words[i]));
        return;
    }
    tally->count += batch->count;
    for (uint32_t part = 0; part < flow_type_words(search->value_type); part++) {
        uint64_t units = 0;
        for (uint32_t i = 0, count = fetch(ask, batch, search->value, part, words); i < count; i++)
            flow_sum_add(&units, &tally->rest[part], flow_as_number(search->value_type, words[i]));
        tally->units[part] += units;
    }
}

static void fold_nearest(flow_query_call *ask, const flow_candidates *batch) {
    /* A crowd on one spot is all ties, so the leader's spawn number is kept at hand. */
    const flow_candidates all = *batch;
    uint32_t nearest = all.places[0];
    double least = flow_distance_squared(all.axes, nearest, ask->region.center);
    uint64_t eldest = 0;
    for (uint32_t i = 1; i < all.count; i++) {
        uint32_t place = all.places[i];
        double square = flow_distance_squared(all.axes, place, ask->region.center);
        if (FLOW_UNLIKELY(square == least)) {
            uint64_t number = spawn_number_at(ask, &all, place);
            if (!eldest) eldest = spawn_number_at(ask, &all, nearest);
            if (number < eldest) eldest = number, nearest = place;
        } else if (square < least) {
            least = square, eldest = 0, nearest = place;
        }
    }
    flow_tally_rival(ask->scene, &ask->tally, entity_at(&all, nearest), least);
    ask->region.limit = ask->tally.best;
}

void flow_candidates_take(flow_query_call *ask, flow_candidates *batch) {
    ask->tested += batch->count;
    if (ask->except || ask->first_test < ask->search->test_count)
        flow_candidates_filter(ask, batch);
    if (!batch->count) return;
    if (ask->out)
        list(ask, batch);
    else if (ask->tally.fold == FLOW_FOLD_NEAREST)
        fold_nearest(ask, batch);
    else if (ask->tally.fold == FLOW_FOLD_COUNT)
        ask->tally.count += batch->count;
    else
        fold_values(ask, batch);
}

/* ---- The scan -------------------------------------------------------------------------------- */

static void filter_rows(const flow_query_call *ask, flow_candidates *batch, uint32_t rows) {
    flow_shape shape = ask->search->shape;
    if (shape == FLOW_EVERYWHERE) {
        for (uint32_t i = 0; i < rows; i++) batch->places[i] = i;
        batch->count = rows;
        return;
    }
    flow_filter_shape form = shape == FLOW_BALL ? FLOW_FILTER_BALL : FLOW_FILTER_BOX;
    flow_run whole = {0, rows / FLOW_FILTER_STEP * FLOW_FILTER_STEP}, rest = {whole.end, rows};
    batch->count = ask->scene->queries->filters[form].list(batch->axes, &ask->region, &whole, 1,
                                                           batch->places);
    if (rest.first < rest.end)
        batch->count += flow_portable_filters[form].list(batch->axes, &ask->region, &rest, 1,
                                                         batch->places + batch->count);
}

static void keep_members(const flow_index_table *source, flow_candidates *batch) {
    if (flow_all_are_members(source)) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint32_t place = batch->places[kept] = batch->places[i];
        kept += flow_is_member(source, batch->first_row + place);
    }
    batch->count = kept;
}

/* Rows [first, end), whose cells follow each other in memory. */
static void scan_rows(flow_query_call *ask, const flow_index_table *source, uint32_t first,
                      uint32_t end) {
    static const double origin[FLOW_MOST_CANDIDATES];
    uint32_t places[FLOW_MOST_CANDIDATES + FLOW_FILTER_STEP];
    uint32_t column = flow_column_of(source->table, ask->search->subject.position);
    double *axes[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        axes[axis] = column ? flow_cell(source->table, column + axis, first) : (double *)origin;
    flow_candidates batch = {
        .axes = axes, .table = source->table, .first_row = first, .places = places};
    filter_rows(ask, &batch, end - first);
    keep_members(source, &batch);
    flow_candidates_take(ask, &batch);
}

/* For the nearest, a short first batch shrinks the ball before many have been tested. */
void flow_scan(flow_query_call *ask) {
    enum { FIRST_NEAREST = 64 };
    const flow_index *index = ask->search->index;
    bool nearest = !ask->out && ask->tally.fold == FLOW_FOLD_NEAREST;
    uint32_t step = nearest ? FIRST_NEAREST : FLOW_MOST_CANDIDATES;
    ask->first_test = 0;
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_index_table *source = &index->sources.items[i];
        uint32_t rows = source->table->count, direct = flow_dense_rows(source->table);
        for (uint32_t first = 0, end; first < rows; first = end) {
            end = first + step < direct ? first + step : direct;
            step = FLOW_MOST_CANDIDATES;
            if (first >= direct) end = first + 1;
            scan_rows(ask, source, first, end);
        }
    }
}

/* ---- Choosing between them ------------------------------------------------------------------- */

/* Whether the shape is so large that cells would rule out little. */
static bool covers_most_cells(const flow_query_call *ask, const flow_grid *grid) {
    if (ask->scene->def.plan != FLOW_PLAN_ADAPTIVE) return false;
    const flow_region *region = &ask->region;
    if (ask->search->shape == FLOW_BALL)
        return region->limit >= grid->span / 2 &&
               (ask->out || ask->tally.fold != FLOW_FOLD_NEAREST);
    for (int axis = 0; axis < 3; axis++)
        if (region->max[axis] - region->min[axis] < 2 * grid->extents[axis]) return false;
    return true;
}

/* A grid cannot place such a ball, nor tell its gone points from members in such a box. */
static bool is_boundless(const flow_query_call *ask) {
    const flow_region *region = &ask->region;
    if (ask->search->shape == FLOW_BALL) return !flow_grid_holds(region->center);
    return ask->search->shape == FLOW_EVERYWHERE ||
           (flow_axis_is_open(region, 0) && flow_axis_is_open(region, 1) &&
            flow_axis_is_open(region, 2));
}

bool flow_search_run(flow_query_call *ask) {
    flow_bound_query *search = ask->search;
    flow_plan_choice choice = is_boundless(ask)
                                  ? FLOW_SCANS_SHAPELESS
                                  : flow_index_consult(ask->scene, search->index, ask->parallel);
    bool massed = choice == FLOW_USES_GRID && covers_most_cells(ask, &search->index->grid);
    ask->failed = false;
    /* Rows are mostly in spawn order already, which the grid's copy is not. */
    if (choice == FLOW_USES_GRID && !(massed && ask->ordered))
        flow_walk(ask, massed);
    else
        flow_scan(ask);
    flow_search_note(search, massed ? FLOW_SCANS_MASSED : choice);
    if (ask->ordered) flow_order_members(&ask->out->list);
    return !ask->failed;
}
