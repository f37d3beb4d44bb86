#include "scene/lower/pairs.h"

#include "scene/effects/accumulator.h"
#include "scene/lower/cells.h"
#include "scene/lower/entries.h"
#include "scene/lower/operations.h"
#include "scene/lower/routine.h"
#include "scene/query/ball_avx2.h"
#include "scene/query/pair_loop.h"

enum { LONGEST = 600, WORD = sizeof(flow_value) }; /* instructions of the tick, and bytes */

#define SIGN ((uint64_t)1 << 63)

/* ---- Which ticks ---------------------------------------------------------------------------- */

/* The attachment's cell that a LOAD or a FETCH reads, or FLOW_NONE. */
static uint32_t cell_read(const flow_lowering *l, const flow_op *op) {
    if (flow_is_load(op)) return flow_cell_touched(l, op);
    uint32_t column = flow_column_of(l->attachment->table, flow_property_fetched(l, op));
    for (uint32_t cell = 0; column && cell < l->lifter->blob->cell_count; cell++)
        if (l->attachment->cells[cell] == column + flow_slot_word(op->index)) return cell;
    return FLOW_NONE;
}

static bool is_own(const flow_lowering *l, const flow_ir *ir, flow_ref ref, flow_property property,
                   uint32_t word) {
    uint32_t column = flow_column_of(l->attachment->table, property);
    return column && !flow_is_constant(ref) && flow_is_load(&ir->ops[ref]) &&
           flow_column_number(l, flow_cell_touched(l, &ir->ops[ref])) == column + word;
}

/* Whether each row is a member of its own members. */
static bool is_mutual(const flow_lowering *l, const flow_ir *ir, const flow_op *select) {
    const flow_bound_query *search = &l->attachment->searches[select->index];
    if (search->shape != FLOW_BALL || search->flags & FLOW_QUERY_ORDERED ||
        search->test_count != (search->subject.key != 0) ||
        !flow_subject_takes_in(l->scene, &search->subject, l->attachment->table))
        return false;
    flow_ref except = select->words[FLOW_ASK_EXCEPT];
    bool mutual = flow_is_constant(select->words[FLOW_ASK_RADIUS]) &&
                  (flow_is_constant(except) ? !flow_constant_value(&l->lifter->context, except).bits
                                            : ir->ops[except].code == FLOW_OP_SELF);
    for (uint32_t axis = 0; axis < 3; axis++)
        mutual &=
            is_own(l, ir, select->words[FLOW_ASK_CENTER + axis], search->subject.position, axis);
    return mutual && (!search->test_count ||
                      (search->tests[0].comparison == FLOW_EQUAL &&
                       is_own(l, ir, select->words[FLOW_ASK_TESTS], search->subject.key, 0)));
}

static bool is_a_side(const flow_ir *ir, flow_ref entity) {
    return flow_defined_by(ir, entity, FLOW_OP_SELF) || flow_defined_by(ir, entity, FLOW_OP_EACH);
}

static bool is_pure(const flow_lowering *l, const flow_ir *ir, const flow_op *op) {
    if (op->code < FLOW_OPERATION_COUNT) return flow_is_written_out(op->code);
    if (flow_is_fetch(op)) return is_a_side(ir, op->in[0]) && cell_read(l, op) != FLOW_NONE;
    return flow_is_load(op) || op->code == FLOW_IR_ARGUMENT || op->code == FLOW_OP_SELF ||
           op->code == FLOW_OP_CLOCK;
}

static bool is_gift(const flow_lowering *l, const flow_ir *ir, const flow_op *op) {
    return flow_is_service(op, FLOW_SERVICE_AFFECT) && op->count <= 2 + 3 &&
           is_a_side(ir, op->words[0]) &&
           l->scene->effects.items[l->attachment->effects[op->index]].combine !=
               FLOW_COMBINE_PRIORITY;
}

