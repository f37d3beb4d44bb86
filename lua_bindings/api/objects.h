#ifndef FLOW_LUA_API_OBJECTS_H
#define FLOW_LUA_API_OBJECTS_H

#include "core/binding.h"

/* Adds functions to the table on top. */
void flow_binding_open_objects(lua_State *L);
extern const luaL_Reg flow_binding_object_privates[];

#endif
