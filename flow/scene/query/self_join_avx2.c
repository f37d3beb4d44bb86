#include "scene/query/self_join_avx2.h"

#include "base/avx2.h"
#include "scene/query/ball_avx2.h"

#include <string.h>

static void decline(flow_declined *declined, const uint8_t *lanes, uint32_t count) {
    memcpy(declined->lanes + declined->count, lanes, count);
    declined->count += count;
}

#ifdef FLOW_AVX2_INLINE

enum {
    PLACE_BITS = 24, /* a pair is a word: the asker's lane, and then the member's place */
    PLACE_MASK = (1 << PLACE_BITS) - 1,
    SHORTEST_STRETCH = 8,
    MOST_RUNS = 3 * FLOW_BLOCK, /* ahead or behind, and in the lines on both sides */
    MOST_FOUND = FLOW_BLOCK * FLOW_FILTER_STEP
};

/* Places that an asker has yet to test: its pair with the first, and above that how many there are.
 */
typedef uint64_t run;

static inline run run_of(uint32_t pair, uint32_t count) { return (run)count << 32 | pair; }

typedef struct join {
    const flow_grid *grid;
    double reach, limit;
    bool with_self;
    flow_pairs *pairs;
    flow_pairs_fn flush;
    void *user;

    /* The stretch in hand: `count` askers from this lane and place on. */
    const flow_patch *leaf;
    uint32_t lane, place, count, line;
    const double *axes[3]; /* the leaf's own two, if it is level */

    run runs[MOST_RUNS + 1];
    uint32_t found[2 * MOST_FOUND + FLOW_FILTER_STEP];
} join;

/* ---- Handing pairs out ----------------------------------------------------------------------- */

FLOW_AVX2_INLINE void copy_pairs(bool level, const join *j, const uint32_t *found, size_t count) {
    flow_pairs *restrict pairs = j->pairs;
    const flow_spot *spots = j->grid->spots;
    const double *axes[3] = {j->axes[0], j->axes[1], j->axes[2]};
    double *positions[3];
    size_t first = pairs->count;
    flow_entity *entities = pairs->members.entities + first;
    flow_slot *slots = pairs->members.slots + first;
    for (int rank = 0; rank < 3; rank++)
        positions[rank] = pairs->members.positions[level ? j->leaf->axes[rank] : rank] + first;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t place = found[i] & PLACE_MASK;
        __m128d spot = _mm_loadu_pd((const void *)&spots[place]);
        _mm_storel_pi((void *)(entities + i), (__m128)spot);
        _mm_storeh_pi((void *)(slots + i), (__m128)spot);
        for (int rank = 0; rank < 3 - level; rank++) positions[rank][i] = axes[rank][place];
    }
    for (size_t i = 0; i < count; i++) pairs->owners[first + i] = (uint8_t)(found[i] >> PLACE_BITS);
    const double third = axes[2][0];
    for (size_t i = 0; level && i < count; i++) positions[2][i] = third;
    pairs->count += (uint32_t)count;
}

FLOW_AVX2_INLINE bool hand_out(bool level, join *j, size_t count) {
    for (size_t done = 0, some; done < count; done += some) {
        some = FLOW_BLOCK - j->pairs->count;
        some = some < count - done ? some : count - done;
        copy_pairs(level, j, j->found + done, some);
        if (j->pairs->count == FLOW_BLOCK && !j->flush(j->user)) return false;
    }
    return true;
}

