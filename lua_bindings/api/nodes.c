/* Nodes that a game defines in Lua. */
#include "api/nodes.h"

#include "core/callbacks.h"

#include <string.h>

typedef struct impulse {
    callback *node;
    flow_node_call *call;
} impulse;

/* act()'s frame. */
enum { AT_CALL = 2, AT_RESULTS };

/* Nodes are never re-entered, so one table serves all impulses into a type. */
static void push_call_table(lua_State *L, binding *scene, callback *node) {
    if (!node->extra_slot) {
        lua_createtable(L, 0, 6);
        node->extra_slot = flow_binding_anchor(L, scene);
    }
    lua_rawgeti(L, ANCHORS, node->extra_slot);
}

static void write_group(lua_State *L, binding *scene, const char *key, flow_pins pins,
                        const flow_value *words) {
    lua_getfield(L, AT_CALL, key);
    if (!lua_istable(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
    }
    flow_binding_set_fields(L, scene, pins, words);
    lua_setfield(L, AT_CALL, key);
}

static void read_group(lua_State *L, binding *scene, const char *key, const shape *values,
                       flow_value *words) {
    lua_getfield(L, AT_CALL, key);
    if (!lua_istable(L, -1))
        flow_binding_raise(L, "node type \"%s\": call.%s must stay a table", values->name, key);
    for (int i = 0; i < values->words; i += (int)flow_type_words(values->items[i].type)) {
        lua_getfield(L, -1, values->items[i].label);
        flow_binding_read_field(L, scene, values, i, &words[i]);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static uint32_t check_node_event(lua_State *L, int index, const flow_node_type *type,
                                 flow_pins events, const char *kind) {
    if (lua_type(L, index) != LUA_TSTRING)
        flow_binding_raise_argument(L, index, "an out event's name");
    const char *name = lua_tostring(L, index);
    for (uint32_t i = 0; i < events.count; i++)
        if (!strcmp(events.items[i].name, name)) return i;
    flow_binding_raise(L, "node type \"%s\" has no \"%s\" among its \"%s\"", type->name, name,
                       kind);
}

static const symbol *node_shapes(lua_State *L, binding *scene, const flow_node_type *type) {
    symbol *name = flow_binding_symbol_of(L, scene, type->name);
    if (name->node_type != type) {
        name->node_outputs =
            flow_binding_shape_of(L, scene, "node type", name->text, type->outputs);
        name->node_state = flow_binding_shape_of(L, scene, "node type", name->text, type->state);
        name->node_type = type;
    }
    return name;
}

static void act(lua_State *L, binding *scene, void *data) {
    const impulse *job = data;
    flow_node_call *call = job->call;
    const flow_node_type *type = call->type;
    const symbol *shapes = job->node->subject;
    if (shapes->node_type != type) shapes = node_shapes(L, scene, type);
    push_call_table(L, scene, job->node);
    push_whole(L, call->ref.entity);
    lua_setfield(L, AT_CALL, "self");
    push_whole(L, call->ref.node);
    lua_setfield(L, AT_CALL, "node");
    lua_pushstring(L, type->in_events.items[call->in_event].name);
    lua_setfield(L, AT_CALL, "event");
    write_group(L, scene, "inputs", type->inputs, call->inputs);
    write_group(L, scene, "outputs", type->outputs, call->outputs);
    write_group(L, scene, "state", type->state, call->state);

    lua_rawgeti(L, ANCHORS, job->node->slot);
    lua_pushvalue(L, AT_CALL);
    lua_call(L, 1, LUA_MULTRET);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    for (int i = AT_RESULTS; i <= lua_gettop(L); i++)
        if (lua_toboolean(L, i))
            call->fire |= 1U << check_node_event(L, i, type, type->out_events, "out_events");
    read_group(L, scene, "outputs", shapes->node_outputs, call->outputs);
    read_group(L, scene, "state", shapes->node_state, call->state);
}

static flow_status run_node(flow_scene *unused, flow_node_call *call, void *user) {
    (void)unused;
    callback *node = user;
    return flow_binding_protect(node->owner, act, &(impulse){node, call}, 0);
}

static int scene_bind_node(lua_State *L) {
    binding *scene = binding_method(L, "bind_node", 2);
    symbol *type = check_symbol(L, scene, 2, ROLE_TEXT);
    flow_node_fn run =
        flow_binding_set_callback(L, scene, 3, &type->bound_node, type) ? run_node : NULL;
    binding_check(L, scene,
                  flow_bind_node(binding_open(L, scene), type->text, run, type->bound_node));
    return 0;
}

static int scene_fire(lua_State *L) {
    binding *scene = binding_self(L);
    flow_entity entity = check_entity(L, 2);
    int64_t node;
    if (!to_whole(L, 3, &node))
        flow_binding_raise_argument(L, 3, "a node, as `call.node` gives it,");
    flow_node_ref ref = {entity, (flow_name)node};
    const flow_node_type *type = flow_describe_node(scene->scene, ref);
    if (!type) return 0;
    uint32_t event = check_node_event(L, 4, type, type->later, "later");
    flow_value outputs[FLOW_MAX_WORDS];
    bool sets = lua_gettop(L) > 4;
    if (sets) check_values(L, scene, 5, node_shapes(L, scene, type)->node_outputs, outputs);
    binding_open(L, scene);
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, flow_node_fire(scene->scene, ref, event, sets ? outputs : NULL));
    return 0;
}

const luaL_Reg flow_binding_node_methods[] = {
    {"bind_node", scene_bind_node},
    {"fire", scene_fire},
    {NULL, NULL},
};
