/* flow_describe_completions(): every name that might stand at the cursor is tried there. */
#include "compiler/graph/data.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/expression.h"
#include "describe/trials.h"

#include <string.h>

static void option(flow_description *d, const char *label, const char *kind, const char *detail) {
    if (!detail) return;
    flow_json_open(d->json, NULL, '{');
    flow_json_text(d->json, "label", label);
    flow_json_text(d->json, "kind", kind);
    flow_json_text(d->json, "detail", detail);
    flow_json_close(d->json, '}');
}

static void complete_setting(flow_description *d, const flow_node *node, const char *name) {
    const flow_setting_row *setting = node->row ? node->row->settings : NULL;
    while (setting && setting->name && strcmp(setting->name, name) != 0) setting++;
    if (!setting || !setting->name) return;
    for (size_t i = 0; setting->choices && setting->choices[i]; i++)
        option(d, setting->choices[i], "choice", "");
    flow_section section = flow_setting_section(d, node, name);
    if (section == FLOW_SECTION_COUNT) return;
    for (const char **names = flow_declared_names(d, section); *names; names++) {
        const flow_declaration *declared = flow_declaration_find(&d->model, section, *names);
        option(d, *names, flow_section_row_of(section)->noun,
               declared && declared->type ? flow_type_text(declared->type) : "");
    }
}

/* `front` is an operand and its dot, or "". */
static void try_word(flow_description *d, const char *front, const char *word, const char *kind) {
    option(d, word, kind, flow_try_expression(d, flow_concat(d->work, front, word, "")));
}

static void try_section(flow_description *d, const char *front, flow_section section) {
    for (const char **names = flow_declared_names(d, section); *names; names++)
        try_word(d, front, *names, flow_section_row_of(section)->noun);
}

static void complete_member(flow_description *d, const char *front) {
    static const char *const components[] = {"x", "y", "z", "w"};
    const char *operand = flow_slice(d->work, front, strlen(front) - 1);
    const flow_node *node = flow_node_find(d->scope, operand);
    for (uint32_t i = 0; node && i < node->outputs.count; i++)
        try_word(d, front, node->outputs.items[i].name, "output");
    if (node) return;
    const flow_declaration *data =
        flow_data_find(&d->model, flow_slice(d->work, front, strcspn(front, ".[")));
    for (uint32_t i = 0;
         data && flow_is_enum(data) && data->item->form == FLOW_FORM_LIST && i < data->item->count;
         i++)
        if (data->item->items[i].form == FLOW_FORM_TEXT)
            try_word(d, front, data->item->items[i].text, "member");
    for (uint32_t i = 0; data && data->data && !flow_is_enum(data) && i < data->data->columns.count;
         i++)
        try_word(d, front, data->data->columns.items[i].name, "column");
    for (size_t i = 0; i < FLOW_COUNT_OF(components); i++)
        if (!flow_declaration_find(&d->model, FLOW_PROPERTIES, components[i]))
            try_word(d, front, components[i], "component");
    try_section(d, front, strcmp(operand, "effects") != 0 ? FLOW_PROPERTIES : FLOW_EFFECTS);
}

static void offer_functions(flow_description *d) {
    const flow_model *model = &d->model;
    for (uint32_t i = 0; i < model->sections[FLOW_FUNCTIONS].all.count; i++) {
        const flow_declaration *function = model->sections[FLOW_FUNCTIONS].all.items[i];
        const flow_signature *inputs = &function->lists[FLOW_LIST_INPUTS];
        const char *pins = "";
        for (uint32_t j = 0; j < inputs->count; j++)
            pins = flow_concat(d->work, pins, j ? ", " : "", inputs->items[j].name);
        if (function->query)
            option(d, function->name, "function", flow_concat(d->work, "(", pins, ")"));
    }
    for (uint32_t i = 0; i < model->rows.count; i++) {
        const flow_node_def *row = model->rows.items[i];
        const char *pins = "";
        if (!flow_row_is_function(row) || !strcmp(row->name, "and") || !strcmp(row->name, "or") ||
            !strcmp(row->name, "not"))
            continue;
        for (const flow_pin_row *pin = row->inputs; pin->name; pin++)
            pins = flow_concat(d->work, pins, *pins ? ", " : "", pin->name);
        option(d, row->name, "function", flow_concat(d->work, "(", pins, ")"));
    }
}

static void complete_word(flow_description *d) {
    static const char *const values[] = {"self", "nil", "true", "false", "pi"},
                             *const operators[] = {"and", "or", "not"};
    try_section(d, "", FLOW_VARIABLES);
    try_section(d, "", FLOW_CONSTANTS);
    for (const char **names = flow_declared_names(d, FLOW_ENUMS); *names; names++)
        option(d, *names, "enum", "");
    for (const char **names = flow_declared_names(d, FLOW_TABLES); *names; names++)
        option(d, *names, "table", "");
    for (uint32_t i = 0; i < d->scope->table->count; i++) {
        const flow_node *node = &d->scope->nodes[i];
        if (node->outputs.count && flow_is_word(node->id))
            option(d, node->id, "node", flow_item_find(node->item, "type")->text);
    }
    for (size_t i = 0; i < FLOW_COUNT_OF(values); i++) try_word(d, "", values[i], "keyword");
    for (size_t i = 0; i < FLOW_COUNT_OF(operators); i++) option(d, operators[i], "keyword", "");
    if (d->model.sections[FLOW_EFFECTS].all.count) option(d, "effects", "keyword", "");
    offer_functions(d);
}

static bool is_in_word(char c) {
    return c == '_' || c & 0x80 || (c >= '0' && c <= '9') ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Where the operand starts that ends at `end`, such as `find('door').position.` */
static const char *operand_start(const char *text, const char *end) {
    for (int depth = 0; end > text; end--) {
        char c = end[-1];
        if (!depth && c != '.' && c != ')' && c != ']' && !is_in_word(c)) break;
        depth += (c == ')' || c == ']') - (c == '(' || c == '[');
    }
    return end;
}

static void describe(flow_description *d, const void *question) {
    const flow_cursor *cursor = question;
    if (!cursor || !cursor->setting == !cursor->before)
        flow_description_refuse(d, FLOW_ERROR_ARGUMENT,
                                "give either a setting or an expression to complete");
    const flow_node *node = flow_described_node(d, cursor->node);
    const char *text = cursor->before ? cursor->before : "", *word = text + strlen(text);
    size_t quotes = 0;
    for (const char *at = text; *at; at++) quotes += *at == '\'';
    while (word > text && is_in_word(word[-1])) word--;
    flow_trials_begin(d);
    flow_json_number(d->json, "length", flow_utf16_length(word, strlen(word)));
    flow_json_open(d->json, "options", '[');
    if (cursor->setting) {
        complete_setting(d, node, cursor->setting);
    } else if (quotes % 2 == 0 && word > text && word[-1] == '.') {
        const char *start = operand_start(text, word);
        complete_member(d, flow_slice(d->work, start, (size_t)(word - start)));
    } else if (quotes % 2 == 0) {
        complete_word(d);
    }
    flow_json_close(d->json, ']');
}

flow_status flow_describe_completions(const flow_draft *draft, const flow_cursor *cursor,
                                      flow_write_fn write, void *user, flow_error *error) {
    return flow_description_run(draft, describe, cursor, write, user, error);
}
