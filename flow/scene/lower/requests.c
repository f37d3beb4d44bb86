/* Steps write as they go and keep what they overwrite. Most requests expect before they write, so
 * few that are rejected have anything to undo. */
#include "scene/lower/requests.h"

#include "base/attributes.h"
#include "scene/events/route.h"
#include "scene/lower/bursts.h"
#include "scene/lower/cells.h"
#include "scene/lower/dispatchers.h"
#include "scene/lower/habits.h"
#include "scene/lower/routine.h"
#include "scene/transactions/owners.h"

enum { MOST_CELLS = FLOW_MAX_STEPS * FLOW_MAX_VALUE_WORDS, WORD = sizeof(flow_value) };

#define NOT_SELF 0x80000000U

typedef struct change {
    flow_address cell;
    flow_address kept; /* its old value, or if `added` the int that was added to it */
    bool added;
    size_t size;
    flow_label undo; /* this change and all before it */
} change;

/* The loop over the keys. */
typedef struct commit {
    flow_lowering *l;
    flow_reg key, record, following; /* the last is the next key's record */
    flow_label next, done;
} commit;

typedef struct admission {
    flow_lowering *l;
    const flow_transaction_plan *plan;
    uint32_t places[FLOW_MAX_STEPS]; /* of each step's entity among the words */
    uint32_t twins[FLOW_MAX_STEPS];  /* the first step that always has the same entity */
    uint32_t own;                    /* a bit for each step that is always on the requester */
    uint32_t written;                /* and for the first of twins, if any of them writes */
    flow_reg owners[FLOW_MAX_STEPS],
        rows[FLOW_MAX_STEPS]; /* for the first of twins, unless `own` */
    flow_address cells[FLOW_MAX_STEPS][FLOW_MAX_VALUE_WORDS];
    change changes[MOST_CELLS];
    uint32_t change_count;
    flow_address expected, expected_in; /* the last step's value and cell, if it has those bits */
    flow_label rejected;                /* undoes every change so far */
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

/* ---- Finding cells -------------------------------------------------------------------------- */

/* The first step on that property of the entity of step `i`, or the count of steps. */
static uint32_t step_on(const admission *a, uint32_t i, flow_property property) {
    uint32_t k = 0;
    while (k < a->plan->step_count &&
           (a->twins[k] != a->twins[i] || a->plan->steps[k].property != property))
        k++;
    return k;
}

static bool is_checked(const admission *a, flow_property property) {
    bool checked = false;
    for (uint32_t k = 0; k < a->plan->check_count; k++)
        checked |= a->plan->checks[k].property == property ||
                   a->plan->checks[k].limit_property == property;
    return checked;
}

static flow_address owners_cells(flow_reg owner, size_t word, size_t member) {
    return lir_at(owner, offsetof(flow_owner, cells) + word * sizeof(flow_cells) + member);
}

/* Copies in where the entity's prefab has what this request uses of it. */
static void fill_spare_owner(const admission *a, uint32_t i, flow_located *at) {
    flow_lir *f = a->l->f;
    lir_move(f, a->owners[i], lir_import(f, flow_owner_of(a->plan, i, FLOW_SPARE_OWNER)));
    for (uint32_t k = 0; k < a->plan->word_count; k++) {
        flow_property_word used = a->plan->words[k];
        if (step_on(a, i, used.property) == a->plan->step_count &&
            !(a->written >> i & 1 && is_checked(a, used.property)))
            continue;
        flow_address from =
            lir_at(flow_shared_entry(a->l, at, used.property),
                   offsetof(flow_prefab_cells, words) + used.word * sizeof(flow_cells));
        for (size_t part = 0; part < sizeof(flow_cells); part += WORD)
            lir_store(f, WORD, owners_cells(a->owners[i], k, part),
                      lir_load_word(f, lir_past(from, (ptrdiff_t)part)));
    }
}

static flow_reg row_in_order(flow_lir *f, flow_reg owner, flow_reg entity) {
    return lir_do(f, SUB, entity, lir_get(f, owner, flow_owner, first_handle));
}

static flow_lir_test is_in_order(flow_lir *f, flow_reg owner, flow_reg row) {
    return lir_test(row, BELOW, lir_get(f, owner, flow_owner, in_order));
}

static flow_lir_test is_of(flow_lir *f, flow_reg owner, flow_reg prefab) {
    return lir_test(prefab, EQUAL, lir_get(f, owner, flow_owner, prefab));
}

/* Sets step i's owner and row. Past here the owner has that step's property. */
static void find_owner(admission *a, uint32_t i, flow_reg entity) {
    flow_lir *f = a->l->f;
    flow_property property = a->plan->steps[i].property;
    flow_label scattered = flow_lir_label(f), found = flow_lir_label(f);
    const flow_owner *first = flow_owner_of(a->plan, flow_first_step_on(a->plan, property), 0),
                     *second = flow_owner_of(a->plan, flow_first_step_on(a->plan, property), 1);
    flow_reg owner = a->owners[i] = lir_held(f, first);
    if (!flow_guessed_owner(a->l, property)) {
        flow_reg other = lir_held(f, second);
        lir_move(
            f, owner,
            lir_select(f, is_in_order(f, other, row_in_order(f, other, entity)), other, owner));
    }
    a->rows[i] = row_in_order(f, owner, entity);
    lir_branch(f, lir_not(is_in_order(f, owner, a->rows[i])), scattered);
    lir_cold(f, scattered);
    flow_located at = flow_lower_locate(a->l, entity, 0);
    flow_reg other = lir_held(f, second);
    lir_move(f, a->rows[i], at.row);
    lir_move(f, owner, lir_select(f, is_of(f, other, at.prefab), other, owner));
    lir_branch(f, is_of(f, owner, at.prefab), found);
    fill_spare_owner(a, i, &at);
    flow_address base =
        owners_cells(owner, flow_word_of(a->plan, property), offsetof(flow_cells, base));
    lir_branch(f, lir_not(lir_any(lir_load_word(f, base))), a->rejected);
    lir_leave_cold(f, found);
    lir_place(f, found);
}

static flow_address own_cell(flow_lowering *l, uint32_t column) {
    flow_lir *f = l->f;
    for (uint32_t cell = 0; cell < l->lifter->blob->cell_count; cell++)
        if (l->attachment->cells[cell] == column) return flow_cell_address(l, cell, l->row);
    flow_reg at = lir_held(f, &l->attachment->table->columns[column]);
    flow_reg stride = lir_load(f, FLOW_LIR_WORD, LIR_SIZE_OF(flow_column, stride),
                               lir_member(at, flow_column, stride));
    return lir_item(f, lir_get(f, at, flow_column, data), lir_times(f, l->row, stride), 1);
}

/* Whether step i is on the requester, whose prefab does not have the property. */
static bool surely_lacks(const admission *a, uint32_t i, flow_property property) {
    return a->own >> i & 1 && !flow_column_of(a->l->attachment->table, property);
}

/* Where step i's entity has a word of the property. Branches to `lacking` if it has none. */
static flow_address cell_of(const admission *a, uint32_t i, flow_property property, uint32_t word,
                            flow_label lacking) {
    flow_lir *f = a->l->f;
    if (a->own >> i & 1)
        return own_cell(a->l, flow_column_of(a->l->attachment->table, property) + word);
    flow_reg owner = a->owners[a->twins[i]];
    size_t place = flow_word_of(a->plan, property) + word;
    flow_reg cell = lir_load_word(f, owners_cells(owner, place, offsetof(flow_cells, stride)));
    if (!word && property != a->plan->steps[a->twins[i]].property)
        lir_branch(f, lir_not(lir_any(cell)), lacking);
    lir_update(f, MUL, cell, a->rows[a->twins[i]]);
    lir_update(f, ADD, cell,
               lir_load_word(f, owners_cells(owner, place, offsetof(flow_cells, base))));
    return lir_at(cell, 0);
}

static void find_cells(admission *a, uint32_t i, flow_reg record) {
    const flow_transaction_step *step = &a->plan->steps[i];
    if (a->twins[i] == i && !(a->own >> i & 1))
        find_owner(a, i, lir_load_word(a->l->f, lir_at(record, (2 + a->places[i]) * WORD)));
    uint32_t same = step_on(a, i, step->property);
    for (uint32_t word = 0; word < flow_type_words(step->type); word++)
        a->cells[i][word] =
            same < i ? a->cells[same][word] : cell_of(a, i, step->property, word, a->rejected);
}

/* ---- Steps and checks ----------------------------------------------------------------------- */

/* Old values are kept in memory, since a request seldom needs them and has few registers to spare.
 */
static void take_step(admission *a, flow_step_kind kind, flow_machine_type type, flow_address cell,
                      flow_address operand) {
    flow_lir *f = a->l->f;
    change made = {cell, a->expected, .size = flow_machine_size(type)};
    bool known = a->expected.base && a->expected_in.base == cell.base &&
                 a->expected_in.index == cell.index && a->expected_in.offset == cell.offset;
    flow_reg old = lir_load(f, flow_scalar_type(type), made.size, cell),
             value = flow_load_word(f, type, operand);
    a->expected.base = 0;
    if (kind == FLOW_STEP_EXPECT) {
        lir_branch(f, lir_test(old, UNEQUAL, value), a->rejected);
        if (type == FLOW_KIND_I || type == FLOW_KIND_W) a->expected = operand;
        a->expected_in = cell;
        return;
    }
    flow_reg result = kind == FLOW_STEP_ADD ? lir_do(f, ADD, old, value) : value;
    made.added = kind == FLOW_STEP_ADD && type == FLOW_KIND_I;
    if (made.added) {
        /* A sum has overflowed if its sign is that of neither term. */
        flow_reg first = lir_do(f, XOR, old, result),
                 both = lir_do(f, AND, first, lir_do(f, XOR, value, result));
        lir_branch(f, lir_test(both, LESS, lir_int(f, 0)), a->rejected);
        made.kept = operand;
    } else if (!known) {
        made.kept = lir_at(flow_lir_frame(f, WORD), 0);
        lir_store(f, made.size, made.kept, old);
    }
    lir_store(f, made.size, cell, result);
    made.undo = a->rejected = flow_lir_label(f);
    a->changes[a->change_count++] = made;
}

static void undo(flow_lir *f, const change *made) {
    flow_lir_type type = made->size == WORD ? FLOW_LIR_WORD : FLOW_LIR_INT;
    lir_place(f, made->undo);
    flow_reg old = lir_load(f, type, made->size, made->kept);
    if (made->added) old = lir_do(f, SUB, lir_load(f, type, made->size, made->cell), old);
    lir_store(f, made->size, made->cell, old);
}

static bool holds_ints(const admission *a, flow_property property) {
    return a->l->scene->properties.items[property].info.type == FLOW_INT;
}

static flow_reg measure(admission *a, uint32_t i, flow_property property, bool as_int,
                        flow_label lacking) {
    flow_lir *f = a->l->f;
    uint32_t same = step_on(a, i, property);
    flow_address cell =
        same < a->plan->step_count ? a->cells[same][0] : cell_of(a, i, property, 0, lacking);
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
    if (surely_lacks(a, i, rule->property) ||
        (rule->limit_property && surely_lacks(a, i, rule->limit_property)))
        return;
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

/* ---- Answers -------------------------------------------------------------------------------- */

static flow_lir_test is_set(flow_lir *f, const bool *flag) {
    return lir_any(lir_load(f, FLOW_LIR_INT, 1, lir_at(lir_import(f, flag), 0)));
}

/* Runs a short answer here and goes on to the next key, if answers are prompt: see
 * transactions/commit.c. */
static void answer_promptly(const commit *c, uint32_t outcome, uint32_t operands) {
    enum { LONGEST = 40 }; /* instructions */
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    const flow_resume *resume = &l->attachment->table->resumes[outcome - FLOW_CODE_RESUME];
    const flow_ir *ir = flow_lifted(l, resume->routine);
    bool suits = ir->count <= LONGEST;
    for (const flow_op *op = ir->ops + 1; suits && op < ir->ops + ir->count; op++)
        suits = op->code < FLOW_OP_REPEAT || op->code > FLOW_OP_GOSUB ||
                (op->code == FLOW_OP_SERVICE && flow_is_left_out(l, op));
    if (!suits) return;
    flow_label waits = flow_lir_label(f);
    lir_branch(f, lir_not(is_set(f, &l->scene->transactions->prompt)), waits);
    flow_pass_gate(l, &resume->gate, waits);
    l->at_hand.located_count = 0;
    l->self = lir_load_word(f, lir_at(c->record, WORD));
    flow_routine_frame frame =
        flow_open_frame(l, ir, lir_at(c->record, (size_t)(2 + operands) * WORD));
    flow_lower_body(l, &frame);
    lir_jump(f, c->next);
    lir_place(f, waits);
}

static void answer(const commit *c, uint32_t request, uint32_t outcome) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    const flow_request_site *site =
        &l->attachment->table->requests[l->attachment->first_request + request];
    uint32_t operands = site->plan->operand_words, words = site->words - operands;
    if (outcome) {
        answer_promptly(c, outcome, operands);
        flow_reg count = lir_get(f, l->world, flow_scene, queue.count);
        flow_address to = lir_item(f, lir_get(f, l->world, flow_scene, queue.items), count, WORD);
        lir_set(f, l->world, flow_scene, queue.count, lir_by(f, ADD, count, 2 + words));
        lir_store(f, WORD, to, lir_word(f, flow_head(outcome, words).bits));
        for (size_t i = 1; i < 2 + (size_t)words; i++)
            lir_store(f, WORD, lir_past(to, (ptrdiff_t)(i * WORD)),
                      lir_load_word(f, lir_at(c->record, (i > 1 ? i + operands : i) * WORD)));
        lir_branch(f, is_set(f, &l->scene->transactions->prompt), c->done);
    }
    lir_jump(f, c->next);
}

/* ---- The loop ------------------------------------------------------------------------------- */

static flow_address record_of_key(flow_lir *f, flow_reg key, flow_reg records, size_t ahead) {
    flow_reg place = lir_load(f, FLOW_LIR_WORD, 4, lir_at(key, ahead * sizeof(uint64_t)));
    return lir_item(f, records, place, WORD);
}

/* Asks for the first cell of another entity that a later request has, as if that were of this kind.
 */
static void prefetch_cell(const admission *a, flow_address later) {
    flow_lir *f = a->l->f;
    uint32_t i = flow_lowest_bit(~(uint64_t)a->own);
    if (i >= a->plan->step_count || a->places[i] >= FLOW_WORDS_AHEAD) return;
    flow_property property = a->plan->steps[i].property;
    size_t word = flow_word_of(a->plan, property);
    flow_reg owner = lir_held(f, flow_owner_of(a->plan, flow_first_step_on(a->plan, property), 0));
    flow_reg entity = lir_load_word(f, lir_past(later, (ptrdiff_t)(2 + a->places[i]) * WORD));
    flow_reg cell = row_in_order(f, owner, entity);
    lir_update(f, MUL, cell,
               lir_load_word(f, owners_cells(owner, word, offsetof(flow_cells, stride))));
    lir_update(f, ADD, cell,
               lir_load_word(f, owners_cells(owner, word, offsetof(flow_cells, base))));
    lir_prefetch(f, lir_at(cell, 0));
}

/* Moves on to the next key, and asks for what later ones need. This stands before the steps, so
 * that a wrong guess at their outcome does not delay it. */
static void look_ahead(const commit *c, const admission *a) {
    enum { LINE = 64 };
    flow_lir *f = c->l->f;
    flow_reg records = lir_get(f, c->l->world, flow_scene, requests.items);
    flow_reg key = lir_copy(f, FLOW_LIR_WORD, c->key);
    flow_address later = record_of_key(f, key, records, FLOW_KEYS_AHEAD);
    lir_prefetch(f, later);
    lir_prefetch(f, lir_past(later, LINE));
    prefetch_cell(a, record_of_key(f, key, records, FLOW_KEYS_AHEAD / 3));
    lir_move(f, c->following, lir_address(f, record_of_key(f, key, records, 1)));
    lir_move(f, c->key, lir_by(f, ADD, key, sizeof(uint64_t)));
}

static void reach_requester(commit *c) {
    flow_lowering *l = c->l;
    flow_label found = flow_lir_label(l->f);
    c->record = lir_copy(l->f, FLOW_LIR_WORD, c->following);
    l->self = lir_load_word(l->f, lir_at(c->record, WORD));
    l->row = flow_lir_variable(l->f, FLOW_LIR_INT);
    flow_find_own_row(l, found, c->done);
    lir_place(l->f, found);
    l->self = 0;
    l->at_hand = (flow_at_hand){0};
    flow_reach_record(l);
}

static void take_steps(admission *a, flow_reg record) {
    const flow_transaction_plan *plan = a->plan;
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const flow_transaction_step *step = &plan->steps[i];
        find_cells(a, i, record);
        for (uint32_t word = 0; word < flow_type_words(step->type); word++)
            take_step(a, step->kind, flow_machine_type_of(step->type), a->cells[i][word],
                      lir_at(record, (3 + a->places[i] + word) * WORD));
    }
    for (uint32_t k = 0; k < plan->check_count; k++)
        for (uint32_t left = a->written; left; left &= left - 1)
            check(a, &plan->checks[k], flow_lowest_bit(left));
}

