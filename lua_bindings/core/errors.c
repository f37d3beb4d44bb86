#include "core/errors.h"

#include <stdarg.h>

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
