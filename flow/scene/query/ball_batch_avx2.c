#include "scene/query/ball_batch_avx2.h"

#include "base/avx2.h"
#include "scene/effects/accumulator.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/cost.h"

#include <string.h>

#ifdef FLOW_AVX2_INLINE

enum {
    MOST_FOUND = FLOW_BLOCK * FLOW_FILTER_STEP, /* in one round of steps */
    /* A run is a word: its lane, the points that are left, and the place of the next. */
    RUN_LEFT = 8,
    RUN_PLACE = 36
};

typedef struct ball_batch ball_batch;
typedef struct target target;
/* Takes `found` points, with the lanes whose balls they are in. */
typedef bool (*catch_fn)(ball_batch *v, const target *t, size_t found);

struct ball_batch {
    const flow_bound_query *search;
    const flow_bulk *call;
    const flow_grid *grid;
    catch_fn catch_points; /* NULL to count them */
    uint32_t most_lines;

    /* The questions, by lane. */
    const double *center[3], *radius;
    const flow_entity *except;
    double limit[FLOW_BLOCK];
    uint64_t keys[FLOW_BLOCK];
    bool declined[FLOW_BLOCK];
    uint32_t asking_count;
    uint8_t asking[FLOW_BLOCK + 1];

    /* The answers. */
    uint64_t best[FLOW_BLOCK];    /* a count, or the bits of a square, which order as squares do */
    uint32_t nearest[FLOW_BLOCK]; /* a place, while `best` is finite */
    uint16_t ties[FLOW_BLOCK];
    bool tied; /* some lane has so many that it may have to pay */
    flow_pairs *pairs;
    flow_pairs_fn flush;
    void *user;
    /* In a large grid, the accumulator entries that the loop will add to are asked for on the way.
     */
    const flow_accumulator_span *spans;
    const uint64_t *accumulator;

    flow_value spread[5][FLOW_BLOCK]; /* operands that are the same for every lane */
    uint32_t places[MOST_FOUND + FLOW_FILTER_STEP];
    uint8_t owners[MOST_FOUND + FLOW_FILTER_STEP];
};

/* One group of the grid, and the lanes that look in it. If all of their centers are level with its
 * points, only its own two axes are read. */
struct target {
    const flow_patch *leaf;
    bool level;
    const double *points[3], *center[3];
    uint32_t count;
    uint8_t lanes[FLOW_BLOCK + 1];
};

/* ---- Questions ------------------------------------------------------------------------------- */

FLOW_AVX2_INLINE const void *spread_operand(ball_batch *v, size_t index) {
    flow_batch_operand operand = v->call->in[index];
    if (operand.mask) return operand.lanes;
    uint64_t word = flow_batch_operand_read(operand, 0).bits;
    for (size_t lane = 0; lane < FLOW_BLOCK; lane++) v->spread[index][lane].bits = word;
    return v->spread[index];
}

FLOW_AVX2_INLINE void read_keys(ball_batch *v) {
    flow_batch_operand operand = v->call->in[FLOW_ASK_TESTS];
    size_t size = v->call->size;
    if (operand.mask && operand.kind == FLOW_KIND_I)
        for (size_t i = 0; i < size; i++) v->keys[i] = ((const uint32_t *)operand.lanes)[i];
    else
        for (size_t i = 0; i < size; i++) v->keys[i] = flow_batch_operand_read(operand, i).bits;
}

/* It declines a ball whose square is not below `widest`, unless that is NaN. */
FLOW_AVX2_BMI2 static void load(ball_batch *v, const flow_bound_query *search,
                                const flow_bulk *call, uint32_t first, double widest) {
    v->search = search;
    v->call = call;
    v->grid = &search->index->grid;
    v->most_lines = UINT32_MAX;
    v->except = spread_operand(v, FLOW_ASK_EXCEPT);
    for (size_t axis = 0; axis < 3; axis++)
        v->center[axis] = spread_operand(v, FLOW_ASK_CENTER + axis);
    const double *restrict radius = v->radius = spread_operand(v, FLOW_ASK_RADIUS);
    if (search->test_count) read_keys(v);
    uint64_t any = 0;
    if (call->in[FLOW_ASK_RADIUS].mask) {
        for (size_t lane = 0, size = call->size; lane < size; lane++) {
            v->limit[lane] = flow_ball_limit(radius[lane]);
            any |= !(radius[lane] >= 0) | (v->limit[lane] >= widest);
        }
    } else {
        double limit = flow_ball_limit(radius[0]);
        for (size_t lane = 0; lane < FLOW_BLOCK; lane++) v->limit[lane] = limit;
        any = !(radius[0] >= 0) | (limit >= widest);
    }
    memset(v->declined, 0, sizeof v->declined);
    v->asking_count = call->count - first;
    memcpy(v->asking, call->list + first, v->asking_count);
    if (!any) return;
    v->asking_count = 0;
    for (uint32_t i = first; i < call->count; i++) {
        uint8_t lane = v->asking[v->asking_count] = call->list[i];
        v->declined[lane] = !(radius[lane] >= 0) || v->limit[lane] >= widest;
        v->asking_count += !v->declined[lane];
    }
}

