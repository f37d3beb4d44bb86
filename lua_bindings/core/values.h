/* Values between the Lua stack and words. A function named try_... neither allocates nor raises, so
 * that a callback may use it outside a protected call; it returns false where it would have to. */
#ifndef FLOW_LUA_CORE_VALUES_H
#define FLOW_LUA_CORE_VALUES_H

#include "core/objects.h"
#include "core/stack.h"
#include "core/symbols.h"

BINDING_INLINE bool try_read(lua_State *L, const binding *scene, int index, flow_type type,
                             flow_value *value) {
    int64_t whole;
    if (flow_holds_numbers(type)) {
        if (lua_type(L, index) != LUA_TNUMBER) return false;
        value->number = lua_tonumber(L, index);
    } else if (type >= FLOW_NAME) {
        const symbol *found = type == FLOW_NAME ? symbol_at(L, scene, index) : NULL;
        if (!found || !found->interned) return false;
        value->name = found->name;
    } else if (type == FLOW_BOOL) {
        if (lua_type(L, index) != LUA_TBOOLEAN) return false;
        *value = (flow_value){0};
        value->boolean = lua_toboolean(L, index);
    } else if (lua_type(L, index) != LUA_TNUMBER) {
        value->entity = 0;
        return type == FLOW_ENTITY && (lua_isnoneornil(L, index) ||
                                       flow_binding_object_at(L, index, &value->entity) == scene);
    } else if (type == FLOW_INT) {
        if (!to_whole(L, index, &whole) || whole < INT32_MIN || whole > INT32_MAX) return false;
        flow_value made = {0};
        made.integer = (int32_t)whole;
        *value = made;
    } else {
        if (!to_whole(L, index, &whole) || (uint64_t)whole > BINDING_MAX_WHOLE) return false;
        value->entity = (flow_entity)whole;
    }
    return true;
}

BINDING_INLINE void push_entity(lua_State *L, flow_entity entity) {
    if (BINDING_LIKELY(entity))
        push_whole(L, entity);
    else
        lua_pushnil(L);
}

BINDING_INLINE bool try_push(lua_State *L, const binding *scene, int anchors, flow_type type,
                             flow_value value) {
    if (flow_holds_numbers(type)) {
        lua_pushnumber(L, value.number);
    } else if (type == FLOW_ENTITY) {
        push_entity(L, value.entity);
    } else if (type == FLOW_INT) {
        push_whole(L, value.integer);
    } else if (type == FLOW_BOOL) {
        lua_pushboolean(L, value.boolean);
    } else {
        const symbol *found = type == FLOW_NAME ? symbol_named(scene, value.name) : NULL;
        if (!found) return false;
        lua_rawgeti(L, anchors, found->slot);
    }
    return true;
}

/* Calls that cross for each event keep their types as bytes that a 0 ends, and try the commonest
 * first. These two return how many words they have done before the end, or before one failed. */
BINDING_INLINE size_t try_read_all(lua_State *L, const binding *scene, int first,
                                   const uint8_t *types, flow_value *words) {
    for (size_t i = 0;; i++) {
        int index = first + (int)i;
        if (BINDING_LIKELY(types[i] == FLOW_NUMBER)) {
            if (!BINDING_LIKELY(try_read(L, scene, index, FLOW_NUMBER, &words[i]))) return i;
        } else if (BINDING_LIKELY(types[i] == FLOW_INT)) {
            if (!BINDING_LIKELY(try_read(L, scene, index, FLOW_INT, &words[i]))) return i;
        } else if (BINDING_LIKELY(!types[i]) ||
                   !try_read(L, scene, index, (flow_type)types[i], &words[i])) {
            return i;
        }
    }
}

BINDING_INLINE size_t try_push_all(lua_State *L, const binding *scene, const entry *call,
                                   const uint8_t *types, const flow_value *words) {
    size_t i = stack_is_open(scene) ? push_slots(L, types, words) : 0;
    if (stack_is_open(scene) && BINDING_LIKELY(!types[i])) return i;
    for (;; i++) {
        if (BINDING_LIKELY(types[i] == FLOW_INT))
            push_whole(L, words[i].integer);
        else if (BINDING_LIKELY(types[i] == FLOW_NUMBER))
            lua_pushnumber(L, words[i].number);
        else if (BINDING_LIKELY(!types[i]) ||
                 !try_push(L, scene, call->anchors, (flow_type)types[i], words[i]))
            return i;
    }
}