/* Adds each pair from the other side, if its member is one of the stretch's askers too. */
FLOW_AVX2_INLINE size_t mirror(join *j, size_t count) {
    const __m256i offset = _mm256_set1_epi32((int)(j->place - j->lane));
    const __m256i end = _mm256_set1_epi32((int)(j->place + j->count));
    size_t all = count;
    for (size_t i = 0; i < count; i += 8) {
        __m256i pair = _mm256_loadu_si256((const void *)(j->found + i));
        __m256i member = _mm256_and_si256(pair, _mm256_set1_epi32(PLACE_MASK));
        __m256i asker = _mm256_add_epi32(_mm256_srli_epi32(pair, PLACE_BITS), offset);
        __m256i turned =
            _mm256_or_si256(_mm256_slli_epi32(_mm256_sub_epi32(member, offset), PLACE_BITS), asker);
        unsigned asks =
            (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(end, member)));
        asks = _bzhi_u32(asks, count - i < 8 ? (unsigned)(count - i) : 8);
        _mm256_storeu_si256((void *)(j->found + all),
                            _mm256_permutevar8x32_epi32(turned, flow_set_bits(asks)));
        all += (size_t)__builtin_popcount(asks);
    }
    return all;
}

/* ---- Testing --------------------------------------------------------------------------------- */

/* What testing reads, where the compiler can see that nothing writes it. */
typedef struct sight {
    const double *axes[3];
    __m256d limit;
} sight;

FLOW_AVX2_INLINE sight sight_of(const join *j) {
    return (sight){{j->axes[0], j->axes[1], j->axes[2]}, _mm256_set1_pd(j->limit)};
}

FLOW_AVX2_INLINE unsigned inside_four(bool level, const sight *s, size_t asker, size_t at) {
    __m256d sum = _mm256_setzero_pd();
    for (int rank = 0; rank < 3 - level; rank++) {
        __m256d delta = _mm256_set1_pd(s->axes[rank][asker]) - _mm256_loadu_pd(s->axes[rank] + at);
        sum = rank ? sum + delta * delta : delta * delta;
    }
    return (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(sum, s->limit, _CMP_LE_OQ));
}

/* Adds the asker's pairs with the first `left` of eight points. */
FLOW_AVX2_INLINE size_t step(bool level, const sight *s, size_t asker, size_t at, __m256i pair,
                             uint32_t left, uint32_t *found, size_t count) {
    unsigned inside = inside_four(level, s, asker, at) | inside_four(level, s, asker, at + 4) << 4;
    inside = _bzhi_u32(inside, left);
    _mm256_storeu_si256((void *)(found + count), _mm256_add_epi32(flow_set_bits(inside), pair));
    return count + (size_t)__builtin_popcount(inside);
}

/* Goes in rounds of one step for each run, as the lengths of runs cannot be predicted. */
FLOW_AVX2_INLINE bool finish_runs(bool level, bool mirrors, join *j, const run *end) {
    const sight s = sight_of(j);
    const uint32_t offset = j->place - j->lane;
    while (end > j->runs) {
        run *kept = j->runs;
        for (const run *r = j->runs; r < end;) {
            size_t count = 0;
            for (const run *last = end - r > FLOW_BLOCK ? r + FLOW_BLOCK : end; r < last; r++) {
                uint32_t pair = (uint32_t)*r, left = (uint32_t)(*r >> 32);
                *kept = *r + FLOW_FILTER_STEP - run_of(0, FLOW_FILTER_STEP);
                kept += left > FLOW_FILTER_STEP;
                count = step(level, &s, (pair >> PLACE_BITS) + offset, pair & PLACE_MASK,
                             _mm256_set1_epi32((int)pair),
                             left < FLOW_FILTER_STEP ? left : FLOW_FILTER_STEP, j->found, count);
            }
            if (!hand_out(level, j, mirrors ? mirror(j, count) : count)) return false;
        }
        end = kept;
    }
    return true;
}

/* ---- A stretch ------------------------------------------------------------------------------- */

/* By asker: the first cell of its ball along a line, the one after the last, and a top bit for
 * whether it crosses into the line below, and the one above. */
typedef struct reach {
    int32_t first[FLOW_BLOCK], end[FLOW_BLOCK];
    uint32_t below[FLOW_BLOCK + 8], above[FLOW_BLOCK + 8];
} reach;

