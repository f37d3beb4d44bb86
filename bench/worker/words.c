#include "worker/words.h"

#include "worker/vm.h"

#include <string.h>

layout layout_of(flow_pins pins) {
    layout words = {0};
    for (size_t i = 0; i < pins.count; i++) {
        flow_type type = pins.items[i].type;
        for (uint32_t k = 0; k < flow_type_words(type); k++)
            words.types[words.count++] = (uint8_t)flow_word_type(type);
    }
    return words;
}

layout layout_of_type(flow_type type) { return layout_of((flow_pins){&(flow_pin){"", type}, 1}); }

double word_from_text(const worker *self, const char *text) {
    flow_name name = 0;
    vm_check(self, flow_intern(self->scene, text, &name));
    return (double)name;
}

bool word_from_lua(const worker *self, lua_State *L, int index, flow_type type, double *word) {
    if (flow_is_counted(type)) return list_word_from_lua(self, L, index, type, word);
    int given = lua_type(L, index);
    if (given == LUA_TNUMBER)
        *word = lua_tonumber(L, index);
    else if (given == LUA_TBOOLEAN)
        *word = lua_toboolean(L, index);
    else if (given == LUA_TSTRING && type == FLOW_NAME)
        *word = word_from_text(self, lua_tostring(L, index));
    else
        return false;
    return true;
}

void word_push(lua_State *L, flow_type type, double word) {
    if (type == FLOW_NUMBER)
        lua_pushnumber(L, word);
    else
        lua_pushinteger(L, (lua_Integer)word);
}

void word_push_value(const worker *self, lua_State *L, flow_type type, flow_value value) {
    if (type == FLOW_BOOL)
        lua_pushboolean(L, value.boolean);
    else if (type == FLOW_NAME)
        lua_pushstring(L, flow_name_text(self->scene, value.name));
    else
        word_push(L, type, word_from_value(self->scene, type, value));
}

uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < 8 ? size - at : 8);
        hash = hash_word(hash, word);
    }
    return hash_word(hash, size);
}

uint64_t hash_text(const char *text) { return hash_bytes(0, text, strlen(text)); }
