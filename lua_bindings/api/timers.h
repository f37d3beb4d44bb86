#ifndef FLOW_LUA_API_TIMERS_H
#define FLOW_LUA_API_TIMERS_H

#include "core/binding.h"

/* The event of the timers in lua/waiting.lua. `describe` leaves out all that start as it does. */
#define HIDDEN_EVENT_PREFIX "lua:"
#define WAKE_EVENT HIDDEN_EVENT_PREFIX

extern const luaL_Reg flow_binding_timer_methods[], flow_binding_timer_privates[];

#endif
