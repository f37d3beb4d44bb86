/* The inside of a scene as Lua holds it.
 *
 * A scene is a table of C closures with the same two upvalues: its `binding`, and a table of
 * anchors that holds every Lua value that C refers to. Nothing is kept in the registry, so a scene
 * and the callbacks that close over it are collected together. All memory but libflow's is
 * userdata, so an error that unwinds through C leaks nothing. A callback runs within the frame of
 * the call that caused it, and reaches the anchors there. */
#ifndef FLOW_LUA_CORE_BINDING_H
#define FLOW_LUA_CORE_BINDING_H

#include "core/fiber.h"
#include "core/lua_compat.h"
#include "flow/pauses.h"
#include "flow_lua.h"

#if defined(__GNUC__)
#define BINDING_COLD __attribute__((cold, noinline))
#define BINDING_RAISES __attribute__((cold, noreturn))
#define BINDING_INLINE static inline __attribute__((always_inline))
#define BINDING_APART static __attribute__((noinline)) /* so that its caller saves no register */
#define BINDING_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BINDING_MAY_ALIAS __attribute__((may_alias))
#else
#define BINDING_COLD
#define BINDING_RAISES _Noreturn
#define BINDING_INLINE static inline
#define BINDING_APART static
#define BINDING_LIKELY(condition) (condition)
#define BINDING_MAY_ALIAS
#endif

#define ANCHORS lua_upvalueindex(2)

/* Indexes in the anchors. Later ones are handed out by flow_binding_anchor(). */
enum {
    ANCHOR_SCENE = 1,
    ANCHOR_TRACEBACK,
    ANCHOR_PROTECTED, /* the closure that flow_binding_protect() calls */
    ANCHOR_SYMBOLS,   /* text -> symbol */
    ANCHOR_BY_ADDRESS,
    ANCHOR_BY_NAME,
    ANCHOR_LISTENERS,  /* number -> callback */
    ANCHOR_BEHAVIOURS, /* behaviour -> the memory of its flow_behaviour_def */
    ANCHOR_SCRATCH,
    ANCHOR_NAME_CACHE, /* these two are ffi/install.lua's tables of names, or false */
    ANCHOR_TEXT_CACHE,
    ANCHOR_WATCHED,   /* lua/copies.lua's lists, once `has_lua_state` */
    ANCHOR_OPEN_ROWS, /* these two come from rows.lua */
    ANCHOR_COLUMN_METATABLE,
    ANCHOR_THUNK_FOR, /* these four come from ffi/callbacks.lua */
    ANCHOR_JOB_THUNK,
    ANCHOR_TICK_THUNK,
    ANCHOR_CLASSIC_THUNK,
    ANCHOR_TICK_LOOP, /* from ffi/install.lua, or false: makes the Lua-side loop of a tick */
    ANCHOR_FIXED = ANCHOR_TICK_LOOP
};

typedef struct binding binding;

/* A list of values, word by word: a vec3 is three of type FLOW_VEC3. The texts are for errors. */
typedef struct shape {
    int words;
    flow_event event; /* whose defaults stand in for missing values, or 0 */
    const char *kind, *name;
    struct shape_word {
        flow_type type;
        const char *label; /* may be NULL */
    } items[];
} shape;

/* A C function has LUA_MINSTACK free slots, which this leaves enough of. */
enum { QUICK_WORDS = 10, THUNK_RESULTS = 3 };
_Static_assert(2 + QUICK_WORDS <= FLOW_PAUSE_WORDS, "a thunk's arguments lie in the pause");

/* A Lua function that libflow calls. Its address is the callback's `user`. */
typedef struct callback {
    binding *owner;
    int slot; /* of the function, in the anchors; its thunk is in the next */
    bool has_thunk;
    bool quick; /* its shapes are known, and small enough for any frame's spare stack */
    bool takes_scene, takes_source, of_change;
    struct symbol *subject; /* the event, property, function, node type or behaviour */
    const char *behaviour;  /* whose handler or tick it is, or NULL */
    const shape *inputs, *outputs;
    uint8_t input_types[QUICK_WORDS + 1], output_types[QUICK_WORDS + 1]; /* if quick; 0 ends each */
    flow_phase phase;                                                    /* of a tick */
    int extra_slot; /* a tick's Lua-side loop, a node's tables, or 0 */
    flow_listener listener;
    struct callback *next_free;
} callback;

/* A string that the scene has met, with whatever it has been found to name. Each number stays 0
 * until it is asked for, and only a reload changes one afterwards. */
