/* The inside of a scene. */
#ifndef FLOW_SCENE_CORE_SCENE_H
#define FLOW_SCENE_CORE_SCENE_H

#include "base/attributes.h"
#include "base/error.h"
#include "scene/timers/timers.h"
#include "scene/storage/table.h"

enum {
    FLOW_MAX_ENTITIES = (1 << 26) - 1,
    FLOW_MAX_PREFABS = 16383,
    FLOW_MAX_DECLARED = (1 << 20) - 1, /* of each kind in a scene; columns or resumes in a prefab */
    FLOW_MAX_RECORD_WORDS = 1 << 26,   /* in the queue, in posted events, in requests */
};

/* A record is a head, an entity and words. The head's `event` is a code: an event's number, or one
 * of these plus an index. */
enum {
    FLOW_CODE_INDEX = (1 << 20) - 1,
    FLOW_CODE_RESUME = 1 << 20,     /* in the resumes of the entity's table */
    FLOW_CODE_CHANGE = 2 << 20,     /* a property */
    FLOW_CODE_REQUEST = 3 << 20,    /* in the requests of the entity's table */
    FLOW_CODE_TRANSACTION = 4 << 20 /* a flow_transaction */
};

typedef struct flow_listening {
    flow_listener id;
    flow_event_fn run;
    void *user;
} flow_listening;

/* Who hears an event or a change of any entity. */
typedef struct flow_subscribers {
    flow_handler *subscribers;
    FLOW_ARRAY(flow_listening) listeners;
} flow_subscribers;

typedef struct flow_event_entry {
    flow_value head;    /* of its records */
    flow_route *routes; /* [prefab below the scene's prefab_room] */
    uint64_t cancelled; /* as in flow_table */
    flow_subscribers subscribers;
    flow_event_def def;
    bool overheard; /* it had subscribers when it was last routed */
} flow_event_entry;

typedef struct flow_property_entry {
    flow_property_info info;
    bool indexed;           /* see flow_index_property() */
    flow_property replaces; /* the variable of this name before a reload changed its type */
    void **cells;           /* [component][prefab_room], for graphs; NULL if none declares it */
    flow_subscribers subscribers;
} flow_property_entry;

typedef struct flow_function_entry {
    flow_function_info info;
    uint32_t input_words, output_words;
} flow_function_entry;

typedef struct flow_node_entry {
    const flow_node_type *type;
    uint32_t output_words, state_words;
    flow_node_fn run;
    void *user;
} flow_node_entry;

/* What the host has bound to a name, which may not be declared yet. */
typedef struct flow_binding {
    flow_function_fn function;
    flow_node_fn node;
    void *function_user, *node_user;
} flow_binding;

typedef struct flow_death {
    uint32_t prefab, row;
} flow_death;

typedef FLOW_ARRAY(flow_death) flow_deaths;

/* The name spaces of `numbers`. */
typedef enum flow_space {
    FLOW_SPACE_PREFAB = 1,
    FLOW_SPACE_PROPERTY,
    FLOW_SPACE_EVENT,
    FLOW_SPACE_FUNCTION,
    FLOW_SPACE_EFFECT,
    FLOW_SPACE_NODE_TYPE,
    FLOW_SPACE_BINDING,
    FLOW_SPACE_BEHAVIOUR
} flow_space;

/* Item 0 of each numbered array is unused; tables.items[0] has no rows and no properties. A shallow
 * copy of a frozen scene is good for the public calls that only read. */
struct flow_scene {
    flow_world world; /* first: see flow_scene_of() */
    flow_records queue, posted;
    flow_records posting;  /* takes the place of `posted` while that is delivered */
    flow_records requests; /* waiting for the update's end */
    uint64_t budget;       /* what is left */
    uint32_t busy;         /* calls that RUN, one within another */
    bool frozen;           /* in the effect phase or a hook: calls that change state fail */
    bool hooked;           /* in a hook: random streams are frozen too */
    bool tracing, profiling;
    flow_phase phase; /* FLOW_PHASE_COUNT outside the passes */
    uint64_t passes;  /* updates whose ticks have begun */
    uint64_t links;   /* rises whenever tables, or who watches their columns, may have changed */

    FLOW_ARRAY(flow_table *) tables;
    FLOW_ARRAY(flow_event_entry) events;
    FLOW_ARRAY(flow_property_entry) properties;
    FLOW_ARRAY(flow_function_entry) functions;
    FLOW_ARRAY(flow_effect_def) effects;
    FLOW_ARRAY(flow_node_entry) node_types;
    FLOW_ARRAY(flow_binding) bindings;
    FLOW_ARRAY(flow_attachment *) behaviours; /* the first attachment of each name */
    flow_attachment *tickers[FLOW_PHASE_COUNT];
    uint32_t prefab_room;

    uint32_t slot_capacity, free_slot; /* a free slot's `row` is the next free one */
    uint64_t spawn_count;
    uint32_t mixed_seed;
    uint32_t dying;     /* `destroyed` events in the queue, for which `deaths` has room */
    flow_deaths deaths; /* a dead row's spawn number is its index here */
    flow_map entity_names;
    flow_timers timers;

    flow_context *nowhere; /* for routes to nobody */
    struct flow_army *army;
    void *worker; /* the army's, in a copy of the scene that it hands to another thread */
    void *scratch_block, *scratch;
    size_t scratch_size;
    flow_listener last_listener;
    flow_log_fn log;
    flow_trace_fn trace;
    void *log_user, *trace_user;
    flow_map texts, numbers;
    flow_arena arena;
    flow_arena by_prefab;      /* routes and cells, which are replaced when prefab_room grows */
    const flow_graph *leaving; /* the graph that a reload is replacing */
    flow_scene_def def;        /* with the defaults filled in */
    flow_error failure;        /* the first since the outermost call began */
    flow_error error;
};

