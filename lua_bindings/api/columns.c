#include "api/columns.h"

#include "core/values.h"

void flow_binding_close_columns(column *first) {
    for (; first; first = first->next) first->readable = first->writable = first->open = 0;
}

static const column *check_open(lua_State *L) {
    const column *self = lua_touserdata(L, 1);
    if (!self->open)
        flow_binding_raise(L, "a column is valid only during the call that was given its rows: "
                              "ask `rows` for it in each call");
    return self;
}

/* The row that the index at 2 stands for. It is past any count if that is no whole number from 1.
 */
BINDING_INLINE uint64_t row_of_index(lua_State *L) {
    int64_t index;
    return to_whole(L, 2, &index) ? (uint64_t)index - 1 : UINT64_MAX;
}

/* As with any array, there is nil outside it. */
static int read_cell(lua_State *L) {
    const column *self = lua_touserdata(L, 1);
    uint64_t row = row_of_index(L);
    if (row >= self->readable) {
        check_open(L);
        return 0;
    }
    if (flow_holds_numbers((flow_type)self->type))
        lua_pushnumber(L, ((const double *)self->cells)[row]);
    else if (self->type == FLOW_BOOL)
        lua_pushboolean(L, ((const bool *)self->cells)[row]);
    else if (self->type == FLOW_INT)
        push_whole(L, ((const int32_t *)self->cells)[row]);
    else if (self->type == COLUMN_STREAMS)
        push_whole(L, ((const uint32_t *)self->cells)[row]);
    else
        push_word(L, self->owner, (flow_type)self->type, ((const flow_value *)self->cells)[row]);
    return 1;
}

static BINDING_RAISES void refuse_write(lua_State *L) {
    const column *self = check_open(L);
    if (self->is_effect)
        flow_binding_raise(L, "effect \"%s\" can only be read", self->values->name);
    if (!self->writable)
        flow_binding_raise(L, "property \"%s\" cannot be changed in the effect phase, or in a hook",
                           self->values->name);
    flow_binding_raise_argument(L, 2,
                                lua_pushfstring(L, "an index from 1 to %d", (int)self->writable));
}

static int write_cell(lua_State *L) {
    const column *self = lua_touserdata(L, 1);
    uint64_t row = row_of_index(L);
    if (row >= self->writable) refuse_write(L);
    if (self->type == COLUMN_STREAMS) {
        int64_t state;
        if (lua_type(L, 3) != LUA_TNUMBER || !to_whole(L, 3, &state))
            flow_binding_raise_argument(L, 3, "a stream's state");
        ((uint32_t *)self->cells)[row] = (uint32_t)state;
        return 0;
    }
    flow_value value;
    if (!try_read(L, self->owner, 3, (flow_type)self->type, &value))
        flow_binding_read_word(L, self->owner, 3, self->values, 0, &value);
    if (self->type == FLOW_BOOL)
        ((bool *)self->cells)[row] = value.boolean;
    else if (self->type == FLOW_INT)
        ((int32_t *)self->cells)[row] = value.integer;
    else
        ((flow_value *)self->cells)[row] = value;
    return 0;
}

static int count_cells(lua_State *L) {
    push_whole(L, check_open(L)->readable);
    return 1;
}

const luaL_Reg flow_binding_column_privates[] = {
    {"read_cell", read_cell},
    {"write_cell", write_cell},
    {"count_cells", count_cells},
    {NULL, NULL},
};
