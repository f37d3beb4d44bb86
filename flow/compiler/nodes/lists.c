/* Nodes that read, make and edit lists. */
#include "compiler/nodes/lists.h"

#include "compiler/graph/diagnostics.h"
#include "compiler/graph/enums.h"
#include "compiler/graph/list_literals.h"

void flow_shape_list_input(flow_model *model, flow_node *node, uint32_t input) {
    flow_input *list = &node->inputs.items[input];
    if (list->item && flow_looks_like_list(list->item))
        list->type = flow_guess_list_type(model, list->item);
}

flow_type flow_check_list_input(flow_model *model, flow_node *node, uint32_t input) {
    flow_type type = flow_input_type(node, input);
    if (type && !flow_item_type(type))
        flow_node_fault(model, node, NULL, "\"%s\" needs a list, but is given %s%s",
                        node->item || !node->subject ? node->row->name : node->subject,
                        flow_type_phrase(type),
                        type == FLOW_VEC3 ? ", which has .x, .y and .z" : "");
    return flow_item_type(type);
}

flow_typed_ref flow_emit_item(flow_compiler *c, flow_typed_ref list, flow_ref index,
                              flow_ref needed) {
    flow_put(c, list.at[0]);
    flow_put(c, index);
    flow_put(c, needed);
    flow_serve(c, FLOW_SERVICE_ITEM, list.type);
    return flow_result(c, flow_item_type(list.type));
}

flow_ref flow_loop_over(flow_compiler *c, flow_typed_ref list) {
    flow_ref count = flow_emit_length(c, list);
    flow_ref from_zero = flow_loop(c, (flow_op){.code = FLOW_OP_REPEAT, .in = {count}});
    return FLOW_DO(ADD_I, from_zero, flow_int(c, 1));
}

flow_typed_ref flow_begin_list(flow_compiler *c, flow_type item) {
    flow_serve(c, FLOW_SERVICE_BUILD, flow_list_type(item));
    return flow_result(c, flow_list_type(item));
}

void flow_push_item(flow_compiler *c, flow_typed_ref begun, flow_typed_ref item) {
    flow_put(c, begun.at[0]);
    flow_put_term(c, item);
    flow_serve(c, FLOW_SERVICE_PUSH, begun.type);
}

flow_typed_ref flow_finish_list(flow_compiler *c, flow_typed_ref begun) {
    flow_put(c, begun.at[0]);
    flow_serve(c, FLOW_SERVICE_BUILT, begun.type);
    return flow_result(c, begun.type);
}

/* ---- Queries --------------------------------------------------------------------------------- */

FLOW_SHAPE(shape_reader) { flow_shape_list_input(model, node, 0); }

FLOW_SHAPE(check_size) {
    flow_type type = flow_input_type(node, 0);
    if (type == FLOW_NAME) node->inputs.items[0].type = FLOW_TEXT;
    if (type && type != FLOW_NAME && !flow_is_counted(type))
        flow_node_fault(model, node, NULL, "\"%s\" needs a list or text, but is given %s",
                        node->subject ? node->subject : "size", flow_type_phrase(type));
}

FLOW_EVALUATE(size) { *out = flow_scalar(FLOW_INT, flow_emit_length(c, in[0])); }

static flow_input *input_named(const flow_node *node, const char *name) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (!strcmp(node->inputs.items[i].name, name)) return &node->inputs.items[i];
    return NULL;
}

/* It is no fault, since the node may never run. */
FLOW_SHAPE(check_index) {
    const flow_node *index = input_named(node, "index")->source.node;
    if (index && index->constant && flow_read_I(index->value[0]) < 1)
        flow_node_warning(model, node, "index %d is outside every list: items count from 1",
                          (int)flow_read_I(index->value[0]));
}

FLOW_SHAPE(check_item) {
    check_index(model, node);
    flow_output *item = node->outputs.items;
    item->type = flow_check_list_input(model, node, 0);
    item->like = 1;
    item->is_item = true;
}

FLOW_EVALUATE(item) { *out = flow_emit_item(c, in[0], in[1].at[0], flow_is_needed(c)); }

