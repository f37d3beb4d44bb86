/* Every cell is found before any is written, and most requests expect before they write, so that
 * few which are rejected have anything to undo. */
#include "scene/lower/requests.h"

#include "base/attributes.h"
#include "scene/events/route.h"
#include "scene/lower/cells.h"
#include "scene/lower/dispatchers.h"
#include "scene/lower/habits.h"
#include "scene/lower/routine.h"
#include "scene/transactions/transactions.h"

enum { MOST_CELLS = FLOW_MAX_STEPS * FLOW_MAX_VALUE_WORDS, WORD = sizeof(flow_value) };

#define NOT_SELF 0x80000000U

typedef struct change {
    flow_address cell;
    flow_reg old;
    size_t size;
    flow_label undo; /* this change and all before it */
} change;

typedef struct admission {
    flow_lowering *l;
    const flow_transaction_plan *plan;
    uint32_t places[FLOW_MAX_STEPS];       /* of each step's entity among the words */
    uint32_t twins[FLOW_MAX_STEPS];        /* the first step that always has the same entity */
    uint32_t own;                          /* a bit for each step that is always on the requester */
    flow_located entities[FLOW_MAX_STEPS]; /* of the first of twins */
    flow_address cells[FLOW_MAX_STEPS][FLOW_MAX_VALUE_WORDS];
    change changes[MOST_CELLS];
    uint32_t change_count;
    flow_label rejected; /* undoes every change so far */
} admission;

static void find_places(const flow_transaction_plan *plan, uint32_t *places) {
    places[0] = 0;
    for (uint32_t i = 1; i < plan->step_count; i++)
        places[i] = places[i - 1] + 1 + flow_type_words(plan->steps[i - 1].type);
}

static const flow_transaction_plan *plan_of(const flow_lowering *l, uint32_t request) {
    return l->attachment->table->requests[l->attachment->first_request + request].plan;
}

/* Two steps are twins if every place that makes the request gives them one value. */
const uint32_t *flow_compare_steps(flow_lowering *l) {
    _Static_assert(FLOW_MAX_STEPS <= 32, "a bit for each earlier step, and NOT_SELF");
    const flow_blob *blob = l->lifter->blob;
    uint32_t *differing = flow_borrow(l->lifter->context.work, uint32_t,
                                      (size_t)blob->requests.count * FLOW_MAX_STEPS);
    for (uint32_t routine = 0; blob->requests.count && routine < blob->routines.count; routine++) {
        const flow_ir *ir = flow_lifted(l, routine);
        for (const flow_op *op = ir->ops + 1; op < ir->ops + ir->count; op++) {
            if (!flow_is_service(op, FLOW_SERVICE_REQUEST)) continue;
            uint32_t places[FLOW_MAX_STEPS];
            find_places(plan_of(l, op->index), places);
            for (uint32_t i = 0; i < plan_of(l, op->index)->step_count; i++) {
                uint32_t *bits = &differing[op->index * FLOW_MAX_STEPS + i];
                if (!flow_defined_by(ir, op->words[places[i]], FLOW_OP_SELF)) *bits |= NOT_SELF;
                for (uint32_t k = 0; k < i; k++)
                    *bits |= (uint32_t)(op->words[places[i]] != op->words[places[k]]) << k;
            }
        }
    }
    return differing;
}

/* The first step on that property of the entity of step `i`, among the first `count`. */
static uint32_t step_on(const admission *a, uint32_t i, flow_property property, uint32_t count) {
    uint32_t k = 0;
    while (k < count && (a->twins[k] != a->twins[i] || a->plan->steps[k].property != property)) k++;
    return k;
}

/* Where step i's entity has a word of the property. Branches to `lacking` if it has none. */
static flow_address cell_of(admission *a, uint32_t i, flow_located *at, flow_property property,
                            uint32_t word, flow_label lacking) {
    flow_lir *f = a->l->f;
    const flow_table *table = a->l->attachment->table;
    uint32_t column = a->own >> i & 1 ? flow_column_of(table, property) : 0;
    for (uint32_t cell = 0; column && cell < a->l->lifter->blob->cell_count; cell++)
        if (a->l->attachment->cells[cell] == column + word)
            return flow_cell_address(a->l, cell, at->row);
    return flow_shared_address(f, flow_shared_entry(a->l, at, property), word, at->row, lacking);
}

/* The same address, held in one register. */
static flow_address in_one(flow_lir *f, flow_address at) {
    return at.index ? lir_at(lir_address(f, at), 0) : at;
}

