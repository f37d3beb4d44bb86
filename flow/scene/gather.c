#include "scene/gather.h"

static flow_index *scattered_index(const flow_attachment *attachment) {
    for (uint32_t i = 0; i < attachment->graph->blob->queries.count; i++) {
        flow_index *index = attachment->army->searches[i].index;
        if (index && index->linked && index->scattered &&
            flow_index_source(index, attachment->table->prefab))
            return index;
    }
    return NULL;
}

bool flow_gather_may_pay(const flow_attachment *attachment) {
    return attachment->graph && scattered_index(attachment);
}

static bool list_cells(flow_gathering *g) {
    const flow_blob *blob = g->attachment->graph->blob;
    const flow_blob_routine *tick =
        &flow_blob_routines(blob)[blob->ticks[FLOW_PHASE_EFFECT].routine];
    const flow_instruction *at =
        flow_blob_instructions(blob) +
        tick->bodies[g->attachment->ticks[FLOW_PHASE_EFFECT].variant].code.first;
    for (; at->code != FLOW_OP_RETURN; at++) {
        if (at->code == FLOW_OP_GOSUB) return false;
        uint32_t cell = flow_cell_used(at), place = 0;
        if (cell == FLOW_NONE) continue;
        while (place < g->cell_count && g->cells[place].cell != cell) place++;
        if (place == FLOW_MOST_GATHERED) return false;
        if (place == g->cell_count) g->cells[g->cell_count++] = (struct flow_gathered){cell, false};
        g->cells[place].stored |= flow_code_stores(at->code);
    }
    return true;
}

enum { MOST_STRIPS = 255 };

/* A line of the grid is too long for the cache to hold its neighbours, so the lines are cut into
 * strips. Gives each place its strip, or MOST_STRIPS if its point has no ticking row. */
static void find_strips(const flow_grid *grid, const flow_attachment *attachment, uint32_t rows,
                        uint8_t *strips, uint32_t *sizes) {
    const flow_bitset *ticking = &attachment->ticks[FLOW_PHASE_EFFECT].rows;
    int axis = 0;
    for (int other = 1; other < 3; other++)
        if (grid->extents[other] > grid->extents[axis]) axis = other;
    double low = grid->patches[0].low[axis],
           last = flow_min_n(sqrt(grid->count) / 16, MOST_STRIPS - 1);
    for (uint32_t group = 1; group < grid->group_count; group++)
        low = flow_min_n(low, grid->patches[group].low[axis]);
    double scale = last / grid->extents[axis];
    for (uint32_t place = 0; place < grid->count; place++) {
        flow_spot spot = grid->spots[place];
        double along = grid->axes[axis][place];
        /* A point that is gone or has moved elsewhere leaves its spot behind, with NaNs. */
        bool mine = spot.prefab == attachment->table->prefab && spot.row < rows && !isnan(along) &&
                    flow_bitset_has(ticking, spot.row);
        strips[place] =
            mine ? (uint8_t)flow_min_n(flow_max_n(0, (along - low) * scale), last) : MOST_STRIPS;
        sizes[strips[place]]++;
    }
}

bool flow_gather_plan(flow_gathering *g, flow_scene *scene, const flow_attachment *attachment,
                      uint32_t rows) {
    flow_index *index = scattered_index(attachment);
    g->attachment = attachment;
    g->count = g->cell_count = 0;
    if (!index || !list_cells(g) || flow_index_consult(scene, index, true) != FLOW_USES_GRID)
        return false;
    const flow_grid *grid = &index->grid;
    if (!flow_reserve(&scene->def.allocator, &scene->army->order,
                      (size_t)grid->count + grid->count / 4 + 1))
        return false;
    uint32_t *order = scene->army->order.items, starts[MOST_STRIPS + 2] = {0}, wanted = 0;
    uint8_t *strips = (uint8_t *)(order + grid->count);
    find_strips(grid, attachment, rows, strips, starts + 1);
    for (size_t strip = 1; strip <= MOST_STRIPS; strip++) starts[strip] += starts[strip - 1];
    g->order = order;
    g->count = starts[MOST_STRIPS];
    for (uint32_t place = 0; place < grid->count; place++)
        order[starts[strips[place]]++] = grid->spots[place].row;
    const flow_bitset *ticking = &attachment->ticks[FLOW_PHASE_EFFECT].rows;
    for (uint32_t first = 0, end; flow_bitset_run(ticking, rows, &first, &end); first = end)
        wanted += end - first;
    return g->count == wanted;
}

