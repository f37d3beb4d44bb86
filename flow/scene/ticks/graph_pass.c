/* Graphs' passes on workers: for threads, for a better order, or to try a batch.
 *
 * Consecutive passes that cannot tell which came first make one sweep, each piece of which takes
 * the same share of every pass. Prefabs that stand together then find each other in the cache.
 *
 * DEFERRED calls are recorded, and replayed in row order. Each worker may spend all of the budget
 * that is left; if together they spend more, the sweep is undone. Its passes then run row by row,
 * which finds the row where the budget ends. */
#include "scene/ticks/graph_pass.h"

#include "scene/core/stopwatch.h"
#include "scene/effects/accumulator.h"
#include "scene/query/pair_loop.h"
#include "scene/ticks/deferred_calls.h"
#include "scene/ticks/prepare.h"
#include "scene/ticks/spatial_order.h"
#include "vm/batch/services.h"

#include <string.h>

enum {
    MOST_PASSES = 8,
    MOST_TAPE_WORDS = 1 << 25, /* a pass that could record more runs on one thread */
    FEWEST_IN_TRIAL = 32       /* rows */
};

typedef struct pass {
    flow_attachment *attachment;
    const flow_tick_plan *plan;
    const flow_bitset *ticking;
    uint32_t rows;
    bool charges;
    size_t context;      /* where its context and registers lie in a worker's block */
    flow_run saved;      /* its columns, in `written` */
    flow_index *gathers; /* in whose order it runs, or NULL */
    flow_gathering gathering;
    const flow_index *pairs; /* by whose pairs it runs instead, or NULL */
    flow_pair_question question;
} pass;

typedef struct sweep {
    flow_scene *scene;
    flow_value dt;
    uint32_t count, longest; /* passes, and the rows of the longest */
    bool charges;
    size_t tape_stride;   /* words for each row; a pass that records is alone */
    size_t scratch, room; /* in a worker's block; the room is for gathering */
    atomic_bool failed;
    pass passes[MOST_PASSES];
} sweep;

/* ---- Which passes ---------------------------------------------------------------------------- */

static const flow_tick_plan *plan_of(const flow_scene *scene, const flow_attachment *at) {
    return &at->ticks[scene->phase].plan;
}

static bool can_share_pass(const flow_scene *scene, const flow_attachment *at) {
    if (!at->graph || scene->phase == FLOW_PHASE_TICK ||
        flow_has_scaled_rows(&scene->scales, at->table->prefab))
        return false;
    const flow_tick_plan *plan = plan_of(scene, at);
    return plan->independent && !plan->deferred_calls &&
           (scene->phase == FLOW_PHASE_EFFECT || plan->local);
}

/* Two passes over one table would have to draw in their order. */
static bool may_join(const sweep *s, const flow_attachment *at) {
    if (s->count == MOST_PASSES || !can_share_pass(s->scene, s->passes[0].attachment) ||
        !can_share_pass(s->scene, at))
        return false;
    for (const pass *p = s->passes; p < s->passes + s->count; p++)
        if (p->attachment->table == at->table && p->plan->draws && plan_of(s->scene, at)->draws)
            return false;
    return true;
}

static void add_pass(sweep *s, flow_attachment *at) {
    pass *p = &s->passes[s->count++];
    p->attachment = at;
    p->plan = plan_of(s->scene, at);
    p->ticking = &at->ticks[s->scene->phase].rows;
    p->rows = flow_tick_end(s->scene, at->table);
    if (s->scene->phase == FLOW_PHASE_EFFECT && !p->plan->deferred_calls)
        p->gathers = flow_scattered_index(at);
    s->charges |= p->charges = flow_pass_charges(s->scene, at);
    if (s->longest < p->rows) s->longest = p->rows;
}

static bool has_threads(const flow_scene *scene) {
    return scene->def.threads > 1 && scene->phase != FLOW_PHASE_TICK;
}

/* Whether a batch would be quicker than going row by row. Unless the tick searches, linked code is
 * quicker still. */
static bool prefers_batch(const flow_scene *scene, const flow_attachment *at) {
    const flow_ticker *ticker = &at->ticks[scene->phase];
    return ticker->plan.batched && (ticker->plan.queries || !ticker->pass);
}

