/* What the files of the scene's core share, beyond scene.h. */
#ifndef FLOW_SCENE_CORE_H
#define FLOW_SCENE_CORE_H

#include "base/hash.h"
#include "scene/army_hooks.h"

#define FLOW_TRY(call)                                                                             \
    do {                                                                                           \
        flow_status tried = (call);                                                                \
        if (tried != FLOW_OK) return tried;                                                        \
    } while (0)

/* For services: true, or false with the failure recorded. */
static inline bool flow_succeeded(flow_scene *scene, flow_status status) {
    return status == FLOW_OK || flow_keep_error(scene, status);
}

static inline flow_entity flow_handle(uint32_t index, uint16_t generation) {
    return (flow_entity)generation << 32 | index;
}

/* ---- scene.c -------------------------------------------------------------------------------- */

/* Interns the text and replaces it with the scene's copy. `name` may be NULL. */
flow_status flow_keep_text(flow_scene *scene, const char **text, flow_name *name);
/* Changes a value to another type if that loses nothing. */
bool flow_convert(flow_value *value, flow_type from, flow_type to);

/* ---- declare.c ------------------------------------------------------------------------------ */

/* How much had been declared at some moment. */
typedef struct flow_mark {
    uint32_t properties, events, functions, effects, node_types;
} flow_mark;

flow_mark flow_declarations_mark(const flow_scene *scene);
void flow_declarations_undo(flow_scene *scene, flow_mark mark);

/* Each finds or adds a declaration, and refuses one that disagrees with the scene's. */
flow_status flow_declare_property(flow_scene *scene, const char *name, flow_type type,
                                  flow_property *property);
flow_status flow_declare_event(flow_scene *scene, const flow_event_def *def, flow_event *event);
flow_status flow_declare_function(flow_scene *scene, const flow_function_def *def,
                                  flow_function *function);
flow_status flow_declare_effect(flow_scene *scene, const flow_effect_def *def, flow_effect *effect);
flow_status flow_declare_node_type(flow_scene *scene, const flow_node_type *type, uint32_t *number);
/* Lets graphs reach the property through a handle. */
flow_status flow_share_property(flow_scene *scene, flow_property property);
/* Makes room in every array that is indexed by prefab for one more. */
flow_status flow_make_prefab_room(flow_scene *scene);

/* ---- prefab.c ------------------------------------------------------------------------------- */

/* Lays out a table with no rows for a prefab whose `def` holds what it inherits. */
flow_status flow_table_build(flow_scene *scene, const flow_prefab_def *def, flow_prefab prefab,
                             flow_prefab parent, flow_table **table);
void flow_table_free(flow_scene *scene, flow_table *table);

/* The pieces joined, in the table's arena; NULL when out of memory. The last piece is NULL. */
const char *flow_join(flow_table *table, const char *piece, ...);
/* What saves know a piece of state by, as in `trap: state "first.done"`. */
const char *flow_label(flow_table *table, const char *behaviour, const char *kind,
                       const char *name);

/* Each gives the first column, or 0 when out of memory. The last two add none if it is there. */
uint32_t flow_add_column(flow_table *table, const char *label, flow_type type,
                         const flow_value *initial);
uint32_t flow_add_property(flow_scene *scene, flow_table *table, flow_property property,
                           const flow_value *initial);
uint32_t flow_add_effect(flow_scene *scene, flow_table *table, flow_effect effect,
                         const flow_value *initial);

/* ---- attach_graph.c and attach_def.c: first all declare, then all attach. -------------------- */

flow_status flow_declare_graph(flow_scene *scene, flow_attachment *attachment);
flow_status flow_attach_graph(flow_scene *scene, flow_attachment *attachment);
/* Copies `def` into the attachment and declares all but its guesses. */
flow_status flow_declare_def(flow_scene *scene, flow_attachment *attachment,
                             const flow_behaviour_def *def);
flow_status flow_settle_def(flow_scene *scene, flow_attachment *attachment);
flow_status flow_attach_def(flow_scene *scene, flow_attachment *attachment);

/* A copy in the table's arena, with names that last. `prefix` is NULL, or a behaviour's name. */
flow_status flow_copy_fields(flow_scene *scene, flow_table *table, const char *prefix,
                             const flow_field_def **fields, size_t count);
