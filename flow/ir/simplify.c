/* One pass forward that folds constants, shares equal values, and answers a load with the value
 * last stored. Every rewrite keeps the bits: x + 0 stays, since -0 + 0 is not -0. */
#include "ir/simplify.h"

#include "base/hash.h"
#include "ir/validate.h"

#include <string.h>

/* Where a value was defined. It can be used while that block is still open. */
typedef struct place {
    uint32_t depth, block, version;
} place;

typedef struct pass {
    flow_ir_context *c;
    flow_ir out;
    flow_ref *table; /* of shared values, by hash */
    uint32_t mask;
    place *places;
    place *refuted; /* [condition]: where it is known to be false, if `version` is 1 */
    struct {
        uint32_t block;
        bool decided; /* an IF on a constant, which is left out */
    } open[FLOW_IR_MAX_NESTING];
    uint32_t depth;
    uint32_t all_floor, visible_floor; /* older notes are void: all, or those a host can write */
    uint32_t destroys;                 /* steps so far that may have destroyed an entity */
    uint32_t renames;                  /* or have changed who has a name */
} pass;

static flow_value fold(flow_code code, const flow_value *v) {
#define FOLD(code, function, D, A, B, C, cost)                                                     \
    case FLOW_OP_##code:                                                                           \
        return flow_word_##D(FLOW_APPLY(function, B, C, flow_read_##A(v[0]), flow_read_##B(v[1]),  \
                                        flow_read_##C(v[2])));
    switch (code) {
        FLOW_OPERATIONS(FOLD)
    default: return v[0];
    }
}

/* The C library's results are left to the machine that runs the blob. */
static bool can_fold(const flow_op *op) {
    if (op->code == FLOW_OP_POW_N || (op->code >= FLOW_OP_SIN_N && op->code <= FLOW_OP_LN_N))
        return false;
    for (size_t i = 0; i < 3; i++)
        if (op->in[i] && !flow_is_constant(op->in[i])) return false;
    return true;
}

static bool is_bits(const pass *p, flow_ref ref, flow_value value) {
    return flow_is_constant(ref) && flow_constant_value(p->c, ref).bits == value.bits;
}

static flow_ref simpler_select(const pass *p, const flow_op *op) {
    if (flow_is_constant(op->in[0]))
        return op->in[is_bits(p, op->in[0], flow_word_B(true)) ? 1 : 2];
    return op->in[1] == op->in[2] ? op->in[1] : 0;
}

static flow_ref simpler_logic(const pass *p, const flow_op *op) {
    flow_value neutral = flow_word_B(op->code == FLOW_OP_AND_B);
    for (size_t i = 0; i < 2; i++)
        if (flow_is_constant(op->in[i])) return op->in[is_bits(p, op->in[i], neutral) ? 1 - i : i];
    return op->in[0] == op->in[1] ? op->in[0] : 0;
}

static flow_ref simpler_not(const pass *p, flow_op *op) {
    static const uint8_t opposites[][3] = {{FLOW_OP_EQ_N, FLOW_OP_NE_N, 0},
                                           {FLOW_OP_EQ_I, FLOW_OP_NE_I, 0},
                                           {FLOW_OP_EQ_W, FLOW_OP_NE_W, 0},
                                           {FLOW_OP_LT_I, FLOW_OP_LE_I, 1}};
    const flow_op *inner = &p->out.ops[op->in[0]];
    if (inner->code == FLOW_OP_NOT_B) return inner->in[0];
    for (size_t i = 0; i < 2 * FLOW_COUNT_OF(opposites); i++) {
        const uint8_t *pair = opposites[i / 2];
        if (inner->code != pair[i % 2]) continue;
        *op = (flow_op){.code = pair[1 - i % 2],
                        .in = {inner->in[pair[2]], inner->in[1 - pair[2]]},
                        .node = op->node};
        break;
    }
    return 0;
}

/* Dividing by a power of two is multiplying by its reciprocal, exactly. */
static void divide_faster(const pass *p, flow_op *op) {
    int exponent;
    double divisor = flow_is_constant(op->in[1]) ? flow_constant_value(p->c, op->in[1]).number : 0;
    if (!isnormal(divisor) || fabs(frexp(divisor, &exponent)) != 0.5 || !isnormal(1 / divisor))
        return;
    op->code = FLOW_OP_MUL_N;
    op->in[1] = flow_ir_number(p->c, 1 / divisor);
}

/* select(c, 2, 1) is an int, but is mostly wanted as a number. */
static void widen_choices(const pass *p, flow_op *op) {
    const flow_op *select = flow_defined_by(&p->out, op->in[0], FLOW_OP_SELECT_I);
    if (!select || !flow_is_constant(select->in[1]) || !flow_is_constant(select->in[2])) return;
    op->code = FLOW_OP_SELECT_N;
    op->in[0] = select->in[0];
    for (size_t i = 1; i < 3; i++)
        op->in[i] = flow_ir_number(p->c, flow_read_I(flow_constant_value(p->c, select->in[i])));
}

