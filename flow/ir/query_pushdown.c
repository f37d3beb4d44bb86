/* A loop's invariants have been hoisted before its SELECT, so a value defined before that is the
 * same for every member. A region is made a little too large and its test stays in the loop: the
 * result then cannot depend on how the test was rounded. */
#include "ir/query_pushdown.h"

#include <string.h>

/* A SET or an edit writes one property, though perhaps on this very entity. */
static void note_assignment(flow_ir_context *c, const flow_op *set, flow_writes *writes) {
    uint32_t own = flow_own_slot(c, flow_slot_for(set->index, 0));
    if (own == FLOW_NONE) writes->assigned |= (uint64_t)1 << set->index % 64;
    for (uint32_t i = 0; own != FLOW_NONE && i < FLOW_MAX_VALUE_WORDS; i++)
        c->notes[own + i].stamp = writes->stamp;
}

flow_writes flow_writes_of(flow_ir_context *c, const flow_ir *ir, uint32_t first, uint32_t end) {
    flow_writes writes = {.stamp = ++c->stamp};
    for (const flow_op *op = &ir->ops[first]; op < &ir->ops[end]; op++) {
        if (flow_is_store(op)) c->notes[op->index].stamp = writes.stamp;
        if (flow_assigns(op))
            note_assignment(c, op, &writes);
        else
            writes.visible |= flow_clobbers(op);
        writes.destroys |= flow_may_destroy(op);
        writes.renames |= flow_may_rename(op);
        writes.all |= op->code == FLOW_OP_GOSUB;
    }
    return writes;
}

bool flow_stays_same(const flow_ir_context *c, flow_writes writes, const flow_op *op) {
    if (op->code == FLOW_OP_ALIVE) return !writes.destroys;
    if (flow_is_service(op, FLOW_SERVICE_FIND)) return !writes.renames;
    uint32_t slot = flow_is_load(op) ? op->index : flow_own_slot(c, op->index);
    if (writes.all || (writes.visible && (slot == FLOW_NONE || flow_is_visible(c, slot))))
        return false;
    if (slot == FLOW_NONE) return !(writes.assigned >> flow_slot_owner(op->index) % 64 & 1);
    return c->notes[slot].stamp != writes.stamp;
}

uint32_t flow_next_each(const flow_ir *ir, uint32_t at) {
    return at < ir->count && ir->ops[at].code == FLOW_OP_EACH ? at : 0;
}

typedef struct search {
    flow_ir_context *c;
    const flow_ir *ir;
    flow_ir *out;
    flow_ref *map;
    uint32_t select, each;
    flow_writes writes;
    flow_blob_query *query;
    /* The SELECT's operands, in the routine being rebuilt. */
    flow_ref except, region[6], tests[FLOW_MAX_TESTS];
} search;

/* The value in the routine being rebuilt, or 0 if it differs among members. */
static flow_ref invariant(const search *s, flow_ref ref) {
    return flow_is_constant(ref) ? ref : ref < s->select ? s->map[ref] : 0;
}

/* The FETCH of the member's property that defines `ref`, or NULL. */
static const flow_op *of_member(const search *s, flow_ref ref) {
    const flow_op *op = flow_is_constant(ref) ? NULL : &s->ir->ops[ref];
    return op && flow_is_fetch(op) && op->in[0] == s->each && flow_stays_same(s->c, s->writes, op)
               ? op
               : NULL;
}

/* Matches one axis of the member's position less an invariant, or the reverse. */
static const flow_op *offset(const search *s, flow_ref ref, flow_ref *center) {
    const flow_op *difference = flow_defined_by(s->ir, ref, FLOW_OP_SUB_N);
    for (size_t i = 0; difference && i < 2; i++) {
        const flow_op *axis = of_member(s, difference->in[i]);
        *center = invariant(s, difference->in[1 - i]);
        if (axis && *center && flow_property_at(s->c, axis->index)->type == FLOW_VEC3) return axis;
    }
    return NULL;
}

