/* Breaking a state machine's work into steps. The comment on each function lists the step's out
 * events, in the order in which state_machine.c expects them. A step is made after all that it
 * leads to. */
#include "compiler/nodes/catalog.h"
#include "compiler/nodes/machine.h"

typedef struct planner {
    flow_model *model;
    flow_machine *machine;
    flow_node *node;
    const flow_node_def *helper;
    FLOW_ARRAY(uint32_t) targets; /* in step with the out events: a step, or FLOW_NONE */
    uint32_t first_out;           /* of the step that is being made */
} planner;

static uint32_t add_out(planner *p, const char *name, const flow_item *item, uint32_t step) {
    flow_add_out(p->model, p->node, name, item);
    flow_work_push(&p->model->work, &p->targets, step);
    return p->node->outs.count - 1;
}

static uint32_t lead_to(planner *p, uint32_t step) { return add_out(p, NULL, NULL, step); }

/* One that the file links. What it begins ends with `during`. */
static uint32_t lead_out(planner *p, const flow_machine_state *state, const char *name,
                         const flow_item *item, flow_machine_state *during) {
    if (state->parent) name = flow_concat(&p->model->work, state->lifetime.name, ".", name);
    uint32_t out = add_out(p, item ? name : NULL, item, FLOW_NONE);
    p->node->outs.items[out].lifetime = during->parent ? &during->lifetime : NULL;
    return out;
}

static uint32_t lead_out_of(planner *p, flow_machine_state *state, const char *key,
                            flow_machine_state *during) {
    return lead_out(p, state, key, flow_item_find(state->item, key), during);
}

static uint32_t finish_step(planner *p, flow_machine_step step) {
    flow_add_in(p->model, p->node,
                (flow_in_row){step.role == FLOW_GO ? step.state->lifetime.name : NULL, p->first_out,
                              p->node->outs.count - p->first_out, step.role == FLOW_BEGIN});
    p->first_out = p->node->outs.count;
    flow_work_push(&p->model->work, &p->machine->steps, step);
    return p->machine->steps.count - 1;
}

/* An out event that starts impulses. */
static uint32_t start_at(planner *p, uint32_t step) {
    lead_to(p, step);
    return p->first_out++;
}

/* A node that no file names. Starting it fires the machine's out event `out`. */
static flow_node *new_helper(planner *p, const char *event, uint32_t out) {
    flow_node *node = p->node, *helper = flow_take(&p->model->work, flow_node, 1);
    *helper = (flow_node){.row = p->helper,
                          .id = node->id,
                          .was = node->was,
                          .scope = node->scope,
                          .line = node->line,
                          .owner = node,
                          .record = out};
    flow_add_out(p->model, helper, event, NULL);
    return helper;
}

/* ---- Entering and leaving -------------------------------------------------------------------- */

/* ENTER: its `enter`. LEAVE_CHILDREN: each one's LEAVE. LEAVE: that, its ending and its `exit`. */
static void plan_state(planner *p, flow_machine_state *state) {
    for (const flow_machine_state *child = state->child; child; child = child->sibling)
        lead_to(p, child->leave);
    state->leave_children = finish_step(p, (flow_machine_step){FLOW_LEAVE_CHILDREN, state, NULL});
    if (!state->parent) return;
    lead_to(p, state->leave_children);
    state->lifetime.ending = lead_to(p, FLOW_NONE);
    lead_out_of(p, state, "exit", state->parent);
    state->leave = finish_step(p, (flow_machine_step){FLOW_LEAVE, state, NULL});
    lead_out_of(p, state, "enter", state);
    state->enter = finish_step(p, (flow_machine_step){FLOW_ENTER, state, NULL});
    state->tick = lead_out_of(p, state, "tick", state);
    p->first_out++;
    state->tracer = new_helper(p, "enter", 0);
    state->tracer->subject = state->lifetime.name;
    flow_add_out(p->model, state->tracer, "tick", NULL);
    flow_add_out(p->model, state->tracer, "exit", NULL);
}

/* The ENTER of each state below `outer`, down to `to` and on to its initial leaf. */
static void lead_down(planner *p, const flow_machine_state *outer, flow_machine_state *to) {
    uint32_t path[FLOW_MAX_STATE_DEPTH], count = 0;
    for (const flow_machine_state *at = flow_initial_leaf(to); at != outer && at->parent;
         at = at->parent)
        path[count++] = at->enter;
    while (count) lead_to(p, path[--count]);
}

/* GO: the LEAVE_CHILDREN of each state around it, from the inside; then the way from the root. */
static void plan_go(planner *p, flow_machine_state *state) {
    for (const flow_machine_state *at = state->parent; at; at = at->parent)
        lead_to(p, at->leave_children);
    lead_down(p, p->machine->states.items[0], state);
    finish_step(p, (flow_machine_step){FLOW_GO, state, NULL});
}

/* TAKE: the step that leaves, its `out`, and the way down. Without a target, only its `out`. */
static void plan_take(planner *p, flow_transition *transition, uint32_t place) {
    flow_machine_state *from = transition->from, *to = transition->to, *outer = from;
    uint32_t leave = from->leave_children;
    for (; to && (outer == to || !flow_state_holds(outer, to)); outer = outer->parent)
        leave = outer->leave;
    if (to) lead_to(p, leave);
    lead_out(p, from, flow_format(&p->model->work, "out[%u]", place - from->first_transition + 1),
             flow_item_find(transition->item, "out"), outer);
    if (to) lead_down(p, outer, to);
    transition->take = finish_step(p, (flow_machine_step){FLOW_TAKE, NULL, transition});
}

