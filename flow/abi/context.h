/* All that running code sees of a scene. The scene fills a context for each graph in each prefab;
 * the executors and generated C, which carries this file, only read it. */
#ifndef FLOW_ABI_CONTEXT_H
#define FLOW_ABI_CONTEXT_H

#include "abi/operations.h"
#include "abi/sparse.h"
#include "abi/timer_group.h"

#include <string.h>

/* A handle is `generation << 32 | index`, and reaches a row if slots[index] has its generation. A
 * slot that is not in use has prefab 0, which has no columns; slot 0 is never used. */
typedef struct flow_slot {
    uint32_t row;
    uint16_t prefab, generation;
} flow_slot;

/* A row of records, each a head, an entity and words. */
typedef struct flow_records {
    flow_value *items;
    uint32_t count, capacity;
} flow_records;

typedef struct flow_world {
    flow_slot *slots;
    uint32_t slot_count;
    bool interrupted; /* the scene has something to see to before the next event or row */
    uint64_t clock;
    uint8_t *dying; /* [slot]: not 0 from `destroy` until the handle dies. It moves with `slots`. */
} flow_world;

/* With fewer slots than this, a scene stays in the cache with no prefetching. */
enum { FLOW_CACHED_SLOTS = 4096 };

/* The entity's slot, or one with prefab 0 if it is dead. */
static inline flow_slot flow_locate(const flow_world *world, flow_entity entity) {
    uint32_t index = (uint32_t)entity;
    if (index < world->slot_count && world->slots[index].generation == entity >> 32)
        return world->slots[index];
    return (flow_slot){0, 0, 0};
}

/* ALIVE. A dying entity is not, though it can still be located. The answer may change at a DESTROY
 * and in any CLOBBERS service. */
static inline bool flow_lives(const flow_world *world, flow_entity entity) {
    return flow_locate(world, entity).prefab && !world->dying[(uint32_t)entity];
}

/* What SELECT found. For a ball, value[0] starts as the square of the member's distance. */
typedef struct flow_member {
    flow_entity entity;
    double value[3];
} flow_member;

/* It and its members stay where they are until it is popped. */
typedef struct flow_members {
    flow_member *items;
    uint32_t count;
} flow_members;

/* How a service may be moved among the work of different entities. */
typedef enum flow_order {
    FLOW_READS,    /* changes nothing that a script can see, and may run on any thread */
    FLOW_COMMUTES, /* may run in any order and on any thread */
    FLOW_DEFERRED, /* has no results and never stops the impulse: may be buffered, in order */
    FLOW_SERIAL,   /* must run in its turn, and may move columns and slots */
    FLOW_CLOBBERS  /* likewise, and may also write any property or variable */
} flow_order;

/* The table of services: X(CODE, name, order, table, in, out, phases). Blobs store a row's place.
 *
 *   name     The scene's flow_service_NAME() runs it.
 *   order    A flow_order.
 *   table    What `index` picks from: one of the blob's tables, the PHASES, or NOTHING; a
 *            flow_sharing; a type of LISTS, or any COUNTED one; or a remote list that is EDITED.
 *   in, out  The words that go in and come back. A letter is one word of that machine type, and a
 *            star is the words that the item at `index` declares, or for a list those of its item.
 *   phases   ANY; EFFECT, for the effect phase alone; STATE, for anywhere but there; or DECLARED,
 *            which is ANY for a function that is declared a query, and otherwise STATE.
 *
 * The comment above a row says what its words mean. */