/* A value that the operation equals, or 0; it may also be rewritten as a cheaper one. */
static flow_ref simpler(const pass *p, flow_op *op) {
    flow_ref a = op->in[0], b = op->in[1];
    if (op->code == FLOW_OP_DIV_N) divide_faster(p, op);
    switch (op->code) {
    case FLOW_OP_MUL_N:
        return is_bits(p, op->in[1], flow_word_N(1)) ? a
               : is_bits(p, a, flow_word_N(1))       ? op->in[1]
                                                     : 0;
    case FLOW_OP_SUB_N:
    case FLOW_OP_SUB_I:
    case FLOW_OP_ADD_I: return is_bits(p, b, flow_word_W(0)) ? a : 0;
    case FLOW_OP_POW_N:
        if (is_bits(p, b, flow_word_N(2)))
            *op = (flow_op){.code = FLOW_OP_MUL_N, .in = {a, a}, .node = op->node};
        return 0;
    case FLOW_OP_DIFFER_N:
    case FLOW_OP_NE_B:
    case FLOW_OP_NE_I:
    case FLOW_OP_NE_W: return a == b ? flow_ir_bool(p->c, false) : 0;
    case FLOW_OP_AND_B:
    case FLOW_OP_OR_B: return simpler_logic(p, op);
    case FLOW_OP_NOT_B: return simpler_not(p, op);
    case FLOW_OP_WIDEN: widen_choices(p, op); return 0;
    case FLOW_OP_SELECT_B:
    case FLOW_OP_SELECT_I:
    case FLOW_OP_SELECT_N:
    case FLOW_OP_SELECT_W: return simpler_select(p, op);
    default: return 0;
    }
}

static bool is_open(const pass *p, uint32_t depth, uint32_t block) {
    return depth <= p->depth && p->open[depth].block == block;
}

static bool is_same(const flow_op *a, const flow_op *b) {
    if (a->code != b->code || a->index != b->index) return false;
    if (a->code != FLOW_OP_SERVICE) return !memcmp(a->in, b->in, sizeof a->in);
    return a->flags == b->flags &&
           (!a->count || !memcmp(a->words, b->words, a->count * sizeof *a->words));
}

static flow_ref share(pass *p, flow_op op, uint32_t version) {
    uint64_t hash = flow_mix(flow_mix((uint64_t)op.in[0] << 32 | op.in[1]) +
                             ((uint64_t)(op.in[2] + version) << 32 | op.index << 8 | op.code));
    for (uint32_t i = 0; i < op.count; i++) hash = flow_mix(hash + op.words[i]);
    flow_ref *entry = &p->table[hash & p->mask];
    for (; *entry; entry = &p->table[++hash & p->mask]) {
        const place *at = &p->places[*entry];
        if (at->version != version || !is_same(&p->out.ops[*entry], &op)) continue;
        if (is_open(p, at->depth, at->block)) return *entry;
        break;
    }
    *entry = flow_ir_add(p->c, &p->out, op);
    p->places[*entry] = (place){p->depth, p->open[p->depth].block, version};
    return *entry;
}

static flow_ref operate(pass *p, flow_op op) {
    if (can_fold(&op)) {
        flow_value values[3] = {{0}};
        for (size_t i = 0; i < 3 && op.in[i]; i++) values[i] = flow_constant_value(p->c, op.in[i]);
        return flow_constant_new(p->c, flow_operations[op.code].result, fold(op.code, values));
    }
    flow_ref same = simpler(p, &op);
    if (!same) same = share(p, op, 0);
    const place *at = &p->refuted[flow_is_constant(same) ? 0 : same];
    return at->version && is_open(p, at->depth, at->block) ? flow_ir_bool(p->c, false) : same;
}

static flow_ref known(const pass *p, uint32_t slot) {
    const flow_slot_note *note = &p->c->notes[slot];
    bool visible = flow_is_visible(p->c, slot);
    return note->stamp > (visible ? p->visible_floor : p->all_floor) &&
                   is_open(p, note->depth, note->block)
               ? note->value
               : 0;
}

static flow_ref learn(pass *p, uint32_t slot, flow_ref value) {
    p->c->notes[slot] = (flow_slot_note){++p->c->stamp, p->depth, p->open[p->depth].block, value};
    return value;
}

static flow_ref load(pass *p, flow_op op) {
    flow_ref value = known(p, op.index);
    return value ? value : learn(p, op.index, flow_ir_add(p->c, &p->out, op));
}

/* The entity may be this one, so a store to the instance's own field voids a fetch too. */
static flow_ref fetch(pass *p, flow_op op) {
    uint32_t slot = flow_own_slot(p->c, op.index), version = p->visible_floor;
    bool own = slot != FLOW_NONE;
    if (own && flow_defined_by(&p->out, op.in[0], FLOW_OP_SELF))
        return load(p, (flow_op){.code = flow_code_for(FLOW_OP_LOAD_B, op.kind),
                                 .kind = op.kind,
                                 .index = slot,
                                 .node = op.node});
    if (own && p->c->notes[slot].stamp > version) version = p->c->notes[slot].stamp;
    return share(p, op, version);
}