FLOW_AVX2_INLINE void find_reach(const join *j, reach *restrict r) {
    const flow_patch leaf = *j->leaf;
    const double *along = leaf.along + j->place, *across = leaf.across + j->place;
    const double far = j->reach;
    const int32_t line = (int32_t)j->line;
    size_t count = j->count;
    for (size_t i = 0; i < count; i++) {
        r->first[i] = flow_leaf_cell_on(&leaf, 0, along[i] - far);
        r->end[i] = flow_leaf_cell_on(&leaf, 0, along[i] + far) + 1;
        r->below[i] = (uint32_t)(flow_leaf_cell_on(&leaf, 1, across[i] - far) - line);
        r->above[i] = (uint32_t)(line - flow_leaf_cell_on(&leaf, 1, across[i] + far));
    }
}

/* Lists the askers whose words have the top bit set. Both arrays have room for eight more. */
FLOW_AVX2_INLINE size_t list_negative(uint32_t *words, size_t size, uint32_t *askers) {
    size_t count = 0;
    memset(words + size, 0, 8 * sizeof *words);
    for (size_t i = 0; i < size; i += 8) {
        __m256 eight = _mm256_loadu_ps((const void *)(words + i));
        count = flow_take_eight(true, askers, count, (unsigned)_mm256_movemask_ps(eight), i);
    }
    return count;
}

/* A run in another line, for each asker that crosses into it. */
FLOW_AVX2_INLINE run *add_line(const join *j, const reach *r, uint32_t *crosses, uint32_t line,
                               run *runs) {
    uint32_t askers[FLOW_BLOCK + 8];
    size_t count = list_negative(crosses, j->count, askers);
    const uint32_t *starts = j->leaf->starts + (count ? (size_t)line * j->leaf->cells[0] : 0);
    for (size_t i = 0, lane = j->lane; i < count; i++) {
        uint32_t asker = askers[i], first = starts[r->first[asker]];
        *runs++ =
            run_of((uint32_t)(lane + asker) << PLACE_BITS | first, starts[r->end[asker]] - first);
    }
    return runs;
}

/* A run for each asker that reaches further along its own line than its first step. */
FLOW_AVX2_INLINE run *add_ahead(const join *j, const reach *r, const uint32_t *starts, run *runs) {
    uint32_t further[FLOW_BLOCK + 8], askers[FLOW_BLOCK + 8];
    const uint32_t next = j->place + 1 + FLOW_FILTER_STEP;
#pragma GCC unroll 8
    for (size_t i = 0, count = j->count; i < count; i++) further[i] = starts[r->end[i]];
    for (uint32_t i = 0, count = j->count; i < count; i++) further[i] = next + i - further[i];
    for (size_t i = 0, count = list_negative(further, j->count, askers); i < count; i++)
        *runs++ =
            run_of((j->lane + askers[i]) << PLACE_BITS | (next + askers[i]), -further[askers[i]]);
    return runs;
}

/* A run for each asker that could reach back to before the stretch. The furthest point there is in
 * the last cell. */
FLOW_AVX2_INLINE run *add_behind(const join *j, const reach *r, const uint32_t *starts, run *runs) {
    const flow_patch *leaf = j->leaf;
    if (j->place == starts[0]) return runs;
    double furthest = leaf->along[j->place - 1];
    for (uint32_t at = starts[flow_leaf_cell_on(leaf, 0, furthest)]; at < j->place; at++)
        furthest = flow_max_n(furthest, leaf->along[at]);
    uint32_t end = starts[flow_leaf_cell_on(leaf, 0, furthest + j->reach) + 1];
    for (uint32_t i = 0; i < j->count && j->place + i < end; i++) {
        uint32_t first = starts[r->first[i]];
        *runs = run_of((j->lane + i) << PLACE_BITS | first, j->place - first);
        runs += first < j->place;
    }
    return runs;
}

