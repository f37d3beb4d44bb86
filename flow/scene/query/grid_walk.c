/* The grid plan: from a shape to the runs of cells that it prefetch. Every bound here errs on the
 * wide side, and the filters have the last word, so rounding never decides who is a member. */
#include "base/attributes.h"
#include "scene/query/queries.h"

#define WIDER (1 + 1e-9)
#define NARROWER (1 - 1e-9)

enum {
    MOST_RUNS = 32,
    FEW_LINES = 4, /* past this many, it pays to trim each line to the ball */
    SEEDS = 8      /* points that give the search for the nearest its first bound */
};

typedef struct walk {
    flow_query_call *ask;
    const flow_grid *grid;
    const flow_shape_filter *filters, *filter;
    bool counts, nearest; /* `counts`: the filter's count is the answer, and no list is needed */
    uint32_t run_count, pending; /* runs that wait for the filter, and their points */
    flow_run runs[MOST_RUNS];
} walk;

/* ---- Runs ------------------------------------------------------------------------------------ */

static void take(walk *w, const flow_run *runs, uint32_t count, bool strays) {
    uint32_t places[FLOW_MOST_CANDIDATES + FLOW_FILTER_STEP];
    const flow_grid *grid = w->grid;
    flow_candidates batch = {.axes = grid->axes, .spots = grid->spots, .places = places};
    batch.count = w->filter->list(grid->axes, &w->ask->region, runs, count, places);
    if (strays) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < batch.count; i++) {
            places[kept] = places[i];
            kept += w->ask->groups >> grid->spots[places[i]].group & 1;
        }
        batch.count = kept;
    }
    if (strays && w->counts)
        w->ask->tally.count += batch.count;
    else if (batch.count)
        flow_candidates_take(w->ask, &batch);
}

static void take_long(walk *w, flow_run run, bool strays) {
    for (; run.first < run.end; run.first += FLOW_MOST_CANDIDATES) {
        flow_run part = run;
        if (part.end - part.first > FLOW_MOST_CANDIDATES)
            part.end = part.first + FLOW_MOST_CANDIDATES;
        take(w, &part, 1, strays);
    }
}

FLOW_INLINED void flush(walk *w) {
    if (w->counts)
        w->ask->tally.count +=
            w->filter->count(w->grid->axes, &w->ask->region, w->runs, w->run_count, NULL);
    else if (w->pending <= FLOW_MOST_CANDIDATES)
        take(w, w->runs, w->run_count, false);
    else
        for (uint32_t i = 0; i < w->run_count; i++) take_long(w, w->runs[i], false);
    w->run_count = w->pending = 0;
}

FLOW_INLINED void add_run(walk *w, uint32_t first, uint32_t end) {
    w->runs[w->run_count++] = (flow_run){first, end};
    w->pending += end - first;
    if (FLOW_UNLIKELY(w->run_count == MOST_RUNS)) flush(w);
}

/* ---- Leaves ---------------------------------------------------------------------------------- */

/* Cells [first, last] along one of a leaf's axes. */
typedef struct cells {
    uint32_t first, last;
} cells;

FLOW_INLINED cells cells_between(const flow_patch *leaf, int rank, double low, double high) {
    return (cells){flow_patch_cell(leaf, rank, low), flow_patch_cell(leaf, rank, high)};
}

FLOW_INLINED cells cells_around(const flow_patch *leaf, int rank, const double *center,
                                double reach) {
    double at = center[leaf->axes[rank]];
    return cells_between(leaf, rank, at - reach, at + reach);
}

FLOW_INLINED void add_block(walk *w, const flow_patch *leaf, cells along, cells lines,
                            cells layers) {
    for (uint32_t layer = layers.first; layer <= layers.last; layer++) {
        const uint32_t *line =
            leaf->starts + ((size_t)layer * leaf->cells[1] + lines.first) * leaf->cells[0];
        for (uint32_t i = lines.first; i <= lines.last; i++, line += leaf->cells[0])
            add_run(w, line[along.first], line[along.last + 1]);
    }
}

/* How far along one axis a member can have been sorted, if the others leave it this square. */
FLOW_INLINED double reach_of(const walk *w, double square) {
    return flow_grid_reach(sqrt(square) + w->grid->drift);
}

/* At most the square of the distance along one axis from the center to a point of these cells. */
static double cell_gap(const walk *w, const flow_patch *leaf, int rank, cells range) {
    double at = w->ask->region.center[leaf->axes[rank]] - leaf->origin[rank];
    double low = range.first * leaf->side[rank] * NARROWER;
    double high = (range.last + 1) * leaf->side[rank] * WIDER + 1 / FLOW_GRID_EDGE;
    double gap = flow_max_n(low - at, at - high) - fabs(at) * 1e-9 - w->grid->drift * WIDER;
    return gap > 0 ? gap * gap * NARROWER : 0;
}

