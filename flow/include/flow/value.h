/* Values. Nothing is tagged at run time: a declaration says what each value is. */
#ifndef FLOW_VALUE_H
#define FLOW_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers are stored in blobs and saves. */
typedef enum flow_type {
    FLOW_BOOL = 1,
    FLOW_INT = 2, /* 32 bits, wraps */
    FLOW_NUMBER = 3,
    FLOW_VEC3 = 4,
    FLOW_ENTITY = 5,
    FLOW_NAME = 6,
    FLOW_TEXT = 7, /* this and the lists are in flow/lists.h */
    FLOW_BOOL_LIST = 8,
    FLOW_INT_LIST = 9,
    FLOW_NUMBER_LIST = 10,
    FLOW_VEC3_LIST = 11,
    FLOW_ENTITY_LIST = 12,
    FLOW_NAME_LIST = 13,
    FLOW_QUAT = 14, /* a rotation: x, y, z and w. Four zeros count as none, as 0, 0, 0, 1 does */
    FLOW_QUAT_LIST = 15
} flow_type;

/* The table of types, in the order of their numbers: X(CODE, name, phrase, word, words, machine,
 * cell, adds, most). Every type's zero is words of zero bits.
 *
 *   word, words  A value is `words` words, each read, printed and saved as the type `word` is.
 *   machine      What a register or a cell holds of one word: a Bool, Int, Number or Word.
 *   cell         The bytes that one word takes in a column, and in a save.
 *   adds         Whether values can be summed, word by word.
 *   most         The greatest bits that a word of a default value may have. */
/* clang-format off */
#define FLOW_TYPES(X) \
    X(BOOL,   "bool",   "a bool",    BOOL,   1, B, 1, false, 1)                \
    X(INT,    "int",    "an int",    INT,    1, I, 4, true,  UINT32_MAX)       \
    X(NUMBER, "number", "a number",  NUMBER, 1, N, 8, true,  UINT64_MAX)       \
    X(VEC3,   "vec3",   "a vec3",    NUMBER, 3, N, 8, true,  UINT64_MAX)       \
    X(ENTITY, "entity", "an entity", ENTITY, 1, W, 8, false, 0)                \
    X(NAME,   "name",   "a name",    NAME,   1, W, 8, false, 0xFFFFFFFFFFFFFU) \
    X(TEXT,   "text",   "text",      TEXT,   1, W, 8, false, UINT32_MAX)       \
    X(BOOL_LIST,   "list of bool",   "a list of bool",   BOOL_LIST,   1, W, 8, false, UINT32_MAX) \
    X(INT_LIST,    "list of int",    "a list of int",    INT_LIST,    1, W, 8, false, UINT32_MAX) \
    X(NUMBER_LIST, "list of number", "a list of number", NUMBER_LIST, 1, W, 8, false, UINT32_MAX) \
    X(VEC3_LIST,   "list of vec3",   "a list of vec3",   VEC3_LIST,   1, W, 8, false, UINT32_MAX) \
    X(ENTITY_LIST, "list of entity", "a list of entity", ENTITY_LIST, 1, W, 8, false, UINT32_MAX) \
    X(NAME_LIST,   "list of name",   "a list of name",   NAME_LIST,   1, W, 8, false, UINT32_MAX) \
    X(QUAT,        "quat",           "a quat",           NUMBER,      4, N, 8, false, UINT64_MAX) \
    X(QUAT_LIST,   "list of quat",   "a list of quat",   QUAT_LIST,   1, W, 8, false, UINT32_MAX)

/* X(CODE) for each type that FLOW_CODE_LIST is a list of. */
#define FLOW_ITEM_TYPES(X) X(BOOL) X(INT) X(NUMBER) X(VEC3) X(ENTITY) X(NAME) X(QUAT)
/* clang-format on */

/* Types are numbered from 1 to FLOW_TYPE_COUNT, and none takes more than FLOW_MAX_VALUE_WORDS. */
enum { FLOW_TYPE_COUNT = 15, FLOW_MAX_VALUE_WORDS = 4 };

/* A generation-checked handle below 2^53. 0 is no entity. A stale one never reaches another. */
typedef uint64_t flow_entity;

/* Interned text: a hash below 2^52, the same in every scene and process. 0 is the empty name. */
typedef uint64_t flow_name;

/* One word. A vec3 takes three in a row and a quat four, x first; every other type takes one. */
typedef union flow_value {
    uint64_t bits;
    bool boolean;
    int32_t integer;
    double number;
    flow_entity entity;
    flow_name name;
    /* Opens a record for flow_update_with(): the event, and how many argument words it has. */
    struct {
        uint32_t event, words;
    } head;
} flow_value;

/* Each of these tests only for the rows that differ from its last answer, and loads nothing. */

/* How many words a value of this type takes. */
static inline uint32_t flow_type_words(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, words, ...) (words) > 1 && type == FLOW_##code ? (words):
    return FLOW_TYPES(FLOW_ROW) 1;
#undef FLOW_ROW
}

/* How many bytes each of its words takes in a column. */
static inline uint8_t flow_cell_size(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, words, machine, cell, ...)                              \
    (cell) < 8 && type == FLOW_##code ? (cell):
    return FLOW_TYPES(FLOW_ROW) 8;
#undef FLOW_ROW
}

/* The type of each of its words: a number for a vec3 or a quat. */
static inline flow_type flow_word_type(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, words, ...)                                             \
    (words) > 1 && type == FLOW_##code ? FLOW_##word:
    return FLOW_TYPES(FLOW_ROW) type;
#undef FLOW_ROW
}

/* Whether its words are numbers. */
static inline bool flow_holds_numbers(flow_type type) {
#define FLOW_ROW(code, name, phrase, word, ...)                                                    \
    (!(FLOW_##word - FLOW_NUMBER) && type == FLOW_##code) ||
    return FLOW_TYPES(FLOW_ROW) false;
#undef FLOW_ROW
}

/* The type of a list's items, and the type of a list of such items. Each gives 0 if there is none.
 */
static inline flow_type flow_item_type(flow_type list) {
#define FLOW_ROW(code) list == FLOW_##code##_LIST ? FLOW_##code:
    return FLOW_ITEM_TYPES(FLOW_ROW)(flow_type) 0;
#undef FLOW_ROW
}
static inline flow_type flow_list_type(flow_type item) {
#define FLOW_ROW(code) item == FLOW_##code ? FLOW_##code##_LIST:
    return FLOW_ITEM_TYPES(FLOW_ROW)(flow_type) 0;
#undef FLOW_ROW
}

/* Whether it is text or a list, whose word is a handle to a value with a reference count. */
static inline bool flow_is_counted(flow_type type) {
    return type == FLOW_TEXT || flow_item_type(type);
}

/* The clock's units in one second. Every common frame rate divides it. */
#define FLOW_CLOCK_RATE 705600000

#endif
