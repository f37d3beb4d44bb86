/* What differs between the C APIs of Lua 5.4 and LuaJIT. */
#ifndef FLOW_LUA_CORE_LUA_COMPAT_H
#define FLOW_LUA_CORE_LUA_COMPAT_H

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

#if LUA_VERSION_NUM != 504 && LUA_VERSION_NUM != 501
#error "the module is for Lua 5.4 and LuaJIT 2.1"
#endif

/* Both VMs hold every whole number up to this exactly. */
#define BINDING_MAX_WHOLE 9007199254740991

#if LUA_VERSION_NUM == 504

#define new_userdata(L, size) lua_newuserdatauv(L, size, 0)
#define push_whole(L, value) lua_pushinteger(L, (lua_Integer)(value))

static inline bool to_whole(lua_State *L, int index, int64_t *value) {
    int whole;
    *value = lua_tointegerx(L, index, &whole);
    return whole;
}

#else

#define new_userdata lua_newuserdata
#define push_whole(L, value) lua_pushnumber(L, (lua_Number)(int64_t)(value))
#define lua_rawlen lua_objlen
#define lua_getuservalue lua_getfenv
#define lua_setuservalue lua_setfenv
#define lua_absindex(L, index)                                                                     \
    ((index) > 0 || (index) <= LUA_REGISTRYINDEX ? (index) : lua_gettop(L) + (index) + 1)

static inline bool to_whole(lua_State *L, int index, int64_t *value) {
    int converted;
    double number = lua_tonumberx(L, index, &converted);
    if (!converted || !(number >= -BINDING_MAX_WHOLE && number <= BINDING_MAX_WHOLE)) return false;
    *value = (int64_t)number;
    return (double)*value == number;
}

#endif

#endif