FLOW_SHAPE(check_search) {
    flow_input *wanted = &node->inputs.items[1];
    wanted->type = flow_check_list_input(model, node, 0);
    wanted->enumeration = flow_source_enum(node->inputs.items[0].source);
    wanted->only_compared = true;
}

static flow_ref find_item(flow_compiler *c, flow_typed_ref list, flow_typed_ref wanted) {
    flow_put(c, list.at[0]);
    flow_put_term(c, wanted);
    flow_serve(c, FLOW_SERVICE_INDEX_OF, list.type);
    return flow_result(c, FLOW_INT).at[0];
}

FLOW_EVALUATE(index_of) { *out = flow_scalar(FLOW_INT, find_item(c, in[0], in[1])); }

FLOW_EVALUATE(contains) {
    flow_ref index = find_item(c, in[0], in[1]);
    *out = flow_scalar(FLOW_BOOL, FLOW_DO(NE_I, index, flow_int(c, 0)));
}

/* A list of ints, or of nothing, may yet be taken as another: see graph/types.c. */
FLOW_SHAPE(check_list) {
    flow_type type = FLOW_INT;
    for (uint32_t i = 0; i < node->inputs.count && type == FLOW_INT; i++)
        if (node->inputs.items[i].source.node) type = flow_input_type(node, i);
    if (flow_is_counted(type))
        flow_node_fault(model, node, NULL, "a list cannot hold %s", flow_type_phrase(type));
    for (uint32_t i = 0; flow_list_type(type) && i < node->inputs.count; i++)
        node->inputs.items[i].type = type;
    node->outputs.items[0].type = flow_list_type(type);
}

/* False unless the value is written in the graph. An int may have been widened or negated since. */
static bool read_constant(flow_compiler *c, flow_ref ref, flow_value *word) {
    const flow_op *widened = flow_defined_by(&c->ir, ref, FLOW_OP_WIDEN);
    if (widened) ref = widened->in[0];
    const flow_op *negated = flow_defined_by(&c->ir, ref, FLOW_OP_NEG_N);
    if (negated) ref = negated->in[0];
    if (!flow_is_constant(ref)) return false;
    *word = flow_constant_value(&c->context, ref);
    if (widened) *word = flow_word_N(flow_read_I(*word));
    if (negated) word->number = -word->number;
    return true;
}

FLOW_EVALUATE(list) {
    flow_type type = node->outputs.items[0].type;
    uint32_t words = flow_type_words(flow_item_type(type)), count = 0;
    flow_value *items = flow_borrow(c->work, flow_value, (size_t)node->inputs.count * words);
    bool constant = true;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        for (uint32_t k = 0; in[i].type && k < words; k++)
            constant &= read_constant(c, in[i].at[k], &items[count++]);
    if (constant) {
        flow_value literal = flow_counted_literal(c->model, type, items, count);
        *out = flow_emit_literal(c, type, &literal);
        return;
    }
    flow_typed_ref begun = flow_begin_list(c, flow_item_type(type));
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (in[i].type) flow_push_item(c, begun, in[i]);
    *out = flow_finish_list(c, begun);
}

/* ---- Edits ----------------------------------------------------------------------------------- */

/* A variable is edited as the property "behaviour.variable" is. */
FLOW_SHAPE(shape_edit) {
    bool variable = flow_setting(node, "variable");
    if (variable == (flow_setting(node, "property") != NULL)) {
        flow_node_fault(model, node, NULL,
                        "give either \"property\" or \"variable\": the list to edit");
        return;
    }
    const flow_declaration *declared =
        flow_setting_declared(model, node, variable ? "variable" : "property",
                              variable ? FLOW_VARIABLES : FLOW_PROPERTIES);
    if (!declared || !declared->type) return;
    flow_type type = flow_item_type(declared->type);
    if (!type) {
        flow_node_fault(model, node, NULL, "\"%s\" is %s, not a list", node->subject,
                        flow_type_phrase(declared->type));
        return;
    }
    if (variable && node->inputs.items[0].item)
        flow_node_fault(model, node, NULL,
                        "a variable is this instance's own, so it takes no \"of\"");
    if (variable) node->declaration = flow_variable_property(model, node->declaration);
    flow_input *value = input_named(node, "value");
    if (value) value->type = type;
    if (node->outputs.count) node->outputs.items[0].type = type;
}

