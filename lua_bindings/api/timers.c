/* Timers. Lua knows one by its ticket. Those that call a function are lua/waiting.lua's. */
#include "api/timers.h"

#include "core/callbacks.h"

/* Hands the arguments, with the scene first, to a method that is written in Lua. */
static int leave_to(lua_State *L, const char *method) {
    lua_getfield(L, 1, method);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

BINDING_INLINE int start_timer(lua_State *L, bool periodic) {
    binding *scene = binding_self(L);
    flow_value words[FLOW_MAX_WORDS];
    double seconds = check_number(L, 2, "a number of seconds");
    const symbol *event = symbol_at(L, scene, 4);
    if (!event && (lua_isfunction(L, 3) || (lua_isnil(L, 3) && lua_isfunction(L, 4))))
        flow_binding_raise(L, "a timer belongs to an entity, and ends with it: write scene:%s(%s)",
                           periodic ? "every" : "after", "seconds, entity, function");
    flow_entity entity = check_entity(L, 3);
    if (!event && lua_isfunction(L, 4)) return leave_to(L, periodic ? "_every" : "_after");
    if (!event || !event->event) event = flow_binding_resolve_at(L, scene, 4, ROLE_EVENT);
    check_values(L, scene, 5, event->event_shape, words);
    flow_ticket ticket;
    binding_check(
        L, scene,
        flow_ticket_start(scene->tickets, seconds, periodic, entity, event->event, words, &ticket));
    push_whole(L, ticket);
    return 1;
}

static int scene_after(lua_State *L) { return start_timer(L, false); }

static int scene_every(lua_State *L) { return start_timer(L, true); }

static int scene_cancel(lua_State *L) {
    binding *scene = binding_self(L);
    if (lua_isnoneornil(L, 3)) return leave_to(L, "_cancel");
    flow_entity entity = check_entity(L, 2);
    flow_event event = check_symbol(L, scene, 3, ROLE_EVENT)->event;
    binding_check(L, scene, flow_cancel(scene->scene, entity, event));
    return 0;
}

/* 0 is no timer, as in a variable that has yet to get one. */
static flow_ticket check_ticket(lua_State *L) {
    int64_t whole;
    if (!to_whole(L, 1, &whole) || (whole && (flow_ticket)whole < FLOW_FIRST_TICKET))
        flow_binding_raise(L, "cancel needs a timer, a task, or an entity and an event");
    return (flow_ticket)whole;
}

static int cancel_timer(lua_State *L) {
    const binding *scene = binding_of(L);
    binding_check(L, scene, flow_ticket_cancel(scene->tickets, check_ticket(L)));
    return 0;
}

static int timer_pending(lua_State *L) {
    lua_pushboolean(L, flow_ticket_pending(binding_of(L)->tickets, check_ticket(L)));
    return 1;
}

const luaL_Reg flow_binding_timer_methods[] = {
    {"after", scene_after}, {"every", scene_every}, {"cancel", scene_cancel}, {NULL, NULL}};

const luaL_Reg flow_binding_timer_privates[] = {
    {"cancel_timer", cancel_timer},
    {"timer_pending", timer_pending},
    {NULL, NULL},
};
