/* From libflow back into Lua. No error ever unwinds through libflow: a callback's is caught and
 * left in the frame of the call that RUNS, which raises it once libflow has returned. */
#ifndef FLOW_LUA_CORE_CALLBACKS_H
#define FLOW_LUA_CORE_CALLBACKS_H

#include "core/values.h"

/* Around a call that RUNS. `index` is where the scene's table stands in this frame. Nothing between
 * the two may raise. */
BINDING_INLINE void begin_running(lua_State *L, binding *scene, entry *call, int index) {
    lua_rawgeti(L, ANCHORS, ANCHOR_TRACEBACK);
    *call = (entry){.L = L, .scene = index, .anchors = ANCHORS, .handler = lua_gettop(L)};
    scene->entry = call;
}

/* The first failure of a call that has ended. */
BINDING_COLD void flow_binding_push_error(const entry *call, const binding *scene,
                                          flow_status status);
BINDING_RAISES void flow_binding_raise_from(const entry *call, const binding *scene,
                                            flow_status status);

BINDING_INLINE void end_running(binding *scene, const entry *call, flow_status status) {
    scene->entry = NULL;
    if (status != FLOW_OK || call->hook_failed) flow_binding_raise_from(call, scene, status);
}

BINDING_COLD flow_status flow_binding_keep_error(binding *scene, entry *call);

/* Calls the function below `arguments` on the stack, and leaves its results if it succeeds. */
BINDING_INLINE flow_status call_lua(binding *scene, entry *call, int arguments, int results) {
    scene->entry = NULL;
    scene->no_lua_callbacks++;
    int failed = lua_pcall(call->L, arguments, results, call->handler);
    scene->no_lua_callbacks--;
    scene->entry = call;
    return failed ? flow_binding_keep_error(scene, call) : FLOW_OK;
}

/* Around a handler, a listener or a tick. After a thunk, whoever resumes the fiber does the second.
 */
BINDING_INLINE void note_running(binding *scene, const callback *which, flow_entity entity) {
    scene->running = which;
    scene->running_for = entity;
}

BINDING_INLINE flow_status stop_running(binding *scene, flow_status status) {
    scene->running = NULL;
    return status;
}

/* Whether this code runs within an FFI call, on its fiber, and so reaches Lua by yielding. */
BINDING_INLINE bool on_fiber(const binding *scene) {
    return LUA_VERSION_NUM == 501 && scene->fiber && !scene->entry && !scene->no_lua_callbacks;
}

/* Has Lua run the thunk in that slot of the anchors. Whoever resumes the fiber takes the callback
 * off the count, so that this can be a tail call. */
BINDING_INLINE flow_status call_thunk(binding *scene, int slot) {
    scene->no_lua_callbacks++;
    return (flow_status)flow_fiber_yield(scene->fiber, slot);
}

/* The same for a tick or a job: see FEW_THUNKS. */
BINDING_INLINE flow_status call_long_thunk(binding *scene, int slot) {
    if (scene->resumable.thunks_left > FEW_THUNKS) scene->resumable.thunks_left = FEW_THUNKS;
    return call_thunk(scene, slot);
}

BINDING_INLINE void count_thunks(binding *scene, int more) {
    scene->thunk_count += more;
    scene->thunks_allowed = scene->thunk_count > MANY_THUNKS ? FEW_THUNKS : INT32_MAX;
}

/* Copies a word for each of the types, which a 0 ends. */
BINDING_INLINE void copy_words(flow_value *to, const flow_value *from, const uint8_t *types) {
    for (size_t i = 0; types[i]; i++) to[i] = from[i];
}

/* Pushes a shape as the Lua side knows it: text with a byte for each word's type. NULL has none. */
void flow_binding_push_shape(lua_State *L, const shape *values);

/* In a job, once a callback's shapes are known: sets `quick`, and gives it a thunk if it can have
 * one. That takes the entity, the source if the callback does, and the inputs. */
void flow_binding_prepare_callback(lua_State *L, binding *scene, callback *made);

/* For a callback that must allocate or may raise. The job's frame holds the scene's table, then
 * `arguments` values taken from the top of the stack. */
typedef void binding_job(lua_State *L, binding *scene, void *data);
flow_status flow_binding_protect(binding *scene, binding_job *job, void *data, int arguments);

int flow_binding_traceback(lua_State *L);
int flow_binding_run_job(lua_State *L);

/* Notes that from now on a call that RUNS may reach Lua. */
void flow_binding_expect_callbacks(binding *scene);
/* Notes that C may give the scene callbacks and values of its own. */
void flow_binding_expect_host(binding *scene);
/* Pops a function into a new callback. */
callback *flow_binding_new_callback(lua_State *L, binding *scene, symbol *subject);
/* Puts the last argument, a function or nil, into `*kept`. Returns whether it is a function. */
bool flow_binding_set_callback(lua_State *L, binding *scene, int index, callback **kept,
                               symbol *subject);
void flow_binding_release_callback(lua_State *L, binding *scene, callback *released);

/* The flow_event_fn of handlers and listeners. */
flow_status flow_binding_deliver(flow_scene *unused, const flow_message *message, void *user);

#endif
