/* Opens the module, and serves hosts that embed Lua. */
#include "core/loadable.h"

/* Visual Studio wants this on the first declaration. */
struct lua_State;
FLOW_LOADABLE int luaopen_flow(struct lua_State *L);

#include "api/declarations.h"
#include "api/files.h"
#include "api/graph.h"
#include "api/objects.h"
#include "api/saves.h"
#include "api/timers.h"
#include "core/callbacks.h"
#include "ffi/entry_points.h"
#include "new_scene.h"

#include <string.h>

/* The files of lua/, and those of ffi/ with "ffi_" before their names. */
static const struct part {
    const char *name;
    const unsigned char *source;
} parts[] = {
#include "lua_parts.h"
};

flow_scene *flow_lua_to_scene(lua_State *L, int index) {
    binding *scene = flow_binding_at(L, index);
    if (!scene) return NULL;
    flow_binding_expect_host(scene);
    if (scene->scene) flow_binding_share_saves(scene);
    return scene->scene;
}

void flow_lua_push_behaviour(lua_State *L, const flow_behaviour_def *def) {
    luaL_checkstack(L, 4, NULL);
    *(const flow_behaviour_def **)flow_binding_push_memory(L, sizeof def) = def;
    luaL_newmetatable(L, C_BEHAVIOUR_METATABLE);
    lua_setmetatable(L, -2);
}

int flow_lua_run(lua_State *L, int index, flow_status (*body)(flow_scene *scene, void *user),
                 void *user) {
    binding *scene = flow_binding_at(L, index);
    if (!scene) {
        lua_pushliteral(L, "flow_lua_run() needs a scene");
        return LUA_ERRRUN;
    }
    index = lua_absindex(L, index);
    entry *outer = scene->entry;
    lua_getfield(L, index, "_run");
    lua_pushvalue(L, index);
    scene->host = &(host_body){body, user};
    int result = lua_pcall(L, 1, 0, 0);
    scene->host = NULL;
    scene->entry = outer;
    return result;
}

typedef struct frame {
    double dt;
    const flow_value *records;
    size_t words;
} frame;

static flow_status update_frame(flow_scene *scene, void *user) {
    const frame *next = user;
    return flow_update_with(scene, next->dt, next->records, next->words);
}

int flow_lua_update_with(lua_State *L, int index, double dt, const flow_value *records,
                         size_t words) {
    return flow_lua_run(L, index, update_frame, &(frame){dt, records, words});
}

/* Whether a userdata is something that a prefab can list. */
static int is_attachable(lua_State *L) {
    lua_pushboolean(L, luaL_testudata(L, 1, GRAPH_METATABLE) ||
                           luaL_testudata(L, 1, C_BEHAVIOUR_METATABLE));
    return 1;
}

/* The name of such a thing. */
static int name_of(lua_State *L) {
    const flow_behaviour_def **in_c = luaL_testudata(L, 1, C_BEHAVIOUR_METATABLE);
    lua_pushstring(L, in_c ? (*in_c)->name : flow_graph_name(flow_binding_check_graph(L, 1)));
    return 1;
}

/* FLOW_TYPES for the Lua parts: a list by number, whose rows are also found by name. */
static void push_types(lua_State *L) {
    lua_newtable(L);
    for (int number = 1; number <= FLOW_TYPE_COUNT; number++) {
        flow_type type = (flow_type)number;
        lua_newtable(L);
        lua_pushstring(L, flow_type_text(type));
        lua_setfield(L, -2, "name");
        push_whole(L, number);
        lua_setfield(L, -2, "number");
        push_whole(L, flow_type_words(type));
        lua_setfield(L, -2, "words");
        lua_pushstring(L, flow_type_text(flow_word_type(type)));
        lua_setfield(L, -2, "word");
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, flow_type_text(type));
        lua_rawseti(L, -2, number);
    }
}

static void push_native(lua_State *L) {
    lua_newtable(L);
    const luaL_Reg functions[] = {{"new_scene", flow_binding_new_scene},
                                  {"is_attachable", is_attachable},
                                  {"name_of", name_of},
                                  {"relay", flow_binding_relay},
                                  {"read_file", flow_binding_read_file},
                                  {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    flow_binding_open_graphs(L);
    flow_binding_open_direct(L);
    flow_binding_open_objects(L);
    lua_pushliteral(L, WAKE_EVENT);
    lua_setfield(L, -2, "wake_event");
    push_whole(L, ANCHOR_BEHAVIOURS);
    lua_setfield(L, -2, "behaviours_anchor");
    push_types(L);
    lua_setfield(L, -2, "types");
    lua_pushstring(L, flow_version());
    lua_setfield(L, -2, "version");
    lua_pushstring(L, flow_emit_c_flags());
    lua_setfield(L, -2, "native_flags");
    push_whole(L, FLOW_CLOCK_RATE);
    lua_setfield(L, -2, "clock_rate");
    push_whole(L, FLOW_DEFAULT_BUDGET);
    lua_setfield(L, -2, "default_budget");
#if LUA_VERSION_NUM == 501
    /* Not from the global of that name, which a game may have hidden, or forbidden to read. */
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    lua_getfield(L, -1, "jit");
    lua_setfield(L, -3, "jit");
    lua_pop(L, 1);
#endif
}

/* The __index of the table of parts: runs a file of lua/ when it is first asked for, and gives it
 * that table. */
static int load_part(lua_State *L) {
    const char *name = luaL_checkstring(L, 2);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(parts[i].name, name) != 0) continue;
        const char *source = (const char *)parts[i].source;
        if (luaL_loadbuffer(L, source, strlen(source), lua_pushfstring(L, "=flow.%s", name)))
            return lua_error(L);
        lua_pushvalue(L, 1);
        lua_call(L, 1, 1);
        if (lua_isnil(L, -1)) lua_pushboolean(L, true);
        lua_pushvalue(L, -1);
        lua_setfield(L, 1, name);
        return 1;
    }
    return 0;
}

#if LUA_VERSION_NUM == 501
/* Earlier ones ship LuaJIT 2.0. */
static void check_love(lua_State *L) {
    static const char check[] = "local love = (...).love\n"
                                "if type(love) ~= 'table' or not love.getVersion then return end\n"
                                "local major, minor = love.getVersion()\n"
                                "if major > 11 or major == 11 and minor >= 4 then return end\n"
                                "error(('Flow needs L\303\226VE 11.4 or later, and this is "
                                "%d.%d'):format(major, minor), 0)";
    if (luaL_loadstring(L, check)) lua_error(L);
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    lua_call(L, 1, 0);
}
#endif

int luaopen_flow(lua_State *L) {
#if LUA_VERSION_NUM == 504
    /* Another Lua may have all the functions that the module calls, and mean other things by them.
     */
    int version = (int)lua_version(L);
    if (version != LUA_VERSION_NUM)
        return luaL_error(
            L, "this build of the module flow is for Lua 5.4, and cannot run on Lua %d.%d",
            version / 100, version % 100);
    luaL_checkversion(L);
#else
    check_love(L);
#endif
    flow_stay_loaded();
    lua_newtable(L);
    push_native(L);
    lua_setfield(L, -2, "native");
    lua_newtable(L);
    lua_pushcfunction(L, load_part);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    lua_getfield(L, -1, "module");
    return 1;
}
