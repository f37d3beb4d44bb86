/* A node is a box with its in events and inputs on the left, and its out events and outputs on the
 * right. Links are solid and dark; wires are dashed and blue. */
#include "cli/pages.h"
#include "compiler/nodes/catalog.h"

#include <string.h>

#define WIRE_COLOUR "#2563a8"

enum { LINE_WIDTH = 34, LONGEST_TEXT = 170 };

typedef struct picture {
    flow_model *model;
    const flow_scope *scope;
    flow_buffer *text;
    flow_buffer edges;
    FLOW_ARRAY(flow_wire) pending;
} picture;

/* As text in an HTML-like label, broken at spaces. */
static void put(flow_buffer *out, const char *text) {
    for (size_t at = 0, column = 0; text[at]; at++, column++) {
        unsigned char c = (unsigned char)text[at];
        if (at >= LONGEST_TEXT && (c & 0xC0) != 0x80) {
            flow_buffer_print(out, "...");
            break;
        }
        if (c == ' ' && column >= LINE_WIDTH) {
            flow_buffer_print(out, "<br align=\"left\"/>    ");
            column = 0;
        } else if (c == '\\' || c == '"' || c == '&' || c == '<' || c == '>' || c == '[' ||
                   c == ']') {
            flow_buffer_print(out, c == '\\' ? "&#%d;&#8203;" : "&#%d;", c);
        } else {
            flow_buffer_add(out, c < ' ' ? " " : text + at, 1);
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a list of vectors */
static void put_value(flow_buffer *out, const flow_item *item) {
    if (item->form == FLOW_FORM_OBJECT) put(out, item->items->text);
    if (item->form == FLOW_FORM_NULL) put(out, "nil");
    if (item->form == FLOW_FORM_BOOL) put(out, item->boolean ? "true" : "false");
    if (item->form == FLOW_FORM_NUMBER) put(out, flow_number_text(item->number).text);
    if (item->form == FLOW_FORM_TEXT) {
        put(out, "'");
        put(out, item->text);
        put(out, "'");
    }
    if (item->form != FLOW_FORM_LIST) return;
    put(out, "(");
    for (uint32_t i = 0; i < item->count; i++) {
        if (i) put(out, ", ");
        put_value(out, &item->items[i]);
    }
    put(out, ")");
}

static long number_of(const picture *p, const flow_node *node) {
    return (long)(node - p->scope->nodes);
}

/* The output of a node in the picture that stands for this source, if one does. */
static flow_wire shown_as(const picture *p, flow_wire source) {
    flow_node *owner = source.node->owner;
    if (owner && owner->outputs.count && owner->outputs.items[0].wide == source.node)
        source.node = owner;
    if (source.node->item) return source;
    bool aliased = !source.node->pin || source.node->row == &flow_row_member;
    for (uint32_t i = 0; aliased && i < p->scope->table->count; i++)
        for (uint32_t j = 0; j < p->scope->nodes[i].outputs.count; j++)
            if (p->scope->nodes[i].outputs.items[j].alias == source.node)
                return (flow_wire){&p->scope->nodes[i], j};
    return (flow_wire){0};
}

/* One wire from each output that the input's wire or expression reads. */
static void add_wires(picture *p, const flow_node *node, uint32_t port, const flow_input *input) {
    flow_work *work = &p->model->work;
    flow_lookup drawn = {0};
    flow_work_push(work, &p->pending, input->source);
    while (p->pending.count) {
        flow_wire source = p->pending.items[--p->pending.count],
                  from = source.node ? shown_as(p, source) : source;
        for (uint32_t i = 0; source.node && !from.node && i < source.node->inputs.count; i++)
            flow_work_push(work, &p->pending, source.node->inputs.items[i].source);
        if (!from.node || from.node == node) continue;
        const char *tail = flow_format(work, "n%ld:w%u", number_of(p, from.node), from.output);
        if (flow_lookup_get(&drawn, tail, strlen(tail))) continue;
        flow_lookup_put(work, &drawn, tail, strlen(tail), 1);
        flow_buffer_print(&p->edges,
                          "  %s:e -> n%ld:v%u:w [style=dashed color=\"" WIRE_COLOUR
                          "\" arrowhead=odot weight=0];\n",
                          tail, number_of(p, node), port);
    }
}

static void add_input(picture *p, const flow_node *node, uint32_t port, const flow_input *input) {
    if (!input->item) return;
    flow_buffer_print(
        p->text,
        "<tr><td colspan=\"2\" align=\"left\" port=\"v%u\"><font color=\"" WIRE_COLOUR "\">", port);
    put(p->text, input->name);
    flow_buffer_print(p->text, "</font> = ");
    put_value(p->text, input->item);
    flow_buffer_print(p->text, "<br align=\"left\"/></td></tr>");
    add_wires(p, node, port, input);
}

static bool is_shown(const picture *p, const flow_out_event *out) {
    return out->item && out->links.count && out->links.items[0]->node->scope == p->scope;
}

static void add_events(picture *p, const flow_node *node) {
    for (uint32_t in = 0, out = 0;; in++, out++) {
        while (in < node->ins.count && !(node->ins.items[in].name && node->ins.items[in].links))
            in++;
        while (out < node->outs.count && !is_shown(p, &node->outs.items[out])) out++;
        if (in >= node->ins.count && out >= node->outs.count) return;
        flow_buffer_print(p->text, "<tr><td align=\"left\" port=\"i%u\">", in);
        if (in < node->ins.count) put(p->text, node->ins.items[in].name);
        flow_buffer_print(p->text, "</td><td align=\"right\" port=\"o%u\">", out);
        if (out < node->outs.count) put(p->text, node->outs.items[out].name);
        flow_buffer_print(p->text, "</td></tr>");
        for (uint32_t i = 0; out < node->outs.count && i < node->outs.items[out].links.count; i++) {
            const flow_in_event *target = node->outs.items[out].links.items[i];
            flow_buffer_print(&p->edges, "  n%ld:o%u:e -> n%ld:i%ld:w", number_of(p, node), out,
                              number_of(p, target->node), (long)(target - target->node->ins.items));
            if (node->outs.items[out].links.count > 1)
                flow_buffer_print(&p->edges, " [label=\"%u\"]", i + 1);
            flow_buffer_print(&p->edges, ";\n");
        }
    }
}

static void add_node(picture *p, const flow_node *node) {
    const char *colour = node->row->flags & FLOW_ROW_SOURCE ? "#f9d9c4"
                         : node->query                      ? "#d6e6f7"
                         : node->inner                      ? "#dcefd8"
                                                            : "#e7e7ea";
    flow_buffer_print(p->text,
                      "  n%ld [label=<<table border=\"1\" color=\"#77777f\" cellborder=\"0\" "
                      "cellspacing=\"0\" cellpadding=\"3\" bgcolor=\"white\">"
                      "<tr><td colspan=\"2\" bgcolor=\"%s\"><b>",
                      number_of(p, node), colour);
    put(p->text, node->id);
    flow_buffer_print(p->text, "</b><br/>");
    put(p->text, flow_item_find(node->item, "type")->text);
    put(p->text, node->subject ? flow_concat(&p->model->work, " ", node->subject, "") : "");
    flow_buffer_print(p->text, "</td></tr>");
    add_events(p, node);
    uint32_t port = 0;
    for (; port < node->inputs.count; port++) add_input(p, node, port, &node->inputs.items[port]);
    for (uint32_t i = 0; node->inner && i < node->inner->file->interface[FLOW_LIST_INPUTS].count;
         i++)
        add_input(p, node, port++, node->inner->input_passes[i]->inputs.items);
    for (uint32_t i = 0; i < p->scope->file->interface[FLOW_LIST_OUTPUTS].count; i++)
        if (p->scope->output_passes[i]->id == node->id)
            add_input(p, node, port++, p->scope->output_passes[i]->inputs.items);
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        flow_buffer_print(
            p->text,
            "<tr><td colspan=\"2\" align=\"right\" port=\"w%u\"><font color=\"" WIRE_COLOUR "\">",
            i);
        put(p->text, node->outputs.items[i].name);
        flow_buffer_print(p->text, "</font></td></tr>");
    }
    flow_buffer_print(p->text, "</table>>];\n");
}

void write_picture(flow_model *model, void *text) {
    picture p = {model, model->unknown->scope, text, {.allocator = model->work.allocator}, {0}};
    flow_buffer_print(
        text, "digraph flow {\n  rankdir=LR; nodesep=0.25; ranksep=0.45;\n"
              "  node [shape=plain fontname=\"Helvetica\" fontsize=11];\n"
              "  edge [color=\"#26262b\" arrowsize=0.7 fontname=\"Helvetica\" fontsize=9];\n");
    for (uint32_t i = 0; p.scope->table && i < p.scope->table->count; i++)
        add_node(&p, &p.scope->nodes[i]);
    flow_buffer_add(text, p.edges.bytes, p.edges.size);
    flow_buffer_print(text, "}\n");
}
