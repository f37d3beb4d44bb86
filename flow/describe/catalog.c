/* flow_describe_catalog(): what holds for every graph. */
#include "describe/catalog.h"

#include "abi/types.h"
#include "compiler/json/writer.h"
#include "compiler/nodes/catalog.h"
#include "flow/describe.h"

static const char *const pin_keys[] = {"name", "type", "of", "default", "note", NULL};
static const char *const interface_keys[] = {"in_events", "inputs", "out_events", "outputs", NULL};
static const char *const constant_keys[] = {"type", "of", "value", "note", NULL};
static const char *const table_keys[] = {"columns", "key", "rows", "note", NULL};
static const char *const step_inputs[] = {"of", "expect", "set", "add", NULL};

/* A key means the same in every declaration that has it. Any other is shown as JSON. */
static const struct field {
    const char *key, *kind;
    bool required;
    const char *const *inner; /* its choices or its keys */
} fields[] = {
    {"type", "type", true, NULL},
    {"default", "literal", false, NULL},
    {"value", "literal", true, NULL},
    {"columns", "records", true, pin_keys},
    {"key", "names", false, NULL},
    {"rows", "rows", true, NULL},
    {"own", "flag", false, NULL},
    {"query", "flag", false, NULL},
    {"note", "text", false, NULL},
    {"was", "text", false, NULL},
    {"name", "text", false, NULL},
    {"property", "text", true, NULL},
    {"combine", "choice", true, flow_combine_names},
    {"in_events", "names", false, NULL},
    {"out_events", "names", false, NULL},
    {"later", "names", false, NULL},
    {"inputs", "records", false, pin_keys},
    {"outputs", "records", false, pin_keys},
    {"state", "records", false, pin_keys},
};

static const struct field graph_fields[] = {{"name", "text", false, NULL},
                                            {"note", "text", false, NULL},
                                            {"use", "names", false, NULL},
                                            {"own", "names", false, NULL},
                                            {"interface", "record", false, interface_keys}};

/* Where a text names something, the key tells what: an entry of a section, a file or a behaviour.
 */
static const char *const referents[][2] = {{"property", "properties"},
                                           {"position", "properties"},
                                           {"at_most", "properties"},
                                           {"at_least", "properties"},
                                           {"own", "properties"},
                                           {"checks", "checks"},
                                           {"use", "file"},
                                           {"file", "file"},
                                           {"behaviour", "behaviour"},
                                           {"prefab", "behaviour"}};

static const char *const purposes[FLOW_SECTION_COUNT] = {
    [FLOW_ENUMS] = "Sets of names, each of which can be used as a type.",
    [FLOW_CONSTANTS] = "Values that expressions read by name.",
    [FLOW_TABLES] = "Rows of data, read as in waves[2].count.",
    [FLOW_PROPERTIES] = "Values on an entity, which other graphs and the game can read and set.",
    [FLOW_EVENTS] = "Messages that entities send and handle, with the values that they carry.",
    [FLOW_FUNCTIONS] = "Functions of the game that graphs call.",
    [FLOW_EFFECTS] = "Contributions from many entities, combined once in each update.",
    [FLOW_CHECKS] = "Bounds on a property that a request must keep.",
    [FLOW_NODE_TYPES] = "Nodes that the game implements in Lua or C.",
    [FLOW_VARIABLES] = "Values that each instance of this graph keeps for itself."};

static void write_referent(flow_buffer *json, const char *key) {
    for (size_t i = 0; i < FLOW_COUNT_OF(referents); i++)
        if (!strcmp(referents[i][0], key)) flow_json_text(json, "names", referents[i][1]);
}

static void write_choices(flow_buffer *json, const char *const *choices) {
    flow_json_open(json, "choices", '[');
    while (*choices) flow_json_text(json, NULL, *choices++);
    flow_json_close(json, ']');
}

static void write_fields(flow_buffer *json, const char *key, const char *const *keys);

/* NOLINTBEGIN(misc-no-recursion): as deep as the table above */
static void write_field(flow_buffer *json, const char *key, const struct field *field) {
    flow_json_open(json, key, '{');
    flow_json_text(json, "key", field->key);
    flow_json_text(json, "kind", field->kind);
    if (field->required) flow_json_flag(json, "required", true);
    if (strcmp(field->kind, "flag") != 0) write_referent(json, field->key);
    if (!strcmp(field->kind, "choice"))
        write_choices(json, field->inner);
    else if (field->inner)
        write_fields(json, "fields", field->inner);
    flow_json_close(json, '}');
}

static void write_fields(flow_buffer *json, const char *key, const char *const *keys) {
    flow_json_open(json, key, '[');
    for (; *keys; keys++) {
        struct field field = {*keys, "json", false, NULL};
        for (size_t i = 0; i < FLOW_COUNT_OF(fields); i++)
            if (!strcmp(fields[i].key, *keys)) field = fields[i];
        write_field(json, NULL, &field);
    }
    flow_json_close(json, ']');
}
/* NOLINTEND(misc-no-recursion) */

