/* flow_describe_graph(): declarations, pins and diagnostics. */
#include "abi/types.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/files.h"
#include "compiler/graph/pins.h"
#include "describe/advice.h"
#include "describe/catalog.h"
#include "describe/machines.h"
#include "describe/pins.h"
#include "describe/trials.h"

#include <stdio.h>
#include <string.h>

/* An enum is a kind of name. With `only`, no other enum is among them. */
static void write_types(flow_description *d, const char *key, flow_type_set set,
                        const flow_declaration *only) {
    flow_json_open(d->json, key, '[');
    for (flow_type type = FLOW_BOOL; flow_is_type(type); type++)
        if (set >> type & 1 && !(only && type == FLOW_NAME))
            flow_json_text(d->json, NULL, flow_type_text(type));
    for (uint32_t i = 0; set >> FLOW_NAME & 1 && i < d->model.sections[FLOW_ENUMS].all.count; i++) {
        const flow_declaration *enumeration = d->model.sections[FLOW_ENUMS].all.items[i];
        if (!only || only == enumeration) flow_json_text(d->json, NULL, enumeration->name);
    }
    flow_json_close(d->json, ']');
}

static void write_members(flow_buffer *json, const flow_item *members) {
    flow_json_open(json, "choices", '[');
    for (uint32_t i = 0; members->form == FLOW_FORM_LIST && i < members->count; i++)
        if (members->items[i].form == FLOW_FORM_TEXT)
            flow_json_text(json, NULL, members->items[i].text);
    flow_json_close(json, ']');
}

/* The declaration that would mend the fault, if it is about a name that has none. */
static void write_undeclared(flow_description *d, const char *message) {
    if (!strstr(message, " is not declared")) return;
    for (uint32_t i = 0; i < d->model.references.count; i++) {
        const flow_reference *use = &d->model.references.items[i];
        if (use->kind >= FLOW_SECTION_COUNT || !strstr(message, use->name)) continue;
        const flow_section_row *row = flow_section_row_of(use->kind);
        char phrase[256];
        snprintf(phrase, sizeof phrase, "%s \"%s\" is not declared", row->noun, use->name);
        if (!strstr(message, phrase)) continue;
        flow_json_open(d->json, "undeclared", '{');
        flow_json_text(d->json, "section", row->key);
        flow_json_text(d->json, "name", use->name);
        flow_json_close(d->json, '}');
        return;
    }
}

static void write_diagnostics(flow_description *d) {
    flow_log_sort(&d->log);
    flow_json_open(d->json, "diagnostics", '[');
    for (uint32_t i = 0; i < d->log.diagnostics.count; i++) {
        const flow_diagnostic *at = &d->log.diagnostics.items[i];
        flow_json_open(d->json, NULL, '{');
        flow_json_text(d->json, "severity",
                       at->advice    ? "advice"
                       : at->warning ? "warning"
                                     : "fault");
        flow_json_text(d->json, "message", at->message);
        flow_json_text(d->json, "file", flow_path_tidy(d->work, at->file));
        flow_json_number(d->json, "line", at->line);
        flow_json_number(d->json, "column", at->column);
        flow_json_text(d->json, "node", at->node);
        flow_json_text(d->json, "pin", at->pin);
        if (at->expression)
            flow_json_number(d->json, "offset", flow_utf16_length(at->expression, at->offset));
        write_undeclared(d, at->message);
        flow_json_close(d->json, '}');
    }
    flow_json_close(d->json, ']');
}

static void write_declarations(flow_description *d) {
    flow_json_open(d->json, "declarations", '[');
    for (flow_section section = 0; section < FLOW_SECTION_COUNT; section++) {
        for (const char **name = flow_declared_names(d, section); *name; name++) {
            if (section == FLOW_EVENTS && flow_event_is_built_in(*name)) continue;
            const flow_declaration *at = flow_declaration_find(&d->model, section, *name);
            flow_json_open(d->json, NULL, '{');
            flow_json_text(d->json, "section", flow_section_row_of(section)->key);
            flow_json_text(d->json, "name", at->name);
            flow_json_text(d->json, "file", flow_described_path(d, at->file));
            if (at->type)
                flow_json_text(d->json, "type", flow_type_name(at->type, at->enumeration));
            if (section == FLOW_ENUMS) write_members(d->json, at->item);
            flow_json_close(d->json, '}');
        }
    }
    flow_json_close(d->json, ']');
}

