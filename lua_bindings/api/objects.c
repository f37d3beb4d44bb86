/* The fields of objects in a scene that does not use the FFI, and what lua/objects.lua asks about
 * declarations. The metamethods serve fields of one word, and leave all else to Lua. */
#include "api/objects.h"

#include "core/values.h"

#include <math.h>

typedef struct field {
    const void *key; /* the address of a pinned symbol's string */
    flow_type type;
    flow_accessor accessor;
} field;

/* One prefab's fields, by open addressing and at most a quarter full. */
typedef struct layout {
    binding *owner;
    uint32_t mask;
    field fields[];
} layout;

/* The metamethods' upvalues, after the two that all of a scene's closures have. */
enum { UP_LAYOUT = 3, UP_METHODS, UP_OBJECTS, UP_FALLBACK };

/* The key's field, or the empty one where it would go. */
BINDING_INLINE field *find_field(layout *all, const void *key) {
    for (uint32_t at = symbol_hash(key);; at++) {
        field *found = &all->fields[at & all->mask];
        if (found->key == key || !found->key) return found;
    }
}

static int fall_back(lua_State *L, int arguments) {
    lua_settop(L, arguments);
    lua_pushvalue(L, lua_upvalueindex(UP_FALLBACK));
    lua_insert(L, 1);
    lua_call(L, arguments, 1);
    return 1;
}

static int push_object(lua_State *L, flow_entity entity) {
    if (entity && entity <= INT32_MAX) {
        lua_rawgeti(L, lua_upvalueindex(UP_OBJECTS), (int)entity);
        if (lua_touserdata(L, -1)) return 1;
    }
    push_entity(L, entity);
    if (entity) lua_gettable(L, lua_upvalueindex(UP_OBJECTS));
    return 1;
}

/* The metatable is hidden, so nothing but an object comes first. */
static int read_field(lua_State *L) {
    const object *self = lua_touserdata(L, 1);
    field *found = find_field(self->layout, lua_topointer(L, 2));
    const binding *scene = self->layout->owner;
    if (!found->key) {
        lua_pushvalue(L, 2);
        lua_rawget(L, lua_upvalueindex(UP_METHODS));
        return lua_isnil(L, -1) ? fall_back(L, 2) : 1;
    }
    double number =
        scene->scene ? flow_get_scalar(&found->accessor, self->entity, scene->scene) : NAN;
    if (isnan(number)) return fall_back(L, 2);
    flow_value value = {.number = number};
    if (found->type == FLOW_INT)
        value.integer = (int32_t)number;
    else if (found->type == FLOW_BOOL)
        value.boolean = number > 0;
    else if (found->type != FLOW_NUMBER)
        value.bits = (uint64_t)(int64_t)number;
    if (found->type == FLOW_ENTITY) return push_object(L, value.entity);
    return try_push(L, scene, ANCHORS, found->type, value) ? 1 : fall_back(L, 2);
}

static int write_field(lua_State *L) {
    const object *self = lua_touserdata(L, 1);
    const field *found = find_field(self->layout, lua_topointer(L, 2));
    const binding *scene = self->layout->owner;
    flow_value value;
    bool done = found->key && scene->scene && try_read(L, scene, 3, found->type, &value) &&
                flow_set(scene->scene, self->entity, found->accessor.property, &value) == FLOW_OK;
    return done ? 0 : fall_back(L, 3);
}

/* Takes properties' names by key, the methods, the objects by handle, and the two fallbacks.
 * Returns the layout, __index and __newindex. */
static int new_layout(lua_State *L) {
    enum { AT_NAMES = 1, AT_METHODS, AT_OBJECTS, AT_READ, AT_WRITE, AT_LAYOUT };
    binding *scene = binding_of(L);
    uint32_t capacity = 4, count = 0;
    for (lua_pushnil(L); lua_next(L, AT_NAMES); lua_pop(L, 1)) count++;
    while (capacity < 4 * count) capacity *= 2;
    layout *made = flow_binding_push_memory(L, sizeof *made + capacity * sizeof(field));
    made->owner = scene;
    made->mask = capacity - 1;
    for (lua_pushnil(L); lua_next(L, AT_NAMES); lua_pop(L, 1)) {
        const void *key = check_symbol(L, scene, -2, ROLE_TEXT)->address;
        const symbol *property = check_symbol(L, scene, -1, ROLE_PROPERTY);
        if (flow_type_words(property->property_type) == 1)
            *find_field(made, key) =
                (field){key, property->property_type, {.property = property->property}};
    }
    for (int fallback = AT_READ; fallback <= AT_WRITE; fallback++) {
        const int upvalues[] = {lua_upvalueindex(1), ANCHORS,    AT_LAYOUT,
                                AT_METHODS,          AT_OBJECTS, fallback};
        for (int i = 0; i < UP_FALLBACK; i++) lua_pushvalue(L, upvalues[i]);
        lua_pushcclosure(L, fallback == AT_READ ? read_field : write_field, UP_FALLBACK);
    }
    return 3;
}

