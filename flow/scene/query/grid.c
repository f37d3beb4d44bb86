#include "scene/query/grid.h"

#include "scene/query/shape_filter.h"

#include <string.h>

enum {
    POINTS_PER_CELL = 2,
    MOST_REFINEMENT = 4, /* how many times more cells an uneven patch may get */
    /* Crowding is how many points the average point finds in its cell: 3 if they are spread evenly.
     */
    REFINING_CROWD = 7,
    SPLITTING_CROWD = 32,
    SMALLEST_SPLIT = 128, /* points */
    DEEPEST_SPLIT = 16
};

/* The distance between lines, in mean spacings of points that fill a plane or a volume. */
#define PLANE_LINES 4.5
#define VOLUME_LINES 2.5

static size_t most_patches(uint32_t capacity) { return FLOW_MAX_GROUPS + capacity / 32; }

static size_t most_starts(uint32_t capacity) {
    return (size_t)capacity * MOST_REFINEMENT / POINTS_PER_CELL + 3 * most_patches(capacity);
}

static void *carve(char *block, size_t *size, size_t count, size_t item) {
    void *part = block ? block + *size : NULL;
    *size += (count * item + 7) & ~(size_t)7;
    return part;
}

/* Points the arrays into one block, and returns its size. */
static size_t lay_out(flow_grid *grid, char *block) {
    size_t size = 0, count = grid->capacity;
    for (int axis = 0; axis < 3; axis++)
        grid->axes[axis] = carve(block, &size, count + 2 * FLOW_FILTER_STEP, sizeof(double));
    for (int axis = 0; axis < 3; axis++)
        grid->rough[axis] = carve(block, &size, count + FLOW_SIEVE_STEP, sizeof(float));
    grid->spots = carve(block, &size, count, sizeof *grid->spots);
    grid->patches = carve(block, &size, most_patches(grid->capacity), sizeof *grid->patches);
    grid->travel = carve(block, &size, count, sizeof *grid->travel);
    grid->points = carve(block, &size, count, sizeof *grid->points);
    grid->starts = carve(block, &size, most_starts(grid->capacity), sizeof *grid->starts);
    grid->cells = carve(block, &size, count, sizeof *grid->cells);
    grid->order = carve(block, &size, count, sizeof *grid->order);
    return size;
}

void flow_grid_free(flow_grid *grid, const flow_allocator *allocator) {
    const void *block = grid->axes[0];
    flow_release(allocator, block, lay_out(grid, NULL), 1);
    *grid = (flow_grid){0};
}

bool flow_grid_has_room(const flow_grid *grid, uint32_t count) {
    return (uint64_t)count + count / 8 + 32 <= grid->capacity;
}

bool flow_grid_reserve(flow_grid *grid, const flow_allocator *allocator, uint32_t count) {
    if (flow_grid_has_room(grid, count)) return true;
    flow_grid_free(grid, allocator);
    if (count > UINT32_MAX / 8 || count + (uint64_t)1 > SIZE_MAX / 512) return false;
    flow_grid grown = {.capacity = count + count / 2 + 64};
    char *block = flow_allocate(allocator, lay_out(&grown, NULL), 1);
    if (!block) return false;
    lay_out(&grown, block);
    *grid = grown;
    return true;
}

static void put(flow_grid *grid, uint32_t place, const flow_point *point) {
    for (int axis = 0; axis < 3; axis++) grid->axes[axis][place] = point->at[axis];
    grid->spots[place] = point->spot;
}

/* ---- Sorting --------------------------------------------------------------------------------- */

static void bound(flow_patch *patch, const flow_point *points, uint32_t count) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (const flow_point *point = points; point < points + count; point++) {
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = low[axis] < point->at[axis] ? low[axis] : point->at[axis];
            high[axis] = high[axis] > point->at[axis] ? high[axis] : point->at[axis];
        }
    }
    memcpy(patch->low, low, sizeof low);
    memcpy(patch->high, high, sizeof high);
}

