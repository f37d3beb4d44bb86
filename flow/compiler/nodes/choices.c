/* Nodes that fire one of any number of out events. */
#include "compiler/nodes/catalog.h"

#include "base/hash.h"
#include "compiler/graph/data.h"
#include "compiler/graph/declarations.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/enums.h"
#include "compiler/graph/pins.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHAIN = 12, MAX_GATES = 30 };

/* Fires out event `first` + i where labels[i] equals the value, and otherwise `fallback`, unless
 * that is FLOW_NONE. A few tests are chained; many stand in a row, which does not nest. */
static void fire_matching(flow_compiler *c, flow_node *node, flow_typed_ref value,
                          const flow_ref *labels, uint32_t first, uint32_t fallback) {
    uint32_t count = node->outs.count - first;
    bool chained = count <= LONGEST_CHAIN;
    flow_ref matched = flow_bool(c, false);
    for (uint32_t i = 0; i < count; i++) {
        flow_ref equal = value.type == FLOW_INT ? FLOW_DO(EQ_I, value.at[0], labels[i])
                                                : FLOW_DO(EQ_W, value.at[0], labels[i]);
        if (!chained) matched = FLOW_DO(OR_B, matched, equal);
        flow_if(c, equal);
        flow_fire(c, node, first + i);
        (chained ? flow_else : flow_end)(c);
    }
    if (fallback != FLOW_NONE) flow_fire_if(c, FLOW_DO(NOT_B, matched), node, fallback);
    for (uint32_t i = 0; chained && i < count; i++) flow_end(c);
}

static void fire_numbered(flow_compiler *c, flow_node *node, flow_ref index) {
    flow_ref *labels = flow_borrow(c->work, flow_ref, node->outs.count);
    for (uint32_t i = 0; i < node->outs.count; i++) labels[i] = flow_int(c, (int32_t)i);
    flow_give(c, node, 0, index);
    fire_matching(c, node, flow_scalar(FLOW_INT, index), labels, 0, FLOW_NONE);
}

FLOW_SHAPE(shape_switch) {
    const flow_item *cases = flow_setting(node, "cases");
    for (uint32_t i = 0; cases && i < cases->count; i++)
        flow_add_out(model, node, cases->items[i].key, &cases->items[i]);
    node->ins.items[0].count = node->outs.count;
}

/* Only an int's usual spelling is taken, so that no two labels mean one int. */
static bool read_label(flow_work *work, const char *label, int32_t *value) {
    long long whole = strtoll(label, NULL, 10);
    *value = (int32_t)whole;
    return whole == *value && !strcmp(flow_format(work, "%d", (int)*value), label);
}

/* For the `cases` of a switch or a choose. */
FLOW_SHAPE(check_labels) {
    const flow_item *cases = flow_setting(node, "cases");
    const flow_declaration *enumeration = flow_source_enum(node->inputs.items[0].source);
    flow_type type = flow_input_type(node, 0);
    if (type && type != FLOW_INT && type != FLOW_NAME)
        flow_node_fault(model, node, node->inputs.items[0].item,
                        "input \"value\" needs an int or a name, but it is %s",
                        flow_type_phrase(type));
    for (uint32_t i = 0; cases && i < cases->count; i++) {
        const flow_item *item = &cases->items[i];
        const char *fault = enumeration ? flow_member_fault(model, enumeration, item->key) : NULL;
        int32_t value;
        if (fault) flow_node_fault(model, node, item, "\"cases\": %s", fault);
        if (type == FLOW_NAME) flow_name_use(model, item->key);
        if (type == FLOW_INT && !read_label(&model->work, item->key, &value))
            flow_node_fault(
                model, node, item,
                "the value is an int, so case \"%s\" must be a whole number such as \"3\"",
                item->key);
    }
}

static flow_ref label_of(flow_compiler *c, flow_type type, const char *label) {
    return type == FLOW_INT ? flow_int(c, (int32_t)strtol(label, NULL, 10))
                            : flow_word(c, flow_name_hash(label));
}

