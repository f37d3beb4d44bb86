/* Giving each node its pins: those of its row, then those that depend on its settings. */
#include "compiler/graph/pins.h"
#include "base/attributes.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/expand.h"
#include "compiler/graph/references.h"

#include <string.h>

/* Most nodes have one or two pins of a kind, so these arrays grow from one, by doubling. */
static void *doubled(flow_model *model, const void *items, uint32_t *capacity, size_t size) {
    uint32_t count = *capacity;
    *capacity = count ? 2 * count : 1;
    void *grown = flow_work_take(&model->work, &model->work.arena, *capacity, size);
    return count ? memcpy(grown, items, count * size) : grown;
}

#define ADD(model, array, ...)                                                                     \
    do {                                                                                           \
        if ((array)->count == (array)->capacity)                                                   \
            (array)->items =                                                                       \
                doubled(model, (array)->items, &(array)->capacity, sizeof *(array)->items);        \
        (array)->items[(array)->count++] = __VA_ARGS__;                                            \
    } while (0)

static flow_node *new_part(flow_model *model, flow_node *owner, const char *pin,
                           const flow_node_def *row) {
    if (flow_node_count(model) >= FLOW_MAX_TERMS)
        flow_work_limit(&model->work, owner->scope->file->path, owner->line,
                        "the graph has more than the limit of %d nodes, literals and operators",
                        FLOW_MAX_TERMS);
    flow_node *part = flow_take(&model->work, flow_node, 1);
    *part = (flow_node){.row = row,
                        .id = owner->id,
                        .scope = owner->scope,
                        .line = owner->line,
                        .pin = pin,
                        .owner = owner,
                        .query = true};
    flow_work_push(&model->work, &model->parts, part);
    return part;
}

static void add_row_outputs(flow_model *model, flow_node *node) {
    for (const flow_pin_row *pin = node->row->outputs; pin->name; pin++)
        flow_add_output(model, node, pin->name, pin->type);
    if (node->query && !node->outputs.count && node->row->overloads)
        flow_add_output(model, node, "value", 0);
}

flow_node *flow_part_new(flow_model *model, flow_node *owner, const char *pin,
                         const flow_node_def *row, const flow_item *item) {
    flow_node *part = new_part(model, owner, pin, row);
    for (const flow_pin_row *input = row->inputs; input->name; input++)
        flow_add_input(model, part, input, input == row->inputs ? item : NULL);
    add_row_outputs(model, part);
    return part;
}

flow_wire flow_literal_new(flow_model *model, flow_node *owner, const char *pin, flow_type type,
                           const flow_value value[FLOW_MAX_VALUE_WORDS]) {
    flow_node *literal = flow_part_new(model, owner, pin, model->catalog->literal, NULL);
    literal->outputs.items[0].type = type;
    literal->constant = type == FLOW_INT;
    memcpy(literal->value, value, flow_type_words(type) * sizeof *value);
    return (flow_wire){literal, 0};
}

static flow_wire fall_back(flow_model *model, flow_node *node, const flow_pin_row *pin) {
    if (pin->fallback == FLOW_OR_SELF)
        return (flow_wire){flow_part_new(model, node, pin->name, model->catalog->self, NULL), 0};
    if (pin->fallback == FLOW_OR_UP)
        return flow_literal_new(model, node, pin->name, FLOW_VEC3,
                                (flow_value[FLOW_MAX_VALUE_WORDS]){[1] = {.number = 1}});
    if (pin->fallback == FLOW_OR_VALUE) {
        flow_type type = pin->type ? pin->type : FLOW_NUMBER;
        flow_value value[FLOW_MAX_VALUE_WORDS] = {type == FLOW_BOOL ? flow_word_B(pin->value != 0)
                                                  : type == FLOW_INT
                                                      ? flow_word_I((int32_t)pin->value)
                                                      : flow_word_N(pin->value)};
        return flow_literal_new(model, node, pin->name, type, value);
    }
    /* A part's inputs are fed by whoever made it. */
    if (pin->fallback == FLOW_OPTIONAL || !node->item) return (flow_wire){0};
    flow_input_fault(model, node, &(flow_input){.name = pin->name}, NULL, "is missing");
    return (flow_wire){model->unknown, 0};
}

flow_input *flow_add_input(flow_model *model, flow_node *node, const flow_pin_row *pin,
                           const flow_item *item) {
    flow_input input = {.name = pin->name,
                        .type = pin->type,
                        .lazy = pin->lazy,
                        .turn = node->inputs.count,
                        .item = item};
    if (!item) input.source = fall_back(model, node, pin);
    ADD(model, &node->inputs, input);
    return &node->inputs.items[node->inputs.count - 1];
}

