#include "worker/lists.h"

#include "worker/vm.h"
#include "worker/words.h"

#include <math.h>

static json_t *contents; /* by type and word; NULL unless they are kept */

static uint64_t hash_number(uint64_t hash, double word) {
    return hash_word(hash, (flow_value){.number = isnan(word) ? NAN : word + 0.0}.bits);
}

typedef struct contents_key {
    char text[32];
} contents_key;

static contents_key key_of(flow_type type, double word) {
    contents_key key;
    snprintf(key.text, sizeof key.text, "%d %.17g", (int)type, word);
    return key;
}

void lists_keep_contents(void) {
    json_decref(contents);
    contents = json_object();
}

const json_t *list_contents(flow_type type, double word) {
    return json_object_get(contents, key_of(type, word).text);
}

/* A list or text as it is read. */
typedef struct reading {
    uint64_t hash;
    json_t *kept;
} reading;

static reading begin_list(void) { return (reading){.kept = contents ? json_array() : NULL}; }

static void add_word(reading *list, double word) {
    list->hash = hash_number(list->hash, word);
    if (list->kept)
        json_array_append_new(list->kept,
                              json_integer((json_int_t)(flow_value){.number = word}.bits));
}

static double finish(reading read, flow_type type) {
    double word = (double)(read.hash >> 11);
    if (read.kept) json_object_set_new(contents, key_of(type, word).text, read.kept);
    return word;
}

static double word_from_bytes(const char *bytes, size_t size) {
    json_t *kept = contents ? json_stringn_nocheck(size ? bytes : "", size) : NULL;
    return finish((reading){hash_bytes(0, bytes, size), kept}, FLOW_TEXT);
}

double list_word_from_value(const flow_scene *scene, flow_type type, flow_value value) {
    size_t count = 0;
    if (type == FLOW_TEXT) {
        const char *bytes = flow_read_text(scene, value, &count);
        return word_from_bytes(bytes, count);
    }
    const flow_value *words = flow_read_list(scene, type, value, &count);
    layout item = layout_of_type(flow_item_type(type));
    reading list = begin_list();
    for (size_t i = 0; i < count * item.count; i++)
        add_word(&list, word_from_value(scene, item.types[0], words[i]));
    return finish(list, type);
}

/* The item is on top of the stack. */
/* NOLINTNEXTLINE(misc-no-recursion): a list holds no list */
static bool add_item(const worker *self, lua_State *L, const layout *item, reading *list) {
    bool read = item->count == 1 || lua_istable(L, -1);
    for (int k = 1; read && k <= (int)item->count; k++) {
        double word = 0;
        if (item->count > 1) lua_rawgeti(L, -1, k);
        read = word_from_lua(self, L, -1, item->types[0], &word);
        if (item->count > 1) lua_pop(L, 1);
        add_word(list, word);
    }
    return read;
}

/* NOLINTNEXTLINE(misc-no-recursion): likewise */
bool list_word_from_lua(const worker *self, lua_State *L, int index, flow_type type, double *word) {
    if (lua_type(L, index) != (type == FLOW_TEXT ? LUA_TSTRING : LUA_TTABLE)) return false;
    size_t count = lua_rawlen(L, index);
    if (type == FLOW_TEXT) {
        *word = word_from_bytes(lua_tostring(L, index), count);
        return true;
    }
    layout item = layout_of_type(flow_item_type(type));
    reading list = begin_list();
    bool read = true;
    for (size_t i = 1; read && i <= count; i++) {
        lua_rawgeti(L, index, (int)i);
        read = add_item(self, L, &item, &list);
        lua_pop(L, 1);
    }
    *word = finish(list, type);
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