typedef struct symbol {
    const void *address; /* of the anchored string */
    const char *text;
    int slot;
    bool interned;
    bool pinned; /* something may keep its address; the rest go in flow_binding_collect_names() */
    flow_name name;
    flow_property property;
    flow_type property_type;
    flow_event event;
    flow_function function;
    flow_effect effect;
    flow_prefab prefab;
    const shape *property_shape, *change_shape, *event_shape, *effect_shape;
    const shape *input_shape, *output_shape;
    const flow_node_type *node_type; /* that the next two were made from */
    const shape *node_outputs, *node_state;
    int accessor_slot; /* of the getter; the setter is in the next */
    int sender_slot;
    callback *bound, *bound_node;
} symbol;

/* A call in progress that may run callbacks. The numbers are indexes in its stack frame. */
typedef struct entry {
    lua_State *L;
    int scene, anchors, handler;
    int error; /* the first that a callback raised, or 0 */
    bool hook_failed;
} entry;

/* A flow_rows that Lua may look into. */
typedef struct open_rows {
    const flow_rows *rows;
    int depth;
    struct open_rows *outer;
    struct column *columns; /* those that are open on it */
} open_rows;

/* What flow_lua_run() was given. */
typedef struct host_body {
    flow_status (*run)(flow_scene *scene, void *user);
    void *user;
} host_body;

enum { TICK_CHUNK = 256, REMEMBERED_PREFABS = 32 };

/* Thunks pay while a trace can tell them apart with few tests. So a call in a scene with many, or
 * one that runs ticks and jobs, which have loops of their own, goes the classic way after a few. */
enum { MANY_THUNKS = 16, FEW_THUNKS = 4 };

_Static_assert(offsetof(flow_pause, waiting) == 0, "it lies over no_lua_callbacks");

struct binding {
    union {
        /* Positive while a call that RUNS cannot reach Lua: the Lua callbacks in progress, which
         * keep the scene busy, plus one until the first callback is made. ffi/install.lua reads it
         * here. */
        int32_t no_lua_callbacks;
        /* Its words are any thunk's arguments, and then its results. Its `waiting` is that same
         * number, so a send that has paused counts as one callback, and needs no ending here. */
        flow_pause pause;
    };
    bool has_callbacks, leaf_callbacks;
    bool host_enters_lua; /* it may have C callbacks that are not leaves */
    bool open_stack;      /* see stack.h */
    bool foreign_numbers; /* its cells may hold NaNs that Lua did not make */
    flow_scene *scene;    /* NULL once closed */
    flow_tickets *tickets;
    const void *self; /* the address of the scene's table */
    entry *entry;     /* NULL whenever Lua code is running */

    /* Open addressing, at most half full. */
    symbol **by_address, **by_name;
    uint32_t symbol_mask, symbol_count;
    uint32_t pinned_count;
    flow_event last_event;
    flow_property last_refreshed; /* see flow_binding_refresh_properties() */
    size_t collect_at; /* the number of symbols that are not pinned at which they are dropped */
    int anchor_count;
    int free_slot; /* in the anchors, where it holds the next; or 0 */
    int64_t last_listener;
    callback *free_callbacks, *log, *trace;
    bool has_lua_state; /* lua/objects.lua has made its world */
    bool wants_save;    /* at the update's end */
    bool silent;        /* `log` goes nowhere */

    void (*job)(lua_State *L, binding *scene, void *data);
    void *job_data;
    const host_body *host;
    open_rows *rows;

    /* A call through the FFI that may reach Lua: see ffi/resumable.h. */
    fiber *fiber; /* NULL unless it is on one */
    struct fiber_pool *pool;
    int32_t thunk_count;    /* callbacks that have one */
    int32_t thunks_allowed; /* in one call */
    struct {
        void (*job)(lua_State *L, binding *scene, void *data);
        void *job_data;
        double dt;
        int32_t thunks_left; /* before the rest of the call goes the classic way */
        int32_t pauses_left; /* the same, for a send that start_pausing() has begun; else 0 */
        uintptr_t *barred;   /* see bar_yields() */
        bool hook_failed;
        flow_status status;
    } resumable;

    /* The event that ffi/entry_points.c is about to send. */
    struct {
        flow_entity entity;
        flow_event event;
        int turn;
        flow_value words[FLOW_MAX_WORDS];
    } staged;

    /* The handler, listener or tick that is running, or NULL; and its entity, or its first. */
    const callback *running;
    flow_entity running_for;

    /* See breeding.h. A prefab may take another's place here, which libflow's limit then stops. */
    struct {
        uint64_t full; /* the size from which a prefab may only grow slowly */
        struct birth {
            flow_prefab prefab, parent;
        } births[REMEMBERED_PREFABS];
        struct brood {
            flow_prefab prefab;
            bool refused;
            double time;
            uint64_t first_count; /* at that time */
        } broods[REMEMBERED_PREFABS];
    } breeding;

    /* The tick that Lua is looping over. */
    const callback *ticking;
    struct {
        double position;
        double entities[TICK_CHUNK];
    } chunk;
};

#endif
