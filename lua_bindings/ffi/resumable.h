/* Calls that RUN, made through the FFI although they may reach Lua.
 *
 * An FFI call must not call Lua. So it is suspended at each callback, and returns a request: the
 * slot in the anchors of a thunk, a Lua function that makes the call and then resumes the scene.
 * ffi/callbacks.lua loops over the requests, and the whole exchange can lie in one trace.
 *
 * A send pauses where libflow can (see flow/pauses.h). Any other call, and what such a send leaves
 * unfinished, runs on a fiber, from which a callback yields. After an error, or when thunks no
 * longer pay, a classic call resumes the scene for the last time. The remaining callbacks then call
 * Lua from there, as in any classic call. */
#ifndef FLOW_LUA_FFI_RESUMABLE_H
#define FLOW_LUA_FFI_RESUMABLE_H

#include "core/callbacks.h"

/* What an entry point returns, apart from 0 for done and a request, which is larger. */
enum { DECLINED = FLOW_SEND_DECLINED, UNFINISHED = FLOW_SEND_UNFINISHED, FAILED, STAGED };
_Static_assert((int)STAGED < ANCHOR_JOB_THUNK && (int)STAGED < ANCHOR_CLASSIC_THUNK &&
                   (int)STAGED < ANCHOR_TICK_THUNK,
               "a request is a thunk's slot");

enum { SEARCHED_WORDS = 128 };

/* What the scenes of one Lua state share. */
typedef struct fiber_pool {
    fiber *spare;
    bool exhausted;            /* no more can be made */
    lua_State *const *running; /* where LuaJIT keeps the running coroutine, or NULL */
    const uint8_t *hooks; /* and the debug hook's mask. Unless both are known, one that is set */
    bool ruled_out[SEARCHED_WORDS]; /* see probe() in resumable.c */
} fiber_pool;

enum { HOOK_MASK = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT };

/* A callback must not yield, since the scene would be left in the middle of its call. A classic
 * call rules that out by its C frame. LuaJIT asks only whether the lowest bit is set in the
 * coroutine's pointer to its newest C frame, so an FFI call clears that bit until it ends, or goes
 * on classically. The pool is unusable unless probe() in resumable.c has seen this work. */
enum { C_FRAME_WORD = 10, MAY_YIELD = 1 };

BINDING_INLINE uintptr_t *c_frame_of(lua_State *L) { return (uintptr_t *)(void *)L + C_FRAME_WORD; }

BINDING_INLINE bool may_yield(lua_State *L) { return *c_frame_of(L) & MAY_YIELD; }

/* `*barred` is NULL before the first of these, and after the second. */
BINDING_INLINE void bar_yields(lua_State *L, uintptr_t **barred) {
    if (BINDING_LIKELY(!may_yield(L))) return;
    *barred = c_frame_of(L);
    **barred &= ~(uintptr_t)MAY_YIELD;
}

BINDING_INLINE void allow_yields(uintptr_t **barred) {
    if (BINDING_LIKELY(!*barred)) return;
    **barred |= MAY_YIELD;
    *barred = NULL;
}

/* False under a debug hook, which may raise at any instruction, even one that is there to handle
 * errors. */
BINDING_INLINE bool may_suspend(const binding *scene) {
    return !scene->host_enters_lua && !(*scene->pool->hooks & HOOK_MASK);
}

/* Comes before a call's first request. */
BINDING_INLINE void begin_suspending(binding *scene) {
    bar_yields(*scene->pool->running, &scene->resumable.barred);
    scene->resumable.pauses_left = 0;
    scene->resumable.thunks_left = scene->thunks_allowed;
}

/* ---- On a fiber ------------------------------------------------------------------------------ */

BINDING_COLD bool flow_binding_add_fiber(fiber_pool *pool);

BINDING_INLINE bool has_fiber(const binding *scene) {
    return scene->pool->spare || flow_binding_add_fiber(scene->pool);
}

/* Once has_fiber(). `run` ends with leave_fiber(). */
BINDING_INLINE int enter_fiber(binding *scene, int (*run)(void *scene)) {
    scene->fiber = scene->pool->spare;
    scene->pool->spare = scene->fiber->next;
    scene->resumable.hook_failed = false;
    return flow_fiber_start(scene->fiber, run, scene);
}

BINDING_INLINE int leave_fiber(binding *scene, flow_status status) {
    scene->fiber->next = scene->pool->spare;
    scene->pool->spare = scene->fiber;
    scene->fiber = NULL;
    allow_yields(&scene->resumable.barred);
    scene->resumable.status = status;
    return BINDING_LIKELY(status == FLOW_OK && !scene->resumable.hook_failed) ? 0 : FAILED;
}

/* ---- Pausing --------------------------------------------------------------------------------- */

/* For a coroutine that may yield. Any other's send has nothing to undo at its end, so that its code
 * returns straight to Lua. */
int flow_binding_start_barred(binding *scene, flow_entity entity, flow_event event,
                              const flow_value *words);

/* Only while `no_lua_callbacks` is 0. */
BINDING_INLINE int start_pausing(binding *scene, flow_entity entity, flow_event event,
                                 const flow_value *words) {
    if (!BINDING_LIKELY(!may_yield(*scene->pool->running)))
        return flow_binding_start_barred(scene, entity, event, words);
    scene->resumable.pauses_left = scene->thunks_allowed;
    return flow_start_send(scene->scene, entity, event, words, &scene->pause);
}

/* After UNFINISHED. */
int flow_binding_finish_send(binding *scene);

int flow_binding_go_on(binding *scene);

/* Goes on after a thunk that has ended well. */
BINDING_INLINE int go_on(binding *scene) {
    if (!BINDING_LIKELY(--scene->resumable.pauses_left >= 0)) return flow_binding_go_on(scene);
    return scene->pause.run(scene->scene, &scene->pause, NULL);
}

/* Adds the functions that all scenes share to the table on top. */
void flow_binding_open_resumable(lua_State *L);

extern const luaL_Reg flow_binding_resumable_privates[];

#endif
