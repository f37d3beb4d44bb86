/* The inside of a scene as Lua holds it.
 *
 * A scene is a table of C closures with the same two upvalues: its `binding`, and a table of
 * anchors that holds every Lua value that C refers to. Nothing is kept in the registry, so a scene
 * and the callbacks that close over it are collected together. All memory but libflow's is
 * userdata, so an error that unwinds through C leaks nothing. A callback runs within the frame of
 * the call that caused it, and reaches the anchors there. */
#ifndef FLOW_LUA_CORE_BINDING_H
#define FLOW_LUA_CORE_BINDING_H

#include "core/lua_compat.h"
#include "flow_lua.h"

#define BINDING_COLD __attribute__((cold, noinline))
#define BINDING_RAISES __attribute__((cold, noreturn))
#define BINDING_INLINE static inline __attribute__((always_inline))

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
    ANCHOR_OPEN_ROWS, /* these two come from rows.lua */
    ANCHOR_CLOSE_ROWS,
    ANCHOR_TICK_LOOP, /* from ffi/install.lua, or false: makes the Lua-side loop of a tick */
    ANCHOR_FIXED = ANCHOR_TICK_LOOP
};

typedef struct binding binding;

/* A list of values, word by word: a vec3 is three of type FLOW_VEC3. The texts are for errors. */
typedef struct shape {
    int words;
    const char *kind, *name;
    struct shape_word {
        flow_type type;
        const char *label; /* may be NULL */
    } items[];
} shape;

/* A Lua function that libflow calls. Its address is the callback's `user`. */
typedef struct callback {
    binding *owner;
    int slot;   /* of the function, in the anchors */
    bool quick; /* its shapes are known, and small enough for any frame's spare stack */
    bool takes_scene, takes_source, of_change;
    struct symbol *subject; /* the event, property, function, node type or behaviour */
    const shape *inputs, *outputs;
    flow_phase phase; /* of a tick */
    int extra_slot;   /* a tick's Lua-side loop, a node's tables, or 0 */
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
} open_rows;

/* What flow_lua_run() was given. */
typedef struct host_body {
    flow_status (*run)(flow_scene *scene, void *user);
    void *user;
} host_body;

enum { TICK_CHUNK = 256 };

struct binding {
    /* Positive while a call that RUNS cannot reach Lua: the Lua callbacks in progress, which keep
     * the scene busy, plus one until the first callback is made. ffi/install.lua reads it here. */
    int32_t no_lua_callbacks;
    bool has_callbacks, leaf_callbacks;
    bool frozen;       /* in a tick of the effect phase, or in a hook */
    flow_scene *scene; /* NULL once closed */
    const void *self;  /* the address of the scene's table */
    entry *entry;      /* NULL whenever Lua code is running */

    /* Open addressing, at most half full. */
    symbol **by_address, **by_name;
    uint32_t symbol_mask, symbol_count;
    int anchor_count;
    int64_t last_listener;
    callback *free_callbacks, *log, *trace;
    bool silent; /* `log` goes nowhere */

    void (*job)(lua_State *L, binding *scene, void *data);
    void *job_data;
    const host_body *host;
    open_rows *rows;
    const flow_entity *members; /* of the last selection */

    /* The event that entry_points.c is about to send. */
    struct {
        flow_entity entity;
        flow_event event;
        flow_value words[FLOW_MAX_WORDS];
    } staged;

    /* The tick that Lua is looping over. */
    const callback *ticking;
    struct {
        double position;
        double entities[TICK_CHUNK];
    } chunk;
};

/* ---- scene.c -------------------------------------------------------------------------------- */

/* Raises a message at the caller's line. The format is lua_pushfstring's. */
BINDING_RAISES void flow_binding_raise(lua_State *L, const char *format, ...);
/* Raises the scene's last error. */
BINDING_RAISES void flow_binding_raise_failure(lua_State *L, const binding *scene);
BINDING_RAISES void flow_binding_raise_unusable(lua_State *L, const binding *scene);
/* Raises unless every argument after `self` and `most` more is nil. */
BINDING_COLD void flow_binding_check_surplus(lua_State *L, const char *method, int most);

