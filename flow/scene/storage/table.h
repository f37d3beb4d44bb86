/* A prefab: its entities as a table of columns, and the behaviours attached to it.
 *
 * Rows [0, count) are in use. A dead row has entity 0 and stays until the update's end. A dying
 * row keeps its entity but is not among the `living`. No handle dies while a behaviour runs. */
#ifndef FLOW_SCENE_STORAGE_TABLE_H
#define FLOW_SCENE_STORAGE_TABLE_H

#include "flow/live.h"
#include "scene/core/scene.h"
#include "scene/storage/bitset.h"

#include <string.h>

/* Every table starts with these. */
enum { FLOW_COLUMN_ENTITY, FLOW_COLUMN_SPAWN_NUMBER, FLOW_COLUMN_STREAM, FLOW_FIXED_COLUMNS };

/* One cell of every row, wherever that lies. A vec3 is three columns in a row, and the first speaks
 * for all. */
typedef struct flow_column {
    void *data; /* only layout.h and layout.c read or write this */
    flow_value initial;
    uint32_t stride;
    uint32_t offset; /* in a record */
    bool in_record;
    bool hidden;            /* a host can never ask for it as a column */
    uint8_t size;           /* of one cell: 1, 4 or 8 bytes */
    uint8_t type;           /* flow_type; 0 for the fixed columns and for a vec3's y and z */
    bool watched, indexed;  /* someone hears of its changes; a query takes it as the position */
    bool counted;           /* it holds a list or text */
    bool scratch;           /* see flow_blob_field */
    flow_property property; /* 0 for node state and effects */
    const char *name, *was; /* what saves and reloads know it by; `was` may be NULL */
} flow_column;

/* The columns that are not in records again, sorted by size, so that whole rows are filled and
 * moved in tight loops. */
typedef struct flow_sized_column {
    void *data;
    flow_value initial;
} flow_sized_column;

/* An effect that the prefab receives: its value's columns, then an int column of counts. */
typedef struct flow_received {
    flow_effect effect;
    uint32_t column;
} flow_received;

/* Linked code: goes through a list of rows while they are below `end`, and returns where it stops.
 * None that follows is below `end`, and it may read four of those. */
typedef const uint32_t *(*flow_rows_fn)(flow_context *context, uint32_t end, const uint32_t *rows,
                                        const flow_value *args, const void *data);

/* What one switch of a tick turns on: see ticks/parts.h. */
typedef struct flow_tick_part {
    uint32_t column;    /* of the switch, which is not in the record */
    bool sees;          /* a loud row can tell which others have run */
    flow_rows_fn probe; /* writes whether each row is loud, to the bools at args[1] */
    flow_rows_fn run;   /* for rows that are not */
    const void *probe_data, *run_data;
} flow_tick_part;

enum { FLOW_MOST_PARTS = 8 };

typedef struct flow_ticker {
    bool present, always;
    bool moves;          /* it may store to an indexed column */
    bool independent;    /* a graph's plan is, and stays so in this prefab */
    bool sparse;         /* its cells may lie in records, so it goes row by row */
    bool crowded;        /* and has been on in most rows */
    flow_tick_plan plan; /* its graph's, perhaps with linked code */
    flow_pass_fn pass;   /* linked code, or NULL */
    const void *pass_data;
    const flow_tick_part *parts; /* likewise linked */
    uint32_t part_count;
    flow_bitset rows;   /* alive, enabled and switched on */
    uint32_t *switches; /* bool columns, of which one must be true unless `always` */
    uint32_t switch_count;
    flow_variant variant; /* FLOW_PLAIN if only indexes care, and the tick cannot tell */
    flow_attachment *next, *previous; /* to tick in this phase; see link/lists.h */
} flow_ticker;

/* One behaviour in one prefab. */
struct flow_attachment {
    flow_table *table;
    flow_context *context; /* NULL for a C behaviour */
    flow_variant variant;
    uint32_t enabled_column; /* bools; false in a dead row */
    bool switched;           /* some instance has been off */
    bool moves;              /* the graph stores to an indexed column */
    uint32_t first_resume, first_request, first_node;

    /* By the blob's tables. */
    uint32_t *cells;        /* columns */
    flow_property *remotes; /* properties */
    flow_event *events;
    flow_function *functions;
    flow_effect *effects;
    flow_value *literals;
    struct flow_spawn_site *spawns;
    uint64_t *profile; /* [trace], or NULL before the first profile */
    flow_remote *remote_cells;
    flow_entry *entries; /* [routine] */

    /* See link/code.h. */
    struct flow_linked_code *code,
        *kept[2]; /* the first is in use, and is NULL or one of the others */
    uint64_t code_key;
    bool unlinked;

    struct flow_attachment_parts *parts; /* NULL before the first time profile */

    flow_name name;
    const char *text;
    flow_graph *graph;                                /* held; NULL for a C behaviour */
    const flow_behaviour_def *def;                    /* the table's copy; NULL for a graph */
    flow_attachment *next_of_name, *previous_of_name; /* see link/lists.h */
    flow_ticker ticks[FLOW_PHASE_COUNT];
    struct flow_bound_query *searches; /* by the blob's queries */
    uint32_t most_lists;               /* open at once */
};

/* Holds the rows that were spawned past the capacity of a pinned table, at their final index. */
typedef struct flow_block {
    struct flow_block *next;
    size_t size;
    uint32_t capacity;
    char *records;
    struct flow_block
        *added; /* columns that were taken out of the records, each in a block of its own */
    void *columns[];
} flow_block;