flow_output *flow_add_output(flow_model *model, flow_node *node, const char *name, flow_type type) {
    ADD(model, &node->outputs, (flow_output){.name = name, .type = type});
    return &node->outputs.items[node->outputs.count - 1];
}

flow_node *flow_read_through(flow_model *model, flow_node *node, uint32_t output,
                             const flow_node_def *row) {
    flow_node *query = flow_part_new(model, node, NULL, row, NULL);
    FLOW_ASSUME(query->outputs.items); /* every such row has an output */
    query->outputs.items[0].type = node->outputs.items[output].type;
    query->record = output;
    return node->outputs.items[output].alias = query;
}

void flow_add_reading(flow_model *model, flow_node *node, const char *name, flow_type type,
                      const flow_node_def *row) {
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (!strcmp(node->outputs.items[i].name, name)) return;
    flow_add_output(model, node, name, type);
    flow_read_through(model, node, node->outputs.count - 1, row);
}

void flow_add_outputs(flow_model *model, flow_node *node, const flow_signature *signature) {
    for (uint32_t i = 0; i < signature->count; i++)
        flow_add_output(model, node, signature->items[i].name, signature->items[i].type)
            ->enumeration = signature->items[i].enumeration;
}

void flow_add_in(flow_model *model, flow_node *node, flow_in_row in) {
    ADD(model, &node->ins,
        (flow_in_event){.name = in.name,
                        .node = node,
                        .first = in.first,
                        .count = in.count,
                        .reads = in.reads});
}

void flow_add_out(flow_model *model, flow_node *node, const char *name, const flow_item *targets) {
    ADD(model, &node->outs, (flow_out_event){.name = name, .item = targets});
}

void flow_add_link(flow_model *model, flow_out_event *out, flow_in_event *in) {
    ADD(model, &out->links, in);
    in->links++;
}

static flow_form form_of(flow_setting_kind kind) {
    if (kind == FLOW_SETTING_TEXT || kind == FLOW_SETTING_WIRABLE || kind == FLOW_SETTING_CHOICE)
        return FLOW_FORM_TEXT;
    if (kind == FLOW_SETTING_INPUTS || kind == FLOW_SETTING_LINKS || kind == FLOW_SETTING_STATES)
        return FLOW_FORM_OBJECT;
    return kind == FLOW_SETTING_FLAG ? FLOW_FORM_BOOL : FLOW_FORM_LIST;
}

/* Lua cannot tell an empty list from an empty object. */
static bool is_empty(const flow_item *item, flow_form form) {
    return item->form >= FLOW_FORM_LIST && form >= FLOW_FORM_LIST && !item->count;
}

static const flow_setting_row *setting_row(const flow_node *node, const char *name) {
    const flow_setting_row *setting = node->row->settings;
    while (setting->name && strcmp(setting->name, name) != 0) setting++;
    return setting;
}

const flow_item *flow_setting(const flow_node *node, const char *name) {
    const flow_item *item = flow_item_find(node->item, name);
    return item && item->form == form_of(setting_row(node, name)->kind) ? item : NULL;
}

bool flow_setting_flag(const flow_node *node, const char *name, bool fallback) {
    const flow_item *item = flow_setting(node, name);
    return item ? item->boolean : fallback;
}

uint32_t flow_setting_choice(const flow_node *node, const char *name) {
    const flow_item *item = flow_setting(node, name);
    const char *const *choices = setting_row(node, name)->choices;
    for (uint32_t i = 0; item && choices && choices[i]; i++)
        if (!strcmp(choices[i], item->text)) return i;
    return 0;
}

flow_declaration *flow_setting_declared(flow_model *model, flow_node *node, const char *name,
                                        flow_section section) {
    const flow_item *item = flow_setting(node, name);
    if (!item) return NULL;
    node->subject = item->text;
    return node->declaration = flow_declaration_need(model, node, item, section, item->text);
}

static bool offer_names(flow_guess *guess, const flow_signature *names) {
    for (uint32_t i = 0; names && i < names->count; i++)
        if (!strcmp(names->items[i].name, guess->given)) return true;
    for (uint32_t i = 0; names && i < names->count; i++)
        flow_guess_offer(guess, names->items[i].name);
    return false;
}

