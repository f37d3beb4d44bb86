/* Resolving each out event's targets and each input's literal, wire or expression. */
#include "compiler/graph/wires.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/expression.h"
#include "compiler/graph/list_literals.h"
#include "compiler/graph/pins.h"
#include "compiler/graph/references.h"

#include <string.h>

/* Ids and pins may both hold dots, so each way to split "id.pin" is tried, the longest id first. */
static flow_node *split(flow_model *model, const flow_scope *scope, const char *text,
                        const char **pin) {
    char *id = (char *)flow_slice(&model->work, text, strlen(text));
    for (char *dot = strrchr(id, '.'); dot; dot = strrchr(id, '.')) {
        *dot = 0;
        *pin = text + (dot - id) + 1;
        flow_node *found = flow_node_find(scope, id);
        if (found) return found;
    }
    return NULL;
}

static const char *no_such_node(flow_model *model, const flow_scope *scope, const char *text) {
    const char *dot = strrchr(text, '.');
    flow_guess guess = {.given = dot ? flow_slice(&model->work, text, (size_t)(dot - text)) : text};
    for (uint32_t i = 0; i < scope->table->count; i++)
        flow_guess_offer(&guess, scope->table->items[i].key);
    return flow_format(&model->work, "there is no node \"%s\"%s", guess.given,
                       flow_guess_hint(&model->work, &guess));
}

static void refer(flow_model *model, const flow_node *node, const flow_item *item,
                  const flow_node *target) {
    if (target && model->describing)
        flow_refer(model, node->scope->file, item, FLOW_A_NODE, target->item->key, item->text,
                   strlen(target->item->key));
}

/* A node whose declaration or file is missing has had its fault, and lacks pins because of it. */
static bool is_broken(const flow_node *node) {
    if (!node->faulty) return false;
    const flow_setting_row *first = node->row ? node->row->settings : NULL;
    return !first || (first->required && first->kind == FLOW_SETTING_TEXT && !node->declaration &&
                      !node->inner);
}

static void link_to(flow_model *model, flow_node *node, flow_out_event *out,
                    const flow_item *item) {
    if (item->form != FLOW_FORM_TEXT) {
        flow_node_fault(model, node, item,
                        "out event \"%s\" needs a target such as \"id\" or \"id.in_event\", or a "
                        "list of them, not %s",
                        out->name, flow_form_text(item->form));
        return;
    }
    const char *event = "in", *fault;
    flow_node *target = flow_node_find(node->scope, item->text);
    if (!target) target = split(model, node->scope, item->text, &event);
    refer(model, node, item, target);
    flow_guess guess = {.given = event};
    for (uint32_t i = 0; target && i < target->ins.count; i++) {
        flow_in_event *in = &target->ins.items[i];
        if (!in->name || strcmp(in->name, event) != 0) continue;
        flow_add_link(model, out, in);
        return;
    }
    if (target && is_broken(target)) return;
    for (uint32_t i = 0; target && i < target->ins.count; i++)
        flow_guess_offer(&guess, target->ins.items[i].name);
    if (!target)
        fault = no_such_node(model, node->scope, item->text);
    else if (target->query)
        fault = flow_format(&model->work,
                            "\"%s\" is a query, which takes no impulse: wire an input to it",
                            target->item->key);
    else
        fault = flow_format(&model->work, "\"%s\" has no in event \"%s\"%s", target->item->key,
                            event, flow_guess_hint(&model->work, &guess));
    flow_node_fault(model, node, item, "out event \"%s\": %s", out->name, fault);
}

flow_wire flow_output_find(flow_node *node, const char *name) {
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        const flow_output *output = &node->outputs.items[i];
        if (!strcmp(output->name, name))
            return output->alias ? (flow_wire){output->alias, 0} : (flow_wire){node, i};
    }
    return (flow_wire){0};
}

flow_wire flow_output_missing(flow_model *model, flow_node *node, const flow_input *input,
                              const flow_node *from, const char *name) {
    flow_guess guess = {.given = name ? name : ""};
    const char *id = from->item->key;
    for (uint32_t i = 0; i < from->outputs.count; i++)
        flow_guess_offer(&guess, from->outputs.items[i].name);
    if (is_broken(from)) return (flow_wire){model->unknown, 0};
    if (!guess.count)
        flow_node_fault(model, node, input->item, "input \"%s\": node \"%s\" has no outputs",
                        input->name, id);
    else if (!name)
        flow_node_fault(model, node, input->item,
                        "input \"%s\": name an output of node \"%s\", as in \"%s.%s\"", input->name,
                        id, id, guess.first[0]);
    else
        flow_node_fault(model, node, input->item,
                        "input \"%s\": node \"%s\" has no output \"%s\"%s", input->name, id, name,
                        flow_guess_hint(&model->work, &guess));
    return (flow_wire){model->unknown, 0};
}

static flow_wire read_wire(flow_model *model, flow_node *node, const flow_input *input,
                           const char *text) {
    const char *output = NULL;
    flow_node *from = split(model, node->scope, text, &output);
    refer(model, node, input->item->items, from);
    flow_wire source = from ? flow_output_find(from, output) : (flow_wire){0};
    if (source.node) return source;
    if (from) return flow_output_missing(model, node, input, from, output);
    from = flow_node_find(node->scope, text);
    if (from) return flow_output_missing(model, node, input, from, NULL);
    bool expression = !strncmp(text, "self", 4) || flow_variable_find(model, node->scope, text);
    flow_node_fault(model, node, input->item, "input \"%s\": %s", input->name,
                    expression
                        ? "\"from\" names a node's output; for self or a variable, write \"expr\""
                        : no_such_node(model, node->scope, text));
    return (flow_wire){model->unknown, 0};
}

