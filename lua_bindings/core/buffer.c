#include "core/buffer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_METATABLE "flow.buffer"

static void empty(buffer *written) {
    free(written->bytes);
    *written = (buffer){0};
}

static int collect(lua_State *L) {
    empty(luaL_checkudata(L, 1, BUFFER_METATABLE));
    return 0;
}

buffer *flow_binding_push_buffer(lua_State *L) {
    buffer *made = flow_binding_push_memory(L, sizeof *made);
    luaL_newmetatable(L, BUFFER_METATABLE);
    lua_pushcfunction(L, collect);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    return made;
}

bool flow_binding_write(void *user, const void *bytes, size_t size) {
    buffer *written = user;
    if (written->failed || !size) return !written->failed;
    if (size > written->capacity - written->size) {
        size_t capacity = 2 * written->capacity + size;
        char *grown = realloc(written->bytes, capacity);
        written->failed = !grown;
        if (!grown) return false;
        written->bytes = grown;
        written->capacity = capacity;
    }
    memcpy(written->bytes + written->size, bytes, size);
    written->size += size;
    return true;
}

void flow_binding_write_text(void *user, const char *text) {
    flow_binding_write(user, text, strlen(text) + 1);
}

void flow_binding_push_bytes(lua_State *L, buffer *written) {
    if (written->failed) flow_binding_raise(L, "out of memory");
    /* LuaJIT collects a little for each allocation, however large, and would fall behind saves. */
    int kilobytes = written->size >> 10 < INT_MAX ? (int)(written->size >> 10) : INT_MAX;
    if (LUA_VERSION_NUM == 501 && kilobytes && lua_gc(L, LUA_GCISRUNNING, 0))
        lua_gc(L, LUA_GCSTEP, kilobytes);
    lua_pushlstring(L, written->size ? written->bytes : "", written->size);
    empty(written);
}

void flow_binding_push_texts(lua_State *L, buffer *written) {
    if (written->failed) flow_binding_raise(L, "out of memory");
    lua_newtable(L);
    int count = 0;
    for (size_t at = 0; at < written->size; at += strlen(written->bytes + at) + 1) {
        lua_pushstring(L, written->bytes + at);
        lua_rawseti(L, -2, ++count);
    }
    empty(written);
}

int flow_binding_push_dropped(lua_State *L, const binding *scene, flow_status status,
                              buffer *dropped) {
    if (status == FLOW_ERROR_PHASE) flow_binding_raise_failure(L, scene);
    if (status != FLOW_OK) {
        lua_pushnil(L);
        lua_pushstring(L, flow_scene_error(scene->scene)->message);
        return 2;
    }
    flow_binding_push_texts(L, dropped);
    return 1;
}
