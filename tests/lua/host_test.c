/* The module inside a C host: flow_lua.h, and Lua running out of memory. Built for each VM. */
#include "flow_lua.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Counts what is in use, and refuses to grow anything once `allowance` has run out. */
typedef struct ledger {
    long bytes, allowance;
    bool limited;
} ledger;

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    ledger *book = user;
    if (!block) old_size = 0;
    if (new_size > old_size && book->limited && book->allowance-- <= 0) return NULL;
    book->bytes += (long)new_size - (long)old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

typedef struct host {
    lua_State *L;
    ledger lua, flow;
} host;

static void run(lua_State *L, const char *source) {
    if (luaL_dostring(L, source)) fail_msg("%s", lua_tostring(L, -1));
}

static void open_host(host *made, bool leaf_functions) {
    *made = (host){0};
    lua_State *L = made->L = lua_newstate(resize, &made->lua);
    assert_non_null(L);
    luaL_openlibs(L);
    flow_lua_configure(L, &(flow_lua_options){{resize, &made->flow}, leaf_functions});
    lua_pushcfunction(L, luaopen_flow);
    lua_call(L, 0, 1);
    lua_setglobal(L, "flow");
}

static void close_host(host *made) {
    lua_close(made->L);
    assert_int_equal(made->flow.bytes, 0);
}

static const char *const scene_source =
    "scene, heard = flow.scene(), {}\n"
    "scene:prefab('thing', { behaviours = { flow.behaviour {\n"
    "  name = 'b', events = { hit = { { name = 'n', type = 'int' } } },\n"
    "  functions = { twice = { inputs = { { name = 'n', type = 'int' } },\n"
    "                          outputs = { { name = 'n', type = 'int' } } } },\n"
    "  on = { hit = function(scene, self, n)\n"
    "    assert(n >= 0, 'negative hit')\n"
    "    heard[#heard + 1] = scene:call(self, 'twice', n)\n"
    "  end } } } })\n"
    "scene:bind('twice', function(_, n) return 2 * n end)\n"
    "thing = scene:spawn('thing')\n"
    "return scene";

/* Leaves the scene at index 1, and fills in a record that hits its entity. */
static flow_scene *make_scene(lua_State *L, flow_value *record, int amount) {
    run(L, scene_source);
    flow_scene *scene = flow_lua_to_scene(L, 1);
    record[0].head.event = flow_find_event(scene, "hit");
    record[0].head.words = 1;
    assert_int_equal(flow_list(scene, 0, 0, &record[1].entity, 1), 1);
    record[2] = (flow_value){.integer = amount};
    return scene;
}

static void records_reach_lua_handlers_and_errors_come_back(void **state) {
    (void)state;
    host made;
    flow_value record[3];
    open_host(&made, false);
    lua_State *L = made.L;
    flow_scene *scene = make_scene(L, record, 21);
    assert_int_equal(flow_lua_update_with(L, -1, 0.5, record, 3), 0);
    run(L, "assert(heard[1] == 42 and scene:time() == 0.5)");

    record[2].integer = -1;
    assert_int_equal(flow_lua_update_with(L, 1, 0.5, record, 3), LUA_ERRRUN);
    assert_non_null(strstr(lua_tostring(L, -1), "negative hit"));
    assert_non_null(strstr(lua_tostring(L, -1), "stack traceback"));
    assert_int_equal(lua_gettop(L), 2);

    assert_int_equal(flow_update_with(scene, 0.5, record, 3), FLOW_ERROR_CALLBACK);
    assert_non_null(strstr(flow_scene_error(scene)->message, "flow_lua_run"));
    assert_null(flow_lua_to_scene(L, 2));
    assert_int_equal(flow_lua_update_with(L, 2, 0, NULL, 0), LUA_ERRRUN);
    run(L, "scene:close()");
    assert_null(flow_lua_to_scene(L, 1));
    assert_int_equal(flow_lua_update_with(L, 1, 0, NULL, 0), LUA_ERRRUN);
    close_host(&made);
}

static flow_status add_one(flow_scene *scene, const flow_call *call, void *user) {
    const flow_function_info *wrapped = user;
    flow_status status = wrapped->run(scene, call, wrapped->user);
    call->outputs[0].integer++;
    return status;
}