/* Declares the copied fields that are guesses, or those that are not, and settles their types. */
flow_status flow_declare_fields(flow_scene *scene, const flow_field_def *fields, size_t count,
                                bool guesses);

/* ---- routes.c ------------------------------------------------------------------------------- */

/* Works out again all that follows from the set of tables. It cannot fail. */
void flow_link(flow_scene *scene);
/* Chooses each graph's variant and routes its events. */
void flow_choose_variants(flow_scene *scene);
void flow_route_event(flow_scene *scene, flow_event event);
void flow_route_table(flow_scene *scene, flow_table *table);
/* The first of the table's handlers for its own entities' `code`, or NULL. */
const flow_handler *flow_own_handler(const flow_table *table, uint32_t code);

/* ---- events.c ------------------------------------------------------------------------------- */

/* Routes: to nobody; to the handler that is the data, those after it and the subscribers; and to
 * the subscribers of the event whose number is the data. The last two get the prefab's `context`.
 */
bool flow_deliver_nothing(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data);
bool flow_deliver_handlers(flow_context *context, uint32_t row, const flow_value *args,
                           const void *data);
bool flow_deliver_subscribers(flow_context *context, uint32_t row, const flow_value *args,
                              const void *data);

/* And to the resume that is the data, if its behaviour is on in that row. */
bool flow_deliver_if_enabled(flow_context *context, uint32_t row, const flow_value *args,
                             const void *data);

/* For an event or a resume. Only an event may be asked for with prefab 0. */
static inline const flow_route *flow_route_of(const flow_scene *scene, uint32_t code,
                                              flow_prefab prefab) {
    return code < FLOW_CODE_RESUME
               ? &scene->events.items[code].routes[prefab]
               : &scene->tables.items[prefab]->resumes[code - FLOW_CODE_RESUME].route;
}

static inline void flow_dispatch(const flow_route *route, flow_entity entity, uint32_t row,
                                 const flow_value *args) {
    flow_context *context = route->context;
    context->self = entity;
    if (FLOW_UNLIKELY(!route->run(context, row, args, route->data))) flow_army_unwind(context);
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
    if (FLOW_UNLIKELY(context->list)) flow_army_unwind(context);
    return at;
}

/* Around the outermost call that RUNS. Both deliver what is queued. */
static inline void flow_enter(flow_scene *scene) {
    scene->busy = 1;
    scene->budget = scene->def.budget;
    if (scene->queue.count) flow_drain(scene);
}

static inline flow_status flow_leave(flow_scene *scene) {
    if (scene->queue.count) flow_drain(scene);
    scene->busy = 0;
    if (scene->failure.status == FLOW_OK) return FLOW_OK;
    scene->error = scene->failure;
    scene->failure.status = FLOW_OK;
    return scene->error.status;
}

/* Runs what a record says, now. */
void flow_deliver(flow_scene *scene, uint32_t code, flow_entity entity, const flow_value *args);
/* The behaviour that `code` would run first on the entity, for messages; or NULL. */
const char *flow_receiver(const flow_scene *scene, uint32_t code, flow_entity entity);
/* Refuses an event that hosts may not send now, with `call` in the message. */
flow_status flow_check_event(flow_scene *scene, const char *call, flow_event event,
                             const flow_value *args);
flow_status flow_queue_broadcast(flow_scene *scene, flow_name behaviour, flow_event event,
                                 const flow_value *args);

/* ---- outside.c ------------------------------------------------------------------------------ */

/* Delivers outside events, each with all that it leads to. */
void flow_deliver_records(flow_scene *scene, const flow_value *records, size_t words);

/* ---- table.c -------------------------------------------------------------------------------- */

/* Makes room for `rows` rows in all. */
bool flow_table_reserve(flow_scene *scene, flow_table *table, uint32_t rows);
void flow_table_free_rows(flow_scene *scene, flow_table *table);
/* Points the table's contexts at its columns, and if it is the scene's, every graph's fetches. */
void flow_table_publish(flow_scene *scene, flow_table *table);
/* How many rows there were when the last spawn had this number, if none has died since. */
uint32_t flow_rows_up_to(const flow_table *table, uint64_t spawn_number);
/* Where the block that holds `row` ends. */
uint32_t flow_block_end(const flow_table *table, uint32_t row);
void flow_fill_column(flow_table *table, uint32_t column);
void flow_bitset_put(flow_bitset *set, uint32_t row, bool on);
/* Sets whether the row ticks, from its switches: in one phase, or in all for every behaviour. */
void flow_note_switches(flow_attachment *attachment, flow_phase phase, uint32_t row);
void flow_note_row(flow_table *table, uint32_t row);
/* After columns were filled wholesale: works out `living`, `switched` and which rows tick. */
void flow_table_recount(flow_table *table);

