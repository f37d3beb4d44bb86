/* Host functions: Lua's for graphs to call, and calling any of them from Lua. */
#include "api/functions.h"

#include "core/callbacks.h"

typedef struct service {
    callback *function;
    const flow_call *call;
} service;

static void read_results_protected(lua_State *L, binding *scene, void *data) {
    const service *job = data;
    const shape *outputs = job->function->outputs;
    read_values(L, scene, lua_gettop(L) - outputs->words + 1, outputs, job->call->outputs);
}

/* Has sends pause for it, with its thunk's slot as the token. */
static void offer_thunk(const binding *scene, const callback *function) {
    if (function->has_thunk)
        flow_set_token(scene->scene, function->subject->function, function->slot + 1);
}

static void serve_protected(lua_State *L, binding *scene, void *data) {
    const service *job = data;
    callback *function = job->function;
    if (!function->inputs) {
        const symbol *found = flow_binding_resolve(L, scene, function->subject, ROLE_FUNCTION);
        function->inputs = found->input_shape;
        function->outputs = found->output_shape;
        flow_binding_prepare_callback(L, scene, function);
        offer_thunk(scene, function);
    }
    luaL_checkstack(L, function->outputs->words + LUA_MINSTACK, NULL);
    lua_rawgeti(L, ANCHORS, function->slot);
    push_entity(L, job->call->self);
    int count = flow_binding_push_values(L, scene, function->inputs, job->call->inputs);
    lua_call(L, 1 + count, function->outputs->words);
    read_results_protected(L, scene, data);
}

BINDING_APART flow_status serve_slowly(const flow_call *asked, callback *function) {
    return flow_binding_protect(function->owner, serve_protected, &(service){function, asked}, 0);
}

/* Takes the results off the stack. */
BINDING_COLD static flow_status read_results_slowly(const flow_call *asked, callback *function) {
    return flow_binding_protect(function->owner, read_results_protected,
                                &(service){function, asked}, function->outputs->words);
}

BINDING_APART flow_status serve_quickly(entry *call, const flow_call *asked, callback *function) {
    lua_State *L = call->L;
    lua_rawgeti(L, call->anchors, function->slot);
    push_self(L, function->owner, asked->self);
    size_t done = try_push_all(L, function->owner, call, function->input_types, asked->inputs);
    if (!BINDING_LIKELY(!function->input_types[done])) {
        lua_pop(L, 2 + (int)done);
        return serve_slowly(asked, function);
    }
    int results = function->outputs->words;
    flow_status status = call_lua(function->owner, call, 1 + (int)done, results);
    if (status != FLOW_OK || !results) return status;
    if (stack_is_open(function->owner)) {
        stack_slot *first = HEAD_OF(L)->top - results;
        if (BINDING_LIKELY(read_slots(first, function->output_types, asked->outputs) ==
                           (size_t)results)) {
            HEAD_OF(L)->top = first;
            return FLOW_OK;
        }
    }
    done = try_read_all(L, function->owner, -results, function->output_types, asked->outputs);
    if (function->output_types[done]) return read_results_slowly(asked, function);
    lua_pop(L, results);
    return FLOW_OK;
}

BINDING_APART flow_status ask_thunk(const flow_call *asked, const callback *function) {
    flow_pause *pause = &function->owner->pause;
    pause->function = asked->function;
    flow_status status = call_thunk(function->owner, function->slot + 1);
    if (status == FLOW_OK) copy_words(asked->outputs, pause->words, function->output_types);
    return status;
}

static flow_status serve(flow_scene *unused, const flow_call *asked, void *user) {
    (void)unused;
    callback *function = user;
    binding *scene = function->owner;
    if (scene->entry && function->quick) return serve_quickly(scene->entry, asked, function);
    if (!function->has_thunk || !on_fiber(scene)) return serve_slowly(asked, function);
    flow_value *words = scene->pause.words;
    words->entity = asked->self;
    copy_words(words + 1, asked->inputs, function->input_types);
    return *function->output_types ? ask_thunk(asked, function)
                                   : call_thunk(scene, function->slot + 1);
}

static int scene_bind(lua_State *L) {
    binding *scene = binding_method(L, "bind", 2);
    symbol *name = check_symbol(L, scene, 2, ROLE_TEXT);
    flow_function_fn run =
        flow_binding_set_callback(L, scene, 3, &name->bound, name) ? serve : NULL;
    binding_check(L, scene, flow_bind(binding_open(L, scene), name->text, run, name->bound));
    if (run) offer_thunk(scene, name->bound);
    return 0;
}

/* C may have bound the name anew, so libflow is asked each time. */
int flow_binding_shortcut(const binding *scene, const symbol *function) {
    if (!function->bound || !scene->no_lua_callbacks) return 0;
    const flow_function_info *info = flow_describe_function(scene->scene, function->function);
    return info->run == serve && info->user == function->bound ? function->bound->slot : 0;
}

static int scene_call(lua_State *L) {
    binding *scene = binding_self(L);
    flow_value inputs[FLOW_MAX_WORDS], outputs[FLOW_MAX_WORDS];
    flow_entity self = check_entity(L, 2);
    const symbol *function = check_symbol(L, scene, 3, ROLE_FUNCTION);
    const shape *results = function->output_shape;
    check_values(L, scene, 4, function->input_shape, inputs);
    int slot = flow_binding_shortcut(scene, function);
    if (slot) {
        if (results->words > QUICK_WORDS) luaL_checkstack(L, results->words + LUA_MINSTACK, NULL);
        lua_rawgeti(L, ANCHORS, slot);
        push_entity(L, self);
        lua_call(L, 1 + flow_binding_push_values(L, scene, function->input_shape, inputs),
                 results->words);
        read_values(L, scene, 4 + function->input_shape->words, results, outputs);
    } else {
        entry call;
        begin_running(L, scene, &call, 1);
        end_running(scene, &call,
                    flow_call_function(scene->scene, self, function->function, inputs, outputs));
    }
    return flow_binding_push_values(L, scene, results, outputs);
}

const luaL_Reg flow_binding_function_methods[] = {
    {"bind", scene_bind},
    {"call", scene_call},
    {NULL, NULL},
};
