/* Making and closing a scene, and what all of its methods share. */
#include "core/callbacks.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define BINDING_METATABLE "flow.binding"

int flow_binding_relay(lua_State *L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

static bool is_relayed(lua_State *L) {
    lua_Debug caller;
    if (!lua_getstack(L, 1, &caller) || !lua_getinfo(L, "f", &caller)) return false;
    bool relayed = lua_tocfunction(L, -1) == flow_binding_relay;
    lua_pop(L, 1);
    return relayed;
}

void flow_binding_raise(lua_State *L, const char *format, ...) {
    luaL_checkstack(L, 3, NULL);
    luaL_where(L, is_relayed(L) ? 2 : 1);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void flow_binding_raise_failure(lua_State *L, const binding *scene) {
    flow_error error = *flow_scene_error(scene->scene);
    flow_binding_raise(L, "%s", error.message);
}

void flow_binding_raise_unusable(lua_State *L, const binding *scene) {
    if (!scene->scene) flow_binding_raise(L, "the scene is closed");
    flow_binding_raise(
        L, "a method needs its own scene first: call it with a colon, as in scene:time()");
}

void flow_binding_check_surplus(lua_State *L, const char *method, int most) {
    for (int i = lua_gettop(L); i > 1 + most; i--)
        if (!lua_isnil(L, i))
            flow_binding_raise(L, "too many arguments: %s takes at most %d", method, most);
}

int flow_binding_anchor(lua_State *L, binding *scene) {
    int slot = ++scene->anchor_count;
    lua_rawseti(L, ANCHORS, slot);
    return slot;
}

void *flow_binding_push_memory(lua_State *L, size_t size) {
    return memset(new_userdata(L, size), 0, size);
}

void *flow_binding_allocate(lua_State *L, binding *scene, size_t size) {
    luaL_checkstack(L, 1, NULL);
    void *memory = flow_binding_push_memory(L, size);
    flow_binding_anchor(L, scene);
    return memory;
}

void *flow_binding_scratch(lua_State *L, size_t size) {
    lua_rawgeti(L, ANCHORS, ANCHOR_SCRATCH);
    if (!lua_isuserdata(L, -1) || lua_rawlen(L, -1) < size) {
        lua_pop(L, 1);
        new_userdata(L, size + size / 2);
        lua_pushvalue(L, -1);
        lua_rawseti(L, ANCHORS, ANCHOR_SCRATCH);
    }
    void *memory = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return memory;
}

void flow_binding_push_closure(lua_State *L, lua_CFunction function, void *data) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, ANCHORS);
    lua_pushlightuserdata(L, data);
    lua_pushcclosure(L, function, 3);
}

void flow_binding_expect_callbacks(binding *scene) {
    if (!scene->has_callbacks) scene->no_lua_callbacks--;
    scene->has_callbacks = true;
}

binding *flow_binding_at(lua_State *L, int index) {
    if (!lua_istable(L, index)) return NULL;
    lua_getfield(L, index, "_binding");
    binding *scene = luaL_testudata(L, -1, BINDING_METATABLE);
    lua_pop(L, 1);
    return scene;
}

/* A busy scene is finalized only when the state is closed from a callback, as os.exit may do. */
static int collect(lua_State *L) {
    binding *scene = luaL_checkudata(L, 1, BINDING_METATABLE);
    if (scene->scene && flow_scene_busy(scene->scene)) return 0;
    flow_scene_free(scene->scene);
    scene->scene = NULL;
    return 0;
}

static int scene_close(lua_State *L) {
    if (!((binding *)lua_touserdata(L, lua_upvalueindex(1)))->scene) return 0;
    binding *scene = binding_method(L, "close", 0);
    if (flow_scene_busy(scene->scene))
        flow_binding_raise(L, "a scene cannot be closed from one of its own callbacks");
    flow_scene_free(scene->scene);
    scene->scene = NULL;
    return 0;
}

static int scene_busy(lua_State *L) {
    lua_pushboolean(L, flow_scene_busy(binding_self(L)->scene));
    return 1;
}

static int scene_update(lua_State *L) {
    binding *scene = binding_self(L);
    double dt = check_number(L, 2, "a number of seconds");
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, flow_update(scene->scene, dt));
    return 0;
}

static int scene_time(lua_State *L) {
    lua_pushnumber(L, flow_time(binding_self(L)->scene));
    return 1;
}

static int scene_checksum(lua_State *L) {
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64,
             flow_checksum(binding_method(L, "checksum", 0)->scene));
    lua_pushstring(L, text);
    return 1;
}