static void lower_request(commit *c, uint32_t request, const uint32_t *differing) {
    flow_lowering *l = c->l;
    flow_lir *f = l->f;
    flow_label untouched = flow_lir_label(f);
    const flow_transaction_plan *plan = plan_of(l, request);
    admission a = {l, plan, .rejected = untouched};
    find_places(plan, a.places);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        a.twins[i] = flow_lowest_bit(~(differing[i] & ~NOT_SELF));
        a.own |= (uint32_t) !(differing[i] & NOT_SELF) << i;
        a.written |= (uint32_t)(plan->steps[i].kind != FLOW_STEP_EXPECT) << a.twins[i];
    }
    reach_requester(c);
    look_ahead(c, &a);
    bool possible = true;
    for (uint32_t i = 0; i < plan->step_count; i++)
        possible &= !surely_lacks(&a, i, plan->steps[i].property);
    if (possible) {
        take_steps(&a, c->record);
        answer(c, request, plan->accepted);
    }
    while (a.change_count) undo(f, &a.changes[--a.change_count]);
    lir_place(f, untouched);
    answer(c, request, plan->rejected);
}

void flow_lower_requests(flow_lowering *l, uint32_t first, const uint32_t *differing) {
    flow_lir *f = l->f;
    flow_lowering_reset(l);
    flow_lir_begin(f, 4, 3);
    l->world = lir_argument(f, FLOW_LIR_WORD, 0);
    commit c = {l, .key = lir_argument(f, FLOW_LIR_WORD, 1)};
    flow_reg end = lir_argument(f, FLOW_LIR_WORD, 2);
    c.next = flow_lir_label(f);
    c.done = flow_lir_label(f);
    l->context = lir_import(f, l->attachment->context);
    c.following = lir_address(
        f, record_of_key(f, c.key, lir_get(f, l->world, flow_scene, requests.items), 0));

    lir_place(f, c.next);
    lir_branch(f, lir_not(lir_test(c.key, BELOW, end)), c.done);
    flow_reg code = lir_load(f, FLOW_LIR_INT, 4, lir_member(c.following, flow_value, head.event));
    flow_label cases[FLOW_JOINT_REQUESTS];
    uint32_t last = l->lifter->blob->requests.count;
    if (last > first + FLOW_JOINT_REQUESTS) last = first + FLOW_JOINT_REQUESTS;
    for (uint32_t i = first; i < last; i++) {
        uint32_t its = FLOW_CODE_REQUEST + l->attachment->first_request + i;
        cases[i - first] = flow_lir_label(f);
        lir_branch(f, lir_test(code, EQUAL, lir_int(f, its)), cases[i - first]);
    }
    lir_jump(f, c.done);
    for (uint32_t i = first; i < last; i++) {
        lir_place(f, cases[i - first]);
        lir_branch(f, lir_not(is_set(f, &plan_of(l, i)->linked)), c.done);
        lower_request(&c, i, differing + (size_t)i * FLOW_MAX_STEPS);
    }
    lir_place(f, c.done);
    lir_return(f, c.key);
}
