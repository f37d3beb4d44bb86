/* A scene's methods for effects. */
#ifndef FLOW_LUA_API_EFFECTS_H
#define FLOW_LUA_API_EFFECTS_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_effect_methods[];

#endif
