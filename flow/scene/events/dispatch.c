#include "scene/events/dispatch.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/event_versions.h"
#include "scene/core/names.h"
#include "scene/events/audited.h"
#include "scene/events/last_words.h"
#include "scene/storage/layout.h"
#include "scene/storage/slots.h"

#include <string.h>

/* ---- One event ------------------------------------------------------------------------------- */

static inline void call_back(flow_scene *scene, flow_event_fn run, const flow_message *message,
                             void *user) {
    flow_status status = run(scene, message, user);
    if (FLOW_UNLIKELY(status != FLOW_OK)) flow_keep_error(scene, status);
}

static inline void run_handler(flow_scene *scene, const flow_handler *handler, uint32_t row,
                               const flow_message *message) {
    if (FLOW_UNLIKELY(scene->auditing)) flow_audit_switch(scene, handler->attachment);
    if (handler->run)
        call_back(scene, handler->run, message, handler->user);
    else
        flow_dispatch(&(flow_route){handler->entry.run, handler->attachment->context,
                                    .data = handler->entry.data},
                      message->self, row, message->args);
}

/* A graph that hears another entity takes that entity after the event's words. */
static void tell_subscribers(flow_scene *scene, const flow_handler *subscriber,
                             flow_message message, uint32_t words) {
    flow_value args[FLOW_MAX_WORDS + 1];
    if (words) memcpy(args, message.args, words * sizeof *args);
    args[words].entity = message.source;
    message.args = args;
    uint64_t newest = scene->spawn_count;
    for (; subscriber; subscriber = subscriber->next_subscriber) {
        if (subscriber->hearing == FLOW_HEARS_NAMED &&
            flow_name_holder(scene, subscriber->entity) != message.source)
            continue;
        const flow_table *table = subscriber->attachment->table;
        /* This is a loop like any other: subscribers that spawn subscribers would double without
         * end. */
        uint32_t end = flow_rows_up_to(table, newest);
        if (!flow_charge(scene, end, subscriber->attachment)) continue;
        for (uint32_t row = 0; row < end; row++) {
            if (!flow_row_enabled(subscriber->attachment, row)) continue;
            message.self = flow_row_entity(table, row);
            if (!flow_is_deaf(scene, message.self)) run_handler(scene, subscriber, row, &message);
        }
    }
}

/* Listeners come and go meanwhile, but always stand in the order of their ids. */
static inline void tell_listeners(flow_scene *scene, const flow_subscribers *subscribers,
                                  const flow_message *message, flow_listener newest) {
    for (uint32_t i = 0; i < subscribers->listeners.count;) {
        flow_listening listener = subscribers->listeners.items[i++];
        if (listener.id > newest) return;
        if (!listener.run) continue;
        if (FLOW_UNLIKELY(scene->auditing)) flow_audit_switch(scene, NULL);
        call_back(scene, listener.run, message, listener.user);
        if (i > subscribers->listeners.count) i = subscribers->listeners.count;
        while (i && subscribers->listeners.items[i - 1].id > listener.id) i--;
    }
}

static inline void tell_own(flow_scene *scene, const flow_handler *own, uint32_t row,
                            const flow_message *message) {
    uint32_t code = own->code;
    do {
        if (!own->attachment->switched || flow_row_enabled(own->attachment, row))
            run_handler(scene, own, row, message);
        own++;
    } while (own->code == code && own->hearing == FLOW_HEARS_SELF);
}

static inline void tell_others(flow_scene *scene, const flow_message *message,
                               flow_listener newest) {
    const flow_event_entry *entry = &scene->events.items[message->event];
    if (entry->subscribers.subscribers)
        tell_subscribers(scene, entry->subscribers.subscribers, *message, entry->head.head.words);
    tell_listeners(scene, &entry->subscribers, message, newest);
}

/* The words may lie in the queue, which the first to hear them may write over. */
static inline void tell_all(flow_context *context, uint32_t row, flow_event event,
                            const flow_value *args, const flow_handler *own) {
    flow_scene *scene = flow_scene_of(context);
    flow_entity entity = flow_self(context, row);
    flow_value words[FLOW_MAX_WORDS];
    flow_copy_words(words, args, scene->events.items[event].head.head.words);
    flow_message message = {entity, entity, event, words};
    flow_listener newest = scene->last_listener;
    if (own) tell_own(scene, own, row, &message);
    tell_others(scene, &message, newest);
}

bool flow_deliver_nothing(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data) {
    (void)context, (void)row, (void)args, (void)data;
    return true;
}

bool flow_deliver_handlers(flow_context *context, uint32_t row, const flow_value *args,
                           const void *data) {
    const flow_handler *own = data;
    tell_all(context, row, own->code, args, own);
    return true;
}