/* ---- entities.c ----------------------------------------------------------------------------- */

/* A spawn is these two, with the stores of its own values between. Only the first can fail. */
flow_status flow_begin_spawn(flow_scene *scene, flow_table *table, flow_entity *entity);
void flow_end_spawn(flow_scene *scene, flow_table *table, flow_entity entity);
flow_status flow_queue_destroy(flow_scene *scene, flow_entity entity);
/* The handle dies now. `deaths` must have room. */
void flow_kill(flow_scene *scene, flow_entity entity);
void flow_remove_dead_rows(flow_scene *scene);
void flow_switch_behaviour(flow_scene *scene, flow_attachment *attachment, uint32_t row, bool on);
flow_status flow_name_entity(flow_scene *scene, flow_entity entity, flow_name name);
uint32_t flow_mix_stream(uint32_t x);

/* ---- properties.c --------------------------------------------------------------------------- */

/* After a store of other bits to a watched or indexed column. `values`: the new, then the old. */
flow_status flow_report_change(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                               const flow_value *values);

/* ---- timers.c ------------------------------------------------------------------------------- */

enum { FLOW_SHORTEST_PERIOD = FLOW_CLOCK_RATE / 1000 };

/* `head` gives the due time, entity, code and words; a `period` of 0 fires once. */
flow_status flow_timers_add(flow_scene *scene, flow_timers *timers, uint64_t clock,
                            const flow_timer *head, const flow_value *args, uint64_t period);
flow_status flow_start_timer(flow_scene *scene, flow_entity entity, flow_event event,
                             uint64_t delay, bool periodic, const flow_value *args);
flow_status flow_cancel_timers(flow_scene *scene, flow_entity entity, uint32_t code);
/* In timers_due.c: moves the clock on and sets aside the timers that are then due. */
void flow_advance_clock(flow_scene *scene, uint64_t units);
void flow_fire_timers(flow_scene *scene);
/* Calls `visit` for each timer that may still fire, in order of starting, up to a failure. */
flow_status flow_each_timer(flow_scene *scene,
                            flow_status (*visit)(void *user, const flow_timer *timer), void *user);
void flow_timers_free(flow_scene *scene, flow_timers *timers);

static inline uint64_t flow_timer_period(const flow_timer *timer) {
    return timer->periodic ? timer->args[timer->words].bits : 0;
}

/* ---- reload.c ------------------------------------------------------------------------------- */

/* Whether some prefab lists the graph. */
bool flow_runs_graph(const flow_scene *scene, const flow_graph *graph);

/* ---- timers.c, calls.c and trace.c ---------------------------------------------------------- */

#define FLOW_CORE_SERVICE(name)                                                                    \
    bool flow_service_##name(flow_context *context, uint32_t row, uint32_t index,                  \
                             flow_value *values, uint32_t count)
FLOW_CORE_SERVICE(start);
FLOW_CORE_SERVICE(call);
FLOW_CORE_SERVICE(node);
FLOW_CORE_SERVICE(log);
FLOW_CORE_SERVICE(trace);
#undef FLOW_CORE_SERVICE

/* Gives the table's graphs their counts. */
flow_status flow_prepare_profile(flow_scene *scene, flow_table *table);

/* Fills `pins`, which has room for the span, and returns them. */
static inline flow_pins flow_pins_of(const flow_blob *blob, flow_span span, flow_pin *pins) {
    for (uint32_t i = 0; i < span.count; i++) {
        const flow_blob_pin *pin = &flow_blob_pins(blob)[span.first + i];
        pins[i] = (flow_pin){flow_blob_text(blob, pin->name), (flow_type)pin->type};
    }
    return (flow_pins){pins, span.count};
}

#endif
