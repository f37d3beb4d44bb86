/* Working out every output's type, and checking every input against it. A type of 0 follows from
 * a fault that is already reported, and raises no more. */
#include "compiler/graph/types.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/enums.h"
#include "compiler/graph/widen.h"

#include <string.h>

enum { UNSEEN, OPEN, DONE };

bool flow_type_fits(flow_type given, flow_type wanted) {
    return given == wanted || (given == FLOW_INT && wanted == FLOW_NUMBER) ||
           (given == FLOW_NAME && wanted == FLOW_TEXT);
}

static const char *listed(flow_work *work, const char *list, uint32_t i, uint32_t count,
                          const char *next) {
    return flow_concat(work, list, !i ? "" : i + 1 < count ? ", " : " and ", next);
}

/* What other languages spell so. */
static const char *likely_meant(const flow_node *node) {
    flow_type first = flow_input_type(node, 0),
              last = flow_input_type(node, node->inputs.count - 1);
    const char *name = node->row->name;
    if (!strcmp(name, "length") && flow_is_counted(first)) return "; # counts items or bytes";
    if (!strcmp(name, "find") && flow_item_type(first)) return "; index_of() searches a list";
    bool words = first == FLOW_TEXT || first == FLOW_NAME || last == FLOW_TEXT || last == FLOW_NAME;
    return !strcmp(name, "add") && words ? "; .. joins text" : "";
}

static bool is_nil(const flow_model *model, const flow_input *input) {
    const flow_node *from = input->source.node;
    return from->row == model->catalog->literal && flow_source_type(input->source) == FLOW_ENTITY;
}

/* In Lua, a value of any type may be nil. */
static bool report_nil(flow_model *model, const flow_node *node) {
    const flow_input *inputs = node->inputs.items;
    if (strcmp(node->row->name, "equal") != 0 && strcmp(node->row->name, "not_equal") != 0)
        return false;
    if (!is_nil(model, inputs) && !is_nil(model, inputs + 1)) return false;
    flow_type type = flow_input_type(node, is_nil(model, inputs));
    const char *hint = type == FLOW_NAME || type == FLOW_TEXT
                           ? "; compare it with '', the empty one"
                       : flow_item_type(type) ? "; compare it with [], the empty one"
                                              : "";
    flow_node_fault(model, node, NULL, "only an entity can be nil, and this is %s%s",
                    flow_type_phrase(type), hint);
    return true;
}

static bool report_quotes(flow_model *model, const flow_node *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const flow_input *input = &node->inputs.items[i];
        const char *cause =
            input->item ? flow_quoted_by_mistake(model, input->item, FLOW_FORM_NUMBER) : NULL;
        if (!cause) continue;
        flow_node_fault(model, node, input->item, "input \"%s\": %s", input->name, cause);
        return true;
    }
    return false;
}

static void report_overloads(flow_model *model, flow_node *node) {
    if (report_nil(model, node) || report_quotes(model, node)) return;
    flow_work *work = &model->work;
    uint32_t count = node->inputs.count;
    const char *given = "", *known = "";
    for (uint32_t i = 0; i < count; i++)
        given = listed(work, given, i, count, flow_type_phrase(flow_input_type(node, i)));
    for (const char *at = node->row->overloads;; at += count + 3) {
        /* Overloads for lists come last. */
        if (flow_item_type(flow_letter_type(at[count - 1]))) {
            known = flow_concat(work, known, ", or lists of one type", "");
            break;
        }
        known = flow_concat(work, known, *known ? " or (" : "(", "");
        for (uint32_t i = 0; i < count; i++)
            known = flow_concat(work, known, flow_type_text(flow_letter_type(at[i])),
                                i + 1 < count ? ", " : ")");
        if (!at[count + 2]) break;
    }
    flow_node_fault(model, node, NULL, "\"%s\" cannot take %s: it takes %s%s",
                    node->subject ? node->subject : node->row->name, given, known,
                    likely_meant(node));
}

