/* Objects and vectors, where C is handed one in place of a handle or of three numbers. These are
 * cold paths, which are tried once a value has turned out to be no number. See lua/objects.lua. */
#ifndef FLOW_LUA_CORE_OBJECTS_H
#define FLOW_LUA_CORE_OBJECTS_H

#include "core/binding.h"

/* An object of a scene that does not use the FFI. Item 1 of its metatable is its class. */
typedef struct object {
    const char *mark; /* flow_binding_object_mark */
    const binding *owner;
    flow_entity entity;
    struct layout *layout; /* see api/objects.c */
} object;

extern const char flow_binding_object_mark[];

/* NULL if the value at `index` is no such object. */
BINDING_INLINE const object *classic_object_at(lua_State *L, int index) {
    const object *found = lua_touserdata(L, index);
    return found && lua_rawlen(L, index) == sizeof *found && found->mark == flow_binding_object_mark
               ? found
               : NULL;
}

/* The binding of the object at `index`, or NULL if it is none. This neither allocates nor raises.
 */
const binding *flow_binding_object_at(lua_State *L, int index, flow_entity *entity);

/* Whether the value at `index` is a flow.vec3 or { x, y, z }; for a quat, a flow.quat or
 * { x, y, z, w }. */
bool flow_binding_vector_at(lua_State *L, int index, flow_type type, flow_value *words);

/* Puts its numbers in place of each vec3 and quat among the values from `first` on. */
BINDING_COLD void flow_binding_spread_vectors(lua_State *L, int first, const shape *values);

#endif