FLOW_ACT(switch_on) {
    flow_ref *labels = flow_borrow(c->work, flow_ref, node->outs.count);
    for (uint32_t i = 1; i < node->outs.count; i++)
        labels[i - 1] = label_of(c, in[0].type, node->outs.items[i].name);
    fire_matching(c, node, in[0], labels, 1, 0);
}

enum { DEFAULT = 1, FIRST_CASE }; /* a choose's inputs, after the value */

FLOW_SHAPE(shape_choose) {
    const flow_item *cases = flow_setting(node, "cases");
    if (flow_item_find(node->item, "cases") && (!cases || !cases->count))
        flow_node_fault(model, node, cases, "\"cases\" needs at least one entry");
    for (uint32_t i = 0; cases && i < cases->count; i++)
        flow_add_input(model, node, &(flow_pin_row){.name = cases->items[i].key}, &cases->items[i]);
}

static void check_covered(flow_model *model, flow_node *node) {
    const flow_declaration *enumeration = flow_source_enum(node->inputs.items[0].source);
    if (!enumeration)
        flow_input_fault(model, node, &node->inputs.items[1], NULL,
                         "is missing: only an enum's cases can cover every value");
    for (uint32_t i = 0; enumeration && i < enumeration->data->rows; i++) {
        const char *member = enumeration->item->items[i].text;
        if (flow_item_find(flow_setting(node, "cases"), member)) continue;
        flow_node_fault(model, node, NULL, "there is no case for \"%s\", and no \"default\"",
                        member);
        return;
    }
}

/* The result has the type of the first case, or is a number if that is an int and another is not.
 */
FLOW_SHAPE(check_choose) {
    check_labels(model, node);
    if (node->faulty || node->inputs.count == FIRST_CASE || !flow_input_type(node, 0)) return;
    if (!node->inputs.items[DEFAULT].item) check_covered(model, node);
    flow_type type = flow_input_type(node, FIRST_CASE);
    /* An int serves as a number, a name as text, and `[]` as any list. */
    for (uint32_t i = DEFAULT; i < node->inputs.count; i++) {
        flow_type given = flow_input_type(node, i);
        if (type == FLOW_INT    ? given == FLOW_NUMBER
            : type == FLOW_NAME ? given == FLOW_TEXT
                                : type == FLOW_INT_LIST && flow_item_type(given))
            type = given;
    }
    for (uint32_t i = DEFAULT; i < node->inputs.count; i++) node->inputs.items[i].type = type;
    node->outputs.items[0].type = type;
}

static flow_ref misses(flow_compiler *c, const flow_node *node, uint32_t input,
                       flow_typed_ref value) {
    flow_ref label = label_of(c, value.type, node->inputs.items[input].name);
    return flow_emit_unequal(c, value, flow_scalar(value.type, label));
}

static flow_typed_ref is_chosen(flow_compiler *c, flow_node *node, uint32_t input,
                                flow_typed_ref value) {
    if (input != DEFAULT)
        return flow_scalar(FLOW_BOOL, FLOW_DO(NOT_B, misses(c, node, input, value)));
    flow_ref none = flow_bool(c, true);
    for (uint32_t i = FIRST_CASE; i < node->inputs.count; i++)
        none = FLOW_DO(AND_B, none, misses(c, node, i, value));
    return flow_scalar(FLOW_BOOL, none);
}

FLOW_EVALUATE(choose) {
    static const flow_value zero[FLOW_MAX_VALUE_WORDS];
    *out = in[DEFAULT].type ? in[DEFAULT] : flow_emit_literal(c, in[FIRST_CASE].type, zero);
    for (uint32_t i = FIRST_CASE; i < node->inputs.count; i++)
        *out = flow_emit_select(c, misses(c, node, i, in[0]), *out, in[i]);
}

static const flow_item *numbered_list(flow_model *model, flow_node *node, const char *setting,
                                      uint32_t most) {
    const flow_item *list = flow_setting(node, setting),
                    *given = flow_item_find(node->item, setting);
    if (list && list->count && list->count <= most) return list;
    if (list || (given && given->form == FLOW_FORM_OBJECT && !given->count))
        flow_node_fault(model, node, given, "\"%s\" needs from 1 to %u entries", setting, most);
    return NULL;
}

