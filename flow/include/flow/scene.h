/* The scene: one store for all state, and the rules of execution (docs/execution.md).
 *
 * Names are looked up once, for a number; the calls that take numbers never search. After a
 * failure, flow_scene_error() has the message. Only the calls marked RUNS ever run a callback or a
 * graph of the scene, and none does while the scene is busy: then the event is queued. Calls
 * marked IDLE fail with FLOW_ERROR_PHASE while it is busy. In the effect phase, every call that
 * changes state fails so. */
#ifndef FLOW_SCENE_H
#define FLOW_SCENE_H

#include "behaviour.h"
#include "graph.h"

/* How loops and queries find entities. The result never depends on it. */
typedef enum flow_plan { FLOW_PLAN_ADAPTIVE, FLOW_PLAN_SCAN, FLOW_PLAN_GRID } flow_plan;

enum { FLOW_DEFAULT_BUDGET = 1 << 24, FLOW_MAX_THREADS = 64 };

typedef struct flow_scene_def {
    flow_allocator allocator;
    uint32_t seed; /* of the random streams; 0 is a seed like any other */
    /* Steps of work in one update, or in one call that RUNS, before runaways are looked for. */
    uint64_t budget;
    flow_plan plan;
    uint32_t threads; /* for the effect and update phases, the caller's included; 0 means 1 */
    /* The game's job system, in place of threads that the scene starts: it calls task(work, i)
     * once for each i below `count`, on any threads, and returns when all have. */
    void (*run_tasks)(void *user, void (*task)(void *work, uint32_t index), void *work,
                      uint32_t count);
    void *user;
} flow_scene_def;

/* NULL when out of memory. `def` may be NULL. */
FLOW_API flow_scene *flow_scene_new(const flow_scene_def *def);
/* Nothing fires. Takes NULL. Not while the scene is busy. */
FLOW_API void flow_scene_free(flow_scene *scene);
FLOW_API const flow_error *flow_scene_error(const flow_scene *scene);
/* Whether a behaviour, listener, host function or flow_each() is running. */
FLOW_API bool flow_scene_busy(const flow_scene *scene);
/* Whether state may only be read: in the effect phase, and in the log's or the trace's hook. */
FLOW_API bool flow_scene_frozen(const flow_scene *scene);
/* For callbacks: `return flow_fail(scene, "no such sound");` */
FLOW_API flow_status flow_fail(flow_scene *scene, const char *message);

/* ---- Names ---------------------------------------------------------------------------------- */

/* Two texts with one hash are a FLOW_ERROR_CLASH; among 100,000 names the odds are 1 in 10^6. */
FLOW_API flow_status flow_intern(flow_scene *scene, const char *text, flow_name *name);
/* Lasts as long as the scene, unless flow_collect_names() forgets the name. "" for a name that the
 * scene does not know. */
FLOW_API const char *flow_name_text(const flow_scene *scene, flow_name name);

/* As flow_intern(), for names that come and go, such as those of players. Such a name is transient
 * until it is given to flow_intern(), and so are those that a restore brings in. A default in a
 * definition must not be transient. */
FLOW_API flow_status flow_intern_transient(flow_scene *scene, const char *text, flow_name *name);
/* IDLE. Forgets each transient name that nothing in the scene holds, unless it was interned since
 * the last call. It reads all state, so call it seldom. `left`, which may be NULL, gets the number
 * of transient names that the scene still holds. */
FLOW_API flow_status flow_collect_names(flow_scene *scene, size_t *left);

/* ---- Prefabs -------------------------------------------------------------------------------- */

/* Give one of the two. */
typedef struct flow_behaviour {
    flow_graph *graph;
    const flow_behaviour_def *def;
    bool start_off; /* see flow_set_enabled() */
} flow_behaviour;

typedef struct flow_prefab_def {
    const char *name;
    /* A prefab whose values and behaviours come first. A behaviour of the same name replaces the
     * inherited one in its place. Counts and queries over a prefab take in those that extend it. */
    const char *extends;
    const flow_field_def *properties; /* "behaviour.variable" sets a variable's first value */
    size_t property_count;
    const flow_behaviour *behaviours;
    size_t behaviour_count;
} flow_prefab_def;

