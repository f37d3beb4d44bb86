#include "scene/link/code.h"

#include "base/executable.h"
#include "base/hash.h"
#include "scene/events/route.h"
#include "scene/query/search.h"
#include "scene/transactions/transactions.h"

bool flow_is_host(const flow_attachment *attachment) {
    const flow_attachment *first = attachment->table->attachments;
    while (!first->graph) first++;
    return first == attachment;
}

static uint64_t own_key(const flow_attachment *attachment) {
    const flow_column *columns = attachment->table->columns;
    uint64_t key = flow_mix(attachment->variant << 1 | columns[FLOW_COLUMN_STREAM].in_record);
    for (uint32_t cell = 0; cell < attachment->graph->blob->cell_count; cell++) {
        const flow_column *column = &columns[attachment->cells[cell]];
        key = flow_mix(key +
                       (uint64_t)(column->in_record << 2 | column->watched << 1 | column->indexed));
    }
    for (const flow_ticker *ticker = attachment->ticks;
         ticker < attachment->ticks + FLOW_PHASE_COUNT; ticker++)
        key = flow_mix(key + (ticker->variant << 2 | ticker->independent << 1 | ticker->sparse));
    return key;
}

uint64_t flow_code_key(const flow_attachment *attachment) {
    const flow_table *table = attachment->table;
    uint64_t key = own_key(attachment);
    if (!flow_is_host(attachment)) return key | 1;
    for (const flow_attachment *at = attachment + 1;
         at < table->attachments + table->attachment_count; at++)
        if (at->graph) key = flow_mix(key) + own_key(at);
    return key | 1;
}

static void use_graph(flow_attachment *attachment) {
    const flow_graph *graph = attachment->graph;
    if (flow_is_host(attachment)) attachment->table->joint = (flow_joint_code){0};
    for (uint32_t i = 0; i < graph->blob->routines.count; i++)
        attachment->entries[i] = flow_graph_entry(graph, i, attachment->variant);
    for (uint32_t i = 0; i < graph->blob->requests.count; i++)
        attachment->table->requests[attachment->first_request + i].plan->admit = NULL;
    for (uint32_t i = 0; i < graph->blob->queries.count; i++) attachment->searches[i].pairs = NULL;
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        flow_ticker *ticker = &attachment->ticks[phase];
        ticker->plan = graph->ticks[phase][ticker->variant];
        ticker->pass = NULL;
        ticker->part_count = 0;
    }
}

static void use_joint_unit(flow_joint_code *joint, const flow_unit *unit) {
    if (unit->kind == FLOW_UNIT_OUTSIDE) {
        joint->outside = (flow_burst_fn)unit->run;
        joint->outside_data = unit->data;
    } else if (unit->kind == FLOW_UNIT_QUEUED) {
        joint->queued = (flow_burst_fn)unit->run;
        joint->queued_data = unit->data;
    } else {
        joint->fused = (flow_pass_fn)unit->run;
        joint->fused_data = unit->data;
        joint->fused_first = unit->index / FLOW_MOST_FUSED;
        joint->fused_count = unit->index % FLOW_MOST_FUSED;
    }
}

static void use_request_unit(flow_attachment *attachment, const flow_unit *unit) {
    const flow_request_site *sites = attachment->table->requests + attachment->first_request;
    for (uint32_t i = unit->index;
         i < attachment->graph->blob->requests.count && i < unit->index + FLOW_JOINT_REQUESTS;
         i++) {
        sites[i].plan->admit = (flow_admit_fn)unit->run;
        sites[i].plan->admit_data = unit->data;
    }
}

static void use_unit(flow_attachment *attachment, const flow_unit *unit) {
    if (flow_is_joint(unit->kind)) {
        use_joint_unit(&attachment->table->joint, unit);
    } else if (unit->kind == FLOW_UNIT_ENTRY) {
        attachment->entries[unit->index] = (flow_entry){(flow_routine_fn)unit->run, unit->data,
                                                        NULL, unit->as_pausing ? unit->run : NULL};
    } else if (unit->kind == FLOW_UNIT_PAUSING) {
        attachment->entries[unit->index].pausing = unit->run;
    } else if (unit->kind == FLOW_UNIT_BURST) {
        attachment->entries[unit->index].burst = (flow_burst_fn)unit->run;
    } else if (unit->kind == FLOW_UNIT_RANGE) {
        flow_tick_plan *plan = &attachment->ticks[unit->index].plan;
        plan->run = (flow_range_fn)unit->run;
        plan->data = unit->data;
        plan->batched = false;
    } else if (unit->kind == FLOW_UNIT_PASS) {
        attachment->ticks[unit->index].pass = (flow_pass_fn)unit->run;
        attachment->ticks[unit->index].pass_data = unit->data;
    } else if (unit->kind == FLOW_UNIT_PAIRS) {
        attachment->searches[unit->index].pairs = (flow_pair_loop_fn)unit->run;
        attachment->searches[unit->index].pairs_data = unit->data;
    } else if (unit->kind == FLOW_UNIT_REQUEST) {
        use_request_unit(attachment, unit);
    }
}

