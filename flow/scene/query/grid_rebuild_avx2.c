/* Sorting a simple grid again, as an army's is in every update. It keeps the groups and the
 * fineness that the last full sort chose, reads the tables' columns in vector loops, and shares
 * every step among threads. It gives up if the points no longer suit that choice. */
#include "base/avx2.h"
#include "scene/query/spatial_index.h"
#include "scene/threads/workers.h"

#include <string.h>

#ifdef FLOW_AVX2_INLINE

enum {
    MOST_PARTS = 4,         /* their counts must fit in the grid's `points` */
    SMALLEST_SHARED = 2048, /* rows */
    STRETCH = 512,          /* rows that stay in the nearest cache while each group has its turn */
    NO_GROUP = FLOW_MAX_GROUPS
};

/* What one thread finds in its rows. */
typedef struct part {
    double low[FLOW_MAX_GROUPS][3], high[FLOW_MAX_GROUPS][3];
    uint32_t sizes[FLOW_MAX_GROUPS], members;
    bool varies[3];              /* some coordinate has other bits than the first row's */
    bool strays;                 /* some point fits no cell */
    uint32_t sliced[MOST_PARTS]; /* its points in each slice of the cells */
    uint64_t squares;            /* of the sizes of the cells in its own slice */
    uint32_t *counts;            /* [cell]: its points there, and later the place of the next */
} part;

typedef struct resort {
    flow_index *index;
    flow_grid *grid;
    double first[3];
    uint32_t first_cells[FLOW_MAX_GROUPS];
    part parts[MOST_PARTS];
} resort;

/* Some rows of one table. */
typedef struct stretch {
    const flow_index_table *source;
    size_t first, count;
    const double *axes[3];
    uint32_t *groups, *cells;
} stretch;

typedef void (*stretch_fn)(const resort *r, part *p, const stretch *s);

static void each_stretch(resort *r, uint32_t number, uint32_t parts, stretch_fn visit) {
    const flow_index *index = r->index;
    for (uint32_t i = 0, before = 0; i < index->sources.count; i++) {
        stretch s = {.source = &index->sources.items[i]};
        const flow_table *table = s.source->table;
        uint32_t position = flow_column_of(table, index->subject.position);
        flow_run rows = flow_part_of(table->count, number, parts);
        for (s.first = rows.first; s.first < rows.end; s.first += s.count) {
            s.count = rows.end - s.first < STRETCH ? rows.end - s.first : STRETCH;
            for (int axis = 0; axis < 3; axis++)
                s.axes[axis] =
                    (const double *)flow_column_cells(table, position + (uint32_t)axis) + s.first;
            s.groups = r->grid->order + before + s.first;
            s.cells = r->grid->cells + before + s.first;
            visit(r, &r->parts[number], &s);
        }
        before += table->count;
    }
}

/* ---- Groups and bounds ----------------------------------------------------------------------- */

#define MATCH(type)                                                                                \
    for (size_t i = 0; i < count; i++)                                                             \
    groups[i] = ((const type *)cells)[s->first + i] == (type)key ? group : groups[i]

FLOW_AVX2_INLINE void find_groups(const flow_index *index, part *p, const stretch *s) {
    const flow_table *table = s->source->table;
    uint32_t column = flow_column_of(table, index->subject.key), size = table->columns[column].size;
    const void *cells = flow_column_cells(table, column);
    uint32_t *restrict groups = s->groups;
    size_t count = s->count;
    for (size_t i = 0; i < count; i++) groups[i] = index->grouped ? NO_GROUP : 0;
    for (uint32_t group = 0; index->grouped && group < index->grid.group_count; group++) {
        uint64_t key = index->keys[group];
        if (size == 8) MATCH(uint64_t);
        if (size == 4) MATCH(uint32_t);
        if (size == 1) MATCH(uint8_t);
    }
    p->members += (uint32_t)count;
    if (flow_all_are_members(s->source)) return;
    for (size_t i = 0; i < count; i++) {
        if (flow_is_member(s->source, (uint32_t)(s->first + i))) continue;
        groups[i] = NO_GROUP;
        p->members--;
    }
}

