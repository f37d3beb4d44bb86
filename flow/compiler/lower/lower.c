/* Following an impulse through the model, and writing down what each node does.
 *
 * A link's target is lowered in place, so an impulse becomes straight code. Where the sides of a
 * branch join again, what follows is lowered once, after the branch. An in event becomes a routine
 * of its own where copying it would cost too much, or where the routine grows too deep or long. */
#include "compiler/lower/lower.h"

#include "compiler/graph/lifetimes.h"
#include "compiler/lower/blob_writer.h"
#include "ir/validate.h"

enum {
    MAX_DEPTH = 400,      /* nodes in a row, which bounds this file's recursion */
    MAX_NESTING = 96,     /* leaves FLOW_MAX_NESTING room for what one node opens */
    LONG_ROUTINE = 12000, /* steps, before any are pruned */
    SMALL = 4,            /* nodes, which are always copied */
    MEDIUM = 200,         /* nodes, which are copied while the allowance lasts */
    MAX_EFFORT = 8000000
};

static void spend(flow_compiler *c, const flow_node *node) {
    if (++c->effort > MAX_EFFORT)
        flow_work_limit(c->work, node->scope->file->path, node->line,
                        "node \"%s\": with each query counted for every action that reads it, the "
                        "graph has more than the limit of %d nodes: keep long results in a \"let\"",
                        node->id, MAX_EFFORT);
}

static flow_typed_ref read_input(flow_compiler *c, const flow_input *input) {
    flow_node *from = input->source.node;
    if (!from) return (flow_typed_ref){0};
    flow_typed_ref term = from->query ? from->values[input->source.output]
                          : from->member
                              ? flow_scalar(FLOW_ENTITY, from->member)
                              : flow_emit_load(c, flow_output_field(c, from, input->source.output));
    if (term.type == FLOW_NAME && input->type == FLOW_TEXT) return flow_emit_text(c, term.at[0]);
    return term.type == FLOW_INT && input->type == FLOW_NUMBER
               ? flow_scalar(FLOW_NUMBER, FLOW_DO(WIDEN, term.at[0]))
               : term;
}

static flow_typed_ref *read_inputs(flow_compiler *c, const flow_node *node) {
    flow_typed_ref *in = flow_borrow(c->work, flow_typed_ref, node->inputs.count);
    for (uint32_t i = 0; i < node->inputs.count; i++)
        if (!node->inputs.items[i].lazy) in[i] = read_input(c, &node->inputs.items[i]);
    return in;
}

static flow_typed_ref apply_to_each(flow_compiler *c, const flow_node *node,
                                    const flow_typed_ref *in) {
    flow_typed_ref out = {.type = node->outputs.items[0].type};
    flow_op op = {
        .code = node->row->operations[flow_machine_type_of(in[node->inputs.count - 1].type)] - 1};
    for (uint32_t i = 0; i < FLOW_MAX_VALUE_WORDS; i++) {
        for (uint32_t j = 0; j < node->inputs.count; j++) op.in[j] = in[j].at[i];
        out.at[i] = i < flow_type_words(out.type) ? flow_emit(c, op) : out.at[0];
    }
    return out;
}

static void evaluate_node(flow_compiler *c, flow_node *node) {
    spend(c, node);
    const flow_typed_ref *in = read_inputs(c, node);
    if (!node->values) node->values = flow_take(c->work, flow_typed_ref, node->outputs.count);
    flow_node *outer = c->asking;
    c->asking = node;
    if (node->row->evaluate)
        node->row->evaluate(c, node, in, node->values);
    else
        node->values[0] = apply_to_each(c, node, in);
    c->asking = outer;
    node->action = c->action;
    flow_work_push(c->work, &c->evaluated, node);
}

static void want(flow_compiler *c, const flow_input *input) {
    flow_node *from = input->source.node;
    if (from && from->query && from->action != c->action)
        flow_work_push(c->work, &c->pending, (struct flow_pending){from, 0});
}

/* Evaluates the queries behind an input, each after its own inputs and once for this action. */
static void evaluate_behind(flow_compiler *c, const flow_input *input) {
    uint32_t floor = c->pending.count;
    want(c, input);
    while (c->pending.count > floor) {
        struct flow_pending *top = &c->pending.items[c->pending.count - 1];
        flow_node *node = top->node;
        if (top->next == node->inputs.count) {
            c->pending.count--;
            evaluate_node(c, node);
            continue;
        }
        const flow_input *next = &node->inputs.items[node->inputs.items[top->next++].turn];
        if (!next->lazy) want(c, next);
    }
}

