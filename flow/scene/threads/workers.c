/* Sharing rows among the scene's threads or the game's. Each worker starts on the same stretch of a
 * table in every pass, which its cache may still hold, and then helps with the others'. */
#include "scene/threads/workers.h"

#include "base/float_environment.h"

typedef struct share {
    flow_worker *workers;
    uint32_t worker_count, rows;
    flow_piece_fn run;
    void *work;
} share;

bool flow_threads_start(flow_scene *scene) {
    uint32_t count = scene->def.threads;
    if (scene->threads->workers) return true;
    if (count > 1 && !scene->def.run_tasks && !scene->threads->pool) {
        scene->threads->pool = flow_thread_pool_new(&scene->def.allocator, count - 1);
        if (!scene->threads->pool) return false;
    }
    scene->threads->workers =
        flow_allocate(&scene->def.allocator, count, sizeof *scene->threads->workers);
    for (uint32_t i = 0; scene->threads->workers && i < count; i++)
        scene->threads->workers[i].parallel = true;
    return scene->threads->workers;
}

static void take_pieces(void *work, uint32_t index) {
    const share *s = work;
    for (uint32_t turn = 0; turn < s->worker_count; turn++) {
        flow_worker *owner = &s->workers[(index + turn) % s->worker_count];
        for (uint32_t piece; (piece = atomic_fetch_add(&owner->next, 1)) < owner->end;) {
            uint32_t first = piece * FLOW_PIECE_ROWS, end = first + FLOW_PIECE_ROWS;
            s->run(s->work, &s->workers[index], first, end < s->rows ? end : s->rows);
        }
    }
}

/* A thread of the game's may have any floating-point environment. */
static void take_pieces_for_host(void *work, uint32_t index) {
    flow_float_environment host = flow_floats_set_default();
    take_pieces(work, index);
    flow_floats_restore(host);
}

/* The game may run other jobs on this thread while it waits, and those may change the environment.
 */
static void run_host_tasks(const flow_scene *scene, share *s) {
    scene->def.run_tasks(scene->def.user, take_pieces_for_host, s, s->worker_count);
    if (!flow_floats_are_default()) flow_floats_set_default();
}

void flow_threads_share(flow_scene *scene, uint32_t rows, flow_piece_fn run, void *work) {
    share s = {scene->threads->workers, scene->def.threads, rows, run, work};
    uint32_t pieces = (rows + FLOW_PIECE_ROWS - 1) / FLOW_PIECE_ROWS;
    for (uint32_t i = 0; i < s.worker_count; i++) {
        atomic_store(&s.workers[i].next, pieces * i / s.worker_count);
        s.workers[i].end = pieces * (i + 1) / s.worker_count;
    }
    if (s.worker_count == 1 || !FLOW_HAS_ATOMICS)
        take_pieces(&s, 0);
    else if (scene->def.run_tasks)
        run_host_tasks(scene, &s);
    else
        flow_thread_pool_run(scene->threads->pool, take_pieces, &s);
}

typedef struct division {
    flow_part_fn run;
    void *work;
    uint32_t parts;
} division;

static void run_part(void *work, flow_worker *worker, uint32_t first, uint32_t end) {
    (void)worker, (void)end;
    const division *d = work;
    d->run(d->work, first / FLOW_PIECE_ROWS, d->parts);
}

void flow_threads_divide(flow_scene *scene, uint32_t parts, flow_part_fn run, void *work) {
    if (parts == 1)
        run(work, 0, 1);
    else
        flow_threads_share(scene, parts * FLOW_PIECE_ROWS, run_part, &(division){run, work, parts});
}

bool flow_list_reserve(const flow_allocator *allocator, flow_list_room *room, size_t count) {
    return count <= room->capacity ||
           flow_grow(allocator, &room->list.items, &room->capacity, count, sizeof(flow_member));
}

void flow_close_lists(flow_context *context) {
    flow_worker_of(flow_scene_of(context), context->worker)->depth = 0;
    context->list = NULL;
}

static void free_list(const flow_allocator *allocator, flow_list_room *room) {
    flow_release(allocator, room->list.items, room->capacity, sizeof *room->list.items);
    *room = (flow_list_room){0};
}

/* The selection stays, since the host may still be reading it. */
static void trim_worker(const flow_allocator *allocator, flow_worker *worker) {
    for (size_t i = 0; i < FLOW_COUNT_OF(worker->lists); i++)
        free_list(allocator, &worker->lists[i]);
    flow_array_free(allocator, &worker->accumulator_block);
    flow_array_free(allocator, &worker->binned);
    worker->accumulator = NULL;
    worker->affected = worker->accumulator_room = 0;
}

void flow_threads_trim(flow_scene *scene) {
    for (uint32_t i = 0; scene->threads->workers && i < scene->def.threads; i++)
        trim_worker(&scene->def.allocator, &scene->threads->workers[i]);
    trim_worker(&scene->def.allocator, &scene->threads->serial);
}

static void free_worker(const flow_allocator *allocator, flow_worker *worker) {
    trim_worker(allocator, worker);
    free_list(allocator, &worker->selection);
    flow_array_free(allocator, &worker->block);
}

bool flow_threads_new(flow_scene *scene) {
    scene->threads = flow_allocate(&scene->def.allocator, 1, sizeof *scene->threads);
    return scene->threads;
}

void flow_threads_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_threads *threads = scene->threads;
    if (!threads) return;
    flow_thread_pool_free(threads->pool);
    for (uint32_t i = 0; threads->workers && i < scene->def.threads; i++)
        free_worker(allocator, &threads->workers[i]);
    flow_release(allocator, threads->workers, scene->def.threads, sizeof *threads->workers);
    free_worker(allocator, &threads->serial);
    flow_release(allocator, threads, 1, sizeof *threads);
}
