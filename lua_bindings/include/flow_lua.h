/* For C programs that embed Lua 5.4 or LuaJIT and share scenes with it. Link libflow_lua.a, as
 * built for that VM, and libflow.
 *
 * A scene that Lua made belongs to Lua. C may use the whole C API on it, but a call marked RUNS
 * reaches Lua callbacks only inside flow_lua_run(), flow_lua_update_with() or a C callback of that
 * scene. Anywhere else those callbacks fail with a message that says so. */
#ifndef FLOW_LUA_H
#define FLOW_LUA_H

#include "flow.h"

struct lua_State;

/* Opens the module, as a lua_CFunction for package.preload. */
FLOW_LINKAGE int luaopen_flow(struct lua_State *L); /* NOLINT(readability-redundant-declaration) */

typedef struct flow_lua_options {
    flow_allocator allocator; /* for scenes and graphs; it must outlast the Lua state */
    /* A promise that the host's C callbacks never enter Lua by ways of their own, and that its host
     * functions never call one written in Lua, except the one whose name they took over. LuaJIT
     * may then reach them through the FFI, which keeps its traces whole. */
    bool leaf_functions;
} flow_lua_options;

/* Applies to what this Lua state makes from now on. May raise a memory error. */
FLOW_LINKAGE void flow_lua_configure(struct lua_State *L, const flow_lua_options *options);

/* What is behind the Lua value at `index`, for as long as that value lives. NULL if it is something
 * else, or closed. Never free it.
 *
 * The scene forgets the names that Lua made once nothing in it holds them. Give flow_intern() the
 * text of one that you keep for longer, and never call flow_collect_names() yourself.
 *
 * flow_save(), flow_restore() and their _with forms take in what Lua keeps beside the scene. Once
 * it has objects, scripts, tasks or Lua values, they must be called within flow_lua_run(). */
FLOW_LINKAGE flow_scene *flow_lua_to_scene(struct lua_State *L, int index);
FLOW_LINKAGE flow_graph *flow_lua_to_graph(struct lua_State *L, int index);

/* Pushes a graph as flow.load() would. Lua takes over the caller's hold, unless this raises a
 * memory error. */
FLOW_LINKAGE void flow_lua_push_graph(struct lua_State *L, flow_graph *graph);

/* Pushes a behaviour written in C, for scene:prefab(). `def` must outlast the Lua value. */
FLOW_LINKAGE void flow_lua_push_behaviour(struct lua_State *L, const flow_behaviour_def *def);

/* Calls `body` with the scene at `index`, so that whatever it RUNS may call Lua. `body` must leave
 * the Lua stack alone. Returns as lua_pcall() does: 0, or an error code with the error pushed,
 * which for a Lua callback's carries its traceback. */
FLOW_LINKAGE int flow_lua_run(struct lua_State *L, int index,
                              flow_status (*body)(flow_scene *scene, void *user), void *user);

/* flow_update_with(), through flow_lua_run(). */
FLOW_LINKAGE int flow_lua_update_with(struct lua_State *L, int index, double dt,
                                      const flow_value *records, size_t words);

#endif
