/* `for_each` and the aggregates over a list. Each is a REPEAT over its indexes. One that counts or
 * ranks keeps a tally as it goes. Any other that must choose its members, or work out their values,
 * first builds a list of those. */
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

/* Opens a loop, and in it a block for the members that are chosen. */
typedef struct choice {
    flow_ref index;
    flow_typed_ref member;
    uint32_t mark;
} choice;

static choice open_choice(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    choice made = {.mark = c->evaluated.count};
    made.index = flow_loop_over(c, in[LIST]);
    made.member = visit(c, node, in[LIST], made.index);
    flow_if(c, is_in_region(c, node, in, made.member));
    flow_if(c, flow_loop_has(node, WHERE) ? flow_evaluate_input(c, node, WHERE).at[0]
                                          : flow_bool(c, true));
    return made;
}

static void close_choice(flow_compiler *c, flow_node *node, choice chosen) {
    flow_end(c);
    flow_end(c);
    flow_next(c);
    flow_forget(c, chosen.mark);
    node->member = 0;
}

static flow_typed_ref value_of(flow_compiler *c, const flow_node *node, choice chosen) {
    return flow_loop_has(node, VALUE) ? flow_evaluate_input(c, node, VALUE) : chosen.member;
}

static flow_typed_ref list_indexes(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_typed_ref begun = flow_begin_list(c, FLOW_INT);
    choice chosen = open_choice(c, node, in);
    flow_push_item(c, begun, flow_scalar(FLOW_INT, chosen.index));
    close_choice(c, node, chosen);
    return flow_finish_list(c, begun);
}

void flow_open_list_loop(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_emit_share(c, in[LIST].at[0], FLOW_KEEP);
    flow_typed_ref indexes = chooses(node) ? list_indexes(c, node, in) : in[LIST];
    flow_ref index = flow_loop_over(c, indexes);
    if (chooses(node)) index = flow_emit_item(c, indexes, index, flow_bool(c, true)).at[0];
    visit(c, node, in[LIST], index);
}

flow_typed_ref flow_collect_from_list(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_typed_ref begun =
        flow_begin_list(c, flow_loop_has(node, VALUE) ? node->inputs.items[VALUE].type
                                                      : flow_item_type(in[LIST].type));
    choice chosen = open_choice(c, node, in);
    flow_push_item(c, begun, value_of(c, node, chosen));
    close_choice(c, node, chosen);
    return flow_finish_list(c, begun);
}

/* ---- Aggregates ------------------------------------------------------------------------------ */

/* Only a field can carry a value round a loop. No node acts during an aggregate, so all of a
 * graph's share theirs, unless one lies within another. */
static flow_named_field *scratch_field(flow_compiler *c, flow_named_field **field, const char *name,
                                       flow_type type) {
    if (!*field)
        *field = flow_field_new(
            c, (flow_named_field){.name = flow_format(c->work, "(%s %u)", name, c->folds),
                                  .type = type,
                                  .role = FLOW_ROLE_STATE,
                                  .is_scratch = true});
    flow_store_one(c, *field, type == FLOW_INT ? flow_int(c, 0) : flow_number(c, 0));
    return *field;
}

static flow_list_tally open_tally(flow_compiler *c, bool ranks) {
    if (c->folds == c->tallies.count) flow_work_push(c->work, &c->tallies, (flow_list_tally){0});
    flow_list_tally *tally = &c->tallies.items[c->folds++];
    scratch_field(c, &tally->count, "count", FLOW_INT);
    if (ranks) {
        scratch_field(c, &tally->best, "best", FLOW_NUMBER);
        scratch_field(c, &tally->place, "place", FLOW_INT);
    }
    return *tally;
}

/* Returns the count before. */
static flow_ref count_one(flow_compiler *c, flow_list_tally tally) {
    flow_ref before = flow_load_one(c, tally.count), one = flow_int(c, 1);
    flow_store_one(c, tally.count, FLOW_DO(ADD_I, before, one));
    return before;
}