/* Whether the same operands give the same results, until its version changes, and a second call
 * cannot fail. */
static bool only_looks_up(const flow_op *op) {
    return op->code == FLOW_OP_SERVICE &&
           (op->flags == FLOW_SERVICE_ITEM || op->flags == FLOW_SERVICE_LITERAL ||
            op->flags == FLOW_SERVICE_CELL || op->flags == FLOW_SERVICE_ROW ||
            op->flags == FLOW_SERVICE_FIND);
}

static uint32_t version_of(const pass *p, const flow_op *op) {
    if (op->flags == FLOW_SERVICE_FIND) return p->renames;
    return op->flags == FLOW_SERVICE_ITEM ? p->visible_floor : 0;
}

/* Takes the service at `at` with its results, and returns the place of the last. */
static uint32_t look_up(pass *p, const flow_ir *ir, uint32_t at, flow_op op, flow_ref *map) {
    flow_ref next = p->out.count;
    flow_ref found = share(p, op, version_of(p, &op));
    map[at] = found;
    for (flow_ref result = found + 1; at + 1 < ir->count && ir->ops[at + 1].code == FLOW_IR_RESULT;
         result++) {
        map[++at] = result;
        if (found == next) flow_ir_add(p->c, &p->out, ir->ops[at]);
    }
    return at;
}

static void void_notes(pass *p, const flow_op *op) {
    if (flow_is_store(op)) learn(p, op->index, 0);
    p->destroys += flow_may_destroy(op);
    p->renames += flow_may_rename(op);
    if (flow_clobbers(op)) p->visible_floor = ++p->c->stamp;
    if (op->code == FLOW_OP_GOSUB) p->all_floor = p->c->stamp;
}

static void open_block(pass *p, bool decided) {
    p->depth++;
    p->open[p->depth].block = ++p->c->stamp;
    p->open[p->depth].decided = decided;
}

/* Takes the control step at `at`, and returns the last place that it has dealt with. */
static uint32_t control(pass *p, const flow_ir *ir, uint32_t at, flow_op op, flow_ref *map) {
    if (op.code == FLOW_OP_IF && flow_is_constant(op.in[0])) {
        if (!is_bits(p, op.in[0], flow_word_B(true))) at = flow_ir_block_end(ir, at);
        if (ir->ops[at].code != FLOW_IR_END) open_block(p, true);
        return at;
    }
    bool closes = op.code == FLOW_OP_ELSE || op.code == FLOW_IR_END || op.code == FLOW_OP_NEXT;
    if (closes && p->open[p->depth--].decided)
        return op.code == FLOW_OP_ELSE ? flow_ir_block_end(ir, at) : at;
    /* What a loop's body changes is unknown from its first step on. */
    for (uint32_t i = at, end = flow_is_loop(&op) ? flow_ir_block_end(ir, at) : at; i <= end; i++)
        void_notes(p, &ir->ops[i]);
    map[at] = flow_ir_add(p->c, &p->out, op);
    /* What goes on past a test that fails the impulse has passed it. */
    if (op.code == FLOW_OP_IF && flow_is_service(&ir->ops[at + 1], FLOW_SERVICE_FAIL))
        p->refuted[op.in[0]] = (place){p->depth, p->open[p->depth].block, 1};
    if (op.code == FLOW_OP_IF || op.code == FLOW_OP_ELSE || flow_is_loop(&op)) open_block(p, false);
    return at;
}

flow_ir flow_simplify(flow_ir_context *c, const flow_ir *ir) {
    flow_notes_fit(c);
    pass p = {.c = c, .out = flow_ir_new(c, ir->count), .mask = 15};
    while (p.mask < 2 * ir->count) p.mask += p.mask + 1;
    p.table = flow_borrow(c->work, flow_ref, p.mask + 1);
    p.places = flow_borrow(c->work, place, ir->count);
    p.refuted = flow_borrow(c->work, place, ir->count);
    p.all_floor = p.visible_floor = p.open[0].block = ++c->stamp;
    flow_ref *map = flow_borrow(c->work, flow_ref, ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        flow_op op = flow_op_renamed(c, ir->ops[at], map);
        if (op.code < FLOW_OPERATION_COUNT) {
            map[at] = operate(&p, op);
        } else if (flow_is_pure(&op)) {
            map[at] = share(&p, op, 0);
        } else if (op.code == FLOW_OP_ALIVE) {
            map[at] = share(&p, op, p.destroys);
        } else if (flow_is_load(&op)) {
            map[at] = load(&p, op);
        } else if (flow_is_fetch(&op)) {
            map[at] = fetch(&p, op);
        } else if (only_looks_up(&op)) {
            at = look_up(&p, ir, at, op, map);
        } else if (!flow_is_store(&op)) {
            at = control(&p, ir, at, op, map);
        } else if (known(&p, op.index) != op.in[0]) {
            flow_ir_add(c, &p.out, op);
            learn(&p, op.index, op.in[0]);
        }
    }
    return flow_ir_checked(c, p.out);
}