FLOW_SHAPE(shape_multi_gate) {
    const flow_item *outs = numbered_list(model, node, "outs", MAX_GATES);
    for (uint32_t i = 0; outs && i < outs->count; i++)
        flow_add_out(model, node, flow_format(&model->work, "outs[%u]", i), &outs->items[i]);
    node->ins.items[0].count = node->outs.count;
}

/* As "used[a,b+c/reset]": the targets of each out, by which scene/live/gates.c follows an edit. */
static const char *used_name(flow_compiler *c, const flow_node *node) {
    FLOW_ARRAY(char) text = {0};
    for (uint32_t i = 0; i < node->outs.count; i++) {
        const flow_out_event *out = &node->outs.items[i];
        flow_work_push(c->work, &text, i ? ',' : '[');
        for (uint32_t k = 0; k < out->links.count; k++) {
            const flow_in_event *in = out->links.items[k];
            bool named = in != in->node->ins.items && in->name;
            if (k) flow_work_push(c->work, &text, '+');
            for (const char *at = named ? flow_concat(c->work, in->node->id, "/", in->name)
                                        : in->node->id;
                 *at; at++)
                flow_work_push(c->work, &text, strchr(".,]", *at) ? '_' : *at);
        }
    }
    flow_work_push(c->work, &text, '\0');
    return flow_concat(c->work, "used", text.items, "]");
}

/* Both orders go by the bits of `used`, so an edit may change the order or the number of outs. In a
 * save of format 1, a gate that fires in order has only `fired`. */
FLOW_ACT(multi_gate) {
    const flow_named_field *fired = flow_state(c, node, "fired", FLOW_INT),
                           *used = flow_state(c, node, used_name(c, node), FLOW_INT);
    flow_ref zero = flow_int(c, 0), one = flow_int(c, 1),
             total = flow_int(c, (int32_t)node->outs.count);
    if (event) {
        flow_store_one(c, fired, zero);
        flow_store_one(c, used, zero);
        return;
    }
    flow_ref count = flow_load_one(c, fired), mask = flow_load_one(c, used);
    mask = FLOW_DO(SELECT_I, FLOW_DO(EQ_I, mask, zero),
                   FLOW_DO(SUB_I, FLOW_DO(SHIFT_I, one, count), one), mask);
    flow_ref more = FLOW_DO(LT_I, FLOW_DO(CLEAR_I, mask, zero), total);
    if (flow_setting_flag(node, "loop", false)) {
        count = FLOW_DO(SELECT_I, more, count, zero);
        mask = FLOW_DO(SELECT_I, more, mask, zero);
        more = flow_bool(c, true);
    }
    flow_if(c, more);
    flow_ref skipped = zero;
    if (flow_setting_choice(node, "order")) {
        flow_ref left = FLOW_DO(WIDEN, FLOW_DO(MAX_I, one, FLOW_DO(SUB_I, total, count)));
        skipped = FLOW_DO(TO_INT, FLOW_DO(MUL_N, flow_emit_draw(c), left));
    }
    flow_ref index = FLOW_DO(CLEAR_I, mask, skipped);
    flow_store_one(c, used, FLOW_DO(OR_I, mask, FLOW_DO(SHIFT_I, one, index)));
    flow_store_one(c, fired, FLOW_DO(ADD_I, count, one));
    fire_numbered(c, node, index);
    flow_end(c);
}

FLOW_SHAPE(shape_random_branch) {
    static const char *const keys[] = {"weight", "out", "note", NULL};
    const flow_item *choices = numbered_list(model, node, "choices", 1000);
    for (uint32_t i = 0; choices && i < choices->count; i++) {
        const flow_item *choice = &choices->items[i];
        const char *name = flow_format(&model->work, "choices[%u]", i);
        flow_expect_keys(model, node->scope->file, choice, keys,
                         flow_format(&model->work, "node \"%s\": %s", node->id, name));
        flow_add_input(model, node,
                       &(flow_pin_row)FLOW_PIN_OR(flow_concat(&model->work, name, ".weight", ""),
                                                  FLOW_NUMBER, 1),
                       flow_item_find(choice, "weight"));
        flow_add_out(model, node, name, flow_item_find(choice, "out"));
    }
    node->ins.items[0].count = node->outs.count;
}

