#include "scene/query/ball_avx2.h"

#include "base/avx2.h"
#include "scene/query/cost.h"

#include <string.h>

bool flow_ball_suits(const flow_scene *scene, const flow_bound_query *search) {
    return scene->avx2 && search->shape == FLOW_BALL &&
           search->test_count == (search->subject.key != 0);
}

#ifdef FLOW_AVX2_INLINE

/* A ball, seen from one leaf. If the center is level with all of its points, only the leaf's own
 * two axes are read. */
typedef struct view {
    const flow_patch *leaf;
    __m128d middle; /* on those two */
    const double *axes[3];
    __m256d center[3];
} view;

FLOW_AVX2_INLINE bool is_level(const flow_patch *leaf, const flow_value *center) {
    return center[leaf->axes[2]].number == leaf->level;
}

FLOW_AVX2_INLINE view view_of(bool level, const flow_grid *grid, const flow_patch *leaf,
                              const flow_value *center) {
    double along = center[leaf->axes[0]].number, across = center[leaf->axes[1]].number;
    view v = {.leaf = leaf, .middle = _mm_set_pd(across, along)};
    for (int axis = 0; axis < 3; axis++) {
        v.axes[axis] = !level ? grid->axes[axis] : axis ? leaf->across : leaf->along;
        v.center[axis] = _mm256_set1_pd(!level ? center[axis].number : axis ? across : along);
    }
    return v;
}

FLOW_AVX2_INLINE __m256d square(const view *v, int axis, size_t at) {
    __m256d delta = _mm256_sub_pd(v->center[axis], _mm256_loadu_pd(v->axes[axis] + at));
    return _mm256_mul_pd(delta, delta);
}

FLOW_AVX2_INLINE __m256d squares(bool level, const view *v, size_t at) {
    __m256d two = _mm256_add_pd(square(v, 0, at), square(v, 1, at));
    return level ? two : _mm256_add_pd(two, square(v, 2, at));
}

/* A bit for each of eight points. */
FLOW_AVX2_INLINE unsigned inside(bool level, const view *v, __m256d limit, size_t at) {
    __m256d low = _mm256_cmp_pd(squares(level, v, at), limit, _CMP_LE_OQ);
    __m256d high = _mm256_cmp_pd(squares(level, v, at + 4), limit, _CMP_LE_OQ);
    return (unsigned)(_mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4);
}

/* flow_patch_cell() on both axes at once: the cell in the low half, and the line in the high. */
FLOW_AVX2_INLINE uint64_t cell_at(const flow_patch *leaf, __m128d at) {
    __m128d cell =
        _mm_mul_pd(_mm_sub_pd(at, _mm_loadu_pd(leaf->origin)), _mm_loadu_pd(leaf->scale));
    cell = _mm_min_pd(_mm_max_pd(cell, _mm_setzero_pd()), _mm_loadu_pd(leaf->last));
    return (uint64_t)_mm_cvtsi128_si64(_mm_cvttpd_epi32(cell));
}

/* Adds the points within the ball to those `found`. A list that could pass FLOW_MOST_CANDIDATES, or
 * a ball that crosses more than `most_lines`, gives SIZE_MAX. */
FLOW_AVX2_INLINE size_t filter(bool level, const view *v, double limit, double radius,
                               uint32_t most_lines, bool lists, uint32_t *places, size_t found) {
    __m128d reach = _mm_set1_pd(flow_grid_reach(radius));
    __m256d most = _mm256_set1_pd(limit);
    uint64_t low = cell_at(v->leaf, _mm_sub_pd(v->middle, reach));
    uint64_t span = cell_at(v->leaf, _mm_add_pd(v->middle, reach)) - low;
    size_t stride = v->leaf->cells[0], width = (size_t)(uint32_t)span + 1, lines = (span >> 32) + 1;
    if (lines > most_lines) return SIZE_MAX;
    const uint32_t *cell = v->leaf->starts + (low >> 32) * stride + (uint32_t)low;
    for (;; cell += stride) {
        size_t at = cell[0], end = cell[width];
        if (lists && found + (end - at) > FLOW_MOST_CANDIDATES) return SIZE_MAX;
        for (; at + FLOW_FILTER_STEP < end; at += FLOW_FILTER_STEP)
            found = flow_take_eight(lists, places, found, inside(level, v, most, at), at);
        found = flow_take_eight(lists, places, found,
                                _bzhi_u32(inside(level, v, most, at), (unsigned)(end - at)), at);
        if (!--lines) return found;
    }
}

