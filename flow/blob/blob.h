/* The blob: one little-endian block with offsets and no pointers, run where it lies.
 *
 *   +--------------------------------+----------------+---------+-----+---------+---------+
 *   | envelope: the same for ever    | rest of header | table 0 | ... | table n | sources |
 *   +--------------------------------+----------------+---------+-----+---------+---------+
 *
 * Tables start on multiples of 8 and padding is zero. A flow_string is an offset into `strings`,
 * whose texts end in NUL; offset 0 is "". Tables of named things are sorted by name unless their
 * order means something. */
#ifndef FLOW_BLOB_H
#define FLOW_BLOB_H

#include "blob/instructions.h"
#include "flow/army.h"

#define FLOW_BLOB_MAGIC                                                                            \
    "\x89"                                                                                         \
    "FLOWB\r\n"

/* Raise it with any change to this file, instructions.h or the headers in abi/. */
enum { FLOW_BLOB_REVISION = 4 };

enum {
    FLOW_MAX_LOOPS = 8,           /* loops within loops, and open lists, across GOSUBs */
    FLOW_MAX_CALLS = 1024,        /* GOSUBs within GOSUBs, not counting tail ones */
    FLOW_MAX_NESTING = 128,       /* branches and loops within each other, in one routine */
    FLOW_MAX_SERVICE_WORDS = 320, /* into or out of one service */
    FLOW_MAX_KEYS = 4,            /* columns in a table's key */
    FLOW_MAX_WORK = 1 << 26       /* instructions on a routine's longest path, each loop once */
};

#define FLOW_NONE UINT32_MAX

typedef uint32_t flow_string;

/* Items [first, first + count) of a table; in the header, a byte offset and a count. */
typedef struct flow_span {
    uint32_t first, count;
} flow_span;

typedef struct flow_blob_pin {
    flow_string name;
    uint32_t type; /* flow_type; 0 for the name of an in or out event */
} flow_blob_pin;

typedef enum flow_role {
    FLOW_ROLE_PROPERTY,
    FLOW_ROLE_VARIABLE,    /* the scene calls it "behaviour.name" */
    FLOW_ROLE_STATE,       /* a node's state or kept output: "node.name" */
    FLOW_ROLE_EFFECT,      /* an effect's combined value, by the effect's name; never stored to */
    FLOW_ROLE_EFFECT_COUNT /* its contributions, an int; only present if the graph reads it */
} flow_role;

/* What a reload or a restore does with a node's state that running instances lack. */
typedef enum flow_lack {
    FLOW_LACK_DEFAULT, /* it starts at its default, since only a new node can lack it */
    FLOW_LACK_LISTED,  /* likewise, but the node may have run without keeping it, so it is listed */
    FLOW_LACK_STOPS,   /* where "node.on" is true the node cannot go on: it stops, and is listed */
    FLOW_LACK_RESUMES, /* if this int is lacking or is not the template, it becomes that, and the
                          field's `resume` runs in the next update */
    FLOW_LACK_BIT /* plus n: "node.arrived[x]" is bit n of "node.arrived" in a save of format 1 */
} flow_lack;

/* What each instance has. Field i's cells (one for each word) follow field i - 1's. */
typedef struct flow_blob_field {
    flow_value value[FLOW_MAX_VALUE_WORDS]; /* the template */
    flow_string name;
    flow_string was; /* its name before a node was renamed, or "" */
    uint32_t type, role, cell;
    /* For the bool that holds whether a tick node or tween is on, 1 + its phase; else 0. A row
     * ticks in a phase if the tick is FLOW_TICK_ALWAYS or one of that phase's switches is true. */
    uint32_t switches;
    uint8_t is_moment;  /* 1 for a reading of the clock, which follows the entity's time scale */
    uint8_t is_scratch; /* 1 if it only carries a value round a loop: no save or reload keeps it */
    uint16_t lack;      /* see flow_lack, for this and the next */
    uint32_t resume;
} flow_blob_field;

/* Every declared property, own or not, and each other behaviour's variable that is used: what is
 * reached through a handle. Remote cells are numbered as cells are. */
typedef struct flow_blob_remote {
    flow_string name;
    uint32_t type, cell;
} flow_blob_remote;

/* Every declared event. "spawned" and "destroyed" stand here if the graph handles them. */
typedef struct flow_blob_event {
    flow_string name;
    flow_span values; /* pins, as are the spans below unless said otherwise */
} flow_blob_event;

/* The default of one of an event's values, held as a field's is. They are sorted by event. */
typedef struct flow_blob_default {
    flow_value value[FLOW_MAX_VALUE_WORDS];
    uint32_t event, place;
} flow_blob_default;

typedef struct flow_blob_function {
    flow_string name;
    flow_span inputs, outputs;
    uint32_t query;
} flow_blob_function;

/* Every declared effect. Each one that is received also has a FLOW_ROLE_EFFECT field. */
typedef struct flow_blob_effect {
    flow_value value[FLOW_MAX_VALUE_WORDS];
    flow_string name;
    uint32_t type, combine, foreign;
} flow_blob_effect;

