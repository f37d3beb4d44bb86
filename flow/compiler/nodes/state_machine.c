/* The `state_machine` node: what each of its steps does. See machine.h. */
#include "base/hash.h"
#include "compiler/nodes/catalog.h"
#include "compiler/nodes/machine.h"

enum { TRACE_ENTER, TRACE_TICK, TRACE_EXIT };

/* ---- What an instance keeps ------------------------------------------------------------------ */

static flow_named_field *renamed_field(flow_compiler *c, flow_node *node, const char *name,
                                       const char *was) {
    flow_named_field *field = flow_state(c, node, name, FLOW_BOOL);
    if (strcmp(name, was) != 0)
        field->was = flow_concat(c->work, node->was ? node->was : node->id, ".", was);
    return field;
}

/* The machine's own conditions are tried in every state, and one of the outermost is active. */
static bool switches_tick(const flow_machine_state *state) {
    return state->ticks || (!state->parent->parent && state->parent->ticks);
}

static const flow_named_field *active_field(flow_compiler *c, flow_machine_state *state) {
    if (state->field) return state->field;
    const char *name = state->lifetime.name;
    state->field = renamed_field(c, state->lifetime.machine, flow_concat(c->work, "in[", name, "]"),
                                 flow_concat(c->work, "in[", state->was ? state->was : name, "]"));
    state->field->switches = switches_tick(state) ? 1 + FLOW_PHASE_TICK : 0;
    return state->field;
}

static flow_ref is_active(flow_compiler *c, flow_machine_state *state) {
    return state->parent ? flow_load_one(c, active_field(c, state)) : flow_bool(c, true);
}

static void set_active(flow_compiler *c, flow_machine_state *state, bool active) {
    flow_store_one(c, active_field(c, state), flow_bool(c, active));
    if (!switches_tick(state)) return;
    flow_put(c, flow_bool(c, active));
    flow_serve(c, FLOW_SERVICE_TICKING, FLOW_PHASE_TICK);
}

/* An `enter`, a `tick` or a transition's `out` may send the machine elsewhere through one of its in
 * events. Each such move is counted, and what it interrupted does not go on. */
static flow_ref count_moves(flow_compiler *c, flow_node *node) {
    return node->machine->is_steered ? flow_load_one(c, flow_state(c, node, "moves", FLOW_INT))
                                     : flow_int(c, 0);
}

static flow_ref is_unmoved(flow_compiler *c, flow_node *node, flow_ref moves) {
    return FLOW_DO(EQ_I, moves, count_moves(c, node));
}

static void publish(flow_compiler *c, const flow_machine *machine, const flow_machine_state *leaf) {
    if (machine->property)
        flow_store_one(c, flow_own_field(machine->property),
                       flow_word(c, flow_name_hash(leaf->lifetime.name)));
}

/* `state` is the name of the innermost active state. The outputs after `dt` are the states' own. */
FLOW_EVALUATE(read_states) {
    const flow_machine *machine = node->owner->machine;
    if (node->record != FLOW_MACHINE_STATE) {
        *out = flow_scalar(FLOW_BOOL,
                           is_active(c, machine->states.items[node->record - FLOW_MACHINE_DT]));
        return;
    }
    flow_ref name = flow_word(c, 0);
    for (uint32_t i = 1; i < machine->states.count; i++) {
        flow_machine_state *state = machine->states.items[i];
        name = FLOW_DO(SELECT_W, is_active(c, state),
                       flow_word(c, flow_name_hash(state->lifetime.name)), name);
    }
    *out = flow_scalar(FLOW_NAME, name);
}

/* Other nodes may have acted since the last input was read, and this one may be in a branch. */
static flow_ref read_input(flow_compiler *c, const flow_node *node, uint32_t input) {
    c->action++;
    return flow_evaluate_input(c, node, input).at[0];
}

/* ---- Timed transitions ----------------------------------------------------------------------- */

static uint32_t timer_of(flow_compiler *c, flow_node *node, const flow_transition *transition) {
    uint32_t resume = flow_resume_index(c, transition->timer, 0);
    if (strcmp(transition->key, transition->was) != 0)
        c->tables.resumes.items[resume].was = flow_string_of(
            c, flow_concat(c->work, node->was ? node->was : node->id, ".", transition->was));
    return resume;
}