/* flow_search_groups(), with all keys compared at once. */
FLOW_AVX2_INLINE unsigned groups_of(const flow_bound_query *search, const flow_value *words) {
    _Static_assert(FLOW_MAX_GROUPS == 8, "two vectors of keys");
    if (!search->test_count) return 1;
    const flow_test *test = &search->tests[0];
    const __m256i *keys = (const void *)search->index->keys;
    __m256i key = _mm256_set1_epi64x(
        (long long)flow_clean_bits(test->type, words[FLOW_ASK_TESTS + test->argument]));
    __m256d low = _mm256_castsi256_pd(_mm256_cmpeq_epi64(key, _mm256_loadu_si256(keys)));
    __m256d high = _mm256_castsi256_pd(_mm256_cmpeq_epi64(key, _mm256_loadu_si256(keys + 1)));
    unsigned equal = (unsigned)(_mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4);
    return _bzhi_u32(test->comparison == FLOW_EQUAL ? equal : ~equal,
                     search->index->grid.group_count);
}

FLOW_AVX2_INLINE size_t filter_groups(const flow_bound_query *search, const flow_value *words,
                                      bool lists, uint32_t *places) {
    const flow_grid *grid = &search->index->grid;
    const flow_value *center = words + FLOW_ASK_CENTER;
    double radius = words[FLOW_ASK_RADIUS].number, limit = flow_ball_limit(radius);
    if (!(radius >= 0 && limit < grid->span / 2)) return SIZE_MAX;
    size_t found = 0;
    for (unsigned groups = groups_of(search, words); groups && found != SIZE_MAX;
         groups &= groups - 1) {
        const flow_patch *leaf = &grid->patches[__builtin_ctz(groups)];
        if (is_level(leaf, center)) {
            view v = view_of(true, grid, leaf, center);
            found = filter(true, &v, limit, radius, UINT32_MAX, lists, places, found);
        } else {
            view v = view_of(false, grid, leaf, center);
            found = filter(false, &v, limit, radius, UINT32_MAX, lists, places, found);
        }
    }
    return found;
}

static inline bool answer(flow_value *words, size_t count, flow_entity entity, double value) {
    words[FLOW_ANSWER_COUNT].bits = count;
    words[FLOW_ANSWER_ENTITY].entity = entity;
    words[FLOW_ANSWER_VALUE].number = value;
    words[FLOW_ANSWER_VALUE + 1].bits = words[FLOW_ANSWER_VALUE + 2].bits = 0;
    return true;
}

FLOW_NOINLINE static bool finds_exception(const flow_scene *scene, const flow_bound_query *search,
                                          const flow_value *words) {
    flow_region ball;
    memcpy(ball.center, words + FLOW_ASK_CENTER, sizeof ball.center);
    ball.limit = flow_ball_limit(words[FLOW_ASK_RADIUS].number);
    return flow_search_finds(scene, search, &ball, words + FLOW_ASK_TESTS,
                             words[FLOW_ASK_EXCEPT].entity);
}

FLOW_AVX2_BMI2 FLOW_NOINLINE static bool
count_members(const flow_scene *scene, const flow_bound_query *search, flow_value *words) {
    size_t found = filter_groups(search, words, false, NULL);
    if (found == SIZE_MAX) return false;
    if (words[FLOW_ASK_EXCEPT].entity && found) found -= finds_exception(scene, search, words);
    return answer(words, found, 0, 0);
}

FLOW_AVX2_BMI2 bool flow_ball_list(const flow_bound_query *search, const flow_value *words,
                                   flow_list_room *out) {
    uint32_t places[FLOW_MOST_CANDIDATES + FLOW_FILTER_STEP];
    size_t found = filter_groups(search, words, true, places);
    if (found > out->capacity) return false;
    const flow_grid *grid = &search->index->grid;
    const flow_spot *spots = grid->spots;
    double *const axes[3] = {grid->axes[0], grid->axes[1], grid->axes[2]};
    const flow_value *at = words + FLOW_ASK_CENTER;
    const double center[3] = {at[0].number, at[1].number, at[2].number};
    flow_entity except = words[FLOW_ASK_EXCEPT].entity;
    flow_member *members = out->list.items;
    uint32_t count = 0;
    for (size_t i = 0; i < found; i++) {
        flow_entity entity = spots[places[i]].entity;
        members[count] =
            (flow_member){entity, {flow_distance_squared(axes, places[i], center), 0, 0}};
        count += entity != except;
    }
    out->list.count = count;
    return true;
}