flow_typed_ref flow_evaluate_input(flow_compiler *c, const flow_node *node, uint32_t input) {
    evaluate_behind(c, &node->inputs.items[input]);
    return read_input(c, &node->inputs.items[input]);
}

/* The queries that wait for this one are pending. One that has several readers is evaluated once
 * for them all, so none of them can excuse it. */
flow_ref flow_is_needed(flow_compiler *c) {
    flow_ref needed = flow_bool(c, true);
    const flow_node *operand = c->asking;
    for (uint32_t i = c->pending.count; i-- && operand && operand->readers == 1;) {
        flow_node *reader = c->pending.items[i].node;
        uint32_t input = reader->inputs.items[c->pending.items[i].next - 1].turn;
        if (reader->inputs.items[input].source.node != operand) break;
        if (input && reader->row->uses) {
            flow_typed_ref first = read_input(c, reader->inputs.items);
            needed = FLOW_DO(AND_B, needed, reader->row->uses(c, reader, input, first).at[0]);
        }
        spend(c, reader);
        operand = reader;
    }
    return needed;
}

void flow_forget(flow_compiler *c, uint32_t mark) {
    while (c->evaluated.count > mark) c->evaluated.items[--c->evaluated.count]->action = 0;
}

static void trace(flow_compiler *c, flow_trace_point point, uint32_t *known,
                  const flow_typed_ref *values, uint32_t count) {
    if (!point.event) return;
    if (!*known) {
        flow_work_push(c->work, &c->trace_points, point);
        *known = c->trace_points.count;
    }
    for (uint32_t i = 0, shown = 0; i < count && shown < FLOW_MAX_PINS; i++) {
        if (!values[i].type) continue;
        flow_put_term(c, values[i]);
        shown++;
    }
    flow_serve(c, FLOW_SERVICE_TRACE, *known - 1);
}

/* A trace point after a call of the host also marks where its time ends. */
static bool only_passes(const flow_node *node) {
    return flow_row_is_plain(node->row) && !node->row->evaluate;
}

flow_routine *flow_routine_new(flow_compiler *c, flow_routine routine) {
    flow_routine *made = flow_take(c->work, flow_routine, 1);
    *made = routine;
    made->number = c->routines.count;
    flow_work_push(c->work, &c->routines, made);
    return made;
}

static void call_apart(flow_compiler *c, flow_in_event *in, flow_in_event *until) {
    flow_routine *routine = in->routines;
    while (routine && routine->until != until) routine = routine->next;
    if (!routine)
        routine = in->routines =
            flow_routine_new(c, (flow_routine){.in = in, .until = until, .next = in->routines});
    flow_emit(c, (flow_op){.code = FLOW_OP_GOSUB, .index = routine->number});
}

static bool stays_apart(flow_compiler *c, const flow_in_event *in) {
    if (c->depth >= MAX_DEPTH || c->nesting >= MAX_NESTING) return true;
    if (in->size <= SMALL) return false;
    if (c->ir.count >= LONG_ROUTINE) return true;
    if (!in->visits || in->links < 2) return false;
    if (in->size > MEDIUM || in->size > c->allowance) return true;
    c->allowance -= in->size;
    return false;
}

/* An impulse may go on after it has ended the state that it started in. */
static flow_ref is_in_lifetime(flow_compiler *c, const flow_node *node) {
    flow_ref any = flow_bool(c, false);
    for (uint32_t i = 0; i < node->lifetimes.count; i++) {
        flow_node *active = node->lifetimes.items[i]->active;
        evaluate_node(c, active);
        any = FLOW_DO(OR_B, any, active->values[0].at[0]);
    }
    return any;
}

/* NOLINTBEGIN(misc-no-recursion): at most MAX_DEPTH deep */
static void enter(flow_compiler *c, flow_in_event *in, flow_in_event *until);

