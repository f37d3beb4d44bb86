/* A prefab: its entities as a table of columns, and the behaviours attached to it.
 *
 * Rows [0, count) are in use. A dead row has entity 0 and stays until the update's end. Nothing
 * dies while a behaviour runs, since `destroy` only queues an event. */
#ifndef FLOW_SCENE_STORAGE_TABLE_H
#define FLOW_SCENE_STORAGE_TABLE_H

#include "base/memory.h"
#include "flow/live.h"
#include "vm/graph.h"

#include <string.h>

typedef struct flow_table flow_table;
typedef struct flow_attachment flow_attachment;

/* Every table starts with these. */
enum { FLOW_COLUMN_ENTITY, FLOW_COLUMN_SPAWN_NUMBER, FLOW_COLUMN_STREAM, FLOW_FIXED_COLUMNS };

/* A vec3 is three columns in a row, and the first speaks for all. */
typedef struct flow_column {
    void *data;
    flow_value initial;
    uint8_t size;           /* of one cell: 1, 4 or 8 bytes */
    uint8_t type;           /* flow_type; 0 for the fixed columns and for a vec3's y and z */
    bool watched, indexed;  /* someone hears of its changes; a query takes it as the position */
    flow_property property; /* 0 for node state and effects */
    const char *name, *was; /* what saves and reloads know it by; `was` may be NULL */
} flow_column;

/* The columns again, sorted by size, so that whole rows are filled and moved in tight loops. */
typedef struct flow_sized_column {
    void *data;
    flow_value initial;
} flow_sized_column;

/* The rows that tick. A bit of `summary` is set where a word of `words` is not zero. */
typedef struct flow_bitset {
    uint64_t *words, *summary;
    uint32_t count, capacity; /* in bits */
} flow_bitset;

/* The first few columns that a routine uses. Zeroed, it is harmless. */
enum { FLOW_MOST_PREFETCHED = 4 };
typedef struct flow_prefetch_set {
    struct {
        uint16_t offset, size; /* of the column's pointer in the context, and of a cell */
    } cells[FLOW_MOST_PREFETCHED];
} flow_prefetch_set;

/* What delivers an event or a resume to one prefab: a graph's routine, which reads its
 * arguments before it acts, if nothing else is to be done. */
typedef struct flow_route {
    flow_routine_fn run;
    flow_context *context;
    const void *data;
    flow_burst_fn burst; /* may be NULL */
    flow_prefetch_set prefetch;
} flow_route;

/* What an event or a change runs: a routine of a graph, or a C function. */
typedef struct flow_handler {
    uint32_t code; /* see FLOW_CODE_CHANGE */
    flow_hearing hearing;
    flow_name entity; /* for FLOW_HEARS_NAMED */
    flow_attachment *attachment;
    uint32_t routine, order;
    flow_entry entry;
    flow_prefetch_set prefetch;
    flow_event_fn run;
    void *user;
    struct flow_handler *next_subscriber;
} flow_handler;

/* A blob's resume. They are numbered across the prefab, from each attachment's first_resume. */
typedef struct flow_resume {
    flow_route route;
    flow_entry entry;
    flow_prefetch_set prefetch;
    flow_attachment *attachment;

    uint32_t routine;
    const char *name, *was;
    flow_pins args;
} flow_resume;

/* A blob's request, numbered likewise from first_request. */
typedef struct flow_request_site {
    flow_attachment *attachment;
    const char *name, *was;
    uint64_t shape; /* a hash of what the words of its records mean */
    uint32_t words;
    struct flow_transaction_plan *plan;
} flow_request_site;

/* One use of a game's node. */
typedef struct flow_node_site {
    flow_attachment *attachment;
    flow_name name, was;
    uint32_t type;  /* in the scene's node_types */
    uint32_t later; /* in the table's resumes */
} flow_node_site;

/* A spawn node. It is resolved at first use, as its prefab may be defined later. */
typedef struct flow_spawn_site {
    flow_table *table;
    uint32_t *columns; /* [pin] */
    bool converts;     /* some pin's type is not its property's */
} flow_spawn_site;

/* An effect that the prefab receives: its value's columns, then an int column of counts. */
typedef struct flow_received {
    flow_effect effect;
    uint32_t column;
} flow_received;

typedef struct flow_ticker {
    bool present, always;
    bool moves;         /* it may store to an indexed column */
    flow_bitset rows;   /* alive, enabled and switched on */
    uint32_t *switches; /* bool columns, of which one must be true unless `always` */
    uint32_t switch_count;
    flow_variant variant;  /* FLOW_PLAIN if only indexes care and the tick is independent */
    flow_attachment *next; /* the next to tick in this phase */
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
    flow_spawn_site *spawns;
    uint64_t *profile; /* [trace], or NULL before the first profile */
    void *const **remote_cells;

    flow_name name;
    const char *text;
    flow_graph *graph;             /* held; NULL for a C behaviour */
    const flow_behaviour_def *def; /* the table's copy; NULL for a graph */
    flow_attachment *next_of_name; /* in order of prefab */
    flow_ticker ticks[FLOW_PHASE_COUNT];
    struct flow_army_attachment *army;
};

