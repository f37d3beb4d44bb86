#include "scene/query/ball_batch_avx2.h"

#include "scene/effects/accumulator.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/cost.h"
#include "scene/query/sieve_avx2.h"

#include <string.h>

#ifdef FLOW_AVX2_INLINE

typedef struct ball_batch {
    const flow_bound_query *search;
    const flow_bulk *call;
    const flow_grid *grid;
    uint32_t first; /* in the call's list */

    /* The questions, by lane. */
    const double *center[3];
    const flow_entity *except; /* NULL if nobody is left out */
    _Alignas(32) double limit[FLOW_BLOCK];
    bool asks[FLOW_BLOCK]; /* it calls, and is not declined at once */
    flow_sieve sieve;

    /* The nearest. */
    uint64_t best[FLOW_BLOCK]; /* the bits of a square, which order as squares do; or UNMEASURED */
    uint32_t nearest[FLOW_BLOCK]; /* a place, unless `best` is infinite */
    uint32_t points[FLOW_BLOCK];  /* that it has met */
    uint16_t ties[FLOW_BLOCK];
    bool tied; /* some lane has so many that it may have to pay */

    flow_pairs *pairs;
    flow_pairs_fn flush;
    void *user;
    /* In a large grid, the accumulator entries that the loop will add to are asked for on the way.
     */
    const flow_accumulator_span *spans;
    const uint64_t *accumulator;

    flow_value spread[4][FLOW_BLOCK]; /* operands that are the same for every lane */
} ball_batch;

/* ---- Questions ------------------------------------------------------------------------------- */

FLOW_AVX2_INLINE const void *spread_operand(ball_batch *v, size_t index) {
    flow_batch_operand operand = v->call->in[index];
    if (operand.mask) return operand.lanes;
    uint64_t word = flow_batch_operand_read(operand, 0).bits;
    for (size_t lane = 0; lane < FLOW_BLOCK; lane++) v->spread[index][lane].bits = word;
    return v->spread[index];
}

/* flow_grid_rough() for four. A NaN becomes the furthest, and then has no members either. */
FLOW_AVX2_INLINE __m128 roughen_four(const flow_grid *grid, int axis, __m256d at) {
    const __m128 furthest = _mm_set1_ps((float)FLOW_FURTHEST_SIEVE);
    __m128 rough = _mm256_cvtpd_ps((at - grid->middle[axis]) * grid->shrink);
    return _mm_max_ps(_mm_min_ps(rough, furthest), -furthest);
}

/* The lanes up to a whole vector repeat the last. */
FLOW_AVX2_INLINE void roughen_centers(ball_batch *restrict v) {
    const flow_grid grid = *v->grid;
    size_t size = v->call->size;
    for (int axis = 0; axis < 3; axis++) {
        float *rough = v->sieve.center[axis];
        const double *center = v->center[axis];
        size_t lane = 0;
#pragma GCC unroll 4
        for (; lane < (size & ~(size_t)3); lane += 4)
            _mm_storeu_ps(rough + lane, roughen_four(&grid, axis, _mm256_loadu_pd(center + lane)));
        for (; lane < size || lane % 8; lane++)
            rough[lane] =
                roughen_four(&grid, axis, _mm256_set1_pd(center[lane < size ? lane : size - 1]))[0];
    }
    for (size_t lane = size; lane % 8; lane++) v->sieve.radius[lane] = 0;
}

/* It declines a ball whose square is not below `widest`, unless that is NaN. */
FLOW_AVX2_INLINE void load_radii(ball_batch *restrict v, double widest) {
    const flow_batch_operand operand = v->call->in[FLOW_ASK_RADIUS];
    const double *radius = operand.lanes;
    const flow_grid grid = *v->grid;
    size_t size = v->call->size, radii = operand.mask ? size : 1;
    for (size_t lane = 0; lane < radii; lane++) {
        v->limit[lane] = flow_ball_limit(radius[lane]);
        v->sieve.radius[lane] = flow_rough_radius(&grid, v->limit[lane]);
        v->sieve.declined[lane] = !(radius[lane] >= 0) | (v->limit[lane] >= widest);
    }
    const double limit = v->limit[0];
    const float rough = v->sieve.radius[0];
    for (size_t lane = radii; lane < size; lane++) v->limit[lane] = limit;
    for (size_t lane = radii; lane < size; lane++) v->sieve.radius[lane] = rough;
    memset(v->sieve.declined + radii, v->sieve.declined[0], FLOW_BLOCK - radii);
}

