/* Numbers on Lua 5.4's stack, reached without its API, which takes some 40 instructions for each.
 * Only senders and callbacks come here, and only in a scene whose `open_stack` says that this Lua
 * is laid out as every 5.4 so far. LuaJIT's faster way is the FFI. */
#ifndef FLOW_LUA_CORE_STACK_H
#define FLOW_LUA_CORE_STACK_H

#include "core/binding.h"

typedef struct BINDING_MAY_ALIAS stack_slot {
    union {
        lua_Integer integer;
        lua_Number number;
        lua_CFunction function;
    };
    uint8_t tag;
} stack_slot;

enum { TAG_INTEGER = 3, TAG_FLOAT = 19, TAG_C_FUNCTION = 22 };

/* The start of a lua_State. A call's record starts with the slot of its function. */
typedef struct BINDING_MAY_ALIAS state_head {
    void *header[2];
    stack_slot *top;
    void *global;
    stack_slot *const *call;
} state_head;

#define HEAD_OF(L) ((state_head *)(void *)(L))

/* Tries the layout against the API. It needs three free slots. */
bool flow_binding_probe_stack(lua_State *L);

BINDING_INLINE bool stack_is_open(const binding *scene) {
    return LUA_VERSION_NUM == 504 && BINDING_LIKELY(scene->open_stack);
}

/* Each of these does as much as it can of a list of types that a 0 ends, and returns how much. */
BINDING_INLINE size_t read_slots(const stack_slot *slots, const uint8_t *types, flow_value *words) {
    for (size_t i = 0;; i++, slots++) {
        uint8_t type = types[i];
        if (!type) return i;
        if (type == FLOW_NUMBER && slots->tag == TAG_FLOAT) {
            words[i].number = slots->number;
            continue;
        }
        if (slots->tag != TAG_INTEGER) return i;
        int64_t whole = slots->integer;
        flow_value made = {0};
        if (type == FLOW_INT && whole >= INT32_MIN && whole <= INT32_MAX)
            made.integer = (int32_t)whole;
        else if (type == FLOW_NUMBER)
            made.number = (double)whole;
        else if (type == FLOW_ENTITY && (uint64_t)whole <= BINDING_MAX_WHOLE)
            made.entity = (flow_entity)whole;
        else
            return i;
        words[i] = made;
    }
}

BINDING_INLINE stack_slot *put_integer(stack_slot *slot, int64_t whole) {
    slot->integer = (lua_Integer)whole;
    slot->tag = TAG_INTEGER;
    return slot + 1;
}

BINDING_INLINE size_t push_slots(lua_State *L, const uint8_t *types, const flow_value *words) {
    stack_slot *top = HEAD_OF(L)->top;
    size_t i = 0;
    for (;; i++) {
        uint8_t type = types[i];
        if (type == FLOW_INT) {
            top = put_integer(top, words[i].integer);
        } else if (type == FLOW_NUMBER) {
            top->number = words[i].number;
            top++->tag = TAG_FLOAT;
        } else if (type == FLOW_ENTITY && words[i].entity) {
            top = put_integer(top, (int64_t)words[i].entity);
        } else {
            break;
        }
    }
    HEAD_OF(L)->top = top;
    return i;
}

#endif
