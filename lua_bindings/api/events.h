/* A scene's methods for events and timers. */
#ifndef FLOW_LUA_API_EVENTS_H
#define FLOW_LUA_API_EVENTS_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_event_methods[];

#endif
