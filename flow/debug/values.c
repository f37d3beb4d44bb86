#include "debug/values.h"

#include "flow/lists.h"
#include "scene/core/errors.h"
#include "scene/live/trace.h"
#include "scene/storage/layout.h"

#include <math.h>

enum { LONGEST_LIST = 100, LONGEST_TEXT = 1000 }; /* that are shown whole */

void flow_print_briefly(const flow_scene *scene, flow_buffer *text, flow_type type,
                        const flow_value *value) {
    size_t length = 0;
    const char *bytes = type == FLOW_TEXT ? flow_read_text(scene, *value, &length) : NULL;
    if (flow_item_type(type)) flow_read_list(scene, type, *value, &length);
    if (bytes && length > LONGEST_TEXT)
        flow_buffer_print(text, "%.*s... (%zu bytes)", LONGEST_TEXT, bytes, length);
    else if (!bytes && length > LONGEST_LIST)
        flow_buffer_print(text, "%zu items", length);
    else
        flow_print_value(scene, text, type, value);
}

void flow_write_value(const flow_scene *scene, flow_buffer *json, const char *key, flow_type type,
                      const flow_value *value) {
    flow_buffer text = {.allocator = json->allocator};
    flow_print_briefly(scene, &text, type, value);
    flow_json_open(json, key, '{');
    flow_json_text(json, "type", flow_type_text(type));
    flow_json_text(json, "text", text.size ? text.bytes : "");
    uint64_t entity = type == FLOW_ENTITY ? flow_spawn_number(scene, value->entity) : 0;
    if (entity) flow_json_number(json, "entity", (double)entity);
    flow_json_close(json, '}');
    flow_buffer_free(&text);
}

void flow_write_pin_values(const flow_scene *scene, flow_buffer *json, flow_pins pins,
                           const flow_value *values) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        flow_write_value(scene, json, pins.items[i].name, pins.items[i].type, values);
}

void flow_write_pin_types(flow_buffer *json, const char *key, flow_pins pins) {
    flow_json_open(json, key, '[');
    for (size_t i = 0; i < pins.count; i++) {
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "name", pins.items[i].name);
        flow_json_text(json, "type", flow_type_text(pins.items[i].type));
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

const char *flow_request_text(const flow_item *object, const char *key) {
    const flow_item *item = flow_item_find(object, key);
    return item && item->form == FLOW_FORM_TEXT ? item->text : NULL;
}

static bool is_whole(const flow_item *item, double least, double most) {
    return item && item->form == FLOW_FORM_NUMBER && item->number >= least &&
           item->number <= most && item->number == floor(item->number);
}

uint64_t flow_request_number(const flow_item *object, const char *key, uint64_t fallback) {
    const flow_item *item = flow_item_find(object, key);
    return is_whole(item, 0, 0x1p53) ? (uint64_t)item->number : fallback;
}

flow_entity flow_entity_numbered(const flow_scene *scene, uint64_t spawn_number) {
    for (uint32_t prefab = 1; spawn_number && prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t row = 0; row < table->count; row++)
            if (flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits == spawn_number &&
                flow_row_entity(table, row))
                return flow_row_entity(table, row);
    }
    return 0;
}

flow_status flow_request_entity(const flow_scene *scene, flow_debug_request *request,
                                flow_entity *entity) {
    uint64_t number = flow_request_number(&request->body, "entity", 0);
    *entity = flow_entity_numbered(scene, number);
    return *entity ? FLOW_OK
                   : flow_refuse_request(request, "there is no living entity %llu",
                                         (unsigned long long)number);
}

static bool read_word(flow_scene *scene, const flow_item *item, flow_type type, flow_value *value) {
    *value = (flow_value){0};
    switch (type) {
    case FLOW_BOOL:
        if (item->form == FLOW_FORM_BOOL) value->boolean = item->boolean;
        return item->form == FLOW_FORM_BOOL;
    case FLOW_INT:
        if (!is_whole(item, INT32_MIN, INT32_MAX)) return false;
        value->integer = (int32_t)item->number;
        return true;
    case FLOW_NUMBER: value->number = item->number; return item->form == FLOW_FORM_NUMBER;
    case FLOW_ENTITY:
        if (!is_whole(item, 0, 0x1p53)) return item->form == FLOW_FORM_NULL;
        value->entity = flow_entity_numbered(scene, (uint64_t)item->number);
        return true;
    case FLOW_NAME:
        return item->form == FLOW_FORM_TEXT &&
               flow_intern(scene, item->text, &value->name) == FLOW_OK;
    case FLOW_TEXT:
        return item->form == FLOW_FORM_TEXT &&
               flow_make_text(scene, item->text, strlen(item->text), value) == FLOW_OK;
    default: return false;
    }
}

static bool read_value(flow_scene *scene, const flow_item *item, flow_type type,
                       flow_value *value) {
    uint32_t words = flow_type_words(type);
    if (words == 1) return read_word(scene, item, type, value);
    bool read = item->form == FLOW_FORM_LIST && item->count == words;
    for (uint32_t i = 0; read && i < words; i++)
        read = read_word(scene, &item->items[i], flow_word_type(type), &value[i]);
    return read;
}

static bool read_list(flow_scene *scene, const flow_item *list, flow_type type, flow_value *value) {
    if (list->form != FLOW_FORM_LIST) return false;
    size_t words = flow_type_words(flow_item_type(type));
    flow_value *items = flow_allocate(&scene->def.allocator, list->count * words, sizeof *items);
    bool read = items;
    for (uint32_t i = 0; read && i < list->count; i++)
        read = read_value(scene, &list->items[i], flow_item_type(type), items + i * words);
    read = read && flow_make_list(scene, type, items, list->count, value) == FLOW_OK;
    flow_release(&scene->def.allocator, items, list->count * words, sizeof *items);
    return read;
}

flow_status flow_read_literal(flow_scene *scene, const flow_item *item, flow_pin pin,
                              flow_value *value, flow_error *error) {
    if (item && (flow_item_type(pin.type) ? read_list : read_value)(scene, item, pin.type, value))
        return FLOW_OK;
    return flow_error_set(error, FLOW_ERROR_ARGUMENT, "\"%s\" needs %s", pin.name,
                          flow_type_phrase(pin.type));
}

flow_status flow_read_literals(flow_scene *scene, const flow_item *object, flow_pins pins,
                               flow_value *values, flow_error *error) {
    flow_value *value = values;
    for (size_t i = 0; i < pins.count; value += flow_type_words(pins.items[i++].type)) {
        const flow_item *item = flow_item_find(object, pins.items[i].name);
        memset(value, 0, flow_type_words(pins.items[i].type) * sizeof *value);
        if (!item || flow_read_literal(scene, item, pins.items[i], value, error) == FLOW_OK)
            continue;
        flow_release_literals(scene, (flow_pins){pins.items, i}, values);
        return error->status;
    }
    return FLOW_OK;
}

void flow_release_literals(flow_scene *scene, flow_pins pins, const flow_value *values) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type))
        if (flow_is_counted(pins.items[i].type)) flow_release_value(scene, *values);
}