/* The SELECT of a tick that computes, loops and ends, or NULL. */
static const flow_op *find_select(const flow_lowering *l, const flow_ir *ir) {
    const flow_op *op = ir->ops + 1, *last = ir->ops + ir->count - 1;
    while (op < last && is_pure(l, ir, op)) op++;
    const flow_op *select = op;
    if (ir->count > LONGEST || op >= last || !flow_is_service(select, FLOW_SERVICE_SELECT) ||
        !flow_is_service(last, FLOW_SERVICE_DROP) || !is_mutual(l, ir, select))
        return NULL;
    uint32_t gifts = 0;
    for (op++; op < last; op++) {
        if (op->code != FLOW_OP_EACH) return NULL;
        const flow_op *next = ir->ops + flow_ir_block_end(ir, (uint32_t)(op - ir->ops));
        for (op++; op < next; op++) {
            gifts += is_gift(l, ir, op);
            if (!is_pure(l, ir, op) && !is_gift(l, ir, op) && op->code != FLOW_OP_KEEP &&
                op->code != FLOW_OP_IF && op->code != FLOW_OP_ELSE && op->code != FLOW_IR_END)
                return NULL;
        }
    }
    return gifts && gifts <= FLOW_MOST_GIFTS ? select : NULL;
}

/* ---- The two sides' cells ------------------------------------------------------------------- */

typedef struct both {
    flow_reg of[2];
} both;

typedef struct pair_loop {
    flow_lowering *l;
    const flow_ir *ir;
    flow_reg block, count, pair; /* the last is the first lane's number */
    flow_label top;
    uint32_t position; /* its first column */
    flow_reg places[2][FLOW_LIR_LANES], rows[2][FLOW_LIR_LANES];
    both entities, *cells;        /* the second is by cell, and 0 until it is gathered */
    flow_routine_frame frames[2]; /* when that side asks */
    bool *mirrored;               /* [place]: a number that differs between them only in its sign */
    uint32_t gift_count;
    struct gift {
        uint32_t effect, how;
    } gifts[FLOW_MOST_GIFTS];
} pair_loop;

/* The first lane's item, in an array of the block. */
static flow_address lane_in(const pair_loop *p, size_t offset, size_t size) {
    return lir_past(lir_item(p->l->f, p->block, p->pair, size), (ptrdiff_t)offset);
}

/* The first loop also notes where the sides' rows lie. */
static void begin_loop(pair_loop *p, bool first) {
    flow_lir *f = p->l->f;
    p->cells = flow_borrow(p->l->lifter->context.work, both, p->l->lifter->blob->cell_count);
    p->pair = lir_copy(f, FLOW_LIR_INT, lir_int(f, 0));
    lir_place(f, p->top = flow_lir_label(f));
    flow_reg spots = lir_get(f, p->block, flow_pair_block, spots);
    for (size_t side = 0; side < 2; side++) {
        flow_reg list = lir_load_word(
            f, lir_at(p->block, offsetof(flow_pair_block, places) + side * sizeof(void *)));
        flow_reg entities[FLOW_LIR_LANES];
        for (ptrdiff_t lane = 0; lane < FLOW_LIR_LANES; lane++) {
            flow_reg place = p->places[side][lane] =
                lir_load(f, FLOW_LIR_INT, 4, lir_past(lir_item(f, list, p->pair, 4), 4 * lane));
            flow_address spot = lir_item(f, spots, place, sizeof(flow_spot));
            flow_reg slot = lir_load_word(f, lir_past(spot, offsetof(flow_spot, row)));
            size_t slots = offsetof(flow_pair_block, slots) + side * FLOW_PAIR_LANES * WORD;
            if (first) lir_store(f, WORD, lir_past(lane_in(p, slots, WORD), WORD * lane), slot);
            p->rows[side][lane] = lir_copy(f, FLOW_LIR_INT, slot);
            entities[lane] = lir_load_word(f, lir_past(spot, offsetof(flow_spot, entity)));
        }
        p->entities.of[side] = flow_pack_lanes(f, FLOW_KIND_W, entities);
    }
}

