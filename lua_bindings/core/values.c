#include "core/values.h"

#include "core/lists.h"

#include <stdio.h>

void flow_binding_push_slowly(lua_State *L, binding *scene, flow_type type, flow_value value) {
    if (flow_is_counted(type)) {
        flow_binding_push_counted(L, scene, type, value);
        return;
    }
    luaL_checkstack(L, 1, NULL);
    lua_pushstring(L, flow_name_text(binding_open(L, scene), value.name));
    flow_binding_resolve_at(L, scene, -1, ROLE_NAME);
}

int flow_binding_push_values(lua_State *L, binding *scene, const shape *values,
                             const flow_value *words) {
    if (values->words > 4) luaL_checkstack(L, values->words, NULL);
    for (int i = 0; i < values->words; i++) push_word(L, scene, values->items[i].type, words[i]);
    return values->words;
}

/* Pushes what the value is, alike on both VMs. */
static const char *describe(lua_State *L, int index) {
    int type = lua_type(L, index);
    if (type == LUA_TNONE || type == LUA_TNIL) return lua_pushfstring(L, "nil");
    if (type == LUA_TSTRING) return lua_pushfstring(L, "the string \"%s\"", lua_tostring(L, index));
    flow_value words[FLOW_MAX_VALUE_WORDS];
    const binding *owner = flow_binding_object_at(L, index, &words->entity);
    const void *own = lua_touserdata(L, lua_upvalueindex(1));
    if (owner)
        return lua_pushfstring(L, "an object%s", own && own != owner ? " of another scene" : "");
    if (flow_binding_vector_at(L, index, FLOW_VEC3, words)) return lua_pushfstring(L, "a vec3");
    if (flow_binding_vector_at(L, index, FLOW_QUAT, words)) return lua_pushfstring(L, "a quat");
    if (type != LUA_TNUMBER) return lua_pushfstring(L, "a %s", lua_typename(L, type));
    char text[32];
    snprintf(text, sizeof text, "%.16g", lua_tonumber(L, index));
    return lua_pushfstring(L, "%s", text);
}

void flow_binding_raise_argument(lua_State *L, int index, const char *needed) {
    luaL_checkstack(L, 4, NULL);
    flow_binding_raise(L, "%s is needed, but got %s", needed, describe(L, index));
}

flow_entity flow_binding_check_object(lua_State *L, int index) {
    flow_entity entity = 0;
    if (!lua_isnoneornil(L, index) &&
        flow_binding_object_at(L, index, &entity) != lua_touserdata(L, lua_upvalueindex(1)))
        flow_binding_raise_argument(L, index, "an entity");
    return entity;
}

/* How messages ask for each type. Only a type of several words is written otherwise in a table. */
static const struct {
    const char *as_arguments, *in_table;
} needs[] = {
    [FLOW_BOOL] = {"a bool", NULL},
    [FLOW_INT] = {"an int (a whole number of 32 bits)", NULL},
    [FLOW_NUMBER] = {"a number", NULL},
    [FLOW_VEC3] = {"a vec3 (three numbers)", "a vec3, as { x, y, z }"},
    [FLOW_ENTITY] = {"an entity", NULL},
    [FLOW_NAME] = {"a name (a string)", NULL},
    [FLOW_TEXT] = {"text (a string)", NULL},
    [FLOW_BOOL_LIST] = {"a list of bool (a table)", NULL},
    [FLOW_INT_LIST] = {"a list of int (a table)", NULL},
    [FLOW_NUMBER_LIST] = {"a list of number (a table)", NULL},
    [FLOW_VEC3_LIST] = {"a list of vec3 (a table)", NULL},
    [FLOW_ENTITY_LIST] = {"a list of entity (a table)", NULL},
    [FLOW_NAME_LIST] = {"a list of name (a table)", NULL},
    [FLOW_QUAT] = {"a quat (four numbers)", "a quat, as { x, y, z, w }"},
    [FLOW_QUAT_LIST] = {"a list of quat (a table)", NULL},
};
_Static_assert(sizeof needs / sizeof *needs == FLOW_TYPE_COUNT + 1, "each type needs a row");

const char *flow_binding_type_in_table(flow_type type) {
    return needs[type].in_table ? needs[type].in_table : needs[type].as_arguments;
}

void flow_binding_raise_word(lua_State *L, int index, const shape *values, int word,
                             const char *needed) {
    luaL_checkstack(L, 4, NULL);
    const char *label = values->items[word].label, *got = describe(L, index);
    if (!label)
        flow_binding_raise(L, "%s \"%s\" needs %s, but got %s", values->kind, values->name, needed,
                           got);
    flow_binding_raise(L, "%s \"%s\": \"%s\" needs %s, but got %s", values->kind, values->name,
                       label, needed, got);
}

/* The default for one word of an event, or NULL. */
static const flow_value *default_of(lua_State *L, binding *scene, const shape *values, int word) {
    size_t place = 0;
    int first = 0;
    while (first + (int)flow_type_words(values->items[first].type) <= word) {
        first += (int)flow_type_words(values->items[first].type);
        place++;
    }
    const flow_value *found = flow_event_default(binding_open(L, scene), values->event, place);
    return found ? found + (word - first) : NULL;
}

