/* A running game: saves, hot reload, tracing and profiles (docs/live.md). */
#ifndef FLOW_LIVE_H
#define FLOW_LIVE_H

#include "scene.h"

/* Hears of each piece of state that has no place any more, as in `trap: state "first.done"`. */
typedef void (*flow_dropped_fn)(void *user, const char *what);

/* IDLE. Writes all state by name: entities and their handles, properties, variables, node state,
 * random streams, the clock, timers, requests, and posted and queued events. */
FLOW_API flow_status flow_save(flow_scene *scene, flow_write_fn write, void *user);

/* IDLE. Replaces all state with a save's. Define the prefabs first; no event fires. What the save
 * lacks starts at its default. After a failure the scene is as it was. `dropped` may be NULL. */
FLOW_API flow_status flow_restore(flow_scene *scene, const void *bytes, size_t size,
                                  flow_dropped_fn dropped, void *user);

/* The same two, with bytes of the host's own, which the save's checksum covers. `*data` points into
 * `bytes`, and is NULL if there are none. flow_restore() names such bytes as dropped. */
FLOW_API flow_status flow_save_with(flow_scene *scene, const void *data, size_t data_size,
                                    flow_write_fn write, void *user);
FLOW_API flow_status flow_restore_with(flow_scene *scene, const void *bytes, size_t size,
                                       const void **data, size_t *data_size,
                                       flow_dropped_fn dropped, void *user);

/* For a language binding that keeps state beside a scene. While these are set, the four calls above
 * only call them, and they take the hooks off to make the calls themselves. */
typedef struct flow_save_hooks {
    flow_status (*save)(void *owner, const void *data, size_t data_size, flow_write_fn write,
                        void *user);
    flow_status (*restore)(void *owner, const void *bytes, size_t size, const void **data,
                           size_t *data_size, flow_dropped_fn dropped, void *user);
    void *owner;
} flow_save_hooks;

/* Returns those that the scene had. */
FLOW_API flow_save_hooks flow_swap_save_hooks(flow_scene *scene, flow_save_hooks hooks);

/* IDLE. Swaps a graph under its running instances in every prefab. State and timers follow node
 * ids and `was`. A prefab that is defined later with `old_graph` gets the latest version. After a
 * failure the old graph runs on. `dropped` may be NULL. */
FLOW_API flow_status flow_reload(flow_scene *scene, flow_graph *old_graph, flow_graph *new_graph,
                                 flow_dropped_fn dropped, void *user);

/* IDLE. The same for a behaviour in C. The old one is known by its name, its callbacks and their
 * `user` pointers. */
FLOW_API flow_status flow_reload_def(flow_scene *scene, const flow_behaviour_def *old_def,
                                     const flow_behaviour_def *new_def, flow_dropped_fn dropped,
                                     void *user);

/* IDLE. Makes an int of a property that is a number only by `guessed` values, so that a prefab can
 * declare it so. It gets a new number. This fails if some value is not whole, or if a listener, a
 * query's test or a transaction has taken it as a number. */
FLOW_API flow_status flow_narrow_property(flow_scene *scene, flow_property property);

/* Keeps a scene's graph in step with its files, subgraphs and `use`d ones included. */
typedef struct flow_watcher flow_watcher;

/* `graph` is what `path` was loaded as. The watcher holds it, and keeps `options` for later loads.
 * Free the watcher before the scene. */
FLOW_API flow_status flow_watcher_new(flow_scene *scene, flow_graph *graph, const char *path,
                                      const flow_graph_options *options, flow_watcher **watcher,
                                      flow_error *error);
/* IDLE. Reloads if any file's content has changed. A faulty edit is reported once. `reloaded` and
 * `dropped` may be NULL. */
FLOW_API flow_status flow_watcher_poll(flow_watcher *watcher, bool *reloaded,
                                       flow_dropped_fn dropped, void *user, flow_error *error);
/* The graph that runs now. Good until the next poll. */
FLOW_API flow_graph *flow_watcher_graph(const flow_watcher *watcher);
FLOW_API void flow_watcher_free(flow_watcher *watcher);

/* A node about to act. Valid during the callback. */
typedef struct flow_trace {
    flow_entity self;
    const char *behaviour;
    const char *node; /* with the path into subgraphs, as in "door/wait" */
    const char *type;
    const char *event;   /* its in event; for a node that starts an impulse, the out event */
    const char *subject; /* the property, variable, event, function or prefab it names, or "" */
    const char *file;
    uint32_t line;
    flow_pins pins; /* its inputs; for a node that starts an impulse, its outputs */
    const flow_value *values;
} flow_trace;

/* The hook may read the scene but not change it. */
typedef void (*flow_trace_fn)(flow_scene *scene, const flow_trace *trace, void *user);

/* IDLE. While a trace or a profile is on, graphs run stepped on one thread, with the same results.
 * Stripped blobs show nothing. NULL turns the trace off. */
FLOW_API flow_status flow_set_trace(flow_scene *scene, flow_trace_fn hook, void *user);

/* IDLE. Turning the profile on sets its counts to zero; turning it off keeps them. */
FLOW_API flow_status flow_set_profile(flow_scene *scene, bool on);
/* Calls `visit` once for each node that has acted, with how often. */
FLOW_API flow_status flow_read_profile(flow_scene *scene,
                                       void (*visit)(void *user, const char *behaviour,
                                                     const char *node, uint64_t count),
                                       void *user);

#endif
