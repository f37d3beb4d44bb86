/* A graph as the checker sees it: subgraphs expanded, expressions and literals turned into query
 * nodes, and every link and wire resolved. flow_model_run() builds it. */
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
        const struct flow_declaration *enumeration;
        flow_value value[FLOW_MAX_VALUE_WORDS]; /* of the fallback */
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
    FLOW_ENUMS, /* these three share their names: see data.h */
    FLOW_CONSTANTS,
    FLOW_TABLES,
    FLOW_PROPERTIES,
    FLOW_EVENTS,
    FLOW_FUNCTIONS,
    FLOW_EFFECTS,
    FLOW_CHECKS,
    FLOW_NODE_TYPES,
    FLOW_VARIABLES, /* by their path */
    FLOW_SECTION_COUNT
} flow_section;

/* What a name can stand for besides a declaration. */
enum { FLOW_A_NODE = FLOW_SECTION_COUNT, FLOW_A_FILE };

/* A place where a file uses a name: some bytes of an item's text, or of its key. */
typedef struct flow_reference {
    const flow_file *file;
    const flow_item *item;
    uint32_t kind; /* a flow_section, or one of the above */
    const char *name, *at;
    size_t length;
} flow_reference;

typedef struct flow_declaration {
    const char *name, *was;
    const flow_file *file;
    const flow_item *item;
    uint32_t index; /* in its section, once that is sorted */
    flow_type type;
    flow_value value[FLOW_MAX_VALUE_WORDS];
    bool own, has_default, query;
    const struct flow_declaration *enumeration; /* that its names are of; an enum's is itself */
    struct flow_data *data;                     /* for an enum or a table */
    flow_combine combine;
    flow_signature lists[FLOW_LIST_COUNT];
    struct flow_declaration *variable;            /* for the property "this_behaviour.variable" */
    struct flow_named_field *field, *count_field; /* the compiler's */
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
    bool open;      /* it took the type of what feeds it */
    bool needs_int; /* it is fed ints, and numbers would not do */
    uint32_t turn;  /* the input that is evaluated in this one's place in the order */
    const flow_item *item;
    flow_wire source;
    const flow_declaration *enumeration; /* that a name must be of */
    bool only_compared;                  /* with that enum's members, so any name will do */
} flow_input;

typedef struct flow_output {
    const char *name;
    flow_type type; /* 0 until known, and after a fault */
    uint8_t mark;
    bool widens;      /* it is a number where `like` is an int */
    bool is_item;     /* it is an item of the list at `like` */
    bool read_as_int; /* some input takes it as an int */
    bool needs_int;   /* and that input, or one that it leads to, could not take a number */
    uint32_t like;    /* 1 + the input whose type it has, or 0 */
    flow_node *wide;  /* if it needs to be an int that wraps, a copy that gives the number */
    flow_node *alias; /* the query that wires to it really read */
    const flow_declaration *enumeration, *held_to[2]; /* see enums.h */
} flow_output;

/* The phases in which an in event can act, as bits 1 << flow_phase. Events count as ticks. */
typedef struct flow_in_event {
    const char *name; /* NULL if no file can link to it */
    flow_node *node;
    uint32_t first, count;
    bool reads;
    uint8_t mark, phases;
    uint32_t links;      /* that lead here */
    uint32_t order;      /* above that of every in event that it can reach */
    uint32_t work, size; /* nodes that it makes act at most, and on all its paths together */
    struct flow_in_event *after; /* the in event with which its impulse always goes on to its end */
    uint32_t depth;              /* along `after` */
    uint32_t round;              /* of the last walk in lifetimes.c to have come here */
    uint32_t visits, trace;      /* the compiler's, as is the next */
    struct flow_routine *routines;
} flow_in_event;

typedef struct flow_out_event {
    const char *name;
    const flow_item *item;
    FLOW_ARRAY(flow_in_event *) links;
    bool fired;                         /* by an in event; otherwise it starts impulses */
    struct flow_lifetime *lifetime;     /* the state in which a machine fires it, or NULL */
    uint32_t trace, fire_trace, resume; /* the compiler's */
} flow_out_event;

/* How a literal that is an int was written. */
typedef enum flow_spelling {
    FLOW_SPELT_AS_INT,
    FLOW_SPELT_AS_NUMBER, /* 5.0 or 5e0, outside expressions */
    FLOW_SPELT_AS_BITS,   /* 0xFFFFFFFF, which as an int is -1 */
    FLOW_SPELT_TOO_LARGE  /* 100000 * 100000 */
} flow_spelling;

struct flow_node {
    const flow_node_def *row; /* NULL after a fault */
    const char *id, *was;
    flow_scope *scope;
    const flow_item *item; /* NULL for a part of another node's input */
    uint32_t line;
    const char *pin;             /* for such a part, that input */
    flow_node *owner;            /* and that node */
    const flow_item *expression; /* for a part of one, its text */
    uint32_t offset;             /* and the part's place in that */
    FLOW_ARRAY(flow_input) inputs;
    FLOW_ARRAY(flow_output) outputs;
    FLOW_ARRAY(flow_in_event) ins;
    FLOW_ARRAY(flow_out_event) outs;
    uint32_t args; /* where its `args` or `properties` start among the inputs */
    flow_declaration *declaration;
    const char *subject;                    /* the name that it is about */
    flow_scope *inner;                      /* for a subgraph */
    flow_value value[FLOW_MAX_VALUE_WORDS]; /* for a literal */
    flow_spelling spelling;
    bool constant;        /* `value` is an int that follows from literals */
    flow_phase phase;     /* for a tick or tween */
    flow_hearing hearing; /* for `on` and `on_change`, which `watches` */
    const char *heard;
    struct flow_machine *machine;                 /* for a state machine */
    FLOW_ARRAY(flow_node *) listeners;            /* which hear its events, as `on` nodes do */
    FLOW_ARRAY(struct flow_lifetime *) lifetimes; /* the states that begin it */
    bool faulty; /* a fault was found in its type or settings, so it may lack pins */
    bool query, ticks, watches, draws, draws_for_others, reads_effects, reached;
    uint32_t readers; /* inputs that are wired to it */
    uint8_t mark;
    /* The compiler's. */
    struct flow_named_field *fields;
    flow_typed_ref *values;
    uint32_t action, member, record, number;
};

struct flow_model {
    flow_work work;
    const flow_node_catalog *catalog;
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
    FLOW_ARRAY(struct flow_literal {
        flow_type type;
        uint32_t count;
        const flow_value *words;
    })
    literals; /* see list_literals.h */
    flow_lookup literal_places;
    FLOW_ARRAY(flow_file *) chain; /* the files being expanded */
    flow_node *unknown;            /* stands in for what could not be resolved */
    const flow_node *reading;      /* the node whose pins are being made or connected, for faults */
    bool describing;               /* only then are references kept */
    FLOW_ARRAY(flow_reference) references;
};

/* The nodes, and then the parts. */
static inline uint32_t flow_node_count(const flow_model *model) {
    return model->nodes.count + model->parts.count;
}
static inline flow_node *flow_node_at(const flow_model *model, uint32_t i) {
    return i < model->nodes.count ? model->nodes.items[i]
                                  : model->parts.items[i - model->nodes.count];
}

static inline flow_type flow_source_type(flow_wire source) {
    return source.node ? source.node->outputs.items[source.output].type : 0;
}
static inline flow_type flow_input_type(const flow_node *node, uint32_t input) {
    return flow_source_type(node->inputs.items[input].source);
}

#endif
