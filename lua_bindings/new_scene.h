/* Makes a scene's table from the methods of api/ and ffi/. */
#ifndef FLOW_LUA_NEW_SCENE_H
#define FLOW_LUA_NEW_SCENE_H

#include "core/binding.h"

/* The binding behind a scene's table, or NULL. */
binding *flow_binding_at(lua_State *L, int index);
int flow_binding_new_scene(lua_State *L);

#endif
