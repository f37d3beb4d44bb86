/* A scene's methods for saves, reloading, the log, tracing and profiles. */
#ifndef FLOW_LUA_API_LIVE_H
#define FLOW_LUA_API_LIVE_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_live_methods[];
extern const luaL_Reg flow_binding_live_privates[];

/* The flow_log_fn of every scene. */
void flow_binding_log(flow_scene *unused, flow_entity self, const char *text, void *user);

#endif
