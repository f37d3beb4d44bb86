/* What rows.lua needs of the flow_rows that are open: their columns, and lists of who they are. */
#include "api/rows.h"

#include "api/columns.h"
#include "core/values.h"

/* What rows.lua asks for. */
enum { PROPERTY = 1, EFFECT, STREAMS, ENTITIES, SPAWN_NUMBERS };

/* The arguments of open_column(), of which list_rows() takes the first two and an array. */
enum { AT_DEPTH = 1, AT_WANTED, AT_NAME, AT_COMPONENT, AT_COLUMN, AT_ARRAY = AT_NAME };

static open_rows *check_rows(lua_State *L, const binding *scene) {
    open_rows *opened = scene->rows;
    while (opened && opened->depth != lua_tointeger(L, AT_DEPTH)) opened = opened->outer;
    if (!opened) flow_binding_raise(L, "rows are valid only during the call that was given them");
    return opened;
}

static column locate(lua_State *L, binding *scene, const flow_rows *rows) {
    column found = {.open = 1, .readable = rows->count, .writable = rows->count, .owner = scene};
    uint32_t component = (uint32_t)lua_tointeger(L, AT_COMPONENT);
    lua_Integer wanted = lua_tointeger(L, AT_WANTED);
    if (wanted == STREAMS) {
        found.cells = rows->streams;
        found.type = COLUMN_STREAMS;
        return found;
    }
    found.is_effect = wanted == EFFECT;
    const symbol *name =
        check_symbol(L, scene, AT_NAME, found.is_effect ? ROLE_EFFECT : ROLE_PROPERTY);
    found.values = found.is_effect ? name->effect_shape : name->property_shape;
    found.type = (int)found.values->items[0].type;
    if (flow_is_counted((flow_type)found.type))
        flow_binding_raise(
            L, "property \"%s\" is a list or text, which has no column: use get and set",
            name->text);
    found.cells = found.is_effect
                      ? (void *)flow_rows_effect(scene->scene, rows, name->effect, component)
                      : flow_rows_column(scene->scene, rows, name->property, component);
    if (found.is_effect || flow_scene_frozen(scene->scene)) found.writable = 0;
    if (found.cells) return found;
    if (found.is_effect)
        flow_binding_raise(L,
                           "effect \"%s\" can be read only in the update phase, by a prefab that "
                           "receives it",
                           name->text);
    flow_binding_raise(L, "prefab \"%s\" has no property \"%s\"",
                       flow_prefab_name(scene->scene, rows->prefab), name->text);
}

/* Opens the column that it is given, or a new one. Returns that, its type, its cells, and how many
 * of those may be read and written. */
static int open_column(lua_State *L) {
    binding *scene = binding_of(L);
    open_rows *opened = check_rows(L, scene);
    column found = locate(L, scene, opened->rows);
    lua_settop(L, AT_COLUMN);
    if (lua_isnil(L, AT_COLUMN)) {
        flow_binding_push_memory(L, sizeof found);
        lua_rawgeti(L, ANCHORS, ANCHOR_COLUMN_METATABLE);
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        flow_binding_anchor(L, scene);
    }
    column *self = lua_touserdata(L, -1);
    found.next = self->open ? self->next : opened->columns;
    if (!self->open) opened->columns = self;
    *self = found;
    push_whole(L, self->type);
    lua_pushlightuserdata(L, self->cells);
    push_whole(L, self->readable);
    push_whole(L, self->writable);
    return 5;
}

/* Fills the array, unless that is false because it is up to date. */
static int list_rows(lua_State *L) {
    const flow_rows *rows = check_rows(L, binding_of(L))->rows;
    const uint64_t *words =
        lua_tointeger(L, AT_WANTED) == ENTITIES ? rows->entities : rows->spawn_numbers;
    if (!lua_istable(L, AT_ARRAY)) return 0;
    for (uint32_t row = 0; row < rows->count; row++) {
        push_whole(L, words[row]);
        lua_rawseti(L, AT_ARRAY, (int)row + 1);
    }
    return 0;
}

const luaL_Reg flow_binding_rows_privates[] = {
    {"open_column", open_column},
    {"list_rows", list_rows},
    {NULL, NULL},
};