static void end_loop(const pair_loop *p) {
    lir_update(p->l->f, ADD, p->pair, lir_int(p->l->f, FLOW_LIR_LANES));
    lir_branch(p->l->f, lir_test(p->pair, BELOW, p->count), p->top);
}

/* From the grid's copy. Most games are flat, and every point then has the first's height. */
static both gather_axis(pair_loop *p, size_t axis) {
    flow_lir *f = p->l->f;
    flow_reg base =
        lir_load_word(f, lir_at(p->block, offsetof(flow_pair_block, axes) + axis * sizeof(void *)));
    flow_reg first = lir_load(f, FLOW_LIR_NUMBER, WORD, lir_at(base, 0)), lanes[FLOW_LIR_LANES];
    both values = {{lir_copy(f, FLOW_LIR_NUMBERS, first)}};
    values.of[1] = lir_copy(f, FLOW_LIR_NUMBERS, values.of[0]);
    flow_label level = flow_lir_label(f);
    flow_reg varies =
        lir_load(f, FLOW_LIR_INT, 1, lir_at(p->block, offsetof(flow_pair_block, varies) + axis));
    lir_branch(f, lir_not(lir_any(varies)), level);
    for (size_t side = 0; side < 2; side++) {
        for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
            lanes[lane] =
                lir_load(f, FLOW_LIR_NUMBER, WORD, lir_item(f, base, p->places[side][lane], WORD));
        lir_move(f, values.of[side], flow_pack_lanes(f, FLOW_KIND_N, lanes));
    }
    lir_place(f, level);
    return values;
}

static both gather(pair_loop *p, uint32_t cell, flow_machine_type kind) {
    uint32_t axis = flow_column_number(p->l, cell) - p->position;
    if (axis < 3) return gather_axis(p, axis);
    both values;
    for (size_t side = 0; side < 2; side++) {
        flow_reg lanes[FLOW_LIR_LANES];
        for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
            lanes[lane] = lir_load(p->l->f, flow_scalar_type(kind), flow_machine_size(kind),
                                   flow_cell_address(p->l, cell, p->rows[side][lane]));
        values.of[side] = flow_pack_lanes(p->l->f, kind, lanes);
    }
    return values;
}

static both swapped(both values) { return (both){{values.of[1], values.of[0]}}; }

static both read_cell(pair_loop *p, const flow_op *op) {
    both *values = &p->cells[cell_read(p->l, op)];
    if (!values->of[0]) *values = gather(p, cell_read(p->l, op), op->kind);
    return flow_is_fetch(op) && p->ir->ops[op->in[0]].code == FLOW_OP_EACH ? swapped(*values)
                                                                           : *values;
}

/* ---- The body ------------------------------------------------------------------------------- */

static both value_of(pair_loop *p, flow_ref ref) {
    flow_reg first = ref ? flow_value_of(p->l, &p->frames[0], ref) : 0;
    return (both){{first, !ref || flow_is_constant(ref) ? first : p->frames[1].values[ref]}};
}

static bool is_shared(both values) { return values.of[0] == values.of[1]; }

static bool is_mirrored(const pair_loop *p, flow_ref ref) {
    return !flow_is_constant(ref) && p->mirrored[ref];
}

/* Of a difference between the sides, the square is shared, and a quotient by what is shared changes
 * only its sign. That spares the slowest instructions of a distance and a direction. */