/* clang-format off */
#define FLOW_SERVICES(X) \
    /* to, args */ \
    X(SEND,       send,       DEFERRED, EVENTS,    "W*",   "",      STATE) \
    /* to, args */ \
    X(POST,       post,       DEFERRED, EVENTS,    "W*",   "",      STATE) \
    /* behaviour's name, args */ \
    X(BROADCAST,  broadcast,  DEFERRED, EVENTS,    "W*",   "",      STATE) \
    /* to, clock units, args */ \
    X(SCHEDULE,   schedule,   DEFERRED, EVENTS,    "WW*",  "",      STATE) \
    /* to, clock units, hashes that stand for the node now and before it was renamed, args */ \
    X(EVERY,      every,      DEFERRED, EVENTS,    "WWWW*", "",     STATE) \
    /* to */ \
    X(UNSCHEDULE, unschedule, DEFERRED, EVENTS,    "W",    "",      STATE) \
    /* clock units, repeat, args */ \
    X(START,      start,      DEFERRED, RESUMES,   "WB*",  "",      STATE) \
    X(CANCEL,     cancel,     DEFERRED, RESUMES,   "",     "",      STATE) \
    /* the first of the args, as an int or as a word; the other is 0 */ \
    X(CANCEL_ONE, cancel_one, DEFERRED, RESUMES,   "IW",   "",      STATE) \
    /* entity; ALIVE, FIND and searches show it at once: see flow_analyse_tick() */ \
    X(DESTROY,    destroy,    DEFERRED, NOTHING,   "W",    "",      STATE) \
    /* value, previous (after the store) */ \
    X(CHANGED,    changed,    DEFERRED, FIELDS,    "**",   "",      STATE) \
    /* on */ \
    X(TICKING,    ticking,    DEFERRED, PHASES,    "B",    "",      STATE) \
    /* entity and value for each step, args */ \
    X(REQUEST,    request,    DEFERRED, REQUESTS,  "*",    "",      STATE) \
    /* the site's pins */ \
    X(LOG,        log,        SERIAL,   SITES,     "*",    "",      ANY) \
    /* the site's pins */ \
    X(TRACE,      trace,      SERIAL,   TRACES,    "*",    "",      ANY) \
    /* the pins -> entity */ \
    X(SPAWN,      spawn,      SERIAL,   SPAWNS,    "*",    "W",     STATE) \
    /* prefab's name, the pins -> entity */ \
    X(SPAWN_NAMED, spawn_named, SERIAL, SPAWNS,    "W*",   "W",     STATE) \
    /* entity, behaviour's name, on */ \
    X(ENABLE,     enable,     SERIAL,   NOTHING,   "WWB",  "",      STATE) \
    /* entity, name */ \
    X(SET_NAME,   set_name,   SERIAL,   NOTHING,   "WW",   "",      STATE) \
    /* entity, scale */ \
    X(SET_TIME_SCALE, set_time_scale, SERIAL, NOTHING, "WN", "",    STATE) \
    /* entity -> number, 0 if it is dead */ \
    X(RANDOM_OF,  random_of,  SERIAL,   NOTHING,   "W",    "N",     ANY) \
    /* entity, value */ \
    X(SET,        set,        CLOBBERS, REMOTES,   "W*",   "",      STATE) \
    /* inputs -> outputs */ \
    X(CALL,       call,       CLOBBERS, FUNCTIONS, "*",    "*",     DECLARED) \
    /* in event, outputs, state, inputs -> fire, outputs, state */ \
    X(NODE,       node,       CLOBBERS, CUSTOMS,   "I*",   "I*",    STATE) \
    /* entity, priority, value */ \
    X(AFFECT,     affect,     COMMUTES, EFFECTS,   "WN*",  "",      EFFECT) \
    /* entity, behaviour's name -> on */ \
    X(ENABLED,    enabled,    READS,    NOTHING,   "WW",   "B",     ANY) \
    /* entity -> scale */ \
    X(TIME_SCALE, time_scale, READS,    NOTHING,   "W",    "N",     ANY) \
    /* entity -> the clock units that passed for it in the latest update */ \
    X(LAST_STEP,  last_step,  READS,    NOTHING,   "W",    "W",     ANY) \
    /* name -> entity */ \
    X(FIND,       find,       READS,    NOTHING,   "W",    "W",     ANY) \
    /* row, from 1 -> its value, or for any other number the first row's */ \
    X(CELL,       cell,       READS,    COLUMNS,   "I",    "*",     ANY) \
    /* key -> its row, or 0 */ \
    X(ROW,        row,        READS,    COLUMNS,   "*",    "I",     ANY) \
    /* the site's pins, which are bools, ints or names; it always ends the impulse */ \
    X(FAIL,       fail,       READS,    SITES,     "*",    "",      ANY) \
    /* From here to SHUFFLE they are for lists and text: see scene/heap/heap.h. \
     * The value that is about to be stored in the field */ \
    X(HOLD,       hold,       SERIAL,   FIELDS,    "W",    "",      ANY) \
    /* value */ \
    X(SHARE,      share,      SERIAL,   SHARINGS,  "W",    "",      ANY) \
    X(LITERAL,    literal,    READS,    LITERALS,  "",     "W",     ANY) \
    /* list, index from 1, whether a bad one fails -> item, or zero */ \
    X(ITEM,       item,       READS,    LISTS,     "WIB",  "*",     ANY) \
    /* list, item -> its index, or 0 */ \
    X(INDEX_OF,   index_of,   READS,    LISTS,     "W*",   "I",     ANY) \
    /* two lists or texts -> whether they are equal */ \
    X(SAME,       same,       READS,    COUNTED,   "WW",   "B",     ANY) \
    /* list, flow_fold, whether it fails unless it is an int -> count, index, 3 numbers */ \
    X(REDUCE,     reduce,     READS,    LISTS,     "WIB",  "IINNN", ANY) \
    /* -> a list that is being built */ \
    X(BUILD,      build,      SERIAL,   LISTS,     "",     "W",     ANY) \
    /* that, item */ \
    X(PUSH,       push,       SERIAL,   LISTS,     "W*",   "",      ANY) \
    /* that -> the list */ \
    X(BUILT,      built,      SERIAL,   LISTS,     "W",    "W",     ANY) \
    /* the site's pins -> text */ \
    X(JOIN,       join,       SERIAL,   SITES,     "*",    "W",     ANY) \
    /* whether a bad pattern fails, the site's pins, of which the first is that -> text */ \
    X(FORMAT,     format,     SERIAL,   SITES,     "B*",   "W",     ANY) \
    /* entity, item */ \
    X(APPEND,     append,     CLOBBERS, EDITED,    "W*",   "",      STATE) \
    /* entity, index, item */ \
    X(INSERT,     insert,     CLOBBERS, EDITED,    "WI*",  "",      STATE) \
    X(SET_ITEM,   set_item,   CLOBBERS, EDITED,    "WI*",  "",      STATE) \
    /* entity, index -> item */ \
    X(REMOVE,     remove,     CLOBBERS, EDITED,    "WI",   "*",     STATE) \
    /* entity, descending, a list of keys or 0 */ \
    X(SORT,       sort,       CLOBBERS, EDITED,    "WBW",  "",      STATE) \
    /* entity */ \
    X(SHUFFLE,    shuffle,    CLOBBERS, EDITED,    "W",    "",      STATE) \
    /* as SELECT -> as FOLD, with no list between */ \
    X(QUERY,      query,      READS,    QUERIES,   "W*",   "IWNNN", ANY) \
    /* except, center and radius or min and max, a word for each test; pushes a list */ \
    X(SELECT,     select,     READS,    QUERIES,   "W*",   "",      ANY) \
    /* -> count, entity, 3 numbers; pops the list */ \
    X(FOLD,       fold,       READS,    QUERIES,   "",     "IWNNN", ANY) \
    /* pops the list */ \
    X(DROP,       drop,       READS,    NOTHING,   "",     "",      ANY)