static void list_declined(const ball_batch *v, uint32_t first, flow_declined *declined) {
    declined->count = 0;
    if (!memchr(v->declined, true, sizeof v->declined)) return;
    for (uint32_t i = first; i < v->call->count; i++)
        if (v->declined[v->call->list[i]]) declined->lanes[declined->count++] = v->call->list[i];
}

/* Returns whether any lane looks in the group. */
FLOW_AVX2_BMI2 static bool aim(const ball_batch *v, uint32_t group, target *restrict t) {
    size_t count = v->asking_count;
    if (v->search->test_count) {
        uint64_t key = v->search->index->keys[group];
        bool equal = v->search->tests[0].comparison == FLOW_EQUAL;
        count = 0;
        for (size_t i = 0, asking = v->asking_count; i < asking; i++) {
            uint8_t lane = t->lanes[count] = v->asking[i];
            count += (v->keys[lane] == key) == equal;
        }
    } else {
        memcpy(t->lanes, v->asking, count);
    }
    if (!count) return false;
    const flow_patch *leaf = t->leaf = &v->grid->patches[group];
    const double *third = v->center[leaf->axes[2]], level = leaf->level;
    uint64_t differs = 0;
    for (size_t lane = t->lanes[0], last = t->lanes[count - 1]; lane <= last; lane++)
        differs |= third[lane] != level;
    t->level = !differs;
    t->count = (uint32_t)count;
    for (int rank = 0; rank < 3; rank++) {
        int axis = t->level ? leaf->axes[rank] : rank;
        t->points[rank] = v->grid->axes[axis];
        t->center[rank] = v->center[axis];
    }
    return true;
}

/* ---- Filtering --------------------------------------------------------------------------------
 */

/* A target's arrays, where the compiler can see that nothing writes them. */
typedef struct sight {
    const double *points[3], *center[3];
} sight;

FLOW_AVX2_INLINE sight sight_of(const target *t) {
    return (sight){{t->points[0], t->points[1], t->points[2]},
                   {t->center[0], t->center[1], t->center[2]}};
}

FLOW_AVX2_INLINE __m256d square(const sight *s, int rank, size_t lane, size_t at) {
    __m256d delta =
        _mm256_sub_pd(_mm256_set1_pd(s->center[rank][lane]), _mm256_loadu_pd(s->points[rank] + at));
    return _mm256_mul_pd(delta, delta);
}

FLOW_AVX2_INLINE __m256d squares(bool level, const sight *s, size_t lane, size_t at) {
    __m256d two = _mm256_add_pd(square(s, 0, lane, at), square(s, 1, lane, at));
    return level ? two : _mm256_add_pd(two, square(s, 2, lane, at));
}

FLOW_AVX2_INLINE unsigned inside_eight(bool level, const sight *s, size_t lane, size_t at,
                                       __m256d limit) {
    __m256d low = _mm256_cmp_pd(squares(level, s, lane, at), limit, _CMP_LE_OQ);
    __m256d high = _mm256_cmp_pd(squares(level, s, lane, at + 4), limit, _CMP_LE_OQ);
    return (unsigned)(_mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4);
}

/* Takes a step of 8 or 16 points along each run, and keeps those that go on. Returns how many
 * points it listed. */
