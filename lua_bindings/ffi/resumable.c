#include "ffi/resumable.h"

/* ---- The pool -------------------------------------------------------------------------------- */

bool flow_binding_add_fiber(fiber_pool *pool) {
    if (!pool->exhausted) pool->spare = flow_fiber_new();
    pool->exhausted = !pool->spare;
    return pool->spare;
}

static void disable(fiber_pool *pool) {
    static const uint8_t all_hooks = HOOK_MASK;
    pool->running = NULL;
    pool->hooks = &all_hooks;
}

static int free_pool(lua_State *L) {
    fiber_pool *pool = lua_touserdata(L, 1);
    disable(pool);
    for (fiber *spare; (spare = pool->spare); flow_fiber_free(spare)) pool->spare = spare->next;
    return 0;
}

static int new_pool(lua_State *L) {
    disable(flow_binding_push_memory(L, sizeof(fiber_pool)));
    lua_newtable(L);
    lua_pushcfunction(L, free_pool);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    return 1;
}

static bool can_bar_yields(lua_State *L) {
    if (!lua_isyieldable(L)) return true;
    uintptr_t *barred = NULL;
    bar_yields(L, &barred);
    bool works = !lua_isyieldable(L);
    allow_yields(&barred);
    return works;
}

static void ignore_hook(lua_State *L, lua_Debug *event) { (void)L, (void)event; }

/* The first byte whose low bits follow the hook's mask through all its values, or NULL. No Lua code
 * runs meanwhile, so the hook never does. */
static const uint8_t *find_hook_mask(lua_State *L, const uint8_t *bytes, size_t size) {
    lua_Hook hook = lua_gethook(L);
    int mask = lua_gethookmask(L), count = lua_gethookcount(L);
    const uint8_t *found = NULL;
    for (const uint8_t *at = bytes; !found && at < bytes + size; at++) {
        int tried = HOOK_MASK;
        if (lua_gethookmask(L) != tried) lua_sethook(L, ignore_hook, tried, 1);
        while (tried >= 0 && (*at & HOOK_MASK) == tried)
            if (--tried >= 0) lua_sethook(L, ignore_hook, tried, 1);
        if (tried < 0) found = at;
    }
    lua_sethook(L, hook, mask, count);
    return found;
}

/* Compiled code cannot ask which coroutine it runs in, and an FFI call is not told. LuaJIT keeps it
 * in its global state, to which the third word of a lua_State points when references have 64 bits.
 * The place differs between builds, so it is searched for, and only ever read. So is the hook's
 * mask, which spares a call.
 *
 * Other words may hold a coroutine for a while, as the collector's lists do. So each call rules out
 * those that do not hold this one.
 *
 * Takes the pool. Returns whether it has found that just one word is left, the mask, and that
 * bar_yields() works. If not, the pool is unusable for now. */
static int probe(lua_State *L) {
    enum { GLOBAL_STATE = 2 };
    fiber_pool *pool = lua_touserdata(L, 1);
    lua_State *const *words = ((lua_State *const *const *)(void *)L)[GLOBAL_STATE];
    bool can_bar = can_bar_yields(L);
    int left = 0;
    for (int i = 0; i < SEARCHED_WORDS; i++) {
        pool->ruled_out[i] |= words[i] != L || !can_bar;
        if (pool->ruled_out[i]) continue;
        pool->running = &words[i];
        left++;
    }
    pool->hooks = find_hook_mask(L, (const uint8_t *)words, SEARCHED_WORDS * sizeof(void *));
    if (left != 1 || !pool->hooks) disable(pool);
    lua_pushboolean(L, pool->running != NULL);
    return 1;
}

/* Takes the pool, which the caller keeps alive. Returns where thunks' words lie. */
static int use_pool(lua_State *L) {
    binding *scene = binding_of(L);
    scene->pool = lua_touserdata(L, 1);
    count_thunks(scene, 0);
    if (scene->pool->running) flow_allow_pauses(scene->scene);
    lua_pushlightuserdata(L, scene->pause.words);
    return 1;
}

/* ---- Pausing --------------------------------------------------------------------------------- */

int flow_binding_start_barred(binding *scene, flow_entity entity, flow_event event,
                              const flow_value *words) {
    int result = flow_start_send(scene->scene, entity, event, words, &scene->pause);
    if (scene->pause.waiting) begin_suspending(scene);
    return result;
}

