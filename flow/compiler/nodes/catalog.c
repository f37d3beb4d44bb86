/* The list of groups, and the rows that only the reader of expressions and subgraphs uses. */
#include "compiler/nodes/catalog.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"

static const flow_row_group *const groups[] = {
    &flow_event_nodes,    &flow_state_nodes,    &flow_table_nodes,
    &flow_control_nodes,  &flow_choice_nodes,   &flow_time_nodes,
    &flow_machine_nodes,  &flow_loop_nodes,     &flow_army_nodes,
    &flow_subgraph_nodes, &flow_number_nodes,   &flow_logic_nodes,
    &flow_vector_nodes,   &flow_rotation_nodes, &flow_list_nodes,
    &flow_text_nodes,     &flow_random_nodes,   NULL};

FLOW_EVALUATE(literal) { *out = flow_emit_literal(c, node->outputs.items[0].type, node->value); }

FLOW_EVALUATE(self) { *out = flow_scalar(FLOW_ENTITY, flow_emit_self(c)); }

FLOW_EVALUATE(pass) { *out = in[0]; }

/* The word that `.x` and so on name, or 4. */
static size_t component_of(const flow_node *node) {
    return node->subject[1] ? 4 : strcspn("xyzw", node->subject);
}

FLOW_SHAPE(check_dot) {
    flow_type type = flow_input_type(node, 0);
    if (type == FLOW_ENTITY) {
        node->declaration =
            flow_declaration_need(model, node, NULL, FLOW_PROPERTIES, node->subject);
        node->outputs.items[0].type = node->declaration ? node->declaration->type : 0;
    } else if (flow_type_words(type) > 1 && component_of(node) < flow_type_words(type)) {
        node->outputs.items[0].type = FLOW_NUMBER;
    } else if (type) {
        flow_node_fault(model, node, NULL,
                        "%s has no \".%s\": a vec3 has .x, .y and .z, a quat also .w, and an "
                        "entity has properties",
                        flow_type_phrase(type), node->subject);
    }
}

FLOW_EVALUATE(dot) {
    *out = node->declaration ? flow_fetch(c, node->declaration, in[0].at[0])
                             : flow_scalar(FLOW_NUMBER, in[0].at[component_of(node)]);
}

/* It has an input only if its owner goes through a list. */
FLOW_SHAPE(check_member) {
    if (!node->inputs.count) return;
    node->outputs.items[0].type = flow_item_type(flow_input_type(node, 0));
    node->outputs.items[0].like = 1;
}

FLOW_EVALUATE(member) {
    if (!node->owner->member)
        flow_node_fault(c->model, c->origin, NULL,
                        "it reads \"%s.each\", which has a value only in that node's own \"where\" "
                        "and \"value\"",
                        node->owner->item->key);
    flow_type type = node->outputs.items[0].type;
    if (!node->owner->member)
        *out = flow_scalar(
            type, flow_constant_new(&c->context, flow_machine_type_of(type), flow_word_W(0)));
    else
        *out = node->inputs.count ? node->owner->values[0] : flow_scalar(type, node->owner->member);
}

const flow_node_def flow_row_literal = {.name = "literal",
                                        .flags = FLOW_ROW_QUERY,
                                        .outputs = {FLOW_PIN("value", 0)},
                                        .evaluate = literal};
const flow_node_def flow_row_self = {.name = "self",
                                     .flags = FLOW_ROW_QUERY,
                                     .outputs = {FLOW_PIN("value", FLOW_ENTITY)},
                                     .evaluate = self};
const flow_node_def flow_row_pass = {
    .name = "pass", FLOW_UNARY, .outputs = {FLOW_PIN("value", 0)}, .evaluate = pass};
const flow_node_def flow_row_dot = {.name = "dot",
                                    FLOW_UNARY,
                                    .outputs = {FLOW_PIN("value", 0)},
                                    .check = check_dot,
                                    .evaluate = dot};
const flow_node_def flow_row_member = {.name = "member",
                                       .flags = FLOW_ROW_QUERY,
                                       .outputs = {FLOW_PIN("value", FLOW_ENTITY)},
                                       .check = check_member,
                                       .evaluate = member};

const flow_node_catalog flow_catalog = {groups,          &flow_row_literal, &flow_row_self,
                                        &flow_row_pass,  &flow_row_dot,     &flow_row_member,
                                        &flow_row_custom};
