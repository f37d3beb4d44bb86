/* What the Lua files of this folder get from C. */
#ifndef FLOW_LUA_FFI_ENTRY_POINTS_H
#define FLOW_LUA_FFI_ENTRY_POINTS_H

#include "core/binding.h"

/* Private functions of each scene. */
extern const luaL_Reg flow_binding_direct_privates[];

/* Adds the addresses of the FFI's entry points to the table on top. */
void flow_binding_open_direct(lua_State *L);

#endif
