/* Graphs as Lua values. */
#ifndef FLOW_LUA_API_GRAPH_H
#define FLOW_LUA_API_GRAPH_H

#include "core/binding.h"

#define GRAPH_METATABLE "flow.graph"

/* Adds what graphs need to the table on top. */
void flow_binding_open_graphs(lua_State *L);
flow_graph *flow_binding_check_graph(lua_State *L, int index);

#endif
