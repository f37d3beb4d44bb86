/* How many lines a ball crosses, and how many points it finds in each, is a matter of chance, and
 * the processor's wrong guesses would cost more than the work. So the runs of all lanes are listed
 * first, and each then takes one step that is long enough for most. The rest go round again. */
#include "scene/query/sieve_avx2.h"

#include "base/attributes.h"

bool flow_sieve_suits(const flow_grid *grid) {
    bool suits = true;
    for (const flow_patch *leaf = grid->patches; leaf < grid->patches + grid->group_count; leaf++)
        for (int rank = 0; rank < 2; rank++)
            suits &=
                leaf->last[rank] < 0x1p24 && leaf->scale[rank] < FLOW_FURTHEST_SIEVE * grid->shrink;
    return suits;
}

#ifdef FLOW_AVX2_INLINE

enum { NARROW = 16, WIDE = FLOW_SIEVE_STEP, MOST_RUNS = 2 * FLOW_BLOCK }; /* points in a step */

/* By lane, with the axes in the leaf's order. */
typedef struct balls {
    _Alignas(32) float center[3][FLOW_BLOCK], outer[FLOW_BLOCK], doubt[FLOW_BLOCK];
} balls;

/* Copies eight lanes' centers, and sets the lanes of `differs` that are not level with the leaf. */
FLOW_SIEVE_INLINE void copy_centers(const flow_sieve *s, const flow_rulers *r, size_t lane,
                                    balls *b, __m256 *center, __m256 *differs) {
    for (int rank = 0; rank < 3; rank++)
        _mm256_storeu_ps(b->center[rank] + lane,
                         center[rank] = _mm256_loadu_ps(s->center[r->axes[rank]] + lane));
    *differs = _mm256_or_ps(*differs, _mm256_cmp_ps(center[2], r->level, _CMP_NEQ_UQ));
}

FLOW_SIEVE_INLINE void look_from(flow_sieve_probe *p, const balls *b, size_t lane) {
    for (int rank = 0; rank < 3; rank++) p->center[rank] = _mm256_set1_ps(b->center[rank][lane]);
}

/* Points that a lane has yet to test. */
typedef struct run {
    uint32_t place, left, lane;
} run;

typedef struct job {
    flow_sieve *sieve;
    balls balls;
    /* By lane: the cells that it touches in its first line, and how many lines it does. */
    uint32_t first[FLOW_BLOCK], end[FLOW_BLOCK], lines[FLOW_BLOCK];
    bool level;
    uint32_t *counts; /* NULL to list hits */
    uint32_t most_lines;
    flow_hits_fn take;
    void *user;
    run runs[MOST_RUNS];
    flow_hit hits[MOST_RUNS];
    size_t hit_count;
} job;

FLOW_SIEVE_INLINE void find_reach(job *restrict j) {
    const flow_sieve *s = j->sieve;
    const flow_rulers r = flow_rulers_of(s->grid, s->leaf);
    const __m256i one = _mm256_set1_epi32(1);
    __m256 center[3], differs = _mm256_setzero_ps();
    for (size_t lane = s->lanes[0] & ~7U, last = s->lanes[s->count - 1]; lane <= last; lane += 8) {
        copy_centers(s, &r, lane, &j->balls, center, &differs);
        flow_rough_balls b = flow_rough_balls_of(_mm256_loadu_ps(s->radius + lane));
        __m256i line = flow_cells_on(&r, 1, center[1] - b.reach);
        __m256i start = _mm256_mullo_epi32(line, r.stride);
        flow_put_eight(j->first + lane,
                       _mm256_add_epi32(start, flow_cells_on(&r, 0, center[0] - b.reach)));
        flow_put_eight(j->end + lane, _mm256_add_epi32(_mm256_add_epi32(start, one),
                                                       flow_cells_on(&r, 0, center[0] + b.reach)));
        flow_put_eight(j->lines + lane, _mm256_sub_epi32(flow_cells_on(&r, 1, center[1] + b.reach),
                                                         _mm256_sub_epi32(line, one)));
        _mm256_storeu_ps(j->balls.outer + lane, b.outer);
        _mm256_storeu_ps(j->balls.doubt + lane, b.doubt);
    }
    j->level = !_mm256_movemask_ps(differs);
}

/* Packing leaves the signs of a wide step in fours, in the order 0 2 4 6 1 3 5 7. These are the
 * bits of its first so many points. */
