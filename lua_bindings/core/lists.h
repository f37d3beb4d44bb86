/* Lists and text between Lua and a scene. Both ways make a copy: a table, or a string. */
#ifndef FLOW_LUA_CORE_LISTS_H
#define FLOW_LUA_CORE_LISTS_H

#include "core/binding.h"

void flow_binding_push_counted(lua_State *L, binding *scene, flow_type type, flow_value value);

/* Reads the string or table at `index` as one word of a shape, or raises what is wrong with an
 * item. The value is borrowed: see flow/lists.h. */
void flow_binding_read_counted(lua_State *L, binding *scene, int index, const shape *values,
                               int word, flow_value *value);

#endif
