#include "scene/ticks/phase.h"

#include "scene/core/errors.h"
#include "scene/core/stopwatch.h"
#include "scene/events/dispatch.h"
#include "scene/query/queries.h"
#include "scene/storage/layout.h"
#include "scene/ticks/graph_pass.h"
#include "scene/ticks/host_pass.h"
#include "scene/ticks/parts.h"
#include "scene/ticks/prepare.h"
#include "scene/ticks/runs.h"
#include "vm/stepped.h"

/* Runs `row` and, unless the entry is native, others that tick. Returns the last. */
static inline uint32_t run_from(flow_entry entry, flow_context *context, const uint64_t *ticking,
                                uint32_t row, uint32_t limit, const flow_value *args) {
    if (entry.run != flow_stepped_run) {
        if (!entry.run(context, row, args, entry.data)) flow_close_lists(context);
        return row;
    }
    flow_stepped_rows rows = {row, limit, ticking};
    context->world->interrupted = false;
    if (!flow_stepped_run_rows(context, &rows, args, entry.data)) flow_close_lists(context);
    return rows.last;
}

/* In an audit each row is a cause of its own. */
FLOW_COLD static void audit_rows(flow_attachment *attachment, flow_phase phase, flow_run rows,
                                 const flow_value *args) {
    const flow_ticker *ticker = &attachment->ticks[phase];
    const flow_graph *graph = attachment->graph;
    flow_context *context = attachment->context;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (!flow_bitset_has(&ticker->rows, row)) continue;
        flow_entry entry =
            flow_graph_entry(graph, graph->blob->ticks[phase].routine, ticker->variant);
        flow_audit_enter_loose(flow_scene_of(context), 1);
        if (!entry.run(context, row, args, entry.data)) flow_close_lists(context);
    }
}

/* Each row is looked at when its turn comes, since an earlier one may switch it, or by spawning
 * move the set. */
static void run_rows(flow_attachment *attachment, flow_phase phase, uint32_t from, uint32_t limit,
                     const flow_value *args) {
    const flow_ticker *ticker = &attachment->ticks[phase];
    const flow_graph *graph = attachment->graph;
    flow_context *context = attachment->context;
    flow_entry entry = flow_graph_entry(graph, graph->blob->ticks[phase].routine, ticker->variant);
    flow_variant variant = ticker->variant;
    for (uint32_t row = from; row < limit; row++) {
        if (!flow_bitset_has(&ticker->rows, row)) row = flow_bitset_next(&ticker->rows, row, limit);
        if (row >= limit) return;
        if (FLOW_UNLIKELY(flow_scene_of(context)->auditing)) {
            audit_rows(attachment, phase, (flow_run){row, limit}, args);
            return;
        }
        row = run_from(entry, context, ticker->rows.words, row, limit, args);
        /* A host function may have begun to listen for changes. */
        if (FLOW_UNLIKELY(variant != ticker->variant)) {
            variant = ticker->variant;
            entry = flow_graph_entry(graph, graph->blob->ticks[phase].routine, variant);
        }
    }
}

/* Linked code gives way whenever the scene is interrupted, since rows may then have been switched
 * or the code replaced. Returns the first row that is left, once the ticker has no linked code. */
static uint32_t run_linked(flow_attachment *attachment, flow_phase phase, uint32_t from,
                           uint32_t limit, double dt) {
    enum {
        LONGEST = 1024
    }; /* rows, so that an interruption wastes little of the search for a run */
    const flow_ticker *ticker = &attachment->ticks[phase];
    flow_context *context = attachment->context;
    flow_value args[2] = {{.number = dt}};
    uint32_t first = ticker->sparse && !from ? flow_run_parts(attachment, limit, dt) : from, end;
    while (ticker->pass && first < limit && !flow_scene_of(context)->auditing) {
        first = flow_bitset_next(&ticker->rows, first, limit);
        if (first >= limit) break;
        if (ticker->sparse) {
            args[1].bits = ticker->rows.words[first / 64] & UINT64_MAX << first % 64;
            end = limit;
        } else {
            flow_next_run(attachment, phase,
                          limit - first > LONGEST ? (first + LONGEST) / 64 * 64 : limit, &first,
                          &end);
        }
        context->world->interrupted = false;
        first = ticker->pass(context, first, end, args, ticker->pass_data);
    }
    return first;
}