/* Each has a flag which is set when it is first started, and so is false if an edit added it. */
static void start_timers(flow_compiler *c, flow_node *node, const flow_machine_state *state,
                         bool only_new) {
    for (uint32_t i = state->first_transition; i < state->end_transition; i++) {
        const flow_transition *transition = node->machine->transitions.items[i];
        if (!transition->timer) continue;
        const flow_named_field *known = renamed_field(c, node, transition->key, transition->was);
        flow_if(c, only_new ? FLOW_DO(NOT_B, flow_load_one(c, known)) : flow_bool(c, true));
        flow_store_one(c, known, flow_bool(c, true));
        flow_ref units = FLOW_DO(UNITS, read_input(c, node, transition->input));
        flow_put(c, units);
        flow_put(c, flow_bool(c, false));
        flow_serve(c, FLOW_SERVICE_START, timer_of(c, node, transition));
        flow_end(c);
    }
}

/* ---- Steps, each with its first out event ---------------------------------------------------- */

static void trace_state(flow_compiler *c, const flow_machine_state *state, uint32_t event) {
    flow_start(c, state->tracer, event, NULL);
}

static void enter_state(flow_compiler *c, flow_node *node, flow_machine_state *state,
                        uint32_t out) {
    set_active(c, state, true);
    if (!state->child) publish(c, node->machine, state);
    trace_state(c, state, TRACE_ENTER);
    flow_fire(c, node, out);
    /* `enter` may set what their seconds read. It may also leave the state, but not come back. */
    flow_if(c, node->machine->is_steered ? is_active(c, state) : flow_bool(c, true));
    start_timers(c, node, state, false);
    flow_end(c);
}

static void leave_state(flow_compiler *c, flow_node *node, flow_machine_state *state,
                        uint32_t out) {
    flow_if(c, is_active(c, state));
    flow_fire(c, node, out);
    for (uint32_t i = state->first_transition; i < state->end_transition; i++)
        if (node->machine->transitions.items[i]->timer)
            flow_serve(c, FLOW_SERVICE_CANCEL,
                       timer_of(c, node, node->machine->transitions.items[i]));
    flow_fire(c, node, out + 1);
    trace_state(c, state, TRACE_EXIT);
    flow_fire(c, node, out + 2);
    set_active(c, state, false);
    flow_end(c);
}

static void fire_in_turn(flow_compiler *c, flow_node *node, uint32_t out, uint32_t end) {
    flow_ref moves = count_moves(c, node);
    for (; out < end; out++) flow_fire_if(c, is_unmoved(c, node, moves), node, out);
}

static flow_machine_state *state_behind(const flow_node *node, uint32_t out) {
    return node->machine->steps.items[node->outs.items[out].links.items[0] - node->ins.items].state;
}

/* It stays in the states around its target that are active, and leaves all else. */
static void go(flow_compiler *c, flow_node *node, const flow_machine_state *state, uint32_t out,
               uint32_t end) {
    flow_ref moves = FLOW_DO(ADD_I, count_moves(c, node), flow_int(c, 1));
    flow_ref none_within = flow_bool(c, true);
    flow_store_one(c, flow_state(c, node, "moves", FLOW_INT), moves);
    for (flow_machine_state *at = state->parent; at; at = at->parent) {
        flow_ref active = is_active(c, at);
        flow_fire_if(c, FLOW_DO(AND_B, active, none_within), node, out++);
        none_within = FLOW_DO(AND_B, none_within, FLOW_DO(NOT_B, active));
    }
    for (; out < end; out++) {
        flow_ref inactive = FLOW_DO(NOT_B, is_active(c, state_behind(node, out)));
        flow_fire_if(c, FLOW_DO(AND_B, inactive, is_unmoved(c, node, moves)), node, out);
    }
}

static void fire_either(flow_compiler *c, flow_node *node, flow_ref first, uint32_t out) {
    flow_if(c, first);
    flow_fire(c, node, out);
    flow_else(c);
    flow_fire(c, node, out + 1);
    flow_end(c);
}