/* The entity that a callback is about. */
BINDING_INLINE void push_self(lua_State *L, const binding *scene, flow_entity entity) {
    if (stack_is_open(scene) && BINDING_LIKELY(entity))
        HEAD_OF(L)->top = put_integer(HEAD_OF(L)->top, (int64_t)entity);
    else
        push_entity(L, entity);
}

/* Writes the types of a shape in that form. NULL has none. */
static inline void list_types(const shape *values, uint8_t *types) {
    for (int i = 0; values && i < values->words; i++) *types++ = (uint8_t)values->items[i].type;
    *types = 0;
}

/* A name that is new to Lua, a list or text. */
BINDING_COLD void flow_binding_push_slowly(lua_State *L, binding *scene, flow_type type,
                                           flow_value value);

BINDING_INLINE void push_word(lua_State *L, binding *scene, flow_type type, flow_value value) {
    if (!try_push(L, scene, ANCHORS, type, value)) flow_binding_push_slowly(L, scene, type, value);
}

/* Returns how many it pushed. */
int flow_binding_push_values(lua_State *L, binding *scene, const shape *values,
                             const flow_value *words);

/* Reads a list, text or a name that is new to the scene, spreads a vector over its three places and
 * reads the first, or else raises what is wrong with one word of a shape. */
BINDING_COLD void flow_binding_read_word(lua_State *L, binding *scene, int index,
                                         const shape *values, int word, flow_value *value);
/* Raises that the value at `index`, for one word of a shape, is not what is `needed`. */
BINDING_RAISES void flow_binding_raise_word(lua_State *L, int index, const shape *values, int word,
                                            const char *needed);
/* How messages ask for a value of this type within a table. */
const char *flow_binding_type_in_table(flow_type type);
BINDING_RAISES void flow_binding_raise_count(lua_State *L, const shape *values, int count);
/* Raises unless the count is right once vectors are spread and an event's defaults added. */
BINDING_COLD void flow_binding_check_count(lua_State *L, binding *scene, int first,
                                           const shape *values);

BINDING_INLINE void read_values(lua_State *L, binding *scene, int first, const shape *values,
                                flow_value *words) {
    for (int i = 0; i < values->words; i++)
        if (!try_read(L, scene, first + i, values->items[i].type, &words[i]))
            flow_binding_read_word(L, scene, first + i, values, i, &words[i]);
}

/* The same, for values that must be all of the remaining arguments. */
BINDING_INLINE void check_values(lua_State *L, binding *scene, int first, const shape *values,
                                 flow_value *words) {
    if (lua_gettop(L) - first + 1 != values->words)
        flow_binding_check_count(L, scene, first, values);
    read_values(L, scene, first, values, words);
}

/* Raises that the argument at `index` is not `needed`, as in "a number of seconds". */
BINDING_RAISES void flow_binding_raise_argument(lua_State *L, int index, const char *needed);

flow_entity flow_binding_check_object(lua_State *L, int index);

/* The entity that a call is about: 0 for nil. */
BINDING_INLINE flow_entity check_entity(lua_State *L, int index) {
    int64_t whole;
    if (BINDING_LIKELY(to_whole(L, index, &whole) && (uint64_t)whole <= BINDING_MAX_WHOLE))
        return (flow_entity)whole;
    return flow_binding_check_object(L, index);
}

BINDING_INLINE double check_number(lua_State *L, int index, const char *needed) {
    if (lua_type(L, index) != LUA_TNUMBER) flow_binding_raise_argument(L, index, needed);
    return lua_tonumber(L, index);
}

static inline bool check_boolean(lua_State *L, int index) {
    if (!lua_isboolean(L, index)) flow_binding_raise_argument(L, index, "true or false");
    return lua_toboolean(L, index);
}

/* Reads the value on top as the one that starts at `word`. As in any table, a vec3 is
 * `{ x, y, z }`. */
void flow_binding_read_field(lua_State *L, binding *scene, const shape *values, int word,
                             flow_value *value);
void flow_binding_push_field(lua_State *L, binding *scene, flow_type type, const flow_value *value);
/* Sets each pin's field in the table on top, using again the arrays that hold its vectors. */
void flow_binding_set_fields(lua_State *L, binding *scene, flow_pins pins, const flow_value *words);

/* Fields of the table on top that the Lua side has checked. A missing text is NULL. */
const char *flow_binding_text_field(lua_State *L, const char *key);
double flow_binding_number_field(lua_State *L, const char *key);
bool flow_binding_flag_field(lua_State *L, const char *key);

#endif
