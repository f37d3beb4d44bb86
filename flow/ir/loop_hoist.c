/* Loops over entities are lowered as a SELECT, an EACH that filters, an EACH for the body, and a
 * FOLD or DROP, with nothing between them. These passes keep it so, and make each as cheap as it
 * can be: invariants are hoisted, tests go to the scene, and loops left empty go away. */
#include "ir/loop_hoist.h"

#include "ir/dead_code.h"
#include "ir/query_pushdown.h"
#include "ir/simplify.h"
#include "ir/validate.h"

/* The last step of the REPEAT, or of the SELECT's loops, at `at`. */
static uint32_t group_end(const flow_ir *ir, uint32_t at) {
    if (ir->ops[at].code == FLOW_OP_REPEAT) return flow_ir_block_end(ir, at);
    while (flow_next_each(ir, at + 1)) at = flow_ir_block_end(ir, at + 1);
    return at;
}

/* A value that has a new name is outside the loop that is about to be copied. */
static bool can_hoist(const flow_ir_context *c, const flow_op *op, flow_writes writes,
                      const flow_ref *map) {
    if (!flow_is_harmless(op) && !flow_is_service(op, FLOW_SERVICE_FIND)) return false;
    if (!flow_is_pure(op) && !flow_stays_same(c, writes, op)) return false;
    for (uint32_t i = 0; i < flow_operand_count(op); i++) {
        flow_ref ref = flow_operand(op, i);
        if (ref && !flow_is_constant(ref) && !map[ref]) return false;
    }
    return true;
}

static flow_ir hoist(flow_ir_context *c, const flow_ir *ir) {
    flow_ir out = flow_ir_new(c, ir->count);
    flow_ref *map = flow_borrow(c->work, flow_ref, ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        if (map[at]) continue;
        if (ir->ops[at].code == FLOW_OP_REPEAT ||
            flow_is_service(&ir->ops[at], FLOW_SERVICE_SELECT)) {
            uint32_t end = group_end(ir, at);
            flow_writes writes = flow_writes_of(c, ir, at, end);
            for (uint32_t i = at + 1; i < end; i++)
                if (!map[i] &&
                    (ir->ops[i].code == FLOW_IR_RESULT ? map[i - 1] != 0
                                                       : can_hoist(c, &ir->ops[i], writes, map)))
                    map[i] = flow_ir_add(c, &out, flow_op_renamed(c, ir->ops[i], map));
        }
        map[at] = flow_ir_add(c, &out, flow_op_renamed(c, ir->ops[at], map));
    }
    return flow_ir_checked(c, out);
}

static bool is_unplanned(const flow_ir_context *c, const flow_op *op) {
    return flow_is_service(op, FLOW_SERVICE_SELECT) && op->index >= c->settled_queries;
}

static flow_ir narrow(flow_ir_context *c, const flow_ir *ir) {
    flow_ir out = flow_ir_new(c, ir->count);
    flow_ref *map = flow_borrow(c->work, flow_ref, ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        if (is_unplanned(c, &ir->ops[at]))
            flow_narrow(c, ir, at, map, &out);
        else if (!map[at])
            map[at] = flow_ir_add(c, &out, flow_op_renamed(c, ir->ops[at], map));
    }
    return flow_ir_checked(c, out);
}

/* The property that a filter keeps for every member, if that is all it does: FLOW_NONE for no
 * property, and false if it does more. */
static bool keeps_all(const flow_ir_context *c, const flow_ir *ir, uint32_t each,
                      uint32_t *property) {
    uint32_t end = flow_ir_block_end(ir, each);
    const flow_op *keep = &ir->ops[end - 1];
    if (keep->code != FLOW_OP_KEEP) return false;
    for (uint32_t at = each + 1; at < end - 1; at++)
        if (!flow_is_harmless(&ir->ops[at])) return false;
    *property = FLOW_NONE;
    for (uint32_t i = 0; i < keep->index; i++) {
        const flow_op *widen = flow_defined_by(ir, keep->in[i], FLOW_OP_WIDEN);
        const flow_op *fetch = flow_defined_by(ir, widen ? widen->in[0] : keep->in[i],
                                               widen ? FLOW_OP_FETCH_I : FLOW_OP_FETCH_N);
        if (!fetch || fetch->in[0] != each || flow_slot_word(fetch->index) != i ||
            (i && flow_slot_owner(fetch->index) != *property))
            return false;
        if (flow_type_words(flow_property_at(c, fetch->index)->type) != keep->index) return false;
        *property = flow_slot_owner(fetch->index);
    }
    return true;
}

/* Whether the order of the members could be told from what the loops do with them. A charge could
 * be the one that spends the budget, or a member the one that fails, and then it matters who came
 * before. */
static bool order_shows(const flow_ir *ir, uint32_t at, uint32_t end) {
    while (++at < end) {
        const flow_op *op = &ir->ops[at];
        bool service = op->code == FLOW_OP_SERVICE && op->flags != FLOW_SERVICE_TRACE;
        if (service && (flow_service_orders[op->flags] > FLOW_COMMUTES ||
                        op->flags == FLOW_SERVICE_SELECT || op->flags == FLOW_SERVICE_FAIL))
            return true;
        if (service && flow_reads_list(op->flags)) return true;
        if (flow_is_store(op) || op->code == FLOW_OP_RANDOM || op->code == FLOW_OP_STOP ||
            op->code == FLOW_OP_GOSUB || op->code == FLOW_OP_REPEAT)
            return true;
    }
    return false;
}

static flow_ir collapse(flow_ir_context *c, const flow_ir *ir) {
    flow_ir out = flow_ir_new(c, ir->count);
    flow_ref *map = flow_borrow(c->work, flow_ref, ir->count);
    for (uint32_t at = 1; at < ir->count; at++) {
        flow_op op = flow_op_renamed(c, ir->ops[at], map);
        if (!is_unplanned(c, &op)) {
            map[at] = flow_ir_add(c, &out, op);
            continue;
        }
        flow_blob_query *query = &c->queries.items[op.index];
        if (order_shows(ir, at, group_end(ir, at))) query->flags |= FLOW_QUERY_ORDERED;
        if (flow_next_each(ir, at + 1) && ir->ops[at + 1].flags & FLOW_FILTERS &&
            keeps_all(c, ir, at + 1, &query->value))
            at = flow_ir_block_end(ir, at + 1);
        else
            query->value = FLOW_NONE;
        if (flow_is_service(&ir->ops[at + 1], FLOW_SERVICE_FOLD)) {
            op.flags = FLOW_SERVICE_QUERY;
            at++;
        }
        flow_ir_add(c, &out, op);
    }
    return flow_ir_checked(c, out);
}

flow_ir flow_plan_loops(flow_ir_context *c, const flow_ir *ir) {
    bool any = false;
    for (uint32_t at = 1; at < ir->count; at++)
        any |= ir->ops[at].code == FLOW_OP_REPEAT ||
               flow_is_service(&ir->ops[at], FLOW_SERVICE_SELECT);
    if (!any) return *ir;
    flow_notes_fit(c);
    flow_ir out = hoist(c, ir);
    out = flow_simplify(c, &out);
    out = narrow(c, &out);
    out = flow_simplify(c, &out);
    out = flow_prune(c, &out, FLOW_TRACED);
    return collapse(c, &out);
}
