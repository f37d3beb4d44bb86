#include "compiler/graph/widen.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"

#include <string.h>

static flow_output *output_of(flow_wire source) {
    return &source.node->outputs.items[source.output];
}

void flow_fold_literals(flow_node *node) {
    double in[2] = {0};
    if (!node->inputs.count || node->inputs.count > 2) return;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const flow_node *from = node->inputs.items[i].source.node;
        if (!from || !from->constant) return;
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
        if (!node->constant) node->spelling = FLOW_SPELT_TOO_LARGE;
    }
}

static bool holds_ints(flow_type type) { return type == FLOW_INT || type == FLOW_INT_LIST; }

static flow_type wider(flow_type type) {
    return type == FLOW_INT ? FLOW_NUMBER : type == FLOW_INT_LIST ? FLOW_NUMBER_LIST : type;
}

bool flow_list_is_adaptable(const flow_node *list) {
    return list && list->owner && list->row->flags & FLOW_ROW_LISTS;
}

/* Whether the node has another overload, with numbers wherever this one has ints. */
static bool takes_numbers_too(const flow_node *node) {
    uint32_t count = node->inputs.count;
    for (const char *at = node->row->overloads;; at += count + 3) {
        bool alike = true;
        for (uint32_t i = 0; i <= count; i++) {
            flow_type type = i < count ? node->inputs.items[i].type : node->outputs.items[0].type;
            alike &= flow_letter_type(at[i + (i == count)]) == wider(type);
        }
        if (alike || !at[count + 2]) return alike;
    }
}

typedef struct input_range {
    flow_input *first, *end;
} input_range;

/* A query's inputs that may all turn from ints to numbers, but only together. An int serves as a
 * number, but a list of ints can follow only if it is written in place. */
static input_range tied_inputs(const flow_node *node) {
    if (!node->query || !node->row || !node->inputs.count) return (input_range){0};
    input_range tied = {node->inputs.items, node->inputs.items + node->inputs.count};
    bool can = node->row->overloads
                   ? takes_numbers_too(node)
                   : node->row->flags & (FLOW_ROW_LISTS | FLOW_ROW_SEARCHES | FLOW_ROW_CONDITIONAL);
    if (node->row->flags & FLOW_ROW_CONDITIONAL) tied.first++;
    for (const flow_input *input = tied.first; input != tied.end; input++)
        can &= input->type != FLOW_INT_LIST || flow_list_is_adaptable(input->source.node);
    return can ? tied : (input_range){0};
}

/* The inputs that an output's type depends on. */
static input_range inputs_behind(const flow_node *node, const flow_output *output) {
    flow_input *inputs = node->inputs.items;
    if (output->like) return (input_range){inputs + output->like - 1, inputs + output->like};
    return node->query && node->row->flags & FLOW_ROW_SEARCHES ? (input_range){0}
                                                               : tied_inputs(node);
}

static void insist(flow_input *input) {
    if (!holds_ints(flow_source_type(input->source))) return;
    input->needs_int = output_of(input->source)->needs_int = true;
}

static void note_readers(const flow_node *node) {
    input_range tied = tied_inputs(node);
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        flow_input *input = &node->inputs.items[i];
        if (!input->source.node || !holds_ints(input->type)) continue;
        output_of(input->source)->read_as_int = true;
        bool flexible = (input->open && node->row->flags & FLOW_ROW_TAKES_ANY) ||
                        (tied.first && input >= tied.first);
        for (uint32_t j = 0; j < node->outputs.count; j++)
            flexible |= node->outputs.items[j].like == i + 1;
        if (!flexible) insist(input);
    }
}

/* A query is settled whole, and an action one output at a time. */
static bool was_settled(flow_wire settled, uint32_t output) {
    return settled.node->query || settled.output == output;
}

static void pass_need_back(flow_wire settled) {
    for (uint32_t i = 0; i < settled.node->outputs.count; i++) {
        const flow_output *output = &settled.node->outputs.items[i];
        if (!was_settled(settled, i) || !output->needs_int) continue;
        input_range inputs = inputs_behind(settled.node, output);
        for (flow_input *input = inputs.first; input != inputs.end; input++) insist(input);
    }
}