static flow_ref applies(flow_compiler *c, const flow_node *node,
                        const flow_transition *transition) {
    flow_ref holds = flow_bool(c, true);
    if (transition->trigger == FLOW_AFTER) holds = is_active(c, transition->from);
    if (transition->trigger == FLOW_WHEN) holds = read_input(c, node, transition->input);
    if (transition->trigger == FLOW_WHEN && transition->to)
        holds = FLOW_DO(AND_B, holds, FLOW_DO(NOT_B, is_active(c, transition->to)));
    if (transition->guard == FLOW_NONE) return holds;
    return FLOW_DO(AND_B, holds, read_input(c, node, transition->guard));
}

/* All that settle() mends if it changes. */
static uint32_t layout_of(const flow_machine *machine) {
    uint64_t hash = machine->property ? flow_name_hash(machine->property->name) : 0;
    for (uint32_t i = 1; i < machine->states.count; i++) {
        const flow_lifetime *state = &machine->states.items[i]->lifetime;
        hash = flow_mix(flow_mix(hash) + flow_name_hash(state->name)) + state->last;
    }
    for (uint32_t i = 0; i < machine->transitions.count; i++)
        if (machine->transitions.items[i]->timer)
            hash = flow_mix(hash) + flow_name_hash(machine->transitions.items[i]->key);
    return (uint32_t)flow_mix(hash);
}

/* Another handler of `spawned` may have sent it to a state already. */
static void begin(flow_compiler *c, flow_node *node, uint32_t out, uint32_t end) {
    const flow_machine *machine = node->machine;
    flow_named_field *layout = flow_state(c, node, "layout", FLOW_INT);
    layout->value[0] = flow_word_I((int32_t)layout_of(machine));
    layout->lack = FLOW_LACK_RESUMES;
    layout->resume = flow_resume_index(c, machine->settler, 0);
    flow_ref begun = flow_bool(c, false);
    for (flow_machine_state *at = machine->states.items[0]->child; at; at = at->sibling)
        begun = FLOW_DO(OR_B, begun, is_active(c, at));
    start_timers(c, node, machine->states.items[0], false);
    flow_if(c, FLOW_DO(NOT_B, begun));
    fire_in_turn(c, node, out, end);
    flow_end(c);
}

/* The leaf that an instance belongs in: one that is active, or else the initial one of the
 * innermost active state. */
static flow_ref settled_leaf(flow_compiler *c, const flow_machine *machine) {
    flow_ref place = flow_int(c, 0);
    for (int leaves = 0; leaves < 2; leaves++) {
        for (uint32_t i = 0; i < machine->states.count; i++) {
            flow_machine_state *state = machine->states.items[i];
            if ((state->child == NULL) != leaves) continue;
            flow_ref leaf = flow_int(c, (int32_t)flow_initial_leaf(state)->lifetime.first);
            place = FLOW_DO(SELECT_I, is_active(c, state), leaf, place);
        }
    }
    return place;
}

static flow_ref holds_place(flow_compiler *c, const flow_machine_state *state, flow_ref place) {
    flow_ref from = FLOW_DO(LE_I, flow_int(c, (int32_t)state->lifetime.first), place);
    return FLOW_DO(AND_B, from, FLOW_DO(LE_I, place, flow_int(c, (int32_t)state->lifetime.last)));
}

static void settle(flow_compiler *c, flow_node *node, uint32_t out) {
    const flow_machine *machine = node->machine;
    flow_machine_state **states = machine->states.items;
    flow_ref leaf = settled_leaf(c, machine), moves = count_moves(c, node);
    for (uint32_t i = machine->states.count; --i;)
        flow_fire_if(c, FLOW_DO(NOT_B, holds_place(c, states[i], leaf)), node, out++);
    for (uint32_t i = 0; i < machine->states.count; i++) {
        flow_if(c, FLOW_DO(AND_B, holds_place(c, states[i], leaf), is_unmoved(c, node, moves)));
        flow_if(c, is_active(c, states[i]));
        start_timers(c, node, states[i], true);
        if (!states[i]->child) publish(c, machine, states[i]);
        flow_else(c);
        if (i) flow_fire(c, node, out++);
        flow_end(c);
        flow_end(c);
    }
}