typedef struct flow_blob_node_type {
    flow_string name;
    flow_span in_events, out_events, later, inputs, outputs, state;
} flow_blob_node_type;

/* A routine runs in one of three variants, which share its registers; a GOSUB stays in its variant.
 * A blob holds only the watched one's instructions. See variants.h for the other two. */
typedef enum flow_variant {
    FLOW_PLAIN,   /* reports no changes */
    FLOW_WATCHED, /* calls CHANGED after each store that changes a property or variable */
    FLOW_TRACED,  /* and TRACE before each node; in a stripped blob, the same as FLOW_WATCHED */
    FLOW_VARIANT_COUNT
} flow_variant;

/* One variant of a routine. Variants that came out the same are equal in every member. */
typedef struct flow_blob_body {
    flow_span code;      /* instructions */
    flow_span registers; /* registers and kinds, which run in step */
    uint32_t arguments, constants;
} flow_blob_body;

typedef struct flow_blob_routine {
    flow_string name;    /* the id of the first node that it starts from */
    uint32_t edit_count; /* its trace edits follow those of the routine before */
    flow_blob_body bodies[FLOW_VARIANT_COUNT]; /* opening sets the others from the watched one, and
                                                  from how long the traced one is */
} flow_blob_routine;

/* What becomes of an instruction in the other variants. */
enum {
    FLOW_NOT_PLAIN = 1,    /* the plain one leaves it out; an IF or ELSE, with all of its block */
    FLOW_STEADY_PLAIN = 2, /* there, this LOAD is FLOW_STEADY */
    FLOW_ONLY_TRACED = 4   /* only while a routine is compiled */
};

/* One difference of the traced variant from the watched one. */
typedef struct flow_trace_edit {
    uint32_t place;               /* in the watched body; a routine's edits are sorted by it */
    flow_instruction instruction; /* goes before the one there, unless it `replaces` that */
} flow_trace_edit;

typedef enum flow_hearing { FLOW_HEARS_SELF, FLOW_HEARS_ANY, FLOW_HEARS_NAMED } flow_hearing;

/* In running order. The routine takes the event's words (for a change, the value and the previous
 * one), and then, unless it hears only itself, the entity that the event was sent to. */
typedef struct flow_blob_handler {
    uint32_t event;  /* or FLOW_NONE for a change */
    uint32_t change; /* remotes, or FLOW_NONE */
    uint32_t hearing;
    flow_string entity; /* for FLOW_HEARS_NAMED */
    uint32_t routine;
} flow_blob_handler;

/* Where an impulse starts later: a timer, a request's outcome, or a game's node firing. */
typedef struct flow_blob_resume {
    flow_string name, was; /* "node.out_event" */
    flow_span args;        /* what the routine takes */
    uint32_t routine;
} flow_blob_resume;

typedef struct flow_blob_spawn {
    flow_string prefab; /* "" for SPAWN_NAMED, which is given it */
    flow_span properties;
} flow_blob_spawn;

/* One use of a game's node. Resume `later` + i fires later event i, and takes a bool (whether the
 * outputs are to be set) and then the outputs. */
typedef struct flow_blob_custom {
    flow_string node, was;
    uint32_t type, later;
} flow_blob_custom;

typedef struct flow_blob_step {
    uint32_t property; /* remotes */
    uint32_t kind;     /* flow_step_kind */
} flow_blob_step;

typedef struct flow_blob_check {
    double limit;
    uint32_t property, limit_property; /* remotes; the second may be FLOW_NONE */
    uint32_t comparison, unused;
} flow_blob_check;

typedef struct flow_blob_request {
    flow_string node, was;
    flow_span steps, checks;     /* of those tables */
    uint32_t accepted, rejected; /* resumes, with the same args */
} flow_blob_request;

enum {
    FLOW_QUERY_PREFAB = 1,  /* `population` is a prefab's name, not a behaviour's */
    FLOW_QUERY_ORDERED = 2, /* SELECT lists by spawn number */
    FLOW_QUERY_FOUND = 4,   /* the shape was worked out from a filter or a branch */
    FLOW_QUERY_INT = 8      /* QUERY and FOLD fail if the value does not fit in an int */
};

/* As flow_query_def. FOLD works on the list's values, and QUERY on the `value` property. */
typedef struct flow_blob_query {
    flow_string node, population;
    uint32_t flags, shape, fold;
    uint32_t position, value; /* remotes, or FLOW_NONE */
    uint32_t test_count;
    struct {
        uint32_t property, comparison;
    } tests[FLOW_MAX_TESTS];
} flow_blob_query;

/* One column of a table that the graph reads, whose one pin has its type; or the table's key, with
 * a pin for each of its columns. Its cells follow those of the one before. A key's are a hash table
 * of `rows` entries, each the key's words and then the row's number, or zeros: see blob/keys.h. */
typedef struct flow_blob_column {
    flow_string name;
    flow_span pins;
    uint32_t first, rows;
    uint16_t is_key, seed;
} flow_blob_column;

