#include "scene/query/shape_filter.h"

#include "base/avx2.h"

#include <stdlib.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))

/* The two axes of a flat mesh. Leaving out a term that is 0 changes no bit of the sum. */
INLINED int first_axis(flow_mesh mesh) { return mesh == FLOW_MESH_YZ ? 1 : 0; }
INLINED int second_axis(flow_mesh mesh) { return mesh == FLOW_MESH_XY ? 1 : 2; }

INLINED bool inside(flow_mesh mesh, double *const axes[3], const flow_region *region, uint32_t at) {
    if (mesh == FLOW_MESH_BOX) return flow_in_box(axes, at, region);
    if (mesh == FLOW_MESH_BALL)
        return flow_distance_squared(axes, at, region->center) <= region->limit;
    double a = axes[first_axis(mesh)][at] - region->center[first_axis(mesh)];
    double b = axes[second_axis(mesh)][at] - region->center[second_axis(mesh)];
    return a * a + b * b <= region->limit;
}

INLINED uint32_t sift_portable(flow_mesh mesh, bool lists, double *const axes[3],
                               const flow_region *region, const flow_run *runs, uint32_t run_count,
                               uint32_t *restrict places) {
    uint32_t found = 0;
    for (const flow_run *run = runs; run < runs + run_count; run++) {
        for (uint32_t at = run->first, end = run->end; at < end; at++) {
            if (lists) places[found] = at;
            found += inside(mesh, axes, region, at);
        }
    }
    return found;
}

#define MESHES(X, kind) X(kind, YZ) X(kind, XZ) X(kind, XY) X(kind, BALL) X(kind, BOX)
#define SIEVE(kind, mesh, name, lists)                                                             \
    static TARGET_##kind uint32_t name##_##kind##_##mesh(                                          \
        double *const axes[3], const flow_region *region, const flow_run *runs,                    \
        uint32_t run_count, uint32_t *places) {                                                    \
        return sift_##kind(FLOW_MESH_##mesh, lists, axes, region, runs, run_count, places);        \
    }
#define SIEVES(kind, mesh) SIEVE(kind, mesh, count, false) SIEVE(kind, mesh, list, true)
#define ROW(kind, mesh) [FLOW_MESH_##mesh] = {count_##kind##_##mesh, list_##kind##_##mesh},

#define TARGET_portable
MESHES(SIEVES, portable)
const flow_sieve flow_portable_sieves[FLOW_MESH_COUNT] = {MESHES(ROW, portable)};

#if defined(__x86_64__)
#define TARGET_avx2 FLOW_AVX2

/* The region in registers. For a ball, `low` is the center and high[0] the limit. */
typedef struct spread {
    const double *axes[3];
    __m256d low[3], high[3];
    unsigned open[3];
} spread;

FLOW_AVX2_INLINE __m256d square(const spread *s, int axis, size_t at) {
    __m256d delta = _mm256_sub_pd(s->low[axis], _mm256_loadu_pd(s->axes[axis] + at));
    return _mm256_mul_pd(delta, delta);
}

FLOW_AVX2_INLINE unsigned between(const spread *s, int axis, size_t at) {
    __m256d value = _mm256_loadu_pd(s->axes[axis] + at);
    __m256d both = _mm256_and_pd(_mm256_cmp_pd(s->low[axis], value, _CMP_LE_OQ),
                                 _mm256_cmp_pd(value, s->high[axis], _CMP_LE_OQ));
    return (unsigned)_mm256_movemask_pd(both) | s->open[axis];
}

FLOW_AVX2_INLINE __m256d squares(flow_mesh mesh, const spread *s, size_t at) {
    if (mesh != FLOW_MESH_BALL)
        return _mm256_add_pd(square(s, first_axis(mesh), at), square(s, second_axis(mesh), at));
    return _mm256_add_pd(_mm256_add_pd(square(s, 0, at), square(s, 1, at)), square(s, 2, at));
}

/* A bit for each of four points. */
FLOW_AVX2_INLINE unsigned inside_four(flow_mesh mesh, const spread *s, size_t at) {
    if (mesh == FLOW_MESH_BOX) return between(s, 0, at) & between(s, 1, at) & between(s, 2, at);
    return (unsigned)_mm256_movemask_pd(
        _mm256_cmp_pd(squares(mesh, s, at), s->high[0], _CMP_LE_OQ));
}

FLOW_AVX2_INLINE spread spread_out(flow_mesh mesh, double *const axes[3],
                                   const flow_region *region) {
    spread s;
    for (int axis = 0; axis < 3; axis++) {
        bool box = mesh == FLOW_MESH_BOX;
        s.axes[axis] = axes[axis];
        s.low[axis] = _mm256_set1_pd(box ? region->min[axis] : region->center[axis]);
        s.high[axis] = _mm256_set1_pd(box ? region->max[axis] : region->limit);
        s.open[axis] = box && flow_axis_is_open(region, axis) ? 15 : 0;
    }
    return s;
}

FLOW_AVX2_INLINE uint32_t sift_avx2(flow_mesh mesh, bool lists, double *const axes[3],
                                    const flow_region *region, const flow_run *runs,
                                    uint32_t run_count, uint32_t *places) {
    spread s = spread_out(mesh, axes, region);
    size_t found = 0;
    for (const flow_run *run = runs; run < runs + run_count; run++) {
        for (size_t at = run->first, end = run->end; at < end; at += FLOW_SIEVE_STEP) {
            unsigned mask = inside_four(mesh, &s, at) | inside_four(mesh, &s, at + 4) << 4;
            size_t left = end - at;
            /* Only a long run, as in a scan, is empty often enough for a branch to pay. */
            if (lists && left > 256 && !mask) continue;
            mask = _bzhi_u32(mask, left < FLOW_SIEVE_STEP ? (unsigned)left : FLOW_SIEVE_STEP);
            found = flow_take_eight(lists, places, found, mask, at);
        }
    }
    return (uint32_t)found;
}

MESHES(SIEVES, avx2)
static const flow_sieve avx2_sieves[FLOW_MESH_COUNT] = {MESHES(ROW, avx2)};

const flow_sieve *flow_choose_sieves(void) {
    const char *portable = getenv("FLOW_PORTABLE");
    if (portable && !strcmp(portable, "1")) return flow_portable_sieves;
    bool able = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    return able ? avx2_sieves : flow_portable_sieves;
}
#else
const flow_sieve *flow_choose_sieves(void) { return flow_portable_sieves; }
#endif
