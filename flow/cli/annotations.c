/* A graph's declarations as a class for lua-language-server: the object of an entity that runs it.
 */
#include "cli/pages.h"
#include "compiler/graph/data.h"

#include <string.h>

/* By type: as a script is given a value, and as it may give one. */
static const struct {
    const char *given, *taken;
} lua_types[] = {
    [FLOW_BOOL] = {"boolean", "boolean"},
    [FLOW_INT] = {"integer", "integer"},
    [FLOW_NUMBER] = {"number", "number"},
    [FLOW_VEC3] = {"flow.Vec3", "flow.Vec3|number[]"},
    [FLOW_ENTITY] = {"flow.Object?", "flow.EntityLike?"},
    [FLOW_NAME] = {"string", "string"},
    [FLOW_TEXT] = {"string", "string"},
    [FLOW_BOOL_LIST] = {"boolean[]", "boolean[]"},
    [FLOW_INT_LIST] = {"integer[]", "integer[]"},
    [FLOW_NUMBER_LIST] = {"number[]", "number[]"},
    [FLOW_VEC3_LIST] = {"flow.Vec3[]", "(flow.Vec3|number[])[]"},
    [FLOW_ENTITY_LIST] = {"(flow.Object|false)[]", "(flow.EntityLike|false)[]"},
    [FLOW_NAME_LIST] = {"string[]", "string[]"},
    [FLOW_QUAT] = {"flow.Quat", "flow.Quat|number[]"},
    [FLOW_QUAT_LIST] = {"flow.Quat[]", "(flow.Quat|number[])[]"},
};
_Static_assert(FLOW_COUNT_OF(lua_types) == FLOW_TYPE_COUNT + 1, "each type needs a row");

static bool is_word_byte(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_word(const char *name) {
    for (const char *at = name; *at; at++)
        if (!is_word_byte(*at)) return false;
    return *name > '9';
}

/* With `_` for whatever cannot stand in an identifier. */
static void write_word(flow_buffer *text, const char *name) {
    if (*name <= '9') flow_buffer_print(text, "_");
    for (; *name; name++) flow_buffer_print(text, "%c", is_word_byte(*name) ? *name : '_');
}

static void write_escaped(flow_buffer *text, const char *name) {
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        flow_buffer_print(text, *at < ' ' || *at == '"' || *at == '\\' ? "\\%03d" : "%c", *at);
}

/* An enum is the union of its members. */
static void write_type(flow_buffer *text, const char *plain, const flow_declaration *enumeration) {
    if (!enumeration) flow_buffer_print(text, "%s", plain);
    for (uint32_t i = 0; enumeration && i < enumeration->data->rows; i++) {
        flow_buffer_print(text, i ? "|\"" : "\"");
        write_escaped(text, enumeration->item->items[i].text);
        flow_buffer_print(text, "\"");
    }
}

static void write_field(flow_buffer *text, const char *owner, const flow_declaration *field) {
    bool plain = !owner && is_word(field->name);
    flow_buffer_print(text, "---@field %s", plain ? "" : "[\"");
    if (owner) write_escaped(text, owner);
    if (owner) flow_buffer_print(text, ".");
    write_escaped(text, field->name);
    flow_buffer_print(text, "%s ", plain ? "" : "\"]");
    write_type(text, lua_types[field->type].given, field->enumeration);
    flow_buffer_print(text, "\n");
}

/* One overload of a method, for one event or function. Either list may be NULL. */
static void write_overload(flow_buffer *text, const char *method, const char *name,
                           const flow_signature *inputs, const flow_signature *outputs) {
    bool is_timer = strcmp(method, "after") == 0 || strcmp(method, "every") == 0;
    flow_buffer_print(text, "---@field %s fun(self: any, %sname: \"", method,
                      is_timer ? "seconds: number, " : "");
    write_escaped(text, name);
    flow_buffer_print(text, "\"");
    for (uint32_t i = 0; inputs && i < inputs->count; i++) {
        flow_buffer_print(text, ", ");
        write_word(text, inputs->items[i].name);
        /* Only an event's defaults stand in for what Lua leaves out. */
        flow_buffer_print(text,
                          inputs->items[i].fallback && strcmp(method, "call") != 0 ? "?: " : ": ");
        write_type(text, lua_types[inputs->items[i].type].taken, inputs->items[i].enumeration);
    }
    flow_buffer_print(text, ")%s", is_timer ? ": flow.Timer" : "");
    for (uint32_t i = 0; outputs && i < outputs->count; i++) {
        flow_buffer_print(text, i ? ", " : ": ");
        write_type(text, lua_types[outputs->items[i].type].given, outputs->items[i].enumeration);
    }
    flow_buffer_print(text, "\n");
}

/* A property hides the method of its name. */
static bool is_hidden(const flow_model *model, const char *method) {
    for (uint32_t i = 0; i < model->sections[FLOW_PROPERTIES].all.count; i++)
        if (strcmp(model->sections[FLOW_PROPERTIES].all.items[i]->name, method) == 0) return true;
    return false;
}

static bool is_built_in(const char *event) {
    return strcmp(event, "spawned") == 0 || strcmp(event, "destroyed") == 0;
}

static void write_events(const flow_model *model, flow_buffer *text, const char *method) {
    bool waits = strcmp(method, "wait_for") == 0, any = false;
    if (is_hidden(model, method)) return;
    for (uint32_t i = 0; i < model->sections[FLOW_EVENTS].all.count; i++) {
        const flow_declaration *event = model->sections[FLOW_EVENTS].all.items[i];
        const flow_signature *values = &event->lists[FLOW_LIST_INPUTS];
        if (is_built_in(event->name)) continue;
        write_overload(text, method, event->name, waits ? NULL : values, waits ? values : NULL);
        any = true;
    }
    if (any && waits) write_overload(text, method, "destroyed", NULL, NULL);
    if (any && (strcmp(method, "after") == 0 || strcmp(method, "every") == 0))
        flow_buffer_print(text,
                          "---@field %s fun(self: any, seconds: number, run: function, ...: any): "
                          "flow.Timer\n",
                          method);
}

void write_annotations(flow_model *model, void *text) {
    static const char *const methods[] = {"send", "post", "after", "every", "wait_for"};
    flow_buffer_print(text, "\n---@class graph.");
    write_word(text, model->name);
    flow_buffer_print(text, " : flow.ObjectMethods\n");
    for (uint32_t i = 0; i < model->sections[FLOW_PROPERTIES].all.count; i++) {
        const flow_declaration *property = model->sections[FLOW_PROPERTIES].all.items[i];
        if (property->own && !property->variable) write_field(text, NULL, property);
    }
    for (uint32_t i = 0; i < model->sections[FLOW_VARIABLES].all.count; i++)
        write_field(text, model->name, model->sections[FLOW_VARIABLES].all.items[i]);
    for (size_t i = 0; i < FLOW_COUNT_OF(methods); i++) write_events(model, text, methods[i]);
    if (is_hidden(model, "call")) return;
    for (uint32_t i = 0; i < model->sections[FLOW_FUNCTIONS].all.count; i++) {
        const flow_declaration *function = model->sections[FLOW_FUNCTIONS].all.items[i];
        write_overload(text, "call", function->name, &function->lists[FLOW_LIST_INPUTS],
                       &function->lists[FLOW_LIST_OUTPUTS]);
    }
}
