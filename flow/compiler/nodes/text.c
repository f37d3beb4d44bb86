/* Nodes that make text. */
#include "base/pattern.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/nodes/catalog.h"

static uint32_t count_values(const flow_node *node) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        count += node->inputs.items[i].source.node != NULL;
    return count;
}

FLOW_SHAPE(check_count) {
    if (count_values(node) > FLOW_MAX_PINS)
        flow_node_fault(model, node, NULL, "\"%s\" takes at most %d values", node->row->name,
                        FLOW_MAX_PINS);
}

static flow_typed_ref serve_text(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                                 unsigned service) {
    if (!node->record) {
        flow_signature pins = flow_inputs_signature(c, node, 0);
        node->record = 1 + flow_add_site(c, &pins);
    }
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (in[i].type) flow_put_term(c, in[i]);
    flow_serve(c, service, node->record - 1);
    return flow_result(c, FLOW_TEXT);
}

FLOW_EVALUATE(concat) { *out = serve_text(c, node, in, FLOW_SERVICE_JOIN); }

static void check_pattern(flow_model *model, flow_node *node, const char *text) {
    flow_pattern pattern = {.at = text, .end = text + strlen(text)};
    uint32_t given = count_values(node) - 1, wanted = 0;
    for (flow_pattern_piece piece; flow_pattern_next(&pattern, &piece);)
        if (!piece.text && wanted <= piece.value) wanted = piece.value + 1;
    if (pattern.fault)
        flow_node_fault(model, node, NULL, "the pattern \"%s\": %s", text, pattern.fault);
    else if (wanted != given)
        flow_node_fault(model, node, NULL, "the pattern \"%s\" takes %u value%s, but is given %u%s",
                        text, wanted, wanted == 1 ? "" : "s", given,
                        !wanted ? "; write {} where a value goes" : "");
}

FLOW_SHAPE(check_format) {
    const flow_node *from = node->inputs.items[0].source.node;
    check_count(model, node);
    if (flow_input_type(node, 0) != FLOW_NAME) return;
    node->inputs.items[0].type = FLOW_NAME; /* which needs no copy */
    if (from->row == model->catalog->literal && from->subject)
        check_pattern(model, node, from->subject);
}

FLOW_EVALUATE(format) {
    flow_put(c, flow_is_needed(c));
    *out = serve_text(c, node, in, FLOW_SERVICE_FORMAT);
}

static const flow_node_def rows[] = {
    {.name = "concat",
     .about = "`a .. b`: the values, of any types, written one after another.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_OPEN_ENDED | FLOW_ROW_TAKES_ANY,
     .inputs = {FLOW_SOME_VALUES},
     .outputs = {FLOW_PIN("value", FLOW_TEXT)},
     .check = check_count,
     .evaluate = concat},
    {.name = "format",
     .about =
         "The `pattern`, with a value in place of each `{}`. `{2}` is the second value, `{:5}` "
         "has a width, and `{:.2}` has two decimals. An expression may give up to 31 values.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_OPEN_ENDED | FLOW_ROW_TAKES_ANY,
     .inputs = {FLOW_PIN("pattern", FLOW_TEXT), FLOW_SOME_VALUES},
     .outputs = {FLOW_PIN("value", FLOW_TEXT)},
     .check = check_format,
     .evaluate = format},
};
FLOW_GROUP(flow_text_nodes, "Text", rows);