/* Takes a handle, a layout, its metatable, and an object to give them to or nil for a new one. */
static int make_object(lua_State *L) {
    lua_settop(L, 4);
    object *made = lua_isnil(L, 4) ? new_userdata(L, sizeof *made) : lua_touserdata(L, 4);
    layout *fields = lua_touserdata(L, 2);
    *made =
        (object){flow_binding_object_mark, fields->owner, (flow_entity)lua_tonumber(L, 1), fields};
    lua_pushvalue(L, 3);
    lua_setmetatable(L, -2);
    return 1;
}

/* Takes any value. Returns an object's class and handle, or else nil. */
static int parts_of(lua_State *L) {
    const object *self = classic_object_at(L, 1);
    if (!self) {
        lua_pushnil(L);
        return 1;
    }
    lua_getmetatable(L, 1);
    lua_rawgeti(L, -1, 1);
    push_whole(L, self->entity);
    return 2;
}

/* Takes a message, and raises it at the line that called into the module. */
static int raise_message(lua_State *L) { flow_binding_raise(L, "%s", luaL_checkstring(L, 1)); }

void flow_binding_open_objects(lua_State *L) {
    const luaL_Reg functions[] = {{"make_object", make_object},
                                  {"parts_of", parts_of},
                                  {"raise", raise_message},
                                  {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}

/* ---- Declarations ---------------------------------------------------------------------------- */

/* Takes a prefab's name. Returns the types of its properties and variables, by name. */
static int fields_of(lua_State *L) {
    binding *scene = binding_of(L);
    flow_prefab prefab = check_symbol(L, scene, 1, ROLE_PREFAB)->prefab;
    const flow_property_info *info;
    lua_newtable(L);
    for (flow_property i = 1; (info = flow_describe_property(binding_open(L, scene), i)); i++) {
        if (!flow_prefab_has(scene->scene, prefab, i)) continue;
        const char *name = info->name;
        lua_pushstring(L, flow_type_text(info->type));
        lua_setfield(L, -2, name);
    }
    return 1;
}

/* Takes "event", "change", "function" or "effect", and a name. Returns a list of its values' types,
 * and one of their names. Those of a function are its results. */
static int types_of(lua_State *L) {
    static const char *const kinds[] = {"event", "change", "function", "effect", NULL};
    static const symbol_role roles[] = {ROLE_EVENT, ROLE_PROPERTY, ROLE_FUNCTION, ROLE_EFFECT};
    binding *scene = binding_of(L);
    int kind = luaL_checkoption(L, 1, NULL, kinds), count = 0;
    const symbol *found = check_symbol(L, scene, 2, roles[kind]);
    const shape *values = (const shape *[]){found->event_shape, found->property_shape,
                                            found->output_shape, found->effect_shape}[kind];
    lua_newtable(L);
    lua_newtable(L);
    for (int i = 0; i < values->words; i += (int)flow_type_words(values->items[i].type)) {
        lua_pushstring(L, flow_type_text(values->items[i].type));
        lua_rawseti(L, -3, ++count);
        lua_pushstring(L, values->items[i].label);
        lua_rawseti(L, -2, count);
    }
    return 2;
}

static int check_writable(lua_State *L) {
    if (flow_scene_frozen(binding_of(L)->scene))
        flow_binding_raise(L, "cannot set a variable in the effect phase or in a hook");
    return 0;
}

const luaL_Reg flow_binding_object_privates[] = {
    {"new_layout", new_layout},
    {"fields_of", fields_of},
    {"types_of", types_of},
    {"check_writable", check_writable},
    {NULL, NULL},
};