int flow_binding_go_on(binding *scene) {
    scene->resumable.pauses_left = 0;
    if ((!scene->fiber && !scene->resumable.barred) || --scene->resumable.thunks_left < 0) {
        allow_yields(&scene->resumable.barred);
        return ANCHOR_CLASSIC_THUNK;
    }
    if (scene->fiber) {
        scene->no_lua_callbacks--;
        return flow_fiber_resume(scene->fiber, (int)stop_running(scene, FLOW_OK));
    }
    int result = flow_resume_send(scene->scene, &scene->pause);
    if (result == FLOW_SEND_ENDED) allow_yields(&scene->resumable.barred);
    return result;
}

static int finish_on_fiber(void *argument) {
    binding *scene = argument;
    return leave_fiber(scene, flow_finish_send(scene->scene, &scene->pause, FLOW_OK));
}

int flow_binding_finish_send(binding *scene) {
    if (scene->host_enters_lua || !has_fiber(scene)) {
        allow_yields(&scene->resumable.barred);
        return ANCHOR_CLASSIC_THUNK;
    }
    if (!scene->resumable.barred) scene->resumable.thunks_left = scene->resumable.pauses_left;
    scene->resumable.pauses_left = 0;
    return enter_fiber(scene, finish_on_fiber);
}

/* ---- What thunks leave to the classic API ---------------------------------------------------- */

/* Takes the scene, as a job's frame must. */
static int run_waiting_job(lua_State *L) {
    binding *scene = binding_of(L);
    scene->resumable.job(L, scene, scene->resumable.job_data);
    return 0;
}

/* Takes a function's results, and raises what is wrong with them. */
static int check_waiting_results(lua_State *L) {
    binding *scene = binding_of(L);
    flow_value outputs[THUNK_RESULTS];
    lua_pushstring(L, flow_describe_function(scene->scene, scene->pause.function)->def.name);
    const shape *results = check_symbol(L, scene, -1, ROLE_FUNCTION)->output_shape;
    lua_pop(L, 1);
    read_values(L, scene, 1, results, outputs);
    return 0;
}

/* Resumes the scene with the waiting callback's status, and sees the call through to its end. */
static flow_status finish(binding *scene, entry *call, flow_status waiting) {
    allow_yields(&scene->resumable.barred);
    scene->entry = call;
    if (!scene->fiber) {
        scene->resumable.status = flow_finish_send(scene->scene, &scene->pause, waiting);
    } else {
        flow_fiber_resume(scene->fiber, (int)stop_running(scene, waiting));
        call->hook_failed |= scene->resumable.hook_failed;
    }
    scene->entry = NULL;
    return scene->resumable.status;
}

/* Takes the scene, and returns as an entry point does. A callback's error is raised instead. */
static int finish_classically(lua_State *L) {
    binding *scene = binding_of(L);
    entry call;
    begin_running(L, scene, &call, 1);
    scene->no_lua_callbacks--;
    flow_status status = finish(scene, &call, FLOW_OK);
    if (call.error && (status == FLOW_OK || status == FLOW_ERROR_CALLBACK))
        end_running(scene, &call, status);
    push_whole(L, status == FLOW_OK ? 0 : FAILED);
    return 1;
}

/* After an error under a call's xpcall: fails the callback that waits, if one does, and raises the
 * first error. All scenes share it, so it takes what their closures have as upvalues. */
static int recover(lua_State *L) {
    enum { AT_SCENE = 1, AT_BINDING, AT_ANCHORS, AT_TRACEBACK };
    binding *scene = lua_touserdata(L, AT_BINDING);
    bool paused = scene->has_callbacks && scene->pause.waiting && flow_scene_busy(scene->scene);
    if (!scene->fiber && !paused) return lua_error(L);
    entry call = {.L = L, .scene = AT_SCENE, .anchors = AT_ANCHORS, .handler = AT_TRACEBACK};
    scene->no_lua_callbacks--;
    end_running(scene, &call, finish(scene, &call, flow_binding_keep_error(scene, &call)));
    return 0;
}

void flow_binding_open_resumable(lua_State *L) {
    const luaL_Reg functions[] = {
        {"new_pool", new_pool}, {"probe", probe}, {"recover", recover}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}

const luaL_Reg flow_binding_resumable_privates[] = {
    {"use_pool", use_pool},
    {"run_waiting_job", run_waiting_job},
    {"check_waiting_results", check_waiting_results},
    {"finish_classically", finish_classically},
    {NULL, NULL},
};
