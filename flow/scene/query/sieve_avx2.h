/* Testing balls against a simple grid's rough copy, in single precision: eight points to a vector.
 *
 * Rounding never decides who is a member. Each ball is made wider by more than the error can be, so
 * no member is missed. A point that is not inside by as much again is in doubt, and the caller then
 * tests it in double precision. */
#ifndef FLOW_SCENE_QUERY_SIEVE_AVX2_H
#define FLOW_SCENE_QUERY_SIEVE_AVX2_H

#include "base/avx2.h"
#include "scene/query/grid.h"
#include "vm/batch/services.h"

/* Rough lengths beyond the first are declined, and centers are kept within the second. */
#define FLOW_WIDEST_SIEVE 1e6F
#define FLOW_FURTHEST_SIEVE 1e9

/* Bounds the error of a rough distance, which is below 2^-24 * (2.6 + 6.5 * radius). */
#define FLOW_SIEVE_SLACK(radius) (0x1p-22F + 0x1p-20F * (radius))

static inline float flow_rough_radius(const flow_grid *grid, double limit) {
    return sqrtf((float)(limit * (grid->shrink * grid->shrink)));
}

/* A block's balls, by lane, and the lanes that look in one leaf. */
typedef struct flow_sieve {
    const flow_grid *grid;
    _Alignas(32) float center[3][FLOW_BLOCK], radius[FLOW_BLOCK];
    bool declined[FLOW_BLOCK]; /* is only ever set */
    const flow_patch *leaf;
    uint32_t count;
    uint8_t lanes[FLOW_BLOCK + 8]; /* rising */
} flow_sieve;

/* Those of the 32 points from `place` on that may be in a lane's ball. */
typedef struct flow_hit {
    uint32_t mask, place;
    uint16_t lane, in_doubt;
} flow_hit;

/* May change the hits, and returns false to end the search. */
typedef bool (*flow_hits_fn)(void *user, flow_hit *hits, size_t count);

/* Whether single precision can number the cells of every leaf, as the rest need. */
bool flow_sieve_suits(const flow_grid *grid);
/* Adds to each lane's count, or declines it. */
void flow_sieve_count(flow_sieve *sieve, uint32_t *counts);
/* Declines the balls that cross more lines than that. */
bool flow_sieve_list(flow_sieve *sieve, uint32_t most_lines, flow_hits_fn take, void *user);
/* Lowers each lane's square to that of the nearest among some points around its center, which may
 * be no members. */
void flow_sieve_guess(const flow_sieve *sieve, bool skips_center, float *squares);

#ifdef FLOW_AVX2_INLINE
/* Code with these computes nothing that a game sees, since they let a compiler fuse operations. */
#define FLOW_SIEVE_TARGET __attribute__((target("avx2,bmi2,popcnt,fma")))
#define FLOW_SIEVE_INLINE static inline __attribute__((always_inline)) FLOW_SIEVE_TARGET

FLOW_SIEVE_INLINE void flow_put_eight(uint32_t *at, __m256i words) {
    _mm256_storeu_si256((void *)at, words);
}

FLOW_SIEVE_INLINE unsigned flow_signs(__m256i words) {
    return (unsigned)_mm256_movemask_ps((__m256)words);
}

/* From rough coordinates to a leaf's cells, with the axes in its order. */
typedef struct flow_rulers {
    __m256 scale[2], offset[2], last[2], level;
    __m256i stride;
    size_t axes[3];
} flow_rulers;

FLOW_SIEVE_INLINE flow_rulers flow_rulers_of(const flow_grid *grid, const flow_patch *leaf) {
    flow_rulers r;
    for (int rank = 0; rank < 3; rank++) r.axes[rank] = leaf->axes[rank];
    for (int rank = 0; rank < 2; rank++) {
        double middle = grid->middle[leaf->axes[rank]] - leaf->origin[rank];
        r.scale[rank] = _mm256_set1_ps((float)(leaf->scale[rank] / grid->shrink));
        r.offset[rank] = _mm256_set1_ps((float)(middle * leaf->scale[rank]));
        r.last[rank] = _mm256_set1_ps((float)leaf->last[rank]);
    }
    r.level = _mm256_set1_ps(flow_grid_rough(grid, leaf->axes[2], leaf->level));
    r.stride = _mm256_set1_epi32((int)leaf->cells[0]);
    return r;
}

/* As flow_leaf_cell_on(), but for an error of less than the slack. */
FLOW_SIEVE_INLINE __m256i flow_cells_on(const flow_rulers *r, int rank, __m256 at) {
    __m256 cell = _mm256_fmadd_ps(at, r->scale[rank], r->offset[rank]);
    return _mm256_cvttps_epi32(
        _mm256_min_ps(_mm256_max_ps(cell, _mm256_setzero_ps()), r->last[rank]));
}

typedef struct flow_rough_balls {
    __m256 reach; /* takes in every cell that can hold a member */
    __m256 outer; /* the square of the wider ball */
    __m256 doubt; /* a point's square less that, from which on it is in doubt */
} flow_rough_balls;

FLOW_SIEVE_INLINE flow_rough_balls flow_rough_balls_of(__m256 radius) {
    __m256 slack = FLOW_SIEVE_SLACK(radius), wider = radius + slack;
    return (flow_rough_balls){wider + 2 * slack, wider * wider, -4 * slack * wider};
}

/* A ball in every lane. If it is level with the points, the third axis is not read. */
typedef struct flow_sieve_probe {
    const float *axes[3];
    __m256 center[3], outer;
} flow_sieve_probe;

FLOW_SIEVE_INLINE flow_sieve_probe flow_probe_of(const flow_grid *grid, const flow_patch *leaf) {
    return (flow_sieve_probe){.axes = {grid->rough[leaf->axes[0]], grid->rough[leaf->axes[1]],
                                       grid->rough[leaf->axes[2]]}};
}

/* Eight points' squares less the outer one, so that those inside are negative. As signed integers,
 * the least of them is the one that is most in doubt. */
FLOW_SIEVE_INLINE __m256i flow_probe_eight(bool level, const flow_sieve_probe *p, size_t place) {
    __m256 delta = p->center[0] - _mm256_loadu_ps(p->axes[0] + place);
    __m256 excess = _mm256_fmsub_ps(delta, delta, p->outer);
    for (int rank = 1; rank < 3 - level; rank++) {
        delta = p->center[rank] - _mm256_loadu_ps(p->axes[rank] + place);
        excess = _mm256_fmadd_ps(delta, delta, excess);
    }
    return (__m256i)excess;
}

/* Not 0 if any is. */
FLOW_SIEVE_INLINE unsigned flow_doubts(__m256i least, __m256 doubt) {
    return flow_signs(_mm256_cmpgt_epi32((__m256i)doubt, least));
}
#endif

#endif
