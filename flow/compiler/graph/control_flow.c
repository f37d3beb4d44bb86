/* Following impulses along the links: cycles, fan-out, where paths join, which phase reaches which
 * node, and what nothing reaches. The vertices are in events, and no walk recurses. */
#include "compiler/graph/control_flow.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/lifetimes.h"

#include <string.h>

enum { UNSEEN, OPEN, DONE };

typedef struct frame {
    flow_in_event *in;
    uint32_t out, link;
} frame;

typedef struct walk {
    flow_model *model;
    FLOW_ARRAY(frame) stack;
    FLOW_ARRAY(flow_in_event *) finished; /* each after all that it can reach */
    FLOW_ARRAY(flow_node *) pending;
} walk;

static uint32_t capped(uint64_t count) {
    return count > FLOW_MAX_FAN_OUT ? FLOW_MAX_FAN_OUT + 1 : (uint32_t)count;
}

static void report_cycle(walk *w, const flow_in_event *again) {
    flow_buffer path = {.allocator = w->model->work.allocator};
    uint32_t first = 0;
    while (first < w->stack.count && w->stack.items[first].in != again) first++;
    for (uint32_t i = first; i < w->stack.count; i++) {
        const flow_in_event *in = w->stack.items[i].in;
        if (path.size > 400) {
            flow_buffer_print(&path, "... -> ");
            break;
        }
        if (in->node->machine && !in->name && i > first) continue;
        bool plain = !in->name || !strcmp(in->name, "in");
        flow_buffer_print(&path, "%s%s%s -> ", in->node->id, plain ? "" : ".",
                          plain ? "" : in->name);
    }
    flow_node_fault(
        w->model, again->node, NULL,
        "a cycle of links could fire within one impulse: %s%s; break it with a delay or an event",
        path.bytes, again->node->id);
}

/* The first in event that two `after` chains share. Giving up early only costs code size. */
static flow_in_event *meeting(flow_in_event *a, flow_in_event *b) {
    for (int steps = 0; a && b && steps < 512; steps++) {
        if (a == b) return a;
        if (a->depth >= b->depth)
            a = a->after;
        else
            b = b->after;
    }
    return NULL;
}

static uint32_t work_of(const flow_out_event *out) {
    uint64_t work = 0;
    for (uint32_t i = 0; i < out->links.count; i++) work += out->links.items[i]->work;
    return capped(work);
}

static void finish(walk *w, flow_in_event *in) {
    const flow_node *node = in->node;
    bool one_of = node->row->flags & FLOW_ROW_ONE_OF || flow_row_is_plain(node->row);
    bool exclusive = one_of || node->row->flags & FLOW_ROW_AT_MOST_ONE;
    uint64_t work = 0, size = 1;
    flow_in_event *after = NULL;
    for (uint32_t i = 0; i < in->count; i++) {
        const flow_out_event *out = &node->outs.items[in->first + i];
        uint32_t own = work_of(out);
        work = !exclusive ? work + own : own > work ? own : work;
        for (uint32_t j = 0; j < out->links.count; j++) size += out->links.items[j]->size;
        flow_in_event *last =
            one_of && out->links.count ? out->links.items[out->links.count - 1] : NULL;
        if (last && last->mark != DONE) last = NULL;
        after = i ? meeting(after, last) : last;
    }
    in->work = capped(work + 1);
    in->size = capped(size);
    in->after = after;
    in->depth = after ? after->depth + 1 : 0;
    in->order = w->finished.count;
    in->mark = DONE;
    flow_work_push(&w->model->work, &w->finished, in);
}

static void descend(walk *w, flow_in_event *in) {
    if (in->mark == OPEN) report_cycle(w, in);
    if (in->mark != UNSEEN) return;
    in->mark = OPEN;
    flow_work_push(&w->model->work, &w->stack, (frame){in, 0, 0});
}

static void search(walk *w, flow_in_event *start) {
    descend(w, start);
    while (w->stack.count) {
        frame *top = &w->stack.items[w->stack.count - 1];
        if (top->out == top->in->count) {
            finish(w, top->in);
            w->stack.count--;
            continue;
        }
        const flow_out_event *out = &top->in->node->outs.items[top->in->first + top->out];
        if (top->link < out->links.count)
            descend(w, out->links.items[top->link++]);
        else
            *top = (frame){top->in, top->out + 1, 0};
    }
}

static void spread(const flow_out_event *out, unsigned phases) {
    for (uint32_t i = 0; i < out->links.count; i++) out->links.items[i]->phases |= (uint8_t)phases;
}

static void start_impulses(flow_model *model, flow_node *node) {
    for (uint32_t i = 0; i < node->outs.count; i++) {
        const flow_out_event *out = &node->outs.items[i];
        if (out->fired) continue;
        spread(out, 1U << node->phase);
        if (work_of(out) > FLOW_MAX_FAN_OUT)
            flow_node_fault(
                model, node, NULL,
                "one impulse from \"%s\" could make more than %d nodes act, the limit on fan-out",
                out->name ? out->name : "states", FLOW_MAX_FAN_OUT);
    }
}

