/* flow_describe_offers(): each kind of node, once for each declaration that it can be about. */
#include "compiler/graph/declarations.h"
#include "describe/pins.h"
#include "describe/trials.h"

#include <string.h>

typedef enum side { INS, OUTS, INPUTS, OUTPUTS, NO_SIDE } side;

typedef struct asking {
    flow_description *d;
    side side;           /* of the pin to be joined */
    flow_type_set types; /* that it takes, or may give */
    const char *group, *about;
} asking;

static bool begin_pin(flow_description *d, const char *name) {
    flow_json_open(d->json, "pin", '{');
    flow_json_text(d->json, "name", name);
    return true;
}

/* One that must be given comes before one with a default. */
static const flow_input *fitting_input(const asking *a, const flow_node *node) {
    const flow_input *input, *found = NULL;
    for (uint32_t i = 0; (input = flow_shown_input(node, i)); i++) {
        if (!(flow_accepted_types(a->d, node, input) & a->types)) continue;
        if (!input->source.node || input->source.node == a->d->model.unknown) return input;
        if (!found) found = input;
    }
    return found;
}

/* Opens the object for the node's first pin that fits, if it has one. */
static bool begin_fitting_pin(const asking *a, const flow_node *node) {
    flow_description *d = a->d;
    for (uint32_t i = 0; a->side == OUTS && i < node->ins.count; i++)
        if (node->ins.items[i].name) return begin_pin(d, node->ins.items[i].name);
    for (uint32_t i = 0; a->side == INS && i < node->outs.count; i++) {
        if (!flow_out_is_shown(node, i)) continue;
        begin_pin(d, node->outs.items[i].name);
        flow_write_out_key(d, node, &node->outs.items[i]);
        return true;
    }
    for (uint32_t i = 0; a->side == INPUTS && i < node->outputs.count; i++)
        if (flow_possible_types(node, &node->outputs.items[i]) & a->types)
            return begin_pin(d, node->outputs.items[i].name);
    const flow_input *input = a->side == OUTPUTS ? fitting_input(a, node) : NULL;
    if (!input) return false;
    begin_pin(d, input->name);
    flow_write_input_key(d, node, input);
    return true;
}

static void offer(const asking *a, const char *type, const char *setting, const char *value) {
    flow_description *d = a->d;
    uint32_t size = d->json->size;
    flow_json_open(d->json, NULL, '{');
    if (a->side != NO_SIDE) {
        if (!begin_fitting_pin(a, flow_try_node(d, type, setting, value))) {
            d->json->size = size;
            return;
        }
        flow_json_close(d->json, '}');
    }
    flow_json_text(d->json, "label", setting ? flow_concat(d->work, type, " ", value) : type);
    flow_json_text(d->json, "group", a->group);
    flow_json_text(d->json, "about", a->about);
    flow_json_open(d->json, "node", '{');
    flow_json_text(d->json, "type", type);
    if (setting) flow_json_text(d->json, setting, value);
    flow_json_close(d->json, '}');
    flow_json_close(d->json, '}');
}

static void offer_row(const asking *a, const flow_node_def *row) {
    flow_model *model = &a->d->model;
    if (flow_declaration_find(model, FLOW_NODE_TYPES, row->name)) return;
    if (row->flags & FLOW_ROW_PORT && !flow_item_find(&a->d->scope->file->root, "interface"))
        return;
    const char *setting = row->settings[0].kind == FLOW_SETTING_TEXT ? row->settings[0].name : NULL;
    flow_section section =
        setting ? flow_setting_section(a->d, flow_try_node(a->d, row->name, NULL, NULL), setting)
                : FLOW_SECTION_COUNT;
    /* With nothing to be about, a node's values are unknown, and would seem to fit anything. */
    if (section == FLOW_SECTION_COUNT || (a->side != INPUTS && a->side != OUTPUTS))
        offer(a, row->name, NULL, NULL);
    if (section == FLOW_SECTION_COUNT) return;
    const char **names = flow_declared_names(a->d, section);
    for (; *names; names++)
        if (section != FLOW_EVENTS || row->flags & FLOW_ROW_SOURCE ||
            !flow_event_is_built_in(*names))
            offer(a, row->name, setting, *names);
}

static void read_pin(asking *a, const flow_pin_place *pin) {
    static const char *const sides[] = {"ins", "outs", "inputs", "outputs"};
    const flow_node *node = flow_described_node(a->d, pin->node);
    for (a->side = 0; a->side < NO_SIDE && !(pin->side && !strcmp(pin->side, sides[a->side]));)
        a->side++;
    if (a->side == INS || a->side == OUTS) return;
    const char *name = pin->name ? pin->name : "";
    const flow_input *input;
    for (uint32_t i = 0; a->side == INPUTS && node->row && (input = flow_shown_input(node, i)); i++)
        if (!strcmp(input->name, name)) a->types = flow_accepted_types(a->d, node, input);
    for (uint32_t i = 0; a->side == OUTPUTS && i < node->outputs.count; i++)
        if (!strcmp(node->outputs.items[i].name, name))
            a->types = flow_possible_types(node, &node->outputs.items[i]);
    if (!a->types)
        flow_description_refuse(a->d, FLOW_ERROR_UNKNOWN,
                                "node \"%s\" has no pin \"%s\" on that side", node->id, name);
}

static void describe(flow_description *d, const void *pin) {
    flow_model *model = &d->model;
    asking a = {.d = d, .side = NO_SIDE};
    flow_trials_begin(d);
    if (pin) read_pin(&a, pin);
    flow_json_open(d->json, "offers", '[');
    for (const flow_row_group *const *group = model->catalog->groups; d->scope && *group; group++) {
        a.group = (*group)->title;
        for (size_t i = 0; i < (*group)->count; i++) {
            a.about = (*group)->rows[i].about;
            offer_row(&a, &(*group)->rows[i]);
        }
    }
    a.group = "The game's own nodes";
    for (uint32_t i = 0; i < model->sections[FLOW_NODE_TYPES].all.count; i++) {
        const flow_declaration *type = model->sections[FLOW_NODE_TYPES].all.items[i];
        const flow_item *note = flow_item_find(type->item, "note");
        a.about = note && note->form == FLOW_FORM_TEXT ? note->text : "";
        offer(&a, type->name, NULL, NULL);
    }
    flow_json_close(d->json, ']');
}

flow_status flow_describe_offers(const flow_draft *draft, const flow_pin_place *pin,
                                 flow_write_fn write, void *user, flow_error *error) {
    return flow_description_run(draft, describe, pin, write, user, error);
}