void flow_deliver_rest(const flow_handler *own, flow_entity entity, uint32_t row,
                       const flow_value *args) {
    tell_own(flow_scene_of(own->attachment->table->context), own, row,
             &(flow_message){entity, entity, own->code, args});
}

FLOW_NOINLINE static bool tell_all_others(flow_context *context, uint32_t row,
                                          const flow_value *args, flow_event event) {
    tell_all(context, row, event, args, NULL);
    return true;
}

/* Most events that nobody handles are for one listener. */
bool flow_deliver_subscribers(flow_context *context, uint32_t row, const flow_value *args,
                              const void *data) {
    flow_scene *scene = flow_scene_of(context);
    flow_event event = (flow_event)(uintptr_t)data;
    const flow_event_entry *entry = &scene->events.items[event];
    const flow_listening *listener = entry->subscribers.listeners.items;
    if (entry->subscribers.subscribers || entry->subscribers.listeners.count != 1 ||
        !listener->run || scene->auditing)
        return tell_all_others(context, row, args, event);
    flow_value words[FLOW_MAX_WORDS];
    flow_copy_words(words, args, entry->head.head.words);
    call_back(scene, listener->run, &(flow_message){context->self, context->self, event, words},
              listener->user);
    return true;
}

bool flow_deliver_version(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data) {
    flow_scene *scene = flow_scene_of(context);
    const flow_event_entry *sent = &scene->events.items[(uintptr_t)data];
    const flow_event_versions *versions = sent->versions;
    flow_pins pins = scene->events.items[versions->fullest].def.values;
    flow_value words[FLOW_MAX_WORDS];
    uint32_t count = sent->head.head.words;
    flow_copy_words(words, args, count);
    for (size_t i = sent->def.values.count; i < pins.count; i++) {
        flow_copy_words(words + count, versions->defaults[i], flow_type_words(pins.items[i].type));
        count += flow_type_words(pins.items[i].type);
    }
    flow_entity entity = context->self;
    const flow_message message = {entity, entity, versions->home, words};
    const flow_subscribers *others = &scene->events.items[versions->home].subscribers;
    const flow_handler *own = flow_own_handler(
        scene->tables.items[flow_locate(&scene->world, entity).prefab], versions->home);
    flow_listener newest = scene->last_listener;
    if (own) tell_own(scene, own, row, &message);
    /* Each graph takes the source after the values that it knows. */
    for (const flow_handler *at = others->subscribers; at; at = at->next_subscriber) {
        flow_handler alone = *at;
        alone.next_subscriber = NULL;
        const flow_blob_routine *routine =
            at->attachment->graph ? &flow_blob_routines(at->attachment->graph->blob)[at->routine]
                                  : NULL;
        tell_subscribers(scene, &alone, message,
                         routine ? routine->bodies[FLOW_WATCHED].arguments - 1 : count);
    }
    tell_listeners(scene, others, &message, newest);
    return true;
}

bool flow_deliver_if_enabled(flow_context *context, uint32_t row, const flow_value *args,
                             const void *data) {
    const flow_resume *resume = data;
    return !flow_row_enabled(resume->attachment, row) ||
           resume->entry.run(context, row, args, resume->entry.data);
}

FLOW_NOINLINE static void deliver_change(flow_scene *scene, uint32_t code, flow_entity entity,
                                         flow_slot slot, const flow_value *args) {
    const flow_property_entry *entry = &scene->properties.items[code - FLOW_CODE_CHANGE];
    const flow_handler *own = flow_own_handler(scene->tables.items[slot.prefab], code);
    flow_value words[2 * FLOW_MAX_VALUE_WORDS];
    flow_copy_words(words, args, 2 * flow_type_words(entry->info.type));
    flow_message message = {entity, entity, 0, words};
    flow_listener newest = scene->last_listener;
    if (own) tell_own(scene, own, slot.row, &message);
    if (entry->subscribers.subscribers)
        tell_subscribers(scene, entry->subscribers.subscribers, message,
                         2 * flow_type_words(entry->info.type));
    tell_listeners(scene, &entry->subscribers, &message, newest);
}

void flow_deliver(flow_scene *scene, uint32_t code, flow_entity entity, const flow_value *args) {
    flow_slot slot = flow_locate(&scene->world, entity);
    if (!slot.prefab) return;
    if (code == FLOW_DESTROYED) {
        flow_deliver_death(scene, entity, slot, args);
    } else if (FLOW_UNLIKELY(flow_is_deaf(scene, entity))) {
        return;
    } else if (code < FLOW_CODE_RESUME) {
        flow_remember_route(&scene->events.items[code], slot.prefab);
        flow_dispatch(scene->events.items[code].last_route, entity, slot.row, args);
    } else if (code < FLOW_CODE_CHANGE) {
        flow_dispatch(flow_route_of(scene, code, slot.prefab), entity, slot.row, args);
    } else {
        deliver_change(scene, code, entity, slot, args);
    }
}