FLOW_AVX2_INLINE void bound(const stretch *s, uint32_t group, int axis, double *low, double *high) {
    const double *at = s->axes[axis];
    __m256d lows = _mm256_set1_pd(*low), highs = _mm256_set1_pd(*high);
    size_t i = 0;
    for (; i + 4 <= s->count; i += 4) {
        __m128i same = _mm_cmpeq_epi32(_mm_loadu_si128((const void *)(s->groups + i)),
                                       _mm_set1_epi32((int)group));
        /* Another group's point becomes a NaN, which these two pass over. */
        __m256d others = _mm256_castsi256_pd(_mm256_cvtepi32_epi64(~same));
        __m256d four = _mm256_or_pd(_mm256_loadu_pd(at + i), others);
        lows = _mm256_min_pd(four, lows);
        highs = _mm256_max_pd(four, highs);
    }
    for (int k = 0; k < 4; k++) {
        *low = flow_min_n(*low, lows[k]);
        *high = flow_max_n(*high, highs[k]);
    }
    for (; i < s->count; i++) {
        if (s->groups[i] != group) continue;
        *low = flow_min_n(*low, at[i]);
        *high = flow_max_n(*high, at[i]);
    }
}

FLOW_AVX2_BMI2 static void survey_stretch(const resort *r, part *p, const stretch *s) {
    const double *x = s->axes[0], *y = s->axes[1], *z = s->axes[2];
    size_t count = s->count;
    uint64_t strays = 0, varies[3] = {0};
    find_groups(r->index, p, s);
    for (size_t i = 0; i < count; i++) {
        strays |= !flow_grid_holds((const double[3]){x[i], y[i], z[i]});
        varies[0] |= flow_word_N(x[i]).bits ^ flow_word_N(r->first[0]).bits;
        varies[1] |= flow_word_N(y[i]).bits ^ flow_word_N(r->first[1]).bits;
        varies[2] |= flow_word_N(z[i]).bits ^ flow_word_N(r->first[2]).bits;
    }
    p->strays |= strays != 0;
    for (uint32_t group = 0; group < r->grid->group_count; group++) {
        uint32_t size = 0;
        for (size_t i = 0; i < count; i++) size += s->groups[i] == group;
        p->sizes[group] += size;
        for (int axis = 0; size && axis < 3; axis++) {
            double *low = &p->low[group][axis], *high = &p->high[group][axis];
            p->varies[axis] |= varies[axis] != 0;
            if (varies[axis]) {
                bound(s, group, axis, low, high);
            } else {
                *low = flow_min_n(*low, r->first[axis]);
                *high = flow_max_n(*high, r->first[axis]);
            }
        }
    }
}

static void survey(void *work, uint32_t number, uint32_t parts) {
    resort *r = work;
    part *p = &r->parts[number];
    *p = (part){0};
    for (size_t group = 0; group < FLOW_MAX_GROUPS; group++)
        for (size_t axis = 0; axis < 3; axis++)
            p->high[group][axis] = -(p->low[group][axis] = INFINITY);
    each_stretch(r, number, parts, survey_stretch);
}

/* Joins what the parts found, and cuts each group into cells. */
static bool rule_groups(resort *r, uint32_t parts) {
    flow_grid *grid = r->grid;
    uint32_t members = 0;
    flow_grid_begin(grid, grid->group_count);
    memset(grid->varies, 0, sizeof grid->varies);
    for (const part *p = r->parts; p < r->parts + parts; p++) {
        if (p->strays) return false;
        members += p->members;
        for (size_t axis = 0; axis < 3; axis++) grid->varies[axis] |= p->varies[axis];
    }
    for (uint32_t group = 0; group < grid->group_count; group++) {
        flow_patch *leaf = &grid->patches[group];
        uint32_t size = 0;
        for (size_t axis = 0; axis < 3; axis++) leaf->high[axis] = -(leaf->low[axis] = INFINITY);
        for (const part *p = r->parts; p < r->parts + parts; p++) {
            size += p->sizes[group];
            for (size_t axis = 0; axis < 3; axis++) {
                leaf->low[axis] = flow_min_n(leaf->low[axis], p->low[group][axis]);
                leaf->high[axis] = flow_max_n(leaf->high[axis], p->high[group][axis]);
            }
        }
        if (!size) return false;
        r->first_cells[group] = grid->cell_count;
        flow_grid_rule_again(grid, leaf, size);
        if (leaf->cells[2] > 1) return false;
    }
    grid->count = grid->sorted;
    return members == grid->count;
}