/* ---- Nodes ---------------------------------------------------------------------------------- */

/* From each text that names nodes to 1 + the first of its references, which follow one another. */
static flow_map index_references(flow_description *d) {
    flow_map first = {0};
    for (uint32_t i = d->model.references.count; i--;)
        if (d->model.references.items[i].kind == FLOW_A_NODE)
            flow_map_set(&d->work->allocator, &first, (uintptr_t)d->model.references.items[i].item,
                         i + 1);
    return first;
}

static void write_source(flow_description *d, const char *key, const flow_reference *use) {
    const char *pin = use->at + use->length;
    if (!key) pin += strspn(pin, " \t\r\n.");
    flow_json_open(d->json, key, '{');
    flow_json_text(d->json, "node", use->name);
    flow_json_text(d->json, "pin",
                   key ? pin + 1
                       : flow_slice(d->work, pin, strcspn(pin, " \t\r\n.,()[]+-*/%^<>=~!&|")));
    flow_json_close(d->json, '}');
}

static void write_sources(flow_description *d, const flow_map *first, const flow_item *item) {
    if (!item || item->form != FLOW_FORM_OBJECT || item->count != 1) return;
    uint64_t place = flow_map_get(first, (uintptr_t)item->items);
    if (!place) return;
    const flow_reference *use = d->model.references.items + place - 1,
                         *end = d->model.references.items + d->model.references.count;
    if (!strcmp(item->items->key, "from")) {
        write_source(d, "from", use);
        return;
    }
    flow_json_open(d->json, "reads", '[');
    for (; use < end && use->item == item->items; use++)
        if (use->kind == FLOW_A_NODE) write_source(d, NULL, use);
    flow_json_close(d->json, ']');
}

static const flow_item *declared_default(const flow_node *node, const char *name) {
    const flow_signature *list = node->inner ? &node->inner->file->interface[FLOW_LIST_INPUTS]
                                 : node->declaration ? &node->declaration->lists[FLOW_LIST_INPUTS]
                                                     : NULL;
    for (uint32_t i = 0; list && i < list->count; i++)
        if (list->items[i].name == name) return list->items[i].fallback;
    return NULL;
}

static const char *fallback_text(flow_description *d, const flow_node *node,
                                 const flow_input *input) {
    const flow_pin_row *pin = node->row->inputs;
    while (pin->name && pin->name != input->name) pin++;
    if (!pin->name) {
        const flow_item *item = declared_default(node, input->name);
        const flow_node *given = input->item ? NULL : input->source.node;
        if (item) return flow_literal_text(d, item);
        if (!given || given == d->model.unknown) return NULL;
        return given->row == d->model.catalog->self ? "self" : "default";
    }
    if (pin->fallback == FLOW_OR_VALUE && pin->type == FLOW_BOOL)
        return pin->value != 0 ? "true" : "false";
    if (pin->fallback == FLOW_OR_VALUE)
        return flow_format(d->work, "%s", flow_number_text(pin->value).text);
    return pin->fallback == FLOW_OR_SELF    ? "self"
           : pin->fallback == FLOW_OR_UP    ? "[0, 1, 0]"
           : pin->fallback == FLOW_OPTIONAL ? "optional"
                                            : NULL;
}

static void write_values(flow_description *d, const flow_map *first, const flow_node *node) {
    flow_json_open(d->json, "inputs", '[');
    const flow_input *input;
    for (uint32_t i = 0; node->row && (input = flow_shown_input(node, i)); i++) {
        flow_json_open(d->json, NULL, '{');
        flow_json_text(d->json, "name", input->name);
        flow_write_input_key(d, node, input);
        flow_json_text(d->json, "type", flow_type_name(input->type, input->enumeration));
        write_types(d, "accepts", flow_accepted_types(d, node, input),
                    input->only_compared || input->open ? NULL : input->enumeration);
        flow_json_text(d->json, "fallback", fallback_text(d, node, input));
        write_sources(d, first, input->item);
        flow_json_close(d->json, '}');
    }
    flow_json_close(d->json, ']');
    flow_json_open(d->json, "outputs", '[');
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        flow_json_open(d->json, NULL, '{');
        flow_json_text(d->json, "name", node->outputs.items[i].name);
        flow_json_text(
            d->json, "type",
            flow_type_name(node->outputs.items[i].type, node->outputs.items[i].enumeration));
        flow_json_close(d->json, '}');
    }
    flow_json_close(d->json, ']');
}