void flow_expect_named(flow_model *model, flow_node *node, const char *setting,
                       const flow_signature *names, const flow_signature *more) {
    const flow_item *given = flow_setting(node, setting);
    for (uint32_t i = 0; given && i < given->count; i++) {
        flow_guess guess = {.given = given->items[i].key};
        if (!offer_names(&guess, names) && !offer_names(&guess, more))
            flow_node_fault(model, node, &given->items[i], "unknown name \"%s\" in \"%s\"%s",
                            guess.given, setting, flow_guess_hint(&model->work, &guess));
    }
}

void flow_add_args(flow_model *model, flow_node *node, const flow_signature *signature) {
    const flow_item *args = flow_setting(node, "args");
    flow_expect_named(model, node, "args", signature, NULL);
    node->args = node->inputs.count;
    for (uint32_t i = 0; i < signature->count; i++) {
        const struct flow_parameter *parameter = &signature->items[i];
        const flow_item *item = flow_item_find(args, parameter->name);
        flow_add_input(model, node,
                       &(flow_pin_row){.name = parameter->name, .type = parameter->type},
                       item ? item : parameter->fallback)
            ->enumeration = parameter->enumeration;
    }
    /* They stand in the order declared, and are evaluated by name. */
    for (uint32_t i = 0; i < signature->count; i++) {
        uint32_t rank = 0;
        for (uint32_t j = 0; j < signature->count; j++)
            rank += strcmp(signature->items[j].name, signature->items[i].name) < 0;
        node->inputs.items[node->args + rank].turn = node->args + i;
    }
}

void flow_add_key(flow_model *model, flow_node *node, const struct flow_parameter *column,
                  const flow_item *item) {
    flow_input *input = flow_add_input(
        model, node, &(flow_pin_row){.name = column->name, .type = column->type}, item);
    input->enumeration = column->enumeration;
    input->only_compared = true;
}

void flow_add_carried(flow_model *model, flow_node *node) {
    const flow_item *args = flow_setting(node, "args");
    node->args = node->inputs.count;
    for (uint32_t i = 0; args && i < args->count; i++) {
        flow_add_input(model, node, &(flow_pin_row){.name = args->items[i].key}, &args->items[i]);
        flow_add_output(model, node, args->items[i].key, 0)->like = node->inputs.count;
    }
}

void flow_add_named_outs(flow_model *model, flow_node *node, const flow_signature *names) {
    const flow_item *links = flow_setting(node, "out_events");
    for (uint32_t i = 0; i < names->count; i++)
        flow_add_out(model, node, names->items[i].name,
                     flow_item_find(links, names->items[i].name));
}

static void check_setting(flow_model *model, flow_node *node, const flow_setting_row *setting) {
    const flow_file *file = node->scope->file;
    const flow_item *item = flow_item_find(node->item, setting->name);
    flow_form form = form_of(setting->kind);
    if (!item && setting->required)
        flow_node_fault(model, node, NULL, "setting \"%s\" is missing", setting->name);
    if (!item || is_empty(item, form)) return;
    if (setting->kind == FLOW_SETTING_WIRABLE && item->form == FLOW_FORM_OBJECT) return;
    if (item->form == FLOW_FORM_TEXT && form == FLOW_FORM_TEXT && !*item->text &&
        setting->kind != FLOW_SETTING_CHOICE)
        flow_node_fault(model, node, item, "\"%s\" cannot be empty", setting->name);
    if (item->form == form && setting->kind == FLOW_SETTING_INPUTS && item->count > FLOW_MAX_PINS)
        flow_node_fault(model, node, item, "\"%s\" has %u values, past the limit of %d",
                        setting->name, item->count, FLOW_MAX_PINS);
    if (item->form == form && setting->kind == FLOW_SETTING_INPUTS && !*item->items[0].key)
        flow_node_fault(model, node, item, "a name in \"%s\" cannot be empty", setting->name);
    if (item->form == form && setting->kind != FLOW_SETTING_CHOICE &&
        setting->kind != FLOW_SETTING_NAMES)
        return;
    const char *what = flow_format(&model->work, "node \"%s\": \"%s\"", node->id, setting->name);
    if (!flow_expect(model, file, item, form, what)) return;
    if (setting->kind == FLOW_SETTING_CHOICE)
        flow_choose(model, file, item, setting->choices, what);
    for (uint32_t i = 0; setting->kind == FLOW_SETTING_NAMES && i < item->count; i++)
        flow_expect(model, file, &item->items[i], FLOW_FORM_TEXT,
                    flow_concat(&model->work, what, ": each name", ""));
}

