/* Warnings from the methods that run nothing, which would otherwise wait for one that does. */
#ifndef FLOW_LUA_CORE_WARNINGS_H
#define FLOW_LUA_CORE_WARNINGS_H

#include "core/callbacks.h"

/* Leaves the stack as it was. Raises what the log's hook raises. */
BINDING_INLINE void binding_log_warnings(lua_State *L, binding *scene) {
    if (!flow_has_warnings(scene->scene)) return;
    int top = lua_gettop(L);
    entry call;
    lua_rawgeti(L, ANCHORS, ANCHOR_SCENE);
    begin_running(L, scene, &call, top + 1);
    flow_log_warnings(scene->scene);
    end_running(scene, &call, FLOW_OK);
    lua_settop(L, top);
}

#endif