/* How a table tells the spatial indexes of its changes. */
typedef struct flow_table_observer {
    /* The row was spawned, destroyed or had a behaviour switched, or an indexed column of it
     * changed. */
    void (*row_changed)(flow_scene *scene, flow_table *table, uint32_t row);
    /* Indexed columns changed in any rows or were handed out, or rows were removed and moved. */
    void (*table_changed)(flow_scene *scene, flow_table *table);
} flow_table_observer;

/* Linked code that holds routines of several behaviours, or several routines of one. It belongs to
 * the prefab's first graph. Each function may be NULL. */
typedef struct flow_joint_code {
    /* Dispatchers run whole records of mixed kinds, from `at` up to `last`, which is here the end.
     * They stop at one that is for another prefab or that they do not know, and otherwise as a
     * burst does. The second is for the queue, and takes each record's step from the budget. */
    flow_burst_fn outside, queued;
    const void *outside_data, *queued_data;
    /* The ticks of `fused_count` attachments in a row, which keep to their own rows. */
    flow_pass_fn fused;
    const void *fused_data;
    uint32_t fused_first, fused_count;
} flow_joint_code;

typedef struct flow_property_column {
    flow_property property;
    uint32_t column; /* its first */
} flow_property_column;

struct flow_table {
    flow_column *columns;
    flow_sparse column_of; /* of flow_property_column */
    uint32_t column_count;
    uint32_t count, living;
    /* Entities that were spawned together have handles that count up, which spares a look at their
     * slots: so many rows from the first have `first_handle` and `first_number` plus their own. */
    flow_entity first_handle;
    uint64_t in_order, first_number;
    uint32_t capacity; /* of the columns' `data`; only a pinned table has rows past it */
    uint32_t room;     /* of the last block */
    flow_prefab prefab, parent;
    uint64_t born_in;  /* the scene's `passes` at the last spawn */
    uint32_t tick_end; /* the count before the first spawn since then */
    uint32_t pins;     /* callbacks that hold raw columns */
    uint64_t switches; /* see flow_rows */
    /* Those of 8, 4 and 1 bytes start here. The fixed columns of each size come first. */
    flow_sized_column *wide, *narrow, *bools, *sized_end;
    char *records;
    uint32_t record_size; /* a multiple of 4, or 0 */
    char *initial_record;
    flow_block *block, *overflow;
    flow_context
        *context; /* for routes that are not a graph's own; its `attachment` is the table */

    flow_attachment *attachments;
    flow_handler *handlers; /* by code, those that hear only their own entity first */
    flow_resume *resumes;
    uint64_t *cancelled; /* [resume]: the last timer started before any cancel of it */
    struct flow_request_site *requests;
    struct flow_node_site *nodes;
    flow_received *effects;
    uint32_t attachment_count, handler_count, resume_count, request_count, node_count, effect_count;
    bool has_counted; /* some column is */
    bool ticks;       /* some attachment does */
    bool reaches_out; /* some attachment may send to other entities, or use their properties */
    bool exposed;     /* an indexed column was handed out since it was pinned */
    bool routed;      /* its routes lead to its graphs' present variants */

    flow_joint_code joint;
    flow_cells lead; /* its records' first entity, or no stride: see events/scout.h */

    const char *name;
    flow_prefab_def def; /* with what it inherits, and every guess settled */
    flow_arena arena;
    struct flow_move *move;              /* during a reload or a restore that replaces it */
    struct flow_snapshot *snapshots;     /* see snapshots.h */
    const flow_table_observer *observer; /* NULL until some index takes the table in */
};

/* 0 if the prefab lacks the property. */
static inline uint32_t flow_column_of(const flow_table *table, flow_property property) {
    const flow_property_column *found =
        flow_sparse_find(&table->column_of, sizeof *found, property);
    return found->column;
}

/* NULL if the prefab has no behaviour of that name. */
flow_attachment *flow_table_attachment(const flow_table *table, flow_name behaviour);

/* Whether the table's prefab is `prefab` or extends it. */
bool flow_table_is(const flow_scene *scene, const flow_table *table, flow_prefab prefab);

/* Rows from here on were spawned after this update's ticks began. */
static inline uint32_t flow_tick_end(const flow_scene *scene, const flow_table *table) {
    return table->born_in == scene->passes ? table->tick_end : table->count;
}

/* For each new row, in turn. */
static inline void flow_note_handle(flow_table *table, uint32_t row, flow_entity entity,
                                    uint64_t spawn_number) {
    if (row != table->in_order) return;
    if (!row) {
        table->first_handle = entity;
        table->first_number = spawn_number;
    }
    table->in_order +=
        entity && entity == table->first_handle + row && spawn_number == table->first_number + row;
}

/* How many rows there were when the last spawn had this number, if none has died since. */
uint32_t flow_rows_up_to(const flow_table *table, uint64_t spawn_number);

/* Sets whether the row ticks, from its switches: in one phase, or in all for every behaviour. */
void flow_note_switches(flow_attachment *attachment, flow_phase phase, uint32_t row);
void flow_note_row(flow_table *table, uint32_t row);

/* After columns were filled wholesale: works out `living`, `in_order`, `switched` and which rows
 * tick. */
void flow_table_recount(flow_table *table);

static inline void flow_row_changed(flow_scene *scene, flow_table *table, uint32_t row) {
    if (table->observer) table->observer->row_changed(scene, table, row);
}

static inline void flow_table_changed(flow_scene *scene, flow_table *table) {
    if (table->observer) table->observer->table_changed(scene, table);
}

#endif
