#include "scene/ticks/host_pass.h"

#include "scene/core/errors.h"
#include "scene/query/queries.h"
#include "scene/ticks/prepare.h"

/* ---- A host's effect tick -------------------------------------------------------------------- */

typedef struct pass {
    flow_scene *scene;
    flow_attachment *attachment;
    double dt;
    uint32_t rows;
} pass;

static void note_failure(flow_worker *worker, uint32_t row, flow_status status) {
    if (status == FLOW_OK || row >= worker->failed_row) return;
    worker->failed_row = row;
    worker->failure = worker->view.error;
    if (worker->failure.status != status)
        flow_error_set(&worker->failure, status, "%s", flow_status_text(status));
}

static void run_host_piece(void *work, flow_worker *worker, uint32_t first, uint32_t limit) {
    const pass *p = work;
    const flow_tick_def *tick = &p->attachment->def->ticks[FLOW_PHASE_EFFECT];
    if (!worker->ready) {
        worker->view = *p->scene;
        worker->view.worker = worker;
        worker->ready = true;
    }
    for (uint32_t end;
         flow_bitset_run(&p->attachment->ticks[FLOW_PHASE_EFFECT].rows, limit, &first, &end);
         first = end) {
        flow_rows rows = flow_table_rows(p->attachment->table, first, end);
        if (tick->rows)
            note_failure(worker, first, tick->rows(&worker->view, &rows, p->dt, tick->user));
        for (uint32_t i = 0; !tick->rows && i < rows.count; i++)
            note_failure(worker, first + i,
                         tick->each(&worker->view, rows.entities[i], p->dt, tick->user));
    }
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

static bool run_host(pass *p) {
    flow_scene *scene = p->scene;
    flow_worker *end = scene->threads->workers + scene->def.threads,
                *first_to_fail = scene->threads->workers;
    uint32_t most =
        flow_offer_indexes(scene, scene->queries->searches.items, scene->queries->searches.count);
    if (most == UINT32_MAX) return false;
    for (flow_worker *worker = scene->threads->workers; worker < end; worker++)
        if (!flow_prepare_worker(scene, worker) ||
            !flow_list_reserve(&scene->def.allocator, &worker->selection, most))
            return false;
    flow_threads_share(scene, p->rows, run_host_piece, p);
    for (flow_worker *worker = scene->threads->workers; worker < end; worker++)
        if (worker->failed_row < first_to_fail->failed_row) first_to_fail = worker;
    if (first_to_fail->failed_row == UINT32_MAX) return true;
    scene->error = first_to_fail->failure;
    flow_keep_error(scene, scene->error.status);
    return true;
}

flow_attachment *flow_share_host_pass(flow_scene *scene, flow_attachment *first, double dt) {

    if (scene->def.threads < 2 || scene->phase != FLOW_PHASE_EFFECT ||
        !first->def->ticks[FLOW_PHASE_EFFECT].parallel)
        return NULL;
    pass p = {scene, first, dt, flow_tick_end(scene, first->table)};
    bool enough = flow_bitset_count(&first->ticks[FLOW_PHASE_EFFECT].rows, p.rows,
                                    FLOW_PIECE_ROWS + 1) > FLOW_PIECE_ROWS;
    return enough && flow_threads_start(scene) && make_all_columns(scene) && run_host(&p) ? first
                                                                                          : NULL;
}