/* Adds an operation to the routine being rebuilt. */
static flow_ref compute(const search *s, flow_code code, flow_ref a, flow_ref b) {
    flow_op op = {.code = (uint8_t)code, .in = {a, b}, .node = s->ir->ops[s->select].node};
    return flow_ir_add(s->c, s->out, op);
}

static flow_ref widened(const search *s, flow_ref radius) {
    flow_ref scaled = compute(s, FLOW_OP_MUL_N, radius, flow_ir_number(s->c, 1 + 0x1p-40));
    return compute(s, FLOW_OP_ADD_N, scaled, flow_ir_number(s->c, 1e-150));
}

/* Bounds one axis; either bound may be 0. A NaN bound leaves the axis as it was. */
static void bound(search *s, uint32_t slot, flow_ref low, flow_ref high) {
    flow_ir_context *c = s->c;
    flow_blob_query *query = s->query;
    if (query->shape == FLOW_EVERYWHERE) {
        query->shape = FLOW_BOX;
        query->flags |= FLOW_QUERY_FOUND;
        query->position = flow_slot_owner(slot);
        for (size_t i = 0; i < 6; i++)
            s->region[i] = flow_ir_number(c, i < 3 ? -INFINITY : INFINITY);
    }
    if (query->shape != FLOW_BOX || !(query->flags & FLOW_QUERY_FOUND) ||
        query->position != flow_slot_owner(slot))
        return;
    if (low)
        s->region[flow_slot_word(slot)] =
            compute(s, FLOW_OP_MAX_N, s->region[flow_slot_word(slot)], low);
    if (high)
        s->region[3 + flow_slot_word(slot)] =
            compute(s, FLOW_OP_MIN_N, s->region[3 + flow_slot_word(slot)], high);
}

static void bound_around(search *s, uint32_t slot, flow_ref center, flow_ref reach) {
    flow_ref high = compute(s, FLOW_OP_ADD_N, center, reach);
    bound(s, slot, compute(s, FLOW_OP_SUB_N, center, reach), high);
}

/* Collects the axes of a sum of squared offsets, which must all be of one property. */
/* NOLINTNEXTLINE(misc-no-recursion): two deep */
static bool squares(const search *s, flow_ref ref, int depth, flow_ref center[3],
                    uint32_t *property) {
    const flow_op *sum = flow_defined_by(s->ir, ref, FLOW_OP_ADD_N),
                  *square = flow_defined_by(s->ir, ref, FLOW_OP_MUL_N);
    if (sum)
        return depth < 2 && squares(s, sum->in[0], depth + 1, center, property) &&
               squares(s, sum->in[1], depth + 1, center, property);
    if (flow_is_constant(ref)) return flow_constant_value(s->c, ref).number >= 0;
    flow_ref from;
    const flow_op *axis =
        square && square->in[0] == square->in[1] ? offset(s, square->in[0], &from) : NULL;
    if (!axis || (*property != FLOW_NONE && *property != flow_slot_owner(axis->index)))
        return false;
    *property = flow_slot_owner(axis->index);
    center[flow_slot_word(axis->index)] = from;
    return true;
}

static void within_distance(search *s, flow_ref measure, flow_ref limit) {
    flow_blob_query *query = s->query;
    const flow_op *root = flow_defined_by(s->ir, measure, FLOW_OP_SQRT_N);
    flow_ref center[3] = {0};
    uint32_t property = FLOW_NONE;
    if (!squares(s, root ? root->in[0] : measure, 0, center, &property) || property == FLOW_NONE)
        return;
    flow_ref radius = widened(s, root ? limit : compute(s, FLOW_OP_SQRT_N, limit, 0));
    bool ball = center[0] && center[1] && center[2];
    if (ball && query->shape == FLOW_EVERYWHERE) {
        query->shape = FLOW_BALL;
        query->flags |= FLOW_QUERY_FOUND;
        query->position = property;
        memcpy(s->region, center, sizeof center);
        s->region[3] = radius;
    } else if (ball && query->shape == FLOW_BALL && query->position == property &&
               !memcmp(s->region, center, sizeof center)) {
        s->region[3] = compute(s, FLOW_OP_MIN_N, s->region[3], radius);
    } else {
        for (uint32_t i = 0; i < 3; i++)
            if (center[i]) bound_around(s, flow_slot_for(property, i), center[i], radius);
    }
}

