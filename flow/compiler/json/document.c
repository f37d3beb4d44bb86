#include "compiler/json/document.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Texts are unescaped in place, in the reader's own copy of the file. Each function returns false
 * after a failure, which `error` then holds. */
typedef struct reader {
    flow_arena *arena;
    char *at, *end;
    uint32_t line;
    const char *margin;         /* where the line would start if each character took one byte */
    FLOW_ARRAY(flow_item) open; /* the items so far of every list and object not yet closed */
    flow_error *error;
} reader;

static FLOW_PRINTF(2, 3) bool fail(reader *r, const char *format, ...) {
    va_list args;
    va_start(args, format);
    flow_error_set_list(r->error, FLOW_ERROR_GRAPH, format, args);
    va_end(args);
    return false;
}

static bool out_of_memory(reader *r) {
    flow_error_memory(r->error);
    return false;
}

static bool starts(const reader *r, const char *text) {
    return !strncmp(r->at, text, strlen(text));
}

static bool at_curly_quote(const reader *r) {
    return starts(r, "\xE2\x80") && (unsigned char)r->at[2] >= 0x98 &&
           (unsigned char)r->at[2] <= 0x9F;
}

static size_t word_length(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
}

/* Names the likely cause, where what stands there shows one. */
static bool unexpected(reader *r, const char *wanted) {
    if (r->at == r->end) return fail(r, "the file ends where %s should follow", wanted);
    if (starts(r, "<<<<<<<") || starts(r, "=======") || starts(r, ">>>>>>>") ||
        starts(r, "|||||||"))
        return fail(r, "a merge marker (%.7s) was left in the file", r->at);
    if (at_curly_quote(r)) return fail(r, "a curly quote (%.3s): use straight quotes (\")", r->at);
    if (*r->at == '\'') return fail(r, "a single quote: text stands in double quotes (\")");
    if (*r->at == '#') return fail(r, "a comment starts with //, not with #");
    if (starts(r, "\xC2\xA0")) return fail(r, "a no-break space: use an ordinary one");
    size_t length = word_length(r->at) ? word_length(r->at) : flow_utf8_length(r->at);
    if (!length || (unsigned char)*r->at < ' ' || *r->at == 0x7F)
        return fail(r,
                    "byte 0x%02X where %s should stand: is the file saved as UTF-8 or UTF-16 text?",
                    (unsigned char)*r->at, wanted);
    return fail(r, "expected %s, but found %.*s", wanted, length > 40 ? 40 : (int)length, r->at);
}

static void advance(reader *r) {
    bool ends = *r->at == '\n' || (*r->at == '\r' && r->at[1] != '\n');
    r->line += ends;
    r->margin = ends ? r->at + 1 : r->margin + ((*r->at & 0xC0) == 0x80);
    r->at++;
}

static flow_item item_here(const reader *r) {
    return (flow_item){.line = r->line, .column = (uint32_t)(r->at - r->margin) + 1};
}

static bool skip_space(reader *r) {
    for (;;) {
        while (*r->at == ' ' || *r->at == '\t' || *r->at == '\n' || *r->at == '\r') advance(r);
        if (*r->at != '/') return true;
        if (r->at[1] == '/') {
            r->at += strcspn(r->at, "\r\n");
        } else if (r->at[1] == '*') {
            const char *close = strstr(r->at + 2, "*/");
            if (!close) return fail(r, "this comment is never closed");
            while (r->at < close + 2) advance(r);
        } else {
            return true;
        }
    }
}

static bool read_hex(reader *r, uint32_t *code) {
    char digits[5] = "";
    for (size_t i = 0; i < 4; i++) {
        if (!*r->at || !strchr("0123456789abcdefABCDEF", *r->at))
            return fail(r, "\\u needs four hexadecimal digits");
        digits[i] = *r->at++;
    }
    *code = (uint32_t)strtoul(digits, NULL, 16);
    return true;
}