/* A tick that can spend budget goes row by row, so that a failure ends only its own impulse. */
static void run_graph(flow_attachment *attachment, flow_phase phase, uint32_t from, uint32_t limit,
                      double dt) {
    const flow_ticker *ticker = &attachment->ticks[phase];
    const flow_tick_plan *plan = &ticker->plan;
    const flow_value args = {.number = dt};
    attachment->context->self = 0;
    if (!ticker->independent || ticker->sparse ||
        flow_pass_charges(flow_scene_of(attachment->context), attachment)) {
        run_rows(attachment, phase, run_linked(attachment, phase, from, limit, dt), limit, &args);
        return;
    }
    for (uint32_t first = from, end = 0; flow_next_run(attachment, phase, limit, &first, &end);
         first = end)
        if (!plan->run(attachment->context, first, end, &args, plan->data))
            flow_close_lists(attachment->context);
}

static void run_def(flow_scene *scene, flow_attachment *attachment, flow_phase phase, uint32_t from,
                    uint32_t limit, double dt) {
    const flow_tick_def *tick = &attachment->def->ticks[phase];
    const flow_bitset *ticking = &attachment->ticks[phase].rows;
    flow_table *table = attachment->table;
    for (uint32_t first = from, end = 0; flow_bitset_run(ticking, limit, &first, &end);
         first = end) {
        if (tick->rows) {
            flow_rows rows = flow_table_rows(table, first, end);
            if (scene->auditing) flow_audit_enter_loose(scene, end - first);
            flow_table_pin(table);
            flow_succeeded(scene, tick->rows(scene, &rows, dt, tick->user));
            flow_table_unpin(scene, table);
            continue;
        }
        for (uint32_t row = first; row < end; row++) {
            if (!flow_bitset_has(ticking, row)) continue;
            if (FLOW_UNLIKELY(scene->auditing)) flow_audit_enter_loose(scene, 1);
            flow_succeeded(scene, tick->each(scene, table->context->entities[row], dt, tick->user));
        }
    }
}

/* A sparse tick that is on in most rows would be quicker in vectors. */
static void note_crowd(flow_scene *scene, flow_ticker *ticker, uint32_t rows) {
    enum { FEWEST = 64 };
    if (ticker->crowded || !ticker->independent || ticker->rows.count < FEWEST ||
        ticker->rows.count < rows - rows / 3)
        return;
    ticker->crowded = scene->wants_columns = true;
}

/* A pass that workers could have run has no checkpoints, since they have none. */
static void run_pass(flow_scene *scene, flow_attachment *attachment, flow_phase phase, double dt) {
    uint32_t limit = flow_tick_end(scene, attachment->table);
    if (attachment->ticks[phase].sparse) note_crowd(scene, &attachment->ticks[phase], limit);
    const flow_graph *graph = attachment->graph;
    bool unchecked = graph && graph->ticks[phase][FLOW_PLAIN].independent;
    uint64_t checkpoint = scene->checkpoint;
    if (unchecked) scene->checkpoint = 0;
    scene->ticking = attachment;
    for (uint32_t first = 0, end = limit; first < limit; first = end) {
        double own_dt = dt;
        if (FLOW_UNLIKELY(scene->scales.placed))
            end = flow_end_of_one_dt(&scene->scales, attachment->table->prefab, first, limit,
                                     &own_dt);
        if (graph)
            run_graph(attachment, phase, first, end, own_dt);
        else
            run_def(scene, attachment, phase, first, end, own_dt);
    }
    scene->ticking = NULL;
    if (FLOW_UNLIKELY(scene->auditing))
        flow_audit_enter_loose(scene, 1);
    else if (unchecked)
        scene->checkpoint = checkpoint;
}

/* Tells indexes what an unwatched tick may have moved, and drains the queue. */
static void end_pass(flow_scene *scene, flow_attachment *attachment, flow_phase phase) {
    const flow_ticker *ticker = &attachment->ticks[phase];
    if (ticker->moves && ticker->variant == FLOW_PLAIN)
        flow_table_changed(scene, attachment->table);
    if (scene->queue.count) flow_drain(scene);
}

