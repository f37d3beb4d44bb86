/* The private functions that lua/module.lua declares things with. */
#ifndef FLOW_LUA_API_DECLARATIONS_H
#define FLOW_LUA_API_DECLARATIONS_H

#include "core/binding.h"

#define C_BEHAVIOUR_METATABLE "flow.c_behaviour"

extern const luaL_Reg flow_binding_declaration_privates[];

#endif
