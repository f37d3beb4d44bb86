#include "worker/stage.h"

#include "system/clock.h"
#include "system/files.h"
#include "system/text.h"
#include "worker/host.h"
#include "worker/modules.h"
#include "worker/native.h"
#include "worker/vm.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void enter(const worker *self, const char *folder) {
    if (chdir(folder) != 0) vm_fail(self->L, "cannot enter %s: %s", folder, strerror(errno));
}

void stage_read_scenario(worker *self) {
    lua_State *L = self->L;
    enter(self, self->folder);
    vm_push_helper(self, "scenario_file", "read");
    lua_pushstring(L, self->folder);
    lua_pushstring(L, self->home);
    lua_pushboolean(L, json_is_true(json_object_get(self->job, "quick")));
    lua_pushinteger(L, (lua_Integer)json_integer_value(json_object_get(self->job, "size")));
    lua_pushinteger(L, (lua_Integer)json_integer_value(json_object_get(self->job, "frames")));
    lua_call(L, 5, 1);
    lua_replace(L, SLOT_SCENARIO);
    self->size = (long)vm_number_at(L, SLOT_SCENARIO, "size");
    self->frames = (long)vm_number_at(L, SLOT_SCENARIO, "frames");
    self->warmup = (long)vm_number_at(L, SLOT_SCENARIO, "warmup");
    self->dt = vm_number_at(L, SLOT_SCENARIO, "dt");
    self->plain_only = vm_has(L, SLOT_SCENARIO, "plain_only");
    vm_set_collector(L, vm_text_at(L, SLOT_SCENARIO, "collector"));
}

static int write_generated(lua_State *L) {
    size_t size;
    const char *name = luaL_checkstring(L, 1), *text = luaL_checklstring(L, 2, &size);
    luaL_argcheck(L, *name && *name != '.' && !strchr(name, '/'), 1, "a plain file name expected");
    const char *path = lua_pushfstring(L, "%s/%s", lua_tostring(L, lua_upvalueindex(1)), name);
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(text, 1, size, file) == size;
    if (!file || fclose(file) != 0 || !written)
        vm_fail(L, "cannot write %s: %s", path, strerror(errno));
    return 0;
}

/* Beside the generated files stand links to the scenario's own. */
static void generate_into(const worker *self, const char *folder) {
    lua_State *L = self->L;
    folder_remove(folder);
    if (!folder_make(folder)) vm_fail(L, "cannot make %s: %s", folder, strerror(errno));
    lua_getfield(L, SLOT_SCENARIO, "generate");
    lua_pushstring(L, folder);
    lua_pushcclosure(L, write_generated, 1);
    lua_call(L, 1, 0);
    json_t *names = folder_list(self->folder);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *target = lua_pushfstring(L, "%s/%s", self->folder, name);
        const char *link = lua_pushfstring(L, "%s/%s", folder, name);
        if (symlink(target, link) != 0 && errno != EEXIST)
            vm_fail(L, "cannot make %s: %s", link, strerror(errno));
        lua_pop(L, 2);
    }
    json_decref(names);
}

void stage_enter_generated(worker *self, bool generate) {
    if (!vm_has(self->L, SLOT_SCENARIO, "generate")) return;
    const char *folder = lua_pushfstring(self->L, "%s/generated", self->work);
    if (generate) generate_into(self, folder);
    enter(self, folder);
    lua_pop(self->L, 1);
}

static void push_graph(const worker *self, const char *name) {
    flow_graph_options options = {.allocator = VM_ALLOCATOR};
    if (self->who.kind == KIND_FLOW && !native_is_wanted(&self->who))
        options.executor = self->who.executor;
    flow_graph *graph;
    flow_error error;
    if (flow_graph_load(lua_pushfstring(self->L, "%s.flow", name), &options, &graph, &error))
        vm_fail(self->L, "%s", error.message);
    lua_pop(self->L, 1);
    flow_lua_push_graph(self->L, graph);
}

static void push_lua(lua_State *L, const char *name) {
    if (luaL_loadfile(L, lua_pushfstring(L, "%s.lua", name))) lua_error(L);
    lua_remove(L, -2);
    lua_call(L, 0, 1);
    if (!lua_toboolean(L, -1))
        vm_fail(L, "%s.lua must end with `return flow.behaviour{ ... }`", name);
}

static void push_c(lua_State *L, const char *name, void *module) {
    typedef const flow_behaviour_def *(*finder)(const char *name);
    finder find = module ? (finder)dlsym(module, "flowbench_behaviour") : NULL;
    if (!find) vm_fail(L, "limit.c must define flowbench_behaviour()");
    const flow_behaviour_def *def = find(name);
    if (!def) vm_fail(L, "limit.c: flowbench_behaviour() has no \"%s\"", name);
    flow_lua_push_behaviour(L, def);
}

