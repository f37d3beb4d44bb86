/* Lua values and memory that a scene keeps alive for C. */
#ifndef FLOW_LUA_CORE_ANCHORS_H
#define FLOW_LUA_CORE_ANCHORS_H

#include "core/binding.h"

/* Pops a value into a new slot of the anchors, and returns the slot. */
int flow_binding_anchor(lua_State *L, binding *scene);
/* Pushes a zeroed userdata. */
void *flow_binding_push_memory(lua_State *L, size_t size);
/* Zeroed memory that lasts as long as the scene. */
void *flow_binding_allocate(lua_State *L, binding *scene, size_t size);
/* Memory that lasts until the next call of this. */
void *flow_binding_scratch(lua_State *L, size_t size);
/* Pushes a closure over the scene's two upvalues and, as the third, the anchored `data`. */
void flow_binding_push_closure(lua_State *L, lua_CFunction function, void *data);

#endif
