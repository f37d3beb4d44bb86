#include "scene/lower/lists.h"

#include "scene/heap/heap.h"
#include "scene/lower/cells.h"

flow_reg flow_lower_literal(flow_lowering *l, const flow_op *op) {
    flow_reg attachment = lir_get(l->f, l->context, flow_context, attachment);
    flow_reg literals = lir_get(l->f, attachment, flow_attachment, literals);
    return lir_load_word(l->f, lir_at(literals, op->index * sizeof(flow_value)));
}

static flow_reg length_of(flow_lir *f, flow_reg list) {
    return lir_by(f, AND, lir_copy(f, FLOW_LIR_INT, list), FLOW_LENGTH_MASK);
}

/* As flow_heap_find(). */
static flow_reg find_slot(flow_lowering *l, flow_type type, flow_reg list, flow_reg length,
                          flow_label missing) {
    flow_lir *f = l->f;
    flow_reg index = lir_copy(f, FLOW_LIR_INT, lir_by(f, SHR, list, FLOW_SLOT_SHIFT));
    flow_reg count = lir_get(f, l->world, flow_scene, heap.slots.count);
    lir_branch(f, lir_not(lir_test(index, BELOW, count)), missing);
    flow_reg slot = lir_address(f, lir_item(f, lir_get(f, l->world, flow_scene, heap.slots.items),
                                            index, sizeof(flow_heap_slot)));
    flow_reg key = lir_by(f, OR, lir_by(f, AND, list, ~(uint64_t)FLOW_LENGTH_MASK), type);
    lir_branch(f, lir_test(key, UNEQUAL, lir_get(f, slot, flow_heap_slot, key)), missing);
    lir_branch(f, lir_not(lir_test(length, WITHIN, lir_get(f, slot, flow_heap_slot, length))),
               missing);
    return slot;
}

static flow_reg find_items(flow_lowering *l, flow_type type, flow_reg list, flow_reg length,
                           flow_label missing) {
    flow_reg slot = find_slot(l, type, list, length, missing);
    return lir_get(l->f, slot, flow_heap_slot, items);
}

/* A list that is being built may move as it grows. */
static flow_open_list open_list(flow_lowering *l, const flow_op *op, flow_reg list) {
    flow_lir *f = l->f;
    flow_label missing = flow_lir_label(f);
    flow_open_list made = {op, .length = length_of(f, list)};
    flow_reg slot = find_slot(l, (flow_type)op->index, list, made.length, missing);
    lir_branch(f, lir_any(lir_get(f, slot, flow_heap_slot, building)), missing);
    made.items = lir_get(f, slot, flow_heap_slot, items);
    lir_cold(f, missing);
    lir_move(f, made.items, lir_word(f, 0));
    lir_move(f, made.length, lir_int(f, 0));
    lir_rejoin(f);
    return made;
}

static const flow_open_list *opened_for(const flow_lowering *l, const flow_op *op) {
    for (uint32_t i = 0; i < l->open_list_count; i++)
        if (l->open_lists[i].op == op) return &l->open_lists[i];
    return NULL;
}

static bool may_edit_lists(const flow_op *op) {
    return flow_is_service(op, FLOW_SERVICE_LOG) ||
           (flow_clobbers(op) && !flow_is_service(op, FLOW_SERVICE_SET));
}

void flow_open_lists(flow_lowering *l, const flow_routine_frame *frame, uint32_t first,
                     uint32_t end) {
    const flow_op *ops = frame->ir->ops;
    for (const flow_op *op = ops + first; op < ops + end; op++)
        if (may_edit_lists(op)) return;
    for (const flow_op *op = ops + first; op < ops + end; op++) {
        if (!flow_is_service(op, FLOW_SERVICE_ITEM) || flow_is_constant(op->words[0]) ||
            !frame->values[op->words[0]] || opened_for(l, op) ||
            l->open_list_count == FLOW_MOST_OPEN_LISTS)
            continue;
        l->open_lists[l->open_list_count++] = open_list(l, op, frame->values[op->words[0]]);
    }
}

/* An index is mostly that of a loop, plus 1. */
static flow_reg place_of(flow_lowering *l, const flow_routine_frame *frame, flow_ref index) {
    const flow_op *sum = flow_defined_by(frame->ir, index, FLOW_OP_ADD_I);
    if (sum && flow_is_constant(sum->in[1]) &&
        flow_read_I(flow_constant_value(&l->lifter->context, sum->in[1])) == 1)
        return flow_value_of(l, frame, sum->in[0]);
    return lir_by(l->f, SUB, flow_value_of(l, frame, index), 1);
}

flow_reg flow_lower_item_address(flow_lowering *l, const flow_routine_frame *frame,
                                 const flow_op *op, flow_label declined) {
    flow_lir *f = l->f;
    flow_type type = (flow_type)op->index;
    const flow_open_list *opened = opened_for(l, op);
    flow_reg list = flow_value_of(l, frame, op->words[0]);
    flow_reg length = opened ? opened->length : length_of(f, list);
    flow_reg place = place_of(l, frame, op->words[1]);
    lir_branch(f, lir_not(lir_test(place, BELOW, length)), declined);
    flow_reg items = opened ? opened->items : find_items(l, type, list, length, declined);
    return lir_address(f, lir_item(f, items, place, flow_items_size(type, 1)));
}

