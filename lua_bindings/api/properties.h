/* A scene's methods for properties. */
#ifndef FLOW_LUA_API_PROPERTIES_H
#define FLOW_LUA_API_PROPERTIES_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_property_methods[];

#endif
