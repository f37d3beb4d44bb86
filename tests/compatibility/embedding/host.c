/* A game that embeds Lua, and uses every function of flow_lua.h. It prints "ok". */
#include <flow_lua.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "host.c:%d: %s\n", line, text);
    exit(1);
}

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    *(size_t *)user += new_size - (block ? old_size : 0);
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static const char bell_text[] =
    "{\"flow\": 1, \"events\": {\"pull\": [], \"ring\": []}, \"nodes\": {"
    "\"pull\": {\"type\": \"on\", \"event\": \"pull\", \"out\": \"ring\"},"
    "\"ring\": {\"type\": \"send\", \"event\": \"ring\"}}}";

static const char game[] = "local flow = require 'flow'\n"
                           "local scene = flow.scene()\n"
                           "scene:prefab('tower', { behaviours = { bell, clock } })\n"
                           "rings = 0\n"
                           "scene:on('ring', function()\n"
                           "  rings = rings + 1\n"
                           "  assert(rings < 3, 'the bell cracked')\n"
                           "end)\n"
                           "scene:set_name(scene:spawn('tower'), 'tower')\n"
                           "return scene, bell";

static double elapsed;

static flow_status keep_time(flow_scene *scene, const flow_rows *rows, double dt, void *user) {
    (void)scene, (void)user;
    elapsed += dt * rows->count;
    return FLOW_OK;
}

static const flow_behaviour_def clock_def = {.name = "clock",
                                             .ticks[FLOW_PHASE_TICK] = {.rows = keep_time}};

static flow_status pull(flow_scene *scene, void *tower) {
    return flow_send(scene, *(flow_entity *)tower, flow_find_event(scene, "pull"), NULL);
}

static int rings(lua_State *L) {
    lua_getglobal(L, "rings");
    int count = (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return count;
}

static lua_State *open_lua(size_t *bytes) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    flow_lua_configure(L, &(flow_lua_options){.allocator = {.resize = resize, .user = bytes},
                                              .leaf_functions = true});
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "preload");
    lua_pushcfunction(L, luaopen_flow);
    lua_setfield(L, -2, "flow");
    lua_pop(L, 2);
    return L;
}

int main(void) {
    size_t bytes = 0;
    lua_State *L = open_lua(&bytes);
    flow_graph *bell;
    CHECK(flow_graph_compile(bell_text, strlen(bell_text), "bell.flow", NULL, &bell, NULL) ==
          FLOW_OK);
    flow_lua_push_graph(L, bell);
    lua_setglobal(L, "bell");
    flow_lua_push_behaviour(L, &clock_def);
    lua_setglobal(L, "clock");
    CHECK(luaL_dostring(L, game) == 0);

    flow_scene *scene = flow_lua_to_scene(L, 1);
    CHECK(scene && bytes > 0 && flow_lua_to_graph(L, 2) == bell);
    CHECK(!flow_lua_to_scene(L, 2) && !flow_lua_to_graph(L, 1));
    flow_name name;
    CHECK(flow_intern(scene, "tower", &name) == FLOW_OK);
    flow_entity tower = flow_find_entity(scene, name);

    CHECK(flow_lua_run(L, 1, pull, &tower) == 0 && rings(L) == 1);
    flow_value records[] = {{.head = {flow_find_event(scene, "pull"), 0}}, {.entity = tower}};
    CHECK(flow_lua_update_with(L, 1, 0.5, records, 2) == 0 && rings(L) == 2 && elapsed == 0.5);
    CHECK(pull(scene, &tower) == FLOW_ERROR_CALLBACK && rings(L) == 2);
    CHECK(flow_lua_run(L, 1, pull, &tower) == LUA_ERRRUN);
    CHECK(strstr(lua_tostring(L, -1), "the bell cracked") != NULL);

    lua_close(L);
    CHECK(bytes == 0);
    puts("ok");
    return 0;
}
