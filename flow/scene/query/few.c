#include "scene/query/few.h"

#include "base/avx2.h"
#include "scene/core/stopwatch.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/queries.h"

#include <string.h>

static void decline_all(const flow_bulk *call, uint32_t first, flow_declined *declined) {
    declined->count = call->count - first;
    memcpy(declined->lanes, call->list + first, declined->count);
}

#ifdef FLOW_AVX2_INLINE

/* The first column of a table's positions, or 0 if the short cut cannot read them, four rows at a
 * time, or there are now too many rows in all. */
static inline uint32_t positions_of(const flow_bound_query *search, const flow_table *table,
                                    uint32_t *rows) {
    *rows += table->count;
    return *rows < FLOW_SMALLEST_GRID && ((table->count + 3) & ~3U) <= table->capacity
               ? flow_column_of(table, search->subject.position)
               : 0;
}

static inline bool passes(const flow_test *test, flow_value own, flow_value given) {
    if (flow_machine_type_of(test->type) == FLOW_KIND_N || test->comparison > FLOW_NOT_EQUAL)
        return flow_compares(flow_as_number(test->type, own), test->comparison,
                             flow_as_number(test->type, given));
    return (own.bits == flow_clean_bits(test->type, given)) == (test->comparison == FLOW_EQUAL);
}

/* ---- One asker ------------------------------------------------------------------------------- */

FLOW_AVX2_INLINE uint64_t rows_within(const double *squares, size_t rows, double limit) {
    uint64_t within = 0;
    for (size_t row = 0; row < rows; row += 4) {
        __m256d inside =
            _mm256_cmp_pd(_mm256_load_pd(squares + row), _mm256_set1_pd(limit), _CMP_LE_OQ);
        within |= (uint64_t)_mm256_movemask_pd(inside) << row;
    }
    return within;
}

/* Fills `squares`, with NaNs after the last row, and returns the least. */
FLOW_AVX2_INLINE double measure(const flow_table *table, uint32_t column, const flow_value *center,
                                double *squares) {
    static const int64_t nans[8] = {0, 0, 0, 0, -1, -1, -1, -1};
    const double *x = flow_column_cells(table, column), *y = flow_column_cells(table, column + 1),
                 *z = flow_column_cells(table, column + 2);
    __m256d cx = _mm256_set1_pd(center[0].number), cy = _mm256_set1_pd(center[1].number),
            cz = _mm256_set1_pd(center[2].number), least = _mm256_set1_pd(INFINITY);
    /* From the end, so that only the first turn has rows to leave out. */
    size_t row = (table->count - 1) & ~3U;
    __m256d beyond = _mm256_loadu_pd((const void *)(nans + 4 - (table->count - row)));
    for (;; row -= 4, beyond = _mm256_setzero_pd()) {
        __m256d dx = cx - _mm256_loadu_pd(x + row), dy = cy - _mm256_loadu_pd(y + row),
                dz = cz - _mm256_loadu_pd(z + row);
        __m256d square = _mm256_or_pd(dx * dx + dy * dy + dz * dz, beyond);
        _mm256_store_pd(squares + row, square);
        least = _mm256_min_pd(square, least);
        if (!row) break;
    }
    __m128d two = _mm_min_pd(_mm256_castpd256_pd128(least), _mm256_extractf128_pd(least, 1));
    return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
}

/* Those of the rows that are members, are not excepted, and pass the tests. */
FLOW_NOINLINE static uint64_t admit(const flow_bound_query *search, const flow_index_table *source,
                                    const flow_value *words, uint64_t rows) {
    uint64_t admitted = 0;
    for (; rows; rows &= rows - 1) {
        uint32_t row = (uint32_t)__builtin_ctzll(rows);
        bool admits = (flow_all_are_members(source) || flow_is_member(source, row)) &&
                      flow_row_entity(source->table, row) != words[FLOW_ASK_EXCEPT].entity;
        for (const flow_test *t = search->tests; t < search->tests + search->test_count; t++)
            admits &= passes(t, flow_peek(source->table, t->property, 0, row),
                             words[FLOW_ASK_TESTS + t->argument]);
        admitted |= (uint64_t)admits << row;
    }
    return admitted;
}

