/* One behaviour's pass on several threads, with the result that one thread gives.
 *
 * Workers never allocate: all that they could need is reserved first. They record DEFERRED calls,
 * which are replayed in row order. Each may spend all of the budget that is left; if together they
 * spend more, the pass is undone and run on one thread, which finds the row where it ends. */
#include "scene/gather.h"

enum {
    CALL_WORDS = 2,           /* on a tape: the service and its word count, the row and the index */
    MOST_TAPE_WORDS = 1 << 25 /* a pass that could record more runs on one thread */
};

typedef struct pass {
    flow_scene *scene;
    flow_attachment *attachment;
    flow_phase phase;
    flow_value dt;
    uint32_t rows;
    const flow_tick_plan *plan;
    size_t tape_stride; /* words for each row */
    atomic_bool failed;
    flow_gathering *gathering; /* NULL if the pass goes by rows */
} pass;

static const flow_bitset *ticking_rows(const pass *p) {
    return &p->attachment->ticks[p->phase].rows;
}

/* A batch cannot tell in which row the budget ends, so even on one thread it is run this way. */
static bool is_trial(const pass *p) { return p->plan && p->plan->batched && p->plan->charges; }

static bool has_enough_rows(const pass *p) {
    enum { FEWEST_IN_TRIAL = 32 };
    uint32_t count = 0, enough = is_trial(p) ? FEWEST_IN_TRIAL : FLOW_PIECE_ROWS + 1;
    for (uint32_t first = 0, end;
         count < enough && flow_bitset_run(ticking_rows(p), p->rows, &first, &end); first = end)
        count += end - first;
    return count >= enough;
}

/* Returns the most members that one of the searches can have, or UINT32_MAX when out of memory. */
static uint32_t offer_indexes(flow_scene *scene, flow_search *searches, uint32_t count) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!flow_search_link(scene, &searches[i])) return UINT32_MAX;
        flow_index_offer(scene, searches[i].index);
        uint32_t rows = flow_index_rows(searches[i].index);
        most = rows > most ? rows : most;
    }
    return most;
}

static bool prepare_worker(const pass *p, flow_worker *worker) {
    worker->ready = false;
    worker->spent = 0;
    worker->budget = p->scene->budget;
    worker->failed_row = UINT32_MAX;
    return p->phase != FLOW_PHASE_EFFECT || flow_ledger_reserve(p->scene, worker);
}

/* ---- A worker's services -------------------------------------------------------------------- */

static inline bool record(flow_context *context, uint32_t service, uint32_t row, uint32_t index,
                          const flow_value *values, uint32_t count) {
    flow_worker *worker = context->worker;
    worker->tape[0] = flow_head(service, count);
    worker->tape[1] = flow_head(row, index);
    for (uint32_t i = 0; i < count; i++) worker->tape[CALL_WORDS + i] = values[i];
    worker->tape += CALL_WORDS + count;
    return true;
}

#define IF_DEFERRED(...) __VA_ARGS__
#define IF_READS(...)
#define IF_COMMUTES(...)
#define IF_SERIAL(...)
#define IF_CLOBBERS(...)
#define RECORDER(code, name, order)                                                                \
    IF_##order(static bool record_##name(flow_context *context, uint32_t row, uint32_t index,      \
                                         flow_value *values, uint32_t count) {                     \
        return record(context, FLOW_SERVICE_##code, row, index, values, count);                    \
    })
FLOW_SERVICES(RECORDER)

static bool charge(flow_context *context, uint32_t iterations) {
    flow_worker *worker = context->worker;
    worker->spent += iterations;
    return worker->spent <= worker->budget;
}

static void fill_services(flow_services *services) {
    *services = flow_scene_services;
    services->charge = charge;
#define USE_RECORDER(code, name, order)                                                            \
    IF_##order(services->run[FLOW_SERVICE_##code] = record_##name;)
    FLOW_SERVICES(USE_RECORDER)
}

static void replay(const pass *p) {
    const flow_army *army = p->scene->army;
    flow_context *context = p->attachment->context;
    context->self = 0;
    for (uint32_t first = 0; first < p->rows; first += FLOW_PIECE_ROWS) {
        flow_value *call = army->tapes.items + first * p->tape_stride;
        const flow_value *end = call + army->tape_lengths.items[first / FLOW_PIECE_ROWS];
        for (; call < end; call += CALL_WORDS + call->head.words)
            flow_scene_services.run[call->head.event](context, call[1].head.event,
                                                      call[1].head.words, call + CALL_WORDS,
                                                      call->head.words);
    }
}

/* ---- Undoing -------------------------------------------------------------------------------- */