static double extent(const flow_patch *patch, int axis) {
    double length = patch->high[axis] - patch->low[axis];
    return length > 1 / FLOW_GRID_EDGE ? length : 0;
}

static void rank_axes(flow_patch *patch) {
    uint8_t *axes = patch->axes;
    for (uint8_t axis = 0; axis < 3; axis++) {
        int rank = axis;
        for (; rank && extent(patch, axes[rank - 1]) < extent(patch, axis); rank--)
            axes[rank] = axes[rank - 1];
        axes[rank] = axis;
    }
}

/* Cuts the patch into at most `cells` cells. */
static void rule(flow_patch *leaf, uint32_t cells) {
    double length[3], points = (double)cells * POINTS_PER_CELL;
    for (int rank = 0; rank < 3; rank++) length[rank] = extent(leaf, leaf->axes[rank]);
    double gap = VOLUME_LINES * cbrt(length[0] * length[1] * length[2] / points);
    bool volume = gap > 0 && length[2] > 2 * gap;
    if (!volume) gap = PLANE_LINES * sqrt(length[0] * length[1] / points);
    leaf->cells[2] = volume ? (uint32_t)(length[2] / gap) + 1 : 1;
    leaf->cells[1] = gap > 0 ? (uint32_t)(length[1] / gap) + 1 : 1;
    leaf->cells[0] = length[0] > 0 ? cells / (leaf->cells[1] * leaf->cells[2]) : 1;
    for (int rank = 0; rank < 3; rank++) {
        leaf->origin[rank] = leaf->low[leaf->axes[rank]];
        leaf->side[rank] = length[rank] / leaf->cells[rank];
        leaf->scale[rank] = leaf->cells[rank] > 1 ? 1 / leaf->side[rank] : 0;
    }
}

static uint32_t cell_total(const flow_patch *leaf) {
    return leaf->cells[0] * leaf->cells[1] * leaf->cells[2];
}

/* Finds each point's cell, counts cell c's points in starts[c + 1], and returns the crowding. */
static uint32_t tally(flow_grid *grid, const flow_patch *patch, const flow_point *points,
                      uint32_t count) {
    const flow_patch leaf = *patch;
    uint32_t *counts = grid->starts + grid->cell_count + 1, *cells = grid->cells;
    memset(counts, 0, cell_total(&leaf) * sizeof *counts);
    uint64_t pairs = 0;
    for (uint32_t i = 0; i < count; i++) {
        const double *at = points[i].at;
        uint32_t line = flow_patch_cell(&leaf, 1, at[leaf.axes[1]]);
        if (leaf.cells[2] > 1) line += flow_patch_cell(&leaf, 2, at[leaf.axes[2]]) * leaf.cells[1];
        cells[i] = line * leaf.cells[0] + flow_patch_cell(&leaf, 0, at[leaf.axes[0]]);
        pairs += counts[cells[i]]++;
    }
    return count ? (uint32_t)(2 * pairs / count) + 1 : 0;
}

/* Gives a ruled leaf the grid's next places and cells. */
static void settle(flow_grid *grid, flow_patch *leaf, uint32_t count) {
    leaf->places = (flow_run){grid->sorted, grid->sorted + count};
    leaf->starts = grid->starts + grid->cell_count;
    for (int rank = 0; rank < 2; rank++) leaf->last[rank] = leaf->cells[rank] - 1;
    leaf->level =
        leaf->low[leaf->axes[2]] == leaf->high[leaf->axes[2]] ? leaf->low[leaf->axes[2]] : NAN;
    leaf->along = grid->axes[leaf->axes[0]];
    leaf->across = grid->axes[leaf->axes[1]];
    grid->cell_count += cell_total(leaf) + 1;
    grid->sorted += count;
    if (count < SMALLEST_SPLIT && grid->drift_allowed < INFINITY) return;
    double allowed = leaf->side[leaf->cells[1] > 1] / 2;
    if (allowed < grid->drift_allowed) grid->drift_allowed = allowed;
}