static void check_inputs(flow_model *model, const flow_in_event *in) {
    const flow_node *node = in->node;
    for (uint32_t i = 0; in->reads && i < node->inputs.count; i++) {
        const flow_input *input = &node->inputs.items[i];
        const flow_node *from = input->source.node;
        if (from && from->reads_effects && in->phases & ~(1 << FLOW_PHASE_UPDATE))
            flow_node_fault(model, node, input->item,
                            "input \"%s\" reads an effect, which only the update phase can: start "
                            "from a tick with \"phase\": \"update\"",
                            input->name);
        if (from && from->draws_for_others && in->phases & 1 << FLOW_PHASE_EFFECT)
            flow_node_fault(model, node, input->item,
                            "input \"%s\" draws from another entity's random stream, which the "
                            "effect phase cannot",
                            input->name);
    }
}

static bool is_self(const flow_model *model, flow_wire source) {
    while (source.node->row == model->catalog->pass) source = source.node->inputs.items[0].source;
    return source.node->row == model->catalog->self || !flow_source_type(source);
}

static void check_phases(flow_model *model, const flow_in_event *in) {
    const flow_node *node = in->node;
    const char *type =
        node->row == model->catalog->custom ? node->declaration->name : node->row->name;
    if (in->phases & 1 << FLOW_PHASE_EFFECT && !(node->row->flags & FLOW_ROW_READ_ONLY))
        flow_node_fault(model, node, NULL,
                        "\"%s\" cannot act in the effect phase, where state is read-only: give an "
                        "effect with \"affect\", and change state in the update phase",
                        type);
    if (in->phases & ~(1 << FLOW_PHASE_EFFECT) && node->row->flags & FLOW_ROW_AFFECTS)
        flow_node_fault(
            model, node, NULL,
            "\"%s\" can act only in the effect phase: start from a tick with \"phase\": \"effect\"",
            type);
    if (in->phases & 1 << FLOW_PHASE_UPDATE && node->row->flags & FLOW_ROW_WRITES &&
        !is_self(model, node->inputs.items[0].source))
        flow_node_fault(model, node, NULL,
                        "the update phase writes only its own entity's state: leave \"of\" out, "
                        "and give others an effect");
    check_inputs(model, in);
}

static void reach(walk *w, flow_node *node) {
    if (!node || node->reached) return;
    node->reached = true;
    flow_work_push(&w->model->work, &w->pending, node);
}

/* A subgraph is judged as if all its in events were used, and all its outputs. */
static void warn_of_unreached(walk *w) {
    flow_model *model = w->model;
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        flow_node *node = model->nodes.items[i];
        bool enters =
            node->row->flags & FLOW_ROW_PORT && (!node->ins.count || !node->ins.items->name);
        if (node->row->flags & FLOW_ROW_SOURCE || enters || node->inner) reach(w, node);
    }
    for (uint32_t i = 0; i < model->parts.count; i++)
        if (model->parts.items[i]->row == model->catalog->pass) reach(w, model->parts.items[i]);
    while (w->pending.count) {
        const flow_node *node = w->pending.items[--w->pending.count];
        for (uint32_t i = 0; i < node->outs.count; i++)
            for (uint32_t j = 0; j < node->outs.items[i].links.count; j++)
                reach(w, node->outs.items[i].links.items[j]->node);
        for (uint32_t i = 0; i < node->inputs.count; i++) {
            flow_node *from = node->inputs.items[i].source.node;
            if (from && from->query) reach(w, from);
        }
    }
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        const flow_node *node = model->nodes.items[i];
        if (!node->reached && !(node->row->flags & FLOW_ROW_PORT))
            flow_node_warning(model, node,
                              node->query ? "it never runs: nothing that runs reads it"
                                          : "it never runs: no impulse can reach it");
    }
}

void flow_model_follow(flow_model *model) {
    walk w = {.model = model};
    flow_model_bind_lifetimes(model);
    for (uint32_t i = 0; i < model->nodes.count; i++)
        for (uint32_t j = 0; j < model->nodes.items[i]->ins.count; j++)
            search(&w, &model->nodes.items[i]->ins.items[j]);
    for (uint32_t i = 0; i < model->nodes.count; i++) start_impulses(model, model->nodes.items[i]);
    for (uint32_t i = w.finished.count; i--;) {
        const flow_in_event *in = w.finished.items[i];
        for (uint32_t j = 0; j < in->count; j++)
            spread(&in->node->outs.items[in->first + j], in->phases);
        check_phases(model, in);
    }
    /* A broken link would make all that follows it look unreached. */
    if (!model->work.log->faults) warn_of_unreached(&w);
}