void flow_binding_read_word(lua_State *L, binding *scene, int index, const shape *values, int word,
                            flow_value *value) {
    flow_type type = values->items[word].type;
    if (flow_type_words(type) > 1 && lua_istable(L, index)) {
        flow_binding_spread_vectors(L, index - word, values);
        if (try_read(L, scene, index, type, value)) return;
    }
    if (flow_is_counted(type) &&
        lua_type(L, index) == (type == FLOW_TEXT ? LUA_TSTRING : LUA_TTABLE) &&
        !flow_binding_object_at(L, index, &value->entity)) {
        flow_binding_read_counted(L, scene, index, values, word, value);
        return;
    }
    const flow_value *fallback = lua_isnil(L, index) && flow_type_words(type) == 1
                                     ? default_of(L, scene, values, word)
                                     : NULL;
    if (fallback) {
        *value = *fallback;
        return;
    }
    if (type != FLOW_NAME || lua_type(L, index) != LUA_TSTRING)
        flow_binding_raise_word(L, index, values, word, needs[type].as_arguments);
    value->name = flow_binding_resolve_at(L, scene, index, ROLE_NAME)->name;
}

void flow_binding_raise_count(lua_State *L, const shape *values, int count) {
    luaL_Buffer list;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    luaL_buffinit(L, &list);
    for (int i = 0; i < values->words; i += (int)flow_type_words(values->items[i].type)) {
        luaL_addstring(&list, i ? ", " : " (");
        if (values->items[i].label) {
            luaL_addstring(&list, values->items[i].label);
            luaL_addstring(&list, ": ");
        }
        luaL_addstring(&list, flow_type_text(values->items[i].type));
    }
    if (values->words) luaL_addchar(&list, ')');
    luaL_pushresult(&list);
    flow_binding_raise(L, "%s \"%s\" takes %d value%s%s, but got %d", values->kind, values->name,
                       values->words, values->words == 1 ? "" : "s", lua_tostring(L, -1),
                       count < 0 ? 0 : count);
}

void flow_binding_check_count(lua_State *L, binding *scene, int first, const shape *values) {
    flow_binding_spread_vectors(L, first, values);
    int count = lua_gettop(L) - first + 1, whole = 0;
    while (whole < count && whole < values->words)
        whole += (int)flow_type_words(values->items[whole].type);
    if (whole != count) flow_binding_raise_count(L, values, count);
    luaL_checkstack(L, values->words + LUA_MINSTACK, NULL);
    for (int i = count; i < values->words; i++) {
        const flow_value *fallback = default_of(L, scene, values, i);
        if (!fallback) flow_binding_raise_count(L, values, count);
        push_word(L, scene, values->items[i].type, *fallback);
    }
}

void flow_binding_read_field(lua_State *L, binding *scene, const shape *values, int word,
                             flow_value *value) {
    flow_type type = values->items[word].type;
    int words = (int)flow_type_words(type);
    if (words == 1) {
        if (!try_read(L, scene, -1, type, value))
            flow_binding_read_word(L, scene, lua_gettop(L), values, word, value);
        return;
    }
    if (flow_binding_vector_at(L, -1, type, value)) return;
    if (!lua_istable(L, -1) || lua_rawlen(L, -1) != (size_t)words)
        flow_binding_raise_word(L, lua_gettop(L), values, word, needs[type].in_table);
    for (int i = 0; i < words; i++) {
        lua_rawgeti(L, -1, i + 1);
        if (!try_read(L, scene, -1, type, &value[i]))
            flow_binding_raise_word(L, lua_gettop(L), values, word, needs[type].as_arguments);
        lua_pop(L, 1);
    }
}

static void fill_vector(lua_State *L, flow_type type, const flow_value *value) {
    int words = (int)flow_type_words(type);
    for (int i = 0; i < words; i++) {
        lua_pushnumber(L, value[i].number);
        lua_rawseti(L, -2, i + 1);
    }
}

void flow_binding_push_field(lua_State *L, binding *scene, flow_type type,
                             const flow_value *value) {
    if (flow_type_words(type) > 1) {
        lua_createtable(L, (int)flow_type_words(type), 0);
        fill_vector(L, type, value);
    } else {
        push_word(L, scene, type, *value);
    }
}

void flow_binding_set_fields(lua_State *L, binding *scene, flow_pins pins,
                             const flow_value *words) {
    for (size_t i = 0; i < pins.count; words += flow_type_words(pins.items[i++].type)) {
        flow_pin pin = pins.items[i];
        lua_getfield(L, -1, pin.name);
        if (flow_type_words(pin.type) > 1 && lua_istable(L, -1) && lua_rawlen(L, -1)) {
            fill_vector(L, pin.type, words);
        } else {
            lua_pop(L, 1);
            flow_binding_push_field(L, scene, pin.type, words);
        }
        lua_setfield(L, -2, pin.name);
    }
}

const char *flow_binding_text_field(lua_State *L, const char *key) {
    lua_getfield(L, -1, key);
    const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    lua_pop(L, 1);
    return text;
}

double flow_binding_number_field(lua_State *L, const char *key) {
    lua_getfield(L, -1, key);
    double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

bool flow_binding_flag_field(lua_State *L, const char *key) {
    lua_getfield(L, -1, key);
    bool flag = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return flag;
}
