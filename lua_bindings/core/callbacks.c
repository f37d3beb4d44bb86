#include "core/callbacks.h"

#include <stdlib.h>
#include <string.h>

/* Errors that are not strings pass as they are. */
int flow_binding_traceback(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING) return 1;
    const char *message = lua_tostring(L, 1);
    if (strstr(message, "\nstack traceback:")) return 1;
    if (strstr(message, "attempt to yield"))
        message = lua_pushfstring(L, "%s: a callback of a scene cannot yield", message);
    luaL_traceback(L, L, message, 1);
    return 1;
}

/* An error has skipped the last line of a script's callback: see lua/scripts.lua. All the keys
 * exist, so this allocates nothing. */
static void leave_script(const entry *call) {
    lua_getfield(call->L, call->scene, "_world");
    const char *const keys[] = {"running", "copies", "loose_copies"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        lua_pushboolean(call->L, false);
        lua_setfield(call->L, -2, keys[i]);
    }
    lua_pop(call->L, 1);
}

flow_status flow_binding_keep_error(binding *scene, entry *call) {
    lua_State *L = call->L;
    if (scene->has_lua_state && !scene->no_lua_callbacks) leave_script(call);
    bool is_text = lua_type(L, -1) == LUA_TSTRING;
    flow_status status =
        flow_fail(scene->scene, is_text ? lua_tostring(L, -1) : "a Lua callback raised an error");
    if (call->error)
        lua_pop(L, 1);
    else
        call->error = lua_gettop(L);
    /* Only the first is raised, and a traceback takes a hundred times as long as a tick. */
    call->handler = 0;
    return status;
}

void flow_binding_push_error(const entry *call, const binding *scene, flow_status status) {
    if (!call->error || (status != FLOW_ERROR_CALLBACK && status != FLOW_OK)) {
        flow_binding_push_failure(call->L, scene);
        return;
    }
    lua_pushvalue(call->L, call->error);
    const flow_error *failure = flow_scene_error(scene->scene);
    if (status != FLOW_OK && failure->cause && lua_type(call->L, -1) == LUA_TSTRING) {
        lua_pushlstring(call->L, failure->message, failure->cause);
        lua_insert(call->L, -2);
        lua_concat(call->L, 2);
    }
}

void flow_binding_raise_from(const entry *call, const binding *scene, flow_status status) {
    flow_binding_push_error(call, scene, status);
    lua_error(call->L);
    abort(); /* lua_error() does not return */
}

int flow_binding_run_job(lua_State *L) {
    binding *scene = binding_of(L);
    scene->job(L, scene, scene->job_data);
    return 0;
}

flow_status flow_binding_protect(binding *scene, binding_job *job, void *data, int arguments) {
    entry *call = scene->entry;
    if (on_fiber(scene)) {
        scene->resumable.job = job;
        scene->resumable.job_data = data;
        return call_long_thunk(scene, ANCHOR_JOB_THUNK);
    }
    if (!call)
        return flow_fail(scene->scene, "a Lua callback was reached from outside Lua: C must run "
                                       "this scene through flow_lua_run()");
    lua_State *L = call->L;
    lua_rawgeti(L, call->anchors, ANCHOR_PROTECTED);
    lua_pushvalue(L, call->scene);
    if (arguments) {
        lua_insert(L, -2 - arguments);
        lua_insert(L, -2 - arguments);
    }
    scene->job = job;
    scene->job_data = data;
    return call_lua(scene, call, 1 + arguments, 0);
}

void flow_binding_expect_callbacks(binding *scene) {
    if (!scene->has_callbacks) scene->no_lua_callbacks--;
    scene->has_callbacks = true;
}

void flow_binding_expect_host(binding *scene) {
    scene->foreign_numbers = true;
    if (scene->leaf_callbacks) return;
    scene->host_enters_lua = true;
    scene->resumable.thunks_left = scene->resumable.pauses_left = 0;
    flow_binding_expect_callbacks(scene);
}

void flow_binding_push_shape(lua_State *L, const shape *values) {
    luaL_Buffer types;
    luaL_buffinit(L, &types);
    for (int i = 0; values && i < values->words; i++)
        luaL_addchar(&types, (char)values->items[i].type);
    luaL_pushresult(&types);
}

void flow_binding_prepare_callback(lua_State *L, binding *scene, callback *made) {
    int results = made->outputs ? made->outputs->words : 0;
    made->quick = made->inputs->words <= QUICK_WORDS && results <= QUICK_WORDS;
    if (!made->quick) return;
    list_types(made->inputs, made->input_types);
    list_types(made->outputs, made->output_types);
    if (!scene->pool || results > THUNK_RESULTS) return;
    lua_rawgeti(L, ANCHORS, ANCHOR_THUNK_FOR);
    lua_pushboolean(L, made->takes_scene);
    lua_pushlstring(L, (const char[]){FLOW_ENTITY, FLOW_ENTITY}, 1U + made->takes_source);
    flow_binding_push_shape(L, made->inputs);
    lua_concat(L, 2);
    flow_binding_push_shape(L, made->outputs);
    lua_call(L, 3, 1);
    bool has_thunk = lua_toboolean(L, -1);
    lua_rawseti(L, ANCHORS, made->slot + 1);
    count_thunks(scene, has_thunk && !made->has_thunk);
    made->has_thunk = has_thunk;
}

