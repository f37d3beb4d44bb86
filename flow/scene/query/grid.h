/* A population's positions, sorted so that what is near in space is near in memory.
 *
 * Points fall into a few groups, such as teams, and each group into a tree of patches: one, unless
 * its points bunch up far apart. A leaf is a grid of cells, sorted line by line, so the cells of a
 * line that a search touches are one run for a filter. A line costs a search about as much as a few
 * dozen points do, and a cell within it nothing. So lines are several spacings apart and cells are
 * narrow, whatever radius is asked for.
 *
 *   places:  | group 0 | group 1 | ... | strays | room |
 *            0                       sorted   count   capacity
 *
 * Strays are in no cell, and every search tests them all: points that are not finite, and those
 * that came or jumped since the sort. A point that is gone has NaN coordinates. */
#ifndef FLOW_SCENE_QUERY_GRID_H
#define FLOW_SCENE_QUERY_GRID_H

#include "base/memory.h"
#include "scene/core/run.h"

#include <math.h>

enum {
    FLOW_MAX_GROUPS = 8,
    FLOW_SIEVE_STEP = 32,        /* rough points that may be read at once, from any place */
    FLOW_CACHED_POINTS = 1 << 14 /* a smaller grid stays in the nearer caches, with its tables */
};

/* Beyond this, products of lengths could overflow. */
#define FLOW_GRID_EDGE 1e90

/* Whose point it is. */
typedef struct flow_spot {
    flow_entity entity;
    uint32_t row;
    uint16_t prefab;
    uint8_t group;
} flow_spot;

typedef struct flow_point {
    double at[3];
    flow_spot spot;
} flow_point;

typedef struct flow_patch {
    double low[3], high[3]; /* tight around its points, when they were sorted */
    flow_run places;
    uint32_t children; /* the first of two patches, or 0 in a leaf */
    /* A leaf's axes, the longest first. A line runs along the first; the others number the lines.
     */
    uint8_t axes[3];
    bool refined; /* its points are uneven, so it has more cells */
    uint32_t cells[3];
    double origin[3], scale[3], side[3]; /* in that order of axes; scale is cells to a unit */
    const uint32_t *starts;              /* each cell's first place, and then the last one's end */
    double last[2];                      /* the first two of `cells`, less one */
    double level; /* every point's coordinate on the third axis, or NaN if they differ */
    const double *along, *across; /* the grid's first two axes in that order */
} flow_patch;

typedef struct flow_grid {
    double *axes[3]; /* [place] */
    flow_spot *spots;
    /* A simple grid also has its points in single precision, from -1 to 1: see sieve_avx2.h. */
    float *rough[3];
    double middle[3], shrink;
    uint32_t sorted, count, capacity;
    uint32_t group_count; /* the tree of group g starts at patch g */
    flow_patch *patches;
    uint32_t patch_count, cell_count;
    double extents[3], span; /* of the box around all that was sorted, and its diagonal squared */
    bool varies[3];          /* false if every point has the same bits on that axis */
    double crowding;         /* points in the average point's cell, at the last full sort */
    /* A point may move a little and keep its cell, and searches then reach further by `drift`. */
    double drift, drift_allowed;
    unsigned drifted_axes; /* bits */
    double *travel;        /* [place]; only set up once drift_allowed has been used */
    /* What a sort works in. The caller fills `points`. */
    flow_point *points;
    uint32_t *starts, *cells, *order;
} flow_grid;

/* Makes room to sort `count` points. If that takes new memory, the grid is left empty. */
bool flow_grid_reserve(flow_grid *grid, const flow_allocator *allocator, uint32_t count);
bool flow_grid_has_room(const flow_grid *grid, uint32_t count);
void flow_grid_free(flow_grid *grid, const flow_allocator *allocator);

/* Sorts `points`, of which those of group g are groups[g]. */
void flow_grid_sort(flow_grid *grid, const flow_run *groups, uint32_t group_count);

/* The steps of a sort that keeps its leaves: see grid_rebuild_avx2.c. The second takes a leaf whose
 * bounds are set, and gives it the next `count` places and its cells. */
void flow_grid_begin(flow_grid *grid, uint32_t group_count);
void flow_grid_rule_again(flow_grid *grid, flow_patch *leaf, uint32_t count);
void flow_grid_measure(flow_grid *grid);
/* Makes the rough copy of some places, once the grid is measured. Only with AVX2. */
void flow_grid_roughen(flow_grid *grid, int axis, flow_run places);

/* Whether searches around each point in the order given would mostly miss the nearer caches. */
bool flow_grid_is_scattered(const flow_grid *grid);

/* Each of these two returns the point's place, or UINT32_MAX if the grid must be sorted anew. */
uint32_t flow_grid_add(flow_grid *grid, const flow_point *point);
uint32_t flow_grid_move(flow_grid *grid, uint32_t place, const flow_point *point);
void flow_grid_remove(flow_grid *grid, uint32_t place);

static inline bool flow_grid_holds(const double at[3]) {
    return fabs(at[0]) + fabs(at[1]) + fabs(at[2]) <= FLOW_GRID_EDGE;
}

static inline float flow_grid_rough(const flow_grid *grid, int axis, double at) {
    return (float)((at - grid->middle[axis]) * grid->shrink);
}

/* How far along one axis a point can be whose squared distance rounds to within a radius. Below the
 * second term, squares are 0. */
static inline double flow_grid_reach(double radius) { return radius * (1 + 1e-9) + 1e-150; }

/* flow_patch_cell() for a leaf of one layer, once it is ruled, in a form that vectorises: on one of
 * its two axes, and on both. */
static inline int32_t flow_leaf_cell_on(const flow_patch *leaf, int rank, double at) {
    double cell = (at - leaf->origin[rank]) * leaf->scale[rank];
    cell = cell > 0 ? cell : 0;
    return (int32_t)(cell < leaf->last[rank] ? cell : leaf->last[rank]);
}

static inline int32_t flow_leaf_cell(const flow_patch *leaf, double along, double across) {
    return flow_leaf_cell_on(leaf, 1, across) * (int32_t)leaf->cells[0] +
           flow_leaf_cell_on(leaf, 0, along);
}

/* The cell that a coordinate along the leaf's axis number `rank` falls in, or the nearest. It never
 * decreases as the coordinate grows, which is all that a search relies on. */
static inline uint32_t flow_patch_cell(const flow_patch *leaf, int rank, double at) {
    double cell = (at - leaf->origin[rank]) * leaf->scale[rank], last = leaf->cells[rank] - 1;
    cell = cell > 0 ? cell : 0;
    return (uint32_t)(cell < last ? cell : last);
}

#endif