static void act(flow_compiler *c, flow_in_event *in, flow_in_event *until) {
    flow_node *node = in->node;
    flow_node *outer = c->origin;
    flow_in_event *outer_until = c->until, *join = in->count > 1 ? in->after : NULL;
    spend(c, node);
    in->visits++;
    c->depth++;
    c->origin = node;
    c->action++;
    c->evaluated.count = 0;
    for (uint32_t i = 0; in->reads && i < node->inputs.count; i++) {
        const flow_input *input = &node->inputs.items[node->inputs.items[i].turn];
        if (!input->lazy) evaluate_behind(c, input);
    }
    const flow_typed_ref *values = in->reads ? read_inputs(c, node) : NULL;
    trace(c,
          (flow_trace_point){node, in->name, only_passes(node) ? FLOW_SITE_PASSES : FLOW_SITE_ACTS},
          &in->trace, values, values ? node->inputs.count : 0);
    c->until = join ? join : until;
    bool bound = node->lifetimes.count && flow_begins_lasting(in);
    if (bound) flow_if(c, is_in_lifetime(c, node));
    if (node->row->act) node->row->act(c, node, (uint32_t)(in - node->ins.items), values);
    if (bound) flow_end(c);
    if (flow_row_is_plain(node->row)) flow_fire(c, node, 0);
    if (join) enter(c, join, until);
    c->until = outer_until;
    c->origin = outer;
    c->depth--;
}

static void enter(flow_compiler *c, flow_in_event *in, flow_in_event *until) {
    if (in == until) return;
    if (stays_apart(c, in))
        call_apart(c, in, until);
    else
        act(c, in, until);
}

/* A join lies on the `after` chain of every node on the way to it, so it can only be met through
 * the last link of an out event that such a node fires as its last act. */
static void follow_links(flow_compiler *c, const flow_out_event *event) {
    for (uint32_t i = 0; i < event->links.count; i++)
        enter(c, event->links.items[i], i + 1 == event->links.count ? c->until : NULL);
}

void flow_fire(flow_compiler *c, flow_node *node, uint32_t out) {
    flow_out_event *event = &node->outs.items[out];
    if (!only_passes(node))
        trace(c, (flow_trace_point){node, event->name, FLOW_SITE_FIRES}, &event->fire_trace, NULL,
              0);
    follow_links(c, event);
}
/* NOLINTEND(misc-no-recursion) */

void flow_start(flow_compiler *c, flow_node *node, uint32_t out, const flow_typed_ref *in) {
    flow_out_event *event = &node->outs.items[out];
    uint32_t count = flow_given_outputs(node);
    for (uint32_t i = 0; i < count; i++) flow_emit_store(c, flow_output_field(c, node, i), in[i]);
    trace(c, (flow_trace_point){node, event->name, FLOW_SITE_STARTS}, &event->trace, in, count);
    follow_links(c, event);
}

uint32_t flow_resume_index(flow_compiler *c, flow_node *node, uint32_t out) {
    flow_out_event *event = &node->outs.items[out];
    if (event->resume) return event->resume - 1;
    flow_node **nodes = flow_take(c->work, flow_node *, 1);
    *nodes = node;
    flow_signature arguments =
        flow_outputs_signature(c, node, node->row == c->model->catalog->custom);
    flow_blob_resume resume = {
        .name = flow_string_of(c, flow_concat(c->work, node->id, ".", event->name))};
    if (node->was)
        resume.was = flow_string_of(c, flow_concat(c->work, node->was, ".", event->name));
    resume.args = flow_write_pins(c, &arguments);
    resume.routine =
        flow_routine_new(
            c, (flow_routine){.nodes = nodes, .node_count = 1, .out = out, .arguments = arguments})
            ->number;
    flow_work_push(c->work, &c->tables.resumes, resume);
    event->resume = c->tables.resumes.count;
    return event->resume - 1;
}

flow_ir flow_lower(flow_compiler *c, flow_routine *routine) {
    c->ir = flow_ir_new(&c->context, 64);
    c->origin = routine->in ? routine->in->node : routine->nodes[0];
    flow_typed_ref *in = flow_borrow(c->work, flow_typed_ref, routine->arguments.count);
    for (uint32_t i = 0; i < routine->arguments.count; i++) {
        /* Arguments are numbered as a service's results are. */
        uint32_t first = c->ir.count;
        in[i] = flow_result(c, routine->arguments.items[i].type);
        while (first < c->ir.count) c->ir.ops[first++].code = FLOW_IR_ARGUMENT;
    }
    if (routine->in) act(c, routine->in, routine->until);
    for (uint32_t i = 0; i < routine->node_count; i++) {
        flow_node *node = routine->nodes[i];
        c->origin = node;
        (node->row->start ? node->row->start : flow_start)(c, node, routine->out, in);
    }
    return flow_ir_checked(&c->context, c->ir);
}
