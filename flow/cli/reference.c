/* The node reference. */
#include "cli/pages.h"
#include "compiler/nodes/catalog.h"

#include <string.h>

/* Starts the next entry of a line such as "- In events: `in`, `reset`". */
static void entry(flow_buffer *text, const char *title, bool first, const char *name) {
    if (first) flow_buffer_print(text, "\n- %s: ", title);
    flow_buffer_print(text, "%s`%s`", first ? "" : ", ", name);
}

static void write_settings(flow_buffer *text, const flow_node_def *row) {
    static const char *const kinds[] = {"text",
                                        "true or false",
                                        "",
                                        "a list of names",
                                        "name → input",
                                        "name → targets",
                                        "name → state",
                                        "a list of transitions",
                                        "a list",
                                        "text, or an input"};
    for (const flow_setting_row *setting = row->settings; setting->name; setting++) {
        entry(text, "Settings", setting == row->settings, setting->name);
        flow_buffer_print(text, " (%s", kinds[setting->kind]);
        for (size_t i = 0; setting->choices && setting->choices[i]; i++)
            flow_buffer_print(text, i ? ", `%s`" : "`%s` by default", setting->choices[i]);
        flow_buffer_print(text, setting->required ? ", required)" : ")");
    }
}

static void write_pins(flow_buffer *text, const char *title, const flow_pin_row *pins) {
    for (const flow_pin_row *pin = pins; pin->name; pin++) {
        entry(text, title, pin == pins, pin->name);
        if (pin->type) flow_buffer_print(text, " %s", flow_type_text(pin->type));
        if (pin->fallback == FLOW_OPTIONAL) flow_buffer_print(text, " (optional)");
        if (pin->fallback == FLOW_OR_SELF) flow_buffer_print(text, " = self");
        if (pin->fallback == FLOW_OR_UP) flow_buffer_print(text, " = [0, 1, 0]");
        if (pin->fallback == FLOW_OR_VALUE)
            flow_buffer_print(text, " = %s",
                              pin->type != FLOW_BOOL ? flow_number_text(pin->value).text
                              : pin->value != 0      ? "true"
                                                     : "false");
    }
}

static void write_section(flow_buffer *text, const flow_node_def *row) {
    flow_buffer_print(text, "\n### `%s`%s\n\n%s\n", row->name,
                      row->flags & FLOW_ROW_QUERY ? " (query)" : "", row->about);
    write_settings(text, row);
    if (flow_row_is_plain(row)) entry(text, "In events", true, "in");
    for (const flow_in_row *in = row->ins; in->name; in++)
        entry(text, "In events", in == row->ins, in->name);
    write_pins(text, "Inputs", row->inputs);
    if (flow_row_is_plain(row)) entry(text, "Out events", true, "out");
    for (const char *const *out = row->outs; *out; out++)
        entry(text, "Out events", out == row->outs, *out);
    write_pins(text, "Outputs", row->outputs);
    flow_buffer_print(text, "\n");
}

/* One overload for each type is written once, with T for the type. */
static void write_overloads(flow_buffer *text, const char *overloads) {
    size_t count = 1;
    for (const char *at = overloads; *at; at++) count += *at == ' ';
    bool generic = count == FLOW_TYPE_COUNT;
    if (generic) overloads = strrchr(overloads, ' ') + 1;
    for (const char *at = overloads; *at; at++) {
        bool follows = at > overloads && at[-1] != ' ' && at[-1] != ':';
        if (*at == ':' || *at == ' ')
            flow_buffer_print(text, *at == ' ' ? "; " : follows ? " → " : "→ ");
        else if (generic && *at == strchr(overloads, ':')[-1])
            flow_buffer_print(text, "%sT", follows ? ", " : "");
        else
            flow_buffer_print(text, "%s%s", follows ? ", " : "",
                              flow_type_text(flow_letter_type(*at)));
    }
    if (generic) flow_buffer_print(text, ", for any type T");
}

static void write_line(flow_buffer *text, const flow_node_def *row) {
    flow_buffer_print(text, "| `%s(", row->name);
    for (const flow_pin_row *pin = row->inputs; pin->name; pin++)
        flow_buffer_print(text, "%s%s", pin == row->inputs ? "" : ", ", pin->name);
    flow_buffer_print(text, ")` | ");
    write_overloads(text, row->overloads);
    flow_buffer_print(text, " | ");
    for (const char *at = row->about; *at; at++)
        flow_buffer_print(text, *at == '|' ? "\\%c" : "%c", *at);
    flow_buffer_print(text, " |\n");
}

void write_reference(flow_buffer *text) {
    flow_buffer_print(text, "# Nodes\n\n"
                            "`flowc nodes` prints this page. [Writing graphs](graphs.md) explains "
                            "how nodes are joined.\n"
                            "An input with neither a default nor \"optional\" must be given. The "
                            "queries in tables are nodes with\n"
                            "the inputs shown and the one output `value`, and also functions in "
                            "expressions. An int is taken\n"
                            "wherever a number is.\n");
    for (const flow_row_group *const *group = flow_catalog.groups; *group; group++) {
        const flow_node_def *rows = (*group)->rows, *end = rows + (*group)->count;
        bool first = true;
        flow_buffer_print(text, "\n## %s\n", (*group)->title);
        for (const flow_node_def *row = rows; row < end; row++) {
            if (!row->overloads) continue;
            if (first) flow_buffer_print(text, "\n| query | types | gives |\n|---|---|---|\n");
            write_line(text, row);
            first = false;
        }
        for (const flow_node_def *row = rows; row < end; row++)
            if (!row->overloads) write_section(text, row);
    }
}
