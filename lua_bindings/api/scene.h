/* The methods for a scene as a whole. */
#ifndef FLOW_LUA_API_SCENE_H
#define FLOW_LUA_API_SCENE_H

#include "core/binding.h"

/* Frees what libflow holds. It may be closed already. */
void flow_binding_close(binding *scene);

extern const luaL_Reg flow_binding_scene_methods[];
extern const luaL_Reg flow_binding_scene_privates[];

#endif
