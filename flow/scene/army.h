/* What a scene keeps for queries, effects, transactions and threads. */
#ifndef FLOW_SCENE_ARMY_H
#define FLOW_SCENE_ARMY_H

#include "base/thread_pool.h"
#include "scene/army_hooks.h"
#include "scene/query/search.h"
#include "vm/batch/services.h"

/* A transaction's step or check, or the whole, in the numbers of one scene. Their `cells` are by
 * prefab, and hold while the plan's `links` is the scene's. */
typedef struct flow_transaction_step {
    void *const *cells;
    uint32_t action; /* see admission.c */
    flow_property property;
    flow_type type;
    flow_step_kind kind;
} flow_transaction_step;

typedef struct flow_transaction_check {
    void *const *cells, *const *limit_cells;
    bool is_int, limit_is_int;
    flow_property property, limit_property;
    flow_comparison comparison;
    double limit;
} flow_transaction_check;

typedef struct flow_transaction_plan {
    flow_transaction_step *steps;
    flow_transaction_check *checks;
    uint32_t step_count, check_count;
    uint32_t operand_words, argument_words;
    uint32_t accepted, rejected; /* codes of records, or 0 */
    uint64_t links;
    bool noticed;     /* a watcher or an index must hear of some change */
    const char *name; /* this and the next are set for a host's */
    uint64_t shape;
} flow_transaction_plan;

/* A waiting request: its requester's spawn number and prefab, and its record in scene->requests. */
typedef struct flow_pending_request {
    uint64_t rank;
    uint32_t record;
    flow_prefab prefab;
} flow_pending_request;

typedef struct flow_army_attachment {
    flow_bound_query *searches; /* by the blob's queries */
    uint32_t most_lists;        /* open at once */
} flow_army_attachment;

/* A table that some index takes in points to the army's one, which turns the table's hooks on. */
typedef struct flow_army_table {
    char unused;
} flow_army_table;

/* Where a prefab's rows start in an accumulator, and the words of each: 0 if it does not receive
 * the effect. */
typedef struct flow_accumulator_span {
    size_t start, words;
} flow_accumulator_span;

/* What one thread writes while it runs scripts. */
typedef struct flow_worker {
    bool parallel;
    uint64_t
        affected; /* flow_effect_bit() of each effect that `accumulator` may not be all zeros for */
    uint32_t depth;
    flow_list_room lists[FLOW_MAX_LOOPS], selection;
    uint64_t *accumulator; /* contributions to effects: see accumulator.h */
    bool *marks; /* [page of the accumulator]: an entry that starts there may not be zeros */
    size_t accumulator_room;
    FLOW_ARRAY(uint64_t) accumulator_block;

    /* The rest is for parallel passes. */
    uint64_t budget, spent;
    flow_value *tape;       /* where the next DEFERRED call is recorded */
    FLOW_ARRAY(char) block; /* holds its contexts, registers and scratch */
    flow_records no_room;
    bool ready;
    const uint32_t *gathered; /* the table's row for each of its own, or NULL: see gather.h */
    uint32_t failed_row;
    flow_error failure;
    flow_scene view;  /* what a host's callback is given */
    atomic_uint next; /* of the pieces that are first its own, and then anyone's */
    uint32_t end;
    char apart[64]; /* keeps `next` off the following worker's cache line */
} flow_worker;

typedef struct flow_army {
    const flow_shape_filter *filters;
    flow_index *indexes;
    flow_army_table hooked;
    bool unreported_moves; /* a running graph may be storing to an indexed column without telling */
    FLOW_ARRAY(flow_bound_query) searches;   /* the host's; number n is item n - 1 */
    FLOW_ARRAY(flow_transaction_plan) plans; /* likewise */
    FLOW_ARRAY(flow_pending_request) pending;
    flow_arena arena;

    FLOW_ARRAY(flow_accumulator_span) spans; /* [effect][prefab] */
    size_t accumulator_size;

    flow_worker serial;   /* runs all that is not part of a parallel pass */
    flow_worker *workers; /* [threads], from the first parallel pass on */
    flow_thread_pool *pool;
    flow_services services; /* a worker's */
    FLOW_ARRAY(flow_value) tapes;
    FLOW_ARRAY(uint32_t) tape_lengths;
    FLOW_ARRAY(uint32_t) order; /* of a gathered pass */
    FLOW_ARRAY(char) undo;
    FLOW_ARRAY(uint32_t) written; /* the columns in `undo` */
} flow_army;