/* clang-format on */

enum {
#define FLOW_SERVICE_ENUM(code, name, order, ...) FLOW_SERVICE_##code,
    FLOW_SERVICES(FLOW_SERVICE_ENUM)
#undef FLOW_SERVICE_ENUM
        FLOW_SERVICE_COUNT
};

/* One cell for each row of a table: a column, whose stride is a cell's size, or a place in each
 * row's record. */
typedef struct flow_cells {
    char *base;
    size_t stride;
} flow_cells;

static inline void *flow_cell_in(flow_cells cells, size_t row) {
    return cells.base + row * cells.stride;
}

/* An entry of the flow_sparse that holds a property in each prefab. */
typedef struct flow_prefab_cells {
    uint32_t prefab;
    flow_cells words[FLOW_MAX_VALUE_WORDS];
} flow_prefab_cells;

/* A property in every prefab. Most belong to one prefab, which is tried first. */
typedef struct flow_shared_cells {
    flow_sparse by_prefab;
    struct flow_first_owner {
        flow_prefab_cells cells; /* a copy of its entry; with no owner, that of prefab 0 */
        const struct flow_table *table;
        const flow_entity *first_handle; /* the table's, as in flow_context */
        const uint64_t *in_order;
    } first;
} flow_shared_cells;

static inline const flow_shared_cells *flow_shared_cells_of(const flow_sparse *by_prefab) {
    return (const flow_shared_cells *)(const void *)by_prefab;
}

/* One word of a property, in any prefab. */
typedef struct flow_remote {
    const flow_sparse *by_prefab;
    size_t word;
} flow_remote;