static void find_cells(admission *a, flow_reg record) {
    flow_lir *f = a->l->f;
    for (uint32_t i = 0; i < a->plan->step_count; i++) {
        const flow_transaction_step *step = &a->plan->steps[i];
        flow_located *at = &a->entities[a->twins[i]];
        if (a->twins[i] == i && a->own >> i & 1)
            *at = (flow_located){.prefab = lir_int(f, a->l->attachment->table->prefab), a->l->row};
        else if (a->twins[i] == i)
            *at = flow_lower_locate(
                a->l, lir_load_word(f, lir_at(record, (2 + a->places[i]) * WORD)), step->property);
        uint32_t same = step_on(a, i, step->property, i);
        for (uint32_t word = 0; word < flow_type_words(step->type); word++)
            a->cells[i][word] =
                same < i ? a->cells[same][word]
                         : in_one(f, cell_of(a, i, at, step->property, word, a->rejected));
    }
}

static void take_step(admission *a, flow_step_kind kind, flow_machine_type type, flow_address cell,
                      flow_address operand) {
    flow_lir *f = a->l->f;
    size_t size = flow_machine_size(type);
    flow_reg old = lir_load(f, flow_scalar_type(type), size, cell),
             value = flow_load_word(f, type, operand);
    if (kind == FLOW_STEP_EXPECT) {
        lir_branch(f, lir_test(old, UNEQUAL, value), a->rejected);
        return;
    }
    flow_reg result = kind == FLOW_STEP_ADD ? lir_do(f, ADD, old, value) : value;
    if (kind == FLOW_STEP_ADD && type == FLOW_KIND_I) {
        /* A sum has overflowed if its sign is that of neither term. */
        flow_reg first = lir_do(f, XOR, old, result),
                 both = lir_do(f, AND, first, lir_do(f, XOR, value, result));
        lir_branch(f, lir_test(both, LESS, lir_int(f, 0)), a->rejected);
    }
    lir_store(f, size, cell, result);
    a->changes[a->change_count++] = (change){cell, old, size, a->rejected = flow_lir_label(f)};
}

static bool holds_ints(const admission *a, flow_property property) {
    return a->l->scene->properties.items[property].info.type == FLOW_INT;
}

static flow_reg measure(admission *a, uint32_t i, flow_property property, bool as_int,
                        flow_label lacking) {
    flow_lir *f = a->l->f;
    uint32_t same = step_on(a, i, property, a->plan->step_count);
    flow_located at = a->entities[i]; /* what is found here may be jumped over */
    flow_address cell =
        same < a->plan->step_count ? a->cells[same][0] : cell_of(a, i, &at, property, 0, lacking);
    if (!holds_ints(a, property)) return lir_load(f, FLOW_LIR_NUMBER, sizeof(double), cell);
    flow_reg value = lir_load(f, FLOW_LIR_INT, sizeof(int32_t), cell);
    return as_int ? value : lir_convert(f, FLOW_LIR_NUMBER, value);
}

static void check(admission *a, const flow_transaction_check *rule, uint32_t i) {
    static const uint8_t conditions[] = {
        [FLOW_EQUAL] = FLOW_LIR_EQUAL,  [FLOW_NOT_EQUAL] = FLOW_LIR_UNEQUAL,
        [FLOW_LESS] = FLOW_LIR_LESS,    [FLOW_AT_MOST] = FLOW_LIR_AT_MOST,
        [FLOW_GREATER] = FLOW_LIR_LESS, [FLOW_AT_LEAST] = FLOW_LIR_AT_MOST};
    flow_lir *f = a->l->f;
    flow_label passed = flow_lir_label(f);
    bool as_ints = holds_ints(a, rule->property) && rule->limit_property &&
                   holds_ints(a, rule->limit_property);
    flow_reg value = measure(a, i, rule->property, as_ints, passed);
    flow_reg limit = rule->limit_property ? measure(a, i, rule->limit_property, as_ints, passed)
                                          : lir_number(f, FLOW_LIR_NUMBER, rule->limit);
    bool swaps = rule->comparison >= FLOW_GREATER;
    lir_branch(f,
               lir_not((flow_lir_test){swaps ? limit : value, conditions[rule->comparison],
                                       swaps ? value : limit}),
               a->rejected);
    lir_place(f, passed);
}

