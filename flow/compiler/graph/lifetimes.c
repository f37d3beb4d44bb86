/* An impulse is in a state if it starts from one of the state's out events, or from a node that was
 * begun in the state. It does not carry its state through a machine. */
#include "compiler/graph/lifetimes.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/graph/pins.h"

enum { MAX_EFFORT = 20000000 };

typedef struct walk {
    flow_model *model;
    FLOW_ARRAY(flow_in_event *) pending;
    FLOW_ARRAY(flow_node *) begun; /* in some state */
    flow_lifetime *lifetime;       /* NULL outside all states */
    uint32_t round;
    uint64_t effort;
} walk;

static void follow(walk *w, const flow_out_event *out) {
    w->effort += out->links.count;
    for (uint32_t i = 0; i < out->links.count; i++) {
        flow_in_event *in = out->links.items[i];
        if (in->round == w->round || in->node->machine) continue;
        in->round = w->round;
        flow_work_push(&w->model->work, &w->pending, in);
    }
}

static const char *place_of(walk *w, const flow_lifetime *lifetime) {
    return lifetime ? flow_format(&w->model->work, "in state \"%s\" of \"%s\"", lifetime->name,
                                  lifetime->machine->id)
                    : "outside any state";
}

/* Ending a node ends all that it has begun, so it must be clear whose that is. States that are
 * never active together can share one. */
static void bind(walk *w, flow_node *node) {
    for (uint32_t i = 0; i < node->lifetimes.count; i++) {
        const flow_lifetime *other = node->lifetimes.items[i];
        if (other == w->lifetime) return;
        if (w->lifetime && other->machine == w->lifetime->machine &&
            !flow_lifetime_holds(other, w->lifetime) && !flow_lifetime_holds(w->lifetime, other))
            continue;
        flow_node_fault(w->model, node, NULL,
                        "it is begun %s, with which it ends, but also %s: give each a \"%s\" of "
                        "its own",
                        place_of(w, other), place_of(w, w->lifetime), node->row->name);
        return;
    }
    w->effort += node->lifetimes.count;
    if (!w->lifetime) return;
    if (!node->lifetimes.count) flow_work_push(&w->model->work, &w->begun, node);
    flow_work_push(&w->model->work, &node->lifetimes, w->lifetime);
}

static void drain(walk *w) {
    while (w->pending.count) {
        const flow_in_event *in = w->pending.items[--w->pending.count];
        flow_node *node = in->node;
        bool begins = flow_begins_lasting(in);
        if (begins) bind(w, node);
        for (uint32_t i = 0; i < (begins ? node->outs.count : in->count); i++)
            follow(w, &node->outs.items[begins ? i : in->first + i]);
        if (w->effort > MAX_EFFORT)
            flow_work_limit(&w->model->work, node->scope->file->path, node->line,
                            "with each link counted for every state that leads to it, the graph "
                            "has more than the limit of %d links",
                            MAX_EFFORT);
    }
}

static void walk_states(walk *w, const flow_node *machine) {
    for (uint32_t i = 0; i < machine->outs.count; i++) {
        flow_lifetime *lifetime = machine->outs.items[i].lifetime;
        if (!lifetime || !machine->outs.items[i].links.count) continue;
        w->round += lifetime != w->lifetime;
        w->lifetime = lifetime;
        follow(w, &machine->outs.items[i]);
        drain(w);
    }
}

static bool starts_outside(const flow_node *node, const flow_out_event *out) {
    if (node->machine) return !out->lifetime;
    if (!(node->row->flags & FLOW_ROW_LASTS)) return !out->fired;
    return node->row->flags & FLOW_ROW_SOURCE && flow_setting_flag(node, "start_on", true);
}

void flow_model_bind_lifetimes(flow_model *model) {
    walk w = {.model = model};
    for (uint32_t i = 0; i < model->nodes.count; i++)
        if (model->nodes.items[i]->machine) walk_states(&w, model->nodes.items[i]);
    if (!w.begun.count) return;
    w.round++;
    w.lifetime = NULL;
    for (uint32_t i = 0; i < model->nodes.count; i++) {
        const flow_node *node = model->nodes.items[i];
        for (uint32_t j = 0; j < node->outs.count; j++)
            if (starts_outside(node, &node->outs.items[j])) follow(&w, &node->outs.items[j]);
    }
    drain(&w);
    for (uint32_t i = 0; i < w.begun.count; i++) {
        flow_node *node = w.begun.items[i];
        for (uint32_t j = 0; j < node->lifetimes.count; j++) {
            const flow_lifetime *lifetime = node->lifetimes.items[j];
            flow_add_link(model, &lifetime->machine->outs.items[lifetime->ending],
                          &node->ins.items[node->ins.count - 1]);
        }
    }
}
