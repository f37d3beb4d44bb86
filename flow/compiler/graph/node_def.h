/* A node's row: its name, pins and meaning, written once in flow/compiler/nodes. The checker, the
 * compiler, the node reference and the schema all come from the rows. */
#ifndef FLOW_COMPILER_GRAPH_NODE_DEF_H
#define FLOW_COMPILER_GRAPH_NODE_DEF_H

#include "flow/value.h"

typedef struct flow_model flow_model;
typedef struct flow_node flow_node;
typedef struct flow_compiler flow_compiler;
typedef struct flow_typed_ref flow_typed_ref;

typedef enum flow_setting_kind {
    FLOW_SETTING_TEXT,
    FLOW_SETTING_FLAG,
    FLOW_SETTING_CHOICE, /* one of `choices`; the first by default */
    FLOW_SETTING_NAMES,  /* a list of texts */
    FLOW_SETTING_INPUTS, /* name -> input */
    FLOW_SETTING_LINKS,  /* name -> targets */
    FLOW_SETTING_STATES,
    FLOW_SETTING_TRANSITIONS,
    FLOW_SETTING_LIST,   /* which the row's `shape` reads */
    FLOW_SETTING_WIRABLE /* a text, or else a wire or expression that `shape` makes an input of */
} flow_setting_kind;

typedef struct flow_setting_row {
    const char *name;
    flow_setting_kind kind;
    bool required;
    const char *const *choices; /* ends in NULL */
} flow_setting_row;

/* What an input is when the file does not give it. */
typedef enum flow_fallback {
    FLOW_REQUIRED,
    FLOW_OPTIONAL, /* absent */
    FLOW_OR_SELF,
    FLOW_OR_VALUE,
    FLOW_OR_UP /* the vec3 [0, 1, 0] */
} flow_fallback;

typedef struct flow_pin_row {
    const char *name;
    flow_type type; /* 0: decided by the overloads, by `shape`, or by what feeds it */
    flow_fallback fallback;
    double value;
    bool lazy; /* evaluated by the node itself, once for each member of its loop */
} flow_pin_row;

typedef struct flow_in_row {
    const char *name;
    uint32_t first, count; /* the out events that it may fire in the same impulse */
    bool reads;            /* the inputs are evaluated for it */
} flow_in_row;

enum {
    FLOW_ROW_QUERY = 1 << 0,
    FLOW_ROW_SOURCE = 1 << 1,      /* fires with no link leading to it */
    FLOW_ROW_ONE_OF = 1 << 2,      /* its last act is always to fire exactly one out event */
    FLOW_ROW_AT_MOST_ONE = 1 << 3, /* it never fires two */
    FLOW_ROW_READ_ONLY = 1 << 4,   /* allowed in the effect phase */
    FLOW_ROW_DRAWS = 1 << 5,       /* a query that draws a random number */
    FLOW_ROW_CONDITIONAL = 1 << 6, /* in Lua, its operands after the first might not be evaluated */
    FLOW_ROW_VARIADIC = 1 << 7,    /* as a function, it takes two operands or more */
    FLOW_ROW_OWN_EVENTS = 1 << 8,  /* all its events come from `shape` */
    FLOW_ROW_AFFECTS = 1 << 9,     /* allowed only in the effect phase */
    FLOW_ROW_WRITES = 1 << 10,     /* it writes the state of the entity in its first input */
    FLOW_ROW_OPEN_ENDED = 1 << 20, /* as a function, it takes any number of optional inputs */
    FLOW_ROW_LISTS = 1 << 21,      /* its inputs are the items of its output */
    FLOW_ROW_SEARCHES = 1 << 13,   /* its inputs are a list, and an item to look for */
    FLOW_ROW_TAKES_ANY = 1 << 14,  /* a number serves as well as an int in an input with no type */
    FLOW_ROW_READS_OUTPUTS = 1 << 12, /* so its instances always keep them */
    FLOW_ROW_LASTS = 1 << 22,         /* its last in event ends what the others begin */
    FLOW_ROW_PORT = 1 << 11           /* a subgraph's `input` or `output` */
};

/* Each list ends at its first entry without a name. An action that lists no events has `in` and
 * `out`, and its `act` does not fire: `out` follows by itself. */
typedef struct flow_node_def {
    const char *name, *about;
    uint32_t flags;
    flow_setting_row settings[5];
    flow_in_row ins[5];
    flow_pin_row inputs[8];
    const char *outs[4]; /* one that no in event fires starts an impulse of its own */
    flow_pin_row outputs[5];
    /* For a query: its inputs' types and its result's, in letters (bool, int, number, vec3, entity,
     * text for a name, string for text, quat, and capitals for lists), as in "ii:i nn:n". The first
     * that fits is taken. */
    const char *overloads;
    /* For a query with no `evaluate`: 1 + the operation for each flow_machine_type of its last
     * input, applied to each component. */
    uint8_t operations[5];

    /* Adds the pins that depend on settings. */
    void (*shape)(flow_model *model, flow_node *node);
    /* Runs once the inputs' types are known; a query may set its outputs' types here. */
    void (*check)(flow_model *model, flow_node *node);
    /* The node's meaning. `in` holds the inputs' values. */
    void (*evaluate)(flow_compiler *c, flow_node *node, const flow_typed_ref *in,
                     flow_typed_ref *out);
    void (*act)(flow_compiler *c, flow_node *node, uint32_t event, const flow_typed_ref *in);
    /* For a FLOW_ROW_CONDITIONAL: a bool, false if the first input leaves this later one unused. */
    flow_typed_ref (*uses)(flow_compiler *c, flow_node *node, uint32_t input, flow_typed_ref first);
    /* Starts an impulse at out event `out`. By default `in` becomes the outputs, and it fires. */
    void (*start)(flow_compiler *c, flow_node *node, uint32_t out, const flow_typed_ref *in);
} flow_node_def;

/* The type that a letter of `overloads` stands for. */
static inline flow_type flow_letter_type(char letter) {
    static const char letters[] = " binvetsBINVETqQ";
    _Static_assert(sizeof letters == FLOW_TYPE_COUNT + 2, "each type needs a letter");
    flow_type type = FLOW_BOOL;
    while ((int)type < FLOW_TYPE_COUNT && letters[type] != letter) type++;
    return type;
}

/* Whether it is an action with just `in` and `out`. */
static inline bool flow_row_is_plain(const flow_node_def *row) {
    return !(row->flags & (FLOW_ROW_QUERY | FLOW_ROW_OWN_EVENTS)) && !row->ins[0].name &&
           !row->outs[0];
}

typedef struct flow_row_group {
    const char *title;
    const flow_node_def *rows;
    size_t count;
} flow_row_group;

/* All the nodes there are. A model is handed them, and knows only these few by name. */
typedef struct flow_node_catalog {
    const flow_row_group *const *groups;                                /* ends in NULL */
    const flow_node_def *literal, *self, *pass, *dot, *member, *custom; /* which no file names */
} flow_node_catalog;

#endif