static void check_keys(flow_model *model, flow_node *node) {
    const flow_node_def *row = node->row;
    const char *keys[32] = {"type", "note", "at", "was"}, **end = keys + 4;
    for (const flow_setting_row *setting = row->settings; setting->name; setting++) {
        *end++ = setting->name;
        check_setting(model, node, setting);
    }
    for (const flow_pin_row *pin = row->inputs; pin->name; pin++) *end++ = pin->name;
    for (uint32_t i = 0; i < node->outs.count; i++) *end++ = node->outs.items[i].name;
    const flow_file *file = node->scope->file;
    const char *what = flow_concat(&model->work, "node \"", node->id, "\"");
    flow_expect_keys(model, file, node->item, keys, what);

    const flow_item *note = flow_item_find(node->item, "note"),
                    *was = flow_item_find(node->item, "was"),
                    *at = flow_item_find(node->item, "at");
    if (note)
        flow_expect(model, file, note, FLOW_FORM_TEXT,
                    flow_concat(&model->work, what, ": \"note\"", ""));
    if (was)
        flow_expect(model, file, was, FLOW_FORM_TEXT,
                    flow_concat(&model->work, what, ": \"was\"", ""));
    if (at && (at->form != FLOW_FORM_LIST || at->count != 2 ||
               at->items[0].form != FLOW_FORM_NUMBER || at->items[1].form != FLOW_FORM_NUMBER))
        flow_node_fault(model, node, at, "\"at\" must be two numbers, [x, y]");
}

/* A game's own type comes first, so that a later release's new node cannot take its name. */
static const flow_node_def *find_row(flow_model *model, flow_node *node) {
    const flow_file *file = node->scope->file;
    const flow_item *type = flow_item_find(node->item, "type");
    if (node->item->form != FLOW_FORM_OBJECT) {
        flow_expect(model, file, node->item, FLOW_FORM_OBJECT,
                    flow_concat(&model->work, "node \"", node->id, "\""));
        return NULL;
    }
    if (!type || type->form != FLOW_FORM_TEXT) {
        flow_guess guess = {.given = "type"};
        for (uint32_t i = 0; !type && i < node->item->count; i++)
            flow_guess_offer(&guess, node->item->items[i].key);
        flow_node_fault(model, node, type, "it needs a \"type\", as text%s",
                        guess.best && !guess.distance ? "; letter case matters" : "");
        return NULL;
    }
    node->declaration = flow_declaration_find(model, FLOW_NODE_TYPES, type->text);
    if (node->declaration) flow_refer_whole(model, file, type, FLOW_NODE_TYPES, type->text);
    const flow_node_def *row =
        node->declaration ? model->catalog->custom : flow_row_find(model, type->text);
    if (row) return row;
    flow_guess guess = {.given = type->text};
    for (uint32_t i = 0; i < model->rows.count; i++)
        flow_guess_offer(&guess, model->rows.items[i]->name);
    for (uint32_t i = 0; i < model->sections[FLOW_NODE_TYPES].all.count; i++)
        flow_guess_offer(&guess, model->sections[FLOW_NODE_TYPES].all.items[i]->name);
    flow_node_fault(model, node, type, "unknown type \"%s\"%s", type->text,
                    flow_guess_hint(&model->work, &guess));
    return NULL;
}

void flow_node_shape(flow_model *model, flow_node *node) {
    model->reading = node;
    const flow_node_def *row = node->row = find_row(model, node);
    if (!row) return;
    node->query = row->flags & FLOW_ROW_QUERY;
    for (const flow_in_row *in = row->ins; in->name; in++) flow_add_in(model, node, *in);
    for (const char *const *out = row->outs; *out; out++)
        flow_add_out(model, node, *out, flow_item_find(node->item, *out));
    if (flow_row_is_plain(row)) {
        flow_add_in(model, node, (flow_in_row){"in", 0, 1, true});
        flow_add_out(model, node, "out", flow_item_find(node->item, "out"));
    }
    check_keys(model, node);
    for (const flow_pin_row *pin = row->inputs; pin->name; pin++)
        flow_add_input(model, node, pin, flow_item_find(node->item, pin->name));
    add_row_outputs(model, node);
    if (row->shape) row->shape(model, node);
    for (uint32_t i = 0; i < node->ins.count; i++)
        for (uint32_t j = 0; j < node->ins.items[i].count; j++)
            node->outs.items[node->ins.items[i].first + j].fired = true;
}

void flow_model_shape(flow_model *model) {
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        uint32_t faults = model->work.log->faults;
        flow_node_shape(model, model->nodes.items[i]);
        model->nodes.items[i]->faulty |= model->work.log->faults > faults;
    }
}
