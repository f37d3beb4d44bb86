/* The debugger, for lua/debugging.lua. */
#ifndef FLOW_LUA_API_DEBUGGING_H
#define FLOW_LUA_API_DEBUGGING_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_debugging_privates[];

#endif