FLOW_AVX2_INLINE size_t step_runs(bool level, bool lists, uint32_t step, ball_batch *restrict v,
                                  const target *t, uint64_t *restrict runs, size_t *count) {
    const sight s = sight_of(t);
    const uint64_t onward = ((uint64_t)step << RUN_PLACE) - (step << RUN_LEFT);
    const flow_spot *spots = v->grid->spots;
    const bool prefetches = v->grid->count >= FLOW_CACHED_POINTS;
    uint64_t *kept = runs;
    size_t found = 0;
    for (const uint64_t *run = runs, *end = runs + *count; run < end; run++) {
        size_t lane = (uint8_t)*run, at = *run >> RUN_PLACE;
        uint32_t left = (uint32_t)(*run >> RUN_LEFT) & ((1U << (RUN_PLACE - RUN_LEFT)) - 1);
        *kept = *run + onward;
        kept += left > step;
        __m256d limit = _mm256_set1_pd(v->limit[lane]);
        unsigned inside = inside_eight(level, &s, lane, at, limit);
        if (step > FLOW_FILTER_STEP)
            inside |= inside_eight(level, &s, lane, at + FLOW_FILTER_STEP, limit)
                      << FLOW_FILTER_STEP;
        inside = _bzhi_u32(inside, left < step ? left : step);
        if (lists) {
            if (prefetches) FLOW_PREFETCH(spots + at + 2);
            if (prefetches) FLOW_PREFETCH(spots + at + 6);
            uint64_t owners = lane * 0x0101010101010101U;
            memcpy(v->owners + found, &owners, sizeof owners);
            found = flow_take_eight(true, v->places, found, inside, at);
        } else {
            v->best[lane] += (uint64_t)__builtin_popcount(inside);
        }
    }
    *count = (size_t)(kept - runs);
    return found;
}

/* A count takes longer steps while the runs are long on average. */
FLOW_AVX2_INLINE void count_runs(bool level, ball_batch *v, const target *t, uint64_t *runs,
                                 size_t count) {
    while (count) {
        uint64_t points = 0;
        for (size_t i = 0; i < count; i++)
            points += runs[i] >> RUN_LEFT & ((1U << (RUN_PLACE - RUN_LEFT)) - 1);
        if (points > count * FLOW_FILTER_STEP)
            step_runs(level, false, 2 * FLOW_FILTER_STEP, v, t, runs, &count);
        else
            step_runs(level, false, FLOW_FILTER_STEP, v, t, runs, &count);
    }
}

FLOW_AVX2_BMI2 static bool filter_runs(ball_batch *v, const target *t, uint64_t *runs,
                                       size_t count) {
    if (!v->catch_points && t->level) count_runs(true, v, t, runs, count);
    if (!v->catch_points && !t->level) count_runs(false, v, t, runs, count);
    while (count && v->catch_points) {
        size_t found = t->level ? step_runs(true, true, FLOW_FILTER_STEP, v, t, runs, &count)
                                : step_runs(false, true, FLOW_FILTER_STEP, v, t, runs, &count);
        if (!v->catch_points(v, t, found)) return false;
    }
    return true;
}

/* The cells that each lane's ball touches: the first, and how many along and across. */
typedef struct reach {
    int32_t first[FLOW_BLOCK], width[FLOW_BLOCK], lines[FLOW_BLOCK];
} reach;

FLOW_AVX2_INLINE void find_reach(const ball_batch *v, const target *t, reach *restrict r) {
    const flow_patch leaf = *t->leaf;
    const double *along = v->center[leaf.axes[0]], *across = v->center[leaf.axes[1]];
    const double *radius = v->radius;
    for (size_t lane = t->lanes[0], last = t->lanes[t->count - 1]; lane <= last; lane++) {
        double far = flow_grid_reach(radius[lane]);
        int32_t cell = flow_leaf_cell_on(&leaf, 0, along[lane] - far);
        int32_t line = flow_leaf_cell_on(&leaf, 1, across[lane] - far);
        r->first[lane] = line * (int32_t)leaf.cells[0] + cell;
        r->width[lane] = flow_leaf_cell_on(&leaf, 0, along[lane] + far) - cell + 1;
        r->lines[lane] = flow_leaf_cell_on(&leaf, 1, across[lane] + far) - line + 1;
    }
}

FLOW_AVX2_BMI2 static bool filter(ball_batch *v, target *t) {
    reach r;
    uint64_t runs[FLOW_BLOCK + 1];
    find_reach(v, t, &r);
    size_t count = t->count;
    if (v->most_lines != UINT32_MAX) {
        count = 0;
        for (size_t i = 0, all = t->count; i < all; i++) {
            uint8_t lane = t->lanes[count] = t->lanes[i];
            bool wide = (uint32_t)r.lines[lane] > v->most_lines;
            v->declined[lane] |= wide;
            count += !wide;
        }
    }
    const uint32_t *starts = t->leaf->starts;
    for (int32_t line = 1; count; line++, starts += t->leaf->cells[0]) {
        size_t kept = 0, run_count = 0;
        for (size_t i = 0; i < count; i++) {
            size_t lane = t->lanes[kept] = t->lanes[i];
            const uint32_t *cell = starts + r.first[lane];
            uint64_t at = cell[0], left = cell[r.width[lane]] - at;
            runs[run_count] = at << RUN_PLACE | left << RUN_LEFT | lane;
            run_count += left != 0;
            kept += r.lines[lane] > line;
        }
        if (!filter_runs(v, t, runs, run_count)) return false;
        count = kept;
    }
    return true;
}