bool flow_deliver_spawned(flow_scene *scene, flow_entity entity) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_route *route = flow_route_of(scene, FLOW_SPAWNED, slot.prefab);
    const flow_value none = {0};
    const flow_message message = {entity, entity, FLOW_SPAWNED, &none};
    bool had_failed = scene->failure.status != FLOW_OK;
    bool shared = route->run == flow_deliver_handlers || route->run == flow_deliver_subscribers;
    flow_listener newest = scene->last_listener;
    if (!shared)
        flow_dispatch(route, entity, slot.row, NULL);
    else if (route->run == flow_deliver_handlers)
        tell_own(scene, route->data, slot.row, &message);
    bool succeeded = had_failed || scene->failure.status == FLOW_OK;
    if (shared) tell_others(scene, &message, newest);
    return succeeded;
}

/* ---- The queue ------------------------------------------------------------------------------- */

enum { LONG_QUEUE = 4096 }; /* words */

void flow_shorten_queue(flow_scene *scene, uint32_t delivered) {
    flow_records *queue = &scene->queue;
    queue->count -= delivered;
    scene->queue_shift += delivered;
    memmove(queue->items, queue->items + delivered, queue->count * sizeof *queue->items);
}

/* What has been delivered is dropped from the front whenever that frees most of the queue. One
 * event may add a great many, so a queue that has doubled is reviewed at once. Returns the new
 * `next`. */
static uint32_t tend_long_queue(flow_scene *scene, uint32_t next, uint32_t *reviewed) {
    flow_records *queue = &scene->queue;
    if (next >= queue->count / 2) {
        flow_shorten_queue(scene, next);
        next = 0;
    }
    if (queue->count - next > 2 * *reviewed) {
        *reviewed = queue->count - next;
        flow_review_queue(scene, *reviewed);
    }
    return next;
}

/* Has a dispatcher run what it can before the next checkpoint, and before the queue is to be
 * shortened or emptied. Returns the new `next`. */
static uint32_t dispatch_queued(flow_scene *scene, uint32_t next) {
    const flow_value *items = scene->queue.items;
    const flow_table *table =
        scene->tables.items[flow_locate(&scene->world, items[next + 1].entity).prefab];
    if (!table->joint.queued || scene->deaf || scene->budget <= scene->checkpoint) return next;
    uint32_t end =
        scene->queue.count > LONG_QUEUE ? scene->queue.count / 2 : scene->queue.count - 1;
    uint64_t words = end > next ? end - next : 0, paid = 2 * (scene->budget - scene->checkpoint);
    return (uint32_t)(table->joint.queued(table->context, 0, items + next, table->joint.queued_data,
                                          items + next + (paid < words ? paid : words)) -
                      items);
}

/* A record's room is given up before it is delivered: every route reads its words first. */
FLOW_INLINED const flow_value *take_next(flow_scene *scene, uint32_t *next) {
    flow_records *queue = &scene->queue;
    const flow_value *at = queue->items + *next;
    scene->budget--;
    *next += 2 + at->head.words;
    if (*next == queue->count) {
        *next = queue->count = 0;
        FLOW_KEEP_LOOP();
    }
    return at;
}

/* After a try of a dispatcher that came to little, ever more records go without one. */
FLOW_NOINLINE static void drain_long(flow_scene *scene, uint32_t next) {
    enum { WORTH_A_TRY = 16 }; /* words */
    flow_records *queue = &scene->queue;
    for (uint32_t reviewed = LONG_QUEUE, waits = 0, patience = 1; queue->count;) {
        if (queue->count > LONG_QUEUE) next = tend_long_queue(scene, next, &reviewed);
        if (!waits--) {
            uint32_t first = next;
            next = dispatch_queued(scene, next);
            patience = next - first < WORTH_A_TRY ? 2 * patience : 1;
            waits = patience - 1;
            if (next != first) continue;
        }
        if (FLOW_UNLIKELY(scene->budget <= scene->checkpoint)) {
            flow_review_queue(scene, queue->count - next);
            if (scene->auditing) {
                flow_drain_audited(scene, next);
                return;
            }
        }
        const flow_value *at = take_next(scene, &next);
        if (scene->deaf || !flow_deliver_alike(scene, at->head.event, at[1].entity, at + 2))
            flow_deliver(scene, at->head.event, at[1].entity, at + 2);
    }
}

