/* `for_each` and the aggregates over a list. Each is a REPEAT over its indexes. One that must
 * choose its members, or work out their values, first builds a list of those. */
#include "compiler/nodes/lists.h"
#include "compiler/nodes/loops.h"

void flow_shape_list_loop(flow_model *model, flow_node *node) {
    flow_shape_list_input(model, node, LIST);
    flow_output *each = &node->outputs.items[EACH];
    *each =
        (flow_output){.name = each->name, .alias = each->alias, .like = LIST + 1, .is_item = true};
    if (each->alias)
        flow_add_input(model, each->alias, &(flow_pin_row){"list", .lazy = true}, NULL);
    if (!node->query || node->outputs.count > ENTITY)
        flow_add_output(model, node, "index", FLOW_INT);
    if (node->outputs.count > INDEX) flow_add_output(model, node, "item", 0);
}

static bool has_region(const flow_node *node) {
    return flow_loop_has(node, RADIUS) || flow_loop_has(node, MIN);
}

static bool chooses(const flow_node *node) {
    return has_region(node) || flow_loop_has(node, WHERE);
}

/* Lets `where` and `value` read the member at this index. */
static flow_typed_ref visit(flow_compiler *c, flow_node *node, flow_typed_ref list,
                            flow_ref index) {
    flow_typed_ref member = flow_emit_item(c, list, index, flow_bool(c, true));
    if (node->query) {
        node->values[EACH] = member;
        node->member = index;
    } else {
        flow_emit_store(c, flow_output_field(c, node, EACH), member);
        flow_give(c, node, LOOP_INDEX, index);
    }
    return member;
}

static flow_typed_ref place_of(flow_compiler *c, const flow_node *node, flow_typed_ref member) {
    return member.type == FLOW_ENTITY ? flow_fetch(c, node->declaration, member.at[0]) : member;
}

static flow_ref distance_squared(flow_compiler *c, flow_typed_ref a, flow_typed_ref b) {
    flow_ref sum = 0;
    for (size_t i = 0; i < 3; i++) {
        flow_ref apart = FLOW_DO(SUB_N, a.at[i], b.at[i]), square = FLOW_DO(MUL_N, apart, apart);
        sum = i ? FLOW_DO(ADD_N, sum, square) : square;
    }
    return sum;
}

static flow_ref both(flow_compiler *c, flow_ref a, flow_ref b) { return FLOW_DO(AND_B, a, b); }

static flow_ref is_in_region(flow_compiler *c, const flow_node *node, const flow_typed_ref *in,
                             flow_typed_ref member) {
    flow_ref inside = flow_bool(c, true);
    if (!has_region(node)) return inside;
    if (member.type == FLOW_ENTITY)
        inside = flow_emit(c, (flow_op){FLOW_OP_ALIVE, FLOW_KIND_B, .in = {member.at[0]}});
    flow_typed_ref place = place_of(c, node, member);
    for (size_t i = 0; flow_loop_has(node, MIN) && i < 3; i++) {
        inside = both(c, inside, FLOW_DO(LE_N, in[MIN].at[i], place.at[i]));
        inside = both(c, inside, FLOW_DO(LE_N, place.at[i], in[MAX].at[i]));
    }
    if (!flow_loop_has(node, RADIUS)) return inside;
    flow_ref radius = in[RADIUS].at[0], reach = FLOW_DO(MUL_N, radius, radius);
    flow_ref distance = distance_squared(c, place, in[CENTER]);
    inside = both(c, inside, FLOW_DO(LE_N, flow_number(c, 0), radius));
    return both(c, inside, FLOW_DO(LE_N, distance, reach));
}

/* Builds a list of the members' indexes, of their values, or both. Either pointer may be NULL, and
 * `values` comes with the type of its items. */
static void gather(flow_compiler *c, flow_node *node, const flow_typed_ref *in, bool by_distance,
                   flow_typed_ref *indexes, flow_typed_ref *values) {
    uint32_t mark = c->evaluated.count;
    if (indexes) *indexes = flow_begin_list(c, FLOW_INT);
    if (values) *values = flow_begin_list(c, values->type);
    flow_ref index = flow_loop_over(c, in[LIST]);
    flow_typed_ref member = visit(c, node, in[LIST], index);
    flow_if(c, is_in_region(c, node, in, member));
    flow_if(c, flow_loop_has(node, WHERE) ? flow_evaluate_input(c, node, WHERE).at[0]
                                          : flow_bool(c, true));
    if (indexes) flow_push_item(c, *indexes, flow_scalar(FLOW_INT, index));
    if (by_distance)
        member =
            flow_scalar(FLOW_NUMBER, distance_squared(c, place_of(c, node, member), in[CENTER]));
    else if (values && flow_loop_has(node, VALUE))
        member = flow_evaluate_input(c, node, VALUE);
    if (values) flow_push_item(c, *values, member);
    flow_end(c);
    flow_end(c);
    flow_next(c);
    flow_forget(c, mark);
    node->member = 0;
    if (indexes) *indexes = flow_finish_list(c, *indexes);
    if (values) *values = flow_finish_list(c, *values);
}

void flow_open_list_loop(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_typed_ref indexes = in[LIST];
    flow_emit_share(c, in[LIST].at[0], FLOW_KEEP);
    if (chooses(node)) gather(c, node, in, false, &indexes, NULL);
    flow_ref index = flow_loop_over(c, indexes);
    if (chooses(node)) index = flow_emit_item(c, indexes, index, flow_bool(c, true)).at[0];
    visit(c, node, in[LIST], index);
}

static flow_type type_of_values(const flow_node *node, const flow_typed_ref *in) {
    return flow_loop_has(node, VALUE) ? node->inputs.items[VALUE].type
                                      : flow_item_type(in[LIST].type);
}

flow_typed_ref flow_collect_from_list(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_typed_ref values = {.type = type_of_values(node, in)};
    gather(c, node, in, false, NULL, &values);
    return values;
}

flow_typed_ref flow_fold_list(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                              flow_fold fold, bool as_int) {
    flow_typed_ref *out = node->values, indexes = in[LIST], values = in[LIST];
    bool nearest = fold == FLOW_FOLD_NEAREST, ranks = node->outputs.count > ITEM;
    if (fold == FLOW_FOLD_COUNT) {
        if (chooses(node)) gather(c, node, in, false, &indexes, NULL);
        return out[COUNT] = flow_scalar(FLOW_INT, flow_emit_length(c, indexes));
    }
    if (chooses(node) || flow_loop_has(node, VALUE)) {
        values.type = nearest ? FLOW_NUMBER : type_of_values(node, in);
        gather(c, node, in, nearest, ranks && chooses(node) ? &indexes : NULL, &values);
    }
    flow_put(c, values.at[0]);
    flow_put(c, flow_int(c, nearest ? FLOW_FOLD_MIN : (int32_t)fold));
    flow_put(c, flow_bool(c, as_int));
    flow_serve(c, FLOW_SERVICE_REDUCE, values.type);
    out[COUNT] = flow_result(c, FLOW_INT);
    flow_typed_ref index = flow_result(c, FLOW_INT), numbers = flow_result(c, FLOW_VEC3);
    if (!ranks) return numbers;
    out[INDEX] =
        chooses(node) ? flow_emit_item(c, indexes, index.at[0], flow_bool(c, false)) : index;
    out[ITEM] = flow_emit_item(c, in[LIST], out[INDEX].at[0], flow_bool(c, false));
    out[ENTITY] =
        out[ITEM].type == FLOW_ENTITY ? out[ITEM] : flow_scalar(FLOW_ENTITY, flow_word(c, 0));
    return numbers;
}
