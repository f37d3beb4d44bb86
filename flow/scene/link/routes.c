#include "scene/link/routes.h"

#include "blob/usage.h"
#include "scene/core/event_versions.h"
#include "scene/core/observer.h"
#include "scene/core/sparse.h"
#include "scene/core/stopwatch.h"
#include "scene/events/dispatch.h"
#include "scene/link/code.h"
#include "scene/query/search.h"
#include "scene/storage/layout.h"
#include "scene/storage/snapshots.h"

/* ---- Routes ---------------------------------------------------------------------------------- */

static flow_route to_nobody(const flow_scene *scene) {
    return (flow_route){.run = flow_deliver_nothing, .context = scene->nowhere};
}

/* A debugger hears of the game's events that nothing handles. */
static flow_route route_unheard(const flow_scene *scene, flow_event event) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void *number = (const void *)(uintptr_t)event;
    if (!scene->observer || event <= FLOW_DESTROYED) return to_nobody(scene);
    return (flow_route){
        .run = scene->observer->unhandled, .context = scene->nowhere, .data = number};
}

bool flow_routes_open(flow_scene *scene, flow_event_entry *event) {
    const flow_prefab_route vacant = {0, to_nobody(scene)};
    event->unhandled = flow_allocate(&scene->def.allocator, 1, sizeof *event->unhandled);
    if (event->unhandled) *event->unhandled = route_unheard(scene, event->head.head.event);
    if (!event->unhandled ||
        !flow_sparse_open(&scene->def.allocator, &event->routes, sizeof vacant, &vacant))
        return false;
    flow_remember_route(event, 0);
    return true;
}

void flow_routes_free(flow_scene *scene, flow_event_entry *event) {
    flow_release(&scene->def.allocator, event->unhandled, 1, sizeof *event->unhandled);
    flow_sparse_free(&scene->def.allocator, &event->routes, sizeof(flow_prefab_route));
}

static bool handles_event(const flow_handler *handler) {
    return handler->hearing == FLOW_HEARS_SELF && handler->code < FLOW_CODE_CHANGE;
}

bool flow_reserve_routes(flow_scene *scene, const flow_table *table) {
    for (const flow_handler *at = table->handlers; at < table->handlers + table->handler_count;
         at++) {
        if (!handles_event(at)) continue;
        flow_event_entry *event = &scene->events.items[at->code];
        flow_route present = *flow_event_route(event, table->prefab);
        flow_prefab_route *entry =
            flow_sparse_add(&scene->def.allocator, &event->routes, sizeof *entry, table->prefab);
        flow_remember_route(event, 0);
        if (!entry) return false;
        entry->route = present;
    }
    return true;
}

static uint32_t *gate_to(const flow_scene *scene, const flow_entry *entry) {
    return scene->stopwatch ? scene->stopwatch->countdown_of(entry) : NULL;
}

/* The time profile can count only one handler at a gate. */
static void set_gate(flow_scene *scene, flow_handler *own) {
    const flow_event_entry *event = &scene->events.items[own->code];
    bool open = !flow_is_heard(&event->subscribers) && !flow_has_versions(event);
    for (const flow_handler *at = own; at->code == own->code && at->hearing == FLOW_HEARS_SELF;
         at++)
        open &= !at->attachment->switched && (at == own || !scene->stopwatch);
    own->gate = open ? gate_to(scene, &own->entry) : &scene->closed_gate;
}

/* The prefab may be one whose definition failed. */
static flow_route route_of(flow_scene *scene, flow_prefab prefab, flow_event event) {
    const flow_table *table = scene->tables.items[prefab < scene->tables.count ? prefab : 0];
    const flow_handler *own = flow_own_handler(table, event);
    flow_event_entry *entry = &scene->events.items[event];
    if (own) set_gate(scene, table->handlers + (own - table->handlers));
    if (!own || flow_has_versions(entry)) return *entry->unhandled;
    bool alone = own[1].code != event || own[1].hearing != FLOW_HEARS_SELF;
    if (alone && !own->run && !own->attachment->switched && !flow_is_heard(&entry->subscribers))
        return (flow_route){own->entry.run, own->attachment->context, own->entry.data,
                            own->entry.burst, own->entry.pausing};
    return (flow_route){.run = flow_deliver_handlers, .context = table->context, .data = own};
}

static flow_route route_of_resume(const flow_resume *resume) {
    flow_context *context = resume->attachment->context;
    if (resume->attachment->switched)
        return (flow_route){flow_deliver_if_enabled, context, .data = resume};
    return (flow_route){resume->entry.run, context, resume->entry.data,
                        .burst = resume->entry.burst};
}