/* The start of the cell that a row is in, on the lower of the two lines nearest to it. */
FLOW_AVX2_INLINE const uint32_t *cell_of_row(const flow_patch *leaf, const flow_table *table,
                                             uint32_t position, size_t row) {
    const double *along = flow_column_cells(table, position + leaf->axes[0]),
                 *across = flow_column_cells(table, position + leaf->axes[1]);
    uint64_t at = cell_at(leaf, _mm_set_pd(across[row] - leaf->side[1] / 2, along[row]));
    return leaf->starts + (at >> 32) * leaf->cells[0] + (uint32_t)at;
}

FLOW_AVX2_BMI2 void flow_ball_prefetch(const flow_bound_query *search, const flow_value *words,
                                       const flow_table *table, uint32_t row) {
    enum {
        NEAR = 2,
        FAR = 4
    }; /* rows ahead: the points of the first, and the cells of the second */
    const flow_grid *grid = &search->index->grid;
    uint32_t column = flow_column_of(table, search->subject.position);
    unsigned groups = groups_of(search, words);
    if (!column || !groups || row + FAR >= table->count) return;
    const flow_patch *leaf = &grid->patches[__builtin_ctz(groups)];
    if (leaf->cells[1] < 2) return;
    const uint32_t *far = cell_of_row(leaf, table, column, row + FAR);
    const uint32_t *near = cell_of_row(leaf, table, column, row + NEAR);
    const uint32_t *last = leaf->starts + (size_t)leaf->cells[0] * (leaf->cells[1] - 1);
    for (int line = 0; line < 2; line++) {
        size_t place = *near > 3 ? *near - 3 : 0;
        FLOW_PREFETCH(far);
        for (size_t at = place; at <= place + FLOW_FILTER_STEP; at += FLOW_FILTER_STEP) {
            FLOW_PREFETCH(leaf->along + at);
            FLOW_PREFETCH(leaf->across + at);
        }
        for (size_t at = place; at <= place + FLOW_FILTER_STEP; at += 4)
            FLOW_PREFETCH(grid->spots + at);
        far += far < last ? leaf->cells[0] : 0;
        near += near < last ? leaf->cells[0] : 0;
    }
}

/* A guess at the square of the nearest point's distance: the least, other than the asker's own 0,
 * among the eight points that lie around the center's cell in memory. */
FLOW_AVX2_INLINE double guess(bool level, const view *v, bool skips_zero) {
    const flow_patch *leaf = v->leaf;
    uint64_t at = cell_at(leaf, v->middle);
    const uint32_t *cell = leaf->starts + (at >> 32) * leaf->cells[0] + (uint32_t)at;
    int64_t first = ((int64_t)cell[0] + cell[1] - FLOW_FILTER_STEP) / 2;
    int64_t last = (int64_t)leaf->places.end - FLOW_FILTER_STEP;
    first = first < last ? first : last;
    first = first > leaf->places.first ? first : leaf->places.first;
    __m256d low = squares(level, v, (size_t)first), high = squares(level, v, (size_t)first + 4);
    if (skips_zero) {
        __m256d zero = _mm256_setzero_pd(), far = _mm256_set1_pd(INFINITY);
        low = _mm256_blendv_pd(low, far, _mm256_cmp_pd(low, zero, _CMP_EQ_OQ));
        high = _mm256_blendv_pd(high, far, _mm256_cmp_pd(high, zero, _CMP_EQ_OQ));
    }
    __m256d four = _mm256_min_pd(low, high);
    __m128d two = _mm_min_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
    return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
}

/* Shrinks `limit` to its guess, and adds the points that are within it. */
FLOW_AVX2_INLINE size_t close_in(bool level, const flow_grid *grid, const flow_patch *leaf,
                                 const flow_value *words, double *limit, uint32_t *places,
                                 size_t found) {
    view v = view_of(level, grid, leaf, words + FLOW_ASK_CENTER);
    *limit = flow_min_n(*limit, guess(level, &v, words[FLOW_ASK_EXCEPT].entity != 0));
    if (!(*limit < INFINITY)) return SIZE_MAX;
    return filter(level, &v, *limit, sqrt(*limit), FLOW_MOST_LINES, true, places, found);
}

