/* scene:describe(). */
#ifndef FLOW_LUA_API_DESCRIBE_H
#define FLOW_LUA_API_DESCRIBE_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_describe_methods[];

#endif