/* For `small < large` or `small <= large`. */
static void find_region(search *s, flow_ref small, flow_ref large) {
    const flow_op *below = of_member(s, small), *above = of_member(s, large);
    const flow_op *size = flow_defined_by(s->ir, small, FLOW_OP_ABS_N);
    flow_ref low = invariant(s, small), high = invariant(s, large), center;
    if (above && low && flow_property_at(s->c, above->index)->type == FLOW_VEC3)
        bound(s, above->index, low, 0);
    if (!high) return;
    const flow_op *axis = size ? offset(s, size->in[0], &center) : NULL;
    if (below && flow_property_at(s->c, below->index)->type == FLOW_VEC3)
        bound(s, below->index, 0, high);
    else if (axis)
        bound_around(s, axis->index, center, widened(s, high));
    else
        within_distance(s, small, high);
}

static bool add_test(search *s, const flow_op *fetch, flow_comparison comparison, flow_ref value) {
    flow_blob_query *query = s->query;
    if (!fetch || !value || query->test_count == FLOW_MAX_TESTS ||
        flow_property_at(s->c, fetch->index)->type == FLOW_VEC3)
        return false;
    query->tests[query->test_count].property = flow_slot_owner(fetch->index);
    query->tests[query->test_count].comparison = comparison;
    s->tests[query->test_count++] = value;
    return true;
}

/* Whether the scene can make this very test. */
static bool find_test(search *s, flow_ref term) {
    static const uint8_t comparisons[][3] = {{FLOW_OP_EQ_N, FLOW_EQUAL, FLOW_EQUAL},
                                             {FLOW_OP_EQ_I, FLOW_EQUAL, FLOW_EQUAL},
                                             {FLOW_OP_EQ_W, FLOW_EQUAL, FLOW_EQUAL},
                                             {FLOW_OP_NE_N, FLOW_NOT_EQUAL, FLOW_NOT_EQUAL},
                                             {FLOW_OP_NE_I, FLOW_NOT_EQUAL, FLOW_NOT_EQUAL},
                                             {FLOW_OP_NE_W, FLOW_NOT_EQUAL, FLOW_NOT_EQUAL},
                                             {FLOW_OP_NE_B, FLOW_NOT_EQUAL, FLOW_NOT_EQUAL},
                                             {FLOW_OP_LT_N, FLOW_LESS, FLOW_GREATER},
                                             {FLOW_OP_LT_I, FLOW_LESS, FLOW_GREATER},
                                             {FLOW_OP_LE_N, FLOW_AT_MOST, FLOW_AT_LEAST},
                                             {FLOW_OP_LE_I, FLOW_AT_MOST, FLOW_AT_LEAST}};
    const flow_op *op = &s->ir->ops[term];
    if (op->code == FLOW_OP_FETCH_B)
        return add_test(s, of_member(s, term), FLOW_EQUAL, flow_ir_bool(s->c, true));
    if (op->code == FLOW_OP_NOT_B)
        return add_test(s, of_member(s, op->in[0]), FLOW_EQUAL, flow_ir_bool(s->c, false));
    for (size_t side = 0; side < 2; side++) {
        flow_ref other = invariant(s, op->in[1 - side]);
        if (op->code == FLOW_OP_NE_W && op->in[side] == s->each && other &&
            s->except == flow_constant_new(s->c, FLOW_KIND_W, flow_word_W(0))) {
            s->except = other;
            return true;
        }
        for (size_t i = 0; i < FLOW_COUNT_OF(comparisons); i++)
            if (op->code == comparisons[i][0] &&
                add_test(s, of_member(s, op->in[side]), comparisons[i][1 + side], other))
                return true;
    }
    return false;
}