/* Lists the columns that the pass could write, and makes room for their copies. */
static bool prepare_undo(const pass *p) {
    flow_army *army = p->scene->army;
    const flow_allocator *allocator = &p->scene->def.allocator;
    const flow_graph *graph = p->attachment->graph;
    army->written.count = 0;
    if (!p->plan->charges) return true;
    if (!flow_reserve(allocator, &army->written, (size_t)graph->blob->cell_count + 1)) return false;
    if (p->plan->draws) army->written.items[army->written.count++] = FLOW_COLUMN_STREAM;
    for (uint32_t i = 0; i < graph->blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(graph->blob)[i];
        bool frozen = p->phase == FLOW_PHASE_EFFECT && field->role != FLOW_ROLE_STATE;
        if (!graph->stored[i] || frozen) continue;
        for (uint32_t part = 0; part < flow_type_words((flow_type)field->type); part++)
            army->written.items[army->written.count++] = p->attachment->cells[field->cell + part];
    }
    return flow_reserve(allocator, &army->undo,
                        (size_t)army->written.count * p->rows * sizeof(flow_value));
}

static void copy_columns(const pass *p, uint32_t first, uint32_t end, bool back) {
    const flow_army *army = p->scene->army;
    for (size_t i = 0; i < army->written.count; i++) {
        const flow_column *column = &p->attachment->table->columns[army->written.items[i]];
        size_t offset = (size_t)first * column->size;
        char *cells = (char *)column->data + offset;
        char *copy = army->undo.items + i * p->rows * sizeof(flow_value) + offset;
        memcpy(back ? cells : copy, back ? copy : cells, (size_t)(end - first) * column->size);
    }
}

/* ---- Graphs --------------------------------------------------------------------------------- */

static size_t whole_lines(size_t size) { return (size + 63) & ~(size_t)63; }

static size_t registers_size(const flow_blob *blob) {
    return blob->registers.count * sizeof(flow_value);
}

static bool prepare_graph(pass *p) {
    flow_scene *scene = p->scene;
    flow_army *army = scene->army;
    const flow_allocator *allocator = &scene->def.allocator;
    const flow_graph *graph = p->attachment->graph;
    uint64_t stride = (uint64_t)p->plan->deferred_calls * CALL_WORDS + p->plan->deferred_words;
    if (stride * p->rows > MOST_TAPE_WORDS) return false;
    p->tape_stride = (size_t)stride;
    uint32_t most = offer_indexes(scene, p->attachment->army->searches, graph->blob->queries.count);
    if (most == UINT32_MAX || !prepare_undo(p) ||
        !flow_reserve(allocator, &army->tapes, p->tape_stride * p->rows + 1) ||
        !flow_reserve(allocator, &army->tape_lengths, p->rows / FLOW_PIECE_ROWS + 1))
        return false;
    size_t size = whole_lines(flow_context_size(graph->blob)) +
                  whole_lines(registers_size(graph->blob)) + whole_lines(graph->scratch_size) + 64;
    if (p->gathering && !flow_gather_plan(p->gathering, scene, p->attachment, p->rows))
        p->gathering = NULL;
    if (!p->gathering && !is_trial(p) && scene->def.threads < 2) return false;
    if (p->gathering) size += FLOW_GATHER_ROOM;
    for (flow_worker *worker = army->workers; worker < army->workers + scene->def.threads;
         worker++) {
        if (!prepare_worker(p, worker) || !flow_reserve(allocator, &worker->block, size))
            return false;
        for (uint32_t i = 0; i < p->attachment->army->most_lists; i++)
            if (!flow_list_reserve(allocator, &worker->lists[i], most)) return false;
    }
    if (!army->services.charge) fill_services(&army->services);
    return true;
}

static void copy_context(const pass *p, flow_worker *worker) {
    const flow_blob *blob = p->attachment->graph->blob;
    char *block = worker->block.items + (-(uintptr_t)worker->block.items & 63);
    flow_context *context = memcpy(block, p->attachment->context, flow_context_size(blob));
    block += whole_lines(flow_context_size(blob));
    context->registers = memcpy(block, flow_blob_registers(blob), registers_size(blob));
    context->scratch = block + whole_lines(registers_size(blob));
    context->services = &p->scene->army->services;
    context->worker = worker;
    context->queue = context->posted = context->requests = &worker->no_room;
    context->self = 0;
    worker->gathers = p->gathering;
    worker->context = context;
    worker->depth = 0;
    worker->ready = true;
}

static void run_graph_piece(void *work, flow_worker *worker, uint32_t first, uint32_t limit) {
    pass *p = work;
    const flow_army *army = p->scene->army;
    flow_value *tape = worker->tape = army->tapes.items + first * p->tape_stride;
    uint32_t *length = &army->tape_lengths.items[first / FLOW_PIECE_ROWS];
    copy_columns(p, first, limit, false);
    if (!worker->ready) copy_context(p, worker);
    for (uint32_t end; flow_bitset_run(ticking_rows(p), limit, &first, &end); first = end) {
        if (atomic_load_explicit(&p->failed, memory_order_relaxed)) break;
        if (!p->plan->run(worker->context, first, end, &p->dt, p->plan->data))
            atomic_store(&p->failed, true);
    }
    *length = (uint32_t)(worker->tape - tape);
}