/* They have no base if the prefab lacks the property or has never had a row. */
static inline flow_cells flow_cells_in(flow_remote remote, uint32_t prefab) {
    const flow_prefab_cells *found = flow_sparse_find(remote.by_prefab, sizeof *found, prefab);
    return found->words[remote.word];
}

/* Likewise for an entity's prefab, and says where in them the entity is. */
static inline flow_cells flow_cells_of_entity(const flow_world *world, flow_remote remote,
                                              flow_entity entity, flow_slot *slot) {
    const struct flow_first_owner *first = &flow_shared_cells_of(remote.by_prefab)->first;
    uint64_t row = entity - *first->first_handle;
    if (row < *first->in_order) {
        *slot = (flow_slot){(uint32_t)row, (uint16_t)first->cells.prefab, 0};
        return first->cells.words[remote.word];
    }
    *slot = flow_locate(world, entity);
    return flow_cells_in(remote, slot->prefab);
}

typedef struct flow_context flow_context;

/* `values` holds `count` words and has room for the results, which replace them from the start.
 * Returns false to end the impulse; the scene has then recorded why. Before it calls a service or
 * `charge`, running code stores the calling node's number in `context->node`. */
typedef bool (*flow_service_fn)(flow_context *context, uint32_t row, uint32_t index,
                                flow_value *values, uint32_t count);

typedef struct flow_services {
    flow_service_fn run[FLOW_SERVICE_COUNT];
    /* Takes a repeat's iterations from the budget; SELECT charges for its own list. */
    bool (*charge)(flow_context *context, uint32_t row, uint32_t iterations);
    const struct flow_bulk_services *bulk; /* for the batched executor */
    /* Between two records of a burst: delivers what is queued. False if that is the scene's to do.
     */
    bool (*drain)(flow_context *context);
} flow_services;

/* For a parallel pass each thread has its own copy, with its own registers, scratch and worker.
 * Pointers in it may change in any SERIAL or CLOBBERS service; the context itself never moves. */
struct flow_context {
    /* What most handlers use comes first, and shares a line of the cache. */
    const flow_services *services;
    flow_world *world;
    char *records; /* by row, each of `record_size` bytes; NULL if every cell is a column */
    size_t record_size;
    uint32_t prefab;
    uint32_t node;      /* that is calling the scene, for messages; 0 if it is not known */
    flow_entity self;   /* whose event is being handled; 0 in a tick */
    flow_members *list; /* the one that the last SELECT to be still open pushed */
    const struct flow_blob *blob;
    flow_value *registers;       /* stepped: a copy of the blob's register table */
    void *scratch;               /* flow_graph's scratch_size bytes, aligned to 64 */
    const flow_entity *entities; /* by row */
    flow_cells streams;
    /* The table's: `*in_order` rows from the first have `*first_handle` plus their number. */
    const flow_entity *first_handle;
    const uint64_t *in_order;
    const flow_remote *remote; /* [remote cell] */
    /* What executors append to. A worker's have no room, so that its calls can be held back. */
    flow_records *queue, *posted, *requests;
    const flow_open_group *open_groups;
    uint32_t *timer_count;
    const uint64_t *cancelled;            /* [resume]: see flow_group_for() */
    const uint32_t *events;               /* the scene's numbers for the blob's */
    uint32_t first_request, first_resume; /* the codes of the blob's first */
    void *attachment, *worker;            /* the scene's own */
    flow_cells cells[];                   /* those of a tick that is given a range are columns */
};

/* An event names its entity, which spares a miss in a column that is seldom read. */
static inline flow_entity flow_self(const flow_context *context, size_t row) {
    return context->self ? context->self : context->entities[row];
}

/* SEND, POST and REQUEST only append a record, and executors do that themselves while there is
 * room. This returns where the service's `count` words go, or NULL if it must be called. */
static inline flow_value *flow_open_record(flow_context *context, uint32_t service, size_t row,
                                           uint32_t index, uint32_t count) {
    bool request = service == FLOW_SERVICE_REQUEST;
    flow_records *records = request                        ? context->requests
                            : service == FLOW_SERVICE_SEND ? context->queue
                                                           : context->posted;
    uint32_t at = records->count, end = at + 1 + request + count;
    if (end > records->capacity) return NULL;
    flow_value *record = records->items + at;
    records->count = end;
    record->head.event = request ? context->first_request + index : context->events[index];
    record->head.words = count + request - 1;
    if (request) record[1].entity = flow_self(context, row);
    return record + 1 + request;
}

