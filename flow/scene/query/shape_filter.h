/* The inner loops of queries: which points of some runs lie in a ball or a box. Scans run them over
 * a table's columns, and grids over their own sorted copy. */
#ifndef FLOW_SCENE_QUERY_SHAPE_FILTER_H
#define FLOW_SCENE_QUERY_SHAPE_FILTER_H

#include "abi/operations.h"
#include "flow/army.h"
#include "scene/core/run.h"

#include <math.h>

/* A vector filter takes this many points at a time. So it reads, and ignores, the points that round
 * a run up to a multiple of it, and writes as far past the end of its list. */
enum { FLOW_FILTER_STEP = 8 };

/* Where to look. */
typedef struct flow_region {
    double center[3], limit; /* a ball: see flow_ball_limit() */
    double min[3], max[3];   /* a box */
} flow_region;

typedef enum flow_filter_shape {
    FLOW_FILTER_YZ, /* these three are balls, where every point has the center's other coordinate */
    FLOW_FILTER_XZ,
    FLOW_FILTER_XY,
    FLOW_FILTER_BALL,
    FLOW_FILTER_BOX,
    FLOW_FILTER_COUNT
} flow_filter_shape;

/* Returns how many points are inside. One that lists also writes their numbers, in order. */
typedef uint32_t (*flow_filter_fn)(double *const axes[3], const flow_region *region,
                                   const flow_run *runs, uint32_t run_count, uint32_t *places);

typedef struct flow_shape_filter {
    flow_filter_fn count, list;
} flow_shape_filter;

/* These take one point at a time, and stay within their runs and lists. */
extern const flow_shape_filter flow_portable_filters[FLOW_FILTER_COUNT];
/* Those, or the ones for AVX2. */
const flow_shape_filter *flow_choose_filters(bool avx2);

static inline double flow_distance_squared(double *const axes[3], uint32_t place,
                                           const double center[3]) {
    double dx = axes[0][place] - center[0], dy = axes[1][place] - center[1];
    double dz = axes[2][place] - center[2];
    return dx * dx + dy * dy + dz * dz;
}

/* The greatest square whose root is within the radius, so that a ball holds just what a test of
 * the distance would pass. That is the radius squared, or the next number. */
static inline double flow_ball_limit(double radius) {
    double square = radius * radius, next = flow_word_W(flow_word_N(square).bits + 1).number;
    return sqrt(next) <= radius ? next : square;
}

/* A box between two corners in any order. A NaN stays, and the box is then empty. */
static inline void flow_order_corners(flow_region *box) {
    for (int axis = 0; axis < 3; axis++) {
        double min = box->min[axis], max = box->max[axis];
        box->min[axis] = max < min ? max : min;
        box->max[axis] = max < min ? min : max;
    }
}

static inline bool flow_axis_is_open(const flow_region *box, int axis) {
    return (box->min[axis] == -INFINITY) & (box->max[axis] == INFINITY);
}

static inline bool flow_in_box(double *const axes[3], uint32_t place, const flow_region *box) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        double at = axes[axis][place];
        inside &= ((box->min[axis] <= at) & (at <= box->max[axis])) | flow_axis_is_open(box, axis);
    }
    return inside;
}

#endif
