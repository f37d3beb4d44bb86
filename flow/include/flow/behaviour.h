/* Declarations, and behaviours, host functions and nodes written in C.
 *
 * A callback returns FLOW_OK, or the result of flow_fail() or of a call that failed. A failure
 * ends the impulse that led to it and nothing else: the scene carries on, and the outermost call
 * (flow_update, flow_send, ...) returns the first failure. Never longjmp or throw out of one. */
#ifndef FLOW_BEHAVIOUR_H
#define FLOW_BEHAVIOUR_H

#include "base.h"

typedef struct flow_scene flow_scene;

/* Things that a scene knows by name are numbered from 1, for as long as it lives. 0 is none. */
typedef uint32_t flow_prefab, flow_property, flow_event, flow_function, flow_effect;

/* The most values in one list of pins, and so the most words that one can take. */
enum { FLOW_MAX_PINS = 32, FLOW_MAX_WORDS = FLOW_MAX_VALUE_WORDS * FLOW_MAX_PINS };

typedef struct flow_pin {
    const char *name;
    flow_type type;
} flow_pin;

typedef struct flow_pins {
    const flow_pin *items;
    size_t count;
} flow_pins;

/* A property or variable, with its default; in a prefab, with its value. */
typedef struct flow_field_def {
    const char *name;
    flow_type type;
    flow_value value[FLOW_MAX_VALUE_WORDS];
    bool foreign; /* used only on other entities: "own": false */
    /* `type` is a guess from a plain value. A type declared in the same prefab or earlier in the
     * scene wins, if the value converts exactly: a whole number to an int or an entity. */
    bool guessed;
} flow_field_def;

typedef struct flow_event_def {
    const char *name;
    flow_pins values;
} flow_event_def;

typedef struct flow_function_def {
    const char *name;
    flow_pins inputs, outputs;
    bool query;
} flow_function_def;

/* How one update's contributions to an effect become one value. None depends on their order. */
typedef enum flow_combine {
    FLOW_COMBINE_SUM,     /* int (overflow is an error), number or vec3: see flow/army.h */
    FLOW_COMBINE_MIN,     /* int or number; a NaN is no contribution, and -0 counts as 0 */
    FLOW_COMBINE_MAX,     /* likewise */
    FLOW_COMBINE_AVERAGE, /* number or vec3: the sum over the count */
    FLOW_COMBINE_ANY,     /* bool */
    /* Any type. The highest priority wins (a NaN is no contribution), then the giver with the
     * lower spawn number, then the value with the lower bits. */
    FLOW_COMBINE_PRIORITY
} flow_combine;

typedef struct flow_effect_def {
    const char *name;
    flow_type type;
    flow_combine combine;
    flow_value value[FLOW_MAX_VALUE_WORDS]; /* what is read when nothing contributed */
    bool foreign;                           /* only given to other entities, never received */
} flow_effect_def;

/* The three passes of an update, in order. */
typedef enum flow_phase {
    FLOW_PHASE_TICK,
    FLOW_PHASE_EFFECT, /* state is read-only, effects are write-only */
    FLOW_PHASE_UPDATE, /* effects are combined and can be read */
    FLOW_PHASE_COUNT
} flow_phase;

/* An event as it arrives. Valid during the callback. */
typedef struct flow_message {
    flow_entity self;   /* the entity whose behaviour runs; for a listener, the same as `source` */
    flow_entity source; /* the entity that the event was sent to */
    flow_event event;
    const flow_value *args; /* for a change: the value, then the previous one */
} flow_message;

typedef flow_status (*flow_event_fn)(flow_scene *scene, const flow_message *message, void *user);

/* Give `event` or `change`. With `any` or `entity` it hears every entity, or the named one. */
typedef struct flow_handler_def {
    const char *event;
    const char *change; /* a property */
    bool any;
    const char *entity; /* a name given by flow_set_name() */
    flow_event_fn run;
    void *user;
} flow_handler_def;

/* Consecutive rows of one prefab's table, all alive and with the behaviour on when the call
 * begins. Its pointers, and those from flow_rows_column(), hold for the length of the call,
 * whatever that spawns. */
typedef struct flow_rows {
    flow_prefab prefab;
    uint32_t first, count;
    const flow_entity *entities;   /* [count] */
    const uint64_t *spawn_numbers; /* [count] */
    uint32_t *streams;             /* [count] states of the random streams: see flow_random() */
    /* Grows whenever a behaviour or tick of this prefab is switched for some entity, or one is
     * destroyed. A callback that sees it change can ask flow_ticking() about the rows that it has
     * yet to visit. */
    const uint64_t *switches;
} flow_rows;

/* Give `each` to be called for every entity, or `rows` to be handed the table in as few calls as
 * possible: one, unless some rows are dead or switched off. */
typedef struct flow_tick_def {
    flow_status (*each)(flow_scene *scene, flow_entity self, double dt, void *user);
    flow_status (*rows)(flow_scene *scene, const flow_rows *rows, double dt, void *user);
    void *user;
    bool start_off; /* see flow_set_ticking() */
    /* For `rows`: it never calls flow_rows_column(), so indexes need not expect unseen writes. */
    bool no_columns;
    /* In the effect phase: several threads may call it at once, with different rows. Each gets a
     * scene pointer that is good for reading, queries, flow_affect() and its own rows' streams. */
    bool parallel;
} flow_tick_def;

/* A behaviour written in C. A scene copies all of it but what `user` points to. */
typedef struct flow_behaviour_def {
    const char *name;
    const flow_field_def *properties, *variables;
    size_t property_count, variable_count;
    const flow_event_def *events;
    size_t event_count;
    const flow_function_def *functions;
    size_t function_count;
    const flow_effect_def *effects;
    size_t effect_count;
    const flow_handler_def *handlers;
    size_t handler_count;
    flow_tick_def ticks[FLOW_PHASE_COUNT];
} flow_behaviour_def;

/* One call of a host function. `outputs` start as zeros. */
typedef struct flow_call {
    flow_entity self;
    flow_function function;
    const flow_value *inputs;
    flow_value *outputs;
} flow_call;

typedef flow_status (*flow_function_fn)(flow_scene *scene, const flow_call *call, void *user);

/* A kind of node that a game defines, as graphs declare it under "node_types". */
typedef struct flow_node_type {
    const char *name;
    flow_pins in_events;  /* names only, as in the next two */
    flow_pins out_events; /* those it may fire while it acts */
    flow_pins later;      /* those it fires afterwards, through flow_node_fire() */
    flow_pins inputs, outputs, state;
} flow_node_type;

/* One such node on one entity. It stays good across saves and reloads. */
typedef struct flow_node_ref {
    flow_entity entity;
    flow_name node;
} flow_node_ref;

/* One impulse into such a node. `outputs` and `state` hold their last values, to be changed. */
typedef struct flow_node_call {
    const flow_node_type *type;
    flow_node_ref ref;
    uint32_t in_event; /* index in type->in_events */
    const flow_value *inputs;
    flow_value *outputs, *state;
    uint32_t fire; /* set bit i to fire type->out_events[i] on return, lowest first */
} flow_node_call;

typedef flow_status (*flow_node_fn)(flow_scene *scene, flow_node_call *call, void *user);

#endif
