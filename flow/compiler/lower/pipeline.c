#include "compiler/lower/pipeline.h"

#include "compiler/lower/advice.h"
#include "compiler/lower/blob_writer.h"
#include "compiler/lower/lower.h"
#include "ir/dead_code.h"
#include "ir/fuse.h"
#include "ir/host_turns.h"
#include "ir/loop_hoist.h"
#include "ir/schedule.h"
#include "ir/simplify.h"

#include <stdlib.h>
#include <string.h>

static uint32_t heard_key(const flow_node *node) {
    return (node->hearing != FLOW_HEARS_SELF ? 1U << 31 : 0) | (node->watches ? 1U << 30 : 0) |
           node->declaration->index;
}

static int by_running_order(const void *a, const void *b) {
    const flow_node *x = *(flow_node *const *)a, *y = *(flow_node *const *)b;
    if (heard_key(x) != heard_key(y)) return heard_key(x) < heard_key(y) ? -1 : 1;
    return strcmp(x->id, y->id);
}

/* An entity's own handlers for one event share a routine. Each that hears others has its own. */
static void add_handlers(flow_compiler *c) {
    flow_model *model = c->model;
    FLOW_ARRAY(flow_node *) nodes = {0};
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        flow_node *node = model->nodes.items[i];
        for (uint32_t j = 0; j < node->listeners.count; j++)
            flow_work_push(c->work, &nodes, node->listeners.items[j]);
        if (node->row->flags & FLOW_ROW_SOURCE && !node->ticks && !node->machine)
            flow_work_push(c->work, &nodes, node);
    }
    if (!nodes.items) return;
    qsort(nodes.items, nodes.count, sizeof(flow_node *), by_running_order);
    for (uint32_t first = 0, end = 1; first < nodes.count; first = end++) {
        const flow_node *node = nodes.items[first];
        while (end < nodes.count && node->hearing == FLOW_HEARS_SELF &&
               heard_key(nodes.items[end]) == heard_key(node))
            end++;
        flow_routine routine = {.nodes = nodes.items + first,
                                .node_count = end - first,
                                .arguments = flow_outputs_signature(c, node, false)};
        flow_blob_handler handler = {FLOW_NONE, FLOW_NONE, node->hearing,
                                     flow_string_of(c, node->heard),
                                     flow_routine_new(c, routine)->number};
        *(node->watches ? &handler.change : &handler.event) = node->declaration->index;
        flow_work_push(c->work, &c->tables.handlers, handler);
    }
}

static void add_tick(flow_compiler *c, flow_phase phase) {
    struct flow_parameter *dt = flow_take(c->work, struct flow_parameter, 1);
    *dt = (struct flow_parameter){.name = "dt", .type = FLOW_NUMBER};
    FLOW_ARRAY(flow_node *) nodes = {0};
    for (uint32_t i = 0; i < c->model->nodes.count; i++)
        if (c->model->nodes.items[i]->ticks && c->model->nodes.items[i]->phase == phase)
            flow_work_push(c->work, &nodes, c->model->nodes.items[i]);
    flow_routine routine = {.nodes = nodes.items, .node_count = nodes.count, .arguments = {dt, 1}};
    c->head.ticks[phase].routine = nodes.count ? flow_routine_new(c, routine)->number : FLOW_NONE;
}

/* Moves a routine out of scratch memory, into the room of its earlier form if it fits. */
static void keep(flow_compiler *c, flow_routine *routine, flow_ir ir) {
    flow_ir *kept = &routine->ir;
    if (kept->capacity < ir.count)
        *kept = (flow_ir){flow_take(c->work, flow_op, ir.count), 0, ir.count};
    kept->count = ir.count;
    memcpy(kept->ops, ir.ops, ir.count * sizeof *ir.ops);
    for (flow_op *op = kept->ops; op < kept->ops + ir.count; op++)
        if (op->count)
            op->words = memcpy(flow_take(c->work, flow_ref, op->count), op->words,
                               op->count * sizeof(flow_ref));
    flow_arena_free(&c->work->scratch);
}

