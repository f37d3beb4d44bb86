/* A population, and the grid of its positions while that is worth having. The grid is sorted when a
 * query wants it, follows changes to single rows, and goes stale at anything larger. */
#ifndef FLOW_SCENE_QUERY_SPATIAL_INDEX_H
#define FLOW_SCENE_QUERY_SPATIAL_INDEX_H

#include "base/atomic.h"
#include "scene/query/grid.h"
#include "scene/storage/layout.h"

/* Queries that agree in all of this share an index. */
typedef struct flow_subject {
    flow_name population;
    bool by_prefab;         /* else it is a behaviour's name */
    flow_property position; /* 0 if the queries have no shape */
    flow_property key;      /* what the grid is grouped by, or 0 */
} flow_subject;

/* The part of a population that is in one table. */
typedef struct flow_index_table {
    flow_table *table;
    const flow_attachment *attachment; /* whose switch decides membership; NULL for a prefab */
    FLOW_ARRAY(uint32_t) places;       /* [row], while the index is `mapped` */
} flow_index_table;

/* A simple grid is fresh too, and has no strays, no drift, and one layer of cells to each group. */
enum { FLOW_INDEX_STALE, FLOW_INDEX_SORTING, FLOW_INDEX_FRESH, FLOW_INDEX_SIMPLE };

enum { FLOW_SMALLEST_GRID = 48 }; /* members: fewer are scanned as fast as a grid is looked up */

typedef struct flow_index {
    atomic_uint state;
    bool grouped; /* by `keys`; if not, there is no key or it has too many values */
    bool linked;  /* `sources` is up to date */
    bool offered; /* in a parallel pass: a thread that wants the grid may sort it */
    bool eager;   /* the last grid paid for itself, so the next is sorted at the first query */
    bool mapped;
    /* Its rows are best taken in the grid's order: it is too large for the nearer caches, with rows
     * in no spatial order, or it joins itself. */
    bool scattered;
    atomic_bool joins_itself; /* see self_join_avx2.h */
    /* If a phase's parallel passes asked the last grid, all threads sort the next before them. */
    atomic_bool shared; /* it was asked since it was last offered */
    flow_phase offered_in;
    unsigned wanted_in; /* a bit for each phase */
    uint64_t keys[FLOW_MAX_GROUPS];
    /* For cost.c: members whose keys all differed; and in which recalled pass it last asked whether
     * there are so many, above a bit for the answer. */
    flow_entity unlike[FLOW_MAX_GROUPS + 1];
    atomic_uint_least64_t many_keys;
    flow_grid grid;
    uint32_t born_strays; /* those that another sort would not cure */
    /* Counted work, from which the plan is chosen. Parallel passes leave it alone. */
    uint64_t asks;    /* since the grid was sorted or went stale */
    uint64_t changes; /* since the last query, plus one while there are strays or drift */
    uint64_t waste;   /* points tested only because of strays and drift */
    uint64_t sorts;
    flow_subject subject;
    FLOW_ARRAY(flow_index_table) sources;
    struct flow_index *next;
} flow_index;

/* Why a query scans. */
typedef enum flow_plan_choice {
    FLOW_NOT_ASKED,
    FLOW_USES_GRID,
    FLOW_SCANS_SHAPELESS,
    FLOW_SCANS_FIXED,
    FLOW_SCANS_SMALL,
    FLOW_SCANS_SELDOM,
    FLOW_SCANS_MASSED,
    FLOW_SCANS_EXPOSED,
    FLOW_SCANS_NO_MEMORY
} flow_plan_choice;

/* The subject's index, linked. NULL when out of memory. */
flow_index *flow_index_for(flow_scene *scene, const flow_subject *subject);
/* Whether the table's entities can belong to the subject's population. */
bool flow_subject_takes_in(const flow_scene *scene, const flow_subject *subject,
                           const flow_table *table);

/* Each index that takes the table in, or with NULL every one, lets go of its tables and its grid.
 */
void flow_indexes_unlink(flow_scene *scene, const flow_table *table);
/* The key has few values now, so a grid that is not grouped by them is to be sorted again. */
void flow_index_regroup(flow_index *index);
/* Rows that could be members. */
uint32_t flow_index_rows(const flow_index *index);

/* Before a parallel pass, whose threads may not allocate. */
void flow_index_offer(flow_scene *scene, flow_index *index);
/* Sorts a grid that was simple, and has room, on that many threads. If it returns false, only a
 * full sort will do. */
bool flow_index_rebuild(flow_scene *scene, flow_index *index, uint32_t threads);
/* Sorts the grid if it is time to. Queries go through flow_index_consult(). */
flow_plan_choice flow_index_refresh(flow_scene *scene, flow_index *index, bool parallel);

static inline void flow_index_book(flow_index *index, bool parallel, uint32_t asks) {
    if (!parallel)
        index->asks += asks;
    else if (!atomic_load_explicit(&index->shared, memory_order_relaxed))
        atomic_store_explicit(&index->shared, true, memory_order_relaxed);
}

static inline flow_plan_choice flow_index_consult(flow_scene *scene, flow_index *index,
                                                  bool parallel) {
    if (atomic_load_explicit(&index->state, memory_order_acquire) < FLOW_INDEX_FRESH ||
        (index->changes && !parallel))
        return flow_index_refresh(scene, index, parallel);
    flow_index_book(index, parallel, 1);
    return FLOW_USES_GRID;
}

static inline bool flow_is_member(const flow_index_table *source, uint32_t row) {
    return source->attachment ? flow_row_active(source->attachment, row)
                              : flow_row_lives(source->table, row);
}

static inline bool flow_all_are_members(const flow_index_table *source) {
    return source->table->living == source->table->count &&
           !(source->attachment && source->attachment->switched);
}

/* One word of a property, or zero if the prefab lacks it. */
static inline flow_value flow_peek(const flow_table *table, flow_property property,
                                   uint32_t component, uint32_t row) {
    uint32_t column = flow_column_of(table, property);
    return column ? flow_cell_load(table, column + component, row) : (flow_value){0};
}

static inline const flow_index_table *flow_index_table_of(const flow_index *index,
                                                          flow_prefab prefab) {
    for (uint32_t i = 0; i < index->sources.count; i++)
        if (index->sources.items[i].table->prefab == prefab) return &index->sources.items[i];
    return NULL;
}

#endif