static void c_may_wrap_a_lua_function_under_a_hot_caller(void **state) {
    (void)state;
    host made;
    flow_value record[3];
    open_host(&made, true);
    flow_scene *scene = make_scene(made.L, record, 5);
    flow_function_info wrapped = *flow_describe_function(scene, flow_find_function(scene, "twice"));
    for (int i = 0; i < 1000; i++) {
        if (i == 500) assert_int_equal(flow_bind(scene, "twice", add_one, &wrapped), FLOW_OK);
        assert_int_equal(flow_lua_update_with(made.L, 1, 0, record, 3), 0);
    }
    run(made.L, "for i = 1, 1000 do assert(heard[i] == (i <= 500 and 10 or 11)) end");
    close_host(&made);
}

static flow_status triple(flow_scene *scene, const flow_call *call, void *user) {
    (void)user;
    if (call->inputs[0].integer > 900) return flow_fail(scene, "too many");
    call->outputs[0].integer = 3 * call->inputs[0].integer;
    return FLOW_OK;
}

static flow_status count_tick(flow_scene *scene, flow_entity self, double dt, void *user) {
    (void)scene, (void)self;
    *(double *)user += dt;
    return FLOW_OK;
}

static void lua_uses_a_behaviour_a_graph_and_a_function_from_c(void **state) {
    (void)state;
    for (int leaf_functions = 0; leaf_functions < 2; leaf_functions++) {
        host made;
        open_host(&made, leaf_functions);
        lua_State *L = made.L;
        double ticked = 0;
        const flow_pins number = {&(flow_pin){"n", FLOW_INT}, 1};
        const flow_function_def function = {"triple", number, number, false};
        const flow_behaviour_def def = {.name = "in_c",
                                        .functions = &function,
                                        .function_count = 1,
                                        .ticks = {{.each = count_tick, .user = &ticked}}};
        flow_lua_push_behaviour(L, &def);
        lua_setglobal(L, "in_c");
        const char text[] = "{ \"flow\": 1, \"name\": \"empty\", \"nodes\": {} }";
        flow_graph *graph;
        flow_graph_options options = {.allocator = {resize, &made.flow}};
        assert_int_equal(flow_graph_compile(text, strlen(text), NULL, &options, &graph, NULL), 0);
        flow_lua_push_graph(L, graph);
        assert_ptr_equal(flow_lua_to_graph(L, -1), graph);
        lua_setglobal(L, "graph");
        run(L, "scene = flow.scene() return scene");
        assert_null(flow_lua_to_graph(L, 1));
        assert_int_equal(flow_bind(flow_lua_to_scene(L, 1), "triple", triple, NULL), FLOW_OK);
        run(L, "scene:prefab('thing', { behaviours = { in_c, graph } })\n"
               "scene:spawn('thing') scene:update(0.25)\n"
               "assert(graph:name() == 'empty' and #graph:warnings() == 0)\n"
               "local sum = 0\n"
               "local _, problem = pcall(scene.each, scene, 'in_c', function(e)\n"
               "  for n = 1, 1000 do sum = sum + scene:call(e, 'triple', n) end\n"
               "end)\n"
               "assert(sum == 3 * 900 * 901 / 2 and problem:find('too many'))");
        assert_true(ticked == 0.25);
        close_host(&made);
    }
}

typedef struct saved {
    char bytes[4096], dropped[256];
    size_t size;
} saved;

static bool keep_bytes(void *user, const void *bytes, size_t size) {
    saved *save = user;
    assert_true(save->size + size <= sizeof save->bytes);
    memcpy(save->bytes + save->size, bytes, size);
    save->size += size;
    return true;
}

static void keep_dropped(void *user, const char *what) {
    saved *save = user;
    size_t used = strlen(save->dropped);
    snprintf(save->dropped + used, sizeof save->dropped - used, "[%s]", what);
}

static flow_status save_scene(flow_scene *scene, void *user) {
    return flow_save_with(scene, "mine", 4, keep_bytes, user);
}

