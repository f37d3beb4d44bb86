/* Every kind of node, in groups. To add one, add its row, and its function if it needs one, to the
 * group's file: nothing else knows it by name. */
#ifndef FLOW_COMPILER_NODES_CATALOG_H
#define FLOW_COMPILER_NODES_CATALOG_H

#include "base/attributes.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/pins.h"
#include "compiler/lower/blob_writer.h"
#include "compiler/lower/lower.h"

#include <string.h>

#define FLOW_GROUP(name, title, rows) const flow_row_group name = {title, rows, FLOW_COUNT_OF(rows)}

extern const flow_node_catalog flow_catalog;
extern const flow_node_def flow_row_literal, flow_row_self, flow_row_pass, flow_row_dot,
    flow_row_member, flow_row_custom;
extern const flow_row_group flow_event_nodes, flow_state_nodes, flow_control_nodes,
    flow_choice_nodes, flow_time_nodes, flow_machine_nodes, flow_loop_nodes, flow_army_nodes,
    flow_subgraph_nodes, flow_number_nodes, flow_logic_nodes, flow_vector_nodes, flow_list_nodes,
    flow_text_nodes, flow_random_nodes, flow_rotation_nodes, flow_table_nodes;

/* A function that rows point to need not use all that it is given. */
#define FLOW_SHAPE(name)                                                                           \
    static void name(FLOW_UNUSED flow_model *model, FLOW_UNUSED flow_node *node)
#define FLOW_ACT(name)                                                                             \
    static void name(flow_compiler *c, FLOW_UNUSED flow_node *node, FLOW_UNUSED uint32_t event,    \
                     FLOW_UNUSED const flow_typed_ref *in)
#define FLOW_EVALUATE(name)                                                                        \
    static void name(FLOW_UNUSED flow_compiler *c, FLOW_UNUSED flow_node *node,                    \
                     FLOW_UNUSED const flow_typed_ref *in, flow_typed_ref *out)

/* Settings and pins that many rows share. */
#define FLOW_NAMED(name)                                                                           \
    { name, FLOW_SETTING_TEXT, true, NULL }
#define FLOW_ARGS                                                                                  \
    { "args", FLOW_SETTING_INPUTS, false, NULL }
#define FLOW_OUT_EVENTS                                                                            \
    { "out_events", FLOW_SETTING_LINKS, false, NULL }
#define FLOW_PIN(name, type)                                                                       \
    { name, type, FLOW_REQUIRED, 0, false }
#define FLOW_PIN_OR(name, type, value)                                                             \
    { name, type, FLOW_OR_VALUE, value, false }
#define FLOW_PIN_OR_SELF(name)                                                                     \
    { name, FLOW_ENTITY, FLOW_OR_SELF, 0, false }
#define FLOW_PIN_OPTIONAL(name, type)                                                              \
    { name, type, FLOW_OPTIONAL, 0, false }
/* For a row that is FLOW_ROW_OPEN_ENDED. */
#define FLOW_SOME_VALUES                                                                           \
    FLOW_PIN_OPTIONAL("a", 0), FLOW_PIN_OPTIONAL("b", 0), FLOW_PIN_OPTIONAL("c", 0),               \
        FLOW_PIN_OPTIONAL("d", 0)

/* The row of a query that reads an action's state: see flow_read_through(). */
#define FLOW_READING(function)                                                                     \
    {                                                                                              \
        .name = "reading", .flags = FLOW_ROW_QUERY, .outputs = {FLOW_PIN("value", 0)},             \
        .evaluate = (function)                                                                     \
    }

/* A query that is one operation for each kind of operand. */
#define FLOW_BY(kind, code) [FLOW_KIND_##kind] = (FLOW_OP_##code + 1)
#define FLOW_UNARY .flags = FLOW_ROW_QUERY, .inputs = {FLOW_PIN("a", 0)}
#define FLOW_PAIR .inputs = {FLOW_PIN("a", 0), FLOW_PIN("b", 0)}
#define FLOW_BINARY .flags = FLOW_ROW_QUERY, FLOW_PAIR

static inline void flow_give(flow_compiler *c, flow_node *node, uint32_t output, flow_ref ref) {
    flow_store_one(c, flow_output_field(c, node, output), ref);
}

/* The name in a setting, which the scene will have to know. */
static inline void flow_subject_name(flow_model *model, flow_node *node, const char *setting) {
    const flow_item *item = flow_setting(node, setting);
    if (!item) return;
    node->value[0].name = flow_name_use(model, item->text);
    if (!node->subject) node->subject = item->text;
}

#endif