/* Runs a short answer here and returns, if answers are prompt: see transactions/commit.c. */
static void answer_promptly(flow_lowering *l, uint32_t outcome, flow_reg record,
                            uint32_t operands) {
    enum { LONGEST = 40 }; /* instructions */
    flow_lir *f = l->f;
    const flow_resume *resume = &l->attachment->table->resumes[outcome - FLOW_CODE_RESUME];
    const flow_ir *ir = flow_lifted(l, resume->routine);
    bool suits = ir->count <= LONGEST;
    for (const flow_op *op = ir->ops + 1; suits && op < ir->ops + ir->count; op++)
        suits = op->code < FLOW_OP_REPEAT || op->code > FLOW_OP_GOSUB ||
                (op->code == FLOW_OP_SERVICE && flow_is_left_out(l, op));
    if (!suits) return;
    flow_label waits = flow_lir_label(f);
    flow_address prompt = lir_at(lir_import(f, &l->scene->transactions->prompt), 0);
    lir_branch(f, lir_not(lir_any(lir_load(f, FLOW_LIR_INT, 1, prompt))), waits);
    flow_pass_gate(l, &resume->gate, waits);
    l->at_hand.located_count = 0;
    l->self = lir_load_word(f, lir_at(record, WORD));
    flow_routine_frame frame =
        flow_open_frame(l, ir, lir_at(record, (size_t)(2 + operands) * WORD));
    flow_lower_body(l, &frame);
    lir_return(f, 0);
    lir_place(f, waits);
}

static void answer(flow_lowering *l, uint32_t request, uint32_t outcome, flow_reg record) {
    flow_lir *f = l->f;
    const flow_request_site *site =
        &l->attachment->table->requests[l->attachment->first_request + request];
    uint32_t operands = site->plan->operand_words, words = site->words - operands;
    if (outcome) {
        answer_promptly(l, outcome, record, operands);
        flow_reg count = lir_get(f, l->world, flow_scene, queue.count);
        flow_address to = lir_item(f, lir_get(f, l->world, flow_scene, queue.items), count, WORD);
        lir_set(f, l->world, flow_scene, queue.count, lir_by(f, ADD, count, 2 + words));
        lir_store(f, WORD, to, lir_word(f, flow_head(outcome, words).bits));
        for (size_t i = 1; i < 2 + (size_t)words; i++)
            lir_store(f, WORD, lir_past(to, (ptrdiff_t)(i * WORD)),
                      lir_load_word(f, lir_at(record, (i > 1 ? i + operands : i) * WORD)));
    }
    lir_return(f, 0);
}

void flow_lower_request(flow_lowering *l, uint32_t request, const uint32_t *differing) {
    flow_lir *f = l->f;
    flow_lowering_reset(l);
    flow_lir_begin(f, 4, 3);
    l->world = lir_argument(f, FLOW_LIR_WORD, 0);
    flow_reg record = lir_argument(f, FLOW_LIR_WORD, 1);
    l->row = lir_argument(f, FLOW_LIR_INT, 2);
    l->context = lir_held(f, l->attachment->context);
    flow_reach_record(l);
    flow_label untouched = flow_lir_label(f);
    const flow_transaction_plan *plan = plan_of(l, request);
    admission a = {l, plan, .rejected = untouched};
    find_places(plan, a.places);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        a.twins[i] = flow_lowest_bit(~(differing[request * FLOW_MAX_STEPS + i] & ~NOT_SELF));
        a.own |= (uint32_t) !(differing[request * FLOW_MAX_STEPS + i] & NOT_SELF) << i;
    }
    find_cells(&a, record);
    uint32_t written = 0; /* a bit for the first of each entity's steps */
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const flow_transaction_step *step = &plan->steps[i];
        for (uint32_t word = 0; word < flow_type_words(step->type); word++)
            take_step(&a, step->kind, flow_machine_type_of(step->type), a.cells[i][word],
                      lir_at(record, (3 + a.places[i] + word) * WORD));
        written |= (uint32_t)(step->kind != FLOW_STEP_EXPECT) << a.twins[i];
    }
    for (uint32_t k = 0; k < plan->check_count; k++)
        for (uint32_t left = written; left; left &= left - 1)
            check(&a, &plan->checks[k], flow_lowest_bit(left));
    answer(l, request, plan->accepted, record);
    for (const change *c = a.changes + a.change_count; c-- > a.changes;) {
        lir_place(f, c->undo);
        lir_store(f, c->size, c->cell, c->old);
    }
    lir_place(f, untouched);
    answer(l, request, plan->rejected, record);
}