/* The running sums never fall, so the choice is the count of those that the draw has passed. */
FLOW_ACT(random_branch) {
    uint32_t count = node->outs.count;
    flow_ref *sums = flow_borrow(c->work, flow_ref, count), index = flow_int(c, 0);
    for (uint32_t i = 0; i < count; i++) {
        flow_ref weight = FLOW_DO(MAX_N, flow_number(c, 0), in[i].at[0]);
        sums[i] = i ? FLOW_DO(ADD_N, sums[i - 1], weight) : weight;
    }
    flow_ref drawn = FLOW_DO(MUL_N, flow_emit_draw(c), sums[count - 1]);
    flow_if(c, FLOW_DO(LT_N, drawn, sums[count - 1]));
    for (uint32_t i = 0; i + 1 < count; i++)
        index =
            FLOW_DO(SELECT_I, FLOW_DO(LE_N, sums[i], drawn), flow_int(c, (int32_t)i + 1), index);
    fire_numbered(c, node, index);
    flow_end(c);
}

static const char *const orders[] = {"in_order", "random", NULL};

static const flow_node_def rows[] = {
    {.name = "switch",
     .about = "Fires the case whose label is the value, an int or a name, and otherwise `default`. "
              "`cases` maps labels to targets. For an enum, each label must be a member.",
     .flags = FLOW_ROW_ONE_OF | FLOW_ROW_READ_ONLY,
     .settings = {{"cases", FLOW_SETTING_LINKS, true, NULL}},
     .ins = {{"in", 0, 1, true}},
     .inputs = {FLOW_PIN("value", 0)},
     .outs = {"default"},
     .shape = shape_switch,
     .check = check_labels,
     .act = switch_on},
    {.name = "choose",
     .about = "The case whose label is the value, an int or a name, and otherwise `default`. "
              "`cases` maps labels to inputs of one type, all of which are evaluated. `default` "
              "may be left out if the cases cover an enum.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_CONDITIONAL,
     .settings = {{"cases", FLOW_SETTING_INPUTS, true, NULL}},
     .inputs = {FLOW_PIN("value", 0), FLOW_PIN_OPTIONAL("default", 0)},
     .outputs = {FLOW_PIN("value", 0)},
     .shape = shape_choose,
     .check = check_choose,
     .evaluate = choose,
     .uses = is_chosen},
    {.name = "multi_gate",
     .about = "Each impulse fires one of its `outs`, a list of up to 30 targets: the next in "
              "order, or a random one that has not fired yet. When all have fired, it stops until "
              "`reset`, or with `loop` starts again. `index` counts from 0.",
     .flags = FLOW_ROW_AT_MOST_ONE,
     .settings = {{"outs", FLOW_SETTING_LIST, true, NULL},
                  {"order", FLOW_SETTING_CHOICE, false, orders},
                  {"loop", FLOW_SETTING_FLAG, false, NULL}},
     .ins = {{"in", 0, 0, false}, {"reset", 0, 0, false}},
     .outputs = {FLOW_PIN("index", FLOW_INT)},
     .shape = shape_multi_gate,
     .act = multi_gate},
    {.name = "random_branch",
     .about = "Fires one of its `choices`, each `{\"weight\": input, \"out\": targets}`, with odds "
              "by weight. It draws one number r, and takes the first choice whose running sum of "
              "weights is above r times their total. A weight is 1 by default, and a negative one "
              "counts as 0; if all are 0, nothing fires.",
     .flags = FLOW_ROW_AT_MOST_ONE | FLOW_ROW_READ_ONLY,
     .settings = {{"choices", FLOW_SETTING_LIST, true, NULL}},
     .ins = {{"in", 0, 0, true}},
     .outputs = {FLOW_PIN("index", FLOW_INT)},
     .shape = shape_random_branch,
     .act = random_branch},
};
FLOW_GROUP(flow_choice_nodes, "Choices", rows);