/* The effect phase makes no DEFERRED calls, so there is no tape. */
static void run_gathered_piece(void *work, flow_worker *worker, uint32_t first, uint32_t end) {
    pass *p = work;
    if (atomic_load_explicit(&p->failed, memory_order_relaxed)) return;
    if (!worker->ready) copy_context(p, worker);
    flow_context *context = worker->context;
    flow_gather(p->gathering, context,
                (char *)context->scratch + whole_lines(p->attachment->graph->scratch_size), first,
                end);
    if (!p->plan->run(context, 0, end - first, &p->dt, p->plan->data))
        atomic_store(&p->failed, true);
    flow_scatter(p->gathering, context, first, end);
}

static uint64_t effects_given(const pass *p) {
    uint64_t effects = 0;
    uint32_t count = p->phase == FLOW_PHASE_EFFECT ? p->attachment->graph->blob->effects.count : 0;
    for (uint32_t i = 0; i < count; i++) effects |= flow_effect_bit(p->attachment->effects[i]);
    return effects;
}

static bool run_graph(pass *p) {
    flow_scene *scene = p->scene;
    if (!prepare_graph(p)) return false;
    /* Undoing empties the workers' ledgers, so what earlier passes wrote must be out of them. */
    if (p->plan->charges) flow_effects_collect(scene, effects_given(p));
    if (p->gathering) {
        copy_columns(p, 0, p->rows, false);
        flow_threads_share(scene, p->gathering->count, run_gathered_piece, p);
    } else {
        flow_threads_share(scene, p->rows, run_graph_piece, p);
    }
    uint64_t spent = 0;
    for (uint32_t i = 0; i < scene->def.threads; i++) spent += scene->army->workers[i].spent;
    if (atomic_load(&p->failed) || spent > scene->budget) {
        copy_columns(p, 0, p->rows, true);
        flow_effects_discard(scene, effects_given(p));
        return false;
    }
    scene->budget -= spent;
    if (!p->gathering) replay(p);
    return true;
}

/* ---- Hosts' callbacks ----------------------------------------------------------------------- */

static void note_failure(flow_worker *worker, uint32_t row, flow_status status) {
    if (status == FLOW_OK || row >= worker->failed_row) return;
    worker->failed_row = row;
    worker->failure = worker->view.error;
    if (worker->failure.status != status)
        flow_error_set(&worker->failure, status, "%s", flow_status_text(status));
}

static void run_host_piece(void *work, flow_worker *worker, uint32_t first, uint32_t limit) {
    const pass *p = work;
    const flow_tick_def *tick = &p->attachment->def->ticks[p->phase];
    if (!worker->ready) {
        worker->view = *p->scene;
        worker->view.worker = worker;
        worker->ready = true;
    }
    for (uint32_t end; flow_bitset_run(ticking_rows(p), limit, &first, &end); first = end) {
        flow_rows rows = flow_table_rows(p->attachment->table, first, end);
        if (tick->rows)
            note_failure(worker, first, tick->rows(&worker->view, &rows, p->dt.number, tick->user));
        for (uint32_t i = 0; !tick->rows && i < rows.count; i++)
            note_failure(worker, first + i,
                         tick->each(&worker->view, rows.entities[i], p->dt.number, tick->user));
    }
}

static bool run_host(pass *p) {
    flow_scene *scene = p->scene;
    flow_army *army = scene->army;
    flow_worker *end = army->workers + scene->def.threads, *first_to_fail = army->workers;
    uint32_t most = offer_indexes(scene, army->searches.items, army->searches.count);
    if (most == UINT32_MAX) return false;
    for (flow_worker *worker = army->workers; worker < end; worker++)
        if (!prepare_worker(p, worker) ||
            !flow_list_reserve(&scene->def.allocator, &worker->selection, most))
            return false;
    flow_threads_share(scene, p->rows, run_host_piece, p);
    for (flow_worker *worker = army->workers; worker < end; worker++)
        if (worker->failed_row < first_to_fail->failed_row) first_to_fail = worker;
    if (first_to_fail->failed_row == UINT32_MAX) return true;
    scene->error = first_to_fail->failure;
    flow_record(scene, scene->error.status);
    return true;
}

bool flow_run_parallel(flow_scene *scene, flow_attachment *attachment, flow_phase phase,
                       double dt) {
    bool gathers = phase == FLOW_PHASE_EFFECT && flow_gather_may_pay(attachment);
    if (scene->tracing || scene->profiling) return false;
    flow_gathering gathering;
    pass p = {
        scene, attachment, phase, {.number = dt}, .rows = flow_tick_end(scene, attachment->table)};
    if (attachment->graph) {
        p.plan = &attachment->graph->ticks[phase][attachment->ticks[phase].variant];
        if (!p.plan->independent) return false;
        if (gathers && !p.plan->deferred_calls) p.gathering = &gathering;
    } else if (phase != FLOW_PHASE_EFFECT || !attachment->def->ticks[phase].parallel) {
        return false;
    }
    bool shares = scene->def.threads > 1 && phase != FLOW_PHASE_TICK;
    if (!(shares || p.gathering || is_trial(&p)) || !has_enough_rows(&p) ||
        !flow_threads_start(scene))
        return false;
    return attachment->graph ? run_graph(&p) : run_host(&p);
}
