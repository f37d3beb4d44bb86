/* What an event runs: the handlers of a prefab, and the route by which a record reaches them. */
#ifndef FLOW_SCENE_EVENTS_ROUTE_H
#define FLOW_SCENE_EVENTS_ROUTE_H

#include "scene/core/records.h"
#include "scene/storage/table.h"

/* What delivers an event or a resume to one prefab: a graph's routine, which reads its
 * arguments before it acts, if nothing else is to be done. */
struct flow_route {
    flow_routine_fn run;
    flow_context *context;
    const void *data;
    flow_burst_fn burst;   /* may be NULL */
    void (*pausing)(void); /* likewise; it is `run` if that never reaches the host */
};

/* An entry of an event's `routes`. A vacant one leads to nobody, and so serves prefab 0. */
typedef struct flow_prefab_route {
    flow_prefab prefab;
    flow_route route;
} flow_prefab_route;

static inline const flow_route *flow_event_route(const flow_event_entry *event,
                                                 flow_prefab prefab) {
    const flow_prefab_route *found = event->routes.entries;
    found += prefab & event->routes.mask;
    if (found->prefab == prefab) return &found->route;
    if (event->routes.count) found = flow_sparse_find(&event->routes, sizeof *found, prefab);
    return found->prefab == prefab ? &found->route : event->unhandled;
}

static inline void flow_remember_route(flow_event_entry *event, flow_prefab prefab) {
    event->last_prefab = prefab;
    event->last_route = flow_event_route(event, prefab);
}

/* What an event or a change runs: a routine of a graph, or a C function. */
struct flow_handler {
    uint32_t code; /* see FLOW_CODE_CHANGE */
    flow_hearing hearing;
    flow_name entity; /* for FLOW_HEARS_NAMED */
    flow_attachment *attachment;
    uint32_t routine, order;
    flow_entry entry;
    flow_event_fn run;
    void *user;
    /* Of an event's first: NULL while linked code may run them all without their route. Otherwise
     * it may as long as it can count this down and leave it above 0. */
    uint32_t *gate;
    struct flow_handler *next_subscriber, *previous_subscriber; /* see link/lists.h */
};

/* A blob's resume. They are numbered across the prefab, from each attachment's first_resume. */
struct flow_resume {
    flow_route route;
    flow_entry entry;
    flow_attachment *attachment;
    uint32_t *gate; /* as a handler's */

    uint32_t routine;
    const char *name, *was;
    flow_pins args;
};

/* The first of the table's handlers for its own entities' `code`, or NULL. */
const flow_handler *flow_own_handler(const flow_table *table, uint32_t code);

/* For an event or a resume. Only an event may be asked for with prefab 0. */
static inline const flow_route *flow_route_of(const flow_scene *scene, uint32_t code,
                                              flow_prefab prefab) {
    return code < FLOW_CODE_RESUME
               ? flow_event_route(&scene->events.items[code], prefab)
               : &scene->tables.items[prefab]->resumes[code - FLOW_CODE_RESUME].route;
}

static inline flow_subscribers *flow_subscribers_of(flow_scene *scene, uint32_t code) {
    return code < FLOW_CODE_CHANGE ? &scene->events.items[code].subscribers
                                   : &scene->properties.items[code - FLOW_CODE_CHANGE].subscribers;
}

#endif
