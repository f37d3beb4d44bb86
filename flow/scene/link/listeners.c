/* The host's listeners for events and changes. */
#include "scene/core/errors.h"
#include "scene/core/event_versions.h"
#include "scene/events/route.h"
#include "scene/link/routes.h"

#include <stdlib.h>

static flow_status add_listener(flow_scene *scene, uint32_t code, flow_event_fn run, void *user,
                                flow_listener *listener) {
    if (scene->frozen) return flow_refuse_frozen(scene, "add a listener");
    if (!run) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a listener needs a function");
    flow_subscribers *subscribers = flow_subscribers_of(scene, code);
    if (!flow_map_reserve(&scene->def.allocator, &scene->listener_codes, 1) ||
        !flow_push(&scene->def.allocator, &subscribers->listeners,
                   (flow_listening){scene->last_listener + 1, run, user}))
        return flow_refuse_memory(scene);
    flow_map_set(&scene->def.allocator, &scene->listener_codes, ++scene->last_listener, code);
    if (listener) *listener = scene->last_listener;
    if (subscribers->listeners.count == 1) flow_hearers_changed(scene, code);
    return FLOW_OK;
}

flow_status flow_listen(flow_scene *scene, flow_event event, flow_event_fn run, void *user,
                        flow_listener *listener) {
    if (!flow_describe_event(scene, event))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no event number %u", event);
    return add_listener(scene, flow_event_home(scene, event), run, user, listener);
}

flow_status flow_listen_change(flow_scene *scene, flow_property property, flow_event_fn run,
                               void *user, flow_listener *listener) {
    if (!flow_describe_property(scene, property))
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no property number %u", property);
    return add_listener(scene, FLOW_CODE_CHANGE + property, run, user, listener);
}

static int compare_ids(const void *a, const void *b) {
    flow_listener x = ((const flow_listening *)a)->id, y = ((const flow_listening *)b)->id;
    return (x > y) - (x < y);
}

static void close_ranks(flow_subscribers *subscribers) {
    flow_listening *items = subscribers->listeners.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < subscribers->listeners.count; i++)
        if (items[i].run) items[kept++] = items[i];
    subscribers->listeners.count = kept;
    subscribers->removed = 0;
}

bool flow_unlisten(flow_scene *scene, flow_listener listener) {
    uint32_t code = (uint32_t)flow_map_get(&scene->listener_codes, listener);
    if (scene->worker || !code) return false;
    flow_map_remove(&scene->listener_codes, listener);
    flow_subscribers *subscribers = flow_subscribers_of(scene, code);
    flow_listening *found = bsearch(&(flow_listening){.id = listener}, subscribers->listeners.items,
                                    subscribers->listeners.count, sizeof *found, compare_ids);
    found->run = NULL;
    if (2 * ++subscribers->removed >= subscribers->listeners.count) close_ranks(subscribers);
    if (!subscribers->listeners.count) flow_hearers_changed(scene, code);
    return true;
}
