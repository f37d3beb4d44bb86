/* Encodings and digits. */
#include "compiler/json/document.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *flow_utf8_write(char *at, uint32_t code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *at++ = (char)(leads[more] | code >> 6 * more);
    while (more--) *at++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return at;
}

size_t flow_utf8_length(const char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;
    if (*at < 0x80) return 1;
    if (*at < 0xC0 || *at > 0xF4) return 0;
    size_t length = *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    uint32_t code = *at & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (at[i] & 0x3F);
    }
    return code < least[length] || code > 0x10FFFF || (code & ~0x7FFU) == 0xD800 ? 0 : length;
}

/* Half a surrogate pair, or half a unit, comes out as invalid UTF-8 for the reader to report. */
static char *from_utf16(flow_arena *arena, const unsigned char *bytes, size_t *size, bool big) {
    char *text = flow_arena_take(arena, *size / 2 + 1, 3), *end = text;
    if (!text) return NULL;
    for (size_t i = 0; i + 1 < *size; i += 2) {
        uint32_t code = (uint32_t)bytes[i + !big] << 8 | bytes[i + big];
        if ((code & 0xFC00) == 0xD800 && i + 3 < *size && (bytes[i + 2 + !big] & 0xFC) == 0xDC) {
            i += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (bytes[i + !big] & 3U) << 8 | bytes[i + big]);
        }
        end = flow_utf8_write(end, code);
    }
    if (*size % 2) *end++ = (char)0xFF;
    *size = (size_t)(end - text);
    return text;
}

char *flow_utf8_from_file(flow_arena *arena, const void *bytes, size_t *size) {
    const unsigned char *at = bytes;
    bool little = *size >= 2 && ((at[0] == 0xFF && at[1] == 0xFE) || (at[0] && !at[1]));
    bool big = *size >= 2 && ((at[0] == 0xFE && at[1] == 0xFF) || (!at[0] && at[1]));
    char *text =
        little || big ? from_utf16(arena, at, size, big) : flow_arena_text(arena, bytes, *size);
    while (text && !strncmp(text, "\xEF\xBB\xBF", 3)) {
        text += 3;
        *size -= 3;
    }
    return text;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *read_exponent(const char *text, long *exponent) {
    if (*text != 'e' && *text != 'E') return text;
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*at)) return text;
    long size = 0;
    for (; is_digit(*at); at++)
        if (size < 100000000) size = size * 10 + (*at - '0');
    *exponent += text[1] == '-' ? -size : size;
    return at;
}

/* strtod is given digits and an exponent alone, so the locale's decimal mark has no part. No
 * double is told from another by more than 768 digits and whether any follow. */
size_t flow_decimal_read(const char *text, double *number) {
    enum { KEPT = 768 };
    if (!is_digit(text[*text == '.'])) return 0;
    char digits[KEPT + 32];
    size_t count = 0;
    long exponent = 0;
    bool point = false, more = false;
    const char *at = text;
    for (; is_digit(*at) || (*at == '.' && !point); at++) {
        if (*at == '.') {
            point = true;
            continue;
        }
        exponent += (count == KEPT) - point;
        if (count == KEPT)
            more |= *at != '0';
        else if (count || *at != '0')
            digits[count++] = *at;
    }
    at = read_exponent(at, &exponent);
    digits[count++] = more ? '1' : '0';
    snprintf(digits + count, 24, "e%ld", exponent - 1);
    *number = strtod(digits, NULL);
    return (size_t)(at - text);
}
