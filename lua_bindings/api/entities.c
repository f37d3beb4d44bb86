/* Spawning, destroying, naming and switching entities. */
#include "api/entities.h"

#include "core/breeding.h"
#include "core/callbacks.h"
#include "core/prepared.h"
#include "core/warnings.h"

enum { OVERRIDES_ON_STACK = 32 };

static int push_spawned(lua_State *L, binding *scene, int index, flow_prefab prefab,
                        const flow_override *overrides, size_t count) {
    flow_entity entity = 0;
    entry call;
    binding_open(L, scene);
    if (overbreeds(scene, prefab)) flow_binding_raise_breeding(L, scene, index, prefab);
    begin_running(L, scene, &call, index);
    end_running(scene, &call, spawn_or_undo(scene, prefab, overrides, count, &entity));
    push_whole(L, entity);
    return 1;
}

/* Reads the table at 3, and returns how many keys it has, which may be more than `capacity`. */
static size_t read_overrides(lua_State *L, binding *scene, flow_override *overrides,
                             size_t capacity) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, 3); lua_pop(L, 1), count++) {
        if (count >= capacity) continue;
        const symbol *property = check_symbol(L, scene, -2, ROLE_PROPERTY);
        overrides[count].property = property->property;
        flow_binding_read_field(L, scene, property->property_shape, 0, overrides[count].value);
    }
    return count;
}

static int scene_spawn(lua_State *L) {
    binding *scene = binding_self(L);
    flow_prefab prefab = check_symbol(L, scene, 2, ROLE_PREFAB)->prefab;
    if (lua_isnoneornil(L, 3)) return push_spawned(L, scene, 1, prefab, NULL, 0);
    if (!lua_istable(L, 3)) flow_binding_raise_argument(L, 3, "a table of properties");
    flow_override few[OVERRIDES_ON_STACK], *overrides = few;
    size_t capacity = OVERRIDES_ON_STACK, count;
    while ((count = read_overrides(L, scene, overrides, capacity)) > capacity) {
        overrides = flow_binding_push_memory(L, count * sizeof *overrides);
        capacity = count;
    }
    return push_spawned(L, scene, 1, prefab, overrides, count);
}

/* The spawner as it would be made now, if a reload has given one of its variables another type. Its
 * memory is scratch. */
static const spawner *as_of_now(lua_State *L, const spawner *made) {
    bool same = true;
    for (uint32_t i = 0; i < made->count; i++)
        same &= made->properties[i] == made->symbols[i]->property;
    if (same) return made;
    spawner *now = flow_binding_scratch(L, sizeof *now + sizeof(shape) +
                                               FLOW_MAX_WORDS * sizeof(struct shape_word));
    shape *values = (shape *)(now + 1);
    *values = (shape){.kind = made->values->kind, .name = made->values->name};
    *now = *made;
    now->values = values;
    for (uint32_t i = 0; i < made->count; i++) {
        now->properties[i] = made->symbols[i]->property;
        flow_binding_extend_shape(values, made->symbols[i]->property_type, made->symbols[i]->text);
    }
    return now;
}

static int run_spawner(lua_State *L) {
    binding *scene = binding_of(L);
    const spawner *made = as_of_now(L, lua_touserdata(L, lua_upvalueindex(3)));
    flow_value words[FLOW_MAX_WORDS];
    flow_override overrides[FLOW_MAX_PINS];
    check_values(L, scene, 1, made->values, words);
    spawner_fill(made, words, overrides);
    lua_rawgeti(L, ANCHORS, ANCHOR_SCENE);
    return push_spawned(L, scene, made->values->words + 1, made->prefab, overrides, made->count);
}

static int scene_spawner(lua_State *L) {
    binding *scene = binding_self(L);
    const symbol *prefab = check_symbol(L, scene, 2, ROLE_PREFAB);
    int count = lua_gettop(L) - 2;
    if (count > FLOW_MAX_PINS)
        flow_binding_raise(L, "a spawner takes at most %d properties", FLOW_MAX_PINS);
    spawner *made = flow_binding_allocate(L, scene, sizeof *made);
    shape *values = flow_binding_new_shape(L, scene, "the spawner of", prefab->text,
                                           FLOW_MAX_VALUE_WORDS * (size_t)count);
    *made = (spawner){.values = values, .prefab = prefab->prefab, .count = (uint32_t)count};
    for (int i = 0; i < count; i++) {
        const symbol *property = check_symbol(L, scene, 3 + i, ROLE_PROPERTY);
        if (!flow_prefab_has(binding_open(L, scene), prefab->prefab, property->property))
            flow_binding_raise(L, "prefab \"%s\" has no property \"%s\"", prefab->text,
                               property->text);
        made->properties[i] = property->property;
        made->symbols[i] = property;
        flow_binding_extend_shape(values, property->property_type, property->text);
    }
    flow_binding_push_closure(L, run_spawner, made);
    return 1;
}

