/* Sharing rows among the scene's threads or the game's. Each worker starts on the same stretch of a
 * table in every pass, which its cache may still hold, and then helps with the others'. */
#include "scene/army.h"

typedef struct share {
    flow_worker *workers;
    uint32_t worker_count, rows;
    flow_piece_fn run;
    void *work;
} share;

bool flow_threads_start(flow_scene *scene) {
    flow_army *army = scene->army;
    uint32_t count = scene->def.threads;
    if (army->workers) return true;
    if (count > 1 && !scene->def.run_tasks && !army->pool) {
        army->pool = flow_thread_pool_new(&scene->def.allocator, count - 1);
        if (!army->pool) return false;
    }
    army->workers = flow_allocate(&scene->def.allocator, count, sizeof *army->workers);
    for (uint32_t i = 0; army->workers && i < count; i++) army->workers[i].parallel = true;
    return army->workers;
}

void flow_threads_stop(flow_scene *scene) {
    flow_army *army = scene->army;
    flow_thread_pool_free(army->pool);
    flow_release(&scene->def.allocator, army->workers, scene->def.threads, sizeof *army->workers);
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

void flow_threads_share(flow_scene *scene, uint32_t rows, flow_piece_fn run, void *work) {
    share s = {scene->army->workers, scene->def.threads, rows, run, work};
    uint32_t pieces = (rows + FLOW_PIECE_ROWS - 1) / FLOW_PIECE_ROWS;
    for (uint32_t i = 0; i < s.worker_count; i++) {
        atomic_store(&s.workers[i].next, pieces * i / s.worker_count);
        s.workers[i].end = pieces * (i + 1) / s.worker_count;
    }
    if (s.worker_count == 1)
        take_pieces(&s, 0);
    else if (scene->def.run_tasks)
        scene->def.run_tasks(scene->def.user, take_pieces, &s, s.worker_count);
    else
        flow_thread_pool_run(scene->army->pool, take_pieces, &s);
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