static const flow_tick_plan *local_plan(const flow_attachment *at) {
    const flow_ticker *ticker = &at->ticks[FLOW_PHASE_TICK];
    const flow_tick_plan *plan = at->graph && !ticker->sparse ? &ticker->plan : NULL;
    return plan && plan->independent && plan->local && ticker->rows.count == at->table->count
               ? plan
               : NULL;
}

/* A prefab's ticks that keep to their own rows take turns on a stretch while it is in the nearest
 * cache. Returns the last of them, or NULL if there are not two. */
static flow_attachment *run_together(flow_scene *scene, flow_attachment *first, double dt) {
    enum { STRETCH = 512 };
    flow_attachment *last = first;
    for (flow_attachment *at = first; at && at->table == first->table && local_plan(at);
         at = at->ticks[FLOW_PHASE_TICK].next) {
        at->context->self = 0;
        last = at;
    }
    if (last == first || flow_has_scaled_rows(&scene->scales, first->table->prefab)) return NULL;
    const flow_attachment *end = last->ticks[FLOW_PHASE_TICK].next;
    const flow_joint_code *joint = &first->table->joint;
    const flow_attachment *fused = first->table->attachments + joint->fused_first;
    if (!joint->fused || fused < first || fused + joint->fused_count - 1 > last) fused = NULL;
    const flow_value args = {.number = dt};
    for (uint32_t row = 0, limit = flow_tick_end(scene, first->table); row < limit;
         row += STRETCH) {
        uint64_t turn = flow_begin_piece(scene, row / STRETCH);
        uint32_t stop = limit - row > STRETCH ? row + STRETCH : limit, left = row;
        for (const flow_attachment *at = first; at != end; at = at->ticks[FLOW_PHASE_TICK].next) {
            const flow_tick_plan *plan = &at->ticks[FLOW_PHASE_TICK].plan;
            if (at == fused && !turn)
                left = joint->fused(at->context, row, stop, &args, joint->fused_data);
            if (fused && at >= fused + joint->fused_count) left = row;
            if (left < stop) plan->run(at->context, left, stop, &args, plan->data);
            turn = flow_end_turn(scene, at, turn);
        }
    }
    return last;
}

/* Runs the pass of `first` on all threads, in a better order or in batches. It may take passes that
 * follow too, and returns the last. If it returns NULL it has changed nothing. */
static flow_attachment *run_on_workers(flow_scene *scene, flow_attachment *first, double dt) {
    if (!first->graph) return flow_run_parallel_tick(scene, first, dt);
    if (scene->tracing || scene->profiling || scene->auditing) return NULL;
    return flow_sweep(scene, first, dt);
}

static inline flow_attachment *run_passes(flow_scene *scene, flow_attachment *at, double dt) {
    flow_phase phase = scene->phase;
    flow_attachment *last = phase == FLOW_PHASE_TICK ? run_together(scene, at, dt) : NULL;
    flow_recall *recall = &scene->queries->recall;
    flow_recall_reset(recall, scene->frozen || (at->graph && at->ticks[phase].independent));
    if (!last) last = run_on_workers(scene, at, dt);
    if (!last) run_pass(scene, last = at, phase, dt);
    flow_recall_reset(recall, false);
    return last;
}

void flow_run_phase(flow_scene *scene, flow_phase phase, double dt) {
    scene->phase = phase;
    scene->frozen = phase == FLOW_PHASE_EFFECT;
    for (flow_attachment *at = scene->tickers[phase]; at; at = at->ticks[phase].next) {
        if (!at->ticks[phase].rows.count) continue;
        flow_attachment *last = FLOW_UNLIKELY(scene->stopwatch)
                                    ? scene->stopwatch->time_passes(scene, at, dt, run_passes)
                                    : run_passes(scene, at, dt);
        for (; at != last; at = at->ticks[phase].next) end_pass(scene, at, phase);
        end_pass(scene, at, phase);
    }
    scene->frozen = false;
    scene->phase = FLOW_PHASE_COUNT;
}
