#include "scene/query/shape_filter.h"

#include "base/attributes.h"
#include "base/avx2.h"

#include <string.h>

/* The two axes of a flat shape. Leaving out a term that is 0 changes no bit of the sum. */
FLOW_INLINED int first_axis(flow_filter_shape shape) { return shape == FLOW_FILTER_YZ ? 1 : 0; }
FLOW_INLINED int second_axis(flow_filter_shape shape) { return shape == FLOW_FILTER_XY ? 1 : 2; }

FLOW_INLINED bool inside(flow_filter_shape shape, double *const axes[3], const flow_region *region,
                         uint32_t at) {
    if (shape == FLOW_FILTER_BOX) return flow_in_box(axes, at, region);
    if (shape == FLOW_FILTER_BALL)
        return flow_distance_squared(axes, at, region->center) <= region->limit;
    double a = axes[first_axis(shape)][at] - region->center[first_axis(shape)];
    double b = axes[second_axis(shape)][at] - region->center[second_axis(shape)];
    return a * a + b * b <= region->limit;
}

FLOW_INLINED uint32_t filter_portable(flow_filter_shape shape, bool lists, double *const axes[3],
                                      const flow_region *region, const flow_run *runs,
                                      uint32_t run_count, uint32_t *restrict places) {
    uint32_t found = 0;
    for (const flow_run *run = runs; run < runs + run_count; run++) {
        for (uint32_t at = run->first, end = run->end; at < end; at++) {
            if (lists) places[found] = at;
            found += inside(shape, axes, region, at);
        }
    }
    return found;
}

#define SHAPES(X, kind) X(kind, YZ) X(kind, XZ) X(kind, XY) X(kind, BALL) X(kind, BOX)
#define FILTER(kind, shape, name, lists)                                                           \
    static TARGET_##kind uint32_t name##_##kind##_##shape(                                         \
        double *const axes[3], const flow_region *region, const flow_run *runs,                    \
        uint32_t run_count, uint32_t *places) {                                                    \
        return filter_##kind(FLOW_FILTER_##shape, lists, axes, region, runs, run_count, places);   \
    }
#define FILTERS(kind, shape) FILTER(kind, shape, count, false) FILTER(kind, shape, list, true)
#define ROW(kind, shape) [FLOW_FILTER_##shape] = {count_##kind##_##shape, list_##kind##_##shape},

#define TARGET_portable
SHAPES(FILTERS, portable)
const flow_shape_filter flow_portable_filters[FLOW_FILTER_COUNT] = {SHAPES(ROW, portable)};

#ifdef FLOW_AVX2_INLINE
#define TARGET_avx2 FLOW_AVX2_BMI2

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

FLOW_AVX2_INLINE __m256d squares(flow_filter_shape shape, const spread *s, size_t at) {
    if (shape != FLOW_FILTER_BALL)
        return _mm256_add_pd(square(s, first_axis(shape), at), square(s, second_axis(shape), at));
    return _mm256_add_pd(_mm256_add_pd(square(s, 0, at), square(s, 1, at)), square(s, 2, at));
}

/* A bit for each of four points. */
FLOW_AVX2_INLINE unsigned inside_four(flow_filter_shape shape, const spread *s, size_t at) {
    if (shape == FLOW_FILTER_BOX) return between(s, 0, at) & between(s, 1, at) & between(s, 2, at);
    return (unsigned)_mm256_movemask_pd(
        _mm256_cmp_pd(squares(shape, s, at), s->high[0], _CMP_LE_OQ));
}

FLOW_AVX2_INLINE spread spread_out(flow_filter_shape shape, double *const axes[3],
                                   const flow_region *region) {
    spread s;
    for (int axis = 0; axis < 3; axis++) {
        bool box = shape == FLOW_FILTER_BOX;
        s.axes[axis] = axes[axis];
        s.low[axis] = _mm256_set1_pd(box ? region->min[axis] : region->center[axis]);
        s.high[axis] = _mm256_set1_pd(box ? region->max[axis] : region->limit);
        s.open[axis] = box && flow_axis_is_open(region, axis) ? 15 : 0;
    }
    return s;
}

FLOW_AVX2_INLINE uint32_t filter_avx2(flow_filter_shape shape, bool lists, double *const axes[3],
                                      const flow_region *region, const flow_run *runs,
                                      uint32_t run_count, uint32_t *places) {
    spread s = spread_out(shape, axes, region);
    size_t found = 0;
    for (const flow_run *run = runs; run < runs + run_count; run++) {
        for (size_t at = run->first, end = run->end; at < end; at += FLOW_FILTER_STEP) {
            unsigned mask = inside_four(shape, &s, at) | inside_four(shape, &s, at + 4) << 4;
            size_t left = end - at;
            /* Only a long run, as in a scan, is empty often enough for a branch to pay. */
            if (lists && left > 256 && !mask) continue;
            mask = _bzhi_u32(mask, left < FLOW_FILTER_STEP ? (unsigned)left : FLOW_FILTER_STEP);
            found = flow_take_eight(lists, places, found, mask, at);
        }
    }
    return (uint32_t)found;
}

SHAPES(FILTERS, avx2)
static const flow_shape_filter avx2_filters[FLOW_FILTER_COUNT] = {SHAPES(ROW, avx2)};

const flow_shape_filter *flow_choose_filters(bool avx2) {
    return avx2 ? avx2_filters : flow_portable_filters;
}
#else
const flow_shape_filter *flow_choose_filters(bool avx2) {
    (void)avx2;
    return flow_portable_filters;
}
#endif
