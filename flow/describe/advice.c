#include "describe/advice.h"

#include "compiler/graph/diagnostics.h"
#include "compiler/lower/pipeline.h"
#include "vm/explain.h"

#include <string.h>

typedef struct job {
    flow_model *model;
    flow_graph *graph;
} job;

static void advise(flow_model *model, const flow_blob *blob, const flow_tick_plan *plan) {
    const char *id = flow_obstacle_node(blob, plan);
    flow_buffer deed = {.allocator = model->work.allocator};
    flow_obstacle_print(&deed, blob, plan);
    for (uint32_t i = 0; id && i < model->nodes.count; i++) {
        if (strcmp(model->nodes.items[i]->id, id) != 0) continue;
        flow_node_advice(model, model->nodes.items[i],
                         "its tick runs one entity at a time, because this node %s", deed.bytes);
        return;
    }
}

static void compile(void *user) {
    job *j = user;
    flow_work *work = &j->model->work;
    const flow_blob *blob = flow_compile_model(j->model);
    if (!blob) return;
    flow_error error;
    flow_graph_options options = {.allocator = work->arena.allocator};
    flow_status status = flow_graph_open(blob, blob->envelope.size, &options, &j->graph, &error);
    if (status == FLOW_ERROR_MEMORY) flow_work_stop(work, status);
    if (status != FLOW_OK) flow_work_limit(work, work->log->path, 1, "%s", error.message);
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        const flow_tick_plan *plan = &j->graph->ticks[phase][FLOW_PLAIN];
        if (plan->obstacle && !plan->independent) advise(j->model, j->graph->blob, plan);
    }
}

void flow_compile_for_advice(flow_description *d) {
    if (d->log.faults) return;
    job j = {&d->model, NULL};
    jmp_buf outer;
    memcpy(outer, d->work->escape, sizeof outer);
    flow_status status = flow_work_try(d->work, d->work->arena.allocator, compile, &j);
    memcpy(d->work->escape, outer, sizeof outer);
    flow_graph_free(j.graph);
    d->work->status = FLOW_OK;
    if (status != FLOW_OK && status != FLOW_ERROR_GRAPH) flow_work_stop(d->work, status);
}