static int scene_destroy(lua_State *L) {
    binding *scene = binding_self(L);
    flow_entity entity = check_entity(L, 2);
    entry call;
    begin_running(L, scene, &call, 1);
    end_running(scene, &call, flow_destroy(scene->scene, entity));
    return 0;
}

static int scene_alive(lua_State *L) {
    const binding *scene = binding_self(L);
    lua_pushboolean(L, flow_alive(scene->scene, check_entity(L, 2)));
    return 1;
}

static int scene_count(lua_State *L) {
    binding *scene = binding_self(L);
    flow_prefab prefab = lua_isnoneornil(L, 2) ? 0 : check_symbol(L, scene, 2, ROLE_PREFAB)->prefab;
    push_whole(L, flow_count(scene->scene, prefab));
    return 1;
}

static int scene_prefab_of(lua_State *L) {
    const binding *scene = binding_self(L);
    flow_prefab prefab = flow_prefab_of(scene->scene, check_entity(L, 2));
    lua_pushstring(L, prefab ? flow_prefab_name(scene->scene, prefab) : NULL);
    return 1;
}

static int scene_spawn_number(lua_State *L) {
    const binding *scene = binding_self(L);
    push_whole(L, flow_spawn_number(scene->scene, check_entity(L, 2)));
    return 1;
}

static int scene_set_name(lua_State *L) {
    binding *scene = binding_self(L);
    flow_name name = check_symbol(L, scene, 3, ROLE_NAME)->name;
    binding_check(L, scene, flow_set_name(scene->scene, check_entity(L, 2), name));
    return 0;
}

static int scene_find(lua_State *L) {
    binding *scene = binding_self(L);
    flow_name name = check_symbol(L, scene, 2, ROLE_NAME)->name;
    push_entity(L, flow_find_entity(scene->scene, name));
    return 1;
}

static int scene_enable(lua_State *L) {
    binding *scene = binding_self(L);
    flow_name behaviour = check_symbol(L, scene, 3, ROLE_NAME)->name;
    bool on = lua_isnone(L, 4) || check_boolean(L, 4);
    binding_check(L, scene, flow_set_enabled(scene->scene, check_entity(L, 2), behaviour, on));
    return 0;
}

static int scene_enabled(lua_State *L) {
    binding *scene = binding_self(L);
    flow_name behaviour = check_symbol(L, scene, 3, ROLE_NAME)->name;
    lua_pushboolean(L, flow_enabled(scene->scene, check_entity(L, 2), behaviour));
    binding_log_warnings(L, scene);
    return 1;
}

static int scene_set_ticking(lua_State *L) {
    static const char *const phases[] = {"tick", "effect", "update", NULL};
    binding *scene = binding_self(L);
    flow_name behaviour = check_symbol(L, scene, 3, ROLE_NAME)->name;
    flow_entity entity = check_entity(L, 2);
    bool on = check_boolean(L, 4);
    flow_phase phase =
        lua_isnoneornil(L, 5) ? FLOW_PHASE_TICK : (flow_phase)luaL_checkoption(L, 5, NULL, phases);
    binding_check(L, scene, flow_set_ticking(scene->scene, entity, behaviour, phase, on));
    return 0;
}

static int scene_set_time_scale(lua_State *L) {
    const binding *scene = binding_method(L, "set_time_scale", 2);
    flow_entity entity = check_entity(L, 2);
    binding_check(L, scene,
                  flow_set_time_scale(scene->scene, entity, check_number(L, 3, "a time scale")));
    return 0;
}

static int scene_time_scale(lua_State *L) {
    const binding *scene = binding_method(L, "time_scale", 1);
    lua_pushnumber(L, flow_time_scale(scene->scene, check_entity(L, 2)));
    return 1;
}

static int scene_random(lua_State *L) {
    const binding *scene = binding_method(L, "random", 1);
    double number;
    binding_check(L, scene, flow_random(scene->scene, check_entity(L, 2), &number));
    lua_pushnumber(L, number);
    return 1;
}

const luaL_Reg flow_binding_entity_methods[] = {
    {"spawn", scene_spawn},
    {"spawner", scene_spawner},
    {"destroy", scene_destroy},
    {"alive", scene_alive},
    {"count", scene_count},
    {"prefab_of", scene_prefab_of},
    {"spawn_number", scene_spawn_number},
    {"set_name", scene_set_name},
    {"find", scene_find},
    {"enable", scene_enable},
    {"enabled", scene_enabled},
    {"set_ticking", scene_set_ticking},
    {"set_time_scale", scene_set_time_scale},
    {"time_scale", scene_time_scale},
    {"random", scene_random},
    {NULL, NULL},
};