void stage_load_behaviours(worker *self, contender_kind kind) {
    lua_State *L = self->L;
    int64_t start = clock_now();
    void *module = kind == KIND_C ? modules_open(self, "limit") : NULL;
    lua_newtable(L);
    lua_replace(L, SLOT_BEHAVIOURS);
    lua_getfield(L, SLOT_SCENARIO, "behaviours");
    for (int i = 1, list = lua_gettop(L); i <= (int)lua_rawlen(L, list); i++) {
        lua_rawgeti(L, list, i);
        const char *name = lua_tostring(L, -1);
        if (kind == KIND_FLOW)
            push_graph(self, name);
        else if (kind == KIND_C)
            push_c(L, name, module);
        else
            push_lua(L, name);
        lua_rawset(L, SLOT_BEHAVIOURS);
    }
    lua_pop(L, 1);
    self->load_ns = clock_now() - start;
}

static int draw(lua_State *L) {
    uint64_t *state = lua_touserdata(L, lua_upvalueindex(1));
    state[1]++;
    double unit = (double)(hash_word(state[0], state[1]) >> 11) * 0x1p-53;
    int given = lua_gettop(L);
    if (!given) {
        lua_pushnumber(L, unit);
        return 1;
    }
    double least = given > 1 ? luaL_checknumber(L, 1) : 1,
           most = luaL_checknumber(L, given > 1 ? 2 : 1);
    if (least != floor(least) || most != floor(most) || least > most || least < -0x1p52 ||
        most > 0x1p52)
        return luaL_error(L, "random needs whole bounds in order, not %f and %f", least, most);
    lua_pushinteger(L, (lua_Integer)(least + floor(unit * (most - least + 1))));
    return 1;
}

void stage_push_random(const worker *self, uint64_t stream) {
    uint64_t seed = (uint64_t)vm_number_at(self->L, SLOT_SCENARIO, "seed");
    uint64_t *state = lua_newuserdata(self->L, 2 * sizeof *state);
    state[0] = hash_word(hash_word(0, seed), stream);
    state[1] = 0;
    lua_pushcclosure(self->L, draw, 1);
}

static void index_entities(worker *self) {
    size_t count = flow_count(self->scene, 0);
    flow_entity *living = allocated(calloc(count + 1, sizeof *living));
    flow_list(self->scene, 0, 0, living, count);
    for (size_t i = 0; i < count; i++) {
        size_t number = flow_spawn_number(self->scene, living[i]);
        if (number > self->spawned_count) self->spawned_count = number;
    }
    self->spawned = allocated(calloc(self->spawned_count + 1, sizeof *self->spawned));
    for (size_t i = 0; i < count; i++)
        self->spawned[flow_spawn_number(self->scene, living[i])] = living[i];
    free(living);
}

static flow_status start_limit(flow_scene *scene, void *module) {
    typedef flow_status (*starter)(flow_scene * scene);
    starter start = (starter)dlsym(module, "flowbench_start");
    return start ? start(scene) : FLOW_OK;
}

static bool start_gameplay(const worker *self) {
    lua_State *L = self->L;
    if (!vm_has(L, SLOT_SCENARIO, "gameplay")) return false;
    lua_getfield(L, SLOT_SCENARIO, "gameplay");
    lua_pushvalue(L, SLOT_SCENE);
    lua_pushvalue(L, SLOT_WORLD);
    lua_call(L, 2, 1);
    if (!lua_isfunction(L, -1)) vm_fail(L, "scenario.lua: gameplay must return a function");
    lua_replace(L, SLOT_FRAME);
    return true;
}

static void new_scene(worker *self) {
    lua_State *L = self->L;
    vm_push_helper(self, "scenario_file", "new_scene");
    lua_pushvalue(L, SLOT_SCENARIO);
    lua_pushstring(L, self->who.variant);
    self->bytes_before = vm_live_bytes(L);
    lua_call(L, 2, 1);
    lua_replace(L, SLOT_SCENE);
    self->scene = flow_lua_to_scene(L, SLOT_SCENE);
}

bool stage_set_up(worker *self) {
    lua_State *L = self->L;
    new_scene(self);
    host_open(self);
    int64_t start = clock_now();
    lua_getfield(L, SLOT_SCENARIO, "setup");
    lua_pushvalue(L, SLOT_SCENE);
    lua_pushvalue(L, SLOT_BEHAVIOURS);
    lua_pushinteger(L, self->size);
    stage_push_random(self, 0);
    lua_call(L, 4, 1);
    lua_replace(L, SLOT_WORLD);
    self->setup_ns = clock_now() - start;
    if (flow_lua_to_scene(L, SLOT_SCENE) != self->scene) vm_fail(L, "setup closed the scene");
    index_entities(self);
    if (self->who.kind == KIND_C &&
        flow_lua_run(L, SLOT_SCENE, start_limit, modules_open(self, "limit")))
        lua_error(L);
    bool gameplay = contender_uses_scene(&self->who) && start_gameplay(self);
    return host_connect(self) || gameplay;
}
