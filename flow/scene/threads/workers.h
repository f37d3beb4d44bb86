/* What each thread writes while it runs scripts, and sharing rows among the threads. Workers of a
 * parallel pass never allocate: all that they could need is reserved first. */
#ifndef FLOW_SCENE_THREADS_WORKERS_H
#define FLOW_SCENE_THREADS_WORKERS_H

#include "base/atomic.h"
#include "base/thread_pool.h"
#include "scene/core/run.h"
#include "scene/core/scene.h"
#include "scene/core/sum.h"

typedef struct flow_list_room {
    flow_members list;
    uint32_t capacity;
} flow_list_room;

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
    FLOW_ARRAY(flow_binned_sum) binned; /* set up only where an entry says so */

    /* The rest is for parallel passes. */
    uint64_t budget, spent;
    flow_value *tape;       /* where the next DEFERRED call is recorded */
    FLOW_ARRAY(char) block; /* holds its contexts, registers and scratch */
    flow_records no_room;
    bool ready;
    const uint32_t
        *gathered; /* the table's row for each of its own, or NULL: see spatial_order.h */
    uint32_t failed_row;
    flow_error failure;
    flow_scene view;  /* what a host's callback is given */
    atomic_uint next; /* of the pieces that are first its own, and then anyone's */
    uint32_t end;
    char apart[64]; /* keeps `next` off the following worker's cache line */
} flow_worker;

typedef struct flow_threads {
    flow_worker serial;   /* runs all that is not part of a parallel pass */
    flow_worker *workers; /* [threads], from the first parallel pass on */
    flow_thread_pool *pool;
} flow_threads;

/* Sets scene->threads. False when out of memory. */
bool flow_threads_new(flow_scene *scene);
void flow_threads_free(flow_scene *scene);
/* Between updates: gives back the working memory that grew with the population. */
void flow_threads_trim(flow_scene *scene);

static inline flow_worker *flow_worker_of(const flow_scene *scene, void *worker) {
    return worker ? worker : &scene->threads->serial;
}

bool flow_list_reserve(const flow_allocator *allocator, flow_list_room *room, size_t count);

/* A routine returned false: pops the lists that it left open. */
void flow_close_lists(flow_context *context);

enum { FLOW_PIECE_ROWS = 256 };

/* The place in the grid of each gathered row. */
static inline const uint32_t *flow_gathered_places(const flow_worker *worker) {
    return worker->gathered + FLOW_PIECE_ROWS;
}

typedef void (*flow_piece_fn)(void *work, flow_worker *worker, uint32_t first, uint32_t end);

/* Makes the workers, and starts any threads, at the first call. False when out of memory. */
bool flow_threads_start(flow_scene *scene);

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

#endif