static flow_status restore_scene(flow_scene *scene, void *user) {
    saved *save = user;
    const void *data = NULL;
    size_t size = 0;
    flow_status status =
        flow_restore_with(scene, save->bytes, save->size, &data, &size, keep_dropped, save);
    assert_true(status != FLOW_OK || (size == 4 && memcmp(data, "mine", 4) == 0));
    return status;
}

static void a_save_from_c_holds_the_numbers_of_timers(void **state) {
    (void)state;
    host made;
    flow_value record[3];
    saved save = {0};
    open_host(&made, false);
    flow_scene *scene = make_scene(made.L, record, 0);
    run(made.L, "first, second = scene:after(1, thing, 'hit', 1), scene:after(1, thing, 'hit', 2)");
    assert_int_equal(flow_save(scene, keep_bytes, &save), FLOW_OK);
    run(made.L, "scene:update(1) heard = {}");
    assert_int_equal(flow_restore(scene, save.bytes, save.size, keep_dropped, &save), FLOW_OK);
    assert_string_equal(save.dropped, "");
    run(made.L, "scene:cancel(first) scene:update(1) assert(#heard == 1 and heard[1] == 4)");
    close_host(&made);
}

static void a_save_from_c_holds_lua_values_or_is_refused(void **state) {
    (void)state;
    host made;
    saved save = {0};
    open_host(&made, false);
    lua_State *L = made.L;
    run(L, "scene = flow.scene()\n"
           "scene:prefab('hero', { behaviours = { flow.script { name = 's', variables = { bag = {} "
           "} } } })\n"
           "scene:on_log(function(_, text) logged = text end)\n"
           "hero = scene:object(scene:spawn('hero'))\n"
           "hero.bag[1] = 'lamp'\n"
           "hero:start(function() hero:wait(1) woke = true end)\n"
           "return scene");
    flow_scene *scene = flow_lua_to_scene(L, 1);
    assert_int_equal(save_scene(scene, &save), FLOW_ERROR_CALLBACK);
    assert_non_null(strstr(flow_scene_error(scene)->message, "flow_lua_run"));
    assert_int_equal(flow_lua_run(L, 1, save_scene, &save), 0);
    run(L, "assert(logged == 'the save leaves out hero#1: a task that waits') hero.bag = {}");
    assert_int_equal(restore_scene(scene, &save), FLOW_ERROR_CALLBACK);
    assert_int_equal(flow_lua_run(L, 1, restore_scene, &save), 0);
    assert_string_equal(save.dropped, "[hero#1: a task that waits]");
    run(L, "scene:update(2) assert(hero.bag[1] == 'lamp' and not woke) hero.bag = {}");
    lua_pushlstring(L, save.bytes, save.size);
    lua_setglobal(L, "save");
    run(L, "assert(scene:restore(save)[1] == \"the host's own data\" and hero.bag[1] == 'lamp')");
    close_host(&made);
}

static void a_scene_that_c_holds_forgets_the_names_that_nobody_keeps(void **state) {
    (void)state;
    host made;
    flow_value record[3];
    flow_name kept;
    open_host(&made, false);
    flow_scene *scene = make_scene(made.L, record, 0);
    run(made.L, "scene:find('kept') scene:set_name(thing, 'held')");
    assert_int_equal(flow_intern(scene, "kept", &kept), FLOW_OK);
    long before = made.flow.bytes;
    run(made.L, "for i = 1, 50000 do scene:find('player ' .. i) end assert(scene:find('held'))");
    assert_true(made.flow.bytes - before < 500000);
    assert_string_equal(flow_name_text(scene, kept), "kept");
    close_host(&made);
}

