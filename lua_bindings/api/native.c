#include "api/native.h"

#include "core/buffer.h"
#include "core/callbacks.h"

#include <string.h>

static int scene_executor(lua_State *L) {
    static const char *const names[] = {[FLOW_STEPPED] = "stepped",
                                        [FLOW_BATCHED] = "batched",
                                        [FLOW_NATIVE] = "native",
                                        [FLOW_MACHINE_CODE] = "machine code"};
    binding *scene = binding_method(L, "executor", 2);
    flow_prefab prefab = check_symbol(L, scene, 2, ROLE_PREFAB)->prefab;
    flow_name behaviour = check_symbol(L, scene, 3, ROLE_NAME)->name;
    lua_pushstring(L, names[flow_scene_executor(binding_open(L, scene), prefab, behaviour)]);
    return 1;
}

static int scene_emit_c(lua_State *L) {
    binding_limit(L, "emit_c", 1);
    lua_settop(L, 2);
    if (!lua_isnil(L, 2) && lua_type(L, 2) != LUA_TSTRING)
        flow_binding_raise_argument(L, 2, "a symbol, as a string,");
    buffer *text = flow_binding_push_buffer(L);
    const binding *scene = binding_self(L);
    flow_status status =
        flow_scene_emit_c(scene->scene, lua_tostring(L, 2), flow_binding_write, text);
    if (!text->failed) binding_check(L, scene, status);
    flow_binding_push_bytes(L, text);
    return 1;
}

/* Code that cannot be had is a result; only a call at the wrong time is misuse. */
static int push_outcome(lua_State *L, const binding *scene, flow_status status) {
    if (status == FLOW_ERROR_PHASE) flow_binding_raise_failure(L, scene);
    if (status == FLOW_OK) {
        lua_pushboolean(L, true);
        return 1;
    }
    lua_pushnil(L);
    lua_pushstring(L, flow_scene_error(scene->scene)->message);
    return 2;
}

static int scene_build_native(lua_State *L) {
    binding *scene = binding_method(L, "build_native", 1);
    const char *compiler = NULL, *cache = NULL;
    lua_settop(L, 2);
    if (!lua_isnil(L, 2) && !lua_istable(L, 2))
        flow_binding_raise_argument(L, 2, "a table of options");
    for (lua_pushnil(L); lua_istable(L, 2) && lua_next(L, 2); lua_pop(L, 1)) {
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
        const char **option = !strcmp(key, "compiler") ? &compiler
                              : !strcmp(key, "cache")  ? &cache
                                                       : NULL;
        if (!option || lua_type(L, -1) != LUA_TSTRING)
            flow_binding_raise(L, "build_native takes the options \"compiler\" and \"cache\", "
                                  "which are strings");
        else
            *option = lua_tostring(L, -1);
    }
    return push_outcome(L, scene, flow_scene_build_native(binding_open(L, scene), compiler, cache));
}

static int scene_check_native(lua_State *L) {
    binding *scene = binding_method(L, "check_native", 0);
    return push_outcome(L, scene, flow_scene_check_native(binding_open(L, scene)));
}

const luaL_Reg flow_binding_native_methods[] = {{"executor", scene_executor},
                                                {"emit_c", scene_emit_c},
                                                {"build_native", scene_build_native},
                                                {"check_native", scene_check_native},
                                                {NULL, NULL}};
