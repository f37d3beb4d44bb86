#include "scene/query/spatial_index.h"

#include "scene/core/names.h"
#include "scene/query/queries.h"

#include <string.h>

/* Plans are chosen by counting work, never by the clock. */
enum {
    SCANS_PER_SORT = 12, /* what a sort costs in scans of the same population */
    TESTS_PER_SORT = 64, /* and in points tested, for each member */
    DRIFT_WASTE = 16     /* points that a search tests in vain when there is drift, at a guess */
};

static bool is_fresh(const flow_index *index) {
    return atomic_load_explicit(&index->state, memory_order_relaxed) >= FLOW_INDEX_FRESH;
}

static void make_stale(flow_index *index) {
    if (index->asks || is_fresh(index)) index->eager = index->asks >= SCANS_PER_SORT;
    index->asks = 0;
    atomic_store_explicit(&index->state, FLOW_INDEX_STALE, memory_order_relaxed);
}

void flow_index_regroup(flow_index *index) {
    if (is_fresh(index) && !index->grouped) make_stale(index);
}

/* ---- Populations ----------------------------------------------------------------------------- */

static void unlink_index(flow_scene *scene, flow_index *index) {
    const flow_allocator *allocator = &scene->def.allocator;
    make_stale(index);
    for (uint32_t i = 0; i < index->sources.count; i++)
        flow_array_free(allocator, &index->sources.items[i].places);
    flow_array_free(allocator, &index->sources);
    flow_grid_free(&index->grid, allocator);
    index->linked = false;
}

bool flow_subject_takes_in(const flow_scene *scene, const flow_subject *subject,
                           const flow_table *table) {
    if (!subject->by_prefab) return flow_table_attachment(table, subject->population);
    flow_prefab wanted = flow_number_of(scene, FLOW_SPACE_PREFAB, subject->population);
    return wanted && flow_table_is(scene, table, wanted);
}

void flow_indexes_unlink(flow_scene *scene, const flow_table *table) {
    for (flow_index *index = scene->queries->indexes; index; index = index->next)
        if (!table || (index->linked && flow_subject_takes_in(scene, &index->subject, table)))
            unlink_index(scene, index);
}

static void row_changed(flow_scene *scene, flow_table *table, uint32_t row);
static void table_changed(flow_scene *scene, flow_table *table);
static const flow_table_observer observer = {row_changed, table_changed};

static bool link_tables(flow_scene *scene, flow_index *index) {
    const flow_subject *subject = &index->subject;
    index->sources.count = 0;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_index_table source = {.table = scene->tables.items[prefab]};
        if (!flow_subject_takes_in(scene, subject, source.table)) continue;
        if (!subject->by_prefab)
            source.attachment = flow_table_attachment(source.table, subject->population);
        if (!flow_push(&scene->def.allocator, &index->sources, source)) return false;
        if (subject->position) source.table->observer = &observer;
    }
    return index->linked = true;
}

static bool same_subject(const flow_subject *a, const flow_subject *b) {
    return a->population == b->population && a->by_prefab == b->by_prefab &&
           a->position == b->position && a->key == b->key;
}

flow_index *flow_index_for(flow_scene *scene, const flow_subject *subject) {
    flow_index *index = scene->queries->indexes;
    while (index && !same_subject(&index->subject, subject)) index = index->next;
    if (!index) {
        index = flow_arena_take(&scene->queries->arena, 1, sizeof *index);
        if (!index) return NULL;
        index->subject = *subject;
        index->next = scene->queries->indexes;
        scene->queries->indexes = index;
    }
    return index->linked || link_tables(scene, index) ? index : NULL;
}

uint32_t flow_index_rows(const flow_index *index) {
    uint32_t rows = 0;
    for (uint32_t i = 0; i < index->sources.count; i++)
        rows += index->sources.items[i].table->count;
    return rows;
}

/* ---- Sorting --------------------------------------------------------------------------------- */

