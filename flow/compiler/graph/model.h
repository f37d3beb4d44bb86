/* A graph as the checker sees it: subgraphs expanded, expressions and literals turned into query
 * nodes, and every link and wire resolved. The stages at the end of this file build it in order. */
#ifndef FLOW_COMPILER_GRAPH_MODEL_H
#define FLOW_COMPILER_GRAPH_MODEL_H

#include "blob/blob.h"
#include "compiler/graph/compilation.h"
#include "compiler/graph/node_def.h"
#include "compiler/json/document.h"

enum {
    FLOW_FORMAT = 1,
    FLOW_MAX_NODES = 250000,  /* with subgraphs expanded, and counting variables */
    FLOW_MAX_TERMS = 2000000, /* the same, with each literal and operator as one more */
    FLOW_MAX_FILE_DEPTH = 32, /* subgraphs or `use`s within each other */
    FLOW_MAX_FILES = 10000,
    FLOW_MAX_EXPRESSION_DEPTH = 100,
    FLOW_MAX_FAN_OUT = 1000000 /* nodes that one impulse can make act, each loop body once */
};

/* A declared list of names, with types unless they name events. */
typedef struct flow_signature {
    struct flow_parameter {
        const char *name;
        flow_type type;
        const flow_item *fallback;
    } * items;
    uint32_t count;
} flow_signature;

typedef enum flow_list_kind {
    FLOW_LIST_INPUTS, /* also an event's values */
    FLOW_LIST_OUTPUTS,
    FLOW_LIST_STATE,
    FLOW_LIST_IN_EVENTS,
    FLOW_LIST_OUT_EVENTS,
    FLOW_LIST_LATER,
    FLOW_LIST_COUNT
} flow_list_kind;

typedef struct flow_file {
    const char *path;     /* as it is read and shown */
    const char *relative; /* to the main file's folder */
    const char *bytes;
    size_t size;
    flow_item root;
    bool faulty, declared;
    flow_signature interface[FLOW_LIST_COUNT];
} flow_file;

typedef enum flow_section {
    FLOW_PROPERTIES,
    FLOW_EVENTS,
    FLOW_FUNCTIONS,
    FLOW_EFFECTS,
    FLOW_CHECKS,
    FLOW_NODE_TYPES,
    FLOW_VARIABLES, /* by their path */
    FLOW_SECTION_COUNT
} flow_section;

typedef struct flow_declaration {
    const char *name, *was;
    const flow_file *file;
    const flow_item *item;
    uint32_t index; /* in its section, once that is sorted */
    flow_type type;
    flow_value value[3];
    bool own, has_default, query;
    flow_combine combine;
    flow_signature lists[FLOW_LIST_COUNT];
    struct flow_declaration *variable;         /* for the property "this_behaviour.variable" */
    struct flow_ir_field *field, *count_field; /* the compiler's */
} flow_declaration;

/* One use of a file: the main one, or a subgraph. */
typedef struct flow_scope {
    flow_file *file;
    const char *prefix, *old_prefix;           /* "door/", and what that was before any renaming */
    flow_node *use;                            /* NULL for the main file */
    const flow_item *table;                    /* "nodes" */
    flow_node *nodes;                          /* in step with it */
    flow_node **input_passes, **output_passes; /* in step with the file's interface */
} flow_scope;

typedef struct flow_wire {
    flow_node *node; /* NULL: an optional input that was left out */
    uint32_t output;
} flow_wire;

typedef struct flow_input {
    const char *name;
    flow_type type; /* what it must be fed; 0 until known */
    bool lazy;
    uint32_t turn; /* the input that is evaluated in this one's place in the order */
    const flow_item *item;
    flow_wire source;
} flow_input;

typedef struct flow_output {
    const char *name;
    flow_type type; /* 0 until known, and after a fault */
    uint8_t mark;
    bool widens;      /* it is a number where `like` is an int */
    uint32_t like;    /* 1 + the input whose type it has, or 0 */
    flow_node *alias; /* the query that wires to it really read */
} flow_output;

/* The phases in which an in event can act, as bits 1 << flow_phase. Events count as ticks. */
typedef struct flow_in_event {
    const char *name; /* NULL if no file can link to it */
    flow_node *node;
    uint32_t first, count;
    bool reads;
    bool looped; /* some loop's body reaches it */
    uint8_t mark, phases;
    uint32_t links;      /* that lead here */
    uint32_t order;      /* above that of every in event that it can reach */
    uint32_t work, size; /* nodes that it makes act at most, and on all its paths together */
    struct flow_in_event *after; /* the in event with which its impulse always goes on to its end */
    uint32_t depth;              /* along `after` */
    uint32_t visits, trace;      /* the compiler's, as is the next */
    struct flow_routine *routines;
} flow_in_event;

