/* The JSON Schema. It is for completion and for catching typing slips: flowc check is the judge. */
#include "cli/pages.h"
#include "compiler/nodes/catalog.h"

/* Single quotes keep the text here readable, and come out as double ones. */
static void put(flow_buffer *text, const char *json) {
    for (; *json; json++) flow_buffer_add(text, *json == '\'' ? "\"" : json, 1);
}

static void put_string(flow_buffer *text, const char *string) {
    put(text, "'");
    for (; *string; string++)
        flow_buffer_print(text, *string == '"' || *string == '\\' ? "\\%c" : "%c", *string);
    put(text, "'");
}

#define REF(name) "{'$ref': '#/definitions/" name "'}"
#define TEXT "{'type': 'string'}"
#define FLAG "{'type': 'boolean'}"
#define LIST(item) "{'type': 'array', 'items': " item "}"
#define MAP(item) "{'type': 'object', 'additionalProperties': " item "}"
#define RECORD(required, fields)                                                                   \
    "{'type': 'object', 'additionalProperties': false, 'required': [" required                     \
    "], 'properties': {'note': " TEXT ", " fields "}}"
#define TYPE "'type': " REF("type") ", 'of': " REF("type")
#define VALUE TYPE ", 'default': " REF("literal")
#define BOUND "{'type': ['number', 'string']}"
#define PINS                                                                                       \
    "'in_events': " LIST(TEXT) ", 'out_events': " LIST(TEXT) ", 'inputs': " REF(                   \
        "pins") ", 'outputs': " REF("pins")

/* clang-format off */
static const char *const head[] = {
    "{'$schema': 'http://json-schema.org/draft-07/schema#', 'title': 'Flow graph',\n",
    "'allowComments': true, 'allowTrailingCommas': true,\n",
    "'type': 'object', 'additionalProperties': false, 'required': ['flow'], 'properties': {\n",
    "  '$schema': " TEXT ", 'flow': {'const': 1}, 'name': " TEXT ", 'note': " TEXT ", 'use': " REF("targets") ",\n",
    "  'enums': " MAP("{'type': 'array', 'items': " TEXT ", 'minItems': 1, 'uniqueItems': true}") ",\n",
    "  'constants': " MAP("{'anyOf': [" REF("literal") ", " RECORD("'value'", TYPE ", 'value': " REF("literal")) "]}") ",\n",
    "  'tables': " MAP(RECORD("'columns', 'rows'", "'columns': " REF("pins") ", 'key': " REF("targets")
        ", 'rows': " LIST("{'anyOf': [" LIST(REF("literal")) ", " MAP(REF("literal")) "]}"))) ",\n",
    "  'properties': " MAP(RECORD("'type'", VALUE ", 'own': " FLAG)) ",\n",
    "  'variables': " MAP(RECORD("'type'", VALUE ", 'was': " TEXT)) ",\n",
    "  'own': " LIST(TEXT) ",\n",
    "  'events': " MAP(REF("pins")) ",\n",
    "  'functions': " MAP(RECORD("", "'inputs': " REF("pins") ", 'outputs': " REF("pins") ", 'query': " FLAG)) ",\n",
    "  'effects': " MAP(RECORD("'type', 'combine'", VALUE ", 'own': " FLAG
        ", 'combine': {'enum': ['sum', 'min', 'max', 'average', 'any', 'priority']}")) ",\n",
    "  'checks': " MAP(RECORD("'property'", "'property': " TEXT ", 'at_most': " BOUND ", 'at_least': " BOUND)) ",\n",
    "  'node_types': " MAP(RECORD("", PINS ", 'later': " LIST(TEXT) ", 'state': " REF("pins"))) ",\n",
    "  'interface': {'type': 'object', 'additionalProperties': false, 'properties': {" PINS "}},\n",
    "  'nodes': " MAP(REF("node")) "},\n",
    "'definitions': {\n",
    "  'type': {'anyOf': [{'enum': ['bool', 'int', 'number', 'vec3', 'quat', 'entity', 'name', 'text', 'list']}, {'type': 'string', 'description': 'An enum.'}]},\n",
    "  'literal': {'type': ['boolean', 'number', 'string', 'null', 'array'], 'items': " REF("literal") "},\n",
    "  'input': {'anyOf': [" REF("literal") ", {'type': 'object', 'additionalProperties': false, 'minProperties': 1,"
        " 'maxProperties': 1, 'properties': {'from': " TEXT ", 'expr': " TEXT "}}]},\n",
    "  'targets': {'type': ['string', 'array'], 'items': " TEXT "},\n",
    "  'pins': " LIST(RECORD("'name', 'type'", "'name': " TEXT ", " VALUE)) ",\n",
    "  'state': " RECORD("", "'enter': " REF("targets") ", 'tick': " REF("targets") ", 'exit': " REF("targets") ", 'transitions': "
        LIST(REF("transition")) ", 'initial': " TEXT ", 'states': " MAP(REF("state")) ", 'was': " TEXT ", 'at': {'type': 'array'}") ",\n",
    "  'transition': " RECORD("", "'on': " TEXT ", 'when': " REF("input") ", 'after': " REF("input") ", 'if': " REF("input")
        ", 'to': " TEXT ", 'out': " REF("targets")) ",\n",
    "  'node': {'type': 'object', 'required': ['type'], 'properties': {'note': " TEXT ", 'was': " TEXT ",\n",
    "    'at': {'type': 'array', 'items': {'type': 'number'}, 'minItems': 2, 'maxItems': 2},\n",
    "    'type': {'anyOf': [\n",
};
/* clang-format on */