/* `[]` may be a list of anything, and `[1, 2]` one of numbers, if only one input reads it. */
static void adapt_list(flow_node *list, flow_type wanted) {
    flow_type item = flow_item_type(wanted);
    if (!item || !flow_list_is_adaptable(list)) return;
    for (uint32_t i = 0; i < list->inputs.count; i++)
        if (!flow_type_fits(flow_input_type(list, i), item)) return;
    for (uint32_t i = 0; i < list->inputs.count; i++) list->inputs.items[i].type = item;
    list->outputs.items[0].type = wanted;
}

/* Those that take two lists have them last. */
static void match_lists(const flow_node *node) {
    uint32_t count = node->inputs.count;
    for (uint32_t i = 0; count >= 2 && i < 2; i++)
        if (flow_input_type(node, count - 1 - i) == FLOW_INT_LIST)
            adapt_list(node->inputs.items[count - 1 - i].source.node,
                       flow_input_type(node, count - 2 + i));
}

static void choose_overload(flow_model *model, flow_node *node) {
    uint32_t count = node->inputs.count;
    const char *at = node->row->overloads;
    /* With one signature, a mismatch can be pinned on its input. */
    bool single = !at[count + 2];
    for (uint32_t i = 0; i < count && !single; i++)
        if (!flow_input_type(node, i)) return;
    match_lists(node);
    flow_fold_literals(node);
    for (;; at += count + 3) {
        uint32_t fitting = 0;
        while (fitting < count &&
               flow_type_fits(flow_input_type(node, fitting), flow_letter_type(at[fitting])))
            fitting++;
        if (fitting == count || (single && node->item)) break;
        if (at[count + 2]) continue;
        if (flow_input_type(node, fitting)) report_overloads(model, node);
        return;
    }
    for (uint32_t i = 0; i < count; i++) node->inputs.items[i].type = flow_letter_type(at[i]);
    node->outputs.items[0].type = flow_letter_type(at[count + 1]);
}

static void settle_query(flow_model *model, flow_node *node) {
    node->draws = node->row->flags & FLOW_ROW_DRAWS;
    bool warned = false;
    for (uint32_t i = 0; i < node->inputs.count; i++) {
        const flow_node *from = node->inputs.items[i].source.node;
        if (!from || !from->query) continue;
        node->draws |= from->draws;
        node->draws_for_others |= from->draws_for_others;
        node->reads_effects |= from->reads_effects;
        if (!i || !from->draws || warned || !(node->row->flags & FLOW_ROW_CONDITIONAL)) continue;
        flow_node_warning(model, node,
                          "\"%s\" evaluates every operand, so it draws a random number even when "
                          "it does not use it",
                          node->row->name);
        warned = true;
    }
    if (node->row->overloads) choose_overload(model, node);
    if (node->row->check) node->row->check(model, node);
}

/* A query's types depend on all its inputs; an action's output on one of them, at most. */
static uint8_t *mark_of(flow_wire source) {
    return source.node->query ? &source.node->mark
                              : &source.node->outputs.items[source.output].mark;
}

typedef struct frame {
    flow_wire source;
    uint32_t next, end;
} frame;

static frame frame_of(flow_wire source) {
    *mark_of(source) = OPEN;
    if (source.node->query) return (frame){source, 0, source.node->inputs.count};
    uint32_t like = source.node->outputs.items[source.output].like;
    return (frame){source, like ? like - 1 : 0, like};
}

static void settle(flow_model *model, flow_wire source) {
    *mark_of(source) = DONE;
    if (source.node->query) {
        settle_query(model, source.node);
        return;
    }
    flow_output *output = &source.node->outputs.items[source.output];
    if (!output->like) return;
    output->type = flow_input_type(source.node, output->like - 1);
    if (output->is_item) output->type = flow_item_type(output->type);
    if (output->widens && output->type == FLOW_INT) output->type = FLOW_NUMBER;
}

static void report_cycle(flow_model *model, const frame *frames, uint32_t count, flow_wire again) {
    flow_buffer path = {.allocator = model->work.allocator};
    const char *last = NULL;
    bool action = false;
    uint32_t first = count - 1;
    while (mark_of(frames[first].source) != mark_of(again)) first--;
    for (uint32_t i = first; i < count && path.size < 400; i++) {
        const flow_node *node = frames[i].source.node;
        action |= !node->query;
        if (node->id != last) flow_buffer_print(&path, "%s <- ", last = node->id);
    }
    flow_node_fault(model, again.node, NULL, "a cycle of wires: %s%s%s", path.bytes, again.node->id,
                    action ? "; its type cannot be worked out, so keep the value in a variable"
                           : "");
}

