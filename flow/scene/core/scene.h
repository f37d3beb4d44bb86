/* The inside of a scene. It only names the state of the parts above it, each of which has a folder.
 */
#ifndef FLOW_SCENE_CORE_SCENE_H
#define FLOW_SCENE_CORE_SCENE_H

#include "base/map.h"
#include "flow/live.h"
#include "scene/core/heap_state.h"
#include "scene/core/run.h"
#include "scene/core/time_scales.h"
#include "vm/graph.h"

typedef struct flow_table flow_table; /* storage/table.h */
typedef struct flow_attachment flow_attachment;
typedef struct flow_route flow_route; /* events/route.h */
typedef struct flow_handler flow_handler;
typedef struct flow_resume flow_resume;

enum {
    FLOW_MAX_ENTITIES = (1 << 26) - 1,
    FLOW_MAX_PREFABS = 16383,
    FLOW_MAX_DECLARED = (1 << 20) - 1, /* of each kind in a scene; columns or resumes in a prefab */
    FLOW_MAX_RECORD_WORDS = 1 << 26,   /* in the queue, in posted events, in requests */
};

typedef struct flow_listening {
    flow_listener id;
    flow_event_fn run;
    void *user;
} flow_listening;

/* Who hears an event or a change of any entity. */
typedef struct flow_subscribers {
    flow_handler *subscribers;
    /* In order of id. One that was removed has no `run`, and stays until half of them have none. */
    FLOW_ARRAY(flow_listening) listeners;
    uint32_t removed;
} flow_subscribers;

typedef struct flow_event_entry {
    flow_value head; /* of its records */
    /* That of the prefab which the last record was for, or else of prefab 0. */
    const flow_route *last_route;
    flow_prefab last_prefab;
    flow_sparse routes;    /* of flow_prefab_route, for the prefabs that handle it */
    flow_route *unhandled; /* for the other prefabs */
    uint64_t cancelled;    /* as in flow_table */
    flow_subscribers subscribers;
    flow_event_def def;
    struct flow_event_versions *versions; /* see event_versions.h */
    flow_event replaces;                  /* what had its name before */
} flow_event_entry;

typedef struct flow_property_entry {
    flow_property_info info;
    bool indexed;            /* see flow_index_property() */
    bool swept;              /* a search reads it, so it is a column in every table */
    flow_property replaces;  /* the variable of this name before a reload changed its type */
    flow_property successor; /* where a reload took this variable's values, or 0 */
    flow_sparse *cells;      /* of flow_prefab_cells */
    flow_subscribers subscribers;
} flow_property_entry;

typedef struct flow_function_entry {
    flow_function_info info;
    uint32_t input_words, output_words;
    uint32_t token; /* 0 for none: see lower/pauses.h */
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
    uint32_t rounds, mark; /* until the handle dies: see events/last_words.c */
} flow_death;

typedef FLOW_ARRAY(flow_death) flow_deaths;

/* When reclaim.c next looks for memory to give back. */
typedef struct flow_reclaiming {
    uint64_t last, patient_until; /* in `passes` */
    uint64_t deaths, peak;        /* since `last`; the peak is of the population */
    uint32_t pool;                /* words of timers after the last look at them */
    uint32_t in_vain;             /* looks in a row that freed few */
} flow_reclaiming;

/* Item 0 of each numbered array is unused; tables.items[0] has no rows and no properties. A shallow
 * copy of a frozen scene is good for the public calls that only read. */
struct flow_scene {
    flow_world world; /* first: see flow_scene_of() */
    flow_records queue, posted;
    flow_records posting;  /* takes the place of `posted` while that is delivered */
    flow_records requests; /* waiting for the update's end */
    uint64_t budget;       /* what is left: see budget/budget.h */
    uint64_t checkpoint;   /* what will be left at the next review */
    uint64_t first_checkpoint;
    uint64_t watched_count;          /* a spawn is audited if its prefab has so many entities */
    bool auditing, has_loose_values; /* side by side, so that one test asks for both */
    bool reviewed;
    bool relinked; /* since the outermost call began, some linked code has gone stale */
    /* Events from this number on are unknown, or one before them carries a list or text. */
    uint32_t plain_events;
    const flow_attachment *ticking; /* whose pass is running, or NULL */
    uint32_t busy;                  /* calls that RUN, one within another */
    bool frozen; /* in the effect phase or a hook: calls that change state fail */
    bool hooked; /* in a hook: random streams are frozen too */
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
    struct flow_spawn_site *resolved_spawns; /* those that point at a table */

