/* The Lua module `flow_attach`. It only connects: the module `flow` has the debugger, and takes the
 * link as a userdata, whose `close` it clears. */
#include "connect.h"
#include "core/loadable.h"

#include <lauxlib.h>
#include <lua.h>

static int collect(lua_State *L) {
    flow_debug_link *link = lua_touserdata(L, 1);
    if (link->close) link->close(link->user);
    link->close = NULL;
    return 0;
}

/* Takes a scene, and perhaps an address and a name. Returns true, or nil and a message. */
static int attach(lua_State *L) {
    const char *address = luaL_optstring(L, 2, NULL);
    luaL_optstring(L, 3, NULL);
    lua_settop(L, 3);
    if (lua_istable(L, 1)) lua_getfield(L, 1, "_attach");
    luaL_argcheck(L, lua_isfunction(L, 4), 1, "a scene is needed");
    lua_pushvalue(L, 1);
    flow_debug_link *link = lua_newuserdata(L, sizeof *link);
    *link = (flow_debug_link){.close = NULL};
    luaL_newmetatable(L, "flow.link");
    lua_pushcfunction(L, collect);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    flow_error error;
    if (flow_connect(address, link, &error) != FLOW_OK) {
        lua_pushnil(L);
        lua_pushstring(L, error.message);
        return 2;
    }
    lua_pushvalue(L, 3);
    lua_call(L, 3, 0);
    lua_pushboolean(L, true);
    return 1;
}

FLOW_LOADABLE int luaopen_flow_attach(lua_State *L);

int luaopen_flow_attach(lua_State *L) {
    flow_stay_loaded();
    lua_pushcfunction(L, attach);
    return 1;
}
