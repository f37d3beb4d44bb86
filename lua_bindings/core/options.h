/* What the host has set with flow_lua_configure(). */
#ifndef FLOW_LUA_CORE_OPTIONS_H
#define FLOW_LUA_CORE_OPTIONS_H

#include "core/binding.h"

flow_lua_options flow_binding_options(lua_State *L);

#endif