bool flow_searches_in_place(const flow_op *op) {
    return op->flags == FLOW_SERVICE_INDEX_OF &&
           !flow_holds_numbers(flow_item_type((flow_type)op->index));
}

/* From the last item to the first, so that no branch hangs on what they are. */
flow_reg flow_lower_index_of(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                             flow_label declined) {
    flow_lir *f = l->f;
    flow_label top = flow_lir_label(f), done = flow_lir_label(f);
    flow_reg list = flow_value_of(l, frame, op->words[0]), left = length_of(f, list);
    flow_reg found = lir_copy(f, FLOW_LIR_INT, lir_int(f, 0));
    lir_branch(f, lir_not(lir_any(left)), done);
    lir_branch(f, lir_not(lir_test(left, BELOW, lir_int(f, FLOW_WORDS_FOR_A_STEP))), declined);
    flow_reg items = find_items(l, (flow_type)op->index, list, left, declined);
    flow_reg wanted = lir_copy(f, FLOW_LIR_WORD, flow_value_of(l, frame, op->words[1]));
    lir_place(f, top);
    flow_reg item = lir_load_word(
        f, lir_past(lir_item(f, items, left, sizeof(flow_value)), -(ptrdiff_t)sizeof(flow_value)));
    lir_move(f, found, lir_select(f, lir_test(item, EQUAL, wanted), left, found));
    lir_update(f, SUB, left, lir_int(f, 1));
    lir_branch(f, lir_any(left), top);
    lir_place(f, done);
    return found;
}

void flow_lower_hold(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op) {
    flow_reg old = flow_lower_load(l, l->lifter->context.fields.items[op->index].cell);
    flow_settle_cells(l);
    lir_call(l->f, lir_import(l->f, flow_heap_exchange), l->world,
             flow_value_of(l, frame, op->words[0]), old);
}

/* ---- In a vector loop ----------------------------------------------------------------------- */

/* The lists that an ITEM met in the last turn, and where their items lie. Nothing in a vector loop
 * can move those, and neighbours often share a list, as walkers do their path. */
typedef struct flow_lists_met {
    flow_reg lists, items;
} flow_lists_met;

/* So that even an empty list has a first item that can be read. */
static const flow_value nothing[FLOW_MAX_VALUE_WORDS];

void flow_prepare_item_lanes(flow_lowering *l, const flow_ir *ir) {
    flow_lir *f = l->f;
    l->lists_met = flow_borrow(l->lifter->context.work, flow_lists_met, ir->count);
    for (uint32_t place = 1; place < ir->count; place++) {
        if (!flow_is_service(&ir->ops[place], FLOW_SERVICE_ITEM)) continue;
        l->lists_met[place].lists =
            lir_copy(f, FLOW_LIR_WORDS, flow_lir_constant(f, FLOW_LIR_WORDS, 0));
        l->lists_met[place].items = lir_copy(f, FLOW_LIR_WORDS, lir_held(f, nothing));
    }
}

static flow_reg items_of_lane(flow_lowering *l, flow_type type, flow_reg list) {
    flow_lir *f = l->f;
    flow_label missing = flow_lir_label(f);
    flow_reg length = length_of(f, list), items = find_items(l, type, list, length, missing);
    lir_cold(f, missing);
    lir_branch(f, lir_any(length), l->scalar);
    lir_move(f, items, lir_import(f, nothing));
    lir_rejoin(f);
    return items;
}

static flow_reg items_of_lanes(flow_lowering *l, flow_type type, flow_reg lists,
                               flow_lists_met met) {
    flow_lir *f = l->f;
    flow_label known = flow_lir_label(f);
    flow_reg lanes[FLOW_LIR_LANES];
    lir_branch(f, lir_not(lir_any(lir_compare(f, lir_test(lists, UNEQUAL, met.lists)))), known);
    for (int32_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        lanes[lane] = items_of_lane(l, type, flow_lane_of(f, lists, lane));
    lir_move(f, met.items, flow_pack_lanes(f, FLOW_KIND_W, lanes));
    lir_move(f, met.lists, lists);
    lir_place(f, known);
    return met.items;
}

flow_reg flow_lower_item_lanes(flow_lowering *l, const flow_routine_frame *frame, const flow_op *op,
                               flow_reg *inside) {
    flow_lir *f = l->f;
    flow_type type = (flow_type)op->index;
    flow_reg lists = flow_value_of(l, frame, op->words[0]);
    flow_reg places = lir_by(f, SUB, flow_value_of(l, frame, op->words[1]), 1);
    flow_reg found = lir_compare(f, lir_test(lir_copy(f, FLOW_LIR_WORDS, places), LESS,
                                             lir_by(f, AND, lists, FLOW_LENGTH_MASK)));
    flow_reg needed = flow_value_of(l, frame, op->words[2]);
    bool always = flow_lir_is_constant(f, needed) && f->regs.items[needed].bits;
    if (l->active) needed = always ? l->active : lir_do(f, AND, needed, l->active);
    lir_branch(f, lir_any(lir_do(f, AND_NOT, found, needed)), l->scalar);
    if (!always || l->active)
        places = lir_select(f, lir_any(found), places, flow_lir_constant(f, FLOW_LIR_INTS, 0));
    *inside = always ? 0 : found;
    flow_reg items = items_of_lanes(l, type, lists, l->lists_met[op - frame->ir->ops]);
    return flow_lane_addresses(f, items, places, flow_items_size(type, 1));
}