BINDING_INLINE void binding_limit(lua_State *L, const char *method, int most) {
    if (lua_gettop(L) > 1 + most) flow_binding_check_surplus(L, method, most);
}

/* For a closure that takes no `self`. */
BINDING_INLINE binding *binding_of(lua_State *L) {
    binding *scene = lua_touserdata(L, lua_upvalueindex(1));
    if (!scene->scene) flow_binding_raise_unusable(L, scene);
    return scene;
}

/* For a method. */
BINDING_INLINE binding *binding_self(lua_State *L) {
    binding *scene = lua_touserdata(L, lua_upvalueindex(1));
    if (lua_topointer(L, 1) != scene->self || !scene->scene) flow_binding_raise_unusable(L, scene);
    return scene;
}

/* For a method that refuses more than `most` arguments. The hottest ones do not count theirs. */
BINDING_INLINE binding *binding_method(lua_State *L, const char *method, int most) {
    binding *scene = binding_self(L);
    binding_limit(L, method, most);
    return scene;
}

/* The flow_scene, for use after Lua has allocated: a finalizer may have closed it meanwhile. */
BINDING_INLINE flow_scene *binding_open(lua_State *L, const binding *scene) {
    if (!scene->scene) flow_binding_raise_unusable(L, scene);
    return scene->scene;
}

BINDING_INLINE void binding_check(lua_State *L, const binding *scene, flow_status status) {
    if (status != FLOW_OK) flow_binding_raise_failure(L, scene);
}

/* Pops a value into a new slot of the anchors, and returns the slot. */
int flow_binding_anchor(lua_State *L, binding *scene);
/* Pushes a zeroed userdata. */
void *flow_binding_push_memory(lua_State *L, size_t size);
/* Zeroed memory that lasts as long as the scene. */
void *flow_binding_allocate(lua_State *L, binding *scene, size_t size);
/* Memory that lasts until the next call of this. */
void *flow_binding_scratch(lua_State *L, size_t size);
/* Pushes a closure over the scene's two upvalues and, as the third, the anchored `data`. */
void flow_binding_push_closure(lua_State *L, lua_CFunction function, void *data);
/* Notes that from now on a call that RUNS may reach Lua. */
void flow_binding_expect_callbacks(binding *scene);
/* The binding behind a scene's table, or NULL. */
binding *flow_binding_at(lua_State *L, int index);
int flow_binding_new_scene(lua_State *L);
/* Calls its first argument with the rest. LuaJIT builds a C function into any trace that ends at
 * it, so a scene's closures are called through this one, or a trace would keep the scene alive. */
int flow_binding_relay(lua_State *L);

/* Each file's part of a scene: its methods, and the private functions that the Lua parts call. */
extern const luaL_Reg flow_binding_entity_methods[], flow_binding_property_methods[],
    flow_binding_event_methods[], flow_binding_function_methods[], flow_binding_node_methods[],
    flow_binding_army_methods[], flow_binding_live_methods[], flow_binding_manager_methods[],
    flow_binding_describe_methods[];
extern const luaL_Reg flow_binding_declaration_privates[], flow_binding_rows_privates[],
    flow_binding_live_privates[], flow_binding_direct_privates[];

/* ---- army.c --------------------------------------------------------------------------------- */

/* Each defines the thing, and returns what Lua uses it by. */
int flow_binding_push_query(lua_State *L, binding *scene, const flow_query_def *def);
int flow_binding_push_transaction(lua_State *L, binding *scene, const flow_transaction_def *def);

/* ---- module.c, graph.c and entry_points.c
 * --------------------------------------------------------- */

#define GRAPH_METATABLE "flow.graph"
#define C_BEHAVIOUR_METATABLE "flow.c_behaviour"

flow_lua_options flow_binding_options(lua_State *L);
/* Adds what graphs need to the table on top. */
void flow_binding_open_graphs(lua_State *L);
flow_graph *flow_binding_check_graph(lua_State *L, int index);
/* Adds the addresses of the FFI's entry points to the table on top. */
void flow_binding_open_direct(lua_State *L);

#endif