static bool read_escape(reader *r, char **out) {
    static const char names[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *name = r->at[1] ? strchr(names, r->at[1]) : NULL;
    if (!name && r->at[1] != 'u') return fail(r, "a backslash in text is written twice (\\\\)");
    r->at += 2;
    if (name) {
        *(*out)++ = meanings[name - names];
        return true;
    }
    uint32_t code = 0, low = 0;
    if (!read_hex(r, &code)) return false;
    if ((code & 0xFC00) == 0xD800 && starts(r, "\\u")) {
        r->at += 2;
        if (!read_hex(r, &low)) return false;
        if ((low & 0xFC00) == 0xDC00) code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (!code || (code & ~0x7FFU) == 0xD800) return fail(r, "\\u%04X cannot stand in text", code);
    *out = flow_utf8_write(*out, code);
    return true;
}

static bool read_text(reader *r, const char **text) {
    char *out = ++r->at;
    bool curly = false;
    *text = out;
    while (*r->at != '"') {
        size_t length = flow_utf8_length(r->at);
        if (r->at == r->end || *r->at == '\n' || *r->at == '\r')
            return fail(r, "this text is not closed on its line%s",
                        curly ? ": a curly quote does not close it, use a straight one (\")" : "");
        if (!length || !*r->at)
            return fail(r, "byte 0x%02X is not UTF-8 text: save the file as UTF-8",
                        (unsigned char)*r->at);
        if (*r->at == '\\') {
            if (!read_escape(r, &out)) return false;
            continue;
        }
        curly |= length == 3 && at_curly_quote(r);
        r->margin += length - 1;
        while (length--) *out++ = *r->at++;
    }
    r->at++;
    *out = 0;
    if (curly && word_length(r->at))
        return fail(r, "a curly quote does not close text: use a straight one (\")");
    return true;
}

static bool read_plain(reader *r, flow_item *item) {
    static const char *const words[] = {"false", "true", "null"};
    size_t sign = *r->at == '-' || *r->at == '+';
    size_t length = flow_decimal_read(r->at + sign, &item->number);
    if (length) {
        if (isinf(item->number)) return fail(r, "this number is too large");
        if (*r->at == '-') item->number = -item->number;
        item->form = FLOW_FORM_NUMBER;
        item->decimal = strspn(r->at + sign, "0123456789") < length;
        r->at += sign + length;
        return true;
    }
    length = word_length(r->at);
    for (size_t i = 0; i < FLOW_COUNT_OF(words); i++) {
        size_t same = 0;
        while (same < length && (r->at[same] | 0x20) == words[i][same]) same++;
        if (same != length || words[i][same]) continue;
        if (!starts(r, words[i]))
            return fail(r, "%.*s is written in lower case: %s", (int)length, r->at, words[i]);
        item->form = i < 2 ? FLOW_FORM_BOOL : FLOW_FORM_NULL;
        item->boolean = i == 1;
        r->at += length;
        return true;
    }
    return unexpected(r, length ? "a value (text stands in double quotes)" : "a value");
}

static int by_key(const void *a, const void *b) {
    const flow_item *x = a, *y = b;
    int order = strcmp(x->key, y->key);
    return order ? order : (x->line > y->line) - (x->line < y->line);
}

static bool close_container(reader *r, flow_item *item, uint32_t first) {
    item->count = r->open.count - first;
    flow_item *items = flow_arena_take(r->arena, item->count, sizeof *items);
    if (!items) return out_of_memory(r);
    if (item->count) memcpy(items, r->open.items + first, item->count * sizeof *items);
    r->open.count = first;
    item->items = items;
    if (item->form == FLOW_FORM_LIST) return true;
    qsort(items, item->count, sizeof *items, by_key);
    for (uint32_t i = 1; i < item->count; i++) {
        if (strcmp(items[i - 1].key, items[i].key) != 0) continue;
        r->line = items[i].line;
        r->margin = r->at + 1 - items[i].column;
        return fail(r, "\"%s\" stands twice: here and on line %u", items[i].key, items[i - 1].line);
    }
    return true;
}

static bool read_key(reader *r, flow_item *item) {
    if (*r->at != '"') return unexpected(r, "a key in double quotes");
    if (!read_text(r, &item->key) || !skip_space(r)) return false;
    if (*r->at != ':') return unexpected(r, "a colon");
    r->at++;
    return skip_space(r);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_DEPTH deep */
static bool read_item(reader *r, flow_item *item, int depth) {
    if (*r->at == '"') {
        item->form = FLOW_FORM_TEXT;
        return read_text(r, &item->text);
    }
    if (*r->at != '{' && *r->at != '[') return read_plain(r, item);
    if (depth == FLOW_MAX_DEPTH)
        return fail(r, "lists and objects are nested past the limit of %d", FLOW_MAX_DEPTH);
    bool object = *r->at++ == '{';
    char close = object ? '}' : ']';
    uint32_t first = r->open.count;
    item->form = object ? FLOW_FORM_OBJECT : FLOW_FORM_LIST;
    if (!skip_space(r)) return false;
    while (*r->at != close) {
        flow_item inner = item_here(r);
        if (object && !read_key(r, &inner)) return false;
        if (!read_item(r, &inner, depth + 1) || !skip_space(r)) return false;
        if (!flow_push(&r->arena->allocator, &r->open, inner)) return out_of_memory(r);
        if (*r->at == close) break;
        if (*r->at != ',') return unexpected(r, object ? "a comma or }" : "a comma or ]");
        r->at++;
        if (!skip_space(r)) return false;
    }
    r->at++;
    return close_container(r, item, first);
}

static bool read_file(reader *r, flow_item *root) {
    if (!skip_space(r)) return false;
    if (r->at == r->end) return fail(r, "the file is empty");
    *root = item_here(r);
    if (!read_item(r, root, 0) || !skip_space(r)) return false;
    return r->at == r->end || unexpected(r, "the end of the file");
}

flow_status flow_document_read(flow_arena *arena, const void *bytes, size_t size, flow_item *root,
                               flow_error *error) {
    reader r = {
        .arena = arena, .at = flow_utf8_from_file(arena, bytes, &size), .line = 1, .error = error};
    if (!r.at) return flow_error_memory(error);
    r.margin = r.at;
    r.end = r.at + size;
    bool read = read_file(&r, root);
    flow_array_free(&arena->allocator, &r.open);
    if (!read) *root = item_here(&r);
    return read ? FLOW_OK : error->status;
}

static int key_order(const void *key, const void *item) {
    return strcmp(key, ((const flow_item *)item)->key);
}

const flow_item *flow_item_find(const flow_item *object, const char *key) {
    if (!object || object->form != FLOW_FORM_OBJECT) return NULL;
    return bsearch(key, object->items, object->count, sizeof *object->items, key_order);
}

const char *flow_form_text(flow_form form) {
    static const char *const texts[] = {"null", "true or false", "a number",
                                        "text", "a list",        "an object"};
    return texts[form];
}
