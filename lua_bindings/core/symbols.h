/* From Lua strings to the scene's numbers, and from names back to strings. A string is found by its
 * address, which holds because the scene anchors it, so no call hashes or compares text twice. */
#ifndef FLOW_LUA_CORE_SYMBOLS_H
#define FLOW_LUA_CORE_SYMBOLS_H

#include "core/anchors.h"
#include "core/errors.h"

static inline uint32_t symbol_hash(const void *address) {
    return (uint32_t)((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15U >> 36);
}

/* These two neither allocate nor raise, and give NULL for what they have not met. */
BINDING_INLINE symbol *symbol_at(lua_State *L, const binding *scene, int index) {
    const void *address = lua_topointer(L, index);
    for (uint32_t at = symbol_hash(address);; at++) {
        symbol *found = scene->by_address[at & scene->symbol_mask];
        if (!found || found->address == address) return found;
    }
}

BINDING_INLINE symbol *symbol_named(const binding *scene, flow_name name) {
    for (uint32_t at = (uint32_t)name;; at++) {
        symbol *found = scene->by_name[at & scene->symbol_mask];
        if (!found || found->name == name) return found;
    }
}

typedef enum symbol_role {
    ROLE_TEXT,
    ROLE_NAME,
    ROLE_PROPERTY,
    ROLE_EVENT,
    ROLE_FUNCTION,
    ROLE_EFFECT,
    ROLE_PREFAB
} symbol_role;

void flow_binding_start_symbols(lua_State *L, binding *scene, int anchors);
static inline bool names_are_due(const binding *scene) {
    return scene->symbol_count - scene->pinned_count >= scene->collect_at;
}

/* If enough strings have been met as mere names, and the scene is idle, forgets them and the names
 * that the scene no longer holds. */
void flow_binding_collect_names(lua_State *L, binding *scene);
/* The symbol of the string at `index`, or of some text. Raises if it is not a string. Unless it is
 * asked for as ROLE_TEXT or is found to name a declaration, it is good until the next look-up. */
symbol *flow_binding_symbol(lua_State *L, binding *scene, int index, symbol_role role);
symbol *flow_binding_symbol_of(lua_State *L, binding *scene, const char *text);
/* Fills in one role, and returns whether the scene has such a thing. */
bool flow_binding_find_role(lua_State *L, binding *scene, symbol *found, symbol_role role);
/* After a reload, in which a variable that changes its type gets a new number. */
void flow_binding_refresh_properties(lua_State *L, binding *scene);
/* After a definition or a reload, in which an event that gains values gets a new number. */
void flow_binding_refresh_events(lua_State *L, binding *scene);
/* Raises if it has not. */
symbol *flow_binding_resolve(lua_State *L, binding *scene, symbol *found, symbol_role role);
symbol *flow_binding_resolve_text(lua_State *L, binding *scene, const char *text, symbol_role role);
BINDING_COLD symbol *flow_binding_resolve_at(lua_State *L, binding *scene, int index,
                                             symbol_role role);

BINDING_INLINE bool symbol_has(const symbol *found, symbol_role role) {
    switch (role) {
    case ROLE_TEXT: return found->pinned;
    case ROLE_NAME: return found->interned;
    case ROLE_PROPERTY: return found->property;
    case ROLE_EVENT: return found->event;
    case ROLE_FUNCTION: return found->function;
    case ROLE_EFFECT: return found->effect;
    default: return found->prefab;
    }
}

/* The argument at `index` as a property, an event and so on. Raises if it is none. */
BINDING_INLINE symbol *check_symbol(lua_State *L, binding *scene, int index, symbol_role role) {
    symbol *found = symbol_at(L, scene, index);
    return found && symbol_has(found, role) ? found
                                            : flow_binding_resolve_at(L, scene, index, role);
}

/* An empty shape with room for `words`, and a value added to it. `label` must be anchored. */
shape *flow_binding_new_shape(lua_State *L, binding *scene, const char *kind, const char *name,
                              size_t words);
void flow_binding_extend_shape(shape *values, flow_type type, const char *label);
shape *flow_binding_shape_of(lua_State *L, binding *scene, const char *kind, const char *name,
                             flow_pins pins);

#endif
