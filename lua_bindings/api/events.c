/* Events and listeners. */
#include "api/events.h"

#include "core/callbacks.h"

/* Reads the event at `index` and the values after it. */
BINDING_INLINE flow_event check_event(lua_State *L, binding *scene, int index, flow_value *words) {
    const symbol *event = check_symbol(L, scene, index, ROLE_EVENT);
    check_values(L, scene, index + 1, event->event_shape, words);
    return event->event;
}

static int scene_send(lua_State *L) {
    binding *scene = binding_self(L);
    flow_value words[FLOW_MAX_WORDS];
    flow_entity entity = check_entity(L, 2);
    flow_event event = check_event(L, scene, 3, words);
    if (scene->no_lua_callbacks) {
        binding_check(L, scene, flow_send(scene->scene, entity, event, words));
        return 0;
    }
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, flow_send(scene->scene, entity, event, words));
    return 0;
}

typedef struct sender {
    binding *owner;
    const shape *values;
    flow_event event;
    int handler;     /* where the traceback goes, after the entity and the values */
    uint8_t types[]; /* of the entity and the values */
} sender;

/* A sender's upvalues, after the two that all of a scene's closures have. */
enum { UP_SENDER = 3, UP_SCENE, UP_TRACEBACK };

/* These two read the entity and the values into `words`, and push the traceback. */
BINDING_INLINE bool take_from_slots(lua_State *L, const sender *made, flow_value *words) {
    stack_slot *function = *HEAD_OF(L)->call, *top = HEAD_OF(L)->top;
    if (top != function + made->handler ||
        made->types[read_slots(function + 1, made->types, words)])
        return false;
    top->function = flow_binding_traceback;
    top->tag = TAG_C_FUNCTION;
    HEAD_OF(L)->top = top + 1;
    return true;
}

BINDING_APART void take_by_api(lua_State *L, const sender *made, flow_value *words) {
    words->entity = check_entity(L, 1);
    if (lua_gettop(L) + 1 != made->handler ||
        made->types[1 + try_read_all(L, made->owner, 2, made->types + 1, words + 1)])
        check_values(L, made->owner, 2, made->values, words + 1);
    lua_pushvalue(L, lua_upvalueindex(UP_TRACEBACK));
}

static int run_sender(lua_State *L) {
    const sender *made = lua_touserdata(L, lua_upvalueindex(UP_SENDER));
    flow_value words[1 + FLOW_MAX_WORDS];
    binding_open(L, made->owner);
    if (!(stack_is_open(made->owner) && take_from_slots(L, made, words)))
        take_by_api(L, made, words);
    binding *scene = made->owner;
    entry call = {
        .L = L, .scene = lua_upvalueindex(UP_SCENE), .anchors = ANCHORS, .handler = made->handler};
    scene->entry = &call;
    end_running(scene, &call, flow_send(scene->scene, words->entity, made->event, words + 1));
    return 0;
}

/* It is kept, so that asking again makes no garbage. */
static int scene_sender(lua_State *L) {
    binding *scene = binding_method(L, "sender", 1);
    symbol *event = check_symbol(L, scene, 2, ROLE_EVENT);
    if (!event->sender_slot) {
        const shape *values = event->event_shape;
        sender *made = flow_binding_allocate(L, scene, sizeof *made + (size_t)values->words + 2);
        *made = (sender){scene, values, event->event, 2 + values->words};
        made->types[0] = FLOW_ENTITY;
        list_types(values, made->types + 1);
        lua_pushvalue(L, lua_upvalueindex(1));
        lua_pushvalue(L, ANCHORS);
        lua_pushlightuserdata(L, made);
        lua_pushvalue(L, 1);
        lua_rawgeti(L, ANCHORS, ANCHOR_TRACEBACK);
        lua_pushcclosure(L, run_sender, UP_TRACEBACK);
        event->sender_slot = flow_binding_anchor(L, scene);
    }
    lua_rawgeti(L, ANCHORS, event->sender_slot);
    return 1;
}

static int scene_broadcast(lua_State *L) {
    binding *scene = binding_self(L);
    flow_value words[FLOW_MAX_WORDS];
    flow_name behaviour = check_symbol(L, scene, 2, ROLE_NAME)->name;
    flow_event event = check_event(L, scene, 3, words);
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, flow_broadcast(scene->scene, behaviour, event, words));
    return 0;
}

static int scene_post(lua_State *L) {
    binding *scene = binding_self(L);
    flow_value words[FLOW_MAX_WORDS];
    flow_entity entity = check_entity(L, 2);
    flow_event event = check_event(L, scene, 3, words);
    binding_check(L, scene, flow_post(scene->scene, entity, event, words));
    return 0;
}

/* The number that Lua knows a listener by is its own, and is booked before libflow hears of the
 * listener, so that running out of memory never leaves one that cannot be removed. */
static int add_listener(lua_State *L, bool of_change) {
    binding *scene = binding_method(L, of_change ? "on_change" : "on", 2);
    symbol *subject = check_symbol(L, scene, 2, of_change ? ROLE_PROPERTY : ROLE_EVENT);
    if (!lua_isfunction(L, 3)) flow_binding_raise_argument(L, 3, "a function");
    lua_settop(L, 3);
    callback *listener = flow_binding_new_callback(L, scene, subject);
    listener->of_change = of_change;
    flow_binding_expect_callbacks(scene);
    int64_t number = ++scene->last_listener;
    lua_rawgeti(L, ANCHORS, ANCHOR_LISTENERS);
    push_whole(L, number);
    lua_pushlightuserdata(L, listener);
    lua_rawset(L, -3);
    flow_scene *inner = binding_open(L, scene);
    flow_listener *id = &listener->listener;
    binding_check(
        L, scene,
        of_change ? flow_listen_change(inner, subject->property, flow_binding_deliver, listener, id)
                  : flow_listen(inner, subject->event, flow_binding_deliver, listener, id));
    push_whole(L, number);
    return 1;
}

static int scene_on(lua_State *L) { return add_listener(L, false); }

static int scene_on_change(lua_State *L) { return add_listener(L, true); }

static int scene_off(lua_State *L) {
    binding *scene = binding_method(L, "off", 1);
    check_number(L, 2, "a listener, as `on` returns it,");
    lua_rawgeti(L, ANCHORS, ANCHOR_LISTENERS);
    lua_pushvalue(L, 2);
    lua_rawget(L, -2);
    callback *listener = lua_touserdata(L, -1);
    if (listener) {
        flow_unlisten(scene->scene, listener->listener);
        flow_binding_release_callback(L, scene, listener);
        lua_pushvalue(L, 2);
        lua_pushnil(L);
        lua_rawset(L, -4);
    }
    lua_pushboolean(L, listener != NULL);
    return 1;
}

const luaL_Reg flow_binding_event_methods[] = {
    {"send", scene_send},           {"broadcast", scene_broadcast},
    {"post", scene_post},           {"on", scene_on},
    {"on_change", scene_on_change}, {"off", scene_off},
    {"sender", scene_sender},       {NULL, NULL},
};
