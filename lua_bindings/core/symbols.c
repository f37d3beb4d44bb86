#include "core/symbols.h"

#include <string.h>

enum { FIRST_CAPACITY = 64, FEWEST_TO_COLLECT = 1024 };

static const char *const role_texts[] = {
    "a string",          "a name",           "a property's name", "an event's name",
    "a function's name", "an effect's name", "a prefab's name"};

static void insert(symbol **table, uint32_t mask, uint32_t at, symbol *added) {
    while (table[at & mask]) at++;
    table[at & mask] = added;
}

static void rebuild(lua_State *L, binding *scene, int anchors, uint32_t capacity,
                    bool only_pinned) {
    symbol **by_address = flow_binding_push_memory(L, capacity * sizeof *by_address);
    symbol **by_name = flow_binding_push_memory(L, capacity * sizeof *by_name);
    for (uint32_t i = 0; scene->by_address && i <= scene->symbol_mask; i++) {
        symbol *moved = scene->by_address[i];
        if (!moved || (only_pinned && !moved->pinned)) continue;
        insert(by_address, capacity - 1, symbol_hash(moved->address), moved);
        if (moved->interned) insert(by_name, capacity - 1, (uint32_t)moved->name, moved);
    }
    lua_rawseti(L, anchors, ANCHOR_BY_NAME);
    lua_rawseti(L, anchors, ANCHOR_BY_ADDRESS);
    scene->by_address = by_address;
    scene->by_name = by_name;
    scene->symbol_mask = capacity - 1;
}

void flow_binding_start_symbols(lua_State *L, binding *scene, int anchors) {
    rebuild(L, scene, anchors, FIRST_CAPACITY, false);
    scene->collect_at = FEWEST_TO_COLLECT;
}

/* Its name is never asked for again, so the scene must keep that too, which needs no memory. */
static void pin(binding *scene, symbol *found) {
    if (!found->pinned && found->interned && scene->scene)
        flow_intern(scene->scene, found->text, NULL);
    scene->pinned_count += !found->pinned;
    found->pinned = true;
}

/* Pops a string into the anchors. */
static int anchor_text(lua_State *L, binding *scene) {
    int slot = scene->free_slot;
    if (!slot) return flow_binding_anchor(L, scene);
    lua_rawgeti(L, ANCHORS, slot);
    scene->free_slot = (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    lua_rawseti(L, ANCHORS, slot);
    return slot;
}

/* With `symbols`, the table's values are those, and the pinned ones stay. Nothing allocates. */
static void empty_table(lua_State *L, binding *scene, int slot, bool symbols) {
    lua_rawgeti(L, ANCHORS, slot);
    for (lua_pushnil(L); lua_istable(L, -2) && lua_next(L, -2);) {
        const symbol *found = symbols ? lua_touserdata(L, -1) : NULL;
        lua_pop(L, 1);
        if (found && found->pinned) continue;
        if (found) {
            lua_pushinteger(L, scene->free_slot);
            lua_rawseti(L, ANCHORS, scene->free_slot = found->slot);
        }
        lua_pushvalue(L, -1);
        lua_pushnil(L);
        lua_rawset(L, -4);
    }
}

/* A name that a call in progress has read is safe: its symbol was made since the last collection,
 * so the scene keeps it through this one. The work is paid for by the symbols that it drops. */
void flow_binding_collect_names(lua_State *L, binding *scene) {
    if (!names_are_due(scene) || !scene->scene || flow_scene_busy(scene->scene)) return;
    int top = lua_gettop(L);
    luaL_checkstack(L, 10, NULL);
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity < 4 * scene->pinned_count) capacity *= 2;
    rebuild(L, scene, ANCHORS, capacity, true);
    scene->symbol_count = scene->pinned_count;
    empty_table(L, scene, ANCHOR_SYMBOLS, true);
    empty_table(L, scene, ANCHOR_NAME_CACHE, false);
    empty_table(L, scene, ANCHOR_TEXT_CACHE, false);
    lua_settop(L, top);
    size_t held = scene->pinned_count;
    flow_scene *inner = binding_open(L, scene);
    binding_check(L, scene, flow_collect_names(inner, &held));
    scene->collect_at = FEWEST_TO_COLLECT + 2 * held + scene->pinned_count + flow_count(inner, 0);
}

