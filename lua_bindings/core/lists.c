#include "core/lists.h"

#include "core/values.h"

enum { WORDS_ON_STACK = 128 };

/* A finalizer may use the scene at each allocation, so the items are looked up again each time. */
void flow_binding_push_counted(lua_State *L, binding *scene, flow_type type, flow_value value) {
    size_t count;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (type == FLOW_TEXT) {
        const char *text = flow_read_text(binding_open(L, scene), value, &count);
        lua_pushlstring(L, text, count);
        return;
    }
    flow_type item = flow_item_type(type);
    size_t words = flow_type_words(item);
    flow_read_list(binding_open(L, scene), type, value, &count);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0;; i++) {
        const flow_value *items = flow_read_list(binding_open(L, scene), type, value, &count);
        if (i >= count) return;
        flow_value copy[FLOW_MAX_VALUE_WORDS] = {{0}};
        for (size_t k = 0; k < words; k++) copy[k] = items[i * words + k];
        if (item == FLOW_ENTITY && !copy->entity)
            lua_pushboolean(L, false);
        else
            flow_binding_push_field(L, scene, item, copy);
        lua_rawseti(L, -2, (int)i + 1);
    }
}

static bool try_item(lua_State *L, binding *scene, flow_type type, flow_value *item) {
    if (flow_type_words(type) > 1) return flow_binding_vector_at(L, -1, type, item);
    if (type == FLOW_ENTITY && !lua_toboolean(L, -1)) {
        item->entity = 0;
        return true;
    }
    if (type != FLOW_NAME || lua_type(L, -1) != LUA_TSTRING)
        return try_read(L, scene, -1, type, item);
    item->name = check_symbol(L, scene, -1, ROLE_NAME)->name;
    return true;
}

/* Its keys must be 1 to n, or something would be lost. */
static size_t count_items(lua_State *L, int index, const shape *values, int word) {
    size_t length = lua_rawlen(L, index), keys = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) keys++;
    bool whole = keys == length;
    for (size_t i = 0; whole && i < length; i++) {
        lua_rawgeti(L, index, (int)i + 1);
        whole = !lua_isnil(L, -1);
        lua_pop(L, 1);
    }
    if (!whole)
        flow_binding_raise_word(L, index, values, word, "a list, with keys from 1 up and no gaps");
    return length;
}

static flow_status read_list(lua_State *L, binding *scene, int index, const shape *values, int word,
                             flow_value *value) {
    flow_type type = values->items[word].type, item = flow_item_type(type);
    size_t count = count_items(L, index, values, word), words = flow_type_words(item);
    flow_value few[WORDS_ON_STACK], *items = few;
    if (count * words > WORDS_ON_STACK)
        items = flow_binding_push_memory(L, count * words * sizeof *items);
    /* No collection may forget the first names before the list holds them. */
    size_t due = scene->symbol_count - scene->pinned_count + count + 1;
    if (item == FLOW_NAME && scene->collect_at < due) {
        flow_binding_collect_names(L, scene);
        scene->collect_at += count;
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (int)i + 1);
        if (!try_item(L, scene, item, items + i * words)) {
            int at = lua_gettop(L);
            flow_binding_raise_word(
                L, at, values, word,
                lua_pushfstring(L, "%s as item %d", flow_binding_type_in_table(item), (int)i + 1));
        }
        lua_pop(L, 1);
    }
    return flow_make_list(binding_open(L, scene), type, items, count, value);
}

/* The scene takes the list, so no change to it is lost: see lua/copies.lua. */
static void stop_watching(lua_State *L, int index) {
    lua_rawgeti(L, ANCHORS, ANCHOR_WATCHED);
    lua_pushvalue(L, index);
    lua_pushnil(L);
    lua_rawset(L, -3);
}

void flow_binding_read_counted(lua_State *L, binding *scene, int index, const shape *values,
                               int word, flow_value *value) {
    int top = lua_gettop(L);
    index = lua_absindex(L, index);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (values->items[word].type == FLOW_TEXT) {
        size_t size;
        const char *text = lua_tolstring(L, index, &size);
        binding_check(L, scene, flow_make_text(binding_open(L, scene), text, size, value));
    } else {
        if (scene->has_lua_state) stop_watching(L, index);
        binding_check(L, scene, read_list(L, scene, index, values, word, value));
    }
    flow_release_value(scene->scene, *value);
    lua_settop(L, top);
}