typedef struct flow_out_event {
    const char *name;
    const flow_item *item;
    FLOW_ARRAY(flow_in_event *) links;
    bool fired;             /* by an in event; otherwise it starts impulses */
    uint32_t trace, resume; /* the compiler's */
} flow_out_event;

struct flow_node {
    const flow_node_def *row; /* NULL after a fault */
    const char *id, *was;
    flow_scope *scope;
    const flow_item *item; /* NULL for a part of another node's input */
    uint32_t line;
    const char *pin;  /* for such a part, that input */
    flow_node *owner; /* and that node */
    FLOW_ARRAY(flow_input) inputs;
    FLOW_ARRAY(flow_output) outputs;
    FLOW_ARRAY(flow_in_event) ins;
    FLOW_ARRAY(flow_out_event) outs;
    uint32_t args; /* where its `args` or `properties` start among the inputs */
    flow_declaration *declaration;
    const char *subject;  /* the name that it is about */
    flow_scope *inner;    /* for a subgraph */
    flow_value value[3];  /* for a literal */
    flow_phase phase;     /* for a tick or tween */
    flow_hearing hearing; /* for `on` and `on_change`, which `watches` */
    const char *heard;
    bool faulty; /* a fault was found in its type or settings, so it may lack pins */
    bool query, ticks, watches, draws, draws_for_others, reads_effects, reached;
    uint8_t mark;
    /* The compiler's. */
    struct flow_ir_field *fields;
    flow_typed_ref *values;
    uint32_t action, member, record;
};

struct flow_model {
    flow_work work;
    const flow_graph_options *options;
    const char *name;
    FLOW_ARRAY(flow_file *) files;
    flow_lookup file_places;
    const char *folder;
    bool sealed; /* only the files that it was given exist */
    struct {
        FLOW_ARRAY(flow_declaration *) all;
        flow_lookup places;
    } sections[FLOW_SECTION_COUNT];
    FLOW_ARRAY(const flow_node_def *) rows;
    flow_lookup row_places;
    FLOW_ARRAY(flow_node *) nodes; /* those that files name, by id */
    FLOW_ARRAY(flow_node *) parts; /* the rest */
    FLOW_ARRAY(const char *) names;
    FLOW_ARRAY(flow_file *) chain; /* the files being expanded */
    flow_node *unknown;            /* stands in for what could not be resolved */
};

/* ---- Faults --------------------------------------------------------------------------------- */

void flow_file_fault(flow_model *model, const flow_file *file, uint32_t line, const char *format,
                     ...) FLOW_PRINTF(4, 5);
/* At `where`, or with NULL at the node itself. */
void flow_node_fault(flow_model *model, const flow_node *node, const flow_item *where,
                     const char *format, ...) FLOW_PRINTF(4, 5);
void flow_node_warning(flow_model *model, const flow_node *node, const char *format, ...)
    FLOW_PRINTF(3, 4);
/* Each reports a fault about `what` if it returns false. `keys` ends in NULL. */
bool flow_expect(flow_model *model, const flow_file *file, const flow_item *item, flow_form form,
                 const char *what);
bool flow_expect_keys(flow_model *model, const flow_file *file, const flow_item *item,
                      const char *const *keys, const char *what);
/* The place of `item` among `choices`, or 0 if it is NULL or, with a fault, not one of them. */
uint32_t flow_choose(flow_model *model, const flow_file *file, const flow_item *item,
                     const char *const *choices, const char *what);

/* ---- Files and declarations ----------------------------------------------------------------- */

/* The first file added is the main one. The bytes must outlive the model. */
flow_file *flow_file_add(flow_model *model, const char *relative, const void *bytes, size_t size);
/* Opens the file that `item` names and puts it on model->chain, for the caller to take off. NULL
 * after a fault. */
flow_file *flow_file_enter(flow_model *model, const flow_file *from, const flow_item *item);
/* Takes in what the scope's file declares, and what the files that it uses do. */
void flow_declare(flow_model *model, flow_scope *scope);
flow_declaration *flow_declaration_find(const flow_model *model, flow_section section,
                                        const char *name);
