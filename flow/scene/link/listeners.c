/* The host's listeners for events and changes. */
#include "scene/core/errors.h"
#include "scene/events/route.h"
#include "scene/link/routes.h"

#include <string.h>

static void subscribers_changed(flow_scene *scene, uint32_t code) {
    if (code < FLOW_CODE_CHANGE)
        flow_route_event(scene, code);
    else
        flow_choose_variants(scene);
}

static flow_status add_listener(flow_scene *scene, uint32_t code, flow_event_fn run, void *user,
                                flow_listener *listener) {
    if (scene->frozen) return flow_refuse_frozen(scene, "add a listener");
    if (!run) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a listener needs a function");
    flow_subscribers *subscribers = flow_subscribers_of(scene, code);
    if (!flow_push(&scene->def.allocator, &subscribers->listeners,
                   (flow_listening){scene->last_listener + 1, run, user}))
        return flow_refuse_memory(scene);
    scene->last_listener++;
    if (listener) *listener = scene->last_listener;
    if (subscribers->listeners.count == 1) subscribers_changed(scene, code);
    return FLOW_OK;
}

flow_status flow_listen(flow_scene *scene, flow_event event, flow_event_fn run, void *user,
                        flow_listener *listener) {
    if (!flow_describe_event(scene, event))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no event number %u", event);
    return add_listener(scene, event, run, user, listener);
}

flow_status flow_listen_change(flow_scene *scene, flow_property property, flow_event_fn run,
                               void *user, flow_listener *listener) {
    if (!flow_describe_property(scene, property))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no property number %u", property);
    return add_listener(scene, FLOW_CODE_CHANGE + property, run, user, listener);
}

static bool remove_listener(flow_scene *scene, uint32_t code, flow_listener listener) {
    flow_subscribers *subscribers = flow_subscribers_of(scene, code);
    flow_listening *items = subscribers->listeners.items;
    for (uint32_t i = 0; i < subscribers->listeners.count; i++) {
        if (items[i].id != listener) continue;
        memmove(items + i, items + i + 1, (--subscribers->listeners.count - i) * sizeof *items);
        if (!subscribers->listeners.count) subscribers_changed(scene, code);
        return true;
    }
    return false;
}

bool flow_unlisten(flow_scene *scene, flow_listener listener) {
    if (scene->worker) return false;
    for (uint32_t i = 1; i < scene->events.count; i++)
        if (remove_listener(scene, i, listener)) return true;
    for (uint32_t i = 1; i < scene->properties.count; i++)
        if (remove_listener(scene, FLOW_CODE_CHANGE + i, listener)) return true;
    return false;
}