static flow_ref count_members(flow_compiler *c, flow_node *node, const flow_typed_ref *in) {
    flow_list_tally tally = open_tally(c, false);
    choice chosen = open_choice(c, node, in);
    count_one(c, tally);
    close_choice(c, node, chosen);
    c->folds--;
    return flow_load_one(c, tally.count);
}

static void keep_if(flow_compiler *c, flow_ref condition, const flow_named_field *field,
                    flow_ref value) {
    flow_typed_ref before = flow_emit_load(c, field);
    flow_emit_store(c, field,
                    flow_emit_select(c, condition, flow_scalar(field->type, value), before));
}

/* As REDUCE ranks. Sets the count and the index, and returns the best value. */
static flow_typed_ref rank_members(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                                   flow_fold fold) {
    flow_list_tally tally = open_tally(c, true);
    choice chosen = open_choice(c, node, in);
    flow_typed_ref given =
        fold == FLOW_FOLD_NEAREST
            ? flow_scalar(FLOW_NUMBER,
                          distance_squared(c, place_of(c, node, chosen.member), in[CENTER]))
            : value_of(c, node, chosen);
    flow_ref value = given.type == FLOW_INT ? FLOW_DO(WIDEN, given.at[0]) : given.at[0];
    flow_if(c, flow_defined_by(&c->ir, value, FLOW_OP_WIDEN) ? flow_bool(c, true)
                                                             : FLOW_DO(EQ_N, value, value));
    flow_ref before = count_one(c, tally), best = flow_load_one(c, tally.best);
    flow_ref first = FLOW_DO(EQ_I, before, flow_int(c, 0));
    flow_ref beats =
        fold == FLOW_FOLD_MAX ? FLOW_DO(LT_N, best, value) : FLOW_DO(LT_N, value, best);
    flow_ref leads = FLOW_DO(OR_B, first, beats);
    keep_if(c, leads, tally.best, value);
    keep_if(c, leads, tally.place, chosen.index);
    flow_end(c);
    close_choice(c, node, chosen);
    c->folds--;
    node->values[COUNT] = flow_emit_load(c, tally.count);
    node->values[INDEX] = flow_emit_load(c, tally.place);
    return flow_emit_load(c, tally.best);
}

static flow_typed_ref reduce(flow_compiler *c, flow_node *node, flow_typed_ref values,
                             flow_fold fold, bool as_int) {
    flow_put(c, values.at[0]);
    flow_put(c, flow_int(c, (int32_t)fold));
    flow_put(c, flow_bool(c, as_int));
    flow_serve(c, FLOW_SERVICE_REDUCE, values.type);
    node->values[COUNT] = flow_result(c, FLOW_INT);
    flow_typed_ref index = flow_result(c, FLOW_INT);
    if (node->outputs.count > INDEX) node->values[INDEX] = index;
    return flow_result(c, FLOW_VEC3);
}

flow_typed_ref flow_fold_list(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                              flow_fold fold, bool as_int) {
    flow_typed_ref *out = node->values;
    bool loops = chooses(node) || flow_loop_has(node, VALUE);
    if (fold == FLOW_FOLD_COUNT)
        return out[COUNT] = flow_scalar(FLOW_INT, loops ? count_members(c, node, in)
                                                        : flow_emit_length(c, in[LIST]));
    if (node->outputs.count <= ITEM)
        return reduce(c, node, loops ? flow_collect_from_list(c, node, in) : in[LIST], fold,
                      as_int);
    flow_typed_ref best =
        loops ? rank_members(c, node, in, fold) : reduce(c, node, in[LIST], fold, false);
    out[ITEM] = flow_emit_item(c, in[LIST], out[INDEX].at[0], flow_bool(c, false));
    out[ENTITY] =
        out[ITEM].type == FLOW_ENTITY ? out[ITEM] : flow_scalar(FLOW_ENTITY, flow_word(c, 0));
    return best;
}
