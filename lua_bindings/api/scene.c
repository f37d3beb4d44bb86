/* Updating and closing a scene, and what it says of itself as a whole. */
#include "api/scene.h"

#include "core/callbacks.h"

#include <inttypes.h>
#include <stdio.h>

void flow_binding_close(binding *scene) {
    flow_tickets_free(scene->tickets);
    flow_scene_free(scene->scene);
    scene->tickets = NULL;
    scene->scene = NULL;
}

static int scene_close(lua_State *L) {
    if (!((binding *)lua_touserdata(L, lua_upvalueindex(1)))->scene) return 0;
    binding *scene = binding_method(L, "close", 0);
    if (flow_scene_busy(scene->scene))
        flow_binding_raise(L, "a scene cannot be closed from one of its own callbacks");
    flow_binding_close(scene);
    return 0;
}

static int scene_busy(lua_State *L) {
    lua_pushboolean(L, flow_scene_busy(binding_self(L)->scene));
    return 1;
}

/* Makes the save that a callback has asked for, also if the update has failed: see lua/saves.lua.
 */
static int end_update(lua_State *L, binding *scene, const entry *call, flow_status status) {
    scene->entry = NULL;
    bool failed = status != FLOW_OK || call->hook_failed;
    if (failed) flow_binding_push_error(call, scene, status);
    if (scene->wants_save && !flow_scene_busy(scene->scene)) {
        scene->wants_save = false;
        lua_getfield(L, 1, "_after_update");
        lua_pushvalue(L, 1);
        lua_call(L, 1, 0);
    }
    return failed ? lua_error(L) : 0;
}

static int call_after_update(lua_State *L) {
    binding_of(L)->wants_save = true;
    return 0;
}

static int scene_update(lua_State *L) {
    binding *scene = binding_self(L);
    double dt = check_number(L, 2, "a number of seconds");
    flow_binding_collect_names(L, scene);
    entry call;
    begin_running(L, scene, &call, 1);
    return end_update(L, scene, &call, flow_update(scene->scene, dt));
}

static int scene_time(lua_State *L) {
    lua_pushnumber(L, flow_time(binding_self(L)->scene));
    return 1;
}

static int scene_checksum(lua_State *L) {
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64,
             flow_checksum(binding_method(L, "checksum", 0)->scene));
    lua_pushstring(L, text);
    return 1;
}

/* Takes the scene. flow_lua_run() has left the host's function in `host`. */
static int run_for_host(lua_State *L) {
    binding *scene = binding_of(L);
    const host_body *body = scene->host;
    scene->host = NULL;
    flow_binding_collect_names(L, scene);
    if (!body) flow_binding_raise(L, "only flow_lua_run() may call this");
    entry call;
    begin_running(L, scene, &call, 1);
    return end_update(L, scene, &call, body->run(scene->scene, body->user));
}

/* Takes what rows.lua and ffi/install.lua have made for C. */
static int connect(lua_State *L) {
    lua_settop(L, 3);
    lua_rawseti(L, ANCHORS, ANCHOR_TICK_LOOP);
    lua_rawseti(L, ANCHORS, ANCHOR_COLUMN_METATABLE);
    lua_rawseti(L, ANCHORS, ANCHOR_OPEN_ROWS);
    return 0;
}

const luaL_Reg flow_binding_scene_methods[] = {
    {"close", scene_close}, {"busy", scene_busy},         {"update", scene_update},
    {"time", scene_time},   {"checksum", scene_checksum}, {"_run", run_for_host},
    {NULL, NULL},
};

const luaL_Reg flow_binding_scene_privates[] = {
    {"connect", connect}, {"call_after_update", call_after_update}, {NULL, NULL}};
