/* The templates that random graphs are made of. In them, ` stands for a double quote, and:
 *
 *   $b $i $n $v $e $s   an expression: bool, int, number, vec3, entity or name
 *   $B $I $N $V $E $S   an input of that type: a literal, a wire or an expression
 *   $t $k $p $g         an expression: text, or a list of ints, vec3s or entities
 *   $T $K $P $G         an input of that type
 *   $q $r $Q $R         likewise a quat, and a list of them
 *   $o                  where an out event leads: later nodes of the same region
 *   $l                  likewise, for an event that fires later and so may lead back
 *   $@                  this node's id
 *   $(x$)               a literal, which in an edited graph is an expression
 *   $~                  the events `in` and `other`, which change places in an edited graph
 *   {{a|b}}             one of the choices, which do not nest
 */
#ifndef GRAMMAR_H
#define GRAMMAR_H

#include <stddef.h>

/* A region is a node that starts impulses and the nodes that it leads to. */
enum {
    IN_HANDLER = 1,
    IN_VECTOR = 2, /* a tick of arithmetic, branches and sends */
    IN_BATCH = 4,  /* a tick that does nothing which must wait its turn */
    IN_EFFECT = 8,
    IN_UPDATE = 16,
    IN_PART = 32 /* the subgraph */
};

enum {
    STARTS = 1,
    QUERY = 2,
    HEAVY = 4,    /* visits or spawns entities */
    INFERRED = 8, /* its outputs' types follow from its inputs' */
    SPREADS = 16, /* spawns, or sends to or hears from all, so that no army has it */
    NEARBY = 32   /* asks about neighbours, and goes on into helper nodes; only armies have it */
};

typedef struct node_template {
    unsigned regions, flags;
    const char *text;
    const char *in_events; /* beside `in`, with spaces between */
    const char *outputs;   /* each a type's letter, a colon and a name, with spaces between */
} node_template;

typedef struct expression_template {
    char type;
    unsigned regions;
    const char *text;
} expression_template;

extern const char declarations[], variables[], part_interface[];
extern const node_template node_templates[];
/* Whole ticks of kinds that chance seldom makes. Each starts a region, and holds several nodes. */
extern const node_template several_tweens, plain_tick;
extern const expression_template leaves[], expressions[];
extern const size_t node_template_count, leaf_count, expression_count;

#endif
