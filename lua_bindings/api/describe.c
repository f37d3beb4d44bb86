/* What a scene knows by name, as Lua tables. Each `set_` fills a field of the table on top. */
#include "api/describe.h"

#include "api/timers.h"
#include "core/errors.h"

#include <string.h>

static void set_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void set_flag(lua_State *L, const char *key, bool flag) {
    lua_pushboolean(L, flag);
    lua_setfield(L, -2, key);
}

static void set_type(lua_State *L, flow_type type) {
    set_text(L, "type", flow_item_type(type) ? "list" : flow_type_text(type));
    if (flow_item_type(type)) set_text(L, "of", flow_type_text(flow_item_type(type)));
}

static void set_pins(lua_State *L, const char *key, flow_pins pins) {
    lua_newtable(L);
    for (size_t i = 0; i < pins.count; i++) {
        lua_newtable(L);
        set_text(L, "name", pins.items[i].name);
        set_type(L, pins.items[i].type);
        lua_rawseti(L, -2, (int)i + 1);
    }
    lua_setfield(L, -2, key);
}

/* Each of these returns false past the last. */
typedef bool describer(lua_State *L, const flow_scene *scene, uint32_t number);

static bool set_prefab(lua_State *L, const flow_scene *scene, uint32_t number) {
    const char *name = flow_prefab_name(scene, number);
    if (!name) return false;
    lua_newtable(L);
    int count = 0;
    for (flow_property property = 1; flow_describe_property(scene, property); property++) {
        if (!flow_prefab_has(scene, number, property)) continue;
        lua_pushstring(L, flow_describe_property(scene, property)->name);
        lua_rawseti(L, -2, ++count);
    }
    lua_setfield(L, -2, name);
    return true;
}

static bool set_property(lua_State *L, const flow_scene *scene, uint32_t number) {
    const flow_property_info *info = flow_describe_property(scene, number);
    if (!info) return false;
    lua_newtable(L);
    set_type(L, info->type);
    set_flag(L, "variable", info->variable);
    lua_setfield(L, -2, info->name);
    return true;
}

static bool set_event(lua_State *L, const flow_scene *scene, uint32_t number) {
    const flow_event_def *def = flow_describe_event(scene, number);
    if (def && strncmp(def->name, HIDDEN_EVENT_PREFIX, strlen(HIDDEN_EVENT_PREFIX)) != 0 &&
        flow_find_event(scene, def->name) == number)
        set_pins(L, def->name, def->values);
    return def;
}

static bool set_function(lua_State *L, const flow_scene *scene, uint32_t number) {
    const flow_function_info *info = flow_describe_function(scene, number);
    if (!info) return false;
    lua_newtable(L);
    set_pins(L, "inputs", info->def.inputs);
    set_pins(L, "outputs", info->def.outputs);
    set_flag(L, "query", info->def.query);
    lua_setfield(L, -2, info->def.name);
    return true;
}

static bool set_effect(lua_State *L, const flow_scene *scene, uint32_t number) {
    static const char *const combines[] = {"sum", "min", "max", "average", "any", "priority"};
    const flow_effect_def *def = flow_describe_effect(scene, number);
    if (!def) return false;
    lua_newtable(L);
    set_text(L, "type", flow_type_text(def->type));
    set_text(L, "combine", combines[def->combine]);
    lua_setfield(L, -2, def->name);
    return true;
}

static void set_all(lua_State *L, const binding *scene, const char *key, describer *describe) {
    lua_newtable(L);
    uint32_t number = 1;
    while (describe(L, binding_open(L, scene), number)) number++;
    lua_setfield(L, -2, key);
}

static int scene_describe(lua_State *L) {
    const binding *scene = binding_method(L, "describe", 0);
    lua_newtable(L);
    set_all(L, scene, "prefabs", set_prefab);
    set_all(L, scene, "properties", set_property);
    set_all(L, scene, "events", set_event);
    set_all(L, scene, "functions", set_function);
    set_all(L, scene, "effects", set_effect);
    return 1;
}

const luaL_Reg flow_binding_describe_methods[] = {{"describe", scene_describe}, {NULL, NULL}};