static void copy_entries(flow_attachment *attachment) {
    flow_table *table = attachment->table;
    for (flow_handler *at = table->handlers; at < table->handlers + table->handler_count; at++)
        if (at->attachment == attachment) at->entry = attachment->entries[at->routine];
    flow_resume *resumes = table->resumes + attachment->first_resume;
    for (uint32_t i = 0; i < attachment->graph->blob->resumes.count; i++)
        resumes[i].entry = attachment->entries[resumes[i].routine];
    table->routed = false;
}

static void await_linker(flow_scene *scene, flow_attachment *attachment) {
    flow_prefab prefab = attachment->table->prefab;
    attachment->unlinked = true;
    if (!scene->unlinked.end || prefab < scene->unlinked.first) scene->unlinked.first = prefab;
    if (prefab >= scene->unlinked.end) scene->unlinked.end = prefab + 1;
    scene->has_new_code |= !attachment->kept[0];
}

void flow_choose_code(flow_scene *scene, flow_attachment *attachment) {
    uint64_t key = flow_code_key(attachment);
    if (key == attachment->code_key) return;
    scene->relinked |= attachment->code != NULL;
    attachment->code_key = key;
    attachment->code = NULL;
    attachment->unlinked = false;
    for (size_t i = 0; i < FLOW_COUNT_OF(attachment->kept); i++)
        if (attachment->kept[i] && attachment->kept[i]->key == key)
            attachment->code = attachment->kept[i];
    use_graph(attachment);
    for (uint32_t i = 0; attachment->code && i < attachment->code->units.count; i++)
        use_unit(attachment, &attachment->code->units.items[i]);
    if (attachment->code) {
        attachment->ticks[FLOW_PHASE_TICK].parts = attachment->code->parts;
        attachment->ticks[FLOW_PHASE_TICK].part_count = attachment->code->part_count;
    }
    copy_entries(attachment);
    if (!attachment->code && attachment->variant != FLOW_TRACED && attachment->graph->may_be_linked)
        await_linker(scene, attachment);
}

void flow_linked_code_free(const flow_allocator *allocator, flow_linked_code *code) {
    if (!code) return;
    if (code->pages && !--code->pages->holds) {
        flow_executable_free(code->pages->start, code->pages->size);
        flow_release(allocator, code->pages, 1, sizeof *code->pages);
    }
    flow_array_free(allocator, &code->units);
    flow_arena_free(&code->imports);
    flow_release(allocator, code, 1, sizeof *code);
}

/* Parts are the last units, in pairs, and the very last says that none was left out. */
static void gather_parts(flow_linked_code *code) {
    if (!code->units.count || code->units.items[code->units.count - 1].kind != FLOW_UNIT_LAST_PART)
        return;
    const flow_unit *unit = code->units.items;
    for (const flow_unit *end = unit + code->units.count; unit < end; unit++)
        if (unit->kind >= FLOW_UNIT_PART)
            code->parts[code->part_count++] = (flow_tick_part){
                unit->index,   unit[-1].index, (flow_rows_fn)unit[-1].run, (flow_rows_fn)unit->run,
                unit[-1].data, unit->data};
}

void flow_keep_code(flow_scene *scene, flow_attachment *attachment, flow_linked_code *code) {
    gather_parts(code);
    flow_linked_code_free(&scene->def.allocator, attachment->kept[1]);
    attachment->kept[1] = attachment->kept[0];
    attachment->kept[0] = code;
    attachment->code_key = 0;
    flow_choose_code(scene, attachment);
}

void flow_drop_code(flow_scene *scene, flow_attachment *attachment) {
    for (size_t i = 0; i < FLOW_COUNT_OF(attachment->kept); i++) {
        flow_linked_code_free(&scene->def.allocator, attachment->kept[i]);
        attachment->kept[i] = NULL;
    }
    attachment->code = NULL;
    attachment->code_key = 0;
}

flow_executor flow_running_executor(const flow_attachment *attachment) {
    if (attachment->variant == FLOW_TRACED) return FLOW_STEPPED;
    if (!attachment->code || !attachment->code->units.count) return attachment->graph->executor;
    return attachment->code->pages ? FLOW_MACHINE_CODE : FLOW_NATIVE;
}