enum { NO_MEMBER = FLOW_MAX_GROUPS };

/* Gives `count` if no group has the key. Without a branch, since teams come in any order. */
static uint32_t group_of(const uint64_t *keys, uint32_t count, uint64_t key) {
    uint32_t group = count;
    for (uint32_t i = 0; i < count; i++) group = keys[i] == key ? i : group;
    return group;
}

/* Notes each row's group in grid.cells and counts the groups' sizes. Returns how many groups there
 * are, or 0 if they are too many. */
static uint32_t find_groups(flow_index *index, flow_property key, uint32_t *sizes) {
    uint32_t count = 0, *groups = index->grid.cells;
    uint64_t keys[FLOW_MAX_GROUPS] = {0};
    memset(sizes, 0, FLOW_MAX_GROUPS * sizeof *sizes);
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_index_table source = index->sources.items[i];
        const flow_table *table = source.table;
        uint32_t at = flow_column_of(table, key), rows = table->count;
        const char *cells = at ? flow_column_cells(table, at) : (const void *)&(const uint64_t){0};
        size_t size = table->columns[at].size, stride = at ? size : 0;
        bool all = flow_all_are_members(&source);
        for (uint32_t row = 0; row < rows; row++, groups++) {
            *groups = NO_MEMBER;
            if (!all && !flow_is_member(&source, row)) continue;
            uint64_t value = flow_cell_read(cells + row * stride, (uint32_t)size).bits;
            uint32_t group = group_of(keys, count, value);
            if (group == FLOW_MAX_GROUPS) return 0;
            if (group == count) keys[count++] = value;
            sizes[ *groups = group]++;
        }
    }
    memcpy(index->keys, keys, sizeof keys);
    return count ? count : 1;
}

/* Copies the members into their groups, each of which grows from its first point. */
static void gather(flow_index *index, flow_run *runs) {
    const uint32_t *groups = index->grid.cells;
    flow_point *points = index->grid.points;
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_table *table = index->sources.items[i].table;
        const flow_entity *entities = flow_column_cells(table, FLOW_COLUMN_ENTITY);
        uint32_t column = flow_column_of(table, index->subject.position), rows = table->count;
        uint16_t prefab = (uint16_t)table->prefab;
        const double *axes[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            axes[axis] = flow_column_cells(table, column + axis);
        for (uint32_t row = 0; row < rows; row++) {
            uint32_t group = *groups++;
            if (group == NO_MEMBER) continue;
            flow_point *point = &points[runs[group].end++];
            for (int axis = 0; axis < 3; axis++) point->at[axis] = column ? axes[axis][row] : 0;
            point->spot = (flow_spot){entities[row], row, prefab, (uint8_t)group};
        }
    }
}

/* Whether the last sort left it simple. */
static bool was_simple(const flow_index *index) {
    const flow_grid *grid = &index->grid;
    bool simple = !index->born_strays && grid->patch_count == grid->group_count &&
                  (index->grouped || !index->subject.key);
    for (uint32_t group = 0; group < grid->group_count; group++)
        simple &= grid->patches[group].cells[2] == 1;
    return simple;
}

static bool is_simple(const flow_index *index) {
    return index->grid.count == index->grid.sorted && was_simple(index);
}

static void sort_fully(const flow_scene *scene, flow_index *index) {
    uint32_t sizes[FLOW_MAX_GROUPS], count = find_groups(index, index->subject.key, sizes);
    index->grouped = index->subject.key && count;
    if (!count) count = find_groups(index, 0, sizes);
    flow_run runs[FLOW_MAX_GROUPS];
    for (uint32_t group = 0, first = 0; group < count; first += sizes[group++])
        runs[group] = (flow_run){first, first};
    gather(index, runs);
    flow_grid_sort(&index->grid, runs, count);
    index->born_strays = index->grid.count - index->grid.sorted;
    for (int axis = 0; scene->avx2 && is_simple(index) && axis < 3; axis++)
        flow_grid_roughen(&index->grid, axis, (flow_run){0, index->grid.count});
}

