/* A state machine as the compiler holds it. machine_reader.c reads its states and transitions,
 * machine_plan.c breaks its work into steps, and state_machine.c writes each step as IR.
 *
 * An instance keeps a bool for each state, so a reload finds its state by name like any other, and
 * the bools of the states that tick are the tick's switches. A step is an in event of the machine's
 * node, most of them hidden, and leads to further steps by ordinary links. The checker therefore
 * finds cycles through a machine, and lowering shares its code, as they do for any nodes. */
#ifndef FLOW_COMPILER_NODES_MACHINE_H
#define FLOW_COMPILER_NODES_MACHINE_H

#include "compiler/graph/lifetimes.h"

enum {
    FLOW_MAX_STATES = 256,
    FLOW_MAX_TRANSITIONS = 1024,
    FLOW_MAX_STATE_DEPTH = 16,
    FLOW_MAX_MACHINE_VALUES = 256 /* of the events that it hears, together */
};

enum { FLOW_MACHINE_STATE, FLOW_MACHINE_DT }; /* its first outputs */

/* The root stands for the machine itself, and is always active. */
typedef struct flow_machine_state {
    flow_lifetime lifetime; /* has its name, and its place in the list */
    const char *was;
    const flow_item *item;
    struct flow_machine_state *parent, *initial, *child, *sibling;
    uint32_t first_transition, end_transition;
    bool ticks;
    uint32_t enter, leave, leave_children; /* steps */
    uint32_t tick;                         /* an out event, if it has one */
    struct flow_named_field *field;
    flow_node *tracer; /* stands for it in traces */
} flow_machine_state;

typedef enum flow_trigger { FLOW_ON, FLOW_WHEN, FLOW_AFTER } flow_trigger;

typedef struct flow_transition {
    const flow_item *item;
    flow_machine_state *from, *to; /* the second may be NULL */
    flow_trigger trigger;
    flow_declaration *event;
    uint32_t input, guard; /* `when` or `after`, and `if`; FLOW_NONE if there is none */
    flow_node *timer;      /* for `after` */
    const char *key, *was; /* what that is known by */
    uint32_t take;         /* a step */
} flow_transition;

typedef enum flow_step_role {
    FLOW_GO,             /* the in event that is named after `state` */
    FLOW_ENTER,          /* `state` becomes active */
    FLOW_LEAVE,          /* it and all within it cease to be, if it is */
    FLOW_LEAVE_CHILDREN, /* those within it do */
    FLOW_CHOOSE,         /* fires its first out if `state` is active, else its second */
    FLOW_TRY,            /* likewise if `transition` applies */
    FLOW_TAKE,
    FLOW_BEGIN,
    FLOW_SETTLE /* puts an instance in order after an edit */
} flow_step_role;

typedef struct flow_machine_step {
    flow_step_role role;
    flow_machine_state *state;
    flow_transition *transition;
} flow_machine_step;

typedef struct flow_machine {
    flow_node *node;
    FLOW_ARRAY(flow_machine_state *) states; /* each before those within it; the root first */
    FLOW_ARRAY(flow_transition *) transitions;
    flow_lookup state_places;
    FLOW_ARRAY(flow_machine_step) steps; /* in step with the node's in events */
    flow_declaration *property;
    flow_node *settler;
    bool is_steered;       /* some link leads to one of its in events */
    uint32_t begin, check; /* out events: when it is spawned, and to try the conditions */
} flow_machine;

/* NULL after a fault. `reading` is the row of the queries that tell which states are active. */
flow_machine *flow_machine_read(flow_model *model, flow_node *node, const flow_node_def *reading);
/* Gives the node its events. `helper` is the row of the nodes that start its impulses. */
void flow_machine_plan(flow_model *model, flow_machine *machine, const flow_node_def *helper);
/* The machine's output for a value of an event that it hears. */
uint32_t flow_machine_output(flow_work *work, const flow_node *node, const flow_declaration *event,
                             uint32_t value);

static inline bool flow_state_holds(const flow_machine_state *outer,
                                    const flow_machine_state *inner) {
    return flow_lifetime_holds(&outer->lifetime, &inner->lifetime);
}

/* The state without children in which entering `state` ends. */
static inline flow_machine_state *flow_initial_leaf(flow_machine_state *state) {
    while (state->initial) state = state->initial;
    return state;
}

#endif