/* Takes the lines of one layer from the center's outwards, each cut to the chord of the ball. The
 * ball shrinks on the way if the nearest is wanted. `spent` is the layer's share of the square. */
static void trim_lines(walk *w, const flow_patch *leaf, uint32_t layer, double spent) {
    const flow_region *ball = &w->ask->region;
    uint32_t middle = flow_patch_cell(leaf, 1, ball->center[leaf->axes[1]]);
    double outside = cell_gap(w, leaf, 0, (cells){0, leaf->cells[0] - 1});
    for (int step = 1; step >= -1; step -= 2) {
        for (uint32_t i = middle - (step < 0); i < leaf->cells[1]; i += (uint32_t)step) {
            double left = ball->limit * WIDER - spent - cell_gap(w, leaf, 1, (cells){i, i});
            if (left < outside) break;
            cells along = cells_around(leaf, 0, ball->center, reach_of(w, left));
            add_block(w, leaf, along, (cells){i, i}, (cells){layer, layer});
            if (w->nearest && w->pending) flush(w);
        }
    }
}

static void trim_layers(walk *w, const flow_patch *leaf) {
    const flow_region *ball = &w->ask->region;
    uint32_t middle = flow_patch_cell(leaf, 2, ball->center[leaf->axes[2]]);
    for (int step = 1; step >= -1; step -= 2) {
        for (uint32_t i = middle - (step < 0); i < leaf->cells[2]; i += (uint32_t)step) {
            double spent = cell_gap(w, leaf, 2, (cells){i, i});
            if (spent > ball->limit) break;
            trim_lines(w, leaf, i, spent);
        }
    }
}

FLOW_INLINED void visit_ball(walk *w, const flow_patch *leaf) {
    const flow_region *ball = &w->ask->region;
    double reach = reach_of(w, ball->limit);
    cells lines = cells_around(leaf, 1, ball->center, reach), layers = {0, 0};
    if (leaf->cells[2] > 1) layers = cells_around(leaf, 2, ball->center, reach);
    if (lines.last - lines.first < FEW_LINES && layers.last - layers.first < FEW_LINES)
        add_block(w, leaf, cells_around(leaf, 0, ball->center, reach), lines, layers);
    else
        trim_layers(w, leaf);
    flush(w);
}

static void visit_box(walk *w, const flow_patch *leaf) {
    const flow_region *box = &w->ask->region;
    double drift = w->grid->drift * WIDER;
    cells ranges[3];
    for (int rank = 0; rank < 3; rank++) {
        int axis = leaf->axes[rank];
        ranges[rank] = cells_between(leaf, rank, box->min[axis] - drift, box->max[axis] + drift);
    }
    add_block(w, leaf, ranges[0], ranges[1], ranges[2]);
    flush(w);
}

/* Shrinks the ball to the nearest of the points that lie beside the center's cell in memory. They
 * are its neighbours along the line, however many empty cells come between. */
static bool seed(walk *w, const flow_patch *leaf) {
    flow_query_call *ask = w->ask;
    const double *center = ask->region.center;
    uint32_t line = flow_patch_cell(leaf, 1, center[leaf->axes[1]]);
    if (leaf->cells[2] > 1)
        line += flow_patch_cell(leaf, 2, center[leaf->axes[2]]) * leaf->cells[1];
    const uint32_t *starts = leaf->starts + (size_t)line * leaf->cells[0];
    const uint32_t *cell = starts + flow_patch_cell(leaf, 0, center[leaf->axes[0]]);
    flow_run row = {starts[0], starts[leaf->cells[0]]};
    if (row.end - row.first < SEEDS) row = leaf->places;
    if (row.end - row.first < SEEDS) return false;
    uint32_t first = (cell[0] + cell[1]) / 2, places[SEEDS];
    first = first > row.first + SEEDS / 2 ? first - SEEDS / 2 : row.first;
    first = first < row.end - SEEDS ? first : row.end - SEEDS;
    for (uint32_t i = 0; i < SEEDS; i++) places[i] = first + i;
    flow_candidates batch = {w->grid->axes, w->grid->spots, .places = places, .count = SEEDS};
    double least = INFINITY;
    flow_candidates_filter(ask, &batch);
    for (uint32_t i = 0; i < batch.count; i++)
        least = flow_min_n(least, flow_distance_squared(batch.axes, places[i], center));
    ask->region.limit = flow_min_n(ask->region.limit, least);
    return least < INFINITY;
}