static void serve_edit(flow_compiler *c, const flow_node *node, const flow_typed_ref *in,
                       unsigned service) {
    flow_put_args(c, node, in);
    flow_serve(c, service, node->declaration->index);
}

FLOW_ACT(append) { serve_edit(c, node, in, FLOW_SERVICE_APPEND); }
FLOW_ACT(insert) { serve_edit(c, node, in, FLOW_SERVICE_INSERT); }
FLOW_ACT(set_item) { serve_edit(c, node, in, FLOW_SERVICE_SET_ITEM); }
FLOW_ACT(shuffle) { serve_edit(c, node, in, FLOW_SERVICE_SHUFFLE); }

FLOW_ACT(clear) {
    flow_put(c, in[0].at[0]);
    flow_put(c, flow_word(c, 0));
    flow_serve(c, FLOW_SERVICE_SET, node->declaration->index);
}

FLOW_SHAPE(shape_remove) {
    shape_edit(model, node);
    if (node->inputs.items[1].item && node->inputs.items[2].item)
        flow_node_fault(model, node, NULL, "give \"index\" or \"value\", but not both");
}

FLOW_ACT(remove_item) {
    flow_typed_ref list = flow_fetch(c, node->declaration, in[0].at[0]);
    flow_ref index = in[1].type   ? in[1].at[0]
                     : in[2].type ? find_item(c, list, in[2])
                                  : flow_emit_length(c, list);
    const flow_named_field *removed = flow_output_field(c, node, 0);
    if (in[2].type) {
        flow_emit_store(c, removed, in[2]);
        flow_if(c, FLOW_DO(NE_I, index, flow_int(c, 0)));
    }
    flow_put(c, in[0].at[0]);
    flow_put(c, index);
    flow_serve(c, FLOW_SERVICE_REMOVE, node->declaration->index);
    flow_typed_ref value = flow_result(c, removed->type);
    if (in[2].type)
        flow_end(c);
    else
        flow_emit_store(c, removed, value);
}

enum { DESCENDING = 1, BY };

FLOW_SHAPE(check_sort) {
    flow_type type = flow_input_type(node, BY);
    if (flow_is_counted(type))
        flow_node_fault(model, node, NULL, "it cannot sort by %s", flow_type_phrase(type));
}

FLOW_ACT(sort) {
    flow_ref keys = flow_word(c, 0);
    if (node->inputs.items[BY].source.node) {
        uint32_t mark = c->evaluated.count;
        flow_typed_ref list = flow_fetch(c, node->declaration, in[0].at[0]),
                       begun = flow_begin_list(c, node->inputs.items[BY].type);
        flow_ref index = flow_loop_over(c, list);
        flow_emit_store(c, flow_output_field(c, node, 0),
                        flow_emit_item(c, list, index, flow_bool(c, true)));
        flow_push_item(c, begun, flow_evaluate_input(c, node, BY));
        flow_next(c);
        flow_forget(c, mark);
        keys = flow_finish_list(c, begun).at[0];
    }
    flow_put(c, in[0].at[0]);
    flow_put(c, in[DESCENDING].at[0]);
    flow_put(c, keys);
    flow_serve(c, FLOW_SERVICE_SORT, node->declaration->index);
}

#define READER(more) .flags = FLOW_ROW_QUERY | (more), .shape = shape_reader
#define SEARCH                                                                                     \
    READER(FLOW_ROW_SEARCHES), .inputs = {FLOW_PIN("list", 0), FLOW_PIN("value", 0)},              \
                               .check = check_search
#define EDITS                                                                                      \
    .flags = FLOW_ROW_WRITES | FLOW_ROW_TAKES_ANY,                                                 \
    .settings = {{"property", FLOW_SETTING_TEXT, false, NULL},                                     \
                 {"variable", FLOW_SETTING_TEXT, false, NULL}}
#define EDIT EDITS, .shape = shape_edit
#define OF FLOW_PIN_OR_SELF("of")

