/* The columns behind rows.lua: where they are, and copies for where a raw pointer will not do. */
#include "api/rows.h"

#include "core/values.h"

#include <string.h>

/* What rows.lua asks for. Past the value types, the same numbers also name a column's type. */
enum { STREAMS = FLOW_TYPE_COUNT + 1, SPAWN_NUMBERS, ENTITIES, PROPERTY, EFFECT };

static size_t cell_size(int type) {
    if (type == SPAWN_NUMBERS) return sizeof(uint64_t);
    return type == STREAMS ? sizeof(uint32_t) : flow_cell_size((flow_type)type);
}

static const flow_rows *check_rows(lua_State *L, const binding *scene) {
    const open_rows *opened = scene->rows;
    while (opened && opened->depth != lua_tointeger(L, 1)) opened = opened->outer;
    if (!opened) flow_binding_raise(L, "rows are valid only during the call that was given them");
    return opened->rows;
}

static int push_column(lua_State *L, const void *cells, int type) {
    lua_pushlightuserdata(L, (void *)cells);
    push_whole(L, type);
    return 2;
}

/* Takes a depth, what is wanted, a name and a component. Returns the cells and their type. */
static int locate(lua_State *L) {
    binding *scene = binding_of(L);
    const flow_rows *rows = check_rows(L, scene);
    lua_Integer wanted = lua_tointeger(L, 2);
    uint32_t component = (uint32_t)lua_tointeger(L, 4);
    if (wanted == STREAMS) return push_column(L, rows->streams, STREAMS);
    if (wanted == SPAWN_NUMBERS) return push_column(L, rows->spawn_numbers, SPAWN_NUMBERS);
    if (wanted == ENTITIES) return push_column(L, rows->entities, FLOW_ENTITY);
    const char *prefab = flow_prefab_name(scene->scene, rows->prefab);
    if (wanted == PROPERTY) {
        const symbol *name = check_symbol(L, scene, 3, ROLE_PROPERTY);
        const void *cells = flow_rows_column(scene->scene, rows, name->property, component);
        if (!cells)
            flow_binding_raise(L, "prefab \"%s\" has no property \"%s\"", prefab, name->text);
        return push_column(L, cells, (int)name->property_type);
    }
    const symbol *name = check_symbol(L, scene, 3, ROLE_EFFECT);
    const void *cells = flow_rows_effect(scene->scene, rows, name->effect, component);
    if (!cells)
        flow_binding_raise(L,
                           "effect \"%s\" can be read only in the update phase, by a prefab that "
                           "receives it",
                           name->text);
    return push_column(L, cells, (int)name->effect_shape->items[0].type);
}

/* The arguments of the two copies: a depth, cells, their type, an array, and what was copied in. */
enum { AT_CELLS = 2, AT_TYPE, AT_ARRAY, AT_SNAPSHOT, AT_NAME };

static void push_cell(lua_State *L, binding *scene, int type, const void *cells, uint32_t row) {
    switch (type) {
    case FLOW_BOOL: lua_pushboolean(L, ((const bool *)cells)[row]); break;
    case FLOW_INT: push_whole(L, ((const int32_t *)cells)[row]); break;
    case STREAMS: push_whole(L, ((const uint32_t *)cells)[row]); break;
    case SPAWN_NUMBERS: push_whole(L, ((const uint64_t *)cells)[row]); break;
    default: push_word(L, scene, (flow_type)type, ((const flow_value *)cells)[row]); break;
    }
}

/* Fills the array. Returns the snapshot, which is made anew when it is too small. */
static int copy_in(lua_State *L) {
    binding *scene = binding_of(L);
    uint32_t count = check_rows(L, scene)->count;
    const void *cells = lua_touserdata(L, AT_CELLS);
    int type = (int)lua_tointeger(L, AT_TYPE);
    size_t size = count * cell_size(type);
    lua_settop(L, AT_SNAPSHOT);
    if (!lua_isuserdata(L, AT_SNAPSHOT) || lua_rawlen(L, AT_SNAPSHOT) < size)
        new_userdata(L, size + size / 2);
    memcpy(lua_touserdata(L, -1), cells, size);
    for (uint32_t row = 0; row < count; row++) {
        push_cell(L, scene, type, cells, row);
        lua_rawseti(L, AT_ARRAY, (int)row + 1);
    }
    return 1;
}

static flow_value read_cell(lua_State *L, binding *scene, int type) {
    flow_value value = {0};
    int64_t whole;
    if (type == STREAMS) {
        if (!to_whole(L, -1, &whole)) flow_binding_raise_argument(L, -1, "a stream's state");
        value.integer = (int32_t)(uint32_t)whole;
    } else if (!try_read(L, scene, -1, (flow_type)type, &value)) {
        const shape *values = check_symbol(L, scene, AT_NAME, ROLE_PROPERTY)->property_shape;
        flow_binding_read_word(L, scene, lua_gettop(L), values, 0, &value);
    }
    return value;
}

BINDING_INLINE void store_changes(lua_State *L, binding *scene, int type, size_t size) {
    uint32_t count = check_rows(L, scene)->count;
    char *cells = lua_touserdata(L, AT_CELLS);
    const char *snapshot = lua_touserdata(L, AT_SNAPSHOT);
    for (uint32_t row = 0; row < count; row++) {
        lua_rawgeti(L, AT_ARRAY, (int)row + 1);
        flow_value value = read_cell(L, scene, type);
        lua_pop(L, 1);
        if (!memcmp(&value, snapshot + row * size, size)) continue;
        if (scene->frozen && type != STREAMS)
            flow_binding_raise(L, "property \"%s\" cannot be changed in the effect phase",
                               lua_tostring(L, AT_NAME));
        memcpy(cells + row * size, &value, size);
    }
}

/* Stores only what was changed in the array, so that what `set` wrote to other rows stays. */
static int copy_out(lua_State *L) {
    binding *scene = binding_of(L);
    int type = (int)lua_tointeger(L, AT_TYPE);
    if (flow_holds_numbers((flow_type)type))
        store_changes(L, scene, FLOW_NUMBER, sizeof(double));
    else
        store_changes(L, scene, type, cell_size(type));
    return 0;
}

const luaL_Reg flow_binding_rows_privates[] = {
    {"locate", locate},
    {"copy_in", copy_in},
    {"copy_out", copy_out},
    {NULL, NULL},
};
