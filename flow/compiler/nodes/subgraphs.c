/* Nodes whose pins a user declares: subgraphs, and the game's own node types.
 *
 * A subgraph leaves no code behind. Its events are relayed through hidden pins, where in event i
 * fires out event i, and its values through `pass` queries. */
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"
#include "compiler/nodes/catalog.h"

FLOW_ACT(relay) { flow_fire(c, node, event); }

static void add_relays(flow_model *model, flow_node *node, const flow_signature *names,
                       bool named_in) {
    uint32_t first = node->ins.count;
    for (uint32_t i = 0; i < names->count; i++) {
        flow_add_in(model, node,
                    (flow_in_row){named_in ? names->items[i].name : NULL, first + i, 1, false});
        if (named_in) flow_add_out(model, node, names->items[i].name, NULL);
    }
    if (named_in) return;
    flow_expect_named(model, node, "out_events", names, NULL);
    flow_add_named_outs(model, node, names);
}

static void add_aliases(flow_model *model, flow_node *node, const flow_signature *pins,
                        flow_node **passes) {
    for (uint32_t i = 0; i < pins->count; i++)
        flow_add_output(model, node, pins->items[i].name, pins->items[i].type)->alias = passes[i];
}

FLOW_SHAPE(shape_subgraph) {
    if (!node->inner) return;
    const flow_signature *interface = node->inner->file->interface,
                         *inputs = &interface[FLOW_LIST_INPUTS];
    node->subject = node->inner->file->relative;
    add_relays(model, node, &interface[FLOW_LIST_IN_EVENTS], true);
    add_relays(model, node, &interface[FLOW_LIST_OUT_EVENTS], false);
    add_aliases(model, node, &interface[FLOW_LIST_OUTPUTS], node->inner->output_passes);
    flow_expect_named(model, node, "args", inputs, NULL);
    for (uint32_t i = 0; i < inputs->count; i++) {
        const flow_item *given = flow_item_find(flow_setting(node, "args"), inputs->items[i].name);
        node->inner->input_passes[i]->inputs.items->item =
            given ? given : inputs->items[i].fallback;
        if (!given && !inputs->items[i].fallback)
            flow_input_fault(model, node, &(flow_input){.name = inputs->items[i].name}, NULL,
                             "is missing");
    }
}

static const flow_signature *interface_of(flow_model *model, const flow_node *node) {
    if (!flow_item_find(&node->scope->file->root, "interface"))
        flow_node_fault(model, node, NULL,
                        "\"%s\" stands only in a subgraph, a file with an \"interface\"",
                        node->row->name);
    return node->scope->file->interface;
}

FLOW_SHAPE(shape_input) {
    const flow_signature *interface = interface_of(model, node);
    add_relays(model, node, &interface[FLOW_LIST_IN_EVENTS], false);
    add_aliases(model, node, &interface[FLOW_LIST_INPUTS], node->scope->input_passes);
}

FLOW_SHAPE(shape_output) {
    const flow_signature *interface = interface_of(model, node),
                         *outputs = &interface[FLOW_LIST_OUTPUTS];
    add_relays(model, node, &interface[FLOW_LIST_OUT_EVENTS], true);
    flow_expect_named(model, node, "args", outputs, NULL);
    for (uint32_t i = 0; i < outputs->count; i++) {
        const flow_item *given = flow_item_find(flow_setting(node, "args"), outputs->items[i].name);
        flow_node *pass = node->scope->output_passes[i];
        if (!given) continue;
        if (pass->inputs.items->item)
            flow_node_fault(model, node, given, "node \"%s\" already gives \"%s\"", pass->id,
                            outputs->items[i].name);
        pass->inputs.items->item = given;
        pass->id = node->id;
        pass->scope = node->scope;
        pass->line = node->line;
    }
}

#define RELAY (FLOW_ROW_ONE_OF | FLOW_ROW_READ_ONLY | FLOW_ROW_OWN_EVENTS)