/* ---- A counting sort ------------------------------------------------------------------------- */

static flow_run slice_of(const flow_grid *grid, uint32_t number, uint32_t parts) {
    return flow_part_of(grid->cell_count, number, parts);
}

/* What is no member goes to one more cell. */
FLOW_AVX2_BMI2 static void count_stretch(const resort *r, part *p, const stretch *s) {
    uint32_t *restrict cells = s->cells, *restrict counts = p->counts;
    const uint32_t *groups = s->groups;
    size_t count = s->count;
    for (size_t i = 0, nowhere = r->grid->cell_count; i < count; i++) cells[i] = (uint32_t)nowhere;
    for (uint32_t group = 0; group < r->grid->group_count; group++) {
        const flow_patch leaf = r->grid->patches[group];
        const double *along = s->axes[leaf.axes[0]], *across = s->axes[leaf.axes[1]];
        const uint32_t first = r->first_cells[group];
        for (size_t i = 0; i < count; i++) {
            uint32_t cell = first + (uint32_t)flow_leaf_cell(&leaf, along[i], across[i]);
            cells[i] = groups[i] == group ? cell : cells[i];
        }
    }
    for (size_t i = 0; i < count; i++) counts[cells[i]]++;
}

FLOW_AVX2_BMI2 static void count_points(void *work, uint32_t number, uint32_t parts) {
    resort *r = work;
    part *p = &r->parts[number];
    size_t room = (size_t)r->grid->cell_count + 1;
    uint32_t *counts = p->counts = (uint32_t *)(void *)r->grid->points + number * room;
    memset(counts, 0, room * sizeof *counts);
    each_stretch(r, number, parts, count_stretch);
    for (uint32_t slice = 0; slice + 1 < parts; slice++) {
        flow_run cells = slice_of(r->grid, slice, parts);
        uint32_t total = 0;
        for (size_t cell = cells.first; cell < cells.end; cell++) total += counts[cell];
        p->sliced[slice] = total;
    }
}

FLOW_AVX2_INLINE void find_starts_of(resort *r, uint32_t slice, uint32_t parts) {
    uint32_t next = 0, *restrict starts = r->grid->starts, *counts[MOST_PARTS];
    uint64_t squares = 0;
    flow_run cells = slice_of(r->grid, slice, parts);
    for (uint32_t k = 0; k < parts; k++) {
        counts[k] = r->parts[k].counts;
        for (uint32_t before = 0; before < slice; before++) next += r->parts[k].sliced[before];
    }
    for (size_t cell = cells.first; cell < cells.end; cell++) {
        uint32_t start = starts[cell] = next;
        for (uint32_t k = 0; k < parts; k++) {
            uint32_t size = counts[k][cell];
            counts[k][cell] = next;
            next += size;
        }
        squares += (uint64_t)(next - start) * (next - start);
    }
    r->parts[slice].squares = squares;
}

FLOW_AVX2_BMI2 static void find_starts(void *work, uint32_t slice, uint32_t parts) {
    if (parts == 1)
        find_starts_of(work, 0, 1);
    else if (parts == 2)
        find_starts_of(work, slice, 2);
    else
        find_starts_of(work, slice, parts);
}

/* Stores that miss the cache wait for each other, so their lines are asked for some rows ahead. The
 * axes that vary come first, and there are `moving` of them. */
FLOW_AVX2_INLINE void place_rows(size_t moving, bool all, const resort *r, part *p,
                                 const stretch *s) {
    enum { AHEAD = 16 };
    const flow_table *table = s->source->table;
    const flow_entity *entities =
        (const flow_entity *)flow_column_cells(table, FLOW_COLUMN_ENTITY) + s->first;
    const uint32_t *cells = s->cells, nowhere = r->grid->cell_count;
    uint32_t places[STRETCH + AHEAD], *restrict next = p->counts;
    flow_spot *restrict spots = r->grid->spots, made[STRETCH];
    size_t count = s->count;
    double *sorted[3];
    const double *at[3];
    for (size_t axis = 0, varying = 0, others = 3; axis < 3; axis++) {
        size_t rank = r->grid->varies[axis] ? varying++ : --others;
        sorted[rank] = r->grid->axes[axis];
        at[rank] = s->axes[axis];
    }
    _Static_assert(offsetof(flow_spot, row) == 8 && offsetof(flow_spot, group) == 14,
                   "a spot's second word");
    uint64_t tail = (uint64_t)table->prefab << 32 | s->first;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[2] = {entities[i], (tail + i) | (uint64_t)s->groups[i] << 48};
        memcpy(&made[i].entity, &words[0], 8);
        memcpy((char *)&made[i] + 8, &words[1], 8);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) places[i] = next[cells[i]]++;
    memset(places + count, 0, AHEAD * sizeof *places);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        size_t place = places[i], later = places[i + AHEAD];
        FLOW_PREFETCH(&spots[later]);
        for (size_t rank = 0; rank < moving; rank++) FLOW_PREFETCH(&sorted[rank][later]);
        if (!all && cells[i] == nowhere) continue;
        spots[place] = made[i];
        for (size_t rank = 0; rank < moving; rank++) sorted[rank][place] = at[rank][i];
    }
}