/* The table of symbols is on top. */
static symbol *add_symbol(lua_State *L, binding *scene, int index) {
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    if (strlen(text) != length) flow_binding_raise(L, "a name cannot hold a zero byte");
    if (scene->symbol_count >= scene->symbol_mask / 2)
        rebuild(L, scene, ANCHORS, 2 * (scene->symbol_mask + 1), false);
    lua_pushvalue(L, index);
    symbol *added = flow_binding_push_memory(L, sizeof *added);
    lua_pushvalue(L, index);
    *added = (symbol){.address = lua_topointer(L, index), .text = text};
    added->slot = anchor_text(L, scene);
    lua_rawset(L, -3);
    insert(scene->by_address, scene->symbol_mask, symbol_hash(added->address), added);
    scene->symbol_count++;
    return added;
}

symbol *flow_binding_symbol(lua_State *L, binding *scene, int index, symbol_role role) {
    if (lua_type(L, index) != LUA_TSTRING)
        flow_binding_raise(L, "%s is needed, but got %s", role_texts[role],
                           lua_isnone(L, index) ? "nil" : luaL_typename(L, index));
    index = lua_absindex(L, index);
    luaL_checkstack(L, 7, NULL);
    if (role != ROLE_TEXT) flow_binding_collect_names(L, scene);
    /* Lua 5.4 keeps several copies of a long string, each at its own address. */
    lua_rawgeti(L, ANCHORS, ANCHOR_SYMBOLS);
    lua_pushvalue(L, index);
    lua_rawget(L, -2);
    symbol *found = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (!found) found = add_symbol(L, scene, index);
    if (role == ROLE_TEXT) pin(scene, found);
    lua_pop(L, 1);
    return found;
}

symbol *flow_binding_symbol_of(lua_State *L, binding *scene, const char *text) {
    luaL_checkstack(L, 1, NULL);
    lua_pushstring(L, text);
    symbol *found = flow_binding_symbol(L, scene, -1, ROLE_TEXT);
    lua_pop(L, 1);
    return found;
}

shape *flow_binding_new_shape(lua_State *L, binding *scene, const char *kind, const char *name,
                              size_t words) {
    shape *values = flow_binding_allocate(L, scene, sizeof *values + words * sizeof *values->items);
    values->kind = kind;
    values->name = name;
    return values;
}

void flow_binding_extend_shape(shape *values, flow_type type, const char *label) {
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        values->items[values->words++] = (struct shape_word){type, label};
}

shape *flow_binding_shape_of(lua_State *L, binding *scene, const char *kind, const char *name,
                             flow_pins pins) {
    shape *values = flow_binding_new_shape(L, scene, kind, name, FLOW_MAX_VALUE_WORDS * pins.count);
    for (size_t i = 0; i < pins.count; i++) {
        binding_open(L, scene);
        flow_pin pin = pins.items[i];
        const char *label = pin.name ? flow_binding_symbol_of(L, scene, pin.name)->text : NULL;
        flow_binding_extend_shape(values, pin.type, label);
    }
    return values;
}

static const shape *single_shape(lua_State *L, binding *scene, const char *kind,
                                 const symbol *found, flow_type type) {
    return flow_binding_shape_of(L, scene, kind, found->text,
                                 (flow_pins){&(flow_pin){NULL, type}, 1});
}

static void find_name(lua_State *L, binding *scene, symbol *found) {
    binding_check(L, scene,
                  (found->pinned ? flow_intern : flow_intern_transient)(scene->scene, found->text,
                                                                        &found->name));
    insert(scene->by_name, scene->symbol_mask, (uint32_t)found->name, found);
    found->interned = true;
}

static void find_property(lua_State *L, binding *scene, symbol *found) {
    flow_property property = flow_find_property(scene->scene, found->text);
    if (!property) return;
    pin(scene, found);
    found->property_type = flow_describe_property(scene->scene, property)->type;
    found->property_shape = single_shape(L, scene, "property", found, found->property_type);
    found->property = property;
}

static symbol *known_symbol(lua_State *L, const char *text) {
    luaL_checkstack(L, 2, NULL);
    lua_rawgeti(L, ANCHORS, ANCHOR_SYMBOLS);
    lua_getfield(L, -1, text);
    symbol *found = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return found;
}

