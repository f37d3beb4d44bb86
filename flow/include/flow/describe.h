/* What an editor needs to know of nodes and graphs, as JSON (docs/describing.md). */
#ifndef FLOW_DESCRIBE_H
#define FLOW_DESCRIBE_H

#include "graph.h"

/* The text of a graph, which may have faults. The first four are as for flow_graph_compile(), but
 * `report` is not called. */
typedef struct flow_draft {
    const void *bytes;
    size_t size;
    const char *path;
    const flow_graph_options *options;
} flow_draft;

/* The types, the kinds of declaration, and the built-in nodes. `allocator` may be NULL. */
FLOW_API flow_status flow_describe_catalog(const flow_allocator *allocator, flow_write_fn write,
                                           void *user, flow_error *error);

/* The graph's declarations, each node's pins with their types, links and wires, and all faults,
 * warnings and advice. A fault in the graph is part of the description, and no failure. */
FLOW_API flow_status flow_describe_graph(const flow_draft *draft, flow_write_fn write, void *user,
                                         flow_error *error);

/* `side` is "ins", "outs", "inputs" or "outputs". */
typedef struct flow_pin_place {
    const char *node, *side, *name;
} flow_pin_place;

/* The nodes that can be added to the graph or, unless `pin` is NULL, joined to that pin. */
FLOW_API flow_status flow_describe_offers(const flow_draft *draft, const flow_pin_place *pin,
                                          flow_write_fn write, void *user, flow_error *error);

/* Give `setting`, or `before`: an expression of that node, up to the cursor. */
typedef struct flow_cursor {
    const char *node, *setting, *before;
} flow_cursor;

/* What may be written at the cursor. */
FLOW_API flow_status flow_describe_completions(const flow_draft *draft, const flow_cursor *cursor,
                                               flow_write_fn write, void *user, flow_error *error);

typedef struct flow_renaming {
    const char *kind; /* "node", "file", or the key of a section, such as "properties" */
    const char *name, *to;
    /* For a declaration: the file that has it, if the graph is only to follow where it takes that
     * file in. NULL for one that the graph itself knows. */
    const char *declared_in;
    bool keep_was; /* the old name was never saved, so a `was` that is there stays */
} flow_renaming;

/* The edits to the graph's files that make a rename. FLOW_ERROR_CLASH if the new name is taken, or
 * cannot be written where the old one is. */
FLOW_API flow_status flow_describe_renaming(const flow_draft *draft, const flow_renaming *renaming,
                                            flow_write_fn write, void *user, flow_error *error);

#endif
