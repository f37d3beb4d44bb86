#include "debug/inputs.h"

#include "debug/log.h"
#include "debug/values.h"
#include "debug/writers.h"
#include "scene/core/errors.h"

void flow_log_failure(flow_debugger *d, flow_status status) {
    if (status != FLOW_OK) flow_debug_log_error(d, 0, flow_scene_error(d->scene)->message);
}

flow_status flow_command_set(flow_debugger *d, flow_debug_request *request) {
    const char *name = flow_request_text(&request->body, "name");
    flow_property property = name ? flow_find_property(d->scene, name) : 0;
    if (!property)
        return flow_refuse_request(request, "there is no property \"%s\"", name ? name : "");
    flow_entity entity = 0;
    flow_value value[FLOW_MAX_VALUE_WORDS];
    FLOW_TRY(flow_request_entity(d->scene, request, &entity));
    flow_pin pin = {name, flow_describe_property(d->scene, property)->type};
    FLOW_TRY(flow_read_literal(d->scene, flow_item_find(&request->body, "value"), pin, value,
                               &request->error));
    flow_status status = flow_set(d->scene, entity, property, value);
    flow_release_literals(d->scene, (flow_pins){&pin, 1}, value);
    if (status != FLOW_OK)
        return flow_refuse_request(request, "%s", flow_scene_error(d->scene)->message);
    flow_note_set(d, entity, property);
    return FLOW_OK;
}

/* To those that live now, one after another, as a game's loop would. */
static flow_status send_to_all(flow_debugger *d, flow_debug_request *request, flow_event event,
                               const flow_value *args) {
    size_t count = flow_count(d->scene, 0);
    flow_entity *entities = flow_arena_take(&request->arena, count + 1, sizeof *entities);
    if (!entities) return flow_error_memory(&request->error);
    flow_list(d->scene, 0, 0, entities, count);
    for (size_t i = 0; i < count; i++)
        flow_log_failure(d, flow_send(d->scene, entities[i], event, args));
    return FLOW_OK;
}

flow_status flow_command_send(flow_debugger *d, flow_debug_request *request) {
    const char *name = flow_request_text(&request->body, "event");
    flow_event event = name ? flow_find_event(d->scene, name) : 0;
    if (event <= FLOW_DESTROYED)
        return flow_refuse_request(request, "there is no event \"%s\" that can be sent",
                                   name ? name : "");
    const flow_item *to = flow_item_find(&request->body, "entity");
    flow_entity entity = 0;
    flow_value args[FLOW_MAX_WORDS];
    if (to && to->form != FLOW_FORM_NULL) FLOW_TRY(flow_request_entity(d->scene, request, &entity));
    flow_pins pins = flow_describe_event(d->scene, event)->values;
    FLOW_TRY(flow_read_literals(d->scene, flow_item_find(&request->body, "args"), pins, args,
                                &request->error));
    flow_status status = entity ? FLOW_OK : send_to_all(d, request, event, args);
    if (entity) flow_log_failure(d, flow_send(d->scene, entity, event, args));
    flow_release_literals(d->scene, pins, args);
    return status;
}
