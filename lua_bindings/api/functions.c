/* Host functions: Lua's for graphs to call, and calling any of them from Lua. */
#include "api/functions.h"

#include "core/callbacks.h"
#include "core/numbers.h"

typedef struct service {
    callback *function;
    const flow_call *call;
} service;

static void read_results_protected(lua_State *L, binding *scene, void *data) {
    const service *job = data;
    const shape *outputs = job->function->outputs;
    read_values(L, scene, lua_gettop(L) - outputs->words + 1, outputs, job->call->outputs);
}

static void serve_protected(lua_State *L, binding *scene, void *data) {
    const service *job = data;
    callback *function = job->function;
    if (!function->inputs) {
        const symbol *found = flow_binding_resolve(L, scene, function->subject, ROLE_FUNCTION);
        function->inputs = found->input_shape;
        function->outputs = found->output_shape;
        flow_binding_prepare_callback(L, scene, function);
    }
    luaL_checkstack(L, function->outputs->words + LUA_MINSTACK, NULL);
    lua_rawgeti(L, ANCHORS, function->slot);
    push_entity(L, job->call->self);
    int count = flow_binding_push_values(L, scene, function->inputs, job->call->inputs);
    lua_call(L, 1 + count, function->outputs->words);
    read_results_protected(L, scene, data);
}

/* Takes the results off the stack. */
static flow_status read_results(lua_State *L, binding *scene, service *job) {
    const shape *outputs = job->function->outputs;
    for (int i = 0; i < outputs->words; i++)
        if (!try_read(L, scene, i - outputs->words, outputs->items[i].type, &job->call->outputs[i]))
            return flow_binding_protect(scene, read_results_protected, job, outputs->words);
    lua_pop(L, outputs->words);
    return FLOW_OK;
}

BINDING_INLINE flow_status serve_by_thunk(binding *scene, const callback *function,
                                          const flow_call *asked) {
    double *numbers = scene->resumable.numbers;
    const shape *outputs = scene->resumable.outputs = function->outputs;
    numbers[0] = (double)(int64_t)asked->self;
    numbers_of_words(function->inputs, asked->inputs, numbers + 1);
    flow_status status = call_thunk(scene, function->slot + 1);
    for (int i = 0; status == FLOW_OK && i < outputs->words; i++)
        asked->outputs[i] = word_of_number(outputs->items[i].type, numbers[i]);
    return status;
}

static flow_status serve(flow_scene *unused, const flow_call *asked, void *user) {
    (void)unused;
    callback *function = user;
    binding *scene = function->owner;
    entry *call = scene->entry;
    if (call && function->quick) {
        lua_State *L = call->L;
        const shape *inputs = function->inputs;
        lua_rawgeti(L, call->anchors, function->slot);
        push_entity(L, asked->self);
        int i = 0;
        while (i < inputs->words &&
               try_push(L, scene, call->anchors, inputs->items[i].type, asked->inputs[i]))
            i++;
        if (i == inputs->words) {
            flow_status status = call_lua(scene, call, 1 + i, function->outputs->words);
            if (status != FLOW_OK || !function->outputs->words) return status;
            return read_results(L, scene, &(service){function, asked});
        }
        lua_pop(L, 2 + i);
    } else if (function->has_thunk && on_fiber(scene)) {
        return serve_by_thunk(scene, function, asked);
    }
    return flow_binding_protect(scene, serve_protected, &(service){function, asked}, 0);
}

static int scene_bind(lua_State *L) {
    binding *scene = binding_method(L, "bind", 2);
    symbol *name = check_symbol(L, scene, 2, ROLE_TEXT);
    flow_function_fn run =
        flow_binding_set_callback(L, scene, 3, &name->bound, name) ? serve : NULL;
    binding_check(L, scene, flow_bind(binding_open(L, scene), name->text, run, name->bound));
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
