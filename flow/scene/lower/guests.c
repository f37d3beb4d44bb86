#include "scene/lower/guests.h"

#include "scene/lower/cells.h"

/* What is worked out once for an attachment. The host's is first in the list. */
struct flow_guest {
    struct flow_guest *next;
    flow_attachment *attachment;
    flow_lifter lifter;
    uint64_t guesses;
    const bool *cancelled;
    flow_ir *routines[FLOW_TRACED];
};

static const bool *find_cancels(flow_work *work, const flow_blob *blob) {
    bool *cancelled = flow_take(work, bool, blob->resumes.count);
    const flow_instruction *at = flow_blob_instructions(blob);
    for (const flow_instruction *end = at + blob->instructions.count; at < end; at++)
        if (at->code == FLOW_OP_SERVICE &&
            (at->flags == FLOW_SERVICE_CANCEL || at->flags == FLOW_SERVICE_CANCEL_ONE) &&
            at->d < blob->resumes.count)
            cancelled[at->d] = true;
    return cancelled;
}

static struct flow_guest *new_guest(flow_work *work, flow_attachment *attachment,
                                    uint64_t guesses) {
    const flow_graph *graph = attachment->graph;
    struct flow_guest *guest = flow_take(work, struct flow_guest, 1);
    *guest =
        (struct flow_guest){NULL, attachment, flow_lifter_new(work, graph->blob, graph->own_cells),
                            guesses, .cancelled = find_cancels(work, graph->blob)};
    return guest;
}

void flow_open_host(flow_lowering *l, flow_work *work) {
    l->guests = new_guest(work, l->attachment, l->guesses);
    flow_visit(l, l->attachment, l->variant);
}

bool flow_may_visit(const flow_lowering *l, const flow_attachment *attachment) {
    const flow_graph *graph = attachment->graph;
    return graph && graph->may_be_linked && attachment->variant != FLOW_TRACED &&
           graph->makes_code == l->guests->attachment->graph->makes_code;
}

void flow_visit(flow_lowering *l, flow_attachment *attachment, flow_variant variant) {
    flow_work *work = l->guests->lifter.context.work;
    struct flow_guest **link = &l->guests;
    while (*link && (*link)->attachment != attachment) link = &(*link)->next;
    if (!*link) *link = new_guest(work, attachment, flow_guess_owners(l->scene, attachment));
    struct flow_guest *guest = *link;
    if (!guest->routines[variant])
        guest->routines[variant] = flow_take(work, flow_ir, guest->lifter.blob->routines.count);
    l->attachment = attachment;
    l->lifter = &guest->lifter;
    l->variant = variant;
    l->guesses = guest->guesses;
    l->routines = guest->routines[variant];
    l->cancelled = guest->cancelled;
}

void flow_enter_context(flow_lowering *l) { l->context = lir_held(l->f, l->attachment->context); }