FLOW_AVX2_BMI2 static bool filter_groups(ball_batch *v) {
    target t;
    for (uint32_t group = 0; group < v->grid->group_count; group++)
        if (aim(v, group, &t) && !filter(v, &t)) return false;
    return true;
}

_Static_assert(offsetof(flow_spot, prefab) - offsetof(flow_spot, row) ==
                   offsetof(flow_slot, prefab),
               "a spot ends like a slot");

/* A grid's points as a search hands them out. Of an axis that never varies, only the first is read.
 */
typedef struct source {
    const flow_spot *spots;
    const double *axes[3];
    size_t masks[3];
} source;

FLOW_AVX2_INLINE source source_of(const flow_grid *grid) {
    source s = {.spots = grid->spots};
    for (int axis = 0; axis < 3; axis++) {
        s.axes[axis] = grid->axes[axis];
        s.masks[axis] = grid->varies[axis] ? SIZE_MAX : 0;
    }
    return s;
}

FLOW_AVX2_INLINE flow_entity hand_out(const source *s, size_t place, flow_found *restrict found,
                                      size_t lane) {
    memcpy(&found->slots[lane], (const char *)&s->spots[place] + offsetof(flow_spot, row),
           sizeof(flow_slot));
    for (int axis = 0; axis < 3; axis++)
        found->positions[axis][lane] = s->axes[axis][place & s->masks[axis]];
    return found->entities[lane] = s->spots[place].entity;
}

/* Fills one result of each lane that was not declined. `words` is NULL for zeros. */
static void answer(const ball_batch *v, size_t result, const uint64_t *words) {
    const flow_batch_operand operand = v->call->out[result];
    for (size_t i = 0, count = operand.lanes ? v->asking_count : 0; i < count; i++) {
        size_t lane = v->asking[i];
        flow_batch_operand_write(operand, lane, flow_word_W(words ? words[lane] : 0));
    }
}

/* ---- Counts ---------------------------------------------------------------------------------- */

static bool finds_exception(const ball_batch *v, size_t lane) {
    flow_region ball;
    for (size_t axis = 0; axis < 3; axis++) ball.center[axis] = v->center[axis][lane];
    ball.limit = v->limit[lane];
    flow_value key = flow_word_W(v->search->test_count ? v->keys[lane] : 0);
    return flow_search_finds(flow_scene_of(v->call->context), v->search, &ball, &key,
                             v->except[lane]);
}

FLOW_AVX2_BMI2 void flow_ball_batch_count(const flow_bound_query *search, const flow_bulk *call,
                                          uint32_t first, flow_declined *declined) {
    ball_batch v;
    load(&v, search, call, first, search->index->grid.span / 2);
    v.catch_points = NULL;
    memset(v.best, 0, sizeof v.best);
    filter_groups(&v);
    bool excepts = call->in[FLOW_ASK_EXCEPT].mask || v.except[0];
    for (size_t i = 0; excepts && i < v.asking_count; i++) {
        size_t lane = v.asking[i];
        if (v.except[lane] && v.best[lane]) v.best[lane] -= finds_exception(&v, lane);
    }
    for (size_t result = 0; result < FLOW_ANSWER_WORDS; result++)
        answer(&v, result, result == FLOW_ANSWER_COUNT ? v.best : NULL);
    list_declined(&v, first, declined);
}

/* ---- The nearest ----------------------------------------------------------------------------- */

/* Shrinks each ball to the nearest, other than the asker's own 0, of the eight points that lie
 * around its center's cell in memory. */
