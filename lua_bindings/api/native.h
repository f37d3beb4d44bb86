/* A scene's methods for its executors and its native code. */
#ifndef FLOW_LUA_API_NATIVE_H
#define FLOW_LUA_API_NATIVE_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_native_methods[];

#endif