/* IDLE. A failure defines no prefab and declares nothing. `prefab` may be NULL. */
FLOW_API flow_status flow_define_prefab(flow_scene *scene, const flow_prefab_def *def,
                                        flow_prefab *prefab);
/* IDLE. Declares an event that no behaviour does, for listeners. `event` may be NULL. It is sent
 * with just these values, even if graphs declare more that have defaults. */
FLOW_API flow_status flow_define_event(flow_scene *scene, const flow_event_def *def,
                                       flow_event *event);

/* ---- Looking things up. Each gives 0 or NULL if there is none. ------------------------------- */

/* The built-in events, which hosts cannot send. Names that start with $ are reserved for more. */
enum { FLOW_SPAWNED = 1, FLOW_DESTROYED = 2 };

FLOW_API flow_prefab flow_find_prefab(const flow_scene *scene, const char *name);
/* For a prefab that must exist, as for flow_count() and flow_list(), to which 0 means all: an
 * unknown name is FLOW_ERROR_UNKNOWN, and the message has the nearest one. */
FLOW_API flow_status flow_require_prefab(flow_scene *scene, const char *name, flow_prefab *prefab);
/* A variable is found as "behaviour.variable", and is then used as a property is. */
FLOW_API flow_property flow_find_property(const flow_scene *scene, const char *name);
FLOW_API flow_event flow_find_event(const flow_scene *scene, const char *name);
FLOW_API flow_function flow_find_function(const flow_scene *scene, const char *name);

typedef struct flow_property_info {
    const char *name;
    flow_type type;
    bool variable;
} flow_property_info;

typedef struct flow_function_info {
    flow_function_def def;
    flow_function_fn run; /* NULL while unbound */
    void *user;
} flow_function_info;

/* Count up from 1 until NULL to list them all. Good until the next definition, bind or reload. */
FLOW_API const char *flow_prefab_name(const flow_scene *scene, flow_prefab prefab);
FLOW_API const flow_property_info *flow_describe_property(const flow_scene *scene,
                                                          flow_property property);
FLOW_API const flow_event_def *flow_describe_event(const flow_scene *scene, flow_event event);
FLOW_API const flow_function_info *flow_describe_function(const flow_scene *scene,
                                                          flow_function function);
/* The words of the default that a graph gives one of an event's values, counted from 0, or NULL. */
FLOW_API const flow_value *flow_event_default(const flow_scene *scene, flow_event event,
                                              size_t value);
FLOW_API bool flow_prefab_has(const flow_scene *scene, flow_prefab prefab, flow_property property);

/* ---- Entities ------------------------------------------------------------------------------- */

/* A property's value for one spawn, in place of the prefab's. */
typedef struct flow_override {
    flow_property property;
    flow_value value[FLOW_MAX_VALUE_WORDS];
} flow_override;

/* RUNS `spawned`. If a handler fails, the entity exists all the same and `*entity` is set.
 * Only a failure of its own `spawned` handlers is returned; the next call that RUNS returns any
 * other. */
FLOW_API flow_status flow_spawn(flow_scene *scene, flow_prefab prefab,
                                const flow_override *overrides, size_t count, flow_entity *entity);
/* RUNS `destroyed`. The entity is not alive from here on, but can be read until what those handlers
 * send or change has been heard. Destroying twice does nothing. */
FLOW_API flow_status flow_destroy(flow_scene *scene, flow_entity entity);
FLOW_API bool flow_alive(const flow_scene *scene, flow_entity entity);
/* Living entities of a prefab, or of all with 0. */
FLOW_API size_t flow_count(const flow_scene *scene, flow_prefab prefab);
/* Both give 0 for a dead entity. Spawn numbers count from 1 and are never used again. */
FLOW_API flow_prefab flow_prefab_of(const flow_scene *scene, flow_entity entity);
FLOW_API uint64_t flow_spawn_number(const flow_scene *scene, flow_entity entity);

/* Points a name at an entity until it dies, or at nothing with 0. An entity may have several. */
FLOW_API flow_status flow_set_name(flow_scene *scene, flow_entity entity, flow_name name);
FLOW_API flow_entity flow_find_entity(const flow_scene *scene, flow_name name);

/* While a behaviour is off, it gets no events or ticks, its timers pass unheard, and managers,
 * queries and broadcasts leave the entity out. Its variables stay. */