FLOW_AVX2_INLINE void leave_out_declined(ball_batch *restrict v) {
    uint8_t *asks = (uint8_t *)v->asks;
    const uint8_t *declined = (const uint8_t *)v->sieve.declined;
    for (size_t lane = 0; lane < FLOW_BLOCK; lane++) asks[lane] &= declined[lane] ^ 1;
}

FLOW_AVX2_BMI2 static void load(ball_batch *v, const flow_bound_query *search,
                                const flow_bulk *call, uint32_t first, double widest) {
    v->search = search;
    v->call = call;
    v->sieve.grid = v->grid = &search->index->grid;
    v->first = first;
    flow_batch_operand except = call->in[FLOW_ASK_EXCEPT];
    v->except = except.mask || flow_batch_operand_read(except, 0).entity
                    ? spread_operand(v, FLOW_ASK_EXCEPT)
                    : NULL;
    for (size_t axis = 0; axis < 3; axis++)
        v->center[axis] = spread_operand(v, FLOW_ASK_CENTER + axis);
    roughen_centers(v);
    load_radii(v, flow_sieve_suits(v->grid) ? widest : 0);
    const uint8_t *list = call->list + first;
    size_t count = call->count - first;
    memset(v->asks, 0, sizeof v->asks);
    if (list[count - 1] == list[0] + count - 1)
        memset(v->asks + list[0], true, count);
    else
        for (size_t i = 0; i < count; i++) v->asks[list[i]] = true;
    leave_out_declined(v);
}

static void list_declined(const ball_batch *v, flow_declined *declined) {
    declined->count = 0;
    if (!memchr(v->sieve.declined, true, v->call->size)) return;
    for (uint32_t i = v->first; i < v->call->count; i++)
        if (v->sieve.declined[v->call->list[i]])
            declined->lanes[declined->count++] = v->call->list[i];
}

/* Makes those lanes the sieve's, and returns whether there are any. */
FLOW_AVX2_INLINE bool list_lanes(flow_sieve *sieve, const uint8_t *chosen, size_t size) {
    size_t count = 0;
    for (uint64_t lane = 0, offsets = 0; lane < size; lane += 8, offsets += 0x0808080808080808U) {
        __m128i eight = _mm_loadl_epi64((const void *)(chosen + lane));
        unsigned mask = (unsigned)_mm_movemask_epi8(_mm_slli_epi64(eight, 7));
        uint64_t lanes = flow_set_bit_numbers[mask] + offsets;
        memcpy(sieve->lanes + count, &lanes, sizeof lanes);
        count += (size_t)__builtin_popcount(mask);
    }
    sieve->count = (uint32_t)count;
    return count;
}

/* Turns the sieve to a group, and returns whether any lane looks in it. */
FLOW_AVX2_BMI2 static bool aim(ball_batch *v, uint32_t group) {
    const uint8_t *asks = (const uint8_t *)v->asks;
    size_t size = v->call->size;
    v->sieve.leaf = &v->grid->patches[group];
    if (!v->search->test_count) return list_lanes(&v->sieve, asks, size);
    const flow_batch_operand keys = v->call->in[FLOW_ASK_TESTS];
    const uint64_t key = v->search->index->keys[group];
    const uint8_t unequal = v->search->tests[0].comparison != FLOW_EQUAL;
    uint8_t chosen[FLOW_BLOCK] = {0};
    if (keys.mask && keys.kind == FLOW_KIND_I)
        for (size_t i = 0; i < size; i++)
            chosen[i] = asks[i] & ((((const uint32_t *)keys.lanes)[i] == (uint32_t)key) ^ unequal);
    else
        for (size_t i = 0; i < size; i++)
            chosen[i] = asks[i] & ((flow_batch_operand_read(keys, i).bits == key) ^ unequal);
    return list_lanes(&v->sieve, chosen, size);
}

static bool list_groups(ball_batch *v, uint32_t most_lines, flow_hits_fn take) {
    for (uint32_t group = 0; group < v->grid->group_count; group++)
        if (aim(v, group) && !flow_sieve_list(&v->sieve, most_lines, take, v)) return false;
    return true;
}

/* ---- Answers --------------------------------------------------------------------------------- */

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

FLOW_AVX2_INLINE double square_to(const source *s, size_t place, const double *const center[3],
                                  size_t lane) {
    double dx = s->axes[0][place & s->masks[0]] - center[0][lane];
    double dy = s->axes[1][place & s->masks[1]] - center[1][lane];
    double dz = s->axes[2][place & s->masks[2]] - center[2][lane];
    return dx * dx + dy * dy + dz * dz;
}