/* The same, with a fault on the node if there is none. */
flow_declaration *flow_declaration_need(flow_model *model, flow_node *node, const flow_item *where,
                                        flow_section section, const char *name);
flow_declaration *flow_variable_find(flow_model *model, const flow_scope *scope, const char *name);
/* The property by which the scene knows a variable. */
flow_declaration *flow_variable_property(flow_model *model, flow_declaration *variable);
/* A literal's type, or 0 if the item is none. */
flow_type flow_literal_read(flow_model *model, const flow_item *item, flow_value value[3]);
flow_name flow_name_use(flow_model *model, const char *text);
/* Why a literal is not of this type, as in `needs a number, but "5" is text: ...`. */
const char *flow_literal_mismatch(flow_model *model, const flow_item *item, flow_type wanted);

/* ---- Nodes, for rows' `shape` and `check` ---------------------------------------------------- */

const flow_node_def *flow_row_find(const flow_model *model, const char *name);
flow_node *flow_node_find(const flow_scope *scope, const char *id);
/* A query that is a part of `owner`, with the pins of its row, and `item` for its first input. */
flow_node *flow_part_new(flow_model *model, flow_node *owner, const char *pin,
                         const flow_node_def *row, const flow_item *item);
flow_wire flow_literal_new(flow_model *model, flow_node *owner, const char *pin, flow_type type,
                           const flow_value value[3]);
flow_input *flow_add_input(flow_model *model, flow_node *node, const flow_pin_row *pin,
                           const flow_item *item);
flow_output *flow_add_output(flow_model *model, flow_node *node, const char *name, flow_type type);
void flow_add_outputs(flow_model *model, flow_node *node, const flow_signature *signature);
void flow_add_in(flow_model *model, flow_node *node, flow_in_row in);
void flow_add_out(flow_model *model, flow_node *node, const char *name, const flow_item *targets);
/* One input for each parameter, from "args". */
void flow_add_args(flow_model *model, flow_node *node, const flow_signature *signature);
/* One input for each item of "args", and an output that hands it back. */
void flow_add_carried(flow_model *model, flow_node *node);
/* One out event for each name, linked by "out_events". */
void flow_add_named_outs(flow_model *model, flow_node *node, const flow_signature *names);
void flow_add_link(flow_model *model, flow_out_event *out, flow_in_event *in);
/* Reports the keys of a setting that are in neither signature; the second may be NULL. */
void flow_expect_named(flow_model *model, flow_node *node, const char *setting,
                       const flow_signature *names, const flow_signature *more);
/* NULL if it was left out or is of the wrong form. */
const flow_item *flow_setting(const flow_node *node, const char *name);
bool flow_setting_flag(const flow_node *node, const char *name, bool fallback);
uint32_t flow_setting_choice(const flow_node *node, const char *name);
/* Looks the setting up in a section, and makes it the node's subject and declaration. */
flow_declaration *flow_setting_declared(flow_model *model, flow_node *node, const char *name,
                                        flow_section section);

static inline flow_type flow_source_type(flow_wire source) {
    return source.node ? source.node->outputs.items[source.output].type : 0;
}
static inline flow_type flow_input_type(const flow_node *node, uint32_t input) {
    return flow_source_type(node->inputs.items[input].source);
}
/* The output of that name, through any alias; a NULL node if there is none. */
flow_wire flow_output_find(flow_node *node, const char *name);
/* Reports a missing output of `from` on `node`, and gives model->unknown. */
flow_wire flow_output_missing(flow_model *model, flow_node *node, const flow_input *input,
                              const flow_node *from, const char *name);
flow_wire flow_expression_read(flow_model *model, flow_node *node, const flow_input *input,
                               const flow_item *text);

/* ---- Stages --------------------------------------------------------------------------------- */

void flow_model_expand(flow_model *model);  /* files, declarations and nodes */
void flow_model_shape(flow_model *model);   /* pins */
void flow_model_connect(flow_model *model); /* links, wires and expressions */
void flow_model_type(flow_model *model);
void flow_model_follow(flow_model *model); /* cycles, fan-out, phases and what never runs */

/* Runs all the stages on text, or on the sources in a blob, and calls `use` if they find no fault.
 */
flow_status flow_model_run(const void *bytes, size_t size, const char *path,
                           const flow_graph_options *options,
                           void (*use)(flow_model *model, void *user), void *user,
                           flow_error *error);
bool flow_is_blob(const void *bytes, size_t size);

#endif