/* Takes in each term of an `and`. A long one is searched only so far. */
static void find_in(search *s, flow_ref condition) {
    flow_ref terms[64] = {condition};
    for (size_t next = 0, count = 1; next < count; next++) {
        flow_ref term = terms[next];
        if (invariant(s, term) || s->map[term]) continue;
        const flow_op *op = &s->ir->ops[term];
        if (op->code == FLOW_OP_AND_B && count + 2 <= FLOW_COUNT_OF(terms)) {
            terms[count++] = op->in[0];
            terms[count++] = op->in[1];
        } else if (find_test(s, term)) {
            s->map[term] = flow_ir_bool(s->c, true);
        } else if (op->code == FLOW_OP_LT_N || op->code == FLOW_OP_LE_N) {
            find_region(s, op->in[0], op->in[1]);
        }
    }
}

/* The first step from `at` on whose absence could be told. A STOP only reads what a body wrote. */
static uint32_t skip_idle(const flow_ir *ir, uint32_t at) {
    while (flow_is_harmless(&ir->ops[at]) || flow_is_service(&ir->ops[at], FLOW_SERVICE_TRACE) ||
           ir->ops[at].code == FLOW_OP_STOP)
        at++;
    return at;
}

/* Takes in the branches outside which the loop's body does nothing. */
static void find_guards(search *s, uint32_t end) {
    const flow_ir *ir = s->ir;
    for (uint32_t at = skip_idle(ir, s->each + 1); ir->ops[at].code == FLOW_OP_IF;
         at = skip_idle(ir, at + 1)) {
        uint32_t then_end = flow_ir_block_end(ir, at), after = then_end;
        if (ir->ops[after].code == FLOW_OP_ELSE) after = skip_idle(ir, after + 1);
        if (ir->ops[after].code != FLOW_IR_END || skip_idle(ir, after + 1) != end) return;
        find_in(s, ir->ops[at].in[0]);
        end = then_end;
    }
}

/* Whether leaving members out of a filter could be told from the filter itself. */
static bool only_filters(const flow_ir *ir, uint32_t at, uint32_t end) {
    while (++at < end) {
        const flow_op *op = &ir->ops[at];
        if (!flow_is_harmless(op) && op->code != FLOW_OP_IF && op->code != FLOW_IR_END &&
            op->code != FLOW_OP_KEEP)
            return false;
    }
    return true;
}

static uint32_t region_words(flow_shape shape) {
    return shape == FLOW_BOX ? 6 : shape == FLOW_BALL ? 4 : 0;
}

void flow_narrow(flow_ir_context *c, const flow_ir *ir, uint32_t at, flow_ref *map, flow_ir *out) {
    search s = {
        .c = c, .ir = ir, .out = out, .select = at, .query = &c->queries.items[ir->ops[at].index]};
    s.map = map;
    s.except = invariant(&s, ir->ops[at].words[0]);
    for (uint32_t i = 0; i < region_words(s.query->shape); i++)
        s.region[i] = invariant(&s, ir->ops[at].words[1 + i]);
    for (uint32_t end = at; (s.each = flow_next_each(ir, end + 1));) {
        end = flow_ir_block_end(ir, s.each);
        s.writes = flow_writes_of(c, ir, at, end);
        find_guards(&s, end);
        if (!only_filters(ir, s.each, end)) break;
    }
    flow_op select = ir->ops[at];
    uint32_t region = region_words(s.query->shape);
    select.count = 1 + region + s.query->test_count;
    select.words = flow_borrow(c->work, flow_ref, select.count);
    select.words[0] = s.except;
    memcpy(select.words + 1, s.region, region * sizeof(flow_ref));
    memcpy(select.words + 1 + region, s.tests, s.query->test_count * sizeof(flow_ref));
    flow_ir_add(c, out, select);
}
