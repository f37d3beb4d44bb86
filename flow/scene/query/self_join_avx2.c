#include "scene/query/self_join_avx2.h"

#include "base/avx2.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/close_pairs_avx2.h"

#include <string.h>

static void decline(flow_declined *declined, const uint8_t *lanes, uint32_t count) {
    memcpy(declined->lanes + declined->count, lanes, count);
    declined->count += count;
}

#ifdef FLOW_AVX2_INLINE

enum { SHORTEST_STRETCH = 8 };

typedef struct join {
    const flow_grid *grid;
    bool with_self, mirrors;
    flow_pairs *pairs;
    flow_pairs_fn flush;
    void *user;
    flow_stretch stretch; /* in hand, whose askers begin at this lane */
    uint32_t lane;
    flow_close_pairs found;
} join;

/* ---- Handing pairs out ----------------------------------------------------------------------- */

/* If the grid is level, only the leaf's own two axes are gathered. */
FLOW_AVX2_INLINE void copy_pairs(bool level, const join *j, const uint32_t *askers,
                                 const uint32_t *members, size_t count) {
    flow_pairs *restrict pairs = j->pairs;
    const flow_spot *spots = j->grid->spots;
    const double *axes[3];
    double *positions[3];
    size_t first = pairs->count;
    flow_entity *entities = pairs->members.entities + first;
    flow_slot *slots = pairs->members.slots + first;
    for (int rank = 0; rank < 3; rank++) {
        axes[rank] = j->grid->axes[j->stretch.leaf->axes[rank]];
        positions[rank] = pairs->members.positions[j->stretch.leaf->axes[rank]] + first;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        size_t place = members[i];
        __m128d spot = _mm_loadu_pd((const void *)&spots[place]);
        _mm_storel_pi((void *)(entities + i), (__m128)spot);
        _mm_storeh_pi((void *)(slots + i), (__m128)spot);
        for (int rank = 0; rank < 3 - level; rank++) positions[rank][i] = axes[rank][place];
    }
    const uint32_t offset = j->stretch.places.first - j->lane;
    for (size_t i = 0; i < count; i++) pairs->owners[first + i] = (uint8_t)(askers[i] - offset);
    const double third = axes[2][0];
    for (size_t i = 0; level && i < count; i++) positions[2][i] = third;
    pairs->count += (uint32_t)count;
}

FLOW_AVX2_BMI2 static bool hand_out(const join *j, const uint32_t *askers, const uint32_t *members,
                                    size_t count) {
    for (size_t done = 0, some; done < count; done += some) {
        some = FLOW_BLOCK - j->pairs->count;
        some = some < count - done ? some : count - done;
        if (j->grid->varies[j->stretch.leaf->axes[2]])
            copy_pairs(false, j, askers + done, members + done, some);
        else
            copy_pairs(true, j, askers + done, members + done, some);
        if (j->pairs->count == FLOW_BLOCK && !j->flush(j->user)) return false;
    }
    return true;
}

/* Hands each pair out from the other side too, if its member is one of the stretch's askers. */
FLOW_AVX2_BMI2 static bool take(const flow_close_pairs *found) {
    const join *j = found->user;
    if (!hand_out(j, found->firsts, found->seconds, found->count)) return false;
    const __m256i before = _mm256_set1_epi32((int)j->stretch.places.first - 1);
    const __m256i end = _mm256_set1_epi32((int)j->stretch.places.end);
    uint32_t askers[FLOW_MOST_CLOSE_PAIRS + 8], members[FLOW_MOST_CLOSE_PAIRS + 8];
    size_t count = 0;
    for (size_t i = 0, all = j->mirrors ? found->count : 0; i < all; i += 8) {
        __m256i first = _mm256_loadu_si256((const void *)(found->firsts + i));
        __m256i second = _mm256_loadu_si256((const void *)(found->seconds + i));
        __m256i within = _mm256_cmpgt_epi32(second, before) & _mm256_cmpgt_epi32(end, second);
        unsigned asks = _bzhi_u32((unsigned)_mm256_movemask_ps((__m256)within),
                                  all - i < 8 ? (unsigned)(all - i) : 8);
        __m256i order = flow_set_bits(asks);
        _mm256_storeu_si256((void *)(askers + count), _mm256_permutevar8x32_epi32(second, order));
        _mm256_storeu_si256((void *)(members + count), _mm256_permutevar8x32_epi32(first, order));
        count += (size_t)__builtin_popcount(asks);
    }
    return hand_out(j, askers, members, count);
}