static bool gives_numbers(flow_wire source) {
    flow_type type = flow_source_type(source);
    return type == FLOW_NUMBER || type == FLOW_NUMBER_LIST || (type && output_of(source)->wide);
}

/* A query that some read as an int is worked out again in numbers, for its other readers. */
static flow_node *copy_of(flow_model *model, flow_node *node) {
    flow_node *copy = flow_part_new(model, node, node->pin, node->row, NULL);
    *copy = *node;
    copy->owner = node;
    copy->item = NULL;
    copy->outputs.items = flow_take(&model->work, flow_output, 1);
    copy->outputs.items[0] = (flow_output){.name = node->outputs.items[0].name, .type = FLOW_INT};
    copy->inputs.items = flow_take(&model->work, flow_input, node->inputs.count);
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        copy->inputs.items[i] = node->inputs.items[i];
        if (i || !(node->row->flags & FLOW_ROW_CONDITIONAL))
            copy->inputs.items[i].needs_int = false;
    }
    return copy;
}

static void widen_list(flow_node *list) {
    for (uint32_t i = 0; i < list->inputs.count; i++) list->inputs.items[i].type = FLOW_NUMBER;
    list->outputs.items[0].type = FLOW_NUMBER_LIST;
}

static void widen_tied(flow_model *model, flow_node *node) {
    input_range tied = tied_inputs(node);
    flow_output *output = node->outputs.items;
    bool widens = node->spelling == FLOW_SPELT_TOO_LARGE,
         follows = !(node->row->flags & FLOW_ROW_SEARCHES);
    if (widens && output->needs_int)
        flow_node_warning(model, node, "\"%s\" of these literals does not fit in an int, and wraps",
                          node->subject ? node->subject : node->row->name);
    for (const flow_input *input = tied.first; input != tied.end; input++)
        widens |= holds_ints(input->type) && gives_numbers(input->source);
    if (!widens || !tied.first) return;
    if (follows && output->needs_int) {
        if (output->type != FLOW_INT) return;
        node = output->wide = copy_of(model, node);
        output = node->outputs.items;
        tied = tied_inputs(node);
    }
    for (flow_input *input = tied.first; input != tied.end; input++) {
        if (input->type == FLOW_INT_LIST) widen_list(input->source.node);
        input->type = wider(input->type);
    }
    if (follows) output->type = wider(output->type);
}

static void widen_literal(flow_node *node) {
    flow_output *output = node->outputs.items;
    if (output->needs_int) return;
    if (node->spelling == FLOW_SPELT_AS_NUMBER) {
        node->value[0].number = flow_read_I(node->value[0]);
        output->type = FLOW_NUMBER;
    } else if (node->spelling == FLOW_SPELT_AS_BITS && !output->read_as_int) {
        node->value[0].number = (uint32_t)node->value[0].bits;
        output->type = FLOW_NUMBER;
    }
}

static void widen(flow_model *model, flow_wire settled) {
    flow_node *node = settled.node;
    if (node->query) {
        widen_literal(node);
        widen_tied(model, node);
    }
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        flow_output *output = &node->outputs.items[i];
        if (was_settled(settled, i) && output->like && !output->needs_int &&
            gives_numbers(node->inputs.items[output->like - 1].source))
            output->type = wider(output->type);
    }
}

static void take_numbers(const flow_node *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        flow_input *input = &node->inputs.items[i];
        if (input->needs_int || !gives_numbers(input->source)) continue;
        if (input->open) input->type = wider(input->type);
        flow_node *wide = output_of(input->source)->wide;
        if (wide && input->type == FLOW_NUMBER) input->source.node = wide;
    }
}

void flow_model_widen(flow_model *model, const flow_wire *settled, uint32_t count) {
    for (uint32_t i = 0; i < flow_node_count(model); i++) note_readers(flow_node_at(model, i));
    for (uint32_t i = count; i--;) pass_need_back(settled[i]);
    for (uint32_t i = 0; i < count; i++) widen(model, settled[i]);
    for (uint32_t i = 0; i < flow_node_count(model); i++) take_numbers(flow_node_at(model, i));
}