    uint32_t slot_capacity, free_slot; /* a free slot's `row` is the next free one */
    /* [slot]: this scene gave out every generation below this before some restore. */
    FLOW_ARRAY(uint32_t) spent_generations;
    flow_prefab likely_prefab; /* see flow_locate_likely() */
    uint64_t spawn_count;
    uint32_t mixed_seed;
    uint32_t dying;       /* `destroyed` events in the queue, for which `deaths` has room */
    uint32_t deaf;        /* entities that are FLOW_DEAF */
    flow_deaths deaths;   /* a dead row's spawn number is its index here */
    uint32_t queue_shift; /* words cut from the front of the queue so far, modulo 2^32 */
    flow_reclaiming reclaiming;
    flow_map entity_names;
    bool has_stale_timers; /* something died or was cancelled since timers were last swept */
    uint64_t step;         /* how far the latest update moved the clock */
    flow_time_scales scales;
    struct flow_tickets *books; /* a list; the host owns them */

    struct flow_limits *limits;
    struct flow_audit *audit;
    struct flow_timers *timers;
    struct flow_threads *threads;
    struct flow_queries *queries;
    struct flow_accumulators *accumulators;
    struct flow_transactions *transactions;
    struct flow_sweeps *sweeps;
    struct flow_unknown_names *unknown_names;
    struct flow_time_profile *time_profile; /* NULL until it is first turned on */
    const struct flow_stopwatch *stopwatch; /* NULL while it is off */
    bool timing_burst;                      /* which must then leave the queue to the scene */
    struct flow_observer *observer;         /* the debugger, or NULL: see observer.h */
    const flow_services *services;

    /* Linked code: see linker/linker.h, whose functions lower layers reach through these two. */
    void (*link_code)(flow_scene *scene, uint64_t allowance);
    void (*layout_changed)(flow_scene *scene, flow_table *table);
    flow_run unlinked;  /* the prefabs among which some attachment waits for code */
    bool has_new_code;  /* one of those has never had any */
    bool code_refused;  /* the system gives no executable memory */
    bool pauses;        /* see flow_allow_pauses() */
    bool wants_columns; /* some sparse tick has become dense */
    const struct flow_native_scene *native;
    void *library; /* what that was loaded from, if anything */
    void (*close_library)(void *library);

    bool avx2; /* see flow_cpu_has_avx2() */

    uint32_t closed_gate;  /* stays 0: see flow_handler */
    flow_context *nowhere; /* for routes that lead to no behaviour of the entity's own */
    void *worker; /* a flow_worker, in a copy of the scene that is handed to another thread */
    void *scratch_block, *scratch;
    size_t scratch_size;
    flow_listener last_listener;
    flow_map listener_codes; /* what each listener hears */
    flow_log_fn log;
    flow_trace_fn trace;
    void *log_user, *trace_user;
    flow_save_hooks save_hooks;
    flow_map texts, numbers;
    flow_map declarers; /* see link/declare.c */
    flow_arena arena;
    flow_map successors;    /* from a replaced graph's held tag to that of the next version */
    flow_map latest_graphs; /* from the last tag of such a chain to its graph, which is held */
    struct flow_event_versions *newest_versions;
    const flow_graph *leaving; /* the graph that a reload is replacing */
    flow_heap heap;
    flow_scene_def def; /* with the defaults filled in */
    flow_error failure; /* the first since the outermost call began */
    flow_error error;
};

static inline flow_scene *flow_scene_of(const flow_context *context) {
    return (flow_scene *)(void *)context->world;
}

static inline size_t flow_context_size(const flow_blob *blob) {
    return sizeof(flow_context) + blob->cell_count * sizeof(flow_cells);
}

/* Declares or defines one of FLOW_SERVICES. */
#define FLOW_SERVICE(name)                                                                         \
    bool flow_service_##name(flow_context *context, uint32_t row, uint32_t index,                  \
                             flow_value *values, uint32_t count)

#endif