FLOW_AVX2_BMI2 static bool ask(const flow_scene *scene, const flow_bound_query *search,
                               flow_fold fold, flow_value *words) {
    const flow_index *index = search->index;
    double radius = words[FLOW_ASK_RADIUS].number, limit = flow_ball_limit(radius);
    _Alignas(32) double squares[FLOW_SMALLEST_GRID];
    flow_tally tally;
    uint32_t rows = 0, count = 0;
    flow_tally_start(&tally, FLOW_FOLD_NEAREST);
    if (!(radius >= 0)) return false;
    for (uint32_t place = 0; place < index->sources.count; place++) {
        const flow_index_table *source = &index->sources.items[place];
        const flow_table *table = source->table;
        if (!table->count) continue;
        uint32_t column = positions_of(search, table, &rows);
        if (!column) return false;
        double least = measure(table, column, words + FLOW_ASK_CENTER, squares);
        if (least > limit) continue;
        /* Mostly the nearest row will do, and no other need be looked at. */
        bool nearest = fold == FLOW_FOLD_NEAREST;
        uint64_t found = rows_within(squares, table->count, nearest ? least : limit);
        if (search->test_count || words[FLOW_ASK_EXCEPT].entity || !flow_all_are_members(source)) {
            found = admit(search, source, words, found);
            if (nearest && !found)
                found = admit(search, source, words, rows_within(squares, table->count, limit));
        }
        count += (uint32_t)__builtin_popcountll(found);
        for (const flow_entity *entities = flow_column_cells(table, FLOW_COLUMN_ENTITY);
             nearest && found; found &= found - 1)
            flow_tally_rival(scene, &tally, entities[__builtin_ctzll(found)],
                             squares[__builtin_ctzll(found)]);
    }
    flow_put_folded(words,
                    (flow_folded){tally.count ? 1 : (int32_t)count, tally.entity, {tally.best}});
    return true;
}

static inline bool suits(const flow_scene *scene, const flow_bound_query *search) {
    return scene->avx2 && search->shape == FLOW_BALL && search->index && search->index->linked;
}

bool flow_few_ask(const flow_scene *scene, const flow_bound_query *search, flow_fold fold,
                  flow_value *words) {
    return (fold == FLOW_FOLD_COUNT || fold == FLOW_FOLD_NEAREST) && suits(scene, search) &&
           ask(scene, search, fold, words);
}

/* ---- A block of askers ----------------------------------------------------------------------- */

typedef struct member {
    flow_entity entity;
    uint64_t number;
    flow_slot slot;
    double at[3];
    flow_value tested[FLOW_MAX_TESTS];
} member;

/* Lists the members that pass the tests which are the same for every asker, by spawn number.
 * Returns how many there are, or UINT32_MAX to decline. */
static uint32_t list_members(const flow_bound_query *search, const flow_bulk *call,
                             member *members) {
    uint32_t rows = 0, count = 0;
    for (uint32_t i = 0; i < search->index->sources.count; i++) {
        const flow_index_table *source = &search->index->sources.items[i];
        const flow_table *table = source->table;
        uint32_t column = positions_of(search, table, &rows);
        if (table->count && !column) return UINT32_MAX;
        for (uint32_t row = 0; row < table->count; row++) {
            member m = {.entity = flow_row_entity(table, row),
                        .number = flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits,
                        .slot = {row, (uint16_t)table->prefab, 0}};
            for (uint32_t axis = 0; axis < 3; axis++)
                m.at[axis] = flow_cell_load(table, column + axis, row).number;
            bool wanted = flow_is_member(source, row);
            for (uint32_t k = 0; k < search->test_count; k++) {
                const flow_test *test = &search->tests[k];
                flow_batch_operand given = call->in[FLOW_ASK_TESTS + test->argument];
                m.tested[k] = flow_peek(table, test->property, 0, row);
                wanted &=
                    given.mask || passes(test, m.tested[k], flow_batch_operand_read(given, 0));
            }
            if (!wanted) continue;
            uint32_t at = count++;
            for (; at && members[at - 1].number > m.number; at--) members[at] = members[at - 1];
            members[at] = m;
        }
    }
    return count;
}

static uint32_t list_to_scan(const flow_context *context, uint32_t query, flow_scanned *list) {
    const flow_bound_query *search = flow_search_of(context, query);
    const flow_scene *scene = flow_scene_of(context);
    if (!flow_few_is_open(search) || !suits(scene, search) || !(list->limit >= 0) ||
        scene->auditing)
        return UINT32_MAX;
    member members[FLOW_SMALLEST_GRID];
    uint32_t count = list_members(search, NULL, members);
    if (count > FLOW_MOST_SCANNED) return UINT32_MAX;
    list->limit = flow_ball_limit(list->limit);
    for (uint32_t i = 0; i < count; i++) {
        memcpy(list->members[i].at, members[i].at, sizeof members[i].at);
        list->members[i].entity = members[i].entity;
    }
    return count;
}

uint32_t flow_few_list(const flow_context *context, uint32_t query, flow_scanned *list) {
    const flow_stopwatch *stopwatch = flow_scene_of(context)->stopwatch;
    uint32_t count = list_to_scan(context, query, list);
    return !stopwatch || stopwatch->allows_scan(context, query, count) ? count : UINT32_MAX;
}

