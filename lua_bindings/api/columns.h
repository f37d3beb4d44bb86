/* A column as Lua holds it: a userdata that checks each access, and reaches the cells themselves.
 */
#ifndef FLOW_LUA_API_COLUMNS_H
#define FLOW_LUA_API_COLUMNS_H

#include "core/binding.h"

/* Past the value types, a column may hold the states of the random streams. */
enum { COLUMN_STREAMS = FLOW_TYPE_COUNT + 1 };

typedef struct column {
    /* Nonzero until the call ends that it was handed to. ffi/columns.lua reads it here. No cell has
     * this type, so LuaJIT knows that a loop's stores cannot change it. */
    uint16_t open;
    int type;
    uint32_t readable, writable; /* how many rows are, now */
    void *cells;
    binding *owner;
    const shape *values; /* for errors */
    bool is_effect;
    struct column *next; /* that the same call has open */
} column;

/* Private functions of each scene: a column's metamethods. */
extern const luaL_Reg flow_binding_column_privates[];

/* Ends the life of a list of columns. It needs no Lua, so no error can leave one open. */
void flow_binding_close_columns(column *first);

#endif