FLOW_API flow_status flow_set_enabled(flow_scene *scene, flow_entity entity, flow_name behaviour,
                                      bool on);
FLOW_API bool flow_enabled(const flow_scene *scene, flow_entity entity, flow_name behaviour);
/* Switches one tick of a C or Lua behaviour, as a tick node's `start` and `stop` do in a graph. */
FLOW_API flow_status flow_set_ticking(flow_scene *scene, flow_entity entity, flow_name behaviour,
                                      flow_phase phase, bool on);
/* Whether the entity is alive, and has the behaviour and that tick on. */
FLOW_API bool flow_ticking(const flow_scene *scene, flow_entity entity, flow_name behaviour,
                           flow_phase phase);

/* From the next update on, the entity's timers, tweens and cooldowns run at this pace, and its
 * ticks get dt times it. 0 pauses them. An entity that is dead or was never given a scale has 1. */
enum { FLOW_MAX_TIME_SCALE = 1000000 };
FLOW_API flow_status flow_set_time_scale(flow_scene *scene, flow_entity entity, double scale);
FLOW_API double flow_time_scale(const flow_scene *scene, flow_entity entity);

/* The next number in [0, 1) from the entity's stream. The state is a 32-bit x; a draw is
 * x ^= x << 13, x ^= x >> 17, x ^= x << 5, and gives x / 2^32. */
FLOW_API flow_status flow_random(flow_scene *scene, flow_entity entity, double *number);

/* ---- Properties ----------------------------------------------------------------------------- */

/* `value` is one word, three for a vec3 or four for a quat. A dead entity is FLOW_ERROR_DEAD, and
 * one that lacks the property FLOW_ERROR_UNKNOWN. If a set changes a watched value, it queues the
 * change; outside an update, that is delivered first thing in the next call that RUNS. */
FLOW_API flow_status flow_get(flow_scene *scene, flow_entity entity, flow_property property,
                              flow_value *value);
FLOW_API flow_status flow_set(flow_scene *scene, flow_entity entity, flow_property property,
                              const flow_value *value);

/* A behaviour's manager: calls `visit` with all entities that have it on, or with 0 for all
 * entities, in order of prefab and row. RUNS whatever `visit` queued, at the end. */
FLOW_API flow_status flow_each(flow_scene *scene, flow_name behaviour,
                               flow_status (*visit)(flow_scene *scene, const flow_rows *rows,
                                                    void *user),
                               void *user);
/* The same entities as a list, for a prefab too. Give at most one of `behaviour` and `prefab`.
 * Fills up to `capacity`, and returns how many there are. */
FLOW_API size_t flow_list(const flow_scene *scene, flow_name behaviour, flow_prefab prefab,
                          flow_entity *entities, size_t capacity);

/* A raw column, starting at the rows' first: an array of bool, int32_t, double, flow_entity or
 * flow_name. `component` is 0, 0 to 2 for a vec3, or 0 to 3 for a quat. NULL if the prefab lacks
 * the property, if it is a list or text, or if memory runs out. Watchers hear of what was written
 * through it when the callback returns. Writing is not allowed while flow_scene_frozen(). */
FLOW_API void *flow_rows_column(flow_scene *scene, const flow_rows *rows, flow_property property,
                                uint32_t component);

/* ---- Events and timers. `args` holds the event's words. Events to the dead are dropped. ------ */

/* RUNS. */
FLOW_API flow_status flow_send(flow_scene *scene, flow_entity entity, flow_event event,
                               const flow_value *args);
/* RUNS. Queues the event for each entity that has the behaviour on, in its manager's order. */
FLOW_API flow_status flow_broadcast(flow_scene *scene, flow_name behaviour, flow_event event,
                                    const flow_value *args);
/* For the next update. */
FLOW_API flow_status flow_post(flow_scene *scene, flow_entity entity, flow_event event,
                               const flow_value *args);
/* A negative or NaN delay counts as 0, an infinite one never ends, and a period under 1 ms counts
 * as 1 ms. A period shorter than dt fires several times in one update. */
FLOW_API flow_status flow_after(flow_scene *scene, double seconds, flow_entity entity,
                                flow_event event, const flow_value *args);
FLOW_API flow_status flow_every(flow_scene *scene, double seconds, flow_entity entity,
                                flow_event event, const flow_value *args);