/* ---- Choosing a transition ------------------------------------------------------------------- */

static uint32_t plan_try(planner *p, flow_transition *transition, uint32_t otherwise) {
    lead_to(p, transition->take);
    lead_to(p, otherwise);
    return finish_step(p, (flow_machine_step){FLOW_TRY, NULL, transition});
}

/* The step that takes the first transition to apply, from the innermost active state within `state`
 * outwards, and failing that goes on with `otherwise`. With no event, it tries the conditions. */
/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_STATE_DEPTH deep */
static uint32_t plan_choice(planner *p, const flow_machine_state *state,
                            const flow_declaration *event, uint32_t otherwise) {
    for (uint32_t i = state->end_transition; i-- > state->first_transition;) {
        flow_transition *transition = p->machine->transitions.items[i];
        if (transition->trigger != FLOW_AFTER && transition->event == event)
            otherwise = plan_try(p, transition, otherwise);
    }
    uint32_t step = otherwise;
    for (flow_machine_state *child = state->child; child; child = child->sibling) {
        uint32_t inner = plan_choice(p, child, event, otherwise);
        if (inner == otherwise) continue;
        lead_to(p, inner);
        lead_to(p, step);
        step = finish_step(p, (flow_machine_step){FLOW_CHOOSE, child, NULL});
    }
    return step;
}

static void plan_listener(planner *p, flow_declaration *event) {
    for (uint32_t i = 0; i < p->node->listeners.count; i++)
        if (p->node->listeners.items[i]->declaration == event) return;
    uint32_t choice = plan_choice(p, p->machine->states.items[0], event, FLOW_NONE);
    flow_node *listener = new_helper(p, "on", start_at(p, choice));
    listener->declaration = event;
    flow_add_outputs(p->model, listener, &event->lists[FLOW_LIST_INPUTS]);
    flow_work_push(&p->model->work, &p->node->listeners, listener);
}

static const char *state_key(const flow_machine_state *state, bool former) {
    if (!state || !state->parent) return "";
    return former && state->was ? state->was : state->lifetime.name;
}

/* A timer is known by its two states, so that it follows an edit which adds or moves others. */
static void plan_timer(planner *p, uint32_t place) {
    flow_transition **all = p->machine->transitions.items, *transition = all[place];
    uint32_t alike = 1;
    for (uint32_t i = transition->from->first_transition; i < place; i++)
        alike += all[i]->trigger == FLOW_AFTER && all[i]->to == transition->to;
    for (int former = 0; former < 2; former++)
        *(former ? &transition->was : &transition->key) = flow_format(
            &p->model->work, alike > 1 ? "after[%s>%s, %u]" : "after[%s>%s]",
            state_key(transition->from, former), state_key(transition->to, former), alike);
    transition->timer =
        new_helper(p, transition->key, start_at(p, plan_try(p, transition, FLOW_NONE)));
}

/* ---- The whole ------------------------------------------------------------------------------- */

/* BEGIN: the way down from the root. SETTLE: each LEAVE, from the last state; then each ENTER. */
static void plan_starts(planner *p) {
    flow_machine *machine = p->machine;
    flow_machine_state **states = machine->states.items;
    lead_down(p, states[0], states[0]);
    machine->begin = start_at(p, finish_step(p, (flow_machine_step){.role = FLOW_BEGIN}));
    for (uint32_t i = machine->states.count; --i;) lead_to(p, states[i]->leave);
    for (uint32_t i = 1; i < machine->states.count; i++) lead_to(p, states[i]->enter);
    machine->settler = new_helper(
        p, "settle", start_at(p, finish_step(p, (flow_machine_step){.role = FLOW_SETTLE})));
    machine->check = start_at(p, plan_choice(p, states[0], NULL, FLOW_NONE));
    plan_listener(p, flow_declaration_need(p->model, p->node, NULL, FLOW_EVENTS, "spawned"));
}

void flow_machine_plan(flow_model *model, flow_machine *machine, const flow_node_def *helper) {
    flow_node *node = machine->node;
    planner p = {.model = model, .machine = machine, .node = node, .helper = helper};
    for (uint32_t i = machine->states.count; i--;) plan_state(&p, machine->states.items[i]);
    for (uint32_t i = 1; i < machine->states.count; i++) plan_go(&p, machine->states.items[i]);
    for (uint32_t i = 0; i < machine->transitions.count; i++)
        plan_take(&p, machine->transitions.items[i], i);
    plan_starts(&p);
    for (uint32_t i = 0; i < machine->transitions.count; i++) {
        const flow_transition *transition = machine->transitions.items[i];
        if (transition->trigger == FLOW_ON) plan_listener(&p, transition->event);
        if (transition->trigger == FLOW_AFTER) plan_timer(&p, i);
    }
    for (uint32_t i = 0; i < p.targets.count; i++)
        if (p.targets.items[i] != FLOW_NONE)
            flow_add_link(model, &node->outs.items[i], &node->ins.items[p.targets.items[i]]);
}
