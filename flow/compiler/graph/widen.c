#include "compiler/graph/widen.h"
#include "compiler/graph/diagnostics.h"

#include <string.h>

static flow_output *output_of(flow_wire source) {
    return &source.node->outputs.items[source.output];
}

bool flow_literals_overflow(flow_node *node) {
    double in[2] = {0};
    if (!node->inputs.count || node->inputs.count > 2) return false;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const flow_node *from = node->inputs.items[i].source.node;
        if (!from || !from->constant) return false;
        in[i] = flow_read_I(from->value[0]);
    }
    const struct {
        const char *name;
        double result;
    } rows[] = {{"add", in[0] + in[1]},      {"sub", in[0] - in[1]},
                {"mul", in[0] * in[1]},      {"negate", -in[0]},
                {"abs", fabs(in[0])},        {"min", fmin(in[0], in[1])},
                {"max", fmax(in[0], in[1])}, {"floor_div", in[1] ? floor(in[0] / in[1]) : 0}};
    for (size_t i = 0; i < FLOW_COUNT_OF(rows); i++) {
        if (strcmp(rows[i].name, node->row->name) != 0) continue;
        node->value[0] = flow_word_I(flow_to_int(rows[i].result));
        node->constant = flow_read_I(node->value[0]) == rows[i].result;
        if (!node->constant && !node->item) node->spelling = FLOW_SPELT_TOO_LARGE;
        return !node->constant && node->item;
    }
    return false;
}

/* Whether the node has another overload, with numbers wherever this one has ints. */
static bool takes_numbers_too(const flow_node *node) {
    uint32_t count = node->inputs.count;
    for (const char *at = node->row ? node->row->overloads : NULL; at; at += count + 3) {
        bool alike = true;
        for (uint32_t i = 0; i <= count; i++) {
            flow_type type = i < count ? node->inputs.items[i].type : node->outputs.items[0].type;
            alike &=
                flow_letter_type(at[i + (i == count)]) == (type == FLOW_INT ? FLOW_NUMBER : type);
        }
        if (alike || !at[count + 2]) return alike;
    }
    return false;
}

/* Whether an input may be an int or a number, with the node's output to match. */
static bool is_flexible(const flow_node *node, uint32_t input) {
    if (node->query) return takes_numbers_too(node);
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i].like == input + 1) return true;
    return false;
}

/* The inputs that an output's type depends on. */
typedef struct input_range {
    flow_input *first, *end;
} input_range;

static input_range inputs_behind(flow_wire source) {
    flow_input *inputs = source.node->inputs.items;
    uint32_t like = output_of(source)->like;
    if (like) return (input_range){inputs + like - 1, inputs + like};
    bool follows = source.node->query && takes_numbers_too(source.node);
    return (input_range){inputs, follows ? inputs + source.node->inputs.count : inputs};
}

static bool is_int(const flow_input *input) {
    return input->source.node && input->type == FLOW_INT;
}

static void note_readers(const flow_node *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        if (!is_int(&node->inputs.items[i])) continue;
        flow_output *source = output_of(node->inputs.items[i].source);
        source->read_as_int = true;
        source->needs_int |= !is_flexible(node, i);
    }
}

static void widen(flow_model *model, flow_wire source) {
    flow_node *node = source.node;
    flow_output *output = output_of(source);
    bool widens = node->spelling == FLOW_SPELT_TOO_LARGE;
    if (widens && output->needs_int)
        flow_node_warning(model, node, "\"%s\" of these literals does not fit in an int, and wraps",
                          node->subject ? node->subject : node->row->name);
    if (output->needs_int) return;
    if (node->spelling == FLOW_SPELT_AS_NUMBER) {
        node->value[0].number = flow_read_I(node->value[0]);
        output->type = FLOW_NUMBER;
    } else if (node->spelling == FLOW_SPELT_AS_BITS && !output->read_as_int) {
        node->value[0].number = (uint32_t)node->value[0].bits;
        output->type = FLOW_NUMBER;
    }
    input_range inputs = inputs_behind(source);
    for (const flow_input *input = inputs.first; input != inputs.end; input++)
        widens |= is_int(input) && flow_source_type(input->source) == FLOW_NUMBER;
    if (!widens) return;
    for (flow_input *input = inputs.first; input != inputs.end; input++)
        if (is_int(input)) input->type = FLOW_NUMBER;
    if (output->type == FLOW_INT) output->type = FLOW_NUMBER;
}

/* A query whose declaration is missing may have no outputs. */
void flow_model_widen(flow_model *model, const flow_wire *settled, uint32_t count) {
    for (uint32_t i = 0; i < model->nodes.count; i++) note_readers(model->nodes.items[i]);
    for (uint32_t i = 0; i < model->parts.count; i++) note_readers(model->parts.items[i]);
    for (uint32_t i = count; i--;) {
        if (!settled[i].node->outputs.count || !output_of(settled[i])->needs_int) continue;
        input_range inputs = inputs_behind(settled[i]);
        for (const flow_input *input = inputs.first; input != inputs.end; input++)
            if (is_int(input)) output_of(input->source)->needs_int = true;
    }
    for (uint32_t i = 0; i < count; i++)
        if (settled[i].node->outputs.count) widen(model, settled[i]);
}
