/* A scene's methods for entities. */
#ifndef FLOW_LUA_API_ENTITIES_H
#define FLOW_LUA_API_ENTITIES_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_entity_methods[];

#endif
