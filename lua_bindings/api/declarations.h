/* The private functions that lua/module.lua declares things with. */
#ifndef FLOW_LUA_API_DECLARATIONS_H
#define FLOW_LUA_API_DECLARATIONS_H

#include "core/binding.h"

#define C_BEHAVIOUR_METATABLE "flow.c_behaviour"

/* The definition of the Lua behaviour whose lists are on top. */
const flow_behaviour_def *flow_binding_find_behaviour(lua_State *L);
/* Has each handler of a change find its values' types again, once a property has got another. */
void flow_binding_forget_change_shapes(lua_State *L, binding *scene);

extern const luaL_Reg flow_binding_declaration_privates[];

#endif
