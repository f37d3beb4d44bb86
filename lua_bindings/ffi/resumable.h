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

BINDING_COLD bool flow_binding_add_fiber(fiber_pool *pool);

/* A callback must not be able to yield, since the scene would be left in the middle of its call.
 * And a debug hook may raise at any instruction, even one that is there to handle errors. */
BINDING_INLINE bool may_suspend(const binding *scene) {
#if LUA_VERSION_NUM == 501
    fiber_pool *pool = scene->pool;
    return pool->running && !scene->host_enters_lua && !lua_isyieldable(*pool->running) &&
           !lua_gethookmask(*pool->running) && (pool->spare || flow_binding_add_fiber(pool));
#else
    (void)scene;
    return false;
#endif
}

/* Starts `run`, which is given the scene and ends with end_resumable(). */
BINDING_INLINE int begin_resumable(binding *scene, int (*run)(void *scene)) {
    fiber *taken = scene->fiber = scene->pool->spare;
    scene->pool->spare = taken->next;
    scene->resumable.hook_failed = false;
    scene->resumable.thunks_left = scene->thunk_count > MANY_THUNKS ? FEW_THUNKS : UINT32_MAX;
    return flow_fiber_start(taken, run, scene);
}

BINDING_INLINE int end_resumable(binding *scene, flow_status status) {
    scene->fiber->next = scene->pool->spare;
    scene->pool->spare = scene->fiber;
    scene->fiber = NULL;
    scene->resumable.status = status;
    return status == FLOW_OK && !scene->resumable.hook_failed ? 0 : FAILED;
}

/* Adds the functions that all scenes share to the table on top. */
void flow_binding_open_resumable(lua_State *L);

extern const luaL_Reg flow_binding_resumable_privates[];

#endif