/* Fills in the results but the entity, for each lane that still asks. Without `squares`, the value
 * is 0. */
FLOW_AVX2_BMI2 static void answer(const ball_batch *v, const uint32_t *counts,
                                  const uint64_t *squares) {
    const uint8_t *asks = (const uint8_t *)v->asks;
    size_t size = v->call->size;
    uint32_t *restrict out = v->call->out[FLOW_ANSWER_COUNT].lanes;
    for (size_t i = 0; out && i < size; i++) out[i] ^= (out[i] ^ counts[i]) & -(uint32_t)asks[i];
    for (size_t result = squares ? FLOW_ANSWER_VALUE : FLOW_ANSWER_ENTITY;
         result < FLOW_ANSWER_WORDS; result++) {
        flow_value *words = v->call->out[result].lanes;
        for (size_t i = 0; words && i < size; i++)
            if (asks[i]) words[i].bits = squares && result == FLOW_ANSWER_VALUE ? squares[i] : 0;
    }
}

/* ---- Counts ---------------------------------------------------------------------------------- */

static bool finds_exception(const ball_batch *v, size_t lane) {
    flow_region ball;
    for (size_t axis = 0; axis < 3; axis++) ball.center[axis] = v->center[axis][lane];
    ball.limit = v->limit[lane];
    flow_value key = {0};
    if (v->search->test_count) key = flow_batch_operand_read(v->call->in[FLOW_ASK_TESTS], lane);
    return flow_search_finds(flow_scene_of(v->call->context), v->search, &ball, &key,
                             v->except[lane]);
}

FLOW_AVX2_BMI2 void flow_ball_batch_count(const flow_bound_query *search, const flow_bulk *call,
                                          uint32_t first, flow_declined *declined) {
    ball_batch v;
    uint32_t counts[FLOW_BLOCK] = {0};
    load(&v, search, call, first, search->index->grid.span / 2);
    for (uint32_t group = 0; group < v.grid->group_count; group++)
        if (aim(&v, group)) flow_sieve_count(&v.sieve, counts);
    leave_out_declined(&v);
    for (size_t lane = 0; v.except && lane < call->size; lane++)
        if (counts[lane] && v.except[lane]) counts[lane] -= finds_exception(&v, lane);
    answer(&v, counts, NULL);
    list_declined(&v, declined);
}

/* ---- The nearest ----------------------------------------------------------------------------- */

/* The only point that a lane has met, if that is surely inside, needs no square. As a
 * number, this is -0. */
#define UNMEASURED ((uint64_t)1 << 63)

/* Shrinks each ball to one that surely holds a point near its center. */
FLOW_AVX2_INLINE void guess(ball_batch *restrict v) {
    float squares[FLOW_BLOCK];
    for (size_t lane = 0; lane < FLOW_BLOCK; lane++) squares[lane] = INFINITY;
    for (uint32_t group = 0; group < v->grid->group_count; group++)
        if (aim(v, group)) flow_sieve_guess(&v->sieve, v->except, squares);
    const double unit = 1 / v->grid->shrink;
    for (size_t lane = 0, size = v->call->size; lane < size; lane++) {
        float guessed = sqrtf(squares[lane]), asked = v->sieve.radius[lane];
        guessed += 4 * FLOW_SIEVE_SLACK(guessed);
        v->limit[lane] = flow_min_n(v->limit[lane], (guessed * unit) * (guessed * unit));
        v->sieve.radius[lane] = guessed = guessed < asked ? guessed : asked;
        ((uint8_t *)v->sieve.declined)[lane] |= !(guessed < FLOW_WIDEST_SIEVE);
    }
    leave_out_declined(v);
}

/* The first to be found and the excepted entity are charged for too, but make no tie. */
FLOW_NOINLINE static bool wins_tie(ball_batch *v, size_t lane, uint32_t place, uint32_t other) {
    const flow_scene *scene = flow_scene_of(v->call->context);
    v->tied |= ++v->ties[lane] + 2 >= FLOW_FREE_MEMBERS;
    return flow_spawn_number(scene, v->grid->spots[place].entity) <
           flow_spawn_number(scene, v->grid->spots[other].entity);
}

