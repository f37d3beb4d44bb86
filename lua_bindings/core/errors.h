/* Raising errors, and the checks that every method of a scene starts with. */
#ifndef FLOW_LUA_CORE_ERRORS_H
#define FLOW_LUA_CORE_ERRORS_H

#include "core/binding.h"

/* Raises a message at the caller's line. The format is lua_pushfstring's. */
BINDING_RAISES void flow_binding_raise(lua_State *L, const char *format, ...);
/* These push and raise the scene's last error. */
BINDING_COLD void flow_binding_push_failure(lua_State *L, const binding *scene);
BINDING_RAISES void flow_binding_raise_failure(lua_State *L, const binding *scene);
BINDING_RAISES void flow_binding_raise_unusable(lua_State *L, const binding *scene);
/* Destroys the entity of a spawn that has failed, and keeps that failure as the scene's error. */
BINDING_COLD void flow_binding_undo_spawn(const binding *scene, flow_entity entity);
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

/* Calls its first argument with the rest. LuaJIT builds a C function into any trace that ends at
 * it, so a scene's closures are called through this one, or a trace would keep the scene alive. */
int flow_binding_relay(lua_State *L);

#endif
