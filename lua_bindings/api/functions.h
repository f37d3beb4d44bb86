/* A scene's methods for the game's functions. */
#ifndef FLOW_LUA_API_FUNCTIONS_H
#define FLOW_LUA_API_FUNCTIONS_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_function_methods[];

/* The slot of the Lua function that a call may go to without passing through libflow, or 0. */
int flow_binding_shortcut(const binding *scene, const symbol *function);

#endif
