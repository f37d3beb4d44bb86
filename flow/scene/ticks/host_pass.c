/* A host's callback cannot be undone, as a graph's sweep is when the budget ends. So what each
 * piece of rows may spend on searches is settled before it runs, and in the same way on one thread.
 *
 * The pieces go in waves. Each has its rows' shares, and a part of what the waves before have left
 * of the tick's reserve. */
#include "scene/ticks/host_pass.h"

#include "scene/budget/audit.h"
#include "scene/core/errors.h"
#include "scene/query/queries.h"
#include "scene/ticks/prepare.h"

enum { WAVE_ROWS = 64 * FLOW_PIECE_ROWS, MOST_PARTS = 8 };

typedef struct pass {
    flow_scene *scene;
    flow_attachment *attachment;
    double dt;
    uint32_t wave;               /* its first row */
    uint64_t part;               /* of the reserve, for each piece */
    atomic_uint_least64_t drawn; /* from the reserve, in this wave */
} pass;

static void note_failure(flow_scene *scene, uint32_t row, flow_status status) {
    flow_worker *worker = scene->worker;
    if (!worker) flow_succeeded(scene, status);
    if (!worker || status == FLOW_OK || row >= worker->failed_row) return;
    worker->failed_row = row;
    worker->failure = scene->error;
    if (worker->failure.status != status)
        flow_error_set(&worker->failure, status, "%s", flow_status_text(status));
}

/* `scene` is a worker's view, or the scene itself. */
static void run_piece(pass *p, flow_scene *scene, uint32_t first, uint32_t limit) {
    const flow_tick_def *tick = &p->attachment->def->ticks[FLOW_PHASE_EFFECT];
    flow_worker *worker = flow_worker_of(scene, scene->worker);
    uint64_t shares = (uint64_t)(limit - first) * scene->limits->share;
    worker->spent = 0;
    worker->budget = shares + p->part;
    for (uint32_t end;
         flow_bitset_run(&p->attachment->ticks[FLOW_PHASE_EFFECT].rows, limit, &first, &end);
         first = end) {
        double dt = p->dt;
        if (scene->scales.placed)
            end = flow_end_of_one_dt(&scene->scales, p->attachment->table->prefab, first, end, &dt);
        flow_rows rows = flow_table_rows(p->attachment->table, first, end);
        if (tick->rows) note_failure(scene, first, tick->rows(scene, &rows, dt, tick->user));
        for (uint32_t i = 0; !tick->rows && i < rows.count; i++)
            note_failure(scene, first + i, tick->each(scene, rows.entities[i], dt, tick->user));
    }
    if (worker->spent > shares) atomic_fetch_add(&p->drawn, worker->spent - shares);
    if (worker->spent > worker->budget)
        note_failure(scene, limit - 1, flow_audit_refusal(scene, p->attachment));
}

/* ---- On workers ------------------------------------------------------------------------------ */

static void run_on_worker(void *work, flow_worker *worker, uint32_t first, uint32_t limit) {
    pass *p = work;
    if (!worker->ready) {
        worker->view = *p->scene;
        worker->view.worker = worker;
        worker->ready = true;
    }
    run_piece(p, &worker->view, p->wave + first, p->wave + limit);
}

/* A callback on a worker may ask for any property as a column, and could not make one. */
static bool make_all_columns(flow_scene *scene) {
    for (flow_prefab prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; table->record_size && i < table->column_count; i++)
            if (!table->columns[i].hidden && flow_make_columns(scene, table, i, 1) != FLOW_OK)
                return false;
    }
    return true;
}

/* False if the pass is to run on the caller's thread. */
static bool prepare_workers(flow_scene *scene, const flow_attachment *attachment, uint32_t rows) {
    if (scene->def.threads < 2 || scene->tracing || scene->profiling ||
        flow_bitset_count(&attachment->ticks[FLOW_PHASE_EFFECT].rows, rows, FLOW_PIECE_ROWS + 1) <=
            FLOW_PIECE_ROWS ||
        !flow_threads_start(scene) || !make_all_columns(scene))
        return false;
    uint32_t most =
        flow_offer_indexes(scene, scene->queries->searches.items, scene->queries->searches.count);
    if (most == UINT32_MAX) return false;
    for (uint32_t i = 0; i < scene->def.threads; i++) {
        flow_worker *worker = &scene->threads->workers[i];
        if (!flow_prepare_worker(scene, worker) ||
            !flow_list_reserve(&scene->def.allocator, &worker->selection, most))
            return false;
    }
    return true;
}

static void keep_first_failure(flow_scene *scene) {
    const flow_worker *first = scene->threads->workers;
    for (uint32_t i = 1; i < scene->def.threads; i++)
        if (scene->threads->workers[i].failed_row < first->failed_row)
            first = &scene->threads->workers[i];
    if (first->failed_row == UINT32_MAX) return;
    scene->error = first->failure;
    flow_keep_error(scene, scene->error.status);
}

/* ---- The whole ------------------------------------------------------------------------------- */

static void run_in_order(pass *p, uint32_t limit) {
    flow_table_pin(p->attachment->table);
    for (uint32_t first = p->wave, end; first < limit; first = end) {
        end = limit - first > FLOW_PIECE_ROWS ? first + FLOW_PIECE_ROWS : limit;
        run_piece(p, p->scene, first, end);
    }
    flow_table_unpin(p->scene, p->attachment->table);
}

flow_attachment *flow_run_parallel_tick(flow_scene *scene, flow_attachment *first, double dt) {
    if (scene->phase != FLOW_PHASE_EFFECT || !first->def->ticks[FLOW_PHASE_EFFECT].parallel)
        return NULL;
    pass p = {.scene = scene, .attachment = first, .dt = dt};
    uint32_t rows = flow_tick_end(scene, first->table);
    uint64_t reserve = 2 * scene->def.budget;
    bool shared = prepare_workers(scene, first, rows);
    scene->ticking = first;
    for (; p.wave < rows; p.wave += WAVE_ROWS) {
        uint32_t size = rows - p.wave < WAVE_ROWS ? rows - p.wave : WAVE_ROWS;
        uint32_t pieces = (size + FLOW_PIECE_ROWS - 1) / FLOW_PIECE_ROWS;
        p.part = reserve / (pieces < MOST_PARTS ? pieces : MOST_PARTS);
        if (shared)
            flow_threads_share(scene, size, run_on_worker, &p);
        else
            run_in_order(&p, p.wave + size);
        uint64_t drawn = atomic_exchange(&p.drawn, 0);
        reserve -= drawn < reserve ? drawn : reserve;
    }
    scene->ticking = NULL;
    if (shared) keep_first_failure(scene);
    return first;
}
