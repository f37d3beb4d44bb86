/* The private functions that lua/module.lua declares things with. */
#ifndef FLOW_LUA_API_DECLARATIONS_H
#define FLOW_LUA_API_DECLARATIONS_H

#include "core/binding.h"

#define C_BEHAVIOUR_METATABLE "flow.c_behaviour"

/* The definition of the Lua behaviour whose lists are on top. */
const flow_behaviour_def *flow_binding_find_behaviour(lua_State *L);

extern const luaL_Reg flow_binding_declaration_privates[];

#endif
