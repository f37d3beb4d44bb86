#include "core/errors.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

int flow_binding_relay(lua_State *L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* Whether the function at that level is the module's own: a relay, one that is written in Lua, or
 * a scene's closure that has called such a one. */
static bool is_own(lua_State *L, int level, bool *from_lua) {
    lua_Debug caller;
    if (!lua_getstack(L, level, &caller) || !lua_getinfo(L, "Sf", &caller)) return false;
    bool is_lua = strncmp(caller.source, "=flow.", 6) == 0;
    bool own = is_lua || lua_tocfunction(L, -1) == flow_binding_relay;
    if (!own && *from_lua && lua_iscfunction(L, -1) && lua_getupvalue(L, -1, 1)) {
        own = lua_type(L, -1) == LUA_TUSERDATA && lua_rawlen(L, -1) == sizeof(binding);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    *from_lua = is_lua;
    return own;
}

static int callers_level(lua_State *L) {
    int level = 1;
    for (bool from_lua = false; is_own(L, level, &from_lua);) level++;
    return level;
}

void flow_binding_raise(lua_State *L, const char *format, ...) {
    luaL_checkstack(L, 3, NULL);
    luaL_where(L, callers_level(L));
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    lua_error(L);
    abort(); /* lua_error() does not return */
}

void flow_binding_push_failure(lua_State *L, const binding *scene) {
    flow_error error = *flow_scene_error(scene->scene);
    luaL_checkstack(L, 3, NULL);
    luaL_where(L, callers_level(L));
    lua_pushstring(L, error.message);
    lua_concat(L, 2);
}

void flow_binding_raise_failure(lua_State *L, const binding *scene) {
    flow_binding_push_failure(L, scene);
    lua_error(L);
    abort(); /* lua_error() does not return */
}

void flow_binding_undo_spawn(const binding *scene, flow_entity entity) {
    flow_error *error = (flow_error *)flow_scene_error(scene->scene), first = *error;
    flow_destroy(scene->scene, entity);
    *error = first;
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