/* Takes the scene. flow_lua_run() has left the host's function in `host`. */
static int run_for_host(lua_State *L) {
    binding *scene = binding_of(L);
    const host_body *body = scene->host;
    scene->host = NULL;
    if (!body) flow_binding_raise(L, "only flow_lua_run() may call this");
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, body->run(scene->scene, body->user));
    return 0;
}

/* Takes the functions of rows.lua and ffi/install.lua that C calls. */
static int connect(lua_State *L) {
    lua_settop(L, 3);
    lua_rawseti(L, ANCHORS, ANCHOR_TICK_LOOP);
    lua_rawseti(L, ANCHORS, ANCHOR_CLOSE_ROWS);
    lua_rawseti(L, ANCHORS, ANCHOR_OPEN_ROWS);
    return 0;
}

static const luaL_Reg scene_methods[] = {
    {"close", scene_close}, {"busy", scene_busy},         {"update", scene_update},
    {"time", scene_time},   {"checksum", scene_checksum}, {"_run", run_for_host},
    {NULL, NULL},
};

static const luaL_Reg scene_privates[] = {{"connect", connect}, {NULL, NULL}};

/* flow_binding_new_scene()'s frame. */
enum { AT_OPTIONS = 1, AT_BINDING, AT_ANCHORS };

static void push_functions(lua_State *L, const luaL_Reg *const *lists) {
    lua_newtable(L);
    for (; *lists; lists++) {
        lua_pushvalue(L, AT_BINDING);
        lua_pushvalue(L, AT_ANCHORS);
        luaL_setfuncs(L, *lists, 2);
    }
}

static void push_anchors(lua_State *L, binding *scene) {
    lua_createtable(L, 4 * ANCHOR_FIXED, 0);
    scene->anchor_count = ANCHOR_FIXED;
    lua_pushcfunction(L, flow_binding_traceback);
    lua_rawseti(L, AT_ANCHORS, ANCHOR_TRACEBACK);
    lua_pushvalue(L, AT_BINDING);
    lua_pushvalue(L, AT_ANCHORS);
    lua_pushcclosure(L, flow_binding_run_job, 2);
    lua_rawseti(L, AT_ANCHORS, ANCHOR_PROTECTED);
    const int tables[] = {ANCHOR_SYMBOLS, ANCHOR_LISTENERS, ANCHOR_BEHAVIOURS};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        lua_newtable(L);
        lua_rawseti(L, AT_ANCHORS, tables[i]);
    }
    flow_binding_start_symbols(L, scene, AT_ANCHORS);
}

/* Takes checked options. Returns the scene's table and its private functions. */
int flow_binding_new_scene(lua_State *L) {
    lua_settop(L, AT_OPTIONS);
    flow_lua_options host = flow_binding_options(L);
    flow_scene_def def = {.allocator = host.allocator,
                          .seed = (uint32_t)flow_binding_number_field(L, "seed"),
                          .budget = (uint64_t)flow_binding_number_field(L, "budget"),
                          .plan = (flow_plan)flow_binding_number_field(L, "plan"),
                          .threads = (uint32_t)flow_binding_number_field(L, "threads")};
    binding *scene = flow_binding_push_memory(L, sizeof *scene);
    scene->no_lua_callbacks = 1;
    scene->leaf_callbacks = host.leaf_functions;
    luaL_newmetatable(L, BINDING_METATABLE);
    lua_pushcfunction(L, collect);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, AT_BINDING);
    push_anchors(L, scene);

    push_functions(L, (const luaL_Reg *const[]){
                          scene_methods, flow_binding_entity_methods, flow_binding_property_methods,
                          flow_binding_event_methods, flow_binding_function_methods,
                          flow_binding_node_methods, flow_binding_army_methods,
                          flow_binding_live_methods, flow_binding_manager_methods,
                          flow_binding_describe_methods, NULL});
    scene->self = lua_topointer(L, -1);
    lua_pushvalue(L, AT_BINDING);
    lua_setfield(L, -2, "_binding");
    lua_pushvalue(L, -1);
    lua_rawseti(L, AT_ANCHORS, ANCHOR_SCENE);
    push_functions(L,
                   (const luaL_Reg *const[]){scene_privates, flow_binding_declaration_privates,
                                             flow_binding_rows_privates, flow_binding_live_privates,
                                             flow_binding_direct_privates, NULL});
    lua_pushvalue(L, AT_ANCHORS);
    lua_setfield(L, -2, "anchors");

    scene->scene = flow_scene_new(&def);
    if (!scene->scene) flow_binding_raise(L, "out of memory");
    flow_set_log(scene->scene, flow_binding_log, scene);
    return 2;
}