static both operate(pair_loop *p, uint32_t place) {
    flow_lir *f = p->l->f;
    const flow_op *op = &p->ir->ops[place];
    both a = value_of(p, op->in[0]), b = value_of(p, op->in[1]), c = value_of(p, op->in[2]);
    flow_reg first = flow_lower_operation(p->l, &p->frames[0], op);
    bool squares = op->code == FLOW_OP_MUL_N && op->in[0] == op->in[1] && is_mirrored(p, op->in[0]);
    bool adds_square = op->code == FLOW_OP_ADD_MUL_N && is_shared(a) && op->in[1] == op->in[2] &&
                       is_mirrored(p, op->in[1]);
    if (squares || adds_square || (is_shared(a) && is_shared(b) && is_shared(c)))
        return (both){{first, first}};
    p->mirrored[place] = op->code == FLOW_OP_SUB_N && a.of[0] == b.of[1] && a.of[1] == b.of[0];
    if ((op->code != FLOW_OP_DIV_N && op->code != FLOW_OP_SHARE_N) || !is_mirrored(p, op->in[0]) ||
        !is_shared(b))
        return (both){{first, flow_lower_operation(p->l, &p->frames[1], op)}};
    flow_reg second = lir_do(f, XOR, first, lir_by(f, AND, lir_do(f, XOR, a.of[0], a.of[1]), SIGN));
    flow_reg zero = lir_number(f, FLOW_LIR_NUMBERS, 0);
    if (op->code == FLOW_OP_SHARE_N)
        second = lir_select(f, lir_test(zero, LESS, b.of[0]), second, zero);
    return (both){{first, second}};
}

static both compute(pair_loop *p, uint32_t place) {
    const flow_op *op = &p->ir->ops[place];
    if (op->code < FLOW_OPERATION_COUNT) return operate(p, place);
    if (op->code == FLOW_OP_SELF) return p->entities;
    if (op->code == FLOW_OP_EACH) return swapped(p->entities);
    if (op->code != FLOW_OP_CLOCK) return read_cell(p, op);
    flow_lir *f = p->l->f;
    flow_reg clock = lir_get(f, lir_get(f, p->l->context, flow_context, world), flow_world, clock);
    clock = lir_copy(f, FLOW_LIR_WORDS, clock);
    return (both){{clock, clock}};
}

/* Masks are 0 for all lanes. */
static both narrowed(flow_lir *f, both active, both condition, bool wanted) {
    for (size_t side = 0; side < 2; side++) {
        flow_reg mask = condition.of[side];
        if (!wanted) mask = lir_by(f, XOR, mask, UINT64_MAX);
        active.of[side] = active.of[side] ? lir_do(f, AND, active.of[side], mask) : mask;
    }
    return active;
}

static void give(pair_loop *p, const flow_op *op, both active) {
    for (size_t side = 0; side < 2; side++) {
        size_t gift = offsetof(flow_pair_block, gifts) +
                      (2 * (size_t)p->gift_count + side) * sizeof(flow_gift);
        if (active.of[side])
            lir_store(p->l->f, WORD, lane_in(p, gift + offsetof(flow_gift, given), WORD),
                      active.of[side]);
        for (size_t word = 0; word + 2 < op->count; word++) {
            flow_ref ref = op->words[2 + word];
            size_t size =
                flow_ref_kind(&p->l->lifter->context, p->ir, ref) == FLOW_KIND_I ? 4 : WORD;
            size_t words = gift + offsetof(flow_gift, words) + word * FLOW_PAIR_LANES * WORD;
            lir_store(p->l->f, size, lane_in(p, words, size), value_of(p, ref).of[side]);
        }
    }
    uint32_t how = p->gift_count | (active.of[0] ? FLOW_GIFT_IS_MASKED : 0) |
                   (p->ir->ops[op->words[0]].code == FLOW_OP_EACH ? FLOW_GIFT_TO_MEMBER : 0);
    p->gifts[p->gift_count++] = (struct gift){op->index, how};
}

static void keep(flow_lir *f, both *kept, both active) {
    for (size_t side = 0; side < 2; side++)
        kept->of[side] = active.of[side] ? lir_do(f, OR, kept->of[side], active.of[side]) : 0;
}

