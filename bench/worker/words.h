/* The one form in which tapes, logs, host.c and tuned.lua hold values: every word is a double, with
 * an entity as its spawn number and a name as its hash. */
#ifndef BENCH_WORDS_H
#define BENCH_WORDS_H

#include "worker/lists.h"

/* The type of each word of a list of values. A vec3 is three numbers, and a quat four. */
typedef struct layout {
    uint32_t count;
    uint8_t types[FLOW_MAX_WORDS];
} layout;

layout layout_of(flow_pins pins);
layout layout_of_type(flow_type type);

/* For any type but an entity, a list and a text. */
static inline double word_from_plain(flow_type type, flow_value value) {
    if (type == FLOW_NUMBER) return value.number;
    if (type == FLOW_NAME) return (double)(int64_t)value.name;
    return type == FLOW_INT ? value.integer : value.boolean;
}

static inline double word_from_value(const flow_scene *scene, flow_type type, flow_value value) {
    if (flow_is_counted(type)) return list_word_from_value(scene, type, value);
    if (type != FLOW_ENTITY) return word_from_plain(type, value);
    return (double)(int64_t)flow_spawn_number(scene, value.entity);
}

/* An entity becomes its spawn number, not its handle. */
static inline flow_value word_to_value(flow_type type, double word) {
    flow_value value = {0};
    switch (type) {
    case FLOW_BOOL: value.boolean = word != 0; break;
    case FLOW_INT: value.integer = (int32_t)(int64_t)word; break;
    case FLOW_ENTITY:
    case FLOW_NAME: value.bits = (uint64_t)(int64_t)word; break;
    default: value.number = word; break;
    }
    return value;
}

double word_from_text(const worker *self, const char *text);
/* Takes a number, a boolean, or for a name its text. Returns false for anything else. */
bool word_from_lua(const worker *self, lua_State *L, int index, flow_type type, double *word);
/* As an integer unless it is a number, which matters on Lua 5.4. */
void word_push(lua_State *L, flow_type type, double word);
/* As `scene:get` gives it, but an entity as its spawn number. */
void word_push_value(const worker *self, lua_State *L, flow_type type, flow_value value);

/* For checksums and keys. Like the library's, they catch accidents and not forgeries. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    uint64_t x = (hash ^ word) + 0x9E3779B97F4A7C15U;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}
uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size);
uint64_t hash_text(const char *text);

#endif
