#include "api/timing.h"

#include "core/buffer.h"
#include "core/callbacks.h"

static int scene_time_profile(lua_State *L) {
    const binding *scene = binding_method(L, "time_profile", 1);
    binding_check(L, scene, flow_set_time_profile(scene->scene, check_boolean(L, 2)));
    return 0;
}

static void write_part(void *user, const flow_part_time *part) {
    flow_binding_write(user, part, sizeof *part);
}

/* The text is the scene's, which a finalizer may close whenever Lua allocates. */
static void set_text(lua_State *L, const binding *scene, const char *key, const char *text) {
    luaL_Buffer copy;
    luaL_buffinit(L, &copy);
    for (; binding_open(L, scene) && *text; text++) luaL_addchar(&copy, *text);
    luaL_pushresult(&copy);
    lua_setfield(L, -2, key);
}

static void push_part(lua_State *L, const binding *scene, const flow_part_time *part) {
    lua_createtable(L, 0, 7);
    set_text(L, scene, "kind", flow_part_kind_text(part->kind));
    set_text(L, scene, "behaviour", part->behaviour);
    set_text(L, scene, "name", part->name);
    set_text(L, scene, "subject", part->subject);
    lua_pushinteger(L, (lua_Integer)part->calls);
    lua_setfield(L, -2, "calls");
    lua_pushinteger(L, (lua_Integer)part->members);
    lua_setfield(L, -2, "members");
    lua_pushnumber(L, part->seconds);
    lua_setfield(L, -2, "seconds");
}

static int scene_read_time_profile(lua_State *L) {
    binding_limit(L, "read_time_profile", 0);
    buffer *parts = flow_binding_push_buffer(L);
    const binding *scene = binding_self(L);
    binding_check(L, scene, flow_read_time_profile(scene->scene, write_part, parts));
    if (parts->failed) flow_binding_push_bytes(L, parts); /* which raises */
    lua_newtable(L);
    for (size_t i = 0; i < parts->size / sizeof(flow_part_time); i++) {
        push_part(L, scene, (const flow_part_time *)(const void *)parts->bytes + i);
        lua_rawseti(L, -2, (int)i + 1);
    }
    return 1;
}

static int scene_chrome_trace(lua_State *L) {
    binding_limit(L, "chrome_trace", 0);
    buffer *text = flow_binding_push_buffer(L);
    const binding *scene = binding_self(L);
    flow_status status = flow_write_chrome_trace(scene->scene, flow_binding_write, text);
    if (!text->failed) binding_check(L, scene, status);
    flow_binding_push_bytes(L, text);
    return 1;
}

const luaL_Reg flow_binding_timing_methods[] = {
    {"time_profile", scene_time_profile},
    {"read_time_profile", scene_read_time_profile},
    {"chrome_trace", scene_chrome_trace},
    {NULL, NULL},
};
