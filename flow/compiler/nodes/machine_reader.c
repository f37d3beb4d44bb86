/* Reading a state machine's states and transitions, and giving its node their inputs and values. */
#include "compiler/graph/data.h"
#include "compiler/graph/diagnostics.h"
#include "compiler/nodes/catalog.h"
#include "compiler/nodes/machine.h"

typedef struct reader {
    flow_model *model;
    flow_work *work;
    flow_node *node;
    flow_machine *machine;
    const flow_file *file;
} reader;

static const char *name_of(const reader *r, const flow_machine_state *state) {
    return flow_format(r->work, state->parent ? "node \"%s\": state \"%s\"" : "node \"%s\"",
                       r->node->id, state->lifetime.name);
}

/* NULL if it is left out or, with a fault, of another form. Lua cannot tell an empty list from an
 * empty object. */
static const flow_item *part_of(const reader *r, const flow_item *object, const char *key,
                                flow_form form, const char *what) {
    const flow_item *item = flow_item_find(object, key);
    if (!item || (form >= FLOW_FORM_LIST && item->form >= FLOW_FORM_LIST && !item->count))
        return NULL;
    return flow_expect(r->model, r->file, item, form, flow_format(r->work, "%s: \"%s\"", what, key))
               ? item
               : NULL;
}

/* ---- States ---------------------------------------------------------------------------------- */

static flow_machine_state *state_named(const reader *r, const char *name) {
    uint32_t place = flow_lookup_get(&r->machine->state_places, name, strlen(name));
    return place ? r->machine->states.items[place] : NULL;
}

/* With a `parent`, it must be one of its children. */
static flow_machine_state *need_state(const reader *r, const flow_item *name,
                                      const flow_machine_state *parent, const char *what) {
    flow_machine_state *found = state_named(r, name->text);
    if (found && (!parent || found->parent == parent)) return found;
    flow_guess guess = {.given = name->text};
    for (uint32_t i = 1; i < r->machine->states.count; i++)
        if (!parent || r->machine->states.items[i]->parent == parent)
            flow_guess_offer(&guess, r->machine->states.items[i]->lifetime.name);
    flow_item_fault(r->model, r->file, name, "%s: \"%s\": there is no state \"%s\"%s%s", what,
                    name->key, name->text, parent ? " in its own \"states\"" : "",
                    flow_guess_hint(r->work, &guess));
    return NULL;
}

static void check_state(const reader *r, flow_machine_state *state) {
    static const char *const keys[] = {"enter",  "tick", "exit", "transitions", "initial",
                                       "states", "note", "at",   "was",         NULL};
    const flow_item *item = state->item;
    const char *what = name_of(r, state), *name = item->key;
    if (!*name || !strcmp(name, "state") || !strcmp(name, "dt"))
        flow_node_fault(r->model, r->node, item, "a state cannot be named \"%s\"", name);
    if (state_named(r, name))
        flow_node_fault(r->model, r->node, item, "two states are named \"%s\": rename one", name);
    flow_lookup_put(r->work, &r->machine->state_places, name, strlen(name), state->lifetime.first);
    if (item->form != FLOW_FORM_LIST || item->count)
        flow_expect_keys(r->model, r->file, item, keys, what);
    part_of(r, item, "note", FLOW_FORM_TEXT, what);
    part_of(r, item, "at", FLOW_FORM_LIST, what);
    const flow_item *was = part_of(r, item, "was", FLOW_FORM_TEXT, what);
    state->was = was ? was->text : NULL;
    state->ticks = flow_item_find(item, "tick");
}

/* NOLINTNEXTLINE(misc-no-recursion): at most FLOW_MAX_STATE_DEPTH deep */
static flow_machine_state *read_state(const reader *r, const flow_item *item,
                                      flow_machine_state *parent, uint32_t depth) {
    if (depth > FLOW_MAX_STATE_DEPTH || r->machine->states.count > FLOW_MAX_STATES)
        flow_work_limit(r->work, r->file->path, item->line,
                        "node \"%s\": a machine has at most %d states, nested at most %d deep",
                        r->node->id, FLOW_MAX_STATES, FLOW_MAX_STATE_DEPTH);
    flow_machine_state *state = flow_take(r->work, flow_machine_state, 1);
    *state = (flow_machine_state){
        .lifetime = {.machine = r->node, .name = item->key, .first = r->machine->states.count},
        .item = item,
        .parent = parent};
    flow_work_push(r->work, &r->machine->states, state);
    if (parent) check_state(r, state);
    const char *what = name_of(r, state);
    const flow_item *states = part_of(r, item, "states", FLOW_FORM_OBJECT, what),
                    *initial = part_of(r, item, "initial", FLOW_FORM_TEXT, what);
    flow_machine_state **end = &state->child;
    for (uint32_t i = 0; states && i < states->count; i++, end = &(*end)->sibling)
        *end = read_state(r, &states->items[i], state, depth + 1);
    state->lifetime.last = r->machine->states.count - 1;
    if (initial)
        state->initial = need_state(r, initial, state, what);
    else if (states && parent && !flow_item_find(item, "initial"))
        flow_item_fault(r->model, r->file, item, "%s has \"states\", so it needs an \"initial\"",
                        what);
    return state;
}

