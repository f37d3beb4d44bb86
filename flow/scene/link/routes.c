/* What follows from the scene's tables and listeners: who ticks, who hears what, which variant of
 * each graph runs, and the route of each event to each prefab. Nothing
 * allocates here, so a change of the scene can be committed by it. */
#include "scene/link/routes.h"

#include "blob/usage.h"
#include "scene/core/names.h"
#include "scene/events/dispatch.h"
#include "scene/link/bind_queries.h"
#include "scene/link/code.h"
#include "scene/link/sites.h"
#include "scene/query/search.h"

static bool heard(const flow_subscribers *subscribers) {
    return subscribers->subscribers || subscribers->listeners.count;
}

/* ---- Routes ---------------------------------------------------------------------------------- */

static flow_route route_of(flow_scene *scene, const flow_table *table, flow_event event) {
    const flow_handler *own = flow_own_handler(table, event);
    flow_event_entry *entry = &scene->events.items[event];
    if (!table->prefab || (!own && !heard(&entry->subscribers)))
        return (flow_route){.run = flow_deliver_nothing, .context = scene->nowhere};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void *number = (const void *)(uintptr_t)event;
    if (!own)
        return (flow_route){
            .run = flow_deliver_subscribers, .context = table->context, .data = number};
    bool alone = own[1].code != event || own[1].hearing != FLOW_HEARS_SELF;
    if (alone && !own->run && !own->attachment->switched && !heard(&entry->subscribers))
        return (flow_route){own->entry.run, own->attachment->context, own->entry.data,
                            own->entry.burst};
    return (flow_route){.run = flow_deliver_handlers, .context = table->context, .data = own};
}

static flow_route route_of_resume(const flow_resume *resume) {
    flow_context *context = resume->attachment->context;
    if (resume->attachment->switched)
        return (flow_route){flow_deliver_if_enabled, context, resume, NULL};
    return (flow_route){resume->entry.run, context, resume->entry.data, resume->entry.burst};
}

void flow_route_event(flow_scene *scene, flow_event event) {
    scene->world.interrupted = true;
    for (uint32_t prefab = 0; prefab < scene->tables.count; prefab++)
        scene->events.items[event].routes[prefab] =
            route_of(scene, scene->tables.items[prefab], event);
}

void flow_route_table(flow_scene *scene, flow_table *table) {
    for (flow_event event = 1; event < scene->events.count; event++)
        scene->events.items[event].routes[table->prefab] = route_of(scene, table, event);
    for (uint32_t i = 0; i < table->resume_count; i++)
        table->resumes[i].route = route_of_resume(&table->resumes[i]);
    table->routed = scene->world.interrupted = true;
}

/* ---- Variants -------------------------------------------------------------------------------- */

static void mark_columns(flow_scene *scene, flow_table *table) {
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        flow_column *column = &table->columns[i];
        if (!column->property) continue;
        const flow_property_entry *entry = &scene->properties.items[column->property];
        column->indexed = entry->indexed;
        column->watched = heard(&entry->subscribers) ||
                          flow_own_handler(table, FLOW_CODE_CHANGE + column->property);
    }
}

/* A vec3's y and z go by its first column. */
static const flow_column *column_of_cell(const flow_attachment *attachment, uint32_t cell) {
    const flow_column *column = &attachment->table->columns[attachment->cells[cell]];
    while (!column->type) column--;
    return column;
}

static bool routine_moves(const flow_attachment *attachment, uint32_t routine) {
    const flow_instruction *at = flow_code_of(attachment->graph->blob, routine, FLOW_PLAIN);
    for (flow_use use; flow_next_use(&at, &use);)
        if (use.what == FLOW_USES_ROUTINE ||
            (use.stores && column_of_cell(attachment, use.cell)->indexed))
            return true;
    return false;
}

static bool takes_in(const flow_scene *scene, const flow_subject *subject,
                     const flow_table *table) {
    if (!subject->by_prefab) return flow_table_attachment(table, subject->population);
    flow_prefab prefab = flow_number_of(scene, FLOW_SPACE_PREFAB, subject->population);
    return prefab && flow_table_is(scene, table, prefab);
}

static bool finds_its_deaths(const flow_scene *scene, const flow_attachment *attachment,
                             const flow_tick_plan *plan) {
    for (uint32_t i = 0; plan->destroys && i < attachment->graph->blob->queries.count; i++)
        if (plan->queries >> i % 64 & 1 &&
            takes_in(scene, &attachment->searches[i].subject, attachment->table))
            return true;
    return false;
}