/* The nearest among the places, if there is one within the limit. */
FLOW_AVX2_BMI2 FLOW_NOINLINE static bool choose_nearest(const flow_scene *scene,
                                                        const flow_grid *grid,
                                                        const uint32_t *places, size_t found,
                                                        double limit, flow_value *words) {
    const flow_value *at = words + FLOW_ASK_CENTER;
    const double center[3] = {at[0].number, at[1].number, at[2].number};
    flow_entity except = words[FLOW_ASK_EXCEPT].entity, nearest = 0;
    uint64_t best = flow_word_N(INFINITY).bits; /* squares order as their bits do */
    for (size_t i = 0; i < found; i++) {
        flow_entity entity = grid->spots[places[i]].entity;
        uint64_t bits = flow_word_N(flow_distance_squared(grid->axes, places[i], center)).bits;
        bits |= -(uint64_t)(entity == except);
        if (FLOW_UNLIKELY(bits == best) &&
            flow_spawn_number(scene, entity) < flow_spawn_number(scene, nearest))
            nearest = entity;
        nearest ^= (nearest ^ entity) & -(uint64_t)(bits < best);
        best = bits < best ? bits : best;
    }
    return flow_word_W(best).number <= limit && nearest &&
           answer(words, 1, nearest, flow_word_W(best).number);
}

/* A guess may be of a point that is no member, so only finding one within it proves it. */
FLOW_AVX2_BMI2 FLOW_NOINLINE static bool
guess_nearest(const flow_scene *scene, const flow_bound_query *search, flow_value *words) {
    const flow_grid *grid = &search->index->grid;
    const flow_value *at = words + FLOW_ASK_CENTER;
    uint32_t places[FLOW_MOST_CANDIDATES + FLOW_FILTER_STEP];
    double radius = words[FLOW_ASK_RADIUS].number, asked = flow_ball_limit(radius), limit = asked;
    size_t found = radius >= 0 ? 0 : SIZE_MAX;
    for (unsigned groups = groups_of(search, words); groups && found != SIZE_MAX;
         groups &= groups - 1) {
        const flow_patch *leaf = &grid->patches[__builtin_ctz(groups)];
        found = is_level(leaf, at) ? close_in(true, grid, leaf, words, &limit, places, found)
                                   : close_in(false, grid, leaf, words, &limit, places, found);
    }
    return found < FLOW_FREE_MEMBERS && (choose_nearest(scene, grid, places, found, limit, words) ||
                                         (limit == asked && answer(words, 0, 0, 0)));
}

FLOW_NOINLINE static bool fold_values(flow_scene *scene, flow_bound_query *search, flow_fold fold,
                                      flow_candidates batch, flow_value *words) {
    flow_query_call ask;
    ask.scene = scene;
    ask.search = search;
    ask.except = words[FLOW_ASK_EXCEPT].entity;
    ask.first_test = search->test_count;
    ask.tested = 0;
    ask.out = NULL;
    flow_tally_start(&ask.tally, fold);
    flow_candidates_take(&ask, &batch);
    flow_put_folded(words, flow_tally_result(&ask.tally));
    return true;
}

/* For all but a count. Most small balls are empty. */
FLOW_AVX2_BMI2 FLOW_NOINLINE static bool fold_members(flow_scene *scene, flow_bound_query *search,
                                                      flow_fold fold, flow_value *words) {
    uint32_t places[FLOW_MOST_CANDIDATES + FLOW_FILTER_STEP];
    size_t found = filter_groups(search, words, true, places);
    if (!found) return answer(words, 0, 0, 0);
    if (found >= FLOW_FREE_MEMBERS) return false;
    const flow_grid *grid = &search->index->grid;
    if (fold == FLOW_FOLD_NEAREST)
        return choose_nearest(scene, grid, places, found, INFINITY, words) ||
               answer(words, 0, 0, 0);
    return fold_values(
        scene, search, fold,
        (flow_candidates){grid->axes, grid->spots, .places = places, .count = (uint32_t)found},
        words);
}

bool flow_ball_fold(flow_scene *scene, flow_bound_query *search, flow_fold fold,
                    flow_value *words) {
    enum { NARROW = 4 }; /* cells in a radius, below which a guess would rule out little */
    if (fold == FLOW_FOLD_COUNT) return count_members(scene, search, words);
    if (fold == FLOW_FOLD_NEAREST &&
        !(words[FLOW_ASK_RADIUS].number < NARROW * search->index->grid.patches->side[0]))
        return guess_nearest(scene, search, words);
    return fold_members(scene, search, fold, words);
}

#else

void flow_ball_prefetch(const flow_bound_query *search, const flow_value *words,
                        const flow_table *table, uint32_t row) {
    (void)search, (void)words, (void)table, (void)row;
}

bool flow_ball_fold(flow_scene *scene, flow_bound_query *search, flow_fold fold,
                    flow_value *words) {
    (void)scene, (void)search, (void)fold, (void)words;
    return false;
}

bool flow_ball_list(const flow_bound_query *search, const flow_value *words, flow_list_room *out) {
    (void)search, (void)words, (void)out;
    return false;
}

#endif