/* ---- Transitions ----------------------------------------------------------------------------- */

/* "patrol.when[2]" for the state's second transition, and "when[2]" for the machine's own. */
static uint32_t add_input(const reader *r, const flow_transition *transition, const char *key,
                          flow_type type) {
    const flow_item *item = flow_item_find(transition->item, key);
    if (!item) return FLOW_NONE;
    const flow_machine_state *from = transition->from;
    const char *name =
        flow_format(r->work, "%s%s%s[%u]", from->parent ? from->lifetime.name : "",
                    from->parent ? "." : "", key, from->end_transition - from->first_transition);
    flow_add_input(r->model, r->node, &(flow_pin_row){.name = name, .type = type, .lazy = true},
                   item);
    return r->node->inputs.count - 1;
}

static void read_trigger(const reader *r, flow_transition *transition, const char *what) {
    const flow_item *item = transition->item, *on = flow_item_find(item, "on"),
                    *when = flow_item_find(item, "when"), *after = flow_item_find(item, "after");
    if (!!on + !!when + !!after != 1)
        flow_item_fault(r->model, r->file, item, "%s needs one of \"on\", \"when\" and \"after\"",
                        what);
    transition->trigger = on ? FLOW_ON : when ? FLOW_WHEN : FLOW_AFTER;
    if (on && part_of(r, item, "on", FLOW_FORM_TEXT, what))
        transition->event = flow_declaration_need(r->model, r->node, on, FLOW_EVENTS, on->text);
    transition->input = when ? add_input(r, transition, "when", FLOW_BOOL)
                             : add_input(r, transition, "after", FLOW_NUMBER);
    transition->from->ticks |= when != NULL;
}

static void read_transition(const reader *r, flow_machine_state *from, const flow_item *item) {
    static const char *const keys[] = {"on", "when", "after", "if", "to", "out", "note", NULL};
    if (r->machine->transitions.count == FLOW_MAX_TRANSITIONS)
        flow_work_limit(r->work, r->file->path, item->line,
                        "node \"%s\": a machine has at most %d transitions", r->node->id,
                        FLOW_MAX_TRANSITIONS);
    flow_transition *transition = flow_take(r->work, flow_transition, 1);
    *transition = (flow_transition){.item = item, .from = from};
    flow_work_push(r->work, &r->machine->transitions, transition);
    const char *what = flow_format(r->work, "%s: transition %u", name_of(r, from),
                                   ++from->end_transition - from->first_transition);
    if (!flow_expect_keys(r->model, r->file, item, keys, what)) return;
    read_trigger(r, transition, what);
    transition->guard = add_input(r, transition, "if", FLOW_BOOL);
    part_of(r, item, "note", FLOW_FORM_TEXT, what);
    const flow_item *to = part_of(r, item, "to", FLOW_FORM_TEXT, what);
    if (to) transition->to = need_state(r, to, NULL, what);
    if (!flow_item_find(item, "to") && !flow_item_find(item, "out"))
        flow_item_fault(r->model, r->file, item, "%s needs \"to\", \"out\" or both", what);
    if (transition->trigger == FLOW_WHEN && transition->to &&
        flow_state_holds(transition->to, from))
        flow_item_fault(r->model, r->file, to,
                        "%s: \"when\" never leads to a state that is active, as \"%s\" is here: "
                        "use \"on\" or \"after\" to enter it anew",
                        what, to->text);
}

static void read_transitions(const reader *r, flow_machine_state *state) {
    const flow_item *list =
        part_of(r, state->item, "transitions", FLOW_FORM_LIST, name_of(r, state));
    state->first_transition = state->end_transition = r->machine->transitions.count;
    for (uint32_t i = 0; list && i < list->count; i++) read_transition(r, state, &list->items[i]);
}

/* ---- The values of events -------------------------------------------------------------------- */

static uint32_t output_named(const flow_node *node, const char *name) {
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (!strcmp(node->outputs.items[i].name, name)) return i;
    return FLOW_NONE;
}

static const char *long_name(flow_work *work, const flow_declaration *event, uint32_t value) {
    return flow_concat(work, event->name, "_", event->lists[FLOW_LIST_INPUTS].items[value].name);
}

uint32_t flow_machine_output(flow_work *work, const flow_node *node, const flow_declaration *event,
                             uint32_t value) {
    uint32_t found = output_named(node, event->lists[FLOW_LIST_INPUTS].items[value].name);
    bool is_value =
        found != FLOW_NONE && found > FLOW_MACHINE_DT && !node->outputs.items[found].alias;
    return is_value ? found : output_named(node, long_name(work, event, value));
}