static void put_key(flow_buffer *text, const char *key, const char *schema) {
    put(text, ", ");
    put_string(text, key);
    put(text, ": ");
    put(text, schema);
}

static void put_setting(flow_buffer *text, const flow_setting_row *setting) {
    static const char *const kinds[] = {TEXT,
                                        FLAG,
                                        "{'enum': [",
                                        LIST(TEXT),
                                        MAP(REF("input")),
                                        MAP(REF("targets")),
                                        MAP(REF("state")),
                                        LIST(REF("transition")),
                                        "{'type': 'array'}",
                                        REF("input")};
    put_key(text, setting->name, kinds[setting->kind]);
    for (size_t i = 0; setting->choices && setting->choices[i]; i++) {
        put_string(text, setting->choices[i]);
        put(text, setting->choices[i + 1] ? ", " : "]}");
    }
}

static void put_choice(flow_buffer *text, const flow_node_def *row) {
    put(text, "      {'const': ");
    put_string(text, row->name);
    put(text, ", 'description': ");
    put_string(text, row->about);
    put(text, "},\n");
}

static void put_case(flow_buffer *text, const flow_node_def *row) {
    put(text, "    {'if': {'required': ['type'], 'properties': {'type': {'const': ");
    put_string(text, row->name);
    put(text, "}}}, 'then': {'additionalProperties': false, 'properties': {'type': {}, 'note': {}, "
              "'was': {}, 'at': {}");
    for (const flow_setting_row *setting = row->settings; setting->name; setting++)
        put_setting(text, setting);
    for (const flow_pin_row *pin = row->inputs; pin->name; pin++)
        put_key(text, pin->name, REF("input"));
    for (const char *const *out = row->outs; *out; out++) put_key(text, *out, REF("targets"));
    if (flow_row_is_plain(row)) put_key(text, "out", REF("targets"));
    put(text, "}}},\n");
}

static void put_rows(flow_buffer *text,
                     void (*put_row)(flow_buffer *text, const flow_node_def *row)) {
    for (const flow_row_group *const *group = flow_catalog.groups; *group; group++)
        for (size_t i = 0; i < (*group)->count; i++) put_row(text, &(*group)->rows[i]);
}

void write_schema(flow_buffer *text) {
    for (size_t i = 0; i < FLOW_COUNT_OF(head); i++) put(text, head[i]);
    put_rows(text, put_choice);
    put(text,
        "      {'type': 'string', 'description': 'A type from node_types.'}]}},\n  'allOf': [\n");
    put_rows(text, put_case);
    put(text, "    {}]}}}\n");
}