#define FOUR(left, k)                                                                              \
    (((1U << ((left) < 4 * (k)       ? 0                                                           \
              : (left) > 4 * (k) + 4 ? 4                                                           \
                                     : (left)-4 * (k))) -                                          \
      1)                                                                                           \
     << ((k) / 2 + (k) % 2 * 4) * 4)
#define FIRST(n)                                                                                   \
    (FOUR(n, 0) | FOUR(n, 1) | FOUR(n, 2) | FOUR(n, 3) | FOUR(n, 4) | FOUR(n, 5) | FOUR(n, 6) |    \
     FOUR(n, 7))
#define FIRSTS(n) FIRST(n), FIRST((n) + 1), FIRST((n) + 2), FIRST((n) + 3)
static const uint32_t packed_firsts[WIDE + 1] = {FIRSTS(0),  FIRSTS(4),  FIRSTS(8),
                                                 FIRSTS(12), FIRSTS(16), FIRSTS(20),
                                                 FIRSTS(24), FIRSTS(28), FIRST(32)};

/* A bit for each of the first `left` points that may be inside, in order if it `lists`. */
FLOW_SIEVE_INLINE uint32_t step(bool level, bool wide, bool lists, const flow_sieve_probe *p,
                                size_t place, uint32_t left, __m256i *least) {
    __m256i a = flow_probe_eight(level, p, place), b = flow_probe_eight(level, p, place + 8);
    *least = _mm256_min_epi32(a, b);
    if (!wide) return _bzhi_u32(flow_signs(a) | flow_signs(b) << 8, left);
    __m256i c = flow_probe_eight(level, p, place + 16), d = flow_probe_eight(level, p, place + 24);
    *least = _mm256_min_epi32(*least, _mm256_min_epi32(c, d));
    __m256i signs = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
    if (!lists) return (uint32_t)_mm256_movemask_epi8(signs) & packed_firsts[left];
    signs = _mm256_permutevar8x32_epi32(signs, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return _bzhi_u32((uint32_t)_mm256_movemask_epi8(signs), left);
}

/* Takes a step along each run, and returns the end of those that go on. */
FLOW_SIEVE_INLINE run *step_runs(bool level, bool wide, bool lists, job *restrict j,
                                 const run *end) {
    const uint32_t size = wide ? WIDE : NARROW;
    flow_sieve_probe probe = flow_probe_of(j->sieve->grid, j->sieve->leaf);
    uint32_t *counts = j->counts;
    flow_hit *hit = j->hits;
    run *kept = j->runs;
    for (const run *at = j->runs; at < end; at++) {
        size_t lane = at->lane, place = at->place;
        uint32_t left = at->left;
        if (FLOW_UNLIKELY(left > size)) {
            *kept++ = (run){(uint32_t)place + size, left - size, (uint32_t)lane};
            left = size;
        }
        look_from(&probe, &j->balls, lane);
        probe.outer = _mm256_set1_ps(j->balls.outer[lane]);
        __m256i least;
        uint32_t mask = step(level, wide, lists, &probe, place, left, &least);
        unsigned doubts = flow_doubts(least, _mm256_set1_ps(j->balls.doubt[lane]));
        if (lists) {
            *hit = (flow_hit){mask, (uint32_t)place, (uint16_t)lane, (uint16_t)doubts};
            hit += mask != 0;
        } else {
            counts[lane] += (uint32_t)__builtin_popcount(mask);
            if (FLOW_UNLIKELY(doubts)) j->sieve->declined[lane] = true;
        }
    }
    j->hit_count = (size_t)(hit - j->hits);
    return kept;
}

/* Judges by a sample. */
FLOW_SIEVE_INLINE bool are_long(const run *runs, size_t count) {
    enum { SAMPLES = 16 };
    uint32_t long_runs = 0;
    for (size_t i = 0; i < SAMPLES; i++) long_runs += runs[i * count / SAMPLES].left > NARROW;
    return long_runs > 1;
}

FLOW_SIEVE_INLINE bool finish_runs(bool lists, job *j, const run *end) {
    while (end > j->runs) {
        if (are_long(j->runs, (size_t)(end - j->runs)))
            end = j->level ? step_runs(true, true, lists, j, end)
                           : step_runs(false, true, lists, j, end);
        else
            end = j->level ? step_runs(true, false, lists, j, end)
                           : step_runs(false, false, lists, j, end);
        if (lists && !j->take(j->user, j->hits, j->hit_count)) return false;
    }
    return true;
}

FLOW_SIEVE_INLINE bool sift(bool lists, job *restrict j) {
    flow_sieve *s = j->sieve;
    find_reach(j);
    const uint32_t *starts = s->leaf->starts;
    uint8_t *lanes = s->lanes;
    run *end = j->runs;
    for (uint32_t line = 1, count = s->count; count; line++, starts += s->leaf->cells[0]) {
        if (line > j->most_lines) {
            while (count) s->declined[lanes[--count]] = true;
            break;
        }
        if (end + count > j->runs + MOST_RUNS) {
            if (!finish_runs(lists, j, end)) return false;
            end = j->runs;
        }
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            size_t lane = lanes[kept] = lanes[i];
            uint32_t place = starts[j->first[lane]], left = starts[j->end[lane]] - place;
            *end++ = (run){place, left, (uint32_t)lane};
            kept += line < j->lines[lane];
        }
        count = (uint32_t)kept;
    }
    return finish_runs(lists, j, end);
}

