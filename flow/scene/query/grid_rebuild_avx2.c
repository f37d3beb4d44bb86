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
    NO_GROUP = FLOW_MAX_GROUPS,
    MOST_SOURCES = 64, /* a row is known by its number times this, plus its table's place */
    MOST_ROWS = 1 << 26
};

/* What one thread finds in its rows. */
typedef struct part {
    double low[FLOW_MAX_GROUPS][3], high[FLOW_MAX_GROUPS][3];
    uint32_t sizes[FLOW_MAX_GROUPS], members, rows;
    bool varies[3];              /* some coordinate has other bits than the first row's */
    bool strays;                 /* some coordinate is a NaN */
    uint32_t sliced[MOST_PARTS]; /* its points in each slice of the cells */
    uint64_t squares;            /* of the sizes of the cells in its own slice */
    uint32_t *counts;            /* [cell]: its points there, and later the place of the next */
} part;

/* What the sort reads of one table. */
typedef struct columns {
    const double *axes[3], *moving[3]; /* the second are those that vary, once that is known */
    const flow_entity *entities;
    uint64_t prefab; /* as in the second word of a spot */
} columns;

typedef struct resort {
    flow_index *index;
    flow_grid *grid;
    columns sources[MOST_SOURCES];
    double first[3];
    uint32_t filled[3]; /* places that have the first row's coordinate since the last sort */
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
        flow_run rows = flow_part_of(table->count, number, parts);
        for (s.first = rows.first; s.first < rows.end; s.first += s.count) {
            s.count = rows.end - s.first < STRETCH ? rows.end - s.first : STRETCH;
            for (int axis = 0; axis < 3; axis++) s.axes[axis] = r->sources[i].axes[axis] + s.first;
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

FLOW_AVX2_INLINE void find_groups(const flow_index *index, const stretch *s) {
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
}

/* Returns how many are left. */
FLOW_AVX2_INLINE size_t leave_out_others(const stretch *s, const flow_entity *entities) {
    const flow_table *table = s->source->table;
    const flow_attachment *attachment = s->source->attachment;
    const uint8_t *dying = (const uint8_t *)table->context->world->dying;
    uint32_t *restrict groups = s->groups;
    size_t count = s->count, others = 0;
    if (flow_all_are_members(s->source)) return count;
    uint8_t gone[STRETCH];
    for (size_t i = 0; i < count; i++) gone[i] = dying[(uint32_t)entities[i]];
    for (size_t i = 0; attachment && attachment->switched && i < count; i++)
        gone[i] |= !flow_row_enabled(attachment, (uint32_t)(s->first + i));
    for (size_t i = 0; i < count; i++) {
        uint32_t other = gone[i] | !(uint32_t)entities[i];
        groups[i] = other ? NO_GROUP : groups[i];
        others += other != 0;
    }
    return count - others;
}

/* All ones for each of four rows that is not in the group. */
FLOW_AVX2_INLINE __m256d outside(const uint32_t *groups, uint32_t group) {
    __m128i same =
        _mm_cmpeq_epi32(_mm_loadu_si128((const void *)groups), _mm_set1_epi32((int)group));
    return (__m256d)_mm256_cvtepi32_epi64(~same);
}

/* Returns whether any row, of whatever group, has a NaN. With `all`, every row is in this one. */
FLOW_AVX2_INLINE bool bound(bool all, const stretch *s, uint32_t group, int axis, double *low,
                            double *high) {
    const double *at = s->axes[axis];
    __m256d lows = _mm256_set1_pd(*low), highs = _mm256_set1_pd(*high), nans = _mm256_setzero_pd();
    size_t i = 0;
    for (; i + 8 <= s->count; i += 8) {
        __m256d a = _mm256_loadu_pd(at + i), b = _mm256_loadu_pd(at + i + 4);
        nans = _mm256_or_pd(nans, _mm256_cmp_pd(a, b, _CMP_UNORD_Q));
        /* Another group's point becomes a NaN, which is passed over. */
        if (!all) a = _mm256_or_pd(a, outside(s->groups + i, group));
        if (!all) b = _mm256_or_pd(b, outside(s->groups + i + 4, group));
        lows = _mm256_min_pd(b, _mm256_min_pd(a, lows));
        highs = _mm256_max_pd(b, _mm256_max_pd(a, highs));
    }
    for (int k = 0; k < 4; k++) {
        *low = flow_min_n(*low, lows[k]);
        *high = flow_max_n(*high, highs[k]);
    }
    bool any = _mm256_movemask_pd(nans);
    for (; i < s->count; i++) {
        any |= isnan(at[i]);
        if (s->groups[i] != group) continue;
        *low = flow_min_n(*low, at[i]);
        *high = flow_max_n(*high, at[i]);
    }
    return any;
}

FLOW_AVX2_INLINE bool differs(const double *at, size_t count, double first) {
    uint64_t bits = flow_word_N(first).bits, any = flow_word_N(at[count - 1]).bits ^ bits;
    if (any) return true;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) any |= flow_word_N(at[i]).bits ^ bits;
    return any;
}

FLOW_AVX2_BMI2 static void survey_stretch(const resort *r, part *p, const stretch *s) {
    size_t count = s->count;
    bool varies[3];
    find_groups(r->index, s);
    p->rows += (uint32_t)count;
    p->members += (uint32_t)leave_out_others(
        s, r->sources[s->source - r->index->sources.items].entities + s->first);
    for (int axis = 0; axis < 3; axis++)
        varies[axis] = differs(s->axes[axis], count, r->first[axis]);
    for (uint32_t group = 0; group < r->grid->group_count; group++) {
        uint32_t size = 0;
        for (size_t i = 0; i < count; i++) size += s->groups[i] == group;
        p->sizes[group] += size;
        for (int axis = 0; size && axis < 3; axis++) {
            double *low = &p->low[group][axis], *high = &p->high[group][axis];
            p->varies[axis] |= varies[axis];
            if (varies[axis]) {
                p->strays |= size == count ? bound(true, s, group, axis, low, high)
                                           : bound(false, s, group, axis, low, high);
            } else {
                p->strays |= isnan(r->first[axis]);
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
        double corner[3];
        for (size_t axis = 0; axis < 3; axis++)
            corner[axis] = flow_max_n(-leaf->low[axis], leaf->high[axis]);
        if (!size || !flow_grid_holds(corner)) return false;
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

/* flow_leaf_cell_on() for four. */
FLOW_AVX2_INLINE __m128i cells_on(const flow_patch *leaf, int rank, const double *at) {
    __m256d cell = (_mm256_loadu_pd(at) - leaf->origin[rank]) * leaf->scale[rank];
    return _mm256_cvttpd_epi32(
        _mm256_min_pd(_mm256_max_pd(cell, _mm256_setzero_pd()), _mm256_set1_pd(leaf->last[rank])));
}

FLOW_AVX2_INLINE __m256i eight_cells_on(const flow_patch *leaf, int rank, const double *at) {
    return _mm256_set_m128i(cells_on(leaf, rank, at + 4), cells_on(leaf, rank, at));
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
        size_t i = 0;
        for (; i + 8 <= count; i += 8) {
            __m256i cell = _mm256_mullo_epi32(eight_cells_on(&leaf, 1, across + i),
                                              _mm256_set1_epi32((int)leaf.cells[0]));
            cell = _mm256_add_epi32(cell, _mm256_add_epi32(eight_cells_on(&leaf, 0, along + i),
                                                           _mm256_set1_epi32((int)first)));
            __m256i within = _mm256_cmpeq_epi32(_mm256_loadu_si256((const void *)(groups + i)),
                                                _mm256_set1_epi32((int)group));
            __m256i *eight = (void *)(cells + i);
            _mm256_storeu_si256(eight, _mm256_blendv_epi8(_mm256_loadu_si256(eight), cell, within));
        }
        for (; i < count; i++)
            if (groups[i] == group)
                cells[i] = first + (uint32_t)flow_leaf_cell(&leaf, along[i], across[i]);
    }
#pragma GCC unroll 8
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
#pragma GCC unroll 4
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

/* Only numbers are scattered, so that the rest is written in order. They take the groups' room. */
static void order_stretch(const resort *r, part *p, const stretch *s) {
    uint32_t *restrict next = p->counts, *restrict order = r->grid->order;
    const uint32_t *cells = s->cells;
    uint32_t row =
        (uint32_t)(s->first * MOST_SOURCES) + (uint32_t)(s->source - r->index->sources.items);
#pragma GCC unroll 8
    for (size_t i = 0, count = s->count; i < count; i++, row += MOST_SOURCES)
        order[next[cells[i]]++] = row;
}

/* Those that are no members come after all that are. */
static void order_rows(void *work, uint32_t number, uint32_t parts) {
    resort *r = work;
    uint32_t next = r->grid->count;
    for (const part *p = r->parts; p < r->parts + number; p++) next += p->rows - p->members;
    r->parts[number].counts[r->grid->cell_count] = next;
    each_stretch(r, number, parts, order_stretch);
}

/* ---- Copying the points ---------------------------------------------------------------------- */

FLOW_AVX2_BMI2 void flow_grid_roughen(flow_grid *grid, int axis, flow_run places) {
    const flow_grid g = *grid;
#pragma GCC unroll 2
    for (size_t place = places.first; place < places.end; place++)
        g.rough[axis][place] = flow_grid_rough(&g, axis, g.axes[axis][place]);
}

/* `axes` are those that vary, and there are `moving` of them. */
FLOW_AVX2_INLINE void copy_points(bool one_source, size_t moving, const resort *r, const int *axes,
                                  flow_run places, uint64_t group) {
    _Static_assert(offsetof(flow_spot, row) == 8 && offsetof(flow_spot, group) == 14,
                   "a spot's second word");
    const uint32_t *order = r->grid->order;
    flow_spot *spots = r->grid->spots;
    const columns only = r->sources[0];
    double *sorted[3];
    for (size_t k = 0; k < moving; k++) sorted[k] = r->grid->axes[axes[k]];
#pragma GCC unroll 4
    for (size_t place = places.first; place < places.end; place++) {
        const columns *source = one_source ? &only : &r->sources[order[place] % MOST_SOURCES];
        uint64_t row = order[place] / MOST_SOURCES, tail = row + (source->prefab | group << 48);
        for (size_t k = 0; k < moving; k++) sorted[k][place] = source->moving[k][row];
        spots[place].entity = source->entities[row];
        memcpy((char *)&spots[place] + offsetof(flow_spot, row), &tail, sizeof tail);
    }
}

/* Some places of one group, which stay in the nearest cache until they have their rough copy. */
FLOW_AVX2_BMI2 static void copy_stretch(const resort *r, flow_run places, uint32_t group) {
    int axes[3];
    size_t moving = 0;
    for (int axis = 0; axis < 3; axis++)
        if (r->grid->varies[axis]) axes[moving++] = axis;
    if (moving != 2)
        copy_points(false, moving, r, axes, places, group);
    else if (r->index->sources.count == 1)
        copy_points(true, 2, r, axes, places, group);
    else
        copy_points(false, 2, r, axes, places, group);
    for (size_t k = 0; k < moving; k++) flow_grid_roughen(r->grid, axes[k], places);
}

static void place_points(void *work, uint32_t number, uint32_t parts) {
    const resort *r = work;
    flow_grid *grid = r->grid;
    const flow_run places = flow_part_of(grid->count, number, parts);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t place = places.first > r->filled[axis] ? places.first : r->filled[axis];
        for (; !grid->varies[axis] && place < places.end; place++) {
            grid->axes[axis][place] = r->first[axis];
            grid->rough[axis][place] = 0;
        }
    }
    for (uint32_t first = places.first, end, group = 0; first < places.end; first = end) {
        while (grid->patches[group].places.end <= first) group++;
        end = places.end - first > STRETCH ? first + STRETCH : places.end;
        if (end > grid->patches[group].places.end) end = grid->patches[group].places.end;
        copy_stretch(r, (flow_run){first, end}, group);
    }
}

/* False if a table lacks the position or the key, or there are no rows or too many. */
static bool read_sources(resort *r) {
    const flow_index *index = r->index;
    bool any = false;
    if (index->sources.count > MOST_SOURCES) return false;
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_table *table = index->sources.items[i].table;
        uint32_t position = flow_column_of(table, index->subject.position);
        if (!position || table->count >= MOST_ROWS ||
            (index->grouped && !flow_column_of(table, index->subject.key)))
            return false;
        for (uint32_t axis = 0; axis < 3; axis++) {
            r->sources[i].axes[axis] = flow_column_cells(table, position + axis);
            if (table->count) r->first[axis] = r->sources[i].axes[axis][0];
        }
        r->sources[i].entities = flow_column_cells(table, FLOW_COLUMN_ENTITY);
        r->sources[i].prefab = (uint64_t)table->prefab << 32;
        any |= table->count != 0;
    }
    for (int axis = 0; any && axis < 3; axis++) {
        bool same = flow_word_N(r->grid->axes[axis][0]).bits == flow_word_N(r->first[axis]).bits;
        r->filled[axis] = same && !r->grid->varies[axis] ? r->grid->count : 0;
    }
    return any;
}

bool flow_index_rebuild(flow_scene *scene, flow_index *index, uint32_t threads) {
    resort r;
    r.index = index;
    r.grid = &index->grid;
    if (!scene->avx2 || !read_sources(&r)) return false;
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
    flow_grid_measure(r.grid);
    for (columns *source = r.sources; source < r.sources + index->sources.count; source++)
        for (size_t axis = 0, moving = 0; axis < 3; axis++)
            if (r.grid->varies[axis]) source->moving[moving++] = source->axes[axis];
    flow_threads_divide(scene, parts, order_rows, &r);
    flow_threads_divide(scene, parts, place_points, &r);
    return true;
}

#else

void flow_grid_roughen(flow_grid *grid, int axis, flow_run places) {
    (void)grid, (void)axis, (void)places;
}

bool flow_index_rebuild(flow_scene *scene, flow_index *index, uint32_t threads) {
    (void)scene, (void)index, (void)threads;
    return false;
}

#endif
