/* The reader of graph text: JSON with comments and trailing commas, as a tree in which every value
 * knows its place. The compiler sees only this tree, so another front end need only build one. */
#ifndef FLOW_COMPILER_JSON_DOCUMENT_H
#define FLOW_COMPILER_JSON_DOCUMENT_H

#include "base/memory.h"

enum { FLOW_MAX_DEPTH = 64 }; /* lists and objects within each other */

typedef enum flow_form {
    FLOW_FORM_NULL,
    FLOW_FORM_BOOL,
    FLOW_FORM_NUMBER,
    FLOW_FORM_TEXT,
    FLOW_FORM_LIST,
    FLOW_FORM_OBJECT
} flow_form;

/* An object's items are sorted by key, so that the order in the file cannot matter. */
typedef struct flow_item {
    const char *key; /* in an object */
    uint32_t line, count;
    flow_form form;
    uint32_t column : 31; /* of its key, or else of itself; from 1, in characters */
    uint32_t decimal : 1; /* a number that is written with a point or an exponent */
    union {
        bool boolean;
        double number;
        const char *text; /* valid UTF-8, with no NUL inside */
        const struct flow_item *items;
    };
} flow_item;

/* Reads UTF-8 or UTF-16. For FLOW_ERROR_GRAPH, the root's line and column are where the
 * message applies. */
flow_status flow_document_read(flow_arena *arena, const void *bytes, size_t size, flow_item *root,
                               flow_error *error);

/* NULL unless `object` is an object with that key. */
const flow_item *flow_item_find(const flow_item *object, const char *key);

/* "a list", and so on. */
const char *flow_form_text(flow_form form);

/* The length of the unsigned decimal number at `text`, or 0, whatever the locale. */
size_t flow_decimal_read(const char *text, double *number);

/* Appends UTF-8 for a code point and returns the new end. */
char *flow_utf8_write(char *at, uint32_t code);
/* The length of the valid UTF-8 character at `text`, or 0. */
size_t flow_utf8_length(const char *text);
/* The file as UTF-8 with a NUL after it and no byte-order mark. NULL when out of memory. */
char *flow_utf8_from_file(flow_arena *arena, const void *bytes, size_t *size);

#endif
