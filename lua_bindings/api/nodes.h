/* A scene's methods for the game's nodes. */
#ifndef FLOW_LUA_API_NODES_H
#define FLOW_LUA_API_NODES_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_node_methods[];

#endif