/* Marks the values up to `place` that are used after it, and returns how many vectors they are. */
static uint32_t mark_carried(pair_loop *p, uint32_t place, bool *carried) {
    uint32_t count = 0;
    for (const flow_op *op = p->ir->ops + place + 1; op < p->ir->ops + p->ir->count; op++) {
        /* The opposite of a comparison may be worked out from that one's operands. */
        if (op->code == FLOW_OP_NOT_B && op->in[0] <= place) return UINT32_MAX;
        bool needs_only_a_side = flow_is_fetch(op) || flow_is_service(op, FLOW_SERVICE_AFFECT);
        for (uint32_t i = needs_only_a_side; i < flow_operand_count(op); i++) {
            flow_ref ref = flow_operand(op, i);
            if (!ref || flow_is_constant(ref) || ref > place || carried[ref]) continue;
            carried[ref] = true;
            count += 2U - is_shared(value_of(p, ref));
        }
    }
    return count;
}

/* From a position to a square root, and from there on, are two long chains of instructions. In two
 * loops, the processor can work on more turns of each at once. Returns whether it has split. */
static bool split_loop(pair_loop *p, uint32_t place) {
    flow_lir *f = p->l->f;
    bool *carried = flow_borrow(p->l->lifter->context.work, bool, p->ir->count);
    if (mark_carried(p, place, carried) > FLOW_MOST_CARRIED) return false;
    for (int loads = 0; loads < 2; loads++) {
        size_t offset = offsetof(flow_pair_block, carried);
        for (flow_ref ref = 1; ref <= place; ref++) {
            both values = value_of(p, ref);
            size_t size = carried[ref] ? flow_machine_size(p->ir->ops[ref].kind) : 0;
            for (size_t side = 0; carried[ref] && side < 2U - is_shared(values); side++) {
                flow_address at = lane_in(p, offset, size);
                offset += sizeof(flow_value) * FLOW_PAIR_LANES;
                if (loads)
                    p->frames[1].values[ref] = p->frames[side].values[ref] =
                        lir_load(f, flow_lir_type_of(f, values.of[side]), size, at);
                else
                    lir_store(f, size, at, values.of[side]);
            }
        }
        if (loads) break;
        end_loop(p);
        begin_loop(p, false);
    }
    return true;
}

static void lower_body(pair_loop *p) {
    flow_lir *f = p->l->f;
    struct scope {
        both active, condition;
    } *top = flow_borrow(p->l->lifter->context.work, struct scope, p->ir->count);
    const flow_reg none = flow_lir_constant(f, FLOW_LIR_MASK, 0);
    both kept = {{0}};
    const struct scope *outermost = top;
    bool filters = false, split = false;
    for (uint32_t place = 1; place < p->ir->count; place++) {
        const flow_op *op = &p->ir->ops[place];
        if (op->code == FLOW_OP_EACH) {
            filters = op->flags & FLOW_FILTERS;
            kept = (both){{none, none}};
        }
        if (op->code == FLOW_OP_IF) {
            top[1].condition = value_of(p, op->in[0]);
            top[1].active = narrowed(f, top->active, top[1].condition, true);
            top++;
        } else if (op->code == FLOW_OP_ELSE) {
            top->active = narrowed(f, top[-1].active, top->condition, false);
        } else if (op->code == FLOW_IR_END) {
            top--;
        } else if (op->code == FLOW_OP_KEEP) {
            if (kept.of[0]) keep(f, &kept, top->active);
        } else if (op->code == FLOW_OP_NEXT) {
            if (filters) top->active = kept;
        } else if (flow_is_service(op, FLOW_SERVICE_AFFECT)) {
            give(p, op, top->active);
        } else if (op->code != FLOW_OP_SERVICE && op->code != FLOW_IR_ARGUMENT) {
            both values = compute(p, place);
            for (size_t side = 0; side < 2; side++) p->frames[side].values[place] = values.of[side];
            if (op->code == FLOW_OP_SQRT_N && !split && top == outermost && !top->active.of[0] &&
                (!filters || kept.of[0] == none))
                split = split_loop(p, place);
        }
    }
}

