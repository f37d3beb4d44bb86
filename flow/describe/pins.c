#include "describe/pins.h"

#include <stdlib.h>
#include <string.h>

const char *flow_setting_of_kind(const flow_node *node, flow_setting_kind kind) {
    const flow_setting_row *setting = node->row->settings;
    while (setting->name && setting->kind != kind) setting++;
    return setting->name;
}

const char *flow_literal_text(flow_description *d, const flow_item *item) {
    if (item->form == FLOW_FORM_NUMBER)
        return flow_format(d->work, "%s", flow_number_text(item->number).text);
    if (item->form == FLOW_FORM_BOOL) return item->boolean ? "true" : "false";
    return item->form == FLOW_FORM_TEXT   ? item->text
           : item->form == FLOW_FORM_NULL ? "nil"
                                          : "default";
}

const flow_input *flow_shown_input(const flow_node *node, uint32_t index) {
    if (node->inner)
        return index < node->inner->file->interface[FLOW_LIST_INPUTS].count
                   ? node->inner->input_passes[index]->inputs.items
                   : NULL;
    if (node->row->flags & FLOW_ROW_PORT && flow_setting_of_kind(node, FLOW_SETTING_INPUTS))
        return index < node->scope->file->interface[FLOW_LIST_OUTPUTS].count
                   ? node->scope->output_passes[index]->inputs.items
                   : NULL;
    return index < node->inputs.count ? &node->inputs.items[index] : NULL;
}

bool flow_out_is_shown(const flow_node *node, uint32_t out) {
    bool relays = node->inner || node->row->flags & FLOW_ROW_PORT;
    return node->outs.items[out].name &&
           !(relays && out < node->ins.count && node->ins.items[out].name);
}

/* Writes the steps from `outer` down to `item`, or nothing if it is not there. */
/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_DEPTH deep */
static bool write_steps(flow_buffer *json, const flow_item *outer, const flow_item *item) {
    if (outer == item) return true;
    for (uint32_t i = 0; outer->form >= FLOW_FORM_LIST && i < outer->count; i++) {
        const flow_item *inner = &outer->items[i];
        if (inner != item && inner->form < FLOW_FORM_LIST) continue;
        uint32_t size = json->size;
        if (outer->form == FLOW_FORM_OBJECT)
            flow_json_text(json, NULL, inner->key);
        else
            flow_json_number(json, NULL, i);
        if (write_steps(json, inner, item)) return true;
        json->size = size;
    }
    return false;
}

void flow_write_item_key(flow_description *d, const flow_node *node, const flow_item *item) {
    flow_json_open(d->json, "key", '[');
    write_steps(d->json, node->item, item);
    flow_json_close(d->json, ']');
}

/* A pin in an entry of a list is named by its place, as "steps[0].of" is, or "choices[1]" for that
 * entry's "out". */
static bool write_entry_steps(flow_description *d, const flow_node *node, const char *name) {
    const char *bracket = strchr(name, '[');
    const flow_item *list =
        bracket ? flow_item_find(node->item, flow_slice(d->work, name, (size_t)(bracket - name)))
                : NULL;
    if (!list || list->form != FLOW_FORM_LIST) return false;
    const char *dot = strchr(bracket, '.');
    flow_json_text(d->json, NULL, list->key);
    flow_json_number(d->json, NULL, (double)strtoul(bracket + 1, NULL, 10));
    flow_json_text(d->json, NULL, dot ? dot + 1 : "out");
    return true;
}

static void write_key(flow_description *d, const flow_node *node, const char *name,
                      const flow_item *item, bool in_row, flow_setting_kind kind) {
    flow_json_open(d->json, "key", '[');
    if (!(item && write_steps(d->json, node->item, item)) && !write_entry_steps(d, node, name)) {
        if (!in_row) flow_json_text(d->json, NULL, flow_setting_of_kind(node, kind));
        flow_json_text(d->json, NULL, name);
    }
    flow_json_close(d->json, ']');
}

void flow_write_input_key(flow_description *d, const flow_node *node, const flow_input *input) {
    const flow_pin_row *pin = node->row->inputs;
    while (pin->name && pin->name != input->name) pin++;
    write_key(d, node, input->name, input->item, pin->name, FLOW_SETTING_INPUTS);
}

void flow_write_out_key(flow_description *d, const flow_node *node, const flow_out_event *out) {
    const char *const *name = node->row->outs;
    while (*name && *name != out->name) name++;
    write_key(d, node, out->name, out->item, *name, FLOW_SETTING_LINKS);
}
