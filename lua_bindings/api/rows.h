/* The private functions that lua/rows.lua calls. */
#ifndef FLOW_LUA_API_ROWS_H
#define FLOW_LUA_API_ROWS_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_rows_privates[];

#endif
