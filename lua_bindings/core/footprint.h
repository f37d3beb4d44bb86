/* Lua's collector sees a scene or a graph as a few small objects, whatever libflow holds for it. So
 * libflow's memory is counted here, and a collection is started when the count has grown. */
#ifndef FLOW_LUA_CORE_FOOTPRINT_H
#define FLOW_LUA_CORE_FOOTPRINT_H

#include "core/binding.h"

/* Call before making a scene or a graph: it may collect those that were dropped. Pushes a value
 * that keeps the result good until libflow has allocated with it. */
flow_allocator flow_binding_push_allocator(lua_State *L);

#endif