/* Ends all of the entity's timers for this event. */
FLOW_API flow_status flow_cancel(flow_scene *scene, flow_entity entity, flow_event event);

typedef uint64_t flow_listener; /* below 2^53, never 0, never used again */

/* Listeners hear an event of any entity, in the order added, and one added during a delivery
 * hears the next. `listener` may be NULL. */
FLOW_API flow_status flow_listen(flow_scene *scene, flow_event event, flow_event_fn run, void *user,
                                 flow_listener *listener);
FLOW_API flow_status flow_listen_change(flow_scene *scene, flow_property property,
                                        flow_event_fn run, void *user, flow_listener *listener);
/* Takes effect at once, also in a callback. Returns whether it was listening. */
FLOW_API bool flow_unlisten(flow_scene *scene, flow_listener listener);

/* ---- Host functions and nodes. Bind before or after the declaration; NULL unbinds. ----------- */

FLOW_API flow_status flow_bind(flow_scene *scene, const char *name, flow_function_fn run,
                               void *user);
/* RUNS the function even while the scene is busy, as a `call` node does. */
FLOW_API flow_status flow_call_function(flow_scene *scene, flow_entity self, flow_function function,
                                        const flow_value *inputs, flow_value *outputs);

FLOW_API flow_status flow_bind_node(flow_scene *scene, const char *type, flow_node_fn run,
                                    void *user);
/* NULL if the entity is dead or the node is gone. */
FLOW_API const flow_node_type *flow_describe_node(const flow_scene *scene, flow_node_ref ref);
/* RUNS. Fires type->later[event], after setting all outputs unless `outputs` is NULL. It is
 * dropped if the entity is dead or the node is gone. */
FLOW_API flow_status flow_node_fire(flow_scene *scene, flow_node_ref ref, uint32_t event,
                                    const flow_value *outputs);

/* Where `log` nodes and warnings write. Until this is called, `log` nodes write nowhere and
 * warnings go to stderr; NULL silences both. The hook may read the scene but not change it. */
typedef void (*flow_log_fn)(flow_scene *scene, flow_entity self, const char *text, void *user);
FLOW_API void flow_set_log(flow_scene *scene, flow_log_fn log, void *user);

/* The first use of a behaviour or prefab that nothing defines gives a warning: a text that starts
 * with "warning: ", for entity 0. It is logged at the end of the outermost call that RUNS, so one
 * from a call such as flow_list() waits for the next. These two tell whether any waits, and log it
 * now. While the scene is busy, the first is false and the second does nothing. */
FLOW_API bool flow_has_warnings(const flow_scene *scene);
FLOW_API void flow_log_warnings(flow_scene *scene);

/* ---- The update ----------------------------------------------------------------------------- */

/* IDLE, RUNS. A negative, NaN or infinite `dt` is an error, and nothing happens. */
FLOW_API flow_status flow_update(flow_scene *scene, double dt);
/* The same, with many events posted at once and not copied. Each record is a `head`, an `entity`
 * and the event's words. A malformed record fails, and the ones after it are left out. */
FLOW_API flow_status flow_update_with(flow_scene *scene, double dt, const flow_value *records,
                                      size_t words);
/* Seconds on the clock. */
FLOW_API double flow_time(const flow_scene *scene);

/* Over every property of every living entity, with entities by spawn number and names by text.
 * Variables are left out. All NaNs count as one value, and -0 as 0. */
FLOW_API uint64_t flow_checksum(const flow_scene *scene);

/* ---- Linked code ----------------------------------------------------------------------------- */

/* What runs a graph in a prefab at this moment: FLOW_MACHINE_CODE, FLOW_NATIVE, FLOW_BATCHED or
 * FLOW_STEPPED. FLOW_DEFAULT_EXECUTOR if the prefab has no graph of that name. */
FLOW_API flow_executor flow_scene_executor(flow_scene *scene, flow_prefab prefab,
                                           flow_name behaviour);

/* A whole scene as C, compiled: `extern const flow_native_scene SYMBOL;`. */
typedef struct flow_native_scene flow_native_scene;

/* Runs the scene's graphs on that code, which must outlive the scene. If it no longer fits them,
 * this fails with FLOW_ERROR_VERSION and names the behaviour and the prefab. */
FLOW_API flow_status flow_scene_link_native(flow_scene *scene, const flow_native_scene *native);

#endif