static inline flow_scene *flow_scene_of(const flow_context *context) {
    return (flow_scene *)(void *)context->world;
}

static inline size_t flow_context_size(const flow_blob *blob) {
    return sizeof(flow_context) + blob->cell_count * sizeof(void *);
}

static inline flow_value flow_head(uint32_t code, uint32_t words) {
    return (flow_value){.head = {code, words}};
}

/* Most events have few words, which a call of memcpy or a vector loop would dwarf. Without a call,
 * its callers also save no registers. */
static inline void flow_copy_words(flow_value *to, const flow_value *from, uint32_t words) {
    for (size_t left = words; left; left--) {
        uint64_t word = from[left - 1].bits;
#if defined(__GNUC__)
        __asm__("" : "+r"(word));
#endif
        to[left - 1].bits = word;
    }
}

/* ---- scene.c -------------------------------------------------------------------------------- */

/* These set the scene's error and return its status. */
FLOW_COLD flow_status flow_refuse(flow_scene *scene, flow_status status, const char *format, ...)
    FLOW_PRINTF(3, 4);
FLOW_COLD flow_status flow_refuse_memory(flow_scene *scene);
FLOW_COLD flow_status flow_refuse_frozen(flow_scene *scene, const char *call);
FLOW_COLD flow_status flow_refuse_busy(flow_scene *scene, const char *call);
FLOW_COLD flow_status flow_refuse_dead(flow_scene *scene, flow_entity entity);
/* Keeps the scene's error for the outermost call to return, if it is the first. Returns false. */
FLOW_COLD bool flow_keep_error(flow_scene *scene, flow_status status);

/* The number of a prefab, a property and so on, or 0. */
static inline uint32_t flow_number_of(const flow_scene *scene, flow_space space, flow_name name) {
    return name >> 52 ? 0 : (uint32_t)flow_map_get(&scene->numbers, name | (uint64_t)space << 52);
}
uint32_t flow_number_by_text(const flow_scene *scene, flow_space space, const char *text);
bool flow_set_number(flow_scene *scene, flow_space space, flow_name name, uint32_t number);

/* The first attachment of a behaviour, or NULL; the rest follow by next_of_name. */
static inline flow_attachment *flow_first_attachment(const flow_scene *scene, flow_name behaviour) {
    return scene->behaviours.items[flow_number_of(scene, FLOW_SPACE_BEHAVIOUR, behaviour)];
}

/* Whether the table's prefab is `prefab` or extends it. */
bool flow_table_is(const flow_scene *scene, const flow_table *table, flow_prefab prefab);

static inline uint32_t flow_pins_words(flow_pins pins) {
    uint32_t words = 0;
    for (size_t i = 0; i < pins.count; i++) words += flow_type_words(pins.items[i].type);
    return words;
}

/* ---- routes.c ------------------------------------------------------------------------------- */

/* From now on the army hears of stores to the property. A graph that is running at this moment
 * does not report those of its present impulse. */
void flow_index_property(flow_scene *scene, flow_property property);

/* ---- properties.c --------------------------------------------------------------------------- */

/* Stores a property by its first column, and tells watchers and indexes. */
flow_status flow_assign(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                        const flow_value *value);

/* ---- events.c ------------------------------------------------------------------------------- */

FLOW_COLD flow_status flow_records_grow(flow_scene *scene, flow_records *records, size_t more);

/* Adds a record, as to scene->queue. */
static inline flow_status flow_records_append(flow_scene *scene, flow_records *records,
                                              uint32_t code, flow_entity entity,
                                              const flow_value *args, uint32_t words) {
    if (FLOW_UNLIKELY(records->count + words + 2 > records->capacity)) {
        flow_status status = flow_records_grow(scene, records, words + 2);
        if (status != FLOW_OK) return status;
    }
    flow_value *record = records->items + records->count;
    records->count += words + 2;
    if (records == &scene->queue) scene->world.interrupted = true;
    record[0] = flow_head(code, words);
    record[1].entity = entity;
    flow_copy_words(record + 2, args, words);
    return FLOW_OK;
}

/* Delivers all that is queued. Only where no behaviour is running. */
void flow_drain(flow_scene *scene);
/* Takes from the budget, or records that `behaviour` has spent it and returns false. */
bool flow_charge(flow_scene *scene, uint64_t amount, const char *behaviour);

/* ---- update.c ------------------------------------------------------------------------------- */

/* Rows from here on were spawned after this update's ticks began. */
static inline uint32_t flow_tick_end(const flow_scene *scene, const flow_table *table) {
    return table->born_in == scene->passes ? table->tick_end : table->count;
}

/* Every behaviour's pass in that phase, with the queue drained after each. */
void flow_run_phase(flow_scene *scene, flow_phase phase, double dt);

/* ---- table.c -------------------------------------------------------------------------------- */

/* Rows [first, end), which lie in one block. Pin the table while a callback has them. */
flow_rows flow_table_rows(const flow_table *table, uint32_t first, uint32_t end);
static inline void flow_table_pin(flow_table *table) { table->pins++; }
void flow_table_unpin(flow_scene *scene, flow_table *table);

/* ---- services.c ----------------------------------------------------------------------------- */

extern const flow_services flow_scene_services;

#endif
