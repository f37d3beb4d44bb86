#include "compiler/lower/advice.h"

#include "compiler/graph/diagnostics.h"
#include "ir/query_pushdown.h"

/* The member's vec3 on which some `<` or `<=` in the loop depends, or NULL. */
static const flow_op *tested_place(flow_compiler *c, const flow_ir *ir, uint32_t each,
                                   uint32_t end) {
    const flow_op **from = flow_borrow(c->work, const flow_op *, end - each);
    for (uint32_t at = each + 1; at < end; at++) {
        const flow_op *op = &ir->ops[at], **own = &from[at - each];
        if (flow_is_fetch(op) && op->in[0] == each &&
            flow_property_at(&c->context, op->index)->type == FLOW_VEC3)
            *own = op;
        for (size_t i = 0; flow_is_pure(op) && i < 3; i++)
            if (!flow_is_constant(op->in[i]) && op->in[i] > each && from[op->in[i] - each])
                *own = from[op->in[i] - each];
        if (*own && (op->code == FLOW_OP_LT_N || op->code == FLOW_OP_LE_N)) return *own;
    }
    return NULL;
}

static const char *remedy(flow_compiler *c, const flow_ir *ir, uint32_t select) {
    for (uint32_t end = select, each; (each = flow_next_each(ir, end + 1));) {
        end = flow_ir_block_end(ir, each);
        const flow_op *place = tested_place(c, ir, each, end);
        if (!place) continue;
        const char *name =
            c->model->sections[FLOW_PROPERTIES].all.items[flow_slot_owner(place->index)]->name;
        bool moves =
            !flow_stays_same(&c->context, flow_writes_of(&c->context, ir, select, end), place);
        return flow_format(
            c->work,
            "its test of \"%s\" cannot use the index, %s: give the node that "
            "distance as its \"radius\", or that box as its \"min\" and \"max\"",
            name,
            moves ? "since the loop sets that or calls the game, and so could move members"
                  : "which needs a plain bound that guards all of the loop's work");
    }
    return "to use the index, give it a \"radius\", or \"min\" and \"max\"; if it needs them all, "
           "ask from a timer or an event";
}

static void advise_on(flow_compiler *c, const flow_ir *ir, uint32_t at) {
    const flow_op *op = &ir->ops[at];
    const flow_blob_query *query = &c->context.queries.items[op->index];
    const flow_node *node = c->numbered.items[op->node - 1];
    if (query->shape != FLOW_EVERYWHERE) return;
    flow_node_advice(c->model, node, "in a tick, it scans every entity of %s \"%s\"; %s",
                     query->flags & FLOW_QUERY_PREFAB ? "prefab" : "behaviour", node->subject,
                     remedy(c, ir, at));
    flow_arena_free(&c->work->scratch);
}

void flow_advise(flow_compiler *c) {
    FLOW_ARRAY(uint32_t) pending = {0};
    bool *seen = flow_take(c->work, bool, c->routines.count);
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        if (c->head.ticks[phase].routine != FLOW_NONE)
            flow_work_push(c->work, &pending, c->head.ticks[phase].routine);
    while (pending.count) {
        uint32_t number = pending.items[--pending.count];
        const flow_ir *ir = &c->routines.items[number]->ir;
        for (uint32_t at = 1; !seen[number] && at < ir->count; at++) {
            const flow_op *op = &ir->ops[at];
            if (op->code == FLOW_OP_GOSUB) flow_work_push(c->work, &pending, op->index);
            if (flow_is_service(op, FLOW_SERVICE_SELECT) || flow_is_service(op, FLOW_SERVICE_QUERY))
                advise_on(c, ir, at);
        }
        seen[number] = true;
    }
}