static inline flow_worker *flow_worker_of(const flow_scene *scene, void *worker) {
    return worker ? worker : &scene->army->serial;
}

/* ---- queries.c ------------------------------------------------------------------------------ */

static inline flow_bound_query *flow_search_of(const flow_context *context, uint32_t index) {
    return &((const flow_attachment *)context->attachment)->army->searches[index];
}

/* Fills in a search from one of the attachment's blob's queries. */
void flow_search_bind(flow_bound_query *search, const flow_attachment *attachment,
                      const flow_blob_query *query);
/* Finds and links the search's index if need be. False when out of memory. */
bool flow_search_link(flow_scene *scene, flow_bound_query *search);
bool flow_list_reserve(const flow_allocator *allocator, flow_list_room *room, size_t count);

/* ---- army.c --------------------------------------------------------------------------------- */

/* Has the scene report changes to what the search's index is sorted by. */
void flow_army_watch(flow_scene *scene, const flow_bound_query *search);

/* ---- effects.c ------------------------------------------------------------------------------ */

static inline uint64_t flow_effect_bit(flow_effect effect) { return (uint64_t)1 << effect % 64; }

bool flow_affect_bulk(const flow_bulk *call);

/* ---- accumulators.c
 * ------------------------------------------------------------------------------ */

/* Lays the accumulators out for this update's rows. Both give false when out of memory. */
bool flow_effects_open(flow_scene *scene);
bool flow_accumulator_reserve(flow_scene *scene, flow_worker *worker);
/* Moves the workers' contributions to these effects into the serial accumulator, or throws them
 * away. */
void flow_effects_collect(flow_scene *scene, uint64_t effects);
void flow_effects_discard(flow_scene *scene, uint64_t effects);
/* Writes the combined values to the tables and clears the accumulators. If they could not be
 * opened, every effect takes its default. */
void flow_effects_close(flow_scene *scene);

/* ---- threads.c ------------------------------------------------------------------------------ */

enum { FLOW_PIECE_ROWS = 256 };

typedef void (*flow_piece_fn)(void *work, flow_worker *worker, uint32_t first, uint32_t end);

/* Makes the workers, and starts any threads, at the first call. False when out of memory. */
bool flow_threads_start(flow_scene *scene);
void flow_threads_stop(flow_scene *scene);
/* Runs rows [0, rows) in pieces that start at multiples of FLOW_PIECE_ROWS, on started threads. */
void flow_threads_share(flow_scene *scene, uint32_t rows, flow_piece_fn run, void *work);
/* Runs each part once, on started threads. Part i of as many as there are threads mostly gets the
 * thread that flow_threads_share() gives flow_part_of() the rows to. */
typedef void (*flow_part_fn)(void *work, uint32_t part, uint32_t parts);
void flow_threads_divide(flow_scene *scene, uint32_t parts, flow_part_fn run, void *work);

static inline flow_run flow_part_of(uint32_t rows, uint32_t part, uint32_t parts) {
    uint64_t pieces = ((uint64_t)rows + FLOW_PIECE_ROWS - 1) / FLOW_PIECE_ROWS;
    uint64_t first = pieces * part / parts * FLOW_PIECE_ROWS;
    uint64_t end = pieces * (part + 1) / parts * FLOW_PIECE_ROWS;
    return (flow_run){(uint32_t)(first < rows ? first : rows), (uint32_t)(end < rows ? end : rows)};
}

/* ---- transactions.c ------------------------------------------------------------------------- */

/* Fills in a plan from one of the attachment's blob's requests. False when out of memory. */
bool flow_transaction_plan_bind(flow_transaction_plan *plan, flow_attachment *attachment,
                                const flow_blob_request *request);

/* ---- admission.c ---------------------------------------------------------------------------- */

/* Tries the waiting requests, and queues their outcomes. */
void flow_admit_requests(flow_scene *scene);

#endif