typedef FLOW_ARRAY(frame) frames;
typedef FLOW_ARRAY(flow_wire) wires;

static void infer(flow_model *model, frames *stack, wires *settled, flow_wire start) {
    if (*mark_of(start) != UNSEEN) return;
    flow_work_push(&model->work, stack, frame_of(start));
    while (stack->count) {
        frame *top = &stack->items[stack->count - 1];
        if (top->next == top->end) {
            settle(model, top->source);
            flow_enum_settle(model, top->source);
            if (top->source.node->outputs.count) flow_work_push(&model->work, settled, top->source);
            stack->count--;
            continue;
        }
        flow_wire *from = &top->source.node->inputs.items[top->next++].source;
        if (!from->node || *mark_of(*from) == DONE) continue;
        if (*mark_of(*from) == UNSEEN) {
            flow_work_push(&model->work, stack, frame_of(*from));
        } else {
            report_cycle(model, stack->items, stack->count, *from);
            *from = (flow_wire){model->unknown, 0};
        }
    }
}

void flow_wire_infer(flow_model *model, flow_wire source) {
    infer(model, &(frames){0}, &(wires){0}, source);
}

static const char *how_to_convert(flow_type given, flow_type wanted) {
    if (given == FLOW_NUMBER && wanted == FLOW_INT) return "; convert it with to_int()";
    if (wanted == FLOW_TEXT) return "; convert it with format('{}', ...)";
    return given == FLOW_INT_LIST && wanted == FLOW_NUMBER_LIST ? "; convert it with \"collect\""
                                                                : "";
}

static void type_input(flow_model *model, flow_node *node, flow_input *input) {
    adapt_list(input->source.node, input->type);
    input->open = !input->type;
    if (input->open) input->type = flow_source_type(input->source);
    if (input->source.node) input->source.node->readers++;
    flow_enum_check(model, node, input);
}

static void check_input(flow_model *model, const flow_node *node, const flow_input *input) {
    flow_type given = flow_source_type(input->source);
    if (!given || flow_type_fits(given, input->type)) return;
    const flow_item *item = input->item;
    if (item && item->form != FLOW_FORM_OBJECT) {
        flow_node_fault(model, node, item, "input \"%s\" %s", input->name,
                        flow_literal_mismatch(model, item, input->type));
        return;
    }
    const char *value =
        item ? flow_concat(&model->work, "\"", item->items->text, "\"") : "its value";
    flow_node_fault(model, node, item, "%s \"%s\" needs %s, but %s is %s%s",
                    item ? "input" : "operand", input->name, flow_type_phrase(input->type), value,
                    flow_type_phrase(given), how_to_convert(given, input->type));
}

static void type_inputs(flow_model *model, flow_node *node) {
    if (node->row && !node->query && node->row->check) node->row->check(model, node);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        type_input(model, node, &node->inputs.items[i]);
}

static void check_inputs(flow_model *model, const flow_node *node) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        check_input(model, node, &node->inputs.items[i]);
}

void flow_node_type_alone(flow_model *model, flow_node *node) {
    for (uint32_t i = 0; i < (node->query ? 1 : node->outputs.count); i++)
        settle(model, (flow_wire){node, i});
    type_inputs(model, node);
    check_inputs(model, node);
}

void flow_model_type(flow_model *model) {
    frames stack = {0};
    wires settled = {0};
    uint32_t count = flow_node_count(model);
    for (uint32_t i = 0; i < count; i++) {
        flow_node *node = flow_node_at(model, i);
        for (uint32_t j = 0; j < (node->query ? 1 : node->outputs.count); j++)
            infer(model, &stack, &settled, (flow_wire){node, j});
    }
    for (uint32_t i = 0; i < count; i++) type_inputs(model, flow_node_at(model, i));
    flow_model_widen(model, settled.items, settled.count);
    for (uint32_t i = 0; i < count; i++) check_inputs(model, flow_node_at(model, i));
}
