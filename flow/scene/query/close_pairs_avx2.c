#include "scene/query/close_pairs_avx2.h"

#include "scene/query/shape_filter.h"
#include "scene/query/sieve_avx2.h"

flow_stretch flow_first_stretch(const flow_grid *grid, flow_run places) {
    const flow_patch *leaf = &grid->patches[grid->spots[places.first].group];
    uint32_t line = (uint32_t)flow_leaf_cell_on(leaf, 1, leaf->across[places.first]);
    uint32_t end = leaf->starts[(size_t)(line + 1) * leaf->cells[0]];
    if (places.end > end) places.end = end;
    if (places.end - places.first > FLOW_BLOCK) places.end = places.first + FLOW_BLOCK;
    return (flow_stretch){leaf, line, places};
}

static void settle_doubt(flow_close_pairs *found) {
    double *const *axes = found->grid->axes;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++) {
        uint32_t first = found->firsts[kept] = found->firsts[i];
        uint32_t second = found->seconds[kept] = found->seconds[i];
        const double center[3] = {axes[0][first], axes[1][first], axes[2][first]};
        kept += flow_distance_squared(axes, second, center) <= found->limit;
    }
    found->count = kept;
}

bool flow_flush_close_pairs(flow_close_pairs *found) {
    if (found->in_doubt) settle_doubt(found);
    for (uint32_t i = found->count; i < found->count + 8; i++)
        found->firsts[i] = found->seconds[i] = 0;
    bool goes_on = !found->count || found->take(found);
    found->count = 0;
    found->in_doubt = false;
    return goes_on;
}

static inline bool make_room(flow_close_pairs *found, size_t pairs) {
    return found->count + pairs <= FLOW_MOST_CLOSE_PAIRS || flow_flush_close_pairs(found);
}

bool flow_add_own_pairs(flow_close_pairs *found, flow_run places) {
    for (uint32_t place = places.first; place < places.end; place++) {
        if (!make_room(found, 1)) return false;
        found->firsts[found->count] = found->seconds[found->count] = place;
        found->count++;
    }
    return true;
}

#ifdef FLOW_AVX2_INLINE

bool flow_close_pairs_suit(const flow_grid *grid, double radius) {
    return radius >= 0 && flow_rough_radius(grid, flow_ball_limit(radius)) < FLOW_WIDEST_SIEVE &&
           flow_sieve_suits(grid);
}

enum { STEP = 8 };

/* The work on one stretch, whose points are the askers. */
typedef struct join {
    flow_close_pairs *found;
    flow_stretch stretch;
    flow_rough_balls ball;
    /* By asker: the first cell of its ball along a line, and the one after the last. */
    uint32_t first[FLOW_BLOCK], end[FLOW_BLOCK];
    /* And how many lines its ball reaches into, above and below its own. */
    uint32_t above[FLOW_BLOCK], below[FLOW_BLOCK];
    /* Some of the askers, by their numbers in the stretch, with the points that each has to test.
     */
    uint32_t askers[FLOW_BLOCK + STEP], places[FLOW_BLOCK], ends[FLOW_BLOCK];
} join;

/* What testing reads and writes, where the compiler can see that nothing else does. */
typedef struct tester {
    flow_sieve_probe probe;
    __m256i least;
    flow_close_pairs *found;
    size_t count;
} tester;

FLOW_SIEVE_INLINE tester begin_tests(const join *j) {
    tester t = {flow_probe_of(j->found->grid, j->stretch.leaf), _mm256_setzero_si256(), j->found,
                j->found->count};
    t.probe.outer = j->ball.outer;
    return t;
}

FLOW_SIEVE_INLINE void end_tests(const join *j, const tester *t) {
    j->found->count = (uint32_t)t->count;
    j->found->in_doubt |= flow_doubts(t->least, j->ball.doubt) != 0;
}

FLOW_SIEVE_INLINE void look_from(tester *t, size_t asker) {
    for (int rank = 0; rank < 3; rank++)
        t->probe.center[rank] = _mm256_set1_ps(t->probe.axes[rank][asker]);
}

/* Adds the asker's pairs with those of the eight points that are in the mask. */
FLOW_SIEVE_INLINE void step(bool level, tester *t, size_t place, unsigned mask, __m256i askers,
                            __m256i places) {
    __m256i excess = flow_probe_eight(level, &t->probe, place);
    unsigned inside = flow_signs(excess) & mask;
    t->least = _mm256_min_epi32(t->least, excess);
    flow_put_eight(t->found->firsts + t->count, askers);
    flow_put_eight(t->found->seconds + t->count, _mm256_add_epi32(flow_set_bits(inside), places));
    t->count += (size_t)__builtin_popcount(inside);
}