/* Goes in rounds of one point for each hit, as most have no second. */
FLOW_AVX2_INLINE void take_nearest_as(bool excepts, ball_batch *restrict v, flow_hit *hits,
                                      size_t count) {
    const source s = source_of(v->grid);
    const double *const center[3] = {v->center[0], v->center[1], v->center[2]};
    for (flow_hit *end = hits + count, *kept; end > hits; end = kept) {
        kept = hits;
        for (const flow_hit *hit = hits; hit < end; hit++) {
            const flow_hit h = *hit;
            size_t lane = h.lane;
            uint32_t place = h.place + (uint32_t)__builtin_ctz(h.mask), nearest = v->nearest[lane];
            uint32_t rest = h.mask & (h.mask - 1);
            *kept = (flow_hit){rest, h.place, h.lane, false};
            kept += rest != 0;
            uint64_t bits = flow_word_N(square_to(&s, place, center, lane)).bits;
            uint64_t best = v->best[lane];
            if (FLOW_UNLIKELY(best == UNMEASURED))
                best = flow_word_N(square_to(&s, nearest, center, lane)).bits;
            FLOW_PREFETCH(&s.spots[place]);
            if (excepts) bits |= -(uint64_t)(s.spots[place].entity == v->except[lane]);
            if (FLOW_UNLIKELY(bits == best) && wins_tie(v, lane, place, nearest)) nearest = place;
            v->nearest[lane] = nearest ^ ((nearest ^ place) & -(uint32_t)(bits < best));
            v->best[lane] = bits < best ? bits : best;
        }
    }
}

/* Returns how many hits are left. */
FLOW_AVX2_INLINE size_t take_lone_points(ball_batch *restrict v, flow_hit *hits, size_t count) {
    const flow_spot *spots = v->grid->spots;
    for (const flow_hit *hit = hits; hit < hits + count; hit++)
        v->points[hit->lane] += (uint32_t)__builtin_popcount(hit->mask) + hit->in_doubt;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t lane = hits[i].lane;
        if (FLOW_UNLIKELY(v->points[lane] != 1)) {
            hits[kept++] = hits[i];
            continue;
        }
        v->best[lane] = UNMEASURED;
        v->nearest[lane] = hits[i].place + (uint32_t)__builtin_ctz(hits[i].mask);
        FLOW_PREFETCH(&spots[v->nearest[lane]]);
    }
    return kept;
}

FLOW_AVX2_BMI2 static bool take_nearest(void *user, flow_hit *hits, size_t count) {
    ball_batch *v = user;
    if (v->except)
        take_nearest_as(true, v, hits, count);
    else
        take_nearest_as(false, v, hits, take_lone_points(v, hits, count));
    return !v->tied;
}

/* A guess may be of a point that is no member, so only finding one within it proves it. */
FLOW_AVX2_INLINE void answer_nearest(ball_batch *restrict v, const double *asked) {
    const source s = source_of(v->grid);
    flow_found *found = v->call->nearest;
    uint32_t counts[FLOW_BLOCK] = {0};
    size_t size = v->call->size;
    for (size_t lane = 0; lane < size; lane++) {
        uint64_t any = flow_word_W(v->best[lane]).number <= v->limit[lane];
        counts[lane] = (uint32_t)any;
        ((uint8_t *)v->sieve.declined)[lane] |= !any & (v->limit[lane] != asked[lane]);
    }
    leave_out_declined(v);
    list_lanes(&v->sieve, (const uint8_t *)v->asks, size);
    for (size_t i = 0, count = v->sieve.count; i < count; i++) {
        size_t lane = v->sieve.lanes[i];
        if (counts[lane]) {
            hand_out(&s, v->nearest[lane], found, lane);
            continue;
        }
        found->entities[lane] = 0;
        found->slots[lane] = (flow_slot){0};
        for (int axis = 0; axis < 3; axis++) found->positions[axis][lane] = 0;
    }
    for (size_t i = 0; v->call->out[FLOW_ANSWER_VALUE].lanes && i < v->sieve.count; i++) {
        size_t lane = v->sieve.lanes[i];
        v->best[lane] =
            counts[lane] ? flow_word_N(square_to(&s, v->nearest[lane], v->center, lane)).bits : 0;
    }
    answer(v, counts, v->best);
}