/* Likewise for the `count` args of a START that does not repeat. */
static inline flow_value *flow_open_timer(flow_context *context, size_t row, uint32_t index,
                                          uint64_t delay, uint32_t count) {
    flow_timer *group =
        flow_group_for(context->open_groups, delay, count, context->cancelled[index]);
    return group ? flow_group_append(group, context->timer_count, context->first_resume + index,
                                     count, flow_self(context, row))
                 : NULL;
}

/* Whether it edits a list, perhaps in place. */
static inline bool flow_edits_list(uint32_t service) {
    return service >= FLOW_SERVICE_APPEND && service <= FLOW_SERVICE_SHUFFLE;
}

/* Whether it only reads lists or text, but may fail or spend budget. */
static inline bool flow_reads_list(uint32_t service) {
    return service >= FLOW_SERVICE_ITEM && service <= FLOW_SERVICE_REDUCE;
}

/* Whether its index is a field's. */
static inline bool flow_names_field(uint32_t service) {
    return service == FLOW_SERVICE_CHANGED || service == FLOW_SERVICE_HOLD;
}

static inline bool flow_only_appends(uint32_t service) {
    return service == FLOW_SERVICE_SEND || service == FLOW_SERVICE_POST ||
           service == FLOW_SERVICE_REQUEST;
}

/* X(kind) for each kind of column. */
#define FLOW_KINDS(X) X(B) X(I) X(N) X(W)

/* flow_fetch_N(context, remote cell, entity): any entity's property, or zero. */
#define FLOW_FETCH(K)                                                                              \
    static inline flow_##K flow_fetch_##K(const flow_context *context, uint32_t cell,              \
                                          flow_entity entity) {                                    \
        flow_slot slot;                                                                            \
        flow_cells cells =                                                                         \
            flow_cells_of_entity(context->world, context->remote[cell], entity, &slot);            \
        return cells.base ? *(const flow_##K *)flow_cell_in(cells, slot.row) : 0;                  \
    }
FLOW_KINDS(FLOW_FETCH)
#undef FLOW_FETCH

/* Runs one routine for one row. Returns false if a service or the budget ended the impulse, and
 * the scene then pops whatever lists are left. `args` is read before any service is called. */
typedef bool (*flow_routine_fn)(flow_context *context, uint32_t row, const flow_value *args,
                                const void *data);

/* Runs a routine for the record at `at`, whose entity is in `row`, and for the records that follow
 * with the same head and the same prefab, up to the one at `last`. It stops after one that fails or
 * interrupts the world, and after one that queues records unless it delivers them itself. It
 * returns the first that it did not run. */
typedef const flow_value *(*flow_burst_fn)(flow_context *context, uint32_t row,
                                           const flow_value *at, const void *data,
                                           const flow_value *last);

/* Turns to the entity of the record at `at`. False unless it is of the context's prefab. */
static inline bool flow_burst_row(flow_context *context, const flow_value *at, uint32_t *row) {
    uint64_t number = at[1].entity - *context->first_handle;
    context->self = at[1].entity;
    *row = (uint32_t)number;
    if (number < *context->in_order) return true;
    const flow_world *world = context->world;
    uint32_t index = (uint32_t)at[1].entity;
    if (index >= world->slot_count) return false;
    const flow_slot *slot = &world->slots[index];
    *row = slot->row;
    uint32_t tag; /* its prefab and generation, compared at once */
    memcpy(&tag, (const char *)slot + offsetof(flow_slot, prefab), sizeof tag);
    return tag == (at[1].entity >> 32 << 16 | context->prefab);
}

/* Whether a burst goes on with the record at `at`, and if so in which row. */
static inline bool flow_burst_goes_on(flow_context *context, uint64_t head, const flow_value *at,
                                      const flow_value *last, uint32_t *row) {
    return at <= last && at->bits == head && !context->world->interrupted &&
           !context->queue->count && flow_burst_row(context, at, row);
}

/* Runs an independent tick for rows [first, end), as if one after another, up to any that fails. */
typedef bool (*flow_range_fn)(flow_context *context, uint32_t first, uint32_t end,
                              const flow_value *args, const void *data);

/* Linked code: runs any tick for rows from `first` and below `end`, up to one that fails or
 * interrupts the world. Returns the row to go on from. */
typedef uint32_t (*flow_pass_fn)(flow_context *context, uint32_t first, uint32_t end,
                                 const flow_value *args, const void *data);

#endif