FLOW_AVX2_BMI2 static void place_stretch(const resort *r, part *p, const stretch *s) {
    const bool *varies = r->grid->varies;
    if (varies[0] + varies[1] + varies[2] == 2 && flow_all_are_members(s->source))
        place_rows(2, true, r, p, s);
    else
        place_rows((size_t)varies[0] + varies[1] + varies[2], false, r, p, s);
}

FLOW_AVX2_BMI2 static void place_points(void *work, uint32_t number, uint32_t parts) {
    resort *r = work;
    flow_run places = flow_part_of(r->grid->count, number, parts);
    for (int axis = 0; axis < 3; axis++) {
        double *sorted = r->grid->axes[axis], all = r->first[axis];
        if (r->grid->varies[axis]) continue;
        for (size_t place = places.first; place < places.end; place++) sorted[place] = all;
    }
    each_stretch(r, number, parts, place_stretch);
}

FLOW_AVX2_BMI2 void flow_grid_roughen(flow_grid *grid, flow_run places) {
    const flow_grid g = *grid;
    for (int axis = 0; axis < 3; axis++) {
        float *rough = g.rough[axis];
        for (size_t place = places.first; place < places.end; place++)
            rough[place] = g.extents[axis] > 0 ? flow_grid_rough(&g, axis, g.axes[axis][place]) : 0;
    }
}

static void roughen(void *work, uint32_t number, uint32_t parts) {
    flow_grid *grid = work;
    flow_grid_roughen(grid, flow_part_of(grid->count, number, parts));
}

/* False if a table lacks the position or the key, or there are no rows. */
static bool read_first(resort *r) {
    const flow_index *index = r->index;
    bool any = false;
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_table *table = index->sources.items[i].table;
        if (!flow_column_of(table, index->subject.position) ||
            (index->grouped && !flow_column_of(table, index->subject.key)))
            return false;
        for (uint32_t axis = 0; table->count && axis < 3; axis++)
            r->first[axis] = flow_peek(table, index->subject.position, axis, 0).number;
        any |= table->count != 0;
    }
    return any;
}

bool flow_index_rebuild(flow_scene *scene, flow_index *index, uint32_t threads) {
    resort r = {.index = index, .grid = &index->grid};
    if (!scene->avx2 || !read_first(&r)) return false;
    uint32_t parts = flow_index_rows(index) < SMALLEST_SHARED ? 1
                     : threads < MOST_PARTS                   ? threads
                                                              : MOST_PARTS;
    flow_threads_divide(scene, parts, survey, &r);
    if (!rule_groups(&r, parts)) return false;
    flow_threads_divide(scene, parts, count_points, &r);
    flow_threads_divide(scene, parts, find_starts, &r);
    uint64_t squares = 0;
    for (uint32_t k = 0; k < parts; k++) squares += r.parts[k].squares;
    double crowding = (double)squares / r.grid->count;
    if (crowding > 2 * r.grid->crowding || 2 * crowding < r.grid->crowding) return false;
    flow_threads_divide(scene, parts, place_points, &r);
    flow_grid_measure(r.grid);
    flow_threads_divide(scene, parts, roughen, r.grid);
    return true;
}

#else

void flow_grid_roughen(flow_grid *grid, flow_run places) { (void)grid, (void)places; }

bool flow_index_rebuild(flow_scene *scene, flow_index *index, uint32_t threads) {
    (void)scene, (void)index, (void)threads;
    return false;
}

#endif