static const flow_node_def rows[] = {
    {.name = "subgraph",
     .about =
         "Another `file`, used as one node with the pins of its `interface`. `args` feeds its "
         "inputs, and `out_events` maps its out events to targets. Each use has its own state.",
     .flags = RELAY,
     .settings = {FLOW_NAMED("file"), FLOW_ARGS, FLOW_OUT_EVENTS},
     .shape = shape_subgraph,
     .act = relay},
    {.name = "input",
     .about = "Inside a subgraph: `out_events` maps the interface's in events to targets, and the "
              "outputs are its inputs.",
     .flags = RELAY | FLOW_ROW_PORT,
     .settings = {FLOW_OUT_EVENTS},
     .shape = shape_input,
     .act = relay},
    {.name = "output",
     .about = "Inside a subgraph: its in events are the interface's out events, and `args` gives "
              "its outputs.",
     .flags = RELAY | FLOW_ROW_PORT,
     .settings = {FLOW_ARGS},
     .shape = shape_output,
     .act = relay},
};
FLOW_GROUP(flow_subgraph_nodes, "Subgraphs", rows);

FLOW_SHAPE(shape_custom) {
    const flow_signature *lists = node->declaration->lists, *ins = &lists[FLOW_LIST_IN_EVENTS];
    for (uint32_t i = 0; i < ins->count; i++)
        flow_add_in(model, node,
                    (flow_in_row){ins->items[i].name, 0, lists[FLOW_LIST_OUT_EVENTS].count, true});
    flow_expect_named(model, node, "out_events", &lists[FLOW_LIST_OUT_EVENTS],
                      &lists[FLOW_LIST_LATER]);
    flow_add_named_outs(model, node, &lists[FLOW_LIST_OUT_EVENTS]);
    flow_add_named_outs(model, node, &lists[FLOW_LIST_LATER]);
    flow_add_args(model, node, &lists[FLOW_LIST_INPUTS]);
    flow_add_outputs(model, node, &lists[FLOW_LIST_OUTPUTS]);
}

static uint32_t custom_record(flow_compiler *c, flow_node *node) {
    if (node->record) return node->record - 1;
    flow_blob_custom made = {.node = flow_string_of(c, node->id),
                             .type = node->declaration->index,
                             .later = c->tables.resumes.count};
    made.was = flow_string_of(c, node->was);
    for (uint32_t out = node->declaration->lists[FLOW_LIST_OUT_EVENTS].count;
         out < node->outs.count; out++)
        flow_resume_index(c, node, out);
    flow_work_push(c->work, &c->tables.customs, made);
    node->record = c->tables.customs.count;
    return node->record - 1;
}

FLOW_ACT(custom) {
    const flow_signature *state = &node->declaration->lists[FLOW_LIST_STATE];
    uint32_t outputs = node->outputs.count, count = outputs + state->count;
    flow_named_field **kept = flow_borrow(c->work, flow_named_field *, count);
    flow_typed_ref *results = flow_borrow(c->work, flow_typed_ref, count);
    flow_put(c, flow_int(c, (int32_t)event));
    for (uint32_t i = 0; i < count; i++) {
        kept[i] = i < outputs ? flow_output_field(c, node, i)
                              : flow_state(c, node, state->items[i - outputs].name,
                                           state->items[i - outputs].type);
        flow_put_term(c, flow_emit_load(c, kept[i]));
    }
    flow_put_args(c, node, in);
    flow_serve(c, FLOW_SERVICE_NODE, custom_record(c, node));
    flow_ref fire = flow_result(c, FLOW_INT).at[0];
    for (uint32_t i = 0; i < count; i++) results[i] = flow_result(c, kept[i]->type);
    for (uint32_t i = 0; i < count; i++) flow_emit_store(c, kept[i], results[i]);
    for (uint32_t out = 0; out < node->ins.items[event].count; out++) {
        flow_ref bit = FLOW_DO(AND_I, fire, flow_int(c, (int32_t)(1U << out)));
        flow_fire_if(c, FLOW_DO(NE_I, bit, flow_int(c, 0)), node, out);
    }
}

static void start_custom(flow_compiler *c, flow_node *node, uint32_t out,
                         const flow_typed_ref *in) {
    flow_typed_ref *outputs = flow_borrow(c->work, flow_typed_ref, node->outputs.count);
    for (uint32_t i = 0; i < node->outputs.count; i++)
        outputs[i] = flow_emit_select(c, in[0].at[0], in[1 + i],
                                      flow_emit_load(c, flow_output_field(c, node, i)));
    flow_start(c, node, out, outputs);
}

const flow_node_def flow_row_custom = {.name = "custom",
                                       .flags = FLOW_ROW_OWN_EVENTS | FLOW_ROW_READS_OUTPUTS,
                                       .settings = {FLOW_ARGS, FLOW_OUT_EVENTS},
                                       .shape = shape_custom,
                                       .act = custom,
                                       .start = start_custom};