/* The rest of a counting sort. Only numbers are scattered, so that the rest is written in order. */
static void pack(flow_grid *grid, flow_patch *leaf, const flow_point *points, uint32_t count) {
    uint32_t *starts = grid->starts + grid->cell_count, *order = grid->order;
    uint32_t first = grid->sorted, total = cell_total(leaf);
    uint64_t squares = 0;
    starts[0] = first;
    for (uint32_t cell = 1, next = first; cell <= total; cell++) {
        uint32_t size = starts[cell];
        starts[cell] = next;
        next += size;
        squares += (uint64_t)size * size;
    }
    for (uint32_t i = 0; i < count; i++) order[starts[grid->cells[i] + 1]++] = i;
    for (uint32_t place = first; place < first + count; place++)
        put(grid, place, &points[order[place]]);
    grid->crowding += (double)squares;
    settle(grid, leaf, count);
}

static uint32_t cells_for(const flow_patch *leaf, uint32_t count) {
    return leaf->refined ? count * MOST_REFINEMENT / POINTS_PER_CELL : count / POINTS_PER_CELL + 1;
}

void flow_grid_rule_again(flow_grid *grid, flow_patch *leaf, uint32_t count) {
    rank_axes(leaf);
    rule(leaf, cells_for(leaf, count));
    settle(grid, leaf, count);
}

/* Moves the points below `middle` to the front, and returns how many they are. */
static uint32_t divide(flow_point *points, uint32_t count, int axis, double middle) {
    uint32_t below = 0;
    for (uint32_t i = 0; i < count; i++) {
        flow_point point = points[i];
        points[i] = points[below];
        points[below] = point;
        below += point.at[axis] < middle;
    }
    return below;
}

static bool may_split(const flow_grid *grid, const flow_patch *patch, uint32_t count, int depth) {
    return count >= SMALLEST_SPLIT && depth < DEEPEST_SPLIT && patch->cells[0] > 1 &&
           grid->patch_count + 2 <= most_patches(grid->capacity);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_SPLIT deep */
static void sort_patch(flow_grid *grid, flow_patch *patch, flow_point *points, uint32_t count,
                       int depth) {
    *patch = (flow_patch){.places = {grid->sorted, grid->sorted + count}};
    bound(patch, points, count);
    rank_axes(patch);
    rule(patch, cells_for(patch, count));
    uint32_t crowd = tally(grid, patch, points, count);
    if (crowd >= SPLITTING_CROWD && may_split(grid, patch, count, depth)) {
        int axis = patch->axes[0];
        uint32_t below = divide(points, count, axis, (patch->low[axis] + patch->high[axis]) / 2);
        patch->children = grid->patch_count;
        grid->patch_count += 2;
        flow_patch *halves = &grid->patches[patch->children];
        sort_patch(grid, &halves[0], points, below, depth + 1);
        sort_patch(grid, &halves[1], points + below, count - below, depth + 1);
        return;
    }
    if (crowd >= REFINING_CROWD && patch->cells[0] > 1) {
        patch->refined = true;
        rule(patch, cells_for(patch, count));
        tally(grid, patch, points, count);
    }
    pack(grid, patch, points, count);
}

/* Moves the points that no cell can hold to the end, and returns how many others there are. */
static uint32_t set_aside(flow_point *points, uint32_t count) {
    for (uint32_t i = 0; i < count;) {
        if (flow_grid_holds(points[i].at)) {
            i++;
            continue;
        }
        flow_point stray = points[i];
        points[i] = points[--count];
        points[count] = stray;
    }
    return count;
}

void flow_grid_measure(flow_grid *grid) {
    double furthest = 1 / FLOW_GRID_EDGE;
    grid->span = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (const flow_patch *root = grid->patches; root < grid->patches + grid->group_count;
             root++) {
            low = fmin(low, root->low[axis]);
            high = fmax(high, root->high[axis]);
        }
        grid->extents[axis] = grid->sorted ? high - low : 0;
        grid->span += grid->extents[axis] * grid->extents[axis];
        grid->middle[axis] = grid->sorted ? (low + high) / 2 : 0;
        furthest = fmax(furthest, fmax(high - grid->middle[axis], grid->middle[axis] - low));
    }
    grid->shrink = 1 / furthest;
}

