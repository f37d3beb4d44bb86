#include "scene/events/stretch.h"

#include "scene/events/dispatch.h"
#include "scene/storage/layout.h"

/* A record's slot, route, context and row each lead to the next, so each is asked for at a stage of
 * its own, STAGE records after the last. */
enum { LONGEST = 256, STAGE = 1, AHEAD = 3 * STAGE };

typedef struct delivery {
    const flow_route *route;
    const flow_value *record;
    flow_slot slot;
} delivery;

/* False if the stretch ends before this record. `end` is NULL for a timer's. The records ahead are
 * taken to be as long as this one. */
FLOW_INLINED bool look_up(const flow_scene *scene, const flow_value *at, const flow_value *stop,
                          const flow_value *end, delivery *found) {
    const flow_event_entry *event = end ? flow_event_of(scene, at, end) : NULL;
    if (FLOW_UNLIKELY(end && !event)) return false;
    const flow_slot *slots = scene->world.slots;
    ptrdiff_t later = 2 * STAGE * (2 + (ptrdiff_t)at->head.words) + 1;
    if (later < stop - at) flow_prefetch_at(slots, (uint32_t)at[later].entity * sizeof *slots);
    flow_slot slot = flow_locate(&scene->world, at[1].entity);
    if (FLOW_UNLIKELY(!slot.prefab)) return false;
    found->record = at;
    found->slot = slot;
    if (end) {
        const flow_prefab_route *routes = event->routes.entries;
        FLOW_PREFETCH(&routes[slot.prefab & event->routes.mask].route);
    } else {
        FLOW_PREFETCH(&scene->tables.items[slot.prefab]->resumes);
    }
    return true;
}

FLOW_INLINED void find_route(const flow_scene *scene, delivery *d, bool is_event) {
    uint32_t code = d->record->head.event;
    d->route = is_event ? flow_event_route(&scene->events.items[code], d->slot.prefab)
                        : flow_route_of(scene, code, d->slot.prefab);
    FLOW_PREFETCH(&d->route->context->records);
    if (d->route->data) FLOW_PREFETCH(d->route->data); /* a profile's probe, say */
}

FLOW_INLINED void prefetch_row(const delivery *d) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the stage before has found the route */
    const flow_context *context = d->route->context;
    flow_prefetch_at(context->records, (size_t)d->slot.row * context->record_size);
}

/* Whether any of these is for an entity that has died. */
FLOW_NOINLINE static bool some_have_died(const flow_scene *scene, const delivery *first,
                                         const delivery *end) {
    while (first < end && flow_lives(&scene->world, first->record[1].entity)) first++;
    return first < end;
}

/* No row moves within an update, so what was looked up holds unless an entity dies. */
FLOW_INLINED const flow_value *deliver(flow_scene *scene, const flow_value *at,
                                       const flow_value *stop, const flow_value *end) {
    delivery list[LONGEST], *last = list;
    while (last < list + AHEAD && at < stop && look_up(scene, at, stop, end, last))
        at += 2 + (size_t)at->head.words, last++;
    for (delivery *d = list; d < last && d < list + 2 * STAGE; d++) find_route(scene, d, end);
    if (stop - at > 2 * (LONGEST - AHEAD)) stop = at + (ptrdiff_t)2 * (LONGEST - AHEAD);
    uint32_t deaths = scene->deaths.count;
    for (delivery *next = list; next < last; next++) {
        if (at < stop && look_up(scene, at, stop, end, last))
            at += 2 + (size_t)at->head.words, last++;
        else
            stop = at; /* its entity may yet be spawned, but it has missed its stages */
        if (last - next > 2 * STAGE) find_route(scene, next + 2 * STAGE, end);
        if (last - next > STAGE) prefetch_row(next + STAGE);
        const flow_value *record = next->record;
        flow_dispatch(next->route, record[1].entity, next->slot.row, record + 2);
        if (!(scene->queue.count | scene->auditing | (!end && scene->world.interrupted))) continue;
        if (scene->queue.count) flow_drain(scene);
        if (scene->auditing || (!end && scene->world.interrupted) ||
            (scene->deaths.count != deaths && some_have_died(scene, next + 1, last)))
            return record + 2 + record->head.words;
        deaths = scene->deaths.count;
    }
    return at;
}

const flow_value *flow_deliver_stretch(flow_scene *scene, const flow_value *at,
                                       const flow_value *stop, const flow_value *end) {
    FLOW_ASSUME(end);
    return deliver(scene, at, stop, end);
}

const flow_value *flow_fire_stretch(flow_scene *scene, const flow_value *at,
                                    const flow_value *stop) {
    scene->world.interrupted = false;
    return deliver(scene, at, stop, NULL);
}