/* What happens at a point in a trace. */
typedef enum flow_site_kind {
    FLOW_SITE_ACTS,   /* an in event is about to act, with these inputs */
    FLOW_SITE_PASSES, /* the same, and `out` always follows */
    FLOW_SITE_STARTS, /* an out event starts an impulse, with these outputs */
    FLOW_SITE_FIRES   /* any other out event fires; only the debugger hears of this */
} flow_site_kind;

/* A `log` node or a FAIL, whose message is its subject, or a point in a trace: see flow_trace. */
typedef struct flow_blob_site {
    flow_string node, type, event, subject, file;
    uint32_t line, kind; /* flow_site_kind */
    flow_span pins;
} flow_blob_site;

/* A list or text that the graph spells out. Its words follow those of the one before: a list's
 * items, or the one name that has a text's bytes. The default of a field of such a type is 0 if it
 * is empty, and otherwise 1 + its place here. */
typedef struct flow_blob_literal {
    uint32_t type;
    flow_span words;
} flow_blob_literal;

/* Where a node stands in the graph's text. A stripped blob keeps nodes' numbers, but not these. */
typedef struct flow_blob_node {
    flow_string id, file;
    uint32_t line;
} flow_blob_node;

/* X(name, item) */
#define FLOW_BLOB_TABLES(X)                                                                        \
    X(fields, flow_blob_field)                                                                     \
    X(remotes, flow_blob_remote)                                                                   \
    X(events, flow_blob_event)                                                                     \
    X(defaults, flow_blob_default)                                                                 \
    X(functions, flow_blob_function)                                                               \
    X(effects, flow_blob_effect)                                                                   \
    X(node_types, flow_blob_node_type)                                                             \
    X(handlers, flow_blob_handler)                                                                 \
    X(resumes, flow_blob_resume)                                                                   \
    X(spawns, flow_blob_spawn)                                                                     \
    X(customs, flow_blob_custom)                                                                   \
    X(steps, flow_blob_step)                                                                       \
    X(checks, flow_blob_check)                                                                     \
    X(requests, flow_blob_request)                                                                 \
    X(queries, flow_blob_query)                                                                    \
    X(columns, flow_blob_column)                                                                   \
    X(cells, flow_value)                                                                           \
    X(literals, flow_blob_literal)                                                                 \
    X(literal_words, flow_value)                                                                   \
    X(sites, flow_blob_site)                                                                       \
    X(traces, flow_blob_site)                                                                      \
    X(pins, flow_blob_pin)                                                                         \
    X(names, flow_string) /* every name that a constant or a default holds */                      \
    X(routines, flow_blob_routine)                                                                 \
    X(instructions, flow_instruction)                                                              \
    X(marks, uint8_t) /* in step with the instructions, or empty */                                \
    X(edits, flow_trace_edit)                                                                      \
    X(nodes, flow_blob_node)                                                                       \
    X(operands, uint32_t)                                                                          \
    X(registers, flow_value)                                                                       \
    X(kinds, uint8_t)                                                                              \
    X(strings, char)

/* What every version can read of every other's blob. `sources` is a byte offset and a count of
 * files, the main one first. Each is a 32-bit path size, a 32-bit text size, the path (relative to
 * the main file's folder) with a NUL that its size counts, and the text, with no padding. */
typedef struct flow_blob_envelope {
    char magic[8];
    uint64_t checksum; /* flow_hash() of all that follows it */
    uint32_t size, revision;
    char version[16]; /* FLOW_VERSION, padded with NULs */
    flow_span sources;
} flow_blob_envelope;
_Static_assert(sizeof(flow_blob_envelope) == 48, "the same in every version");

enum { FLOW_TICK_ALWAYS = 1 }; /* some tick node of the phase is never switched off */

typedef struct flow_blob {
    flow_blob_envelope envelope;
    flow_string name;
    uint32_t cell_count, remote_cell_count, unused;
    struct {
        uint32_t routine; /* takes dt; FLOW_NONE if there is no tick in this phase */
        uint32_t flags;
    } ticks[FLOW_PHASE_COUNT];
#define FLOW_BLOB_SPAN(name, item) flow_span name;
    FLOW_BLOB_TABLES(FLOW_BLOB_SPAN)
#undef FLOW_BLOB_SPAN
} flow_blob;

/* flow_blob_fields(blob)[i], and so on. */
#define FLOW_BLOB_ITEMS(name, item)                                                                \
    static inline const item *flow_blob_##name(const flow_blob *blob) {                            \
        return (const item *)(const void *)((const char *)blob + blob->name.first);                \
    }
FLOW_BLOB_TABLES(FLOW_BLOB_ITEMS)
#undef FLOW_BLOB_ITEMS

static inline const char *flow_blob_text(const flow_blob *blob, flow_string string) {
    return flow_blob_strings(blob) + string;
}

/* Nodes are numbered from 1. NULL for any number that the blob does not describe. */
static inline const flow_blob_node *flow_blob_node_at(const flow_blob *blob, uint32_t number) {
    return number - 1 < blob->nodes.count ? &flow_blob_nodes(blob)[number - 1] : NULL;
}

#endif
