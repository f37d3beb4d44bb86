#include "describe/trials.h"

#include "abi/types.h"
#include "base/hash.h"
#include "compiler/graph/enums.h"
#include "compiler/graph/expression.h"
#include "compiler/graph/pins.h"
#include "compiler/graph/types.h"

#include <string.h>

static const flow_type_set ALL_TYPES = ((flow_type_set)1 << (FLOW_TYPE_COUNT + 1)) - 2;

void flow_trials_begin(flow_description *d) {
    d->log.muted = true;
    d->model.describing = false;
}

static flow_node *try_item(flow_description *d, const flow_item *item) {
    flow_node *node = flow_take(d->work, flow_node, 1);
    *node = (flow_node){.id = "", .scope = d->scope, .item = item};
    flow_node_shape(&d->model, node);
    return node;
}

static flow_item text_item(const char *key, const char *text) {
    return (flow_item){.key = key, .form = FLOW_FORM_TEXT, .text = text};
}

flow_node *flow_try_node(flow_description *d, const char *type, const char *setting,
                         const char *value) {
    flow_item *items = flow_take(d->work, flow_item, 3);
    bool setting_first = setting && strcmp(setting, "type") < 0;
    items[0] = (flow_item){
        .key = "", .form = FLOW_FORM_OBJECT, .count = setting ? 2 : 1, .items = items + 1};
    items[1 + setting_first] = text_item("type", type);
    items[2 - setting_first] = text_item(setting, value);
    return try_item(d, items);
}

static flow_section section_named_at(const flow_model *model, uint32_t first,
                                     const flow_item *item) {
    for (uint32_t i = first; i < model->references.count; i++) {
        const flow_reference *use = &model->references.items[i];
        if (use->item == item && use->kind < FLOW_SECTION_COUNT) return use->kind;
    }
    return FLOW_SECTION_COUNT;
}

flow_section flow_setting_section(flow_description *d, const flow_node *node, const char *setting) {
    uint32_t first = d->model.references.count;
    d->model.describing = true;
    const flow_node *tried =
        flow_try_node(d, flow_item_find(node->item, "type")->text, setting, "?");
    d->model.describing = false;
    flow_section section = section_named_at(&d->model, first, flow_item_find(tried->item, setting));
    return section < FLOW_SECTION_COUNT
               ? section
               : section_named_at(&d->model, 0, flow_item_find(node->item, setting));
}

static flow_type_set types_that_fit(flow_type wanted) {
    flow_type_set set = 0;
    for (flow_type type = FLOW_BOOL; flow_is_type(type); type++)
        set |= (flow_type_set)flow_type_fits(type, wanted) << type;
    return set;
}

/* Not a literal, whose value could be a fault of its own. */
static flow_wire any_value(flow_description *d, flow_node *node, const flow_input *input,
                           flow_type type) {
    flow_node *source = flow_part_new(&d->model, node, input->name, d->model.catalog->self, NULL);
    source->outputs.items[0].type = type;
    source->outputs.items[0].enumeration = type == FLOW_NAME ? input->enumeration : NULL;
    return (flow_wire){source, 0};
}

/* With `type` at one input and nothing known of the others. */
static uint32_t faults_with(flow_description *d, const flow_item *item, uint32_t input,
                            flow_type type) {
    flow_node *node = try_item(d, item);
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        flow_input *at = &node->inputs.items[i];
        if (at->item) at->source = (flow_wire){d->model.unknown, 0};
        if (i == input && type) at->source = any_value(d, node, at, type);
        if (i == input) at->item = NULL;
    }
    uint32_t before = d->log.faults;
    flow_node_type_alone(&d->model, node);
    return d->log.faults - before;
}

static flow_type_set try_each_type(flow_description *d, const flow_node *node, uint32_t input) {
    uint64_t key = flow_mix(flow_mix((uintptr_t)node->row) + (uintptr_t)node->declaration);
    key = flow_mix(key + flow_name_hash(node->inputs.items[input].name)) | 1;
    flow_type_set set = flow_map_get(&d->accepted, key);
    if (set) return set & ALL_TYPES;
    uint32_t anyway = faults_with(d, node->item, input, 0);
    for (flow_type type = FLOW_BOOL; flow_is_type(type); type++)
        set |= (flow_type_set)(faults_with(d, node->item, input, type) <= anyway) << type;
    flow_map_set(&d->work->allocator, &d->accepted, key, set | 1);
    return set;
}

flow_type_set flow_accepted_types(flow_description *d, const flow_node *node,
                                  const flow_input *input) {
    uint32_t count = node->inputs.count, place = 0;
    while (place < count && input != &node->inputs.items[place]) place++;
    if (node->row->overloads) {
        flow_type_set set = 0;
        for (size_t at = place; at < strlen(node->row->overloads); at += count + 3)
            set |= types_that_fit(flow_letter_type(node->row->overloads[at]));
        return set;
    }
    if (node->row->check && place < count) return try_each_type(d, node, place);
    return input->open || !input->type ? ALL_TYPES : types_that_fit(input->type);
}

flow_type_set flow_possible_types(const flow_node *node, const flow_output *output) {
    if (output->type) return (flow_type_set)1 << output->type;
    if (!node->row->overloads) return ALL_TYPES;
    flow_type_set set = 0;
    for (const char *at = node->row->overloads; (at = strchr(at, ':')); at++)
        set |= (flow_type_set)1 << flow_letter_type(at[1]);
    return set;
}

const char *flow_try_expression(flow_description *d, const char *expression) {
    flow_item *items = flow_take(d->work, flow_item, 2);
    items[0] = (flow_item){.form = FLOW_FORM_OBJECT, .count = 1, .items = items + 1};
    items[1] = text_item("expr", expression);
    flow_node *node = flow_take(d->work, flow_node, 1);
    *node = (flow_node){.id = "", .scope = d->scope};
    uint32_t before = d->log.faults;
    flow_wire value =
        flow_expression_read(&d->model, node, &(flow_input){.name = "", .item = items}, items + 1);
    flow_wire_infer(&d->model, value);
    return d->log.faults > before
               ? NULL
               : flow_type_name(flow_source_type(value), flow_source_enum(value));
}
