/* What lowering a model and writing its blob share. */
#ifndef FLOW_COMPILER_LOWER_COMPILER_H
#define FLOW_COMPILER_LOWER_COMPILER_H

#include "compiler/graph/model.h"
#include "ir/regalloc.h"

/* A field, with what only the blob's table needs of it. */
typedef struct flow_named_field {
    const char *name, *was, *own_name;
    flow_type type;
    flow_role role;
    flow_value value[FLOW_MAX_VALUE_WORDS];
    uint32_t switches, lack, resume; /* see flow_blob_field */
    bool is_moment, is_scratch;      /* likewise */
    uint32_t number;                 /* in order of making */
    struct flow_named_field *next;   /* of the same node */
} flow_named_field;

/* An entry that the scene calls, or an in event that is compiled apart and reached by GOSUB. */
typedef struct flow_routine {
    flow_node **nodes; /* an entry starts at out event `out` of each */
    uint32_t node_count, out;
    flow_signature arguments;
    flow_in_event *in, *until;
    struct flow_routine *next; /* for the same in event */
    flow_ir ir;
    uint32_t number; /* in order of making */
} flow_routine;

typedef struct flow_trace_point {
    const flow_node *node;
    const char *event;
    flow_site_kind kind;
} flow_trace_point;

/* What an aggregate over a list keeps as it goes: see nodes/list_loops.c. */
typedef struct flow_list_tally {
    flow_named_field *count, *best, *place;
} flow_list_tally;

struct flow_compiler {
    flow_model *model;
    flow_work *work;
    flow_ir_context context;
    flow_lookup string_places;
    FLOW_ARRAY(flow_named_field *) fields; /* in step with the context's */
    FLOW_ARRAY(flow_routine *) routines;
    FLOW_ARRAY(flow_trace_point) trace_points;
    FLOW_ARRAY(const flow_node *) numbered; /* node number n is item n - 1 */

    /* While a routine is lowered. */
    flow_ir ir;
    flow_node *origin, *asking; /* the action in hand, and any query that is evaluated for it */
    flow_in_event *until; /* where the paths being lowered join: the caller goes on from there */
    FLOW_ARRAY(flow_ref) words;
    FLOW_ARRAY(flow_ref) counted; /* those of the words that are lists or text */
    FLOW_ARRAY(struct flow_pending {
        flow_node *node;
        uint32_t next;
    })
    pending;
    FLOW_ARRAY(flow_node *) evaluated; /* for this action */
    uint32_t action, depth, nesting, loops, allowance;
    uint64_t effort;
    FLOW_ARRAY(flow_list_tally) tallies;
    uint32_t folds; /* how many of them are in use */

    flow_blob head;
    flow_ir_code code; /* it and the context's queries join the tables last */
    struct {
#define FLOW_GROWING_TABLE(name, item) FLOW_ARRAY(item) name;
        FLOW_BLOB_TABLES(FLOW_GROWING_TABLE)
#undef FLOW_GROWING_TABLE
    } tables;
};

/* The instance's own field for a property, or NULL. */
static inline flow_named_field *flow_own_field(const flow_declaration *property) {
    return property->variable ? property->variable->field : property->field;
}

#endif
