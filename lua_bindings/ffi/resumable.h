/* Calls that RUN, made through the FFI although they may reach Lua.
 *
 * An FFI call must not call Lua. So libflow runs on a fiber, and a callback yields a request: the
 * slot in the anchors of a thunk, a Lua function that makes the call and then resumes the fiber.
 * ffi/callbacks.lua loops over the requests, and the whole exchange can lie in one trace.
 * After an error, or when thunks no longer pay, a classic call resumes the fiber for the last time.
 * The remaining callbacks then call Lua from there, as in any classic call. */
#ifndef FLOW_LUA_FFI_RESUMABLE_H
#define FLOW_LUA_FFI_RESUMABLE_H

#include "core/callbacks.h"

/* What an entry point returns, apart from 0 for done and a request, which is larger. */
enum { DECLINED = 1, FAILED = 2, STAGED = 3 };
_Static_assert((int)STAGED < ANCHOR_JOB_THUNK && (int)STAGED < ANCHOR_CLASSIC_THUNK &&
                   (int)STAGED < ANCHOR_TICK_THUNK,
               "a request is a thunk's slot");

/* What the scenes of one Lua state share. */
typedef struct fiber_pool {
    fiber *spare;
    lua_State *const *running; /* where LuaJIT keeps the running coroutine, or NULL */
} fiber_pool;

/* A callback must not yield, since the scene would be left in the middle of its call. A classic
 * call rules that out by its C frame. LuaJIT asks only whether the lowest bit is set in the
 * coroutine's pointer to its newest C frame, so an FFI call clears that bit until it ends, or goes
 * on classically. The pool is unusable unless probe() in resumable.c has seen this work. */
enum { C_FRAME_WORD = 10, MAY_YIELD = 1 };

BINDING_INLINE uintptr_t *bar_yields(lua_State *L) {
    uintptr_t *frame = (uintptr_t *)(void *)L + C_FRAME_WORD;
    if (!(*frame & MAY_YIELD)) return NULL;
    *frame &= ~(uintptr_t)MAY_YIELD;
    return frame;
}

BINDING_INLINE void allow_yields(uintptr_t **barred) {
    if (!*barred) return;
    **barred |= MAY_YIELD;
    *barred = NULL;
}

/* Calls `run` with the scene on a spare fiber, or returns `otherwise` if there can be none. */
BINDING_COLD int flow_binding_start_on_new_fiber(binding *scene, int (*run)(void *scene),
                                                 int otherwise);

BINDING_INLINE int start_on_fiber(binding *scene, int (*run)(void *scene), int otherwise) {
    if (scene->host_enters_lua) return otherwise;
    fiber *spare = scene->pool->spare;
    return spare ? flow_fiber_start(spare, run, scene)
                 : flow_binding_start_on_new_fiber(scene, run, otherwise);
}

/* `run` starts with this, and if it is true ends with end_resumable(). It is false under a debug
 * hook, which may raise at any instruction, even one that is there to handle errors. */
BINDING_INLINE bool begin_resumable(binding *scene) {
    if (lua_gethookmask(*scene->pool->running)) return false;
    fiber_pool *pool = scene->pool;
    scene->fiber = pool->spare;
    pool->spare = scene->fiber->next;
    scene->resumable.barred = bar_yields(*pool->running);
    scene->resumable.hook_failed = false;
    scene->resumable.thunks_left = scene->thunk_count > MANY_THUNKS ? FEW_THUNKS : UINT32_MAX;
    return true;
}

BINDING_INLINE int end_resumable(binding *scene, flow_status status) {
    scene->fiber->next = scene->pool->spare;
    scene->pool->spare = scene->fiber;
    scene->fiber = NULL;
    allow_yields(&scene->resumable.barred);
    scene->resumable.status = status;
    return BINDING_LIKELY(status == FLOW_OK && !scene->resumable.hook_failed) ? 0 : FAILED;
}

/* Goes on after a thunk that has ended well. */
BINDING_INLINE int go_on(binding *scene) {
    if (!BINDING_LIKELY(scene->resumable.thunks_left--)) {
        allow_yields(&scene->resumable.barred);
        return ANCHOR_CLASSIC_THUNK;
    }
    scene->no_lua_callbacks--;
    return flow_fiber_resume(scene->fiber, FLOW_OK);
}

/* Adds the functions that all scenes share to the table on top. */
void flow_binding_open_resumable(lua_State *L);

extern const luaL_Reg flow_binding_resumable_privates[];

#endif