FLOW_AVX2_INLINE void guess(bool level, ball_batch *restrict v, const target *t) {
    const flow_patch leaf = *t->leaf;
    const double *along = v->center[leaf.axes[0]], *across = v->center[leaf.axes[1]];
    const sight s = sight_of(t);
    int32_t cells[FLOW_BLOCK];
    for (size_t lane = t->lanes[0], last = t->lanes[t->count - 1]; lane <= last; lane++)
        cells[lane] = flow_leaf_cell(&leaf, along[lane], across[lane]);
    const int64_t least = leaf.places.first, most = (int64_t)leaf.places.end - FLOW_FILTER_STEP;
    for (size_t i = 0, count = t->count; i < count; i++) {
        size_t lane = t->lanes[i];
        const uint32_t *cell = leaf.starts + cells[lane];
        int64_t at = ((int64_t)cell[0] + cell[1] - FLOW_FILTER_STEP) >> 1;
        at = at < most ? at : most;
        at = at > least ? at : least;
        __m256d low = squares(level, &s, lane, (size_t)at);
        __m256d high = squares(level, &s, lane, (size_t)at + 4);
        if (v->except[lane]) {
            __m256d zero = _mm256_setzero_pd(), far = _mm256_set1_pd(INFINITY);
            low = _mm256_blendv_pd(low, far, _mm256_cmp_pd(low, zero, _CMP_EQ_OQ));
            high = _mm256_blendv_pd(high, far, _mm256_cmp_pd(high, zero, _CMP_EQ_OQ));
        }
        __m256d four = _mm256_min_pd(low, high);
        __m128d two = _mm_min_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
        double nearest = _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
        v->limit[lane] = flow_min_n(v->limit[lane], nearest);
    }
}

/* The first to be found and the excepted entity are charged for too, but make no tie. */
FLOW_NOINLINE static bool wins_tie(ball_batch *v, size_t lane, uint32_t place, uint32_t other) {
    const flow_scene *scene = flow_scene_of(v->call->context);
    v->tied |= ++v->ties[lane] + 2 >= FLOW_FREE_MEMBERS;
    return flow_spawn_number(scene, v->grid->spots[place].entity) <
           flow_spawn_number(scene, v->grid->spots[other].entity);
}

FLOW_AVX2_INLINE void catch_nearest_as(bool level, ball_batch *restrict v, const target *t,
                                       size_t found) {
    const sight s = sight_of(t);
    const flow_entity *except = v->except;
    const flow_spot *spots = v->grid->spots;
    for (size_t i = 0; i < found; i++) {
        size_t lane = v->owners[i];
        uint32_t place = v->places[i], nearest = v->nearest[lane];
        double square = 0;
        for (int rank = 0; rank < 3 - level; rank++) {
            double delta = s.points[rank][place] - s.center[rank][lane];
            square = rank ? square + delta * delta : delta * delta;
        }
        uint64_t bits = flow_word_N(square).bits, best = v->best[lane];
        FLOW_PREFETCH(&spots[place]);
        if (except[lane]) bits |= -(uint64_t)(spots[place].entity == except[lane]);
        if (FLOW_UNLIKELY(bits == best) && wins_tie(v, lane, place, nearest)) nearest = place;
        v->nearest[lane] = nearest ^ ((nearest ^ place) & -(uint32_t)(bits < best));
        v->best[lane] = bits < best ? bits : best;
    }
}

FLOW_AVX2_BMI2 static bool catch_nearest(ball_batch *v, const target *t, size_t found) {
    if (t->level)
        catch_nearest_as(true, v, t, found);
    else
        catch_nearest_as(false, v, t, found);
    return !v->tied;
}

FLOW_AVX2_BMI2 static void answer_nearest(ball_batch *restrict v, const double *asked) {
    const source s = source_of(v->grid);
    flow_found *found = v->call->nearest;
    uint64_t counts[FLOW_BLOCK];
    size_t answered = 0;
    for (size_t i = 0, count = v->asking_count; i < count; i++) {
        size_t lane = v->asking[answered] = v->asking[i];
        counts[lane] = v->best[lane] != flow_word_N(INFINITY).bits;
        v->best[lane] &= -counts[lane];
        v->declined[lane] |=
            (v->limit[lane] == INFINITY) | (!counts[lane] & (v->limit[lane] != asked[lane]));
        answered += !v->declined[lane];
    }
    v->asking_count = (uint32_t)answered;
    for (size_t i = 0; i < answered; i++) {
        size_t lane = v->asking[i];
        if (counts[lane]) {
            hand_out(&s, v->nearest[lane], found, lane);
            continue;
        }
        found->entities[lane] = 0;
        found->slots[lane] = (flow_slot){0};
        for (int axis = 0; axis < 3; axis++) found->positions[axis][lane] = 0;
    }
    answer(v, FLOW_ANSWER_COUNT, counts);
    for (size_t result = FLOW_ANSWER_VALUE; result < FLOW_ANSWER_WORDS; result++)
        answer(v, result, result == FLOW_ANSWER_VALUE ? v->best : NULL);
}