static void write_out(flow_description *d, const flow_node *node, const flow_out_event *out) {
    flow_json_open(d->json, NULL, '{');
    flow_json_text(d->json, "name", out->name);
    flow_write_out_key(d, node, out);
    flow_json_open(d->json, "links", '[');
    for (uint32_t i = 0; i < out->links.count; i++) {
        const flow_in_event *in = out->links.items[i];
        if (!in->name || !in->node->item) continue;
        flow_json_open(d->json, NULL, '{');
        flow_json_text(d->json, "node", in->node->id);
        flow_json_text(d->json, "in", in->name);
        flow_json_close(d->json, '}');
    }
    flow_json_close(d->json, ']');
    flow_json_close(d->json, '}');
}

static void write_events(flow_description *d, const flow_node *node) {
    flow_json_open(d->json, "ins", '[');
    for (uint32_t i = 0; i < node->ins.count; i++)
        flow_json_text(d->json, NULL, node->ins.items[i].name);
    flow_json_close(d->json, ']');
    flow_json_open(d->json, "outs", '[');
    for (uint32_t i = 0; i < node->outs.count; i++)
        if (flow_out_is_shown(node, i)) write_out(d, node, &node->outs.items[i]);
    flow_json_close(d->json, ']');
}

static void write_settings(flow_description *d, const flow_node *node) {
    const flow_setting_row *growing = NULL;
    flow_json_open(d->json, "settings", '[');
    for (const flow_setting_row *at = node->row ? node->row->settings : NULL; at && at->name;
         at++) {
        flow_json_open(d->json, NULL, '{');
        flow_write_setting(d->json, at);
        flow_json_close(d->json, '}');
        if (at->kind == FLOW_SETTING_LIST && !node->row->outs[0] && at->required) growing = at;
    }
    flow_json_close(d->json, ']');
    if (!growing) return;
    flow_json_open(d->json, "grows", '[');
    flow_json_text(d->json, NULL, growing->name);
    flow_json_close(d->json, ']');
}

static void write_node(flow_description *d, const flow_map *first, const flow_node *node) {
    const flow_item *type = flow_item_find(node->item, "type");
    flow_json_open(d->json, node->id, '{');
    flow_json_text(d->json, "type", type && type->form == FLOW_FORM_TEXT ? type->text : "");
    flow_json_flag(d->json, "query", node->query);
    if (node->row && node->row->flags & FLOW_ROW_SOURCE) flow_json_flag(d->json, "starts", true);
    flow_json_text(d->json, "subject", node->subject);
    if (node->inner) flow_json_text(d->json, "file", flow_described_path(d, node->inner->file));
    write_settings(d, node);
    write_events(d, node);
    write_values(d, first, node);
    flow_write_machine(d, node);
    flow_json_close(d->json, '}');
}

static void describe(flow_description *d, const void *question) {
    (void)question;
    flow_compile_for_advice(d);
    flow_json_text(d->json, "name", d->model.name ? d->model.name : "");
    flow_json_flag(d->json, "runs", !d->log.faults);
    flow_json_open(d->json, "files", '[');
    for (uint32_t i = 0; i < d->model.files.count; i++)
        flow_json_text(d->json, NULL, flow_described_path(d, d->model.files.items[i]));
    flow_json_close(d->json, ']');
    write_types(d, "types", ~(flow_type_set)0, NULL);
    write_declarations(d);
    write_diagnostics(d);

    flow_trials_begin(d);
    flow_map first = index_references(d);
    flow_json_open(d->json, "nodes", '{');
    for (uint32_t i = 0;
         d->scope && d->scope->nodes && d->scope->table && i < d->scope->table->count; i++)
        write_node(d, &first, &d->scope->nodes[i]);
    flow_json_close(d->json, '}');
}

flow_status flow_describe_graph(const flow_draft *draft, flow_write_fn write, void *user,
                                flow_error *error) {
    return flow_description_run(draft, describe, NULL, write, user, error);
}