static bool join_stretch(join *j) {
    j->mirrors = true;
    if (!flow_add_close_pairs(&j->found, &j->stretch, true) || !flow_flush_close_pairs(&j->found))
        return false;
    j->mirrors = false;
    return !j->with_self ||
           (flow_add_own_pairs(&j->found, j->stretch.places) && flow_flush_close_pairs(&j->found));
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
    const uint32_t place = j->stretch.places.first, count = j->stretch.places.end - place;
    bool same_arrays = true, differs = false;
    for (int axis = 0; axis < 3; axis++) {
        const double *center = (const double *)call->in[FLOW_ASK_CENTER + axis].lanes + j->lane;
        const double *points = j->grid->axes[axis] + place;
        same_arrays &= center == points;
        if (center != points && memcmp(center, points, count * sizeof *points) != 0) return false;
    }
    const flow_entity *except = call->in[FLOW_ASK_EXCEPT].lanes;
    for (uint32_t i = 0; !same_arrays && !j->with_self && i < count; i++)
        differs |= except[j->lane + i] != j->grid->spots[place + i].entity;
    uint64_t key = search->index->keys[j->stretch.leaf - j->grid->patches];
    for (uint32_t i = 0; search->test_count && i < count; i++)
        differs |= flow_batch_operand_read(call->in[FLOW_ASK_TESTS], j->lane + i).bits != key;
    return !differs;
}

FLOW_AVX2_BMI2 static bool join_all(join *j, const flow_bound_query *search, const flow_bulk *call,
                                    const uint32_t *places, flow_declined *declined) {
    for (uint32_t next = 0, count; next < call->count; next += count) {
        const uint8_t *list = call->list + next;
        uint32_t place = places[j->lane = *list];
        if (place >= j->grid->count) { /* the rows are in another grid's order */
            decline(declined, list, call->count - next);
            break;
        }
        j->stretch = flow_first_stretch(j->grid, (flow_run){place, place + call->count - next});
        count = in_step(list, places, j->stretch.places.end - place);
        j->stretch.places.end = place + count;
        if (count < SHORTEST_STRETCH || !asks_around_itself(j, search, call))
            decline(declined, list, count);
        else if (!join_stretch(j))
            return false;
    }
    return true;
}

static bool has_the_form(const flow_bound_query *search, const flow_bulk *call) {
    const flow_batch_operand *in = call->in, except = in[FLOW_ASK_EXCEPT];
    const flow_index *index = search->index;
    double radius = flow_batch_operand_read(in[FLOW_ASK_RADIUS], 0).number;
    return (except.own || (!except.mask && !flow_batch_operand_read(except, 0).entity)) &&
           in[FLOW_ASK_CENTER].mask && in[FLOW_ASK_CENTER + 1].mask &&
           in[FLOW_ASK_CENTER + 2].mask && !in[FLOW_ASK_RADIUS].mask &&
           radius * radius < index->grid.span / 2 && radius * index->grid.patches->scale[1] < 0.9 &&
           (!search->test_count || search->tests[0].comparison == FLOW_EQUAL) &&
           index->sources.count == 1 && !index->mapped &&
           flow_close_pairs_suit(&index->grid, radius);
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
    flow_close_pairs_start(&j.found, j.grid, flow_ball_limit(radius), take, &j);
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