FLOW_AVX2_BMI2 void flow_ball_batch_nearest(const flow_bound_query *search, const flow_bulk *call,
                                            uint32_t first, flow_declined *declined) {
    ball_batch v;
    load(&v, search, call, first, NAN);
    double asked[FLOW_BLOCK];
    memcpy(asked, v.limit, call->size * sizeof *asked);
    guess(&v);
    for (size_t lane = 0, size = call->size; lane < size; lane++)
        v.best[lane] = flow_word_N(INFINITY).bits;
    memset(v.points, 0, call->size * sizeof *v.points);
    memset(v.nearest, 0, call->size * sizeof *v.nearest);
    memset(v.ties, 0, call->size * sizeof *v.ties);
    v.tied = false;
    if (list_groups(&v, FLOW_MOST_LINES, take_nearest))
        answer_nearest(&v, asked);
    else
        memset(v.sieve.declined, true, sizeof v.sieve.declined);
    list_declined(&v, declined);
}

/* ---- Pairs ----------------------------------------------------------------------------------- */

enum { MOST_FOUND = 2 * FLOW_BLOCK };

/* Points, and the lanes whose balls they are in. */
typedef struct haul {
    uint32_t places[MOST_FOUND + FLOW_SIEVE_STEP];
    uint8_t owners[MOST_FOUND + FLOW_SIEVE_STEP];
    size_t count;
} haul;

/* Adds the points from `next` on until the pairs are full, and returns the first that is left. */
FLOW_AVX2_INLINE size_t add_pairs(bool prefetches, bool excepts, const ball_batch *v, const haul *c,
                                  size_t next) {
    flow_pairs *restrict pairs = v->pairs;
    const source s = source_of(v->grid);
    const flow_entity *except = v->except;
    size_t count = pairs->count, end = next + FLOW_BLOCK - count;
    for (end = end < c->count ? end : c->count; next < end; next++) {
        size_t lane = pairs->owners[count] = c->owners[next], place = c->places[next];
        if (prefetches) {
            const flow_accumulator_span *span = &v->spans[s.spots[place].prefab];
            FLOW_PREFETCH(v->accumulator + span->start + s.spots[place].row * span->words);
        }
        flow_entity entity = hand_out(&s, place, &pairs->members, count);
        count += !excepts || entity != except[lane];
    }
    pairs->count = (uint32_t)count;
    return next;
}

FLOW_AVX2_INLINE bool hand_out_haul(ball_batch *v, const haul *c) {
    for (size_t next = 0; next < c->count;) {
        next = v->accumulator ? add_pairs(true, v->except, v, c, next)
               : v->except    ? add_pairs(false, true, v, c, next)
                              : add_pairs(false, false, v, c, next);
        if (v->pairs->count == FLOW_BLOCK && !v->flush(v->user)) return false;
    }
    return true;
}

FLOW_NOINLINE static uint32_t settle_doubt(const ball_batch *v, const flow_hit *hit) {
    const double center[3] = {v->center[0][hit->lane], v->center[1][hit->lane],
                              v->center[2][hit->lane]};
    uint32_t inside = 0;
    for (uint32_t bits = hit->mask; bits; bits &= bits - 1) {
        uint32_t bit = (uint32_t)__builtin_ctz(bits);
        double square = flow_distance_squared(v->grid->axes, hit->place + bit, center);
        inside |= (uint32_t)(square <= v->limit[hit->lane]) << bit;
    }
    return inside;
}

FLOW_AVX2_BMI2 static bool take_pairs(void *user, flow_hit *hits, size_t count) {
    ball_batch *v = user;
    haul c;
    for (const flow_hit *hit = hits, *end = hits + count; hit < end;) {
        size_t found = 0;
        for (; hit < end && found < MOST_FOUND; hit++) {
            uint32_t mask = FLOW_UNLIKELY(hit->in_doubt) ? settle_doubt(v, hit) : hit->mask;
            size_t place = hit->place;
            _mm256_storeu_si256((void *)(c.owners + found), _mm256_set1_epi8((char)hit->lane));
            for (size_t i = 0; i < FLOW_SIEVE_STEP; i += 8)
                found = flow_take_eight(true, c.places, found, mask >> i & 255, place + i);
        }
        c.count = found;
        if (!hand_out_haul(v, &c)) return false;
    }
    return true;
}

FLOW_AVX2_BMI2 bool flow_ball_batch_pairs(const flow_bound_query *search, const flow_bulk *call,
                                          uint32_t first, flow_declined *declined,
                                          flow_pairs *pairs, flow_pairs_fn flush, void *user) {
    ball_batch v;
    load(&v, search, call, first, search->index->grid.span / 2);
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
    list_declined(&v, declined);
    return list_groups(&v, UINT32_MAX, take_pairs);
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