void flow_grid_begin(flow_grid *grid, uint32_t group_count) {
    grid->sorted = grid->cell_count = grid->drifted_axes = 0;
    grid->group_count = grid->patch_count = group_count;
    grid->drift = 0;
    for (int axis = 0; axis < 3; axis++) grid->varies[axis] = true;
    grid->drift_allowed = INFINITY;
}

void flow_grid_sort(flow_grid *grid, const flow_run *groups, uint32_t group_count) {
    uint32_t kept[FLOW_MAX_GROUPS];
    flow_grid_begin(grid, group_count);
    grid->crowding = 0;
    for (uint32_t group = 0; group < group_count; group++) {
        flow_point *points = grid->points + groups[group].first;
        kept[group] = set_aside(points, groups[group].end - groups[group].first);
        sort_patch(grid, &grid->patches[group], points, kept[group], 0);
    }
    grid->count = grid->sorted;
    grid->crowding /= grid->sorted ? grid->sorted : 1;
    for (uint32_t group = 0; group < group_count; group++)
        for (uint32_t i = groups[group].first + kept[group]; i < groups[group].end; i++)
            put(grid, grid->count++, &grid->points[i]);
    flow_grid_measure(grid);
}

bool flow_grid_is_scattered(const flow_grid *grid) {
    enum { SAMPLES = 64, NEAR = 1024 /* rows */ };
    if (grid->sorted < FLOW_CACHED_POINTS) return false;
    uint32_t apart = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const flow_spot *spot = &grid->spots[(size_t)(grid->sorted / SAMPLES) * i];
        apart += spot[0].row - spot[1].row + NEAR > 2 * NEAR;
    }
    return apart > SAMPLES * 3 / 4;
}

/* ---- Changes between sorts ------------------------------------------------------------------- */

uint32_t flow_grid_add(flow_grid *grid, const flow_point *point) {
    if (grid->count == grid->capacity) return UINT32_MAX;
    put(grid, grid->count, point);
    return grid->count++;
}

void flow_grid_remove(flow_grid *grid, uint32_t place) {
    put(grid, place, &(flow_point){.at = {NAN, NAN, NAN}});
    for (int axis = 0; axis < 3; axis++) grid->rough[axis][place] = INFINITY;
}

/* Whether the point can keep its cell. If so, its move is on record. */
static bool drift(flow_grid *grid, uint32_t place, const flow_point *point) {
    double step = 0;
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        double along = fabs(point->at[axis] - grid->axes[axis][place]);
        step += along;
        axes |= (unsigned)(along != 0) << axis;
    }
    if (!axes) return true;
    double travel = step + (grid->drifted_axes ? grid->travel[place] : 0);
    if (!(travel < grid->drift_allowed)) return false;
    if (!grid->drifted_axes) memset(grid->travel, 0, grid->sorted * sizeof *grid->travel);
    grid->travel[place] = travel;
    grid->drifted_axes |= axes;
    if (travel > grid->drift) grid->drift = travel;
    return true;
}

uint32_t flow_grid_move(flow_grid *grid, uint32_t place, const flow_point *point) {
    if (place >= grid->sorted ||
        (point->spot.group == grid->spots[place].group && drift(grid, place, point))) {
        put(grid, place, point);
        return place;
    }
    flow_grid_remove(grid, place);
    return flow_grid_add(grid, point);
}