/* The first step ahead needs no cells: what lies beyond an asker's reach fails the test anyway. */
FLOW_SIEVE_INLINE bool step_ahead(bool level, const join *j, size_t line_end) {
    size_t at = j->stretch.places.first, end = j->stretch.places.end;
    if (!make_room(j->found, (end - at) * STEP)) return false;
    tester t = begin_tests(j);
    const __m256i one = _mm256_set1_epi32(1);
    __m256i askers = _mm256_set1_epi32((int)at), next;
    size_t whole = line_end < at + STEP ? at : line_end - STEP;
#pragma GCC unroll 4
    for (whole = whole < end ? whole : end; at < whole; at++, askers = next) {
        look_from(&t, at);
        step(level, &t, at + 1, UINT32_MAX, askers, next = _mm256_add_epi32(askers, one));
    }
    for (; at < end; at++, askers = next) {
        look_from(&t, at);
        step(level, &t, at + 1, (1U << (line_end - at - 1)) - 1, askers,
             next = _mm256_add_epi32(askers, one));
    }
    end_tests(j, &t);
    return true;
}

/* For the first `count` that are listed. It goes in rounds of two steps, as the lengths of their
 * runs cannot be predicted. */
FLOW_SIEVE_INLINE bool finish_runs(bool level, join *j, size_t count) {
    for (size_t kept, offset = j->stretch.places.first; count; count = kept) {
        kept = 0;
        for (size_t i = 0, end; i < count;) {
            end = count - i > FLOW_BLOCK / 2 ? i + FLOW_BLOCK / 2 : count;
            if (!make_room(j->found, (end - i) * 2 * STEP)) return false;
            tester t = begin_tests(j);
            for (; i < end; i++) {
                uint32_t asker = j->askers[i], place = j->places[i], left = j->ends[i] - place;
                j->askers[kept] = asker;
                j->places[kept] = place + 2 * STEP;
                j->ends[kept] = place + left;
                kept += left > 2 * STEP;
                unsigned mask = _bzhi_u32(UINT32_MAX, left < 2 * STEP ? left : 2 * STEP);
                __m256i askers = _mm256_set1_epi32((int)(offset + asker));
                __m256i places = _mm256_set1_epi32((int)place);
                look_from(&t, offset + asker);
                step(level, &t, place, mask, askers, places);
                step(level, &t, (size_t)place + STEP, mask >> STEP, askers,
                     _mm256_add_epi32(places, _mm256_set1_epi32(STEP)));
            }
            end_tests(j, &t);
        }
    }
    return true;
}

/* Those of the eight askers from `i` on that the stretch has. */
FLOW_SIEVE_INLINE unsigned present(const join *j, size_t i, __m256i chosen) {
    size_t left = j->stretch.places.end - j->stretch.places.first - i;
    return _bzhi_u32(flow_signs(chosen), left < STEP ? (unsigned)left : STEP);
}

/* Lists the askers that may reach further ahead than their first step. */
FLOW_SIEVE_INLINE size_t find_reach(join *restrict j, bool all_round) {
    const flow_grid *grid = j->found->grid;
    const flow_rulers r = flow_rulers_of(grid, j->stretch.leaf);
    const flow_run places = j->stretch.places;
    const float *along = grid->rough[r.axes[0]] + places.first;
    const float *across = grid->rough[r.axes[1]] + places.first;
    const __m256i line = _mm256_set1_epi32((int)j->stretch.line);
    const __m256 reach = j->ball.reach, slack = _mm256_set1_ps(2 * FLOW_SIEVE_SLACK(0));
    size_t count = 0;
    for (size_t i = 0; i < places.end - places.first; i += STEP) {
        __m256 x = _mm256_loadu_ps(along + i), y = _mm256_loadu_ps(across + i);
        __m256i end = _mm256_add_epi32(flow_cells_on(&r, 0, x + reach), _mm256_set1_epi32(1));
        flow_put_eight(j->first + i, flow_cells_on(&r, 0, x - reach));
        flow_put_eight(j->end + i, end);
        flow_put_eight(j->above + i, _mm256_sub_epi32(flow_cells_on(&r, 1, y + reach), line));
        if (all_round)
            flow_put_eight(j->below + i, _mm256_sub_epi32(line, flow_cells_on(&r, 1, y - reach)));
        __m256i next = flow_cells_on(&r, 0, _mm256_loadu_ps(along + i + 1 + STEP) - slack);
        count = flow_take_eight(true, j->askers, count,
                                present(j, i, _mm256_cmpgt_epi32(end, next)), i);
    }
    return count;
}

