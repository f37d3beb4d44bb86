#include "core/objects.h"

/* Of an object that is a table: see lua/objects.lua. */
static const lua_Number HANDLE_KEY = -1.25, CODES_KEY = -2.25, CLASS_KEY = -3.25;

const char flow_binding_object_mark[] = "flow.object";

/* The pointer in item 1 of the class, if the table on top is an object's codes. */
static const binding *owner_on_top(lua_State *L) {
    lua_pushnumber(L, CLASS_KEY);
    lua_rawget(L, -2);
    if (lua_istable(L, -1))
        lua_rawgeti(L, -1, 1);
    else
        lua_pushnil(L);
    const binding *owner = lua_type(L, -1) == LUA_TUSERDATA && lua_rawlen(L, -1) == sizeof *owner
                               ? lua_touserdata(L, -1)
                               : NULL;
    lua_pop(L, 2);
    return owner;
}

const binding *flow_binding_object_at(lua_State *L, int index, flow_entity *entity) {
    const object *classic = classic_object_at(L, index);
    if (classic) {
        *entity = classic->entity;
        return classic->owner;
    }
    if (!lua_istable(L, index) || !lua_checkstack(L, 4)) return NULL;
    index = lua_absindex(L, index);
    lua_pushnumber(L, HANDLE_KEY);
    lua_rawget(L, index);
    lua_pushnumber(L, CODES_KEY);
    lua_rawget(L, index);
    int64_t whole = 0;
    const binding *owner = lua_istable(L, -1) && to_whole(L, -2, &whole) ? owner_on_top(L) : NULL;
    *entity = (flow_entity)whole;
    lua_pop(L, 2);
    return owner;
}

bool flow_binding_vector_at(lua_State *L, int index, flow_type type, flow_value *words) {
    static const char *const keys[][4] = {{"_x", "_y", "_z"}, {"_i", "_j", "_k", "_w"}};
    bool is_quat = type == FLOW_QUAT;
    int count = 3 + is_quat;
    if (!lua_istable(L, index)) return false;
    index = lua_absindex(L, index);
    luaL_checkstack(L, 1, NULL);
    bool is_list = lua_rawlen(L, index) == (size_t)count, suits = true;
    for (int i = 0; suits && i < count; i++) {
        if (is_list)
            lua_pushinteger(L, i + 1);
        else
            lua_pushstring(L, keys[is_quat][i]);
        lua_rawget(L, index);
        suits = lua_type(L, -1) == LUA_TNUMBER;
        words[i].number = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    return suits;
}

void flow_binding_spread_vectors(lua_State *L, int first, const shape *values) {
    for (int i = 0; i < values->words && first + i <= lua_gettop(L);
         i += (int)flow_type_words(values->items[i].type)) {
        flow_value words[FLOW_MAX_VALUE_WORDS];
        flow_type type = values->items[i].type;
        int count = (int)flow_type_words(type);
        if (count == 1 || !flow_binding_vector_at(L, first + i, type, words)) continue;
        luaL_checkstack(L, count + LUA_MINSTACK, NULL);
        lua_remove(L, first + i);
        for (int k = 0; k < count; k++) {
            lua_pushnumber(L, words[k].number);
            lua_insert(L, first + i + k);
        }
    }
}
