/* Ticks and managers written in Lua. */
#ifndef FLOW_LUA_API_TICKS_H
#define FLOW_LUA_API_TICKS_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_manager_methods[];

/* What libflow calls for a tick of each entity, and for a tick of whole rows. */
flow_status flow_binding_tick_each(flow_scene *unused, const flow_rows *rows, double dt,
                                   void *user);
flow_status flow_binding_tick_rows(flow_scene *unused, const flow_rows *rows, double dt,
                                   void *user);

#endif
