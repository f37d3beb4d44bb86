/* A machine with a fault has no model, and must be drawn all the same, so this reads the items. */
#include "describe/machines.h"

#include "describe/pins.h"

static const char *text_of(const flow_item *object, const char *key) {
    const flow_item *item = flow_item_find(object, key);
    return item && item->form == FLOW_FORM_TEXT ? item->text : NULL;
}

static const flow_item *part_of(const flow_item *object, const char *key, flow_form form) {
    static const flow_item none = {.count = 0};
    const flow_item *item = flow_item_find(object, key);
    return item && item->form == form ? item : &none;
}

static const char *input_text(flow_description *d, const flow_item *input) {
    const char *text = text_of(input, "expr") ? text_of(input, "expr") : text_of(input, "from");
    return text ? text : flow_literal_text(d, input);
}

static const char *label_of(flow_description *d, const flow_item *transition) {
    const flow_item *when = flow_item_find(transition, "when"),
                    *after = flow_item_find(transition, "after"),
                    *guard = flow_item_find(transition, "if");
    const char *on = text_of(transition, "on");
    const char *label = when    ? flow_concat(d->work, "when ", input_text(d, when), "")
                        : after ? flow_concat(d->work, "after ", input_text(d, after), " s")
                                : flow_concat(d->work, "on ", on ? on : "?", "");
    return guard ? flow_concat(d->work, label, " if ", input_text(d, guard)) : label;
}

/* NOLINTBEGIN(misc-no-recursion): at most FLOW_MAX_DEPTH deep */
static void write_states(flow_description *d, const flow_node *node, const flow_item *outer) {
    const flow_item *states = part_of(outer, "states", FLOW_FORM_OBJECT);
    const char *initial = text_of(outer, "initial");
    for (uint32_t i = 0; i < states->count; i++) {
        const flow_item *state = &states->items[i];
        flow_json_open(d->json, NULL, '{');
        flow_json_text(d->json, "name", state->key);
        if (outer != node->item) flow_json_text(d->json, "parent", outer->key);
        flow_json_flag(d->json, "initial", initial && !strcmp(initial, state->key));
        flow_write_item_key(d, node, state);
        flow_json_close(d->json, '}');
        write_states(d, node, state);
    }
}

static void write_transitions(flow_description *d, const flow_node *node, const flow_item *from) {
    const flow_item *transitions = part_of(from, "transitions", FLOW_FORM_LIST),
                    *states = part_of(from, "states", FLOW_FORM_OBJECT);
    for (uint32_t i = 0; i < transitions->count; i++) {
        const flow_item *transition = &transitions->items[i];
        const char *to = text_of(transition, "to");
        flow_json_open(d->json, NULL, '{');
        flow_json_text(d->json, "from", from == node->item ? "" : from->key);
        flow_json_text(d->json, "to", to ? to : "");
        flow_json_text(d->json, "label", label_of(d, transition));
        flow_write_item_key(d, node, transition);
        flow_json_close(d->json, '}');
    }
    for (uint32_t i = 0; i < states->count; i++) write_transitions(d, node, &states->items[i]);
}
/* NOLINTEND(misc-no-recursion) */

void flow_write_machine(flow_description *d, const flow_node *node) {
    if (!node->row || !flow_setting_of_kind(node, FLOW_SETTING_STATES)) return;
    flow_json_open(d->json, "machine", '{');
    flow_json_open(d->json, "states", '[');
    write_states(d, node, node->item);
    flow_json_close(d->json, ']');
    flow_json_open(d->json, "transitions", '[');
    write_transitions(d, node, node->item);
    flow_json_close(d->json, ']');
    flow_json_close(d->json, '}');
}
