#include "compiler/graph/enums.h"

#include "compiler/graph/data.h"
#include "compiler/graph/diagnostics.h"

static flow_output *output_of(flow_wire source) {
    return &source.node->outputs.items[source.output];
}

static bool has_names(flow_type type) { return type == FLOW_NAME || type == FLOW_NAME_LIST; }

typedef struct input_range {
    const flow_input *first, *end;
} input_range;

/* The inputs from which all of an output's names come, unchanged. */
static input_range origins_of(flow_wire source) {
    const flow_node *node = source.node;
    const flow_input *inputs = node->inputs.items;
    uint32_t like = output_of(source)->like;
    if (like) return (input_range){inputs + like - 1, inputs + like};
    if (node->row->flags & FLOW_ROW_LISTS)
        return (input_range){inputs, inputs + node->inputs.count};
    if (node->row->flags & FLOW_ROW_CONDITIONAL)
        return (input_range){inputs + 1, inputs + node->inputs.count};
    return (input_range){inputs, inputs};
}

/* The text of a literal name, or NULL. */
static const char *spelling_of(const flow_model *model, flow_wire source) {
    return source.node->row == model->catalog->literal ? source.node->subject : NULL;
}

/* A node that is about a property, a variable or an effect takes and gives its values. */
static const flow_declaration *enum_of_subject(const flow_node *node) {
    return node->declaration && !node->declaration->data ? node->declaration->enumeration : NULL;
}

static bool is_member(const flow_model *model, flow_wire source, const flow_declaration *of) {
    return !source.node || flow_source_enum(source) == of ||
           (spelling_of(model, source) && flow_row_by_key(of->data, source.node->value));
}

void flow_enum_settle(flow_model *model, flow_wire source) {
    flow_output *output = source.node->outputs.count ? output_of(source) : NULL;
    if (!output || !has_names(output->type) || output->enumeration) return;
    const flow_declaration *found = enum_of_subject(source.node);
    input_range origins = origins_of(source);
    for (const flow_input *at = origins.first; at != origins.end && !found; at++)
        found = flow_source_enum(at->source);
    for (const flow_input *at = origins.first; at != origins.end && found; at++)
        if (!is_member(model, at->source, found)) found = NULL;
    output->enumeration = found;
}

/* NULL if nothing is wrong with a name that comes straight from there. */
static const char *fault_of(flow_model *model, const flow_input *input, flow_wire source) {
    const flow_declaration *wanted = input->enumeration, *given = flow_source_enum(source);
    const char *spelling = spelling_of(model, source);
    if (given)
        return given == wanted
                   ? NULL
                   : flow_format(&model->work, "a member of enum \"%s\" is none of enum \"%s\"",
                                 given->name, wanted->name);
    /* The empty name is what a dead entity's property gives. */
    if (spelling) return *spelling ? flow_member_fault(model, wanted, spelling) : NULL;
    if (input->only_compared || source.node->row == model->catalog->literal) return NULL;
    return flow_format(&model->work,
                       "a name might be no member of enum \"%s\": declare it as one, or check it "
                       "with %s[...]",
                       wanted->name, wanted->name);
}

void flow_enum_check(flow_model *model, flow_node *node, flow_input *input) {
    if (!has_names(input->type) || input->lazy) return;
    if (!input->enumeration) input->enumeration = enum_of_subject(node);
    if (!input->enumeration) return;
    FLOW_ARRAY(flow_wire) pending = {0};
    for (flow_wire source = input->source;; source = pending.items[--pending.count]) {
        flow_output *output = has_names(flow_source_type(source)) ? output_of(source) : NULL;
        input_range origins =
            output && !output->enumeration ? origins_of(source) : (input_range){0};
        const char *fault =
            output && origins.first == origins.end ? fault_of(model, input, source) : NULL;
        if (fault && node->owner)
            flow_node_fault(model, node, input->item, "%s", fault);
        else if (fault)
            flow_input_fault(model, node, input, NULL,
                             flow_concat(&model->work, "is wrong: ", fault, ""));
        if (origins.first != origins.end &&
            output->held_to[input->only_compared] != input->enumeration) {
            output->held_to[input->only_compared] = input->enumeration;
            for (const flow_input *at = origins.first; at != origins.end; at++)
                flow_work_push(&model->work, &pending, at->source);
        }
        if (!pending.count) return;
    }
}
