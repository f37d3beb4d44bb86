#include "core/options.h"

#include "core/anchors.h"

#define OPTIONS_KEY "flow.options"

flow_lua_options flow_binding_options(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, OPTIONS_KEY);
    const flow_lua_options *options = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return options ? *options : (flow_lua_options){0};
}

void flow_lua_configure(lua_State *L, const flow_lua_options *options) {
    flow_lua_options *kept = flow_binding_push_memory(L, sizeof *kept);
    if (options) *kept = *options;
    lua_setfield(L, LUA_REGISTRYINDEX, OPTIONS_KEY);
}