/* Only a property that was declared since the last time can have taken another's name. */
void flow_binding_refresh_properties(lua_State *L, binding *scene) {
    for (const flow_property_info *info;
         (info = flow_describe_property(binding_open(L, scene), scene->last_refreshed + 1));
         scene->last_refreshed++) {
        symbol *found = known_symbol(L, info->name);
        if (!found || !found->property || found->property > scene->last_refreshed) continue;
        found->change_shape = NULL;
        find_property(L, scene, found);
    }
}

static void find_event(lua_State *L, binding *scene, symbol *found) {
    flow_event event = flow_find_event(scene->scene, found->text);
    if (!event) return;
    pin(scene, found);
    flow_pins values = flow_describe_event(scene->scene, event)->values;
    shape *made = flow_binding_shape_of(L, scene, "event", found->text, values);
    found->event_shape = made;
    found->event = made->event = event;
}

void flow_binding_refresh_events(lua_State *L, binding *scene) {
    for (const flow_event_def *def;
         (def = flow_describe_event(binding_open(L, scene), scene->last_event + 1));
         scene->last_event++) {
        symbol *found = known_symbol(L, def->name);
        if (!found || !found->event || found->event > scene->last_event) continue;
        found->sender_slot = 0;
        find_event(L, scene, found);
    }
}

static void find_function(lua_State *L, binding *scene, symbol *found) {
    flow_function function = flow_find_function(scene->scene, found->text);
    if (!function) return;
    pin(scene, found);
    flow_function_def def = flow_describe_function(scene->scene, function)->def;
    found->input_shape = flow_binding_shape_of(L, scene, "function", found->text, def.inputs);
    found->output_shape =
        flow_binding_shape_of(L, scene, "the result of function", found->text, def.outputs);
    found->function = function;
}

static void find_effect(lua_State *L, binding *scene, symbol *found) {
    flow_effect effect = flow_find_effect(scene->scene, found->text);
    if (!effect) return;
    pin(scene, found);
    flow_type type = flow_describe_effect(scene->scene, effect)->type;
    found->effect_shape = single_shape(L, scene, "effect", found, type);
    found->effect = effect;
}

static void find_prefab(binding *scene, symbol *found) {
    found->prefab = flow_find_prefab(scene->scene, found->text);
    if (found->prefab) pin(scene, found);
}

bool flow_binding_find_role(lua_State *L, binding *scene, symbol *found, symbol_role role) {
    binding_open(L, scene);
    if (symbol_has(found, role)) return true;
    switch (role) {
    case ROLE_NAME: find_name(L, scene, found); break;
    case ROLE_PROPERTY: find_property(L, scene, found); break;
    case ROLE_EVENT: find_event(L, scene, found); break;
    case ROLE_FUNCTION: find_function(L, scene, found); break;
    case ROLE_EFFECT: find_effect(L, scene, found); break;
    default: find_prefab(scene, found); break;
    }
    binding_open(L, scene);
    return symbol_has(found, role);
}

symbol *flow_binding_resolve(lua_State *L, binding *scene, symbol *found, symbol_role role) {
    static const char *const kinds[] = {[ROLE_PROPERTY] = "property",
                                        [ROLE_EVENT] = "event",
                                        [ROLE_FUNCTION] = "function",
                                        [ROLE_EFFECT] = "effect",
                                        [ROLE_PREFAB] = "prefab"};
    if (flow_binding_find_role(L, scene, found, role)) return found;
    if (role == ROLE_PREFAB)
        binding_check(L, scene, flow_require_prefab(scene->scene, found->text, &(flow_prefab){0}));
    flow_binding_raise(L, "unknown %s \"%s\": no prefab of this scene declares it", kinds[role],
                       found->text);
}

symbol *flow_binding_resolve_text(lua_State *L, binding *scene, const char *text,
                                  symbol_role role) {
    return flow_binding_resolve(L, scene, flow_binding_symbol_of(L, scene, text), role);
}

symbol *flow_binding_resolve_at(lua_State *L, binding *scene, int index, symbol_role role) {
    return flow_binding_resolve(L, scene, flow_binding_symbol(L, scene, index, role), role);
}