static const flow_node_def rows[] = {
    {.name = "list",
     .about = "`[a, b, ...]`: a list of these values, of which an expression may give any number.",
     .flags = FLOW_ROW_QUERY | FLOW_ROW_OPEN_ENDED | FLOW_ROW_LISTS,
     .inputs = {FLOW_SOME_VALUES},
     .outputs = {FLOW_PIN("value", 0)},
     .check = check_list,
     .evaluate = list},
    {.name = "size",
     .about = "`#a`: how many items a list has, or how many bytes a text has.",
     READER(FLOW_ROW_TAKES_ANY),
     .inputs = {FLOW_PIN("a", 0)},
     .outputs = {FLOW_PIN("value", FLOW_INT)},
     .check = check_size,
     .evaluate = size},
    {.name = "item",
     .about = "`list[index]`, which counts from 1. An index outside the list is a failure.",
     READER(0),
     .inputs = {FLOW_PIN("list", 0), FLOW_PIN("index", FLOW_INT)},
     .outputs = {FLOW_PIN("value", 0)},
     .check = check_item,
     .evaluate = item},
    {.name = "index_of",
     .about = "The index of the first item that equals `value`, or 0 if none does.",
     SEARCH,
     .outputs = {FLOW_PIN("value", FLOW_INT)},
     .evaluate = index_of},
    {.name = "contains",
     .about = "Whether some item equals `value`.",
     SEARCH,
     .outputs = {FLOW_PIN("value", FLOW_BOOL)},
     .evaluate = contains},
    {.name = "append",
     .about = "Adds `value` at the end of a list. It edits a `variable`, or a `property` of the "
              "entity `of`. Nothing happens to an entity that is dead or lacks the property.",
     EDIT,
     .inputs = {OF, FLOW_PIN("value", 0)},
     .act = append},
    {.name = "insert",
     .about = "Puts `value` into a list at `index`, which may be one past the last, and moves the "
              "rest up. It edits a `variable`, or a `property` of the entity `of`.",
     EDIT,
     .inputs = {OF, FLOW_PIN("index", FLOW_INT), FLOW_PIN("value", 0)},
     .check = check_index,
     .act = insert},
    {.name = "set_item",
     .about = "Replaces the item of a list at `index`. It edits a `variable`, or a `property` of "
              "the entity `of`.",
     EDIT,
     .inputs = {OF, FLOW_PIN("index", FLOW_INT), FLOW_PIN("value", 0)},
     .check = check_index,
     .act = set_item},
    {.name = "remove",
     .about = "Takes an `item` out of a list, and moves the rest down. It takes the one at "
              "`index`; or the first that equals `value`, if any does; or, with neither input, the "
              "last. It edits a `variable`, or a `property` of the entity `of`.",
     EDITS,
     .inputs = {OF, FLOW_PIN_OPTIONAL("index", FLOW_INT), FLOW_PIN_OPTIONAL("value", 0)},
     .outputs = {FLOW_PIN("item", 0)},
     .shape = shape_remove,
     .check = check_index,
     .act = remove_item},
    {.name = "clear",
     .about = "Empties a list. It edits a `variable`, or a `property` of the entity `of`.",
     EDIT,
     .inputs = {OF},
     .act = clear},
    {.name = "sort",
     .about = "Sorts a list by its items, or `by` a key that reads the item as `id.each`. Equal "
              "ones keep their order. Names go by their bytes, vectors by x first, and entities by "
              "spawn number. NaNs and the dead come last either way. It edits a `variable`, or a "
              "`property` of the entity `of`.",
     EDIT,
     .inputs = {OF, FLOW_PIN_OR("descending", FLOW_BOOL, 0), {"by", 0, FLOW_OPTIONAL, 0, true}},
     .outputs = {FLOW_PIN("each", 0)},
     .check = check_sort,
     .act = sort},
    {.name = "shuffle",
     .about =
         "Shuffles a list. Each item from the last down to the second changes places with item "
         "`1 + floor(random() * its index)`. It edits a `variable`, or a `property` of the entity "
         "`of`.",
     EDIT,
     .inputs = {OF},
     .act = shuffle},
};
FLOW_GROUP(flow_list_nodes, "Lists", rows);
