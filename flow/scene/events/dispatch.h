/* Delivering events, and draining the queue. */
#ifndef FLOW_SCENE_EVENTS_DISPATCH_H
#define FLOW_SCENE_EVENTS_DISPATCH_H

#include "scene/budget/audit.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/events/route.h"
#include "scene/heap/heap.h"
#include "scene/threads/workers.h"

/* Routes: to nobody; to the handler that is the data, those after it and the subscribers; and to
 * the subscribers of the event whose number is the data. The second gets the prefab's `context`.
 */
bool flow_deliver_nothing(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data);

bool flow_deliver_handlers(flow_context *context, uint32_t row, const flow_value *args,
                           const void *data);

bool flow_deliver_subscribers(flow_context *context, uint32_t row, const flow_value *args,
                              const void *data);

/* And to all who hear an event that has versions, one of whose numbers is the data. */
bool flow_deliver_version(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data);

/* And to the resume that is the data, if its behaviour is on in that row. */
bool flow_deliver_if_enabled(flow_context *context, uint32_t row, const flow_value *args,
                             const void *data);

static inline void flow_dispatch(const flow_route *route, flow_entity entity, uint32_t row,
                                 const flow_value *args) {
    flow_context *context = route->context;
    context->self = entity;
    if (FLOW_UNLIKELY(!route->run(context, row, args, route->data))) flow_close_lists(context);
}

/* Delivers an event if the entity is of the same prefab as the last that got it. The route is then
 * at hand before the entity's slot is, and a row that is in order needs no slot at all. `destroyed`
 * never goes this way. */
FLOW_INLINED bool flow_deliver_alike(flow_scene *scene, uint32_t code, flow_entity entity,
                                     const flow_value *args) {
    if (FLOW_UNLIKELY(code >= FLOW_CODE_RESUME)) return false;
    const flow_event_entry *event = &scene->events.items[code];
    const flow_table *table = scene->tables.items[event->last_prefab];
    uint64_t row = entity - table->first_handle;
    if (row >= table->in_order) {
        if (FLOW_UNLIKELY((uint32_t)entity >= scene->world.slot_count)) return false;
        const flow_slot *slot = &scene->world.slots[(uint32_t)entity];
        if (slot->prefab != event->last_prefab || FLOW_UNLIKELY(slot->generation != entity >> 32))
            return false;
        row = slot->row;
    }
    flow_dispatch(event->last_route, entity, (uint32_t)row, args);
    return true;
}

/* Runs the record at `at`, and more of its kind if the route can, up to `end`. Returns the next. */
static inline const flow_value *flow_dispatch_burst(flow_scene *scene, const flow_route *route,
                                                    uint32_t row, const flow_value *at,
                                                    const flow_value *end) {
    size_t size = 2 + (size_t)at->head.words;
    flow_context *context = route->context;
    if (!route->burst) {
        flow_dispatch(route, at[1].entity, row, at + 2);
        return at + size;
    }
    scene->world.interrupted = false;
    context->self = at[1].entity;
    at = route->burst(context, row, at, route->data, end - size);
    if (FLOW_UNLIKELY(context->list)) flow_close_lists(context);
    return at;
}

/* The end to give a burst from `at`, so that it runs only the records that start within `words`. */
static inline const flow_value *flow_burst_end(const flow_value *at, ptrdiff_t words,
                                               const flow_value *end) {
    words += 1 + (ptrdiff_t)at->head.words;
    return words < end - at ? at + words : end;
}

/* Runs the entity's own handlers for an event, from this one on, when nobody else hears it. */
void flow_deliver_rest(const flow_handler *own, flow_entity entity, uint32_t row,
                       const flow_value *args);

/* Delivers all that is queued. Only where no behaviour is running. */
void flow_drain(flow_scene *scene);

/* flow_enter(), when there is nothing to link or deliver first. */
static inline void flow_enter_idle(flow_scene *scene) {
    scene->busy = 1;
    scene->relinked = false;
    flow_budget_reset(scene);
}

/* Around the outermost call that RUNS. Both deliver what is queued. */
static inline void flow_enter(flow_scene *scene) {
    if (FLOW_UNLIKELY(scene->has_new_code)) scene->link_code(scene, 0);
    flow_enter_idle(scene);
    if (scene->queue.count) flow_drain(scene);
}

/* Ends any audit, and frees the lists and text that the call has dropped. */
FLOW_NOINLINE void flow_tidy_up(flow_scene *scene);

/* Leaves a failure for a later call to return. */
static inline void flow_finish(flow_scene *scene) {
    if (scene->queue.count) flow_drain(scene);
    if (FLOW_UNLIKELY(scene->auditing || scene->has_loose_values)) flow_tidy_up(scene);
    if (FLOW_UNLIKELY(flow_warnings_wait(scene))) flow_log_unknown_names(scene);
    scene->busy = 0;
}

static inline flow_status flow_leave(flow_scene *scene) {
    flow_finish(scene);
    if (scene->failure.status == FLOW_OK) return FLOW_OK;
    scene->error = scene->failure;
    scene->failure.status = FLOW_OK;
    return scene->error.status;
}

/* Whether flow_leave() would do no more than clear `busy`. lower/pauses.c asks the same. */
static inline bool flow_is_finished(const flow_scene *scene) {
    return !FLOW_UNLIKELY((scene->queue.count | scene->failure.status) || scene->auditing ||
                          scene->has_loose_values || flow_warnings_wait(scene));
}

/* Runs what a record says, now. */
void flow_deliver(flow_scene *scene, uint32_t code, flow_entity entity, const flow_value *args);

/* Likewise for `spawned`. False if the scene's first failure came from the entity's own handlers.
 */
bool flow_deliver_spawned(flow_scene *scene, flow_entity entity);

/* Drops so many words from the front of the queue. */
FLOW_COLD void flow_shorten_queue(flow_scene *scene, uint32_t delivered);

/* Refuses an event that hosts may not send now, with `call` in the message. Lists and text
 * among the values are marked as carried. */
flow_status flow_check_event(flow_scene *scene, const char *call, flow_event event,
                             const flow_value *args);

flow_status flow_queue_broadcast(flow_scene *scene, flow_name behaviour, flow_event event,
                                 const flow_value *args);

#endif
