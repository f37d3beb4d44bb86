/* Queries as Lua values. */
#ifndef FLOW_LUA_API_QUERIES_H
#define FLOW_LUA_API_QUERIES_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_query_methods[];

/* Defines a query. Pushes its table and the number of words in its value, and returns 2. */
int flow_binding_push_query(lua_State *L, binding *scene, const flow_query_def *def);

#endif