/* The grid has room. */
static void sort(flow_scene *scene, flow_index *index, uint32_t threads) {
    if (!index->grid.sorted || !was_simple(index) || !flow_index_rebuild(scene, index, threads))
        sort_fully(scene, index);
    index->mapped = false;
    index->scattered = index->joins_itself || flow_grid_is_scattered(&index->grid);
    index->changes = index->waste = 0;
    index->sorts++;
    atomic_store_explicit(&index->state, is_simple(index) ? FLOW_INDEX_SIMPLE : FLOW_INDEX_FRESH,
                          memory_order_release);
}

/* ---- Choosing the plan ----------------------------------------------------------------------- */

/* What stands against a grid, however often it is asked. */
static flow_plan_choice obstacle(const flow_scene *scene, const flow_index *index) {
    if (!index->subject.position) return FLOW_SCANS_SHAPELESS;
    if (scene->def.plan == FLOW_PLAN_SCAN) return FLOW_SCANS_FIXED;
    if (scene->queries->unreported_moves && scene->busy) return FLOW_SCANS_EXPOSED;
    uint32_t living = 0;
    for (uint32_t i = 0; i < index->sources.count; i++) {
        const flow_table *table = index->sources.items[i].table;
        if (table->exposed || flow_dense_rows(table) < table->count) return FLOW_SCANS_EXPOSED;
        living += table->living;
    }
    bool small = scene->def.plan == FLOW_PLAN_ADAPTIVE && living < FLOW_SMALLEST_GRID;
    return small ? FLOW_SCANS_SMALL : FLOW_USES_GRID;
}

static uint32_t waste_per_search(const flow_index *index) {
    const flow_grid *grid = &index->grid;
    return grid->count - grid->sorted - index->born_strays + (grid->drift > 0 ? DRIFT_WASTE : 0);
}

void flow_index_offer(flow_scene *scene, flow_index *index) {
    if (is_fresh(index) && waste_per_search(index)) make_stale(index);
    index->offered = !is_fresh(index) && obstacle(scene, index) == FLOW_USES_GRID &&
                     flow_grid_reserve(&index->grid, &scene->def.allocator, flow_index_rows(index));
    if (atomic_exchange(&index->shared, false)) index->wanted_in |= 1U << index->offered_in;
    index->offered_in = scene->phase;
    if (!index->offered || !(index->wanted_in >> scene->phase & 1)) return;
    index->wanted_in = 0;
    sort(scene, index, scene->def.threads);
}

static flow_plan_choice refresh_in_parallel(flow_scene *scene, flow_index *index) {
    if (!index->offered) {
        flow_plan_choice choice = obstacle(scene, index);
        return choice == FLOW_USES_GRID ? FLOW_SCANS_NO_MEMORY : choice;
    }
    unsigned expected = FLOW_INDEX_STALE;
    if (atomic_compare_exchange_strong(&index->state, &expected, FLOW_INDEX_SORTING))
        sort(scene, index, 1);
    flow_index_book(index, true, 1);
    for (uint32_t turns = 0; atomic_load(&index->state) < FLOW_INDEX_FRESH;)
        flow_thread_pool_pause(&turns);
    return FLOW_USES_GRID;
}

flow_plan_choice flow_index_refresh(flow_scene *scene, flow_index *index, bool parallel) {
    if (parallel) return refresh_in_parallel(scene, index);
    index->asks++;
    if (is_fresh(index)) {
        uint32_t waste = waste_per_search(index);
        index->changes = waste != 0;
        index->waste += waste;
        if (!waste && !index->grid.drifted_axes && is_simple(index))
            atomic_store_explicit(&index->state, FLOW_INDEX_SIMPLE, memory_order_relaxed);
        if (index->waste <= (uint64_t)TESTS_PER_SORT * index->grid.count) return FLOW_USES_GRID;
        make_stale(index);
    }
    flow_plan_choice choice = obstacle(scene, index);
    if (choice != FLOW_USES_GRID) return choice;
    if (scene->def.plan == FLOW_PLAN_ADAPTIVE && !index->eager && index->asks <= SCANS_PER_SORT)
        return FLOW_SCANS_SELDOM;
    if (!flow_grid_reserve(&index->grid, &scene->def.allocator, flow_index_rows(index)))
        return FLOW_SCANS_NO_MEMORY;
    sort(scene, index, 1);
    return FLOW_USES_GRID;
}