/* An output that is read only where its value is still at hand needs no room in the instance. */
static void drop_unread_fields(flow_compiler *c) {
    for (uint32_t i = 0; i < c->fields.count; i++) {
        const flow_named_field *field = c->fields.items[i];
        c->context.fields.items[i].dropped =
            (field->lack == FLOW_LACK_LISTED && !field->switches) ||
            field->role == FLOW_ROLE_EFFECT_COUNT;
    }
    for (uint32_t i = 0; i < c->routines.count; i++) {
        const flow_ir *ir = &c->routines.items[i]->ir;
        for (uint32_t at = 1; at < ir->count; at++)
            if (flow_is_load(&ir->ops[at]))
                c->context.fields.items[flow_slot_owner(ir->ops[at].index)].dropped = false;
    }
    /* A list in such an output is held by a register alone. */
    for (uint32_t i = 0; i < c->routines.count; i++) {
        const flow_ir *ir = &c->routines.items[i]->ir;
        for (flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
            if (!flow_is_service(op, FLOW_SERVICE_HOLD) ||
                !c->context.fields.items[op->index].dropped)
                continue;
            op->flags = FLOW_SERVICE_SHARE;
            op->index = FLOW_KEEP;
        }
    }
}

/* Entries keep their numbers' order and come first; a routine comes before all that it calls. */
static int by_calling_order(const void *a, const void *b) {
    const flow_routine *x = *(flow_routine *const *)a, *y = *(flow_routine *const *)b;
    uint32_t first = x->in ? x->in->order : UINT32_MAX, second = y->in ? y->in->order : UINT32_MAX;
    if (first != second) return first > second ? -1 : 1;
    return x->number < y->number ? -1 : 1;
}

static flow_routine **number_routines(flow_compiler *c) {
    flow_routine **all = c->routines.items,
                 **sorted = flow_take(c->work, flow_routine *, c->routines.count);
    if (!all) return sorted;
    memcpy(sorted, all, c->routines.count * sizeof(flow_routine *));
    qsort(sorted, c->routines.count, sizeof(flow_routine *), by_calling_order);
    uint32_t *places = flow_take(c->work, uint32_t, c->routines.count);
    for (uint32_t i = 0; i < c->routines.count; i++) places[sorted[i]->number] = i;
    c->code.routine_places = places;
    /* Handlers and ticks were made first, so only resumes have moved. */
    for (uint32_t i = 0; i < c->tables.resumes.count; i++)
        c->tables.resumes.items[i].routine = places[c->tables.resumes.items[i].routine];
    return sorted;
}

static void schedule_all(flow_compiler *c) {
    flow_routine **sorted = number_routines(c);
    bool strip = c->model->options->strip;
    flow_ir **irs = flow_take(c->work, flow_ir *, c->routines.count);
    for (uint32_t i = 0; i < c->routines.count; i++) irs[i] = &sorted[i]->ir;
    flow_mark_host_turns(c->work, irs, c->routines.count, c->code.routine_places);
    for (uint32_t i = 0; i < c->routines.count; i++) {
        const flow_routine *routine = sorted[i];
        flow_ir ir = flow_fuse(&c->context, &routine->ir);
        flow_blob_routine made = flow_schedule(&c->context, &ir, &c->code);
        made.name = flow_string_of(c, routine->in ? routine->in->node->id : routine->nodes[0]->id);
        if (strip) made.edit_count = c->code.edits.count = 0;
        flow_work_push(c->work, &c->tables.routines, made);
        flow_arena_free(&c->work->scratch);
    }
    if (!strip) flow_table_traces(c);
}

const flow_blob *flow_compile_model(flow_model *model) {
    flow_compiler *c = flow_take(&model->work, flow_compiler, 1);
    *c = (flow_compiler){.model = model,
                         .work = &model->work,
                         .context.work = &model->work,
                         .allowance = 2000 + model->nodes.count};
    flow_table_declarations(c);
    add_handlers(c);
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++) add_tick(c, phase);
    /* Lowering one routine may add more. */
    for (uint32_t i = 0; i < c->routines.count; i++) {
        flow_ir ir = flow_lower(c, c->routines.items[i]);
        ir = flow_simplify(&c->context, &ir);
        keep(c, c->routines.items[i], flow_prune(&c->context, &ir, FLOW_TRACED));
    }
    if (model->work.log->faults) return NULL;
    drop_unread_fields(c);
    for (uint32_t i = 0; i < c->routines.count; i++) {
        flow_ir ir = flow_prune(&c->context, &c->routines.items[i]->ir, FLOW_TRACED);
        keep(c, c->routines.items[i], flow_plan_loops(&c->context, &ir));
    }
    if (model->options->advise) flow_advise(c);
    flow_table_fields(c);
    schedule_all(c);
    return flow_assemble(c);
}