static void write_sections(flow_buffer *json) {
    flow_json_open(json, "sections", '[');
    for (flow_section section = 0; section < FLOW_SECTION_COUNT; section++) {
        const flow_section_row *row = flow_section_row_of(section);
        struct field entry = {"", "record", false, row->keys};
        if (section == FLOW_ENUMS) entry = (struct field){"", "names", false, NULL};
        if (section == FLOW_CONSTANTS) entry.inner = constant_keys;
        if (section == FLOW_TABLES) entry.inner = table_keys;
        if (section == FLOW_EVENTS) entry = (struct field){"", "records", false, pin_keys};
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "key", row->key);
        flow_json_text(json, "noun", row->noun);
        flow_json_text(json, "about", purposes[section]);
        write_field(json, "entry", &entry);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

static void write_zero(flow_buffer *json, flow_type type) {
    static const char *const words[] = {
        [FLOW_BOOL] = "false",  [FLOW_INT] = "0",     [FLOW_NUMBER] = "0",
        [FLOW_ENTITY] = "null", [FLOW_NAME] = "\"\"", [FLOW_TEXT] = "\"\""};
    uint32_t count = flow_type_words(type);
    if (flow_item_type(type) || type == FLOW_QUAT) {
        flow_json_raw(json, "zero", type == FLOW_QUAT ? "[0,0,0,1]" : "[]");
        return;
    }
    if (count > 1) flow_json_open(json, "zero", '[');
    for (uint32_t i = 0; i < count; i++)
        flow_json_raw(json, count > 1 ? NULL : "zero", words[flow_word_type(type)]);
    if (count > 1) flow_json_close(json, ']');
}

static void write_types(flow_buffer *json) {
    flow_json_open(json, "types", '[');
    for (flow_type type = FLOW_BOOL; flow_is_type(type); type++) {
        flow_json_open(json, NULL, '{');
        flow_json_text(json, "name", flow_type_text(type));
        write_zero(json, type);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
}

/* A request's step names a property, and its other keys are inputs. */
static void write_step(flow_buffer *json) {
    flow_json_open(json, "fields", '[');
    write_field(json, NULL, &(struct field){"property", "text", true, NULL});
    for (const char *const *key = step_inputs; *key; key++)
        write_field(json, NULL, &(struct field){*key, "input", false, NULL});
    flow_json_close(json, ']');
}

void flow_write_setting(flow_buffer *json, const flow_setting_row *setting) {
    static const char *const kinds[] = {
        [FLOW_SETTING_TEXT] = "text",   [FLOW_SETTING_WIRABLE] = "text",
        [FLOW_SETTING_FLAG] = "flag",   [FLOW_SETTING_CHOICE] = "choice",
        [FLOW_SETTING_NAMES] = "names", [FLOW_SETTING_INPUTS] = "inputs",
        [FLOW_SETTING_LINKS] = "links"};
    bool has_steps = setting->kind == FLOW_SETTING_LIST && !strcmp(setting->name, "steps");
    flow_json_text(json, "key", setting->name);
    flow_json_text(json, "kind",
                   has_steps ? "records"
                   : setting->kind < FLOW_COUNT_OF(kinds) && kinds[setting->kind]
                       ? kinds[setting->kind]
                       : "json");
    if (setting->required) flow_json_flag(json, "required", true);
    if (setting->choices) write_choices(json, setting->choices);
    if (has_steps) write_step(json);
    write_referent(json, setting->name);
}

static void write_row(flow_buffer *json, const flow_row_group *group, const flow_node_def *row) {
    flow_json_open(json, NULL, '{');
    flow_json_text(json, "type", row->name);
    flow_json_text(json, "group", group->title);
    flow_json_text(json, "about", row->about);
    flow_json_flag(json, "query", row->flags & FLOW_ROW_QUERY);
    flow_json_open(json, "settings", '[');
    for (const flow_setting_row *setting = row->settings; setting->name; setting++) {
        flow_json_open(json, NULL, '{');
        flow_write_setting(json, setting);
        flow_json_close(json, '}');
    }
    flow_json_close(json, ']');
    flow_json_close(json, '}');
}

flow_status flow_describe_catalog(const flow_allocator *allocator, flow_write_fn write, void *user,
                                  flow_error *error) {
    if (!write)
        return flow_error_set(error, FLOW_ERROR_ARGUMENT,
                              "describing needs a function to write with");
    flow_buffer json = {.allocator = allocator ? *allocator : (flow_allocator){NULL, NULL}};
    flow_json_open(&json, NULL, '{');
    write_types(&json);
    write_sections(&json);
    flow_json_open(&json, "graph", '[');
    for (size_t i = 0; i < FLOW_COUNT_OF(graph_fields); i++)
        write_field(&json, NULL, &graph_fields[i]);
    flow_json_close(&json, ']');
    flow_json_open(&json, "nodes", '[');
    for (const flow_row_group *const *group = flow_catalog.groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++) write_row(&json, *group, &(*group)->rows[i]);
    flow_json_close(&json, ']');
    flow_json_close(&json, '}');
    return flow_buffer_finish(&json, write, user, error);
}