FLOW_ACT(step) {
    const flow_machine_step *s = &node->machine->steps.items[event];
    uint32_t out = node->ins.items[event].first, end = out + node->ins.items[event].count;
    switch (s->role) {
    case FLOW_GO: go(c, node, s->state, out, end); break;
    case FLOW_ENTER: enter_state(c, node, s->state, out); break;
    case FLOW_LEAVE: leave_state(c, node, s->state, out); break;
    case FLOW_CHOOSE: fire_either(c, node, is_active(c, s->state), out); break;
    case FLOW_TRY: fire_either(c, node, applies(c, node, s->transition), out); break;
    case FLOW_LEAVE_CHILDREN:
    case FLOW_TAKE: fire_in_turn(c, node, out, end); break;
    case FLOW_BEGIN: begin(c, node, out, end); break;
    case FLOW_SETTLE: settle(c, node, out); break;
    }
}

/* ---- Starting impulses ----------------------------------------------------------------------- */

static void tick(flow_compiler *c, flow_node *node, FLOW_UNUSED uint32_t out,
                 const flow_typed_ref *in) {
    const flow_machine *machine = node->machine;
    flow_ref on = flow_bool(c, false);
    for (uint32_t i = 1; i < machine->states.count; i++)
        if (switches_tick(machine->states.items[i]))
            on = FLOW_DO(OR_B, on, is_active(c, machine->states.items[i]));
    flow_if(c, on);
    flow_give(c, node, FLOW_MACHINE_DT, in[0].at[0]);
    flow_fire(c, node, machine->check);
    flow_ref moves = count_moves(c, node);
    for (uint32_t i = 1; i < machine->states.count; i++) {
        flow_machine_state *state = machine->states.items[i];
        if (!node->outs.items[state->tick].links.count) continue;
        flow_if(c, FLOW_DO(AND_B, is_active(c, state), is_unmoved(c, node, moves)));
        trace_state(c, state, TRACE_TICK);
        flow_fire(c, node, state->tick);
        flow_end(c);
    }
    flow_end(c);
}

static void start_helper(flow_compiler *c, flow_node *helper, FLOW_UNUSED uint32_t out,
                         const flow_typed_ref *in) {
    flow_node *node = c->origin = helper->owner;
    for (uint32_t i = 0; i < helper->outputs.count; i++) {
        uint32_t output = flow_machine_output(c->work, node, helper->declaration, i);
        flow_emit_store(c, flow_output_field(c, node, output), in[i]);
    }
    if (helper == node->listeners.items[0]) flow_fire(c, node, node->machine->begin);
    flow_fire(c, node, helper->record);
}

static const flow_node_def helper_row = {.name = "state_machine", .start = start_helper};
static const flow_node_def reading_row = FLOW_READING(read_states);

FLOW_SHAPE(shape_machine) {
    node->machine = flow_machine_read(model, node, &reading_row);
    if (!node->machine) return;
    flow_machine_plan(model, node->machine, &helper_row);
    for (uint32_t i = 0; i < node->machine->states.count; i++)
        node->ticks |= node->machine->states.items[i]->ticks;
}

FLOW_SHAPE(check_machine) {
    for (uint32_t i = 0; node->machine && i < node->ins.count; i++)
        node->machine->is_steered |= node->ins.items[i].name && node->ins.items[i].links;
}

static const flow_node_def rows[] = {
    {.name = "state_machine",
     .about =
         "Is in one of its `states` at a time, at first in `initial`. Each state may have the "
         "out events `enter`, `tick` and `exit`, `states` of its own, and `transitions`, which "
         "are taken `on` an event, `when` a condition holds or `after` some seconds. The "
         "machine has an in event and a bool output for each state, and keeps the name of "
         "the present one in `property`. Delays, timers and tweens that a state begins end "
         "with it.",
     .flags = FLOW_ROW_SOURCE | FLOW_ROW_OWN_EVENTS,
     .settings = {FLOW_NAMED("initial"),
                  {"states", FLOW_SETTING_STATES, true, NULL},
                  {"transitions", FLOW_SETTING_TRANSITIONS, false, NULL},
                  {"property", FLOW_SETTING_TEXT, false, NULL}},
     .outputs = {FLOW_PIN("state", FLOW_NAME), FLOW_PIN("dt", FLOW_NUMBER)},
     .shape = shape_machine,
     .check = check_machine,
     .act = step,
     .start = tick},
};
FLOW_GROUP(flow_machine_nodes, "State machines", rows);
