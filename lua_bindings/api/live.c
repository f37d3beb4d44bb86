/* Reloading, the log, tracing and profiles. */
#include "api/live.h"

#include "api/declarations.h"
#include "api/graph.h"
#include "core/buffer.h"
#include "core/callbacks.h"

#include <stdio.h>

static void follow_tables(lua_State *L, binding *scene, bool retyped) {
    if (retyped) flow_binding_forget_change_shapes(L, scene);
    flow_binding_refresh_properties(L, scene);
    flow_binding_refresh_events(L, scene);
    binding_check(L, scene, flow_tickets_refresh(scene->tickets));
}

static flow_status reload_lists(lua_State *L, const binding *scene, buffer *dropped) {
    const flow_behaviour_def *defs[2];
    for (int i = 0; i < 2; i++) {
        lua_pushvalue(L, 2 + i);
        defs[i] = flow_binding_find_behaviour(L);
        lua_pop(L, 1);
    }
    return flow_reload_def(binding_open(L, scene), defs[0], defs[1], flow_binding_write_text,
                           dropped);
}

/* Takes the scene, and two graphs or the lists of two Lua behaviours. */
static int scene_reload(lua_State *L) {
    lua_settop(L, 3);
    buffer *dropped = flow_binding_push_buffer(L);
    binding *scene = binding_self(L);
    flow_status status =
        lua_istable(L, 2) && lua_istable(L, 3)
            ? reload_lists(L, scene, dropped)
            : flow_reload(scene->scene, flow_binding_check_graph(L, 2),
                          flow_binding_check_graph(L, 3), flow_binding_write_text, dropped);
    if (status == FLOW_OK) follow_tables(L, scene, lua_istable(L, 2));
    return flow_binding_push_dropped(L, scene, status, dropped);
}

/* Takes a property's name. Returns why it cannot become an int, or nothing once it has. */
static int narrow(lua_State *L) {
    binding *scene = binding_of(L);
    flow_property property = flow_find_property(scene->scene, luaL_checkstring(L, 1));
    if (!property) {
        lua_pushliteral(L, "it is declared so");
        return 1;
    }
    if (flow_narrow_property(scene->scene, property) != FLOW_OK) {
        lua_pushstring(L, flow_scene_error(scene->scene)->message);
        return 1;
    }
    follow_tables(L, scene, true);
    return 0;
}

/* ---- Hooks ---------------------------------------------------------------------------------- */

/* A hook cannot fail, so its error waits for the call that RUNS to end. */
static void run_hook(binding *scene, binding_job *job, void *data) {
    bool *failed = scene->entry ? &scene->entry->hook_failed : &scene->resumable.hook_failed;
    if ((scene->entry || on_fiber(scene)) && flow_binding_protect(scene, job, data, 0) != FLOW_OK)
        *failed = true;
}

typedef struct log_line {
    flow_entity self;
    const char *text;
} log_line;

static void write_line(lua_State *L, binding *scene, void *data) {
    const log_line *line = data;
    lua_rawgeti(L, ANCHORS, scene->log->slot);
    push_entity(L, line->self);
    lua_pushstring(L, line->text);
    lua_call(L, 2, 0);
}

void flow_binding_log(flow_scene *unused, flow_entity self, const char *text, void *user) {
    (void)unused;
    binding *scene = user;
    if (scene->log)
        run_hook(scene, write_line, &(log_line){self, text});
    else
        fprintf(stderr, "%s\n", text);
}

static int scene_on_log(lua_State *L) {
    binding *scene = binding_method(L, "on_log", 1);
    scene->silent = !flow_binding_set_callback(L, scene, 2, &scene->log, NULL);
    flow_set_log(binding_open(L, scene), scene->silent ? NULL : flow_binding_log, scene);
    return 0;
}

static int scene_log(lua_State *L) {
    binding *scene = binding_method(L, "log", 2);
    flow_entity self = check_entity(L, 2);
    if (lua_type(L, 3) != LUA_TSTRING) flow_binding_raise_argument(L, 3, "a string");
    if (scene->silent) return 0;
    if (scene->log)
        write_line(L, scene, &(log_line){self, lua_tostring(L, 3)});
    else
        flow_binding_log(scene->scene, self, lua_tostring(L, 3), scene);
    return 0;
}

static void report_trace(lua_State *L, binding *scene, void *data) {
    const flow_trace *trace = data;
    const char *const texts[][2] = {{"behaviour", trace->behaviour}, {"node", trace->node},
                                    {"type", trace->type},           {"event", trace->event},
                                    {"subject", trace->subject},     {"file", trace->file}};
    lua_rawgeti(L, ANCHORS, scene->trace->slot);
    lua_createtable(L, 0, 9);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        lua_pushstring(L, texts[i][1]);
        lua_setfield(L, -2, texts[i][0]);
    }
    push_entity(L, trace->self);
    lua_setfield(L, -2, "self");
    push_whole(L, trace->line);
    lua_setfield(L, -2, "line");
    lua_newtable(L);
    flow_binding_set_fields(L, scene, trace->pins, trace->values);
    lua_setfield(L, -2, "values");
    lua_call(L, 1, 0);
}

static void hear_trace(flow_scene *unused, const flow_trace *trace, void *user) {
    (void)unused;
    run_hook(user, report_trace, (void *)trace);
}

static int scene_trace(lua_State *L) {
    binding *scene = binding_method(L, "trace", 1);
    if (flow_scene_busy(scene->scene))
        flow_binding_raise(L, "the trace cannot be switched from one of the scene's callbacks");
    flow_trace_fn hook =
        flow_binding_set_callback(L, scene, 2, &scene->trace, NULL) ? hear_trace : NULL;
    binding_check(L, scene, flow_set_trace(binding_open(L, scene), hook, scene));
    return 0;
}

/* ---- Profiles ------------------------------------------------------------------------------- */

static int scene_profile(lua_State *L) {
    const binding *scene = binding_method(L, "profile", 1);
    binding_check(L, scene, flow_set_profile(scene->scene, check_boolean(L, 2)));
    return 0;
}

static void write_count(void *user, const char *behaviour, const char *node, uint64_t count) {
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)count);
    flow_binding_write_text(user, behaviour);
    flow_binding_write_text(user, node);
    flow_binding_write_text(user, digits);
}

/* Returns a flat list of texts: a behaviour, a node and a count for each. */
static int list_profile(lua_State *L) {
    buffer *counts = flow_binding_push_buffer(L);
    const binding *scene = binding_of(L);
    binding_check(L, scene, flow_read_profile(scene->scene, write_count, counts));
    flow_binding_push_texts(L, counts);
    return 1;
}

const luaL_Reg flow_binding_live_methods[] = {
    {"on_log", scene_on_log}, {"log", scene_log}, {NULL, NULL}};

const luaL_Reg flow_binding_live_privates[] = {
    {"reload", scene_reload},       {"narrow", narrow},
    {"trace", scene_trace},         {"profile", scene_profile},
    {"list_profile", list_profile}, {NULL, NULL},
};
