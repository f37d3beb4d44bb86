#ifndef FLOW_LUA_API_SAVES_H
#define FLOW_LUA_API_SAVES_H

#include "core/binding.h"

extern const luaL_Reg flow_binding_save_privates[];

/* From now on a C host's own saves and restores of the scene take in the binding's part. */
void flow_binding_share_saves(binding *scene);

#endif