/* Returns a function that uses most of the module, and one that checks on the scene afterwards. */
static const char *const workout_source =
    "local scene = flow.scene()\n"
    "local text = [[{ \"flow\": 1, \"events\": { \"say\": [{ \"name\": \"word\", \"type\": "
    "\"name\" }] },\n"
    "  \"nodes\": { \"on\": { \"type\": \"on\", \"event\": \"say\" } } }]]\n"
    "local round, listened = 0, nil\n"
    "scene:prefab('base', { properties = { mood = 'calm', position = { 0, 0, 0 } },\n"
    "  behaviours = { flow.behaviour { name = 'b', tick = { rows = function(_, rows)\n"
    "    rows:column('mood')[1] = 'row ' .. round end } }, flow.compile(text) } })\n"
    "local e = scene:spawn('base')\n"
    "scene:on('say', function(_, word) listened = { word } end)\n"
    "return function()\n"
    "  round = round + 1\n"
    "  local graph = flow.load('g.flow', { read = function() return text .. ' ' end })\n"
    "  local other = flow.scene()\n"
    "  other:prefab('p', { behaviours = { graph, flow.behaviour { name = 'c',\n"
    "    on = { say = function(_, _, word) return { word } end } } } })\n"
    "  other:send(other:spawn('p'), 'say', graph:explain():sub(1, 5) .. round)\n"
    "  assert(other:restore(other:save()))\n"
    "  scene:off(scene:on('say', function() end))\n"
    "  scene:post(e, 'say', 'word ' .. round)\n"
    "  scene:update(1)\n"
    "  scene:query { prefab = 'base' }:select({})\n"
    "end, function()\n"
    "  assert(not scene:busy())\n"
    "  scene:send(e, 'say', 'still here')\n"
    "  scene:update(1)\n"
    "  scene:send(e, 'say', 'still here')\n"
    "  assert(listened[1] == 'still here' and scene:get(e, 'mood') == 'row ' .. round)\n"
    "end";

/* Memory runs out at each allocation in turn, until the workout gets through. */
static void fail_each_allocation(host *made, ledger *failing) {
    lua_State *L = made->L;
    /* LuaJIT's compiler is not what is being tested, and the FFI path is chosen by now. */
    run(L, workout_source);
    run(L, "if jit then jit.off() end");
    long failures = 0;
    for (int failed = 1; failed; failures++) {
        lua_pushvalue(L, 1);
        *failing = (ledger){failing->bytes, failures, true};
        failed = lua_pcall(L, 0, 0, 0) || failing->allowance < 0;
        failing->limited = false;
        lua_settop(L, 2);
        lua_pushvalue(L, 2);
        if (lua_pcall(L, 0, 0, 0)) fail_msg("after %ld: %s", failures, lua_tostring(L, -1));
    }
    assert_true(failures > 50);
}

static void lua_running_out_of_memory_leaks_nothing(void **state) {
    (void)state;
    host made;
    open_host(&made, false);
    fail_each_allocation(&made, &made.lua);
    close_host(&made);
}

static void flow_running_out_of_memory_leaks_nothing(void **state) {
    (void)state;
    host made;
    open_host(&made, false);
    fail_each_allocation(&made, &made.flow);
    close_host(&made);
}

static void argument_errors_leak_nothing(void **state) {
    (void)state;
    host made;
    flow_value record[3];
    open_host(&made, false);
    make_scene(made.L, record, 0);
    const char *const misuse = "for _, method in pairs(scene) do\n"
                               "  for _, a in ipairs { thing, 'thing', 'hit', {}, -1.5, true } do\n"
                               "    for _, b in ipairs { 'hit', 'b', 'twice', {}, 0 / 0 } do\n"
                               "      if method ~= scene.close and method ~= scene.log then\n"
                               "        pcall(method, scene, a, b, {})\n"
                               "      end\n"
                               "    end\n"
                               "  end\n"
                               "end\n"
                               "scene:close() collectgarbage() collectgarbage()";
    run(made.L, misuse);
    assert_int_equal(made.flow.bytes, 0);
    close_host(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_reach_lua_handlers_and_errors_come_back),
        cmocka_unit_test(c_may_wrap_a_lua_function_under_a_hot_caller),
        cmocka_unit_test(lua_uses_a_behaviour_a_graph_and_a_function_from_c),
        cmocka_unit_test(a_save_from_c_holds_the_numbers_of_timers),
        cmocka_unit_test(a_save_from_c_holds_lua_values_or_is_refused),
        cmocka_unit_test(a_scene_that_c_holds_forgets_the_names_that_nobody_keeps),
        cmocka_unit_test(lua_running_out_of_memory_leaks_nothing),
        cmocka_unit_test(flow_running_out_of_memory_leaks_nothing),
        cmocka_unit_test(argument_errors_leak_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
