#include "json_match.h"

#include "stage.h"

#include <jansson.h>
#include <stdlib.h>

char *with_quotes(const char *text) {
    char *copy = malloc(strlen(text) + 1), *end = copy;
    assert_non_null(copy);
    do *end++ = (char)(*text == '\'' ? '"' : *text == '`' ? '\'' : *text);
    while (*text++);
    return copy;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool matches(json_t *value, json_t *pattern) {
    if (json_is_null(pattern)) return !value;
    if (json_is_number(pattern))
        return json_is_number(value) && json_number_value(value) == json_number_value(pattern);
    if (json_is_object(pattern)) {
        const char *key;
        json_t *inner;
        json_object_foreach(pattern, key,
                            inner) if (!matches(json_object_get(value, key), inner)) return false;
        return json_is_object(value);
    }
    if (!json_is_array(pattern) || !json_is_array(value)) return json_equal(value, pattern);
    const char *first = json_string_value(json_array_get(pattern, 0));
    size_t loose = first && !strcmp(first, "..."), found = loose;
    for (size_t i = 0; i < json_array_size(value) && found < json_array_size(pattern); i++)
        found += matches(json_array_get(value, i), json_array_get(pattern, found));
    return found == json_array_size(pattern) && (loose || found == json_array_size(value));
}

void expect_json(const char *json, const char *pattern) {
    char *text = with_quotes(pattern);
    json_t *value = json_loads(json, JSON_REJECT_DUPLICATES, NULL),
           *wanted = json_loads(text, 0, NULL);
    bool matched = value && wanted && matches(value, wanted);
    json_decref(value);
    json_decref(wanted);
    free(text);
    if (matched) return;
    fprintf(stderr, "%s\ndoes not match\n%s\n", json, pattern);
    fail();
}