FLOW_AVX2_INLINE bool join_stretch(bool level, join *j) {
    const uint32_t *starts = j->leaf->starts + (size_t)j->line * j->leaf->cells[0];
    const uint32_t next_pair = (1U << PLACE_BITS) + 1, own = j->lane << PLACE_BITS | j->place;
    const sight s = sight_of(j);
    reach r;
    find_reach(j, &r);
    /* The first step needs no run: what lies beyond an asker's reach fails the test anyway. */
    size_t found = 0, first = j->place, end = first + j->count,
           line_end = starts[j->leaf->cells[0]];
    size_t whole = line_end < first + FLOW_FILTER_STEP ? first : line_end - FLOW_FILTER_STEP,
           at = first;
    __m256i pair = _mm256_set1_epi32((int)(own + 1)), onward = _mm256_set1_epi32((int)next_pair);
#pragma GCC unroll 2
    for (whole = whole < end ? whole : end; at < whole; at++, pair = _mm256_add_epi32(pair, onward))
        found = step(level, &s, at, at + 1, pair, 32, j->found, found);
    for (; at < end; at++, pair = _mm256_add_epi32(pair, onward))
        found = step(level, &s, at, at + 1, pair, (uint32_t)(line_end - at - 1), j->found, found);
    run *kept = add_ahead(j, &r, starts, j->runs);
    if (!hand_out(level, j, mirror(j, found)) || !finish_runs(level, true, j, kept)) return false;

    for (uint32_t i = 0; j->with_self && i < j->count; i++) j->found[i] = own + i * next_pair;
    if (j->with_self && !hand_out(level, j, j->count)) return false;
    kept = add_behind(j, &r, starts, j->runs);
    kept = add_line(j, &r, r.below, j->line - 1, kept);
    return finish_runs(level, false, j, add_line(j, &r, r.above, j->line + 1, kept));
}

/* ---- Finding stretches ----------------------------------------------------------------------- */

/* How many of the first `most` lanes of the list follow each other, as their places do. */
FLOW_AVX2_INLINE uint32_t in_step(const uint8_t *list, const uint32_t *places, uint32_t most) {
    uint32_t lane = list[0], apart = list[most - 1] - lane - (most - 1), count = 1;
    places += lane;
    for (uint32_t i = 0; i < most; i++) apart |= places[i] - places[0] - i;
    if (!apart) return most;
    while (list[count] == lane + count && places[count] == places[0] + count) count++;
    return count;
}

/* Whether each asker of the stretch is at its own point, leaves out itself or nobody, and wants
 * just its own group. A tick that runs in this grid's own order reads the grid's very arrays. */
FLOW_AVX2_INLINE bool asks_around_itself(const join *j, const flow_bound_query *search,
                                         const flow_bulk *call) {
    bool same_arrays = true, differs = false;
    for (int axis = 0; axis < 3; axis++) {
        const double *center = (const double *)call->in[FLOW_ASK_CENTER + axis].lanes + j->lane;
        const double *points = j->grid->axes[axis] + j->place;
        same_arrays &= center == points;
        if (center != points && memcmp(center, points, j->count * sizeof *points) != 0)
            return false;
    }
    const flow_entity *except = call->in[FLOW_ASK_EXCEPT].lanes;
    for (uint32_t i = 0; !same_arrays && !j->with_self && i < j->count; i++)
        differs |= except[j->lane + i] != j->grid->spots[j->place + i].entity;
    uint64_t key = search->index->keys[j->leaf - j->grid->patches];
    for (uint32_t i = 0; search->test_count && i < j->count; i++)
        differs |= flow_batch_operand_read(call->in[FLOW_ASK_TESTS], j->lane + i).bits != key;
    return !differs;
}

/* Takes the stretch that starts the list in hand, and returns whether it can be joined. */
FLOW_AVX2_INLINE bool find_stretch(join *j, const uint8_t *list, uint32_t left,
                                   const uint32_t *places) {
    j->lane = list[0];
    j->place = places[j->lane];
    j->count = left;
    if (j->place >= j->grid->count) return false;
    const flow_patch *leaf = j->leaf = &j->grid->patches[j->grid->spots[j->place].group];
    /* A ball must end in the next line. */
    if (j->reach * leaf->scale[1] > 0.9) return false;
    j->line = (uint32_t)flow_leaf_cell_on(leaf, 1, leaf->across[j->place]);
    uint32_t in_line = leaf->starts[(size_t)(j->line + 1) * leaf->cells[0]] - j->place;
    j->count = in_step(list, places, in_line < left ? in_line : left);
    return j->count >= SHORTEST_STRETCH;
}

