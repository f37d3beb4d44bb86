#include "scene/army.h"

bool flow_army_new(flow_scene *scene) {
    flow_army *army = scene->army = flow_allocate(&scene->def.allocator, 1, sizeof *army);
    if (!army) return false;
    army->filters = flow_choose_filters();
    army->arena.allocator = scene->def.allocator;
    return true;
}

static void free_list(const flow_allocator *allocator, flow_list_room *room) {
    flow_release(allocator, room->list.items, room->capacity, sizeof *room->list.items);
}

static void free_worker(const flow_allocator *allocator, flow_worker *worker) {
    for (size_t i = 0; i < FLOW_COUNT_OF(worker->lists); i++)
        free_list(allocator, &worker->lists[i]);
    free_list(allocator, &worker->selection);
    flow_array_free(allocator, &worker->accumulator_block);
    flow_array_free(allocator, &worker->block);
}

void flow_army_free(flow_scene *scene) {
    const flow_allocator *allocator = &scene->def.allocator;
    flow_army *army = scene->army;
    if (!army) return;
    for (uint32_t i = 0; army->workers && i < scene->def.threads; i++)
        free_worker(allocator, &army->workers[i]);
    flow_threads_stop(scene);
    free_worker(allocator, &army->serial);
    for (flow_index *index = army->indexes; index; index = index->next)
        flow_index_unlink(scene, index);
    flow_array_free(allocator, &army->searches);
    flow_array_free(allocator, &army->plans);
    flow_array_free(allocator, &army->pending);
    flow_array_free(allocator, &army->spans);
    flow_array_free(allocator, &army->tapes);
    flow_array_free(allocator, &army->tape_lengths);
    flow_array_free(allocator, &army->order);
    flow_array_free(allocator, &army->undo);
    flow_array_free(allocator, &army->written);
    flow_arena_free(&army->arena);
    flow_release(allocator, army, 1, sizeof *army);
    scene->army = NULL;
}

/* No routine calls itself, so each open list has a SELECT of its own. */
static uint32_t most_lists(const flow_blob *blob) {
    uint32_t selects = 0;
    for (uint32_t i = 0; blob->queries.count && i < blob->instructions.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        selects += at->code == FLOW_OP_SERVICE && at->flags == FLOW_SERVICE_SELECT;
    }
    return selects < FLOW_MAX_LOOPS ? selects : FLOW_MAX_LOOPS;
}

static bool attach_graph(flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    flow_arena *arena = &attachment->table->arena;
    flow_army_attachment *bound = flow_arena_take(arena, 1, sizeof *bound);
    if (!bound) return false;
    bound->searches = flow_arena_take(arena, blob->queries.count, sizeof *bound->searches);
    flow_transaction_plan *plans = flow_arena_take(arena, blob->requests.count, sizeof *plans);
    if (!bound->searches || !plans) return false;
    bound->most_lists = most_lists(blob);
    for (uint32_t i = 0; i < blob->queries.count; i++)
        flow_search_bind(&bound->searches[i], attachment, &flow_blob_queries(blob)[i]);
    for (uint32_t i = 0; i < blob->requests.count; i++) {
        attachment->table->requests[attachment->first_request + i].plan = &plans[i];
        if (!flow_transaction_plan_bind(&plans[i], attachment, &flow_blob_requests(blob)[i]))
            return false;
    }
    attachment->army = bound;
    return true;
}

flow_status flow_army_attach(flow_scene *scene, flow_table *table) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].graph && !attach_graph(&table->attachments[i]))
            return flow_refuse_memory(scene);
    return FLOW_OK;
}

void flow_army_detach(flow_scene *scene, flow_table *table) {
    if (!scene->army || !table->prefab) return;
    for (flow_index *index = scene->army->indexes; index; index = index->next)
        for (uint32_t i = 0; i < index->sources.count; i++)
            if (index->sources.items[i].table == table) flow_index_unlink(scene, index);
}

static void watch_property(flow_scene *scene, flow_property property) {
    if (!property || scene->properties.items[property].indexed) return;
    flow_index_property(scene, property);
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        if (!flow_column_of(table, property)) continue;
        if (table->pins && !scene->frozen) table->exposed = true;
        for (uint32_t i = 0; i < table->attachment_count; i++)
            scene->army->unreported_moves |=
                scene->busy && !scene->frozen && table->attachments[i].moves;
    }
}

void flow_army_watch(flow_scene *scene, const flow_bound_query *search) {
    if (search->shape == FLOW_EVERYWHERE || scene->def.plan == FLOW_PLAN_SCAN) return;
    watch_property(scene, search->subject.position);
    watch_property(scene, search->subject.key);
}

void flow_army_link(flow_scene *scene) {
    for (flow_index *index = scene->army->indexes; index; index = index->next)
        flow_index_unlink(scene, index);
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (const flow_attachment *attachment = table->attachments;
             attachment < table->attachments + table->attachment_count; attachment++) {
            uint32_t count = attachment->graph ? attachment->graph->blob->queries.count : 0;
            for (uint32_t i = 0; i < count; i++)
                flow_army_watch(scene, &attachment->army->searches[i]);
        }
    }
}

void flow_army_update(flow_scene *scene, double dt) {
    scene->army->unreported_moves = false;
    if (scene->tickers[FLOW_PHASE_EFFECT] || scene->effects.count > 1) {
        if (flow_effects_open(scene))
            flow_run_phase(scene, FLOW_PHASE_EFFECT, dt);
        else
            flow_keep_error(scene, flow_refuse_memory(scene));
        flow_effects_close(scene);
    }
    flow_run_phase(scene, FLOW_PHASE_UPDATE, dt);
    if (!scene->requests.count) return;
    flow_admit_requests(scene);
    flow_drain(scene);
}