#define COPY(type, to, from)                                                                       \
    for (size_t i = 0; i < count; i++) ((type *)target)[to] = ((const type *)source)[from]

static void *collect(void *target, const flow_column *column, const uint32_t *rows, size_t count) {
    const void *source = column->data;
    if (column->size == 8) COPY(flow_value, i, rows[i]);
    if (column->size == 4) COPY(uint32_t, i, rows[i]);
    if (column->size == 1) COPY(bool, i, rows[i]);
    return target;
}

static void spread(const flow_column *column, const void *source, const uint32_t *rows,
                   size_t count) {
    void *target = column->data;
    if (column->size == 8) COPY(flow_value, rows[i], i);
    if (column->size == 4) COPY(uint32_t, rows[i], i);
    if (column->size == 1) COPY(bool, rows[i], i);
}

static bool draws(const flow_attachment *attachment) {
    return attachment->graph->ticks[FLOW_PHASE_EFFECT][attachment->ticks[FLOW_PHASE_EFFECT].variant]
        .draws;
}

/* The next piece holds neighbours of this one, which are about to be looked up and affected. */
static void warm(const flow_gathering *g, const flow_context *context, uint32_t first) {
    const flow_scene *scene = flow_scene_of(context);
    const flow_worker *worker = context->worker;
    const flow_table *table = g->attachment->table;
    const flow_entity *entities = table->columns[FLOW_COLUMN_ENTITY].data;
    const uint32_t *rows = g->order + first;
    size_t count = g->count - first < FLOW_PIECE_ROWS ? g->count - first : FLOW_PIECE_ROWS;
    for (size_t i = 0; i < count; i++)
        FLOW_PREFETCH(&scene->world.slots[(uint32_t)entities[rows[i]]]);
    for (uint32_t k = 0; k < g->cell_count; k++) {
        const flow_column *column = &table->columns[g->attachment->cells[g->cells[k].cell]];
        for (size_t i = 0; i < count; i++)
            FLOW_PREFETCH((const char *)column->data + (size_t)rows[i] * column->size);
    }
    for (uint32_t k = 0; k < table->effect_count; k++) {
        flow_account account =
            scene->army->accounts
                .items[(size_t)table->effects[k].effect * scene->tables.count + table->prefab];
        for (size_t i = 0; i < count; i++)
            FLOW_PREFETCH(worker->ledger.items + account.start + rows[i] * account.words);
    }
}

void flow_gather(const flow_gathering *g, flow_context *context, void *room, uint32_t first,
                 uint32_t end) {
    const flow_table *table = g->attachment->table;
    const uint32_t *rows = g->order + first;
    flow_value(*columns)[FLOW_PIECE_ROWS] = room;
    context->entities = collect(*columns++, &table->columns[FLOW_COLUMN_ENTITY], rows, end - first);
    if (draws(g->attachment))
        context->streams =
            collect(*columns++, &table->columns[FLOW_COLUMN_STREAM], rows, end - first);
    for (uint32_t i = 0; i < g->cell_count; i++) {
        uint32_t cell = g->cells[i].cell;
        context->columns[cell] =
            collect(*columns++, &table->columns[g->attachment->cells[cell]], rows, end - first);
    }
    warm(g, context, end);
}

void flow_scatter(const flow_gathering *g, const flow_context *context, uint32_t first,
                  uint32_t end) {
    const flow_table *table = g->attachment->table;
    const uint32_t *rows = g->order + first;
    if (draws(g->attachment))
        spread(&table->columns[FLOW_COLUMN_STREAM], context->streams, rows, end - first);
    for (uint32_t i = 0; i < g->cell_count; i++) {
        uint32_t cell = g->cells[i].cell;
        if (g->cells[i].stored)
            spread(&table->columns[g->attachment->cells[cell]], context->columns[cell], rows,
                   end - first);
    }
}