/* Holds the rows that were spawned past the capacity of a pinned table, at their final index. */
typedef struct flow_block {
    struct flow_block *next;
    size_t size;
    uint32_t capacity;
    void *columns[];
} flow_block;

struct flow_table {
    flow_column *columns;
    uint32_t *column_of; /* [property below property_limit]: its first column, or 0 */
    uint32_t column_count, property_limit;
    uint32_t count, living;
    uint32_t capacity; /* of the columns' `data`; only a pinned table has rows past it */
    uint32_t room;     /* of the last block */
    flow_prefab prefab, parent;
    uint64_t born_in;  /* the scene's `passes` at the last spawn */
    uint32_t tick_end; /* the count before the first spawn since then */
    uint32_t pins;     /* callbacks that hold raw columns */
    uint64_t switches; /* see flow_rows */
    /* Those of 8, 4 and 1 bytes start here. The fixed columns of each size come first. */
    flow_sized_column *wide, *narrow, *bools, *sized_end;
    flow_block *block, *overflow;
    flow_context
        *context; /* for routes that are not a graph's own; its `attachment` is the table */

    flow_attachment *attachments;
    flow_handler *handlers; /* by code, those that hear only their own entity first */
    flow_resume *resumes;
    uint64_t *cancelled; /* [resume]: the last timer started before any cancel of it */
    flow_request_site *requests;
    flow_node_site *nodes;
    flow_received *effects;
    uint32_t attachment_count, handler_count, resume_count, request_count, node_count, effect_count;
    bool ticks;   /* some attachment does */
    bool exposed; /* an indexed column was handed out since it was pinned */
    bool routed;  /* every event has its route to this prefab */

    const char *name;
    flow_prefab_def def; /* with what it inherits, and every guess settled */
    flow_arena arena;
    struct flow_army_table *army;
};

void *flow_overflow_cell(const flow_table *table, uint32_t column, uint32_t row);

/* Good for any row. While a graph runs, or below `capacity`, `data` may be indexed directly. */
static inline void *flow_cell(const flow_table *table, uint32_t column, uint32_t row) {
    if (row >= table->capacity) return flow_overflow_cell(table, column, row);
    return (char *)table->columns[column].data + (size_t)row * table->columns[column].size;
}

static inline uint8_t flow_cell_size(flow_type type) {
    return type == FLOW_BOOL ? 1 : type == FLOW_INT ? 4 : 8;
}

static inline flow_value flow_cell_read(const void *cell, uint32_t size) {
    flow_value value = {0};
    if (size == 8)
        memcpy(&value, cell, 8);
    else if (size == 4)
        value.bits = *(const uint32_t *)cell;
    else
        value.bits = *(const bool *)cell;
    return value;
}

static inline void flow_cell_write(void *cell, uint32_t size, flow_value value) {
    if (size == 8)
        memcpy(cell, &value, 8);
    else if (size == 4)
        *(uint32_t *)cell = (uint32_t)value.bits;
    else
        *(bool *)cell = flow_read_B(value);
}

static inline flow_value flow_cell_load(const flow_table *table, uint32_t column, uint32_t row) {
    return flow_cell_read(flow_cell(table, column, row), table->columns[column].size);
}

/* Tells no watcher and no index: see flow_assign(). */
static inline void flow_cell_store(flow_table *table, uint32_t column, uint32_t row,
                                   flow_value value) {
    flow_cell_write(flow_cell(table, column, row), table->columns[column].size, value);
}

static inline flow_entity flow_row_entity(const flow_table *table, uint32_t row) {
    return *(const flow_entity *)flow_cell(table, FLOW_COLUMN_ENTITY, row);
}

/* 0 if the prefab lacks the property. */
static inline uint32_t flow_column_of(const flow_table *table, flow_property property) {
    return property < table->property_limit ? table->column_of[property] : 0;
}

/* Whether the row is alive and has the behaviour on. */
static inline bool flow_row_enabled(const flow_attachment *attachment, uint32_t row) {
    return *(const bool *)flow_cell(attachment->table, attachment->enabled_column, row);
}

/* NULL if the prefab has no behaviour of that name. */
flow_attachment *flow_table_attachment(const flow_table *table, flow_name behaviour);

static inline bool flow_bitset_has(const flow_bitset *set, uint32_t row) {
    return set->words[row / 64] >> row % 64 & 1;
}

/* Finds the first run of set bits in [*first, limit), as [*first, *end). */
bool flow_bitset_run(const flow_bitset *set, uint32_t limit, uint32_t *first, uint32_t *end);

#endif