FLOW_SIEVE_TARGET void flow_sieve_count(flow_sieve *sieve, uint32_t *counts) {
    job j;
    j.sieve = sieve;
    j.counts = counts;
    j.most_lines = UINT32_MAX;
    sift(false, &j);
}

FLOW_SIEVE_TARGET bool flow_sieve_list(flow_sieve *sieve, uint32_t most_lines, flow_hits_fn take,
                                       void *user) {
    job j;
    j.sieve = sieve;
    j.counts = NULL;
    j.most_lines = most_lines;
    j.take = take;
    j.user = user;
    return sift(true, &j);
}

/* ---- Guessing -------------------------------------------------------------------------------- */

/* The points lie around the center's cell in memory, in the two lines that are nearest to it. */
FLOW_SIEVE_INLINE void guess(bool level, bool skips_center, const flow_sieve *s, const balls *b,
                             uint32_t (*cells)[FLOW_BLOCK], float *squares) {
    enum { BEFORE = NARROW / 2 - 1 };
    const flow_run places = s->leaf->places;
    const uint32_t *starts = s->leaf->starts, least = places.first + BEFORE;
    const uint32_t most = places.end > places.first + NARROW ? places.end - NARROW + BEFORE : least;
    const __m256i skipped = _mm256_set1_epi32(skips_center);
    flow_sieve_probe probe = flow_probe_of(s->grid, s->leaf);
    for (const uint8_t *at = s->lanes, *end = at + s->count; at < end; at++) {
        size_t lane = *at;
        look_from(&probe, b, lane);
        /* Squares order as their bits do, and one less than 0 is the greatest. */
        __m256i best = (__m256i)_mm256_set1_ps(squares[lane]);
        for (size_t line = 0; line < 2; line++) {
            uint32_t middle = starts[cells[line][lane]];
            middle = middle < most ? middle : most;
            size_t place = (size_t)(middle > least ? middle : least) - BEFORE;
            for (size_t i = 0; i < NARROW; i += 8)
                best = _mm256_min_epu32(
                    best, _mm256_sub_epi32(flow_probe_eight(level, &probe, place + i), skipped));
        }
        __m128i four =
            _mm_min_epu32(_mm256_castsi256_si128(best), _mm256_extracti128_si256(best, 1));
        four = _mm_min_epu32(four, _mm_shuffle_epi32(four, 0x4E));
        _mm_store_ss(squares + lane, (__m128)_mm_min_epu32(four, _mm_shuffle_epi32(four, 0xB1)));
    }
}

FLOW_SIEVE_TARGET void flow_sieve_guess(const flow_sieve *s, bool skips_center, float *squares) {
    const flow_rulers r = flow_rulers_of(s->grid, s->leaf);
    const __m256 half = _mm256_set1_ps((float)(s->leaf->side[1] * s->grid->shrink / 2));
    __m256 center[3], differs = _mm256_setzero_ps();
    uint32_t cells[2][FLOW_BLOCK];
    balls b;
    for (size_t lane = s->lanes[0] & ~7U, last = s->lanes[s->count - 1]; lane <= last; lane += 8) {
        copy_centers(s, &r, lane, &b, center, &differs);
        __m256i cell = flow_cells_on(&r, 0, center[0]);
        for (size_t side = 0; side < 2; side++) {
            __m256i line = flow_cells_on(&r, 1, side ? center[1] + half : center[1] - half);
            flow_put_eight(cells[side] + lane,
                           _mm256_add_epi32(_mm256_mullo_epi32(line, r.stride), cell));
        }
    }
    if (_mm256_movemask_ps(differs))
        guess(false, skips_center, s, &b, cells, squares);
    else if (skips_center)
        guess(true, true, s, &b, cells, squares);
    else
        guess(true, false, s, &b, cells, squares);
}

#endif
