#include "core/anchors.h"

#include <string.h>

int flow_binding_anchor(lua_State *L, binding *scene) {
    int slot = ++scene->anchor_count;
    lua_rawseti(L, ANCHORS, slot);
    return slot;
}

void *flow_binding_push_memory(lua_State *L, size_t size) {
    return memset(new_userdata(L, size), 0, size);
}

void *flow_binding_allocate(lua_State *L, binding *scene, size_t size) {
    luaL_checkstack(L, 1, NULL);
    void *memory = flow_binding_push_memory(L, size);
    flow_binding_anchor(L, scene);
    return memory;
}

void *flow_binding_scratch(lua_State *L, size_t size) {
    lua_rawgeti(L, ANCHORS, ANCHOR_SCRATCH);
    if (!lua_isuserdata(L, -1) || lua_rawlen(L, -1) < size) {
        lua_pop(L, 1);
        new_userdata(L, size + size / 2);
        lua_pushvalue(L, -1);
        lua_rawseti(L, ANCHORS, ANCHOR_SCRATCH);
    }
    void *memory = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return memory;
}

void flow_binding_push_closure(lua_State *L, lua_CFunction function, void *data) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, ANCHORS);
    lua_pushlightuserdata(L, data);
    lua_pushcclosure(L, function, 3);
}