/* ---- Following changes ----------------------------------------------------------------------- */

static bool cover_rows(flow_scene *scene, flow_index_table *source) {
    uint32_t rows = source->table->count;
    if (!flow_reserve(&scene->def.allocator, &source->places, rows - source->places.count))
        return false;
    while (source->places.count < rows) source->places.items[source->places.count++] = UINT32_MAX;
    return true;
}

static flow_index_table *source_of(flow_index *index, const flow_table *table) {
    return (flow_index_table *)flow_index_table_of(index, table->prefab);
}

/* Most grids go stale before any single row changes, so rows find their places only now. */
static bool map_rows(flow_scene *scene, flow_index *index) {
    for (uint32_t i = 0; i < index->sources.count; i++) {
        index->sources.items[i].places.count = 0;
        if (!cover_rows(scene, &index->sources.items[i])) return false;
    }
    for (uint32_t place = 0; place < index->grid.count; place++) {
        flow_spot spot = index->grid.spots[place];
        flow_index_table_of(index, spot.prefab)->places.items[spot.row] = place;
    }
    return index->mapped = true;
}

/* False if its key is new to the grid. */
static bool read_point(const flow_index *index, const flow_table *table, uint32_t row,
                       flow_point *point) {
    uint32_t group = 0, count = index->grid.group_count;
    if (index->grouped)
        group = group_of(index->keys, count, flow_peek(table, index->subject.key, 0, row).bits);
    for (uint32_t axis = 0; axis < 3; axis++)
        point->at[axis] = flow_peek(table, index->subject.position, axis, row).number;
    point->spot =
        (flow_spot){flow_row_entity(table, row), row, (uint16_t)table->prefab, (uint8_t)group};
    return group < count;
}

/* False if the grid cannot follow, or has not been asked for so long that it should not. */
static bool follow(flow_scene *scene, flow_index *index, flow_index_table *source, uint32_t row) {
    atomic_store_explicit(&index->state, FLOW_INDEX_FRESH, memory_order_relaxed);
    for (int axis = 0; axis < 3; axis++) index->grid.varies[axis] = true;
    /* A sort is cheaper than following more than this. */
    if (++index->changes > index->grid.count / 8 + 16) return false;
    if (!(index->mapped ? cover_rows(scene, source) : map_rows(scene, index))) return false;
    uint32_t *place = &source->places.items[row];
    if (!flow_is_member(source, row)) {
        if (*place != UINT32_MAX) flow_grid_remove(&index->grid, *place);
        *place = UINT32_MAX;
        return true;
    }
    flow_point point;
    if (!read_point(index, source->table, row, &point)) return false;
    *place = *place == UINT32_MAX ? flow_grid_add(&index->grid, &point)
                                  : flow_grid_move(&index->grid, *place, &point);
    return *place != UINT32_MAX;
}

static void row_changed(flow_scene *scene, flow_table *table, uint32_t row) {
    for (flow_index *index = scene->queries->indexes; index; index = index->next) {
        flow_index_table *source = is_fresh(index) ? source_of(index, table) : NULL;
        if (source && !follow(scene, index, source, row)) make_stale(index);
    }
}

static void table_changed(flow_scene *scene, flow_table *table) {
    if (scene->phase == FLOW_PHASE_EFFECT) return; /* nothing moves there */
    for (flow_index *index = scene->queries->indexes; index; index = index->next)
        if (source_of(index, table)) make_stale(index);
}