static void route_event(flow_scene *scene, flow_event event) {
    flow_event_entry *entry = &scene->events.items[event];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const void *number = (const void *)(uintptr_t)event;
    *entry->unhandled = flow_is_heard(&entry->subscribers)
                            ? (flow_route){.run = flow_deliver_subscribers,
                                           .context = scene->nowhere,
                                           .data = number}
                            : route_unheard(scene, event);
    if (flow_has_versions(entry))
        *entry->unhandled = (flow_route){flow_deliver_version, scene->nowhere, .data = number};
    flow_prefab_route *routes = entry->routes.entries;
    for (uint32_t i = 0; i <= entry->routes.mask; i++)
        if (routes[i].prefab) routes[i].route = route_of(scene, routes[i].prefab, event);
    scene->world.interrupted = true;
}

void flow_route_handled(flow_scene *scene, const flow_table *table) {
    for (const flow_handler *at = table->handlers; at < table->handlers + table->handler_count;
         at++) {
        if (!handles_event(at)) continue;
        flow_prefab_route *entry =
            flow_sparse_find(&scene->events.items[at->code].routes, sizeof *entry, table->prefab);
        entry->route = route_of(scene, table->prefab, at->code);
    }
}

void flow_route_table(flow_scene *scene, flow_table *table) {
    if (scene->stopwatch) scene->stopwatch->probe_table(scene, table);
    flow_route_handled(scene, table);
    for (flow_resume *at = table->resumes; at < table->resumes + table->resume_count; at++) {
        at->route = route_of_resume(at);
        at->gate = at->attachment->switched ? &scene->closed_gate : gate_to(scene, &at->entry);
    }
    table->routed = scene->world.interrupted = true;
}

/* ---- Variants -------------------------------------------------------------------------------- */

static void mark_columns(flow_scene *scene, flow_table *table) {
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        flow_column *column = &table->columns[i];
        if (!column->property) continue;
        const flow_property_entry *entry = &scene->properties.items[column->property];
        column->indexed = entry->indexed;
        bool watched = flow_is_heard(&entry->subscribers) ||
                       flow_own_handler(table, FLOW_CODE_CHANGE + column->property);
        /* The callback that has begun to listen may already hold the column. */
        if (watched && !column->watched && table->pins)
            flow_take_snapshot(scene, table, i, 0, table->count);
        column->watched = watched;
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

/* Whether anything that the routine does could look at its own table through an index. */
static bool may_see_moves(const flow_scene *scene, const flow_attachment *attachment,
                          uint32_t routine) {
    for (const flow_instruction *at = flow_code_of(attachment->graph->blob, routine, FLOW_PLAIN);
         at->code != FLOW_OP_RETURN; at++) {
        if (at->code == FLOW_OP_GOSUB) return true;
        if (at->code != FLOW_OP_SERVICE) continue;
        bool searches = at->flags == FLOW_SERVICE_QUERY || at->flags == FLOW_SERVICE_SELECT;
        if (searches ? flow_subject_takes_in(scene, &attachment->searches[at->d].subject,
                                             attachment->table)
                     : flow_service_orders[at->flags] >= FLOW_SERIAL)
            return true;
    }
    return false;
}

static bool finds_its_deaths(const flow_scene *scene, const flow_attachment *attachment,
                             const flow_tick_plan *plan) {
    for (uint32_t i = 0; plan->destroys && i < attachment->graph->blob->queries.count; i++)
        if (plan->queries >> i % 64 & 1 &&
            flow_subject_takes_in(scene, &attachment->searches[i].subject, attachment->table))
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
        bool unseen = !ticker->moves || graph->ticks[phase][FLOW_PLAIN].independent ||
                      !may_see_moves(scene, attachment, blob->ticks[phase].routine);
        ticker->variant = !traced && !watched && unseen ? FLOW_PLAIN : variant;
        const flow_tick_plan *plan = &graph->ticks[phase][ticker->variant];
        ticker->independent = plan->independent && !finds_its_deaths(scene, attachment, plan);
    }
    attachment->variant = variant;
}

void flow_choose_table_variants(flow_scene *scene, flow_table *table) {
    scene->links++;
    scene->world.interrupted = true;
    mark_columns(scene, table);
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].graph) choose_variant(scene, &table->attachments[i]);
    flow_layout_changed(scene, table);
}

void flow_layout_changed(flow_scene *scene, flow_table *table) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].graph) flow_choose_code(scene, &table->attachments[i]);
    if (!table->routed) flow_route_table(scene, table);
}

void flow_choose_variants(flow_scene *scene) {
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++)
        flow_choose_table_variants(scene, scene->tables.items[prefab]);
}

static void choose_variants_with(flow_scene *scene, flow_property property) {
    uint32_t place = 0;
    for (flow_table *table; (table = flow_next_table_with(scene, property, &place));)
        flow_choose_table_variants(scene, table);
}

void flow_hearers_changed(flow_scene *scene, uint32_t code) {
    if (code < FLOW_CODE_CHANGE)
        route_event(scene, code);
    else
        choose_variants_with(scene, code - FLOW_CODE_CHANGE);
}

void flow_index_property(flow_scene *scene, flow_property property) {
    if (scene->properties.items[property].indexed) return;
    scene->properties.items[property].indexed = true;
    choose_variants_with(scene, property);
}