/* Events share an output where their values agree in name and type. */
static void add_value(const reader *r, const flow_lookup *types, const flow_transition *transition,
                      uint32_t place) {
    const struct flow_parameter *value = &transition->event->lists[FLOW_LIST_INPUTS].items[place];
    bool clashes = flow_lookup_get(types, value->name, strlen(value->name)) == FLOW_NONE;
    const char *name = clashes ? long_name(r->work, transition->event, place) : value->name;
    uint32_t known = output_named(r->node, name);
    if (r->node->outputs.count > r->machine->states.count + FLOW_MAX_MACHINE_VALUES)
        flow_work_limit(r->work, r->file->path, transition->item->line,
                        "node \"%s\": the events of a machine have at most %d values together",
                        r->node->id, FLOW_MAX_MACHINE_VALUES);
    if (clashes && flow_lookup_get(types, name, strlen(name)))
        flow_node_fault(r->model, r->node, transition->item,
                        "neither \"%s\" nor \"%s\" is free as the name of an output: rename that "
                        "value of event \"%s\"",
                        value->name, name, transition->event->name);
    else if (known == FLOW_NONE)
        flow_add_output(r->model, r->node, name, value->type)->enumeration = value->enumeration;
    else if (r->node->outputs.items[known].enumeration != value->enumeration)
        r->node->outputs.items[known].enumeration = NULL;
}

static void add_values(const reader *r) {
    flow_lookup types = {0}; /* by name; FLOW_NONE if there are several, or the name is taken */
    flow_transition **all = r->machine->transitions.items,
                    **end = all + r->machine->transitions.count;
    for (uint32_t i = 0; i < r->node->outputs.count; i++) {
        const char *name = r->node->outputs.items[i].name;
        flow_lookup_put(r->work, &types, name, strlen(name), FLOW_NONE);
    }
    for (flow_transition **at = all; at < end; at++) {
        for (uint32_t i = 0; (*at)->event && i < (*at)->event->lists[FLOW_LIST_INPUTS].count; i++) {
            const struct flow_parameter *value = &(*at)->event->lists[FLOW_LIST_INPUTS].items[i];
            uint32_t known = flow_lookup_get(&types, value->name, strlen(value->name));
            flow_lookup_put(r->work, &types, value->name, strlen(value->name),
                            known && known != value->type ? FLOW_NONE : value->type);
        }
    }
    for (flow_transition **at = all; at < end; at++)
        for (uint32_t i = 0; (*at)->event && i < (*at)->event->lists[FLOW_LIST_INPUTS].count; i++)
            add_value(r, &types, *at, i);
}

/* ---- The whole ------------------------------------------------------------------------------- */

static void read_property(const reader *r) {
    const flow_item *item = flow_setting(r->node, "property");
    flow_declaration *property =
        item ? flow_declaration_need(r->model, r->node, item, FLOW_PROPERTIES, item->text) : NULL;
    if (property && (property->type != FLOW_NAME || !property->own))
        flow_node_fault(r->model, r->node, item,
                        "\"%s\" must be a property of the entity's own, of type \"name\"",
                        item->text);
    r->machine->property = property;
    for (uint32_t i = 1; property && property->enumeration && i < r->machine->states.count; i++) {
        const flow_machine_state *state = r->machine->states.items[i];
        const char *fault =
            flow_member_fault(r->model, property->enumeration, state->lifetime.name);
        if (fault && !state->child)
            flow_node_fault(r->model, r->node, state->item, "\"%s\" cannot hold this state: %s",
                            item->text, fault);
    }
}

flow_machine *flow_machine_read(flow_model *model, flow_node *node, const flow_node_def *reading) {
    flow_machine *machine = flow_take(&model->work, flow_machine, 1);
    const reader r = {model, &model->work, node, machine, node->scope->file};
    uint32_t faults = model->work.log->faults;
    machine->node = node;
    const flow_machine_state *root = read_state(&r, node->item, NULL, 0);
    flow_read_through(model, node, FLOW_MACHINE_STATE, reading);
    for (uint32_t i = 1; i < machine->states.count; i++) {
        flow_lifetime *lifetime = &machine->states.items[i]->lifetime;
        flow_name_use(model, lifetime->name);
        flow_add_output(model, node, lifetime->name, FLOW_BOOL);
        lifetime->active = flow_read_through(model, node, node->outputs.count - 1, reading);
    }
    for (uint32_t i = 0; i < machine->states.count; i++)
        read_transitions(&r, machine->states.items[i]);
    if (machine->transitions.count) add_values(&r);
    read_property(&r);
    return root->initial && model->work.log->faults == faults ? machine : NULL;
}
