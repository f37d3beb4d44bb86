/* A scene's methods for the time profile. */
#ifndef FLOW_LUA_API_TIMING_H
#define FLOW_LUA_API_TIMING_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_timing_methods[];

#endif
