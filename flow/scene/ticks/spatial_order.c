#include "scene/ticks/spatial_order.h"

#include "blob/usage.h"
#include "scene/query/queries.h"

flow_index *flow_scattered_index(const flow_attachment *attachment) {
    for (uint32_t i = 0; i < attachment->graph->blob->queries.count; i++) {
        flow_index *index = attachment->searches[i].index;
        if (index && index->linked && index->scattered &&
            flow_index_table_of(index, attachment->table->prefab))
            return index;
    }
    return NULL;
}

static bool list_cells(flow_gathering *g, uint32_t position) {
    const flow_blob *blob = g->attachment->graph->blob;
    const flow_instruction *at = flow_code_of(blob, blob->ticks[FLOW_PHASE_EFFECT].routine,
                                              g->attachment->ticks[FLOW_PHASE_EFFECT].variant);
    for (flow_use use; flow_next_use(&at, &use);) {
        if (use.what == FLOW_USES_ROUTINE) return false;
        if (use.what != FLOW_USES_CELL) continue;
        uint32_t cell = use.cell, place = 0;
        while (place < g->cell_count && g->cells[place].cell != cell) place++;
        if (place == FLOW_MOST_GATHERED) return false;
        if (place == g->cell_count)
            g->cells[g->cell_count++] = (struct flow_gathered){
                cell, position ? g->attachment->cells[cell] - position : 3, false};
        g->cells[place].stored |= use.stores;
    }
    return true;
}

enum {
    MOST_STRIPS = 255,
    STRIP_POINTS = 2048 /* in a line of one strip, whose neighbours must stay in the cache */
};

/* A line has about five times the root of all points. */
static uint32_t last_strip(const flow_grid *grid) {
    return (uint32_t)flow_min_n(5 * sqrt(grid->count) / STRIP_POINTS, MOST_STRIPS - 1);
}

/* A point that is gone or has moved elsewhere leaves its spot behind, with NaNs. */
static inline bool is_ticking(const flow_gathering *g, uint32_t rows, size_t place) {
    flow_spot spot = g->grid->spots[place];
    return spot.prefab == g->attachment->table->prefab && spot.row < rows &&
           !isnan(g->grid->axes[0][place]) &&
           flow_bitset_has(&g->attachment->ticks[FLOW_PHASE_EFFECT].rows, spot.row);
}

/* Gives each place its strip, or MOST_STRIPS if its point has no ticking row. */
static void find_strips(const flow_gathering *g, uint32_t rows, double last, uint8_t *strips,
                        uint32_t *sizes) {
    const flow_grid *grid = g->grid;
    int axis = 0;
    for (int other = 1; other < 3; other++)
        if (grid->extents[other] > grid->extents[axis]) axis = other;
    double low = grid->patches[0].low[axis];
    for (uint32_t group = 1; group < grid->group_count; group++)
        low = flow_min_n(low, grid->patches[group].low[axis]);
    double scale = (last + 1) / grid->extents[axis];
    for (uint32_t place = 0; place < grid->count; place++) {
        double strip = flow_min_n(flow_max_n(0, (grid->axes[axis][place] - low) * scale), last);
        strips[place] = is_ticking(g, rows, place) ? (uint8_t)strip : MOST_STRIPS;
        sizes[strips[place]]++;
    }
}

/* The order is the grid's own, unless its lines are so long that they are cut into strips. */
static uint32_t put_in_order(const flow_gathering *g, uint32_t rows, uint32_t *order) {
    const flow_grid *grid = g->grid;
    uint32_t count = 0, starts[MOST_STRIPS + 2] = {0};
    uint32_t last = last_strip(grid);
    if (!last) {
        for (uint32_t place = 0, end = grid->count; place < end; place++) {
            order[count] = place;
            count += is_ticking(g, rows, place);
        }
        return count;
    }
    uint8_t *strips = (uint8_t *)(order + grid->count);
    find_strips(g, rows, last, strips, starts + 1);
    for (size_t strip = 1; strip <= MOST_STRIPS; strip++) starts[strip] += starts[strip - 1];
    count = starts[MOST_STRIPS];
    for (uint32_t place = 0; place < grid->count; place++) order[starts[strips[place]]++] = place;
    return count;
}

bool flow_gather_plan(flow_gathering *g, flow_scene *scene, const flow_attachment *attachment,
                      flow_index *index, uint32_t *memory) {
    uint32_t rows = flow_tick_end(scene, attachment->table);
    g->attachment = attachment;
    g->count = g->cell_count = 0;
    if (!list_cells(g, flow_column_of(attachment->table, index->subject.position)) ||
        flow_index_consult(scene, index, true) != FLOW_USES_GRID)
        return false;
    uint32_t wanted =
        flow_bitset_count(&attachment->ticks[FLOW_PHASE_EFFECT].rows, rows, UINT32_MAX);
    g->grid = &index->grid;
    /* Just after a sort, if all rows of the only table are members and tick. */
    bool whole = !index->mapped && index->sources.count == 1 &&
                 wanted == attachment->table->count && wanted == g->grid->count &&
                 !last_strip(g->grid);
    g->order = whole ? NULL : memory;
    g->count = whole ? wanted : put_in_order(g, rows, memory);
    return g->count == wanted;
}

static bool draws(const flow_attachment *attachment) {
    return attachment->graph->ticks[FLOW_PHASE_EFFECT][attachment->ticks[FLOW_PHASE_EFFECT].variant]
        .draws;
}

void flow_gather(const flow_gathering *g, flow_context *context, void *room, uint32_t first,
                 uint32_t end) {
    const flow_table *table = g->attachment->table;
    flow_value(*columns)[FLOW_PIECE_ROWS] = room;
    uint32_t *rows = (void *)*columns++, *places = rows + FLOW_PIECE_ROWS, count = end - first;
    flow_entity *entities = (void *)*columns++;
    for (uint32_t i = 0; i < count; i++) {
        places[i] = g->order ? g->order[first + i] : first + i;
        rows[i] = g->grid->spots[places[i]].row;
        entities[i] = g->grid->spots[places[i]].entity;
    }
    ((flow_worker *)context->worker)->gathered = rows;
    context->entities = entities;
    if (draws(g->attachment))
        flow_cells_gather(table, FLOW_COLUMN_STREAM, rows, count,
                          context->streams.base = (void *)*columns++);
    for (const struct flow_gathered *at = g->cells; at < g->cells + g->cell_count; at++) {
        if (at->axis >= 3) {
            flow_cells_gather(table, g->attachment->cells[at->cell], rows, count,
                              context->cells[at->cell].base = (void *)*columns++);
        } else if (g->order) {
            const double *axis = g->grid->axes[at->axis];
            double *copy = (void *)*columns++;
            context->cells[at->cell].base = (void *)copy;
            for (size_t i = 0; i < count; i++) copy[i] = axis[places[i]];
        } else {
            context->cells[at->cell].base = (void *)(g->grid->axes[at->axis] + first);
        }
    }
}

void flow_scatter(const flow_gathering *g, const flow_context *context, uint32_t count) {
    flow_table *table = g->attachment->table;
    flow_worker *worker = context->worker;
    const uint32_t *rows = worker->gathered;
    worker->gathered = NULL;
    if (draws(g->attachment))
        flow_cells_scatter(table, FLOW_COLUMN_STREAM, rows, count, context->streams.base);
    for (uint32_t i = 0; i < g->cell_count; i++) {
        uint32_t cell = g->cells[i].cell;
        if (g->cells[i].stored)
            flow_cells_scatter(table, g->attachment->cells[cell], rows, count,
                               context->cells[cell].base);
    }
}