FLOW_SIEVE_INLINE size_t list_ahead(join *j, const uint32_t *starts, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t asker = j->askers[kept] = j->askers[i];
        uint32_t place = j->places[kept] = j->stretch.places.first + asker + 1 + STEP;
        uint32_t end = j->ends[kept] = starts[j->end[asker]];
        kept += place < end;
    }
    return kept;
}

/* The first cells of those that follow an asker's are less by two at the most. */
FLOW_SIEVE_INLINE size_t list_behind(join *j, const uint32_t *starts) {
    const flow_patch *leaf = j->stretch.leaf;
    const flow_run places = j->stretch.places;
    if (places.first == starts[0]) return 0;
    uint32_t last = (uint32_t)flow_leaf_cell_on(leaf, 0, leaf->along[places.first - 1]);
    size_t kept = 0;
    for (uint32_t i = 0; i < places.end - places.first && j->first[i] <= last + 2; i++) {
        j->askers[kept] = i;
        j->places[kept] = starts[j->first[i]];
        j->ends[kept] = places.first;
        kept += j->places[kept] < places.first;
    }
    return kept;
}

/* The askers that reach so many lines away, on the side where `lines` counts. */
FLOW_SIEVE_INLINE size_t list_across(join *j, const uint32_t *lines, int32_t away) {
    const __m256i nearer = _mm256_set1_epi32((away < 0 ? -away : away) - 1);
    size_t count = 0;
    for (size_t i = 0; i < j->stretch.places.end - j->stretch.places.first; i += STEP) {
        __m256i crosses = _mm256_cmpgt_epi32(_mm256_loadu_si256((const void *)(lines + i)), nearer);
        count = flow_take_eight(true, j->askers, count, present(j, i, crosses), i);
    }
    const flow_patch *leaf = j->stretch.leaf;
    size_t line = count ? j->stretch.line + (uint32_t)away : 0;
    const uint32_t *starts = leaf->starts + line * leaf->cells[0];
    for (size_t i = 0; i < count; i++) {
        j->places[i] = starts[j->first[j->askers[i]]];
        j->ends[i] = starts[j->end[j->askers[i]]];
    }
    return count;
}

FLOW_SIEVE_TARGET static bool finish(join *j, size_t count) {
    return isnan(j->stretch.leaf->level) ? finish_runs(false, j, count)
                                         : finish_runs(true, j, count);
}

FLOW_SIEVE_TARGET static bool look_across(join *j, const uint32_t *lines, int32_t direction) {
    size_t count;
    for (int32_t away = direction; (count = list_across(j, lines, away)); away += direction)
        if (!finish(j, count)) return false;
    return true;
}

FLOW_SIEVE_TARGET bool flow_add_close_pairs(flow_close_pairs *found, const flow_stretch *stretch,
                                            bool all_round) {
    const flow_patch *leaf = stretch->leaf;
    const uint32_t *starts = leaf->starts + (size_t)stretch->line * leaf->cells[0];
    join j;
    j.found = found;
    j.stretch = *stretch;
    j.ball = flow_rough_balls_of(_mm256_set1_ps(flow_rough_radius(found->grid, found->limit)));
    size_t line_end = starts[leaf->cells[0]];
    return (isnan(leaf->level) ? step_ahead(false, &j, line_end)
                               : step_ahead(true, &j, line_end)) &&
           finish(&j, list_ahead(&j, starts, find_reach(&j, all_round))) &&
           look_across(&j, j.above, 1) &&
           (!all_round || (finish(&j, list_behind(&j, starts)) && look_across(&j, j.below, -1)));
}

#else

bool flow_close_pairs_suit(const flow_grid *grid, double radius) {
    (void)grid, (void)radius;
    return false;
}

bool flow_add_close_pairs(flow_close_pairs *found, const flow_stretch *stretch, bool all_round) {
    (void)found, (void)stretch, (void)all_round;
    return false;
}

#endif