/* A guess may be of a point that is no member, so only finding one within it proves it. */
FLOW_AVX2_BMI2 void flow_ball_batch_nearest(const flow_bound_query *search, const flow_bulk *call,
                                            uint32_t first, flow_declined *declined) {
    ball_batch v;
    target t;
    load(&v, search, call, first, NAN);
    double asked[FLOW_BLOCK];
    memcpy(asked, v.limit, sizeof asked);
    for (uint32_t group = 0; group < v.grid->group_count; group++) {
        if (!aim(&v, group, &t)) continue;
        if (t.level)
            guess(true, &v, &t);
        else
            guess(false, &v, &t);
    }
    double guessed[FLOW_BLOCK];
    for (size_t lane = 0, size = call->size; lane < size; lane++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every lane has been given a limit */
        guessed[lane] = sqrt(v.limit[lane]);
        v.best[lane] = flow_word_N(INFINITY).bits;
        v.nearest[lane] = 0;
    }
    v.radius = guessed;
    v.most_lines = FLOW_MOST_LINES;
    v.catch_points = catch_nearest;
    v.tied = false;
    memset(v.ties, 0, sizeof v.ties);
    if (filter_groups(&v))
        answer_nearest(&v, asked);
    else
        memset(v.declined, true, sizeof v.declined);
    list_declined(&v, first, declined);
}

/* ---- Pairs ----------------------------------------------------------------------------------- */

/* Adds the points from `next` on until the pairs are full, and returns the first that is left. */
FLOW_AVX2_INLINE size_t add_pairs(bool prefetches, const ball_batch *v, flow_pairs *restrict pairs,
                                  size_t next, size_t found) {
    const source s = source_of(v->grid);
    const flow_entity *except = v->except;
    size_t count = pairs->count;
    for (; next < found && count < FLOW_BLOCK; next++) {
        size_t lane = pairs->owners[count] = v->owners[next];
        const flow_spot *spot = &s.spots[v->places[next]];
        if (prefetches) {
            const flow_accumulator_span *span = &v->spans[spot->prefab];
            FLOW_PREFETCH(v->accumulator + span->start + spot->row * span->words);
        }
        count += hand_out(&s, v->places[next], &pairs->members, count) != except[lane];
    }
    pairs->count = (uint32_t)count;
    return next;
}

FLOW_AVX2_BMI2 static bool catch_pairs(ball_batch *v, const target *t, size_t found) {
    (void)t;
    for (size_t next = 0; next < found;) {
        next = v->accumulator ? add_pairs(true, v, v->pairs, next, found)
                              : add_pairs(false, v, v->pairs, next, found);
        if (v->pairs->count == FLOW_BLOCK && !v->flush(v->user)) return false;
    }
    return true;
}

FLOW_AVX2_BMI2 bool flow_ball_batch_pairs(const flow_bound_query *search, const flow_bulk *call,
                                          uint32_t first, flow_declined *declined,
                                          flow_pairs *pairs, flow_pairs_fn flush, void *user) {
    ball_batch v;
    load(&v, search, call, first, search->index->grid.span / 2);
    v.catch_points = catch_pairs;
    v.pairs = pairs;
    v.flush = flush;
    v.user = user;
    v.accumulator = NULL;
    const flow_scene *scene = flow_scene_of(call->context);
    if (call->affects != FLOW_NONE && scene->phase == FLOW_PHASE_EFFECT &&
        v.grid->count >= FLOW_CACHED_POINTS) {
        const flow_attachment *attachment = call->context->attachment;
        v.spans = flow_spans_of(scene, attachment->effects[call->affects]);
        v.accumulator = flow_worker_of(scene, call->context->worker)->accumulator;
    }
    list_declined(&v, first, declined);
    return filter_groups(&v);
}

#else

void flow_ball_batch_count(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                           flow_declined *declined) {
    (void)search;
    declined->count = call->count - first;
    memcpy(declined->lanes, call->list + first, declined->count);
}

void flow_ball_batch_nearest(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                             flow_declined *declined) {
    flow_ball_batch_count(search, call, first, declined);
}

bool flow_ball_batch_pairs(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                           flow_declined *declined, flow_pairs *pairs, flow_pairs_fn flush,
                           void *user) {
    (void)pairs, (void)flush, (void)user;
    flow_ball_batch_count(search, call, first, declined);
    return true;
}

#endif