static flow_wire read_input(flow_model *model, flow_node *node, const flow_input *input) {
    static const char *const keys[] = {"from", "expr", NULL};
    const flow_item *item = input->item;
    if (flow_item_type(input->type) && flow_looks_like_list(item)) {
        flow_value list[FLOW_MAX_VALUE_WORDS];
        const flow_declaration *members = input->enumeration  ? input->enumeration
                                          : node->declaration ? node->declaration->enumeration
                                                              : NULL;
        const char *fault = flow_literal_as(model, item, input->type, members, list);
        if (!fault) return flow_literal_new(model, node, input->name, input->type, list);
        flow_input_fault(model, node, input, NULL, fault);
        return (flow_wire){model->unknown, 0};
    }
    if (item->form != FLOW_FORM_OBJECT) {
        flow_value value[FLOW_MAX_VALUE_WORDS];
        flow_type type = flow_literal_read(model, item, value);
        if (type) {
            flow_wire literal = flow_literal_new(model, node, input->name, type, value);
            if (item->form == FLOW_FORM_TEXT) literal.node->subject = item->text;
            if (type == FLOW_INT && item->decimal) literal.node->spelling = FLOW_SPELT_AS_NUMBER;
            return literal;
        }
        flow_node_fault(model, node, item, "input \"%s\" %s", input->name,
                        flow_literal_mismatch(model, item, input->type));
        return (flow_wire){model->unknown, 0};
    }
    if (item->count == 1 && item->items->form == FLOW_FORM_TEXT) {
        if (!strcmp(item->items->key, "from"))
            return read_wire(model, node, input, item->items->text);
        if (!strcmp(item->items->key, "expr"))
            return flow_expression_read(model, node, input, item->items);
    }
    const char *what =
        flow_format(&model->work, "node \"%s\": input \"%s\"", node->id, input->name);
    if (flow_expect_keys(model, node->scope->file, item, keys, what))
        flow_item_fault(model, node->scope->file, item,
                        "%s needs either \"from\" or \"expr\", with text", what);
    return (flow_wire){model->unknown, 0};
}

static void connect_inputs(flow_model *model, flow_node *node) {
    model->reading = node;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        flow_input *input = &node->inputs.items[i];
        if (input->item) input->source = read_input(model, node, input);
    }
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        flow_node *reading = node->outputs.items[i].alias;
        if (reading && reading->inputs.count && reading->row != model->catalog->pass)
            reading->inputs.items[0].source = node->inputs.items[0].source;
    }
    /* An aggregate's `each` has the type of its list's items. */
    const flow_output *first = node->outputs.items;
    if (node->outputs.count && first->alias && first->is_item)
        first->alias->inputs.items[0].source = node->inputs.items[first->like - 1].source;
}

static void connect_links(flow_model *model, flow_node *node) {
    for (uint32_t i = 0; i < node->outs.count; i++) {
        flow_out_event *out = &node->outs.items[i];
        if (out->item && out->item->form != FLOW_FORM_LIST) link_to(model, node, out, out->item);
        for (uint32_t j = 0; out->item && out->item->form == FLOW_FORM_LIST && j < out->item->count;
             j++)
            link_to(model, node, out, &out->item->items[j]);
    }
}

/* The hidden links that take an impulse into a subgraph, and out again. A use's first events are
 * the subgraph's in events, and the rest its out events. */
static void connect_port(flow_model *model, flow_node *port) {
    flow_node *use = port->scope->use;
    if (!use || !use->row || use->row == model->catalog->custom) return;
    uint32_t entries = port->scope->file->interface[FLOW_LIST_IN_EVENTS].count;
    for (uint32_t i = 0; i < port->ins.count; i++) {
        if (port->ins.items[i].name)
            flow_add_link(model, &port->outs.items[i], &use->ins.items[entries + i]);
        else
            flow_add_link(model, &use->outs.items[i], &port->ins.items[i]);
    }
}

/* A subgraph's outputs must each be given, and its inputs are zeros when it is compiled alone. */
static void connect_pass(flow_model *model, flow_node *pass) {
    flow_input *input = pass->inputs.items;
    if (input->item || input->source.node) return;
    input->source = flow_literal_new(model, pass, input->name, input->type,
                                     (flow_value[FLOW_MAX_VALUE_WORDS]){{0}});
}

static void check_outputs_given(flow_model *model, const flow_scope *scope) {
    const flow_signature *outputs = &scope->file->interface[FLOW_LIST_OUTPUTS];
    for (uint32_t i = 0; i < outputs->count; i++)
        if (!scope->output_passes[i]->inputs.items->item)
            flow_item_fault(model, scope->file, flow_item_find(&scope->file->root, "interface"),
                            "the interface: no \"output\" node gives \"%s\" in its \"args\"",
                            outputs->items[i].name);
}

void flow_model_connect(flow_model *model) {
    for (uint32_t i = 0, count = model->parts.count; i < count; i++) {
        flow_node *part = model->parts.items[i];
        connect_inputs(model, part);
        if (part->row == model->catalog->pass) connect_pass(model, part);
    }
    check_outputs_given(model, model->unknown->scope);
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        flow_node *node = model->nodes.items[i];
        connect_inputs(model, node);
        connect_links(model, node);
        if (node->inner) check_outputs_given(model, node->inner);
        if (node->row && node->row->flags & FLOW_ROW_PORT) connect_port(model, node);
    }
}
