#include "transcript.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void transcript_note_entities(transcript *t) {
    flow_entity living[TRANSCRIPT_MAX_ENTITIES];
    size_t count = flow_list(t->scene, 0, 0, living, TRANSCRIPT_MAX_ENTITIES);
    for (size_t i = 0; i < count && i < TRANSCRIPT_MAX_ENTITIES; i++) {
        uint64_t number = flow_spawn_number(t->scene, living[i]);
        if (number < TRANSCRIPT_MAX_ENTITIES) t->entities[number] = living[i];
    }
}

/* The shortest text that reads back as the same bits. */
static void write_number(FILE *out, double number) {
    char text[32] = "nan";
    for (int digits = 15; digits <= 17 && !isnan(number); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    fputs(text, out);
}

static void write_entity(transcript *t, flow_entity entity) {
    uint64_t number = flow_spawn_number(t->scene, entity);
    for (size_t i = 1; !number && entity && i < TRANSCRIPT_MAX_ENTITIES; i++)
        if (t->entities[i] == entity) number = i;
    if (number)
        fprintf(t->out, "#%d", (int)number);
    else
        fputs(entity ? "#?" : "nil", t->out);
}

/* NOLINTBEGIN(misc-no-recursion): a list holds no list */
static void write_list(transcript *t, flow_type type, flow_value list) {
    size_t count, words = flow_type_words(flow_item_type(type));
    const flow_value *items = flow_read_list(t->scene, type, list, &count);
    fputc('[', t->out);
    for (size_t i = 0; i < count; i++) {
        if (i) fputc(';', t->out);
        transcript_write_value(t, flow_item_type(type), items + i * words);
    }
    fputc(']', t->out);
}

void transcript_write_value(transcript *t, flow_type type, const flow_value *value) {
    switch (type) {
    default: write_list(t, type, *value); break;
    case FLOW_TEXT: fprintf(t->out, "'%s'", flow_read_text(t->scene, *value, NULL)); break;
    case FLOW_BOOL: fputs(value->boolean ? "true" : "false", t->out); break;
    case FLOW_INT: fprintf(t->out, "%d", value->integer); break;
    case FLOW_ENTITY: write_entity(t, value->entity); break;
    case FLOW_NAME:
        fputs(value->name ? flow_name_text(t->scene, value->name) : "''", t->out);
        break;
    case FLOW_NUMBER:
    case FLOW_VEC3:
    case FLOW_QUAT:
        for (uint32_t i = 0; i < flow_type_words(type); i++) {
            if (i) fputc(',', t->out);
            write_number(t->out, value[i].number);
        }
    }
}

void transcript_write_values(transcript *t, flow_pins pins, const flow_value *values) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type)) {
        fputc(' ', t->out);
        transcript_write_value(t, pins.items[i].type, values);
    }
}

static bool read_numbers(const char *text, uint32_t count, flow_value *value) {
    for (uint32_t i = 0; i < count; i++) {
        char *end;
        value[i].number = strtod(text, &end);
        if (end == text || *end != (i + 1 < count ? ',' : 0)) return false;
        text = end + 1;
    }
    return true;
}

static bool read_entity(transcript *t, const char *text, flow_entity *entity) {
    if (text[0] != '#') return !strcmp(text, "nil");
    unsigned long number = strtoul(text + 1, NULL, 10);
    *entity = number < TRANSCRIPT_MAX_ENTITIES ? t->entities[number] : 0;
    return *entity != 0;
}

static bool read_counted(transcript *t, flow_type type, const char *text, flow_value *value) {
    enum { MOST = 32 };
    flow_value items[MOST * FLOW_MAX_VALUE_WORDS];
    size_t size = strlen(text), count = 0, words = flow_type_words(flow_item_type(type));
    if (size < 2 || text[size - 1] != (type == FLOW_TEXT ? '\'' : ']')) return false;
    for (const char *at = text + 1; type != FLOW_TEXT && *at && *at != ']';
         at += strcspn(at, ";]") + 1) {
        char item[64];
        snprintf(item, sizeof item, "%.*s", (int)strcspn(at, ";]"), at);
        if (count == MOST ||
            !transcript_read_value(t, flow_item_type(type), item, items + count++ * words))
            return false;
    }
    flow_status status = type == FLOW_TEXT ? flow_make_text(t->scene, text + 1, size - 2, value)
                                           : flow_make_list(t->scene, type, items, count, value);
    flow_release_value(t->scene, *value);
    return status == FLOW_OK;
}

bool transcript_read_value(transcript *t, flow_type type, const char *text, flow_value *value) {
    char *end;
    value->bits = 0;
    if (!text) return false;
    if (flow_is_counted(type)) return read_counted(t, type, text, value);
    switch (type) {
    case FLOW_BOOL: return (value->boolean = !strcmp(text, "true")) || !strcmp(text, "false");
    case FLOW_INT: value->integer = (int32_t)strtol(text, &end, 10); return end != text && !*end;
    case FLOW_ENTITY: return read_entity(t, text, &value->entity);
    case FLOW_NAME: return !strcmp(text, "''") || !flow_intern(t->scene, text, &value->name);
    default: return read_numbers(text, flow_type_words(type), value);
    }
}
/* NOLINTEND(misc-no-recursion) */
