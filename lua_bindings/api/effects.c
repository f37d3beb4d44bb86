/* Giving and reading effects. */
#include "api/effects.h"

#include "core/values.h"

static int scene_affect(lua_State *L) {
    binding *scene = binding_self(L);
    flow_value value[FLOW_MAX_VALUE_WORDS];
    flow_entity giver = check_entity(L, 2), target = check_entity(L, 3);
    const symbol *effect = check_symbol(L, scene, 4, ROLE_EFFECT);
    const shape *values = effect->effect_shape;
    if (values->words > 1 && lua_istable(L, 5)) flow_binding_spread_vectors(L, 5, values);
    int count = lua_gettop(L) - 4;
    if (count != values->words && count != values->words + 1)
        flow_binding_raise_count(L, values, count);
    read_values(L, scene, 5, values, value);
    double priority = count > values->words ? check_number(L, 4 + count, "a priority") : 0;
    binding_check(L, scene,
                  flow_affect(scene->scene, giver, target, effect->effect, value, priority));
    return 0;
}

static int scene_effect(lua_State *L) {
    binding *scene = binding_self(L);
    flow_value value[FLOW_MAX_VALUE_WORDS];
    int32_t count;
    flow_entity entity = check_entity(L, 2);
    const symbol *effect = check_symbol(L, scene, 3, ROLE_EFFECT);
    binding_check(L, scene, flow_get_effect(scene->scene, entity, effect->effect, value, &count));
    int words = flow_binding_push_values(L, scene, effect->effect_shape, value);
    push_whole(L, count);
    return words + 1;
}

const luaL_Reg flow_binding_effect_methods[] = {
    {"affect", scene_affect},
    {"effect", scene_effect},
    {NULL, NULL},
};