/* By lane. */
typedef struct askers {
    size_t size;
    const double *center[3];
    const flow_entity *except;               /* NULL if nobody is left out */
    const flow_value *given[FLOW_MAX_TESTS]; /* numbers or words; NULL if the same for all */
    flow_value spread[4 + FLOW_MAX_TESTS][FLOW_BLOCK];
    double bound[FLOW_BLOCK];    /* what a member's square must be below */
    uint64_t answer[FLOW_BLOCK]; /* a count, or 1 + the nearest member, or 0 */
    uint64_t allowed[FLOW_BLOCK];
} askers;

/* As a word for each lane, with ints and bools as numbers. */
FLOW_AVX2_INLINE const void *lanes_of(flow_batch_operand operand, size_t size, flow_value *room) {
    if (!operand.mask)
        for (size_t i = 0; i < size; i++) room[i] = flow_batch_operand_read(operand, 0);
    else if (operand.kind == FLOW_KIND_I)
        for (size_t i = 0; i < size; i++) room[i].number = ((const flow_lane_I *)operand.lanes)[i];
    else if (operand.kind == FLOW_KIND_B)
        for (size_t i = 0; i < size; i++)
            room[i].number = ((const flow_lane_B *)operand.lanes)[i] < 0;
    else
        return operand.lanes;
    return room;
}

FLOW_AVX2_INLINE void apply_test(const flow_test *test, flow_value own, const flow_value *given,
                                 uint64_t *restrict allowed, size_t size) {
    flow_comparison c = test->comparison;
    uint64_t unequal = c == FLOW_NOT_EQUAL, if_less = c == FLOW_LESS || c == FLOW_AT_MOST,
             if_greater = c >= FLOW_GREATER, if_equal = c != FLOW_LESS && c != FLOW_GREATER;
    if (flow_machine_type_of(test->type) == FLOW_KIND_W) {
        for (size_t i = 0; i < size; i++) allowed[i] &= (own.bits == given[i].bits) ^ unequal;
        return;
    }
    double a = test->type == FLOW_BOOL ? flow_read_B(own) : flow_as_number(test->type, own);
    for (size_t i = 0; i < size; i++) {
        double b = given[i].number;
        allowed[i] &=
            (((a < b) & if_less) | ((a == b) & if_equal) | ((a > b) & if_greater)) ^ unequal;
    }
}

/* Sets `allowed` for the member, unless it returns false because everyone may have it. */
FLOW_AVX2_INLINE bool allow(const flow_bound_query *search, askers *a, const member *m) {
    bool limited = a->except;
    for (uint32_t k = 0; k < search->test_count; k++) limited |= a->given[k] != NULL;
    if (!limited) return false;
    const flow_entity *except = a->except, entity = m->entity;
    for (size_t i = 0, size = a->size; i < size; i++)
        a->allowed[i] = !except || except[i] != entity;
    for (uint32_t k = 0; k < search->test_count; k++)
        if (a->given[k])
            apply_test(&search->tests[k], m->tested[k], a->given[k], a->allowed, a->size);
    return true;
}

/* Members come by spawn number, so the first of equals stays. */
FLOW_AVX2_INLINE void visit(bool nearest, bool limited, askers *restrict a, const member *m,
                            uint64_t number) {
    const double *x = a->center[0], *y = a->center[1], *z = a->center[2];
    const double mx = m->at[0], my = m->at[1], mz = m->at[2];
#pragma GCC unroll 2
    for (size_t i = 0, size = a->size; i < size; i++) {
        double dx = mx - x[i], dy = my - y[i], dz = mz - z[i], square = dx * dx + dy * dy + dz * dz;
        square = limited && !a->allowed[i] ? INFINITY : square;
        uint64_t inside = -(uint64_t)(square < a->bound[i]);
        a->answer[i] =
            nearest ? (a->answer[i] & ~inside) | (number & inside) : a->answer[i] - inside;
        if (nearest) a->bound[i] = flow_min_n(a->bound[i], square);
    }
}