/* Rows that are neighbours in the grid lie far apart in the accumulator. */
static void prefetch_entries(const pair_loop *p, uint32_t effect) {
    flow_lir *f = p->l->f;
    flow_reg entries = lir_get(f, p->block, flow_pair_block, entries);
    size_t words = flow_entry_words(&p->l->scene->effects.items[p->l->attachment->effects[effect]]);
    for (size_t lane = 0; lane < FLOW_LIR_LANES; lane++)
        lir_prefetch(f, lir_item(f, entries, p->rows[1][lane], words * WORD));
}

static uint32_t first_effect(const flow_op *op) {
    while (!flow_is_service(op, FLOW_SERVICE_AFFECT)) op++;
    return op->index;
}

static void tell_question(flow_lowering *l, const flow_op *select, flow_reg block) {
    flow_lir *f = l->f;
    _Static_assert(offsetof(flow_pair_block, question) == 0, "a block starts with its question");
    lir_set(f, block, flow_pair_question, query, lir_int(f, select->index));
    lir_set(f, block, flow_pair_question, effect, lir_int(f, first_effect(select)));
    lir_set(f, block, flow_pair_question, with_self,
            lir_int(f, flow_is_constant(select->words[FLOW_ASK_EXCEPT])));
    flow_value radius = flow_constant_value(&l->lifter->context, select->words[FLOW_ASK_RADIUS]);
    lir_store(f, WORD, lir_member(block, flow_pair_question, radius),
              lir_number(f, FLOW_LIR_NUMBER, radius.number));
}

bool flow_lower_pair_loop(flow_lowering *l, uint32_t *query) {
    flow_lir *f = l->f;
    flow_work *work = l->lifter->context.work;
    const flow_ir *ir = flow_lifted(l, l->lifter->blob->ticks[FLOW_PHASE_EFFECT].routine);
    const flow_op *select = find_select(l, ir);
    if (!select) return false;
    *query = select->index;
    flow_lowering_reset(l);
    flow_lir_begin(f, 4, 3);
    l->context = lir_argument(f, FLOW_LIR_WORD, 0);
    pair_loop p = {l, ir, lir_argument(f, FLOW_LIR_WORD, 1),
                   .position =
                       flow_column_of(l->attachment->table,
                                      l->attachment->searches[select->index].subject.position),

                   .mirrored = flow_borrow(work, bool, ir->count)};
    flow_reg args = lir_argument(f, FLOW_LIR_WORD, 2);
    flow_reg vectors = flow_lir_define(f, FLOW_LIR_INT, (flow_lir_op){.code = FLOW_LIR_VECTORS});
    p.count = lir_get(f, p.block, flow_pair_block, count);
    flow_label done = flow_lir_label(f);
    tell_question(l, select, p.block);
    lir_branch(f, lir_not(lir_any(vectors)), done);
    lir_branch(f, lir_not(lir_any(p.count)), done);

    flow_routine_frame scalars = flow_open_frame(l, ir, lir_at(args, 0));
    l->vector = true;
    p.frames[0] = p.frames[1] = flow_spread_frame(l, &scalars);
    p.frames[1].values = memcpy(flow_borrow(work, flow_reg, ir->count), p.frames[0].values,
                                ir->count * sizeof(flow_reg));
    begin_loop(&p, true);
    prefetch_entries(&p, first_effect(select));
    lower_body(&p);
    end_loop(&p);
    for (const struct gift *gift = p.gifts; gift < p.gifts + p.gift_count; gift++)
        lir_call(f, lir_import(f, flow_give_to_pairs), l->context, p.block,
                 lir_int(f, gift->effect), lir_int(f, gift->how));
    lir_place(f, done);
    lir_return(f, vectors);
    return true;
}
