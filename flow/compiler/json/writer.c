#include "compiler/json/writer.h"

#include "compiler/json/document.h"

#include <string.h>

static void put(flow_buffer *json, const char *text) { flow_buffer_add(json, text, strlen(text)); }

static void put_quoted(flow_buffer *json, const char *text) {
    put(json, "\"");
    while (*text) {
        const char *end = text;
        while ((unsigned char)*end >= ' ' && *end != '"' && *end != '\\' && flow_utf8_length(end))
            end += flow_utf8_length(end);
        flow_buffer_add(json, text, (size_t)(end - text));
        if (*end == '"' || *end == '\\')
            flow_buffer_print(json, "\\%c", *end);
        else if (*end)
            flow_buffer_print(json, "\\u%04x", *end & 0x80 ? 0xFFFDU : (unsigned)*end);
        text = end + (*end != 0);
    }
    put(json, "\"");
}

static void begin_value(flow_buffer *json, const char *key) {
    if (json->size && !strchr("{[", json->bytes[json->size - 1])) put(json, ",");
    if (!key) return;
    put_quoted(json, key);
    put(json, ":");
}

void flow_json_open(flow_buffer *json, const char *key, char bracket) {
    begin_value(json, key);
    flow_buffer_add(json, &bracket, 1);
}

void flow_json_close(flow_buffer *json, char bracket) { flow_buffer_add(json, &bracket, 1); }

void flow_json_text(flow_buffer *json, const char *key, const char *text) {
    if (!text) return;
    begin_value(json, key);
    put_quoted(json, text);
}

void flow_json_raw(flow_buffer *json, const char *key, const char *value) {
    begin_value(json, key);
    put(json, value);
}

void flow_json_number(flow_buffer *json, const char *key, double number) {
    flow_json_raw(json, key, flow_number_text(number).text);
}

void flow_json_flag(flow_buffer *json, const char *key, bool flag) {
    flow_json_raw(json, key, flag ? "true" : "false");
}