FLOW_AVX2_BMI2 static bool join_all(join *j, const flow_bound_query *search, const flow_bulk *call,
                                    const uint32_t *places, flow_declined *declined) {
    for (uint32_t next = 0; next < call->count; next += j->count) {
        if (!find_stretch(j, call->list + next, call->count - next, places) ||
            !asks_around_itself(j, search, call)) {
            decline(declined, call->list + next, j->count);
            continue;
        }
        bool level = !j->grid->varies[j->leaf->axes[2]];
        for (int rank = 0; rank < 3; rank++)
            j->axes[rank] = j->grid->axes[level ? j->leaf->axes[rank] : rank];
        if (!(level ? join_stretch(true, j) : join_stretch(false, j))) return false;
    }
    return true;
}

static bool has_the_form(const flow_bound_query *search, const flow_bulk *call) {
    const flow_batch_operand *in = call->in, except = in[FLOW_ASK_EXCEPT];
    const flow_index *index = search->index;
    double radius = flow_batch_operand_read(in[FLOW_ASK_RADIUS], 0).number;
    return (except.own || (!except.mask && !flow_batch_operand_read(except, 0).entity)) &&
           in[FLOW_ASK_CENTER].mask && in[FLOW_ASK_CENTER + 1].mask &&
           in[FLOW_ASK_CENTER + 2].mask && !in[FLOW_ASK_RADIUS].mask && radius >= 0 &&
           radius * radius < index->grid.span / 2 && radius * index->grid.patches->scale[1] < 0.9 &&
           (!search->test_count || search->tests[0].comparison == FLOW_EQUAL) &&
           index->sources.count == 1 && !index->mapped && index->grid.count <= PLACE_MASK / 2;
}

/* Whether the centers are the column of the members' positions. */
static bool centers_on_members(const flow_bound_query *search, const flow_bulk *call) {
    const flow_table *table = search->index->sources.items[0].table;
    uint32_t column = flow_column_of(table, search->subject.position);
    return column && table->prefab == call->context->prefab &&
           call->in[FLOW_ASK_CENTER].lanes == flow_cell(table, column, call->first);
}

bool flow_self_join(const flow_bound_query *search, const flow_bulk *call, flow_declined *declined,
                    flow_pairs *pairs, flow_pairs_fn flush, void *user) {
    const flow_worker *worker = call->context->worker;
    declined->count = 0;
    bool suits =
        flow_scene_of(call->context)->phase == FLOW_PHASE_EFFECT && has_the_form(search, call);
    if (!suits || !worker || !worker->gathered) {
        if (suits && centers_on_members(search, call))
            atomic_store_explicit(&search->index->joins_itself, true, memory_order_relaxed);
        decline(declined, call->list, call->count);
        return true;
    }
    double radius = flow_batch_operand_read(call->in[FLOW_ASK_RADIUS], 0).number;
    join j;
    j.grid = &search->index->grid;
    j.reach = flow_grid_reach(radius);
    j.limit = flow_ball_limit(radius);
    j.with_self = !call->in[FLOW_ASK_EXCEPT].own;
    j.pairs = pairs;
    j.flush = flush;
    j.user = user;
    return join_all(&j, search, call, flow_gathered_places(worker) + call->first, declined);
}

#else

bool flow_self_join(const flow_bound_query *search, const flow_bulk *call, flow_declined *declined,
                    flow_pairs *pairs, flow_pairs_fn flush, void *user) {
    (void)search, (void)pairs, (void)flush, (void)user;
    declined->count = 0;
    decline(declined, call->list, call->count);
    return true;
}

#endif
