#include "worker/sceneless.h"

#include "system/clock.h"
#include "worker/run.h"
#include "worker/stage.h"
#include "worker/vm.h"

/* Calls a function of module_file.lua on the values on top of the stack, for one result. */
static void call_helper(const worker *self, const char *function, int values) {
    vm_push_helper(self, "module_file", function);
    lua_insert(self->L, -1 - values);
    lua_call(self->L, values, 1);
}

/* Pushes what the file returns. */
static void run_file(worker *self, const char *file) {
    lua_State *L = self->L;
    vm_push_helper(self, "module_file", "load");
    int64_t start = clock_now();
    lua_pushstring(L, file);
    lua_call(L, 1, 1);
    lua_call(L, 0, 1);
    self->load_ns = clock_now() - start;
}

static void call_set_up(worker *self, int values, int results) {
    int64_t start = clock_now();
    lua_call(self->L, values, results);
    self->setup_ns += clock_now() - start;
}

static void start_tuned(worker *self) {
    lua_State *L = self->L;
    run_file(self, "tuned.lua");
    if (!lua_isfunction(L, -1)) vm_fail(L, "tuned.lua must return a function");
    run_push(self);
    self->bytes_before = vm_live_bytes(L);
    call_set_up(self, 1, 1);
    call_helper(self, "check_tuned", 1);
    lua_replace(L, SLOT_MODULE);
    lua_getfield(L, SLOT_MODULE, "frame");
    lua_replace(L, SLOT_FRAME);
}

/* Lua 5.4 would otherwise draw other numbers in each process. */
static void seed_math_random(lua_State *L) {
    lua_getglobal(L, "math");
    lua_getfield(L, -1, "randomseed");
    lua_pushinteger(L, (lua_Integer)vm_number_at(L, SLOT_SCENARIO, "seed"));
    lua_call(L, 1, 0);
    lua_pop(L, 1);
}

static void start_plain(worker *self) {
    lua_State *L = self->L;
    seed_math_random(L);
    /* A game's modules may make their state as they load. Beside a scene, no one's code counts. */
    if (self->plain_only) self->bytes_before = vm_live_bytes(L);
    run_file(self, "plain.lua");
    lua_pushboolean(L, !self->plain_only);
    call_helper(self, "check_plain", 2);
    lua_replace(L, SLOT_MODULE);
    lua_getfield(L, SLOT_MODULE, "setup");
    lua_pushinteger(L, self->size);
    stage_push_random(self, 0);
    run_push(self);
    if (!self->plain_only) self->bytes_before = vm_live_bytes(L);
    if (lua_isnil(L, -4))
        lua_pop(L, 4);
    else
        call_set_up(self, 3, 0);
    lua_getfield(L, SLOT_MODULE, "update");
    lua_replace(L, SLOT_FRAME);
    vm_live_bytes(L); /* as on the scene, the frames do not inherit the set-up's garbage */
}

void sceneless_start(worker *self) {
    (self->who.kind == KIND_PLAIN ? start_plain : start_tuned)(self);
}