/* A batch cannot tell in which row it fails, so even on one thread it is only tried. */
static bool worth_running(const sweep *s) {
    bool shares = has_threads(s->scene), tries = false;
    uint32_t rows = 0, searching = 0;
    for (const pass *p = s->passes; p < s->passes + s->count; p++) {
        shares |= p->gathers != NULL;
        searching += p->plan->searches;
        tries |= p->charges && prefers_batch(s->scene, p->attachment);
    }
    if (!shares && !tries && searching < 2) return false;
    for (const pass *p = s->passes; p < s->passes + s->count; p++)
        rows += flow_bitset_count(p->ticking, p->rows, FLOW_PIECE_ROWS + 1);
    return rows >= (tries ? FEWEST_IN_TRIAL : FLOW_PIECE_ROWS + 1);
}

/* ---- Undoing --------------------------------------------------------------------------------- */

/* Lists the columns that the pass could write. */
static bool list_written(const sweep *s, pass *p) {
    flow_sweeps *sweeps = s->scene->sweeps;
    const flow_graph *graph = p->attachment->graph;
    p->saved = (flow_run){sweeps->written.count, sweeps->written.count};
    if (!s->charges || p->pairs) return true;
    if (!flow_reserve(&s->scene->def.allocator, &sweeps->written,
                      (size_t)graph->blob->cell_count + 1))
        return false;
    if (p->plan->draws) sweeps->written.items[sweeps->written.count++] = FLOW_COLUMN_STREAM;
    for (uint32_t i = 0; i < graph->blob->fields.count; i++) {
        const flow_blob_field *field = &flow_blob_fields(graph->blob)[i];
        bool frozen = s->scene->phase == FLOW_PHASE_EFFECT && field->role != FLOW_ROLE_STATE;
        if (!graph->stored[i] || frozen) continue;
        for (uint32_t part = 0; part < flow_type_words((flow_type)field->type); part++)
            sweeps->written.items[sweeps->written.count++] =
                p->attachment->cells[field->cell + part];
    }
    p->saved.end = sweeps->written.count;
    return true;
}

static void copy_columns(const sweep *s, const pass *p, flow_run rows, bool back) {
    const flow_sweeps *sweeps = s->scene->sweeps;
    for (size_t i = p->saved.first; i < p->saved.end; i++) {
        flow_table *table = p->attachment->table;
        uint32_t column = sweeps->written.items[i];
        size_t offset = (size_t)rows.first * table->columns[column].size;
        char *copy = sweeps->undo.items + i * s->longest * sizeof(flow_value) + offset;
        if (back)
            flow_cells_write(table, column, rows, copy);
        else
            flow_cells_read(table, column, rows, copy);
    }
}

static uint64_t effects_given(const sweep *s) {
    uint64_t effects = 0;
    if (s->scene->phase != FLOW_PHASE_EFFECT) return 0;
    for (const pass *p = s->passes; p < s->passes + s->count; p++)
        for (uint32_t i = 0; i < p->attachment->graph->blob->effects.count; i++)
            effects |= flow_effect_bit(p->attachment->effects[i]);
    return effects;
}

/* ---- Preparing ------------------------------------------------------------------------------- */

static size_t whole_lines(size_t size) { return (size + 63) & ~(size_t)63; }

static size_t registers_size(const flow_blob *blob) {
    return blob->registers.count * sizeof(flow_value);
}

static bool plan_gathering(sweep *s) {
    flow_sweeps *sweeps = s->scene->sweeps;
    size_t sizes[MOST_PASSES], total = 0;
    for (size_t i = 0; i < s->count; i++)
        total += sizes[i] = s->passes[i].gathers ? flow_gather_plan_size(s->passes[i].gathers) : 0;
    bool room = flow_reserve(&s->scene->def.allocator, &sweeps->order, total), any = false;
    for (size_t i = 0, used = 0; i < s->count; used += sizes[i++]) {
        pass *p = &s->passes[i];
        if (!room || !p->gathers ||
            !flow_gather_plan(&p->gathering, s->scene, p->attachment, p->gathers,
                              sweeps->order.items + used))
            p->gathers = NULL;
        any |= p->gathers != NULL;
    }
    return any;
}

static bool prepare_workers(const sweep *s, size_t block_size, uint32_t lists, uint32_t members) {
    flow_scene *scene = s->scene;
    flow_sweeps *sweeps = scene->sweeps;
    for (flow_worker *worker = scene->threads->workers;
         worker < scene->threads->workers + scene->def.threads; worker++) {
        if (!flow_prepare_worker(scene, worker) ||
            !flow_reserve(&scene->def.allocator, &worker->block, block_size + 64))
            return false;
        for (uint32_t i = 0; i < lists; i++)
            if (!flow_list_reserve(&scene->def.allocator, &worker->lists[i], members)) return false;
    }
    if (!sweeps->services.charge) flow_worker_services(scene, &sweeps->services);
    return true;
}