callback *flow_binding_new_callback(lua_State *L, binding *scene, symbol *subject) {
    callback *made = scene->free_callbacks;
    int slot;
    if (made) {
        scene->free_callbacks = made->next_free;
        slot = made->slot;
        lua_rawseti(L, ANCHORS, slot);
    } else {
        made = flow_binding_allocate(L, scene, sizeof *made);
        slot = flow_binding_anchor(L, scene);
        lua_pushboolean(L, false);
        flow_binding_anchor(L, scene);
    }
    *made = (callback){.owner = scene, .slot = slot, .subject = subject};
    return made;
}

bool flow_binding_set_callback(lua_State *L, binding *scene, int index, callback **kept,
                               symbol *subject) {
    bool given = !lua_isnoneornil(L, index);
    if (given && !lua_isfunction(L, index))
        flow_binding_raise_argument(L, index, "a function or nil");
    if (!given && !*kept) return false;
    lua_settop(L, index);
    if (*kept)
        lua_rawseti(L, ANCHORS, (*kept)->slot);
    else
        *kept = flow_binding_new_callback(L, scene, subject);
    flow_binding_expect_callbacks(scene);
    return given;
}

void flow_binding_release_callback(lua_State *L, binding *scene, callback *released) {
    lua_pushboolean(L, false);
    lua_rawseti(L, ANCHORS, released->slot);
    count_thunks(scene, -released->has_thunk);
    released->next_free = scene->free_callbacks;
    scene->free_callbacks = released;
}

/* ---- Events --------------------------------------------------------------------------------- */

/* Pushes the function and the arguments before the event's values, and counts the latter. */
BINDING_INLINE int push_receiver(lua_State *L, const callback *handler, int scene_index,
                                 int anchors, const flow_message *message) {
    lua_rawgeti(L, anchors, handler->slot);
    if (handler->takes_scene) lua_pushvalue(L, scene_index);
    push_self(L, handler->owner, message->self);
    if (handler->takes_source) push_whole(L, message->source);
    return 1 + handler->takes_scene + handler->takes_source;
}

/* A behaviour's events exist only once a prefab has declared them, so this waits for the first. */
static void find_shape(lua_State *L, binding *scene, callback *handler) {
    symbol *subject = handler->subject;
    if (handler->of_change) {
        flow_type type = flow_binding_resolve(L, scene, subject, ROLE_PROPERTY)->property_type;
        if (!subject->change_shape) {
            const flow_pin pins[] = {{NULL, type}, {NULL, type}};
            subject->change_shape =
                flow_binding_shape_of(L, scene, "property", subject->text, (flow_pins){pins, 2});
        }
        handler->inputs = subject->change_shape;
    } else {
        handler->inputs = flow_binding_resolve(L, scene, subject, ROLE_EVENT)->event_shape;
    }
    flow_binding_prepare_callback(L, scene, handler);
}

typedef struct delivery {
    callback *handler;
    const flow_message *message;
} delivery;

static void deliver_protected(lua_State *L, binding *scene, void *data) {
    const delivery *job = data;
    if (!job->handler->inputs) find_shape(L, scene, job->handler);
    int count = push_receiver(L, job->handler, 1, ANCHORS, job->message);
    count += flow_binding_push_values(L, scene, job->handler->inputs, job->message->args);
    lua_call(L, count, 0);
}

BINDING_APART flow_status deliver_slowly(const flow_message *message, callback *handler) {
    binding *scene = handler->owner;
    return stop_running(
        scene, flow_binding_protect(scene, deliver_protected, &(delivery){handler, message}, 0));
}

BINDING_APART flow_status deliver_quickly(entry *call, const flow_message *message,
                                          callback *handler) {
    lua_State *L = call->L;
    int before = push_receiver(L, handler, call->scene, call->anchors, message);
    size_t pushed = try_push_all(L, handler->owner, call, handler->input_types, message->args);
    if (BINDING_LIKELY(!handler->input_types[pushed]))
        return stop_running(handler->owner,
                            call_lua(handler->owner, call, before + (int)pushed, 0));
    lua_pop(L, 1 + before + (int)pushed);
    return deliver_slowly(message, handler);
}

flow_status flow_binding_deliver(flow_scene *unused, const flow_message *message, void *user) {
    (void)unused;
    callback *handler = user;
    binding *scene = handler->owner;
    note_running(scene, handler, message->self);
    if (scene->entry && handler->quick) return deliver_quickly(scene->entry, message, handler);
    if (!handler->has_thunk || !on_fiber(scene)) return deliver_slowly(message, handler);
    flow_value *words = scene->pause.words;
    words[0].entity = message->self;
    words[1].entity = message->source;
    copy_words(words + 1 + handler->takes_source, message->args, handler->input_types);
    return call_thunk(scene, handler->slot + 1);
}
