#include "core/stack.h"

#if LUA_VERSION_NUM == 504

static int marker(lua_State *L) { return lua_gettop(L); }

/* No word is followed as a pointer before it has been seen to behave as one. */
bool flow_binding_probe_stack(lua_State *L) {
    const state_head *head = HEAD_OF(L);
    lua_Debug running;
    if (sizeof(void *) != 8 || !lua_getstack(L, 0, &running) ||
        (const void *)head->call != running.i_ci)
        return false;
    const stack_slot *first = head->top;
    lua_pushinteger(L, -7);
    lua_pushnumber(L, 0.5);
    lua_pushcfunction(L, marker);
    bool same = (uintptr_t)head->top - (uintptr_t)first == 3 * sizeof *first &&
                *head->call + 1 + lua_gettop(L) == head->top && first[0].tag == TAG_INTEGER &&
                first[0].integer == -7 && first[1].tag == TAG_FLOAT && first[1].number == 0.5 &&
                first[2].tag == TAG_C_FUNCTION && first[2].function == marker;
    lua_pop(L, 3);
    return same;
}

#else

bool flow_binding_probe_stack(lua_State *L) {
    (void)L;
    return false;
}

#endif
