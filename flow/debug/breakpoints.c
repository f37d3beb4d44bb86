#include "debug/breakpoints.h"

#include "debug/counts.h"
#include "debug/link.h"
#include "debug/log.h"
#include "debug/values.h"
#include "debug/writers.h"
#include "scene/core/errors.h"
#include "scene/core/values.h"

enum { MAX_BREAKPOINTS = 1000 };

void flow_mark_breakpoints(const flow_debugger *d, flow_counted_graph *counted) {
    for (flow_node_tally *tally = counted->tallies;
         tally < counted->tallies + counted->graph->blob->traces.count; tally++) {
        tally->has_breakpoint = false;
        for (uint32_t i = 0; i < d->breakpoints.count; i++)
            tally->has_breakpoint |= d->breakpoints.items[i].name == tally->name;
    }
}

bool flow_is_watched(const flow_debugger *d, flow_property property) {
    for (uint32_t i = 0; i < d->breakpoints.count; i++)
        if (d->breakpoints.items[i].property == property && d->breakpoints.items[i].listener)
            return true;
    return false;
}

/* A graph's write has had its stop already. */
static flow_status hear_change(flow_scene *scene, const flow_message *message, void *user) {
    (void)scene;
    const flow_breakpoint *breakpoint = user;
    flow_noted_write *write =
        flow_last_write(breakpoint->debugger, message->source, breakpoint->property);
    if (write && write->unheard)
        write->unheard--;
    else
        flow_reach_write(breakpoint->debugger, NULL, 0, message->source, breakpoint->property,
                         message->args);
    return FLOW_OK;
}

void flow_watch_breakpoints(flow_debugger *d) {
    for (flow_breakpoint *at = d->breakpoints.items;
         at && at < d->breakpoints.items + d->breakpoints.count; at++) {
        if (!at->property_name || at->listener) continue;
        at->property = flow_find_property(d->scene, at->property_name);
        if (at->property && !d->player && !d->scene->busy && !flow_is_watched(d, at->property))
            flow_listen_change(d->scene, at->property, hear_change, at, &at->listener);
    }
}

void flow_unwatch_breakpoints(flow_debugger *d) {
    for (uint32_t i = 0; i < d->breakpoints.count; i++) {
        if (d->breakpoints.items[i].listener)
            flow_unlisten(d->scene, d->breakpoints.items[i].listener);
        d->breakpoints.items[i].listener = 0;
    }
}

static flow_status read_breakpoint(flow_debugger *d, flow_debug_request *request, flow_arena *arena,
                                   const flow_item *item, flow_breakpoint *made) {
    const char *behaviour = flow_request_text(item, "behaviour"),
               *node = flow_request_text(item, "node"),
               *property = flow_request_text(item, "property"),
               *condition = flow_request_text(item, "condition");
    if (!property && !(behaviour && node))
        return flow_refuse_request(request,
                                   "a breakpoint needs a behaviour and a node, or a property");
    *made = (flow_breakpoint){.debugger = d, .entity = flow_request_number(item, "entity", 0)};
    if (property)
        made->property_name = flow_debugger_text(d, property);
    else
        made->name = flow_node_name_of(d, behaviour, node);
    flow_error error;
    if (!condition || flow_condition_read(arena, condition, &made->condition, &error) == FLOW_OK)
        return FLOW_OK;
    return flow_refuse_request(request, "the condition \"%s\": %s", condition, error.message);
}

flow_status flow_command_breakpoints(flow_debugger *d, flow_debug_request *request) {
    const flow_item *list = flow_item_find(&request->body, "breakpoints");
    if (!list || list->form != FLOW_FORM_LIST || list->count > MAX_BREAKPOINTS)
        return flow_refuse_request(request, "\"breakpoints\" must be a list of at most %d",
                                   MAX_BREAKPOINTS);
    flow_arena arena = {.allocator = d->allocator};
    flow_breakpoint *made = flow_arena_take(&arena, list->count + 1, sizeof *made);
    if (!made) return flow_error_memory(&request->error);
    flow_status status = FLOW_OK;
    for (uint32_t i = 0; i < list->count && status == FLOW_OK; i++)
        status = read_breakpoint(d, request, &arena, &list->items[i], &made[i]);
    if (status != FLOW_OK) {
        flow_arena_free(&arena);
        return status;
    }
    flow_unwatch_breakpoints(d);
    flow_arena_free(&d->breakpoint_arena);
    d->breakpoint_arena = arena;
    d->breakpoints.items = made;
    d->breakpoints.count = list->count;
    d->links = UINT64_MAX;
    flow_watch_breakpoints(d);
    for (uint32_t i = 0; i < d->graphs.count; i++) flow_mark_breakpoints(d, d->graphs.items[i]);
    return FLOW_OK;
}

flow_status flow_command_pause(flow_debugger *d, flow_debug_request *request) {
    (void)request;
    d->stepping = !d->stop;
    d->stepped = 0;
    return FLOW_OK;
}

flow_status flow_command_step(flow_debugger *d, flow_debug_request *request) {
    (void)request;
    d->stepping = true;
    d->stepped = d->stop ? flow_spawn_number(d->scene, d->stop->self) : 0;
    d->stop = NULL;
    return FLOW_OK;
}

flow_status flow_command_continue(flow_debugger *d, flow_debug_request *request) {
    (void)request;
    d->stepping = false;
    d->stop = NULL;
    return FLOW_OK;
}

/* Sets the moment's breakpoint to the first that wants it. */
static bool find_breakpoint(flow_debugger *d, flow_moment *moment) {
    for (uint32_t i = 0; i < d->breakpoints.count; i++) {
        const flow_breakpoint *at = &d->breakpoints.items[i];
        const char *unknown = NULL;
        if (moment->written ? at->property != moment->property : at->name != moment->name) continue;
        if (at->entity &&
            at->entity !=
                flow_spawn_number(d->scene, moment->written ? moment->written : moment->self))
            continue;
        if (!flow_condition_holds(d->scene, at->condition, moment, &unknown)) continue;
        if (unknown)
            flow_debug_log(d, "error", moment->self,
                           "the breakpoint's condition cannot compare \"%s\" here, so it stops",
                           unknown);
        moment->breakpoint = i + 1;
        return true;
    }
    return false;
}

void flow_reach_node(flow_debugger *d, const flow_node_name *name, const flow_blob *blob,
                     uint32_t site, flow_entity self, const flow_value *values) {
    const flow_blob_site *reached = &flow_blob_traces(blob)[site];
    if (d->muted || reached->kind == FLOW_SITE_FIRES) return;
    flow_pin pins[FLOW_MAX_SERVICE_WORDS];
    flow_moment moment = {.self = self,
                          .name = name,
                          .event = flow_blob_text(blob, reached->event),
                          .pins = flow_pins_of(blob, reached->pins, pins),
                          .values = values};
    if (find_breakpoint(d, &moment) ||
        (d->stepping && (!d->stepped || d->stepped == flow_spawn_number(d->scene, self))))
        flow_stop_at(d, &moment);
}

void flow_reach_write(flow_debugger *d, const flow_node_name *name, flow_entity self,
                      flow_entity entity, flow_property property, const flow_value *value) {
    flow_pin pin = {"value", flow_describe_property(d->scene, property)->type};
    flow_moment moment = {self, name, "", {&pin, 1}, value, entity, property, 0};
    if (!d->muted && find_breakpoint(d, &moment)) flow_stop_at(d, &moment);
}