FLOW_AVX2_INLINE void set_up(const flow_bound_query *search, const flow_bulk *call, askers *a) {
    size_t size = a->size = call->size;
    const flow_batch_operand *in = call->in, except = in[FLOW_ASK_EXCEPT];
    for (size_t axis = 0; axis < 3; axis++)
        a->center[axis] = lanes_of(in[FLOW_ASK_CENTER + axis], size, a->spread[axis]);
    a->except = except.mask || flow_batch_operand_read(except, 0).entity
                    ? lanes_of(except, size, a->spread[3])
                    : NULL;
    for (uint32_t k = 0; k < search->test_count; k++) {
        flow_batch_operand given = in[FLOW_ASK_TESTS + search->tests[k].argument];
        a->given[k] = given.mask ? lanes_of(given, size, a->spread[4 + k]) : NULL;
    }
    const double *radius = in[FLOW_ASK_RADIUS].lanes;
    size_t radii = in[FLOW_ASK_RADIUS].mask ? size : 1;
    for (size_t i = 0; i < radii; i++) {
        double limit = flow_ball_limit(radius[i]);
        double above = flow_word_W(flow_word_N(limit).bits + (limit < INFINITY)).number;
        a->bound[i] = radius[i] >= 0 ? above : 0;
    }
    const double first = a->bound[0];
    for (size_t i = radii; i < size; i++) a->bound[i] = first;
    for (size_t i = 0; i < size; i++) a->answer[i] = 0;
}

/* A ball with no bound also holds what is infinitely far, which only a single call looks at. */
FLOW_AVX2_INLINE void answer(bool nearest, const flow_bulk *call, uint32_t first, const askers *a,
                             const member *members, flow_declined *declined) {
    uint8_t lanes[FLOW_BLOCK];
    size_t count = 0, left = 0;
    flow_found *restrict found = call->nearest;
    for (size_t i = first, end = call->count; i < end; i++) {
        size_t lane = lanes[count] = declined->lanes[left] = call->list[i];
        bool boundless = a->bound[lane] == INFINITY;
        left += boundless;
        count += !boundless;
    }
    declined->count = (uint32_t)left;
    for (size_t i = 0; nearest && i < count; i++) {
        size_t lane = lanes[i];
        const member *m = &members[a->answer[lane]];
        found->entities[lane] = m->entity;
        found->slots[lane] = m->slot;
        for (size_t axis = 0; axis < 3; axis++) found->positions[axis][lane] = m->at[axis];
    }
    for (size_t result = 0; result < FLOW_ANSWER_WORDS; result++) {
        const flow_batch_operand out = call->out[result];
        if (!out.lanes || (nearest && result == FLOW_ANSWER_ENTITY)) continue;
        for (size_t i = 0; i < count; i++) {
            size_t lane = lanes[i];
            uint64_t any = a->answer[lane] != 0, word = 0;
            if (result == FLOW_ANSWER_COUNT) word = nearest ? any : a->answer[lane];
            if (result == FLOW_ANSWER_VALUE && nearest)
                word = flow_word_N(a->bound[lane]).bits & -any;
            flow_batch_operand_write(out, lane, flow_word_W(word));
        }
    }
}

FLOW_AVX2_INLINE void ask_all(bool nearest, const flow_bound_query *search, const flow_bulk *call,
                              uint32_t first, const member *members, uint32_t count,
                              flow_declined *declined) {
    askers a;
    set_up(search, call, &a);
    for (uint32_t i = 1; i <= count; i++) {
        if (allow(search, &a, &members[i]))
            visit(nearest, true, &a, &members[i], i);
        else
            visit(nearest, false, &a, &members[i], i);
    }
    answer(nearest, call, first, &a, members, declined);
}

FLOW_AVX2_BMI2 static void ask_batch(const flow_bound_query *search, const flow_bulk *call,
                                     uint32_t first, flow_declined *declined) {
    member members[1 + FLOW_SMALLEST_GRID];
    members[0] = (member){0};
    uint32_t count = list_members(search, call, members + 1);
    if (count == UINT32_MAX)
        decline_all(call, first, declined);
    else if (search->fold == FLOW_FOLD_NEAREST)
        ask_all(true, search, call, first, members, count, declined);
    else
        ask_all(false, search, call, first, members, count, declined);
}

/* Every lane of the block is worked out, which does not pay if few ask. */
void flow_few_ask_batch(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                        flow_declined *declined) {
    if (suits(flow_scene_of(call->context), search) && call->count - first >= call->size / 3)
        ask_batch(search, call, first, declined);
    else
        decline_all(call, first, declined);
}

#else

uint32_t flow_few_list(const flow_context *context, uint32_t query, flow_scanned *list) {
    (void)context, (void)query, (void)list;
    return UINT32_MAX;
}

bool flow_few_ask(const flow_scene *scene, const flow_bound_query *search, flow_fold fold,
                  flow_value *words) {
    (void)scene, (void)search, (void)fold, (void)words;
    return false;
}

void flow_few_ask_batch(const flow_bound_query *search, const flow_bulk *call, uint32_t first,
                        flow_declined *declined) {
    (void)search;
    decline_all(call, first, declined);
}

#endif
