#include "worker/lists.h"

#include "worker/vm.h"
#include "worker/words.h"

#include <math.h>

static uint64_t hash_number(uint64_t hash, double word) {
    return hash_word(hash, (flow_value){.number = isnan(word) ? NAN : word + 0.0}.bits);
}

static double as_word(uint64_t hash) { return (double)(hash >> 11); }

double list_word_from_value(const flow_scene *scene, flow_type type, flow_value value) {
    size_t count = 0;
    if (type == FLOW_TEXT) {
        const char *bytes = flow_read_text(scene, value, &count);
        return as_word(hash_bytes(0, bytes, count));
    }
    const flow_value *words = flow_read_list(scene, type, value, &count);
    layout item = layout_of_type(flow_item_type(type));
    uint64_t hash = 0;
    for (size_t i = 0; i < count * item.count; i++)
        hash = hash_number(hash, word_from_value(scene, item.types[0], words[i]));
    return as_word(hash);
}

/* The item is on top of the stack. */
/* NOLINTNEXTLINE(misc-no-recursion): a list holds no list */
static bool hash_item(const worker *self, lua_State *L, const layout *item, uint64_t *hash) {
    bool read = item->count == 1 || lua_istable(L, -1);
    for (int k = 1; read && k <= (int)item->count; k++) {
        double word = 0;
        if (item->count > 1) lua_rawgeti(L, -1, k);
        read = word_from_lua(self, L, -1, item->types[0], &word);
        if (item->count > 1) lua_pop(L, 1);
        *hash = hash_number(*hash, word);
    }
    return read;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
bool list_word_from_lua(const worker *self, lua_State *L, int index, flow_type type, double *word) {
    if (lua_type(L, index) != (type == FLOW_TEXT ? LUA_TSTRING : LUA_TTABLE)) return false;
    size_t count = lua_rawlen(L, index);
    if (type == FLOW_TEXT) {
        *word = as_word(hash_bytes(0, lua_tostring(L, index), count));
        return true;
    }
    layout item = layout_of_type(flow_item_type(type));
    uint64_t hash = 0;
    bool read = true;
    for (size_t i = 1; read && i <= count; i++) {
        lua_rawgeti(L, index, (int)i);
        read = hash_item(self, L, &item, &hash);
        lua_pop(L, 1);
    }
    *word = as_word(hash);
    return read;
}

void list_push(const worker *self, lua_State *L, flow_type type, flow_value value) {
    size_t count = 0;
    if (type == FLOW_TEXT) {
        const char *bytes = flow_read_text(self->scene, value, &count);
        lua_pushlstring(L, bytes, count);
        return;
    }
    const flow_value *words = flow_read_list(self->scene, type, value, &count);
    layout item = layout_of_type(flow_item_type(type));
    lua_createtable(L, (int)count, 0);
    for (size_t i = 1; i <= count; i++) {
        if (item.count > 1) lua_createtable(L, (int)item.count, 0);
        for (int k = 1; k <= (int)item.count; k++) {
            word_push_value(self, L, item.types[0], *words++);
            if (item.count > 1) lua_rawseti(L, -2, k);
        }
        lua_rawseti(L, -2, (int)i);
    }
}