static bool prepare(sweep *s) {
    flow_sweeps *sweeps = s->scene->sweeps;
    const flow_allocator *allocator = &s->scene->def.allocator;
    const flow_tick_plan *first = s->passes[0].plan;
    uint64_t stride = (uint64_t)first->deferred_calls * FLOW_CALL_WORDS + first->deferred_words;
    if (stride * s->longest > MOST_TAPE_WORDS) return false;
    s->tape_stride = (size_t)stride;
    uint32_t lists = 0, members = 0;
    size_t scratch_size = 0;
    sweeps->written.count = 0;
    for (pass *p = s->passes; p < s->passes + s->count; p++) {
        const flow_graph *graph = p->attachment->graph;
        const flow_attachment *bound = p->attachment;
        uint32_t most = flow_offer_indexes(s->scene, bound->searches, graph->blob->queries.count);
        if (most == UINT32_MAX) return false;
        p->pairs = flow_plan_pair_loop(s->scene, bound, &p->question);
        if (p->pairs) p->gathers = NULL;
        if (!list_written(s, p)) return false;
        if (members < most) members = most;
        if (lists < bound->most_lists) lists = bound->most_lists;
        if (scratch_size < graph->scratch_size) scratch_size = graph->scratch_size;
        p->context = s->scratch;
        s->scratch +=
            whole_lines(flow_context_size(graph->blob)) + whole_lines(registers_size(graph->blob));
    }
    s->room = s->scratch + whole_lines(scratch_size);
    return flow_reserve(allocator, &sweeps->undo,
                        (size_t)sweeps->written.count * s->longest * sizeof(flow_value)) &&
           flow_reserve(allocator, &sweeps->tapes, s->tape_stride * s->longest + 1) &&
           flow_reserve(allocator, &sweeps->tape_lengths, s->longest / FLOW_PIECE_ROWS + 1) &&
           prepare_workers(s, s->room + (plan_gathering(s) ? FLOW_GATHER_ROOM : 0), lists, members);
}

/* ---- Running --------------------------------------------------------------------------------- */

static char *block_of(const flow_worker *worker) {
    return worker->block.items + (-(uintptr_t)worker->block.items & 63);
}

static void copy_contexts(const sweep *s, flow_worker *worker) {
    static const flow_open_group no_groups[1 << FLOW_OPEN_GROUP_BITS];
    for (const pass *p = s->passes; p < s->passes + s->count; p++) {
        const flow_blob *blob = p->attachment->graph->blob;
        char *block = block_of(worker) + p->context;
        flow_context *context = memcpy(block, p->attachment->context, flow_context_size(blob));
        context->registers = memcpy(block + whole_lines(flow_context_size(blob)),
                                    flow_blob_registers(blob), registers_size(blob));
        context->scratch = block_of(worker) + s->scratch;
        context->services = &s->scene->sweeps->services;
        context->worker = worker;
        context->queue = context->posted = context->requests = &worker->no_room;
        context->open_groups = no_groups;
        context->self = 0;
    }
    worker->depth = 0;
    worker->ready = true;
}

/* Where in `count` rows a sweep stands when it has done `done` of the longest pass's. */
static uint32_t share_of(const sweep *s, uint32_t count, uint32_t done) {
    if (done == s->longest) return count;
    return (uint32_t)((uint64_t)count * done / s->longest) / FLOW_BLOCK * FLOW_BLOCK;
}

static void run_rows(sweep *s, const pass *p, flow_context *context, uint32_t first, uint32_t end) {
    if (!atomic_load_explicit(&s->failed, memory_order_relaxed) &&
        !p->plan->run(context, first, end, &s->dt, p->plan->data))
        atomic_store(&s->failed, true);
}

