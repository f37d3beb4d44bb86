/* Reading and writing properties. */
#include "api/properties.h"

#include "core/values.h"

static BINDING_RAISES void raise_access(lua_State *L, const binding *scene, flow_entity entity,
                                        const symbol *property) {
    if (!entity)
        flow_binding_raise(L, "property \"%s\" needs an entity, but got nil", property->text);
    flow_binding_raise_failure(L, scene);
}

BINDING_INLINE int get(lua_State *L, binding *scene, flow_entity entity, const symbol *property) {
    flow_value value[FLOW_MAX_VALUE_WORDS];
    if (flow_get(scene->scene, entity, property->property, value) != FLOW_OK)
        raise_access(L, scene, entity, property);
    int words = (int)flow_type_words(property->property_type);
    if (words == 1) {
        push_word(L, scene, property->property_type, value[0]);
        return 1;
    }
    for (int i = 0; i < words; i++) lua_pushnumber(L, value[i].number);
    return words;
}

BINDING_INLINE int set(lua_State *L, binding *scene, flow_entity entity, const symbol *property,
                       int first) {
    flow_value value[FLOW_MAX_VALUE_WORDS];
    const shape *values = property->property_shape;
    if (values->words > 1 && lua_istable(L, first)) flow_binding_spread_vectors(L, first, values);
    int top = lua_gettop(L);
    /* As with any Lua function of fixed parameters, trailing nils are as good as none. */
    for (; top >= first + values->words; top--)
        if (!lua_isnil(L, top)) flow_binding_raise_count(L, values, top - first + 1);
    read_values(L, scene, first, values, value);
    if (flow_set(scene->scene, entity, property->property, value) != FLOW_OK)
        raise_access(L, scene, entity, property);
    return 0;
}

static int scene_get(lua_State *L) {
    binding *scene = binding_self(L);
    const symbol *property = check_symbol(L, scene, 3, ROLE_PROPERTY);
    return get(L, scene, check_entity(L, 2), property);
}

static int scene_set(lua_State *L) {
    binding *scene = binding_self(L);
    const symbol *property = check_symbol(L, scene, 3, ROLE_PROPERTY);
    return set(L, scene, check_entity(L, 2), property, 4);
}

/* One upvalue leads to both, which saves a call into Lua's API on the hottest path there is. */
typedef struct accessor {
    binding *owner;
    const symbol *property;
} accessor;

static int run_getter(lua_State *L) {
    const accessor *made = lua_touserdata(L, lua_upvalueindex(3));
    binding_open(L, made->owner);
    return get(L, made->owner, check_entity(L, 1), made->property);
}

static int run_setter(lua_State *L) {
    const accessor *made = lua_touserdata(L, lua_upvalueindex(3));
    binding_open(L, made->owner);
    return set(L, made->owner, check_entity(L, 1), made->property, 2);
}

/* The pair is kept, so that a handler may ask for it again and again without garbage. */
static int scene_property(lua_State *L) {
    binding *scene = binding_method(L, "property", 1);
    symbol *property = check_symbol(L, scene, 2, ROLE_PROPERTY);
    if (!property->accessor_slot) {
        accessor *made = flow_binding_allocate(L, scene, sizeof *made);
        *made = (accessor){scene, property};
        flow_binding_push_closure(L, run_setter, made);
        flow_binding_push_closure(L, run_getter, made);
        int slot = flow_binding_anchor(L, scene);
        flow_binding_anchor(L, scene);
        property->accessor_slot = slot;
    }
    lua_rawgeti(L, ANCHORS, property->accessor_slot);
    lua_rawgeti(L, ANCHORS, property->accessor_slot + 1);
    return 2;
}

static int scene_has(lua_State *L) {
    binding *scene = binding_self(L);
    symbol *property = symbol_at(L, scene, 3);
    if (!property) property = flow_binding_symbol(L, scene, 3, ROLE_PROPERTY);
    bool known = flow_binding_find_role(L, scene, property, ROLE_PROPERTY);
    flow_prefab prefab = flow_prefab_of(scene->scene, check_entity(L, 2));
    lua_pushboolean(L,
                    known && prefab && flow_prefab_has(scene->scene, prefab, property->property));
    return 1;
}

const luaL_Reg flow_binding_property_methods[] = {
    {"get", scene_get}, {"set", scene_set}, {"property", scene_property},
    {"has", scene_has}, {NULL, NULL},
};