/* No seed passed the tests: tries larger and larger balls. Returns whether one held a member. */
static bool grope(walk *w, const flow_patch *leaf) {
    flow_query_call *ask = w->ask;
    double limit = ask->region.limit;
    if (leaf->cells[1] == 1) return false;
    for (uint32_t lines = 1; lines < leaf->cells[1]; lines *= 4) {
        double trial = (lines * leaf->side[1]) * (lines * leaf->side[1]);
        if (trial >= limit) break;
        ask->region.limit = trial;
        visit_ball(w, leaf);
        if (ask->tally.count && ask->tally.best <= trial) return true;
    }
    ask->region.limit = limit;
    return false;
}

/* ---- Trees ----------------------------------------------------------------------------------- */

/* At most the square of the distance from the center to a point of the patch. */
FLOW_INLINED double patch_gap(const walk *w, const flow_patch *patch) {
    const double *center = w->ask->region.center;
    double square = 0, drift = w->grid->drift * WIDER;
    for (int axis = 0; axis < 3; axis++) {
        double gap = flow_max_n(patch->low[axis] - center[axis], center[axis] - patch->high[axis]);
        if (drift > 0) gap = gap * NARROWER - drift;
        gap = gap > 0 ? gap : 0;
        square += gap * gap;
    }
    return square;
}

static bool meets_box(const walk *w, const flow_patch *patch) {
    const flow_region *box = &w->ask->region;
    double drift = w->grid->drift * WIDER;
    bool meets = true;
    for (int axis = 0; axis < 3; axis++)
        meets &= (box->min[axis] <= box->max[axis]) &
                 (box->min[axis] - drift <= patch->high[axis]) &
                 (patch->low[axis] <= box->max[axis] + drift);
    return meets;
}

/* Most games are flat, and their third coordinate need not be read. */
FLOW_INLINED const flow_shape_filter *ball_filter(const walk *w, const flow_patch *patch) {
    int axis = patch->axes[2];
    double at = w->ask->region.center[axis];
    bool flat =
        patch->low[axis] == at && patch->high[axis] == at && !(w->grid->drifted_axes >> axis & 1);
    return &w->filters[flat ? FLOW_FILTER_YZ + axis : FLOW_FILTER_BALL];
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static void descend_ball(walk *w, const flow_patch *patch) {
    if (patch_gap(w, patch) > w->ask->region.limit) return;
    if (patch->children) {
        const flow_patch *halves = &w->grid->patches[patch->children];
        bool second = w->nearest && patch_gap(w, &halves[1]) < patch_gap(w, &halves[0]);
        descend_ball(w, &halves[second]);
        descend_ball(w, &halves[!second]);
        return;
    }
    w->filter = ball_filter(w, patch);
    if (w->nearest && !seed(w, patch) && grope(w, patch)) return;
    visit_ball(w, patch);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static void descend_box(walk *w, const flow_patch *patch) {
    if (!meets_box(w, patch)) return;
    if (!patch->children) {
        visit_box(w, patch);
        return;
    }
    descend_box(w, &w->grid->patches[patch->children]);
    descend_box(w, &w->grid->patches[patch->children + 1]);
}

static void sweep(walk *w, const flow_patch *patch) {
    if (w->ask->search->shape == FLOW_BALL) w->filter = ball_filter(w, patch);
    add_run(w, patch->places.first, patch->places.end);
    flush(w);
}

/* ---- The whole ------------------------------------------------------------------------------- */

void flow_walk(flow_query_call *ask, bool massed) {
    const flow_index *index = ask->search->index;
    const flow_grid *grid = &index->grid;
    bool ball = ask->search->shape == FLOW_BALL;
    ask->groups = flow_search_groups(ask->search, ask->arguments);
    ask->first_test = index->grouped;
    walk w;
    w.ask = ask;
    w.grid = grid;
    w.filters = ask->scene->queries->filters;
    w.filter = &w.filters[FLOW_FILTER_BOX];
    w.nearest = !ask->out && ask->tally.fold == FLOW_FOLD_NEAREST;
    w.counts = !ask->out && ask->tally.fold == FLOW_FOLD_COUNT &&
               ask->first_test == ask->search->test_count;
    w.run_count = w.pending = 0;
    for (unsigned groups = ask->groups; groups; groups &= groups - 1) {
        const flow_patch *root = &grid->patches[flow_lowest_bit(groups)];
        if (massed)
            sweep(&w, root);
        else if (ball)
            descend_ball(&w, root);
        else
            descend_box(&w, root);
    }
    if (grid->count > grid->sorted) {
        w.filter = &w.filters[ball ? FLOW_FILTER_BALL : FLOW_FILTER_BOX];
        take_long(&w, (flow_run){grid->sorted, grid->count}, true);
    }
    if (w.counts && ask->except && ask->tally.count)
        ask->tally.count -=
            flow_search_finds(ask->scene, ask->search, &ask->region, ask->arguments, ask->except);
}