static void run_share(sweep *s, const pass *p, flow_worker *worker, flow_run piece) {
    flow_context *context = (void *)(block_of(worker) + p->context);
    uint32_t count = p->pairs ? p->pairs->grid.count : p->gathers ? p->gathering.count : p->rows;
    uint32_t first = share_of(s, count, piece.first), limit = share_of(s, count, piece.end);
    if (p->pairs) {
        if (first < limit && !atomic_load_explicit(&s->failed, memory_order_relaxed) &&
            !flow_run_pair_loop(context, &p->question, (flow_run){first, limit}, &s->dt))
            atomic_store(&s->failed, true);
        return;
    }
    if (!p->gathers) {
        copy_columns(s, p, (flow_run){first, limit}, false);
        for (uint32_t end; flow_bitset_run(p->ticking, limit, &first, &end); first = end)
            run_rows(s, p, context, first, end);
        return;
    }
    for (uint32_t end; first < limit; first = end) {
        end = limit - first > FLOW_PIECE_ROWS ? first + FLOW_PIECE_ROWS : limit;
        flow_gather(&p->gathering, context, block_of(worker) + s->room, first, end);
        run_rows(s, p, context, 0, end - first);
        flow_scatter(&p->gathering, context, end - first);
    }
}

static void run_piece(void *work, flow_worker *worker, uint32_t first, uint32_t end) {
    sweep *s = work;
    const flow_sweeps *sweeps = s->scene->sweeps;
    flow_value *tape = worker->tape = sweeps->tapes.items + first * s->tape_stride;
    if (!worker->ready) copy_contexts(s, worker);
    uint64_t turn = s->count > 1 ? flow_begin_piece(s->scene, first / FLOW_PIECE_ROWS) : 0;
    for (const pass *p = s->passes; p < s->passes + s->count; p++) {
        run_share(s, p, worker, (flow_run){first, end});
        turn = flow_end_turn(s->scene, p->attachment, turn);
    }
    if (s->tape_stride)
        sweeps->tape_lengths.items[first / FLOW_PIECE_ROWS] = (uint32_t)(worker->tape - tape);
}

static bool run(sweep *s) {
    flow_scene *scene = s->scene;
    const flow_sweeps *sweeps = scene->sweeps;
    /* Undoing empties the workers' accumulators, so what earlier passes wrote must be out of them.
     */
    if (s->charges) flow_effects_collect(scene, effects_given(s));
    for (const pass *p = s->passes; p < s->passes + s->count; p++)
        if (p->gathers) copy_columns(s, p, (flow_run){0, p->rows}, false);
    flow_threads_share(scene, s->longest, run_piece, s);
    uint64_t spent = 0;
    for (uint32_t i = 0; i < scene->def.threads; i++) spent += scene->threads->workers[i].spent;
    if (atomic_load(&s->failed) || spent > scene->budget) {
        for (const pass *p = s->passes; p < s->passes + s->count; p++)
            copy_columns(s, p, (flow_run){0, p->rows}, true);
        flow_effects_discard(scene, effects_given(s));
        return false;
    }
    scene->budget -= spent;
    for (uint32_t first = 0; s->tape_stride && first < s->longest; first += FLOW_PIECE_ROWS)
        flow_replay(s->passes[0].attachment->context, sweeps->tapes.items + first * s->tape_stride,
                    sweeps->tape_lengths.items[first / FLOW_PIECE_ROWS]);
    return true;
}

flow_attachment *flow_sweep(flow_scene *scene, flow_attachment *first, double dt) {
    if (!first->ticks[scene->phase].independent || first->ticks[scene->phase].sparse ||
        (!has_threads(scene) && !first->graph->blob->queries.count &&
         !(plan_of(scene, first)->charges && prefers_batch(scene, first))) ||
        flow_has_scaled_rows(&scene->scales, first->table->prefab))
        return NULL;
    sweep s = {.scene = scene, .dt = {.number = dt}};
    add_pass(&s, first);
    for (flow_attachment *at = first->ticks[scene->phase].next; at && may_join(&s, at);
         at = at->ticks[scene->phase].next)
        add_pass(&s, at);
    bool ran = worth_running(&s) && flow_threads_start(scene) && prepare(&s) && run(&s);
    return ran ? s.passes[s.count - 1].attachment : NULL;
}

bool flow_sweeps_new(flow_scene *scene) {
    scene->sweeps = flow_allocate(&scene->def.allocator, 1, sizeof *scene->sweeps);
    return scene->sweeps;
}

void flow_sweeps_trim(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_sweeps *sweeps = scene->sweeps;
    flow_array_free(allocator, &sweeps->tapes);
    flow_array_free(allocator, &sweeps->tape_lengths);
    flow_array_free(allocator, &sweeps->order);
    flow_array_free(allocator, &sweeps->undo);
    flow_array_free(allocator, &sweeps->written);
}

void flow_sweeps_free(flow_scene *scene) {
    if (!scene->sweeps) return;
    flow_sweeps_trim(scene);
    flow_release(&scene->def.allocator, scene->sweeps, 1, sizeof *scene->sweeps);
}