static void choose_variant(flow_scene *scene, flow_attachment *attachment) {
    const flow_graph *graph = attachment->graph;
    const flow_blob *blob = graph->blob;
    bool traced = scene->tracing || scene->profiling, watched = false;
    attachment->moves = false;
    for (uint32_t i = 0; i < blob->fields.count; i++) {
        if (!graph->stored[i]) continue;
        const flow_column *column = column_of_cell(attachment, flow_blob_fields(blob)[i].cell);
        watched |= column->watched;
        attachment->moves |= column->indexed;
    }
    flow_variant variant = watched || attachment->moves ? FLOW_WATCHED : FLOW_PLAIN;
    if (traced) variant = FLOW_TRACED;
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        flow_ticker *ticker = &attachment->ticks[phase];
        if (!ticker->present) continue;
        ticker->moves = attachment->moves && routine_moves(attachment, blob->ticks[phase].routine);
        bool unseen = !ticker->moves || graph->ticks[phase][FLOW_PLAIN].independent;
        ticker->variant = !traced && !watched && unseen ? FLOW_PLAIN : variant;
        const flow_tick_plan *plan = &graph->ticks[phase][ticker->variant];
        ticker->independent = plan->independent && !finds_its_deaths(scene, attachment, plan);
    }
    attachment->variant = variant;
    flow_choose_code(scene, attachment);
}

void flow_choose_variants(flow_scene *scene) {
    scene->links++;
    scene->world.interrupted = true;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        mark_columns(scene, table);
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (table->attachments[i].graph) choose_variant(scene, &table->attachments[i]);
        if (!table->routed) flow_route_table(scene, table);
    }
}

void flow_layout_changed(flow_scene *scene, flow_table *table) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].graph) flow_choose_code(scene, &table->attachments[i]);
    if (!table->routed) flow_route_table(scene, table);
}

void flow_index_property(flow_scene *scene, flow_property property) {
    if (scene->properties.items[property].indexed) return;
    scene->properties.items[property].indexed = true;
    flow_choose_variants(scene);
}

/* ---- Linking --------------------------------------------------------------------------------- */

static void link_graph(flow_scene *scene, flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    attachment->context->scratch = scene->scratch;
    attachment->context->prefab = attachment->table->prefab;
    for (uint32_t i = 0; i < blob->remotes.count; i++) {
        const flow_property_entry *entry = &scene->properties.items[attachment->remotes[i]];
        for (size_t k = 0; k < flow_type_words(entry->info.type); k++)
            attachment->remote_cells[flow_blob_remotes(blob)[i].cell + k] =
                entry->cells + k * scene->prefab_room;
    }
    for (uint32_t i = 0; i < blob->spawns.count; i++) attachment->spawns[i].table = NULL;
    for (uint32_t i = 0; i < blob->queries.count; i++) {
        const flow_blob_query *query = &flow_blob_queries(blob)[i];
        if (query->shape != FLOW_EVERYWHERE && query->position != FLOW_NONE)
            scene->properties.items[attachment->remotes[query->position]].indexed = true;
    }
}

/* Puts the table's own at the front of each list. */
static void link_table(flow_scene *scene, flow_table *table) {
    for (uint32_t i = table->attachment_count; i--;) {
        flow_attachment *attachment = &table->attachments[i];
        uint32_t number = flow_number_of(scene, FLOW_SPACE_BEHAVIOUR, attachment->name);
        attachment->next_of_name = scene->behaviours.items[number];
        scene->behaviours.items[number] = attachment;
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
            if (!attachment->ticks[phase].present) continue;
            attachment->ticks[phase].next = scene->tickers[phase];
            scene->tickers[phase] = attachment;
        }
        if (attachment->graph) link_graph(scene, attachment);
    }
    for (uint32_t i = table->handler_count; i-- && table->handlers[i].hearing != FLOW_HEARS_SELF;) {
        flow_handler *handler = &table->handlers[i];
        flow_subscribers *subscribers = flow_subscribers_of(scene, handler->code);
        handler->next_subscriber = subscribers->subscribers;
        subscribers->subscribers = handler;
    }
}

void flow_link(flow_scene *scene) {
    for (uint32_t i = 0; i < scene->behaviours.count; i++) scene->behaviours.items[i] = NULL;
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) scene->tickers[phase] = NULL;
    for (uint32_t i = 0; i < scene->properties.count; i++)
        scene->properties.items[i].subscribers.subscribers = NULL;
    for (uint32_t i = 0; i < scene->events.count; i++)
        scene->events.items[i].subscribers.subscribers = NULL;
    for (uint32_t prefab = scene->tables.count; --prefab;)
        link_table(scene, scene->tables.items[prefab]);
    flow_choose_variants(scene);
    for (flow_event event = 1; event < scene->events.count; event++) {
        flow_event_entry *entry = &scene->events.items[event];
        if (entry->overheard != !!entry->subscribers.subscribers) flow_route_event(scene, event);
        entry->overheard = entry->subscribers.subscribers != NULL;
    }
    flow_link_queries(scene);
}