void flow_drain(flow_scene *scene) {
    enum { SHORT = 64 }; /* words */
    uint32_t next = 0;
    for (;;) {
        if (!scene->queue.count) return;
        if (FLOW_UNLIKELY(scene->queue.count > SHORT || scene->budget <= scene->checkpoint)) break;
        const flow_value *at = take_next(scene, &next);
        if (at->head.event != FLOW_DESTROYED &&
            flow_deliver_alike(scene, at->head.event, at[1].entity, at + 2))
            continue;
        flow_deliver(scene, at->head.event, at[1].entity, at + 2);
        if (FLOW_UNLIKELY(scene->deaf)) break;
    }
    drain_long(scene, next);
}

void flow_tidy_up(flow_scene *scene) {
    if (scene->auditing) flow_audit_end(scene);
    flow_heap_settle(scene);
}

/* ---- Events from the host -------------------------------------------------------------------- */

FLOW_COLD static flow_status refuse_event(flow_scene *scene, const char *call, flow_event event) {
    if (scene->frozen) return flow_refuse_frozen(scene, call);
    const flow_event_def *def = flow_describe_event(scene, event);
    if (!def) return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no event number %u", event);
    return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                       event <= FLOW_DESTROYED ? "\"%s\" is built in, and only the scene sends it"
                                               : "the values of event \"%s\" are missing",
                       def->name);
}

FLOW_COLD static flow_status check_slowly(flow_scene *scene, const char *call, flow_event event,
                                          const flow_value *args, flow_sharing how) {
    if (scene->frozen || event <= FLOW_DESTROYED || event >= scene->events.count ||
        (!args && scene->events.items[event].head.head.words))
        return refuse_event(scene, call, event);
    return flow_heap_admit(scene, scene->events.items[event].def.values, args, how);
}

static inline flow_status check_event(flow_scene *scene, const char *call, flow_event event,
                                      const flow_value *args, flow_sharing how) {
    if (FLOW_UNLIKELY(scene->frozen || event <= FLOW_DESTROYED || event >= scene->plain_events ||
                      (!args && scene->events.items[event].head.head.words)))
        return check_slowly(scene, call, event, args, how);
    return FLOW_OK;
}

flow_status flow_check_event(flow_scene *scene, const char *call, flow_event event,
                             const flow_value *args) {
    return check_event(scene, call, event, args, FLOW_CARRY);
}

static inline flow_status append_event(flow_scene *scene, flow_records *records, flow_entity entity,
                                       flow_event event, const flow_value *args) {
    uint32_t words = args ? scene->events.items[event].head.head.words : 0;
    return flow_records_append(scene, records, event, entity, args, words);
}

flow_status flow_send(flow_scene *scene, flow_entity entity, flow_event event,
                      const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_send(scene, entity, event, args));
    FLOW_TRY(check_event(scene, "send an event", event, args, FLOW_LEND));
    if (scene->busy) return append_event(scene, &scene->queue, entity, event, args);
    flow_enter(scene);
    if (!flow_deliver_alike(scene, event, entity, args)) flow_deliver(scene, event, entity, args);
    return flow_leave(scene);
}

flow_status flow_post(flow_scene *scene, flow_entity entity, flow_event event,
                      const flow_value *args) {
    FLOW_TRY(check_event(scene, "post an event", event, args, FLOW_CARRY));
    return append_event(scene, &scene->posted, entity, event, args);
}

flow_status flow_queue_broadcast(flow_scene *scene, flow_name behaviour, flow_event event,
                                 const flow_value *args) {
    uint32_t before = scene->queue.count;
    if (before) flow_review_sent(scene);
    if (FLOW_UNLIKELY(scene->auditing)) {
        uint64_t most = 0;
        for (const flow_attachment *at = flow_first_attachment(scene, behaviour); at;
             at = at->next_of_name)
            most += at->table->living;
        FLOW_TRY(flow_audit_broadcast(scene, most));
    }
    for (const flow_attachment *at = flow_first_attachment(scene, behaviour); at;
         at = at->next_of_name) {
        for (uint32_t row = 0; row < at->table->count; row++) {
            if (!flow_row_active(at, row)) continue;
            flow_status status =
                append_event(scene, &scene->queue, flow_row_entity(at->table, row), event, args);
            if (status == FLOW_OK) continue;
            scene->queue.count = before;
            return status;
        }
    }
    if (FLOW_UNLIKELY(scene->auditing)) flow_audit_paid(scene);
    return FLOW_OK;
}

flow_status flow_broadcast(flow_scene *scene, flow_name behaviour, flow_event event,
                           const flow_value *args) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_broadcast(scene, behaviour, event, args));
    FLOW_TRY(check_event(scene, "broadcast an event", event, args, FLOW_LEND));
    flow_check_behaviour_name(scene, NULL, behaviour);
    if (scene->busy) return flow_queue_broadcast(scene, behaviour, event, args);
    flow_enter(scene);
    flow_succeeded(scene, flow_queue_broadcast(scene, behaviour, event, args));
    return flow_leave(scene);
}
