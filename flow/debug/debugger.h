/* A scene's debugger. Entities are known by their spawn numbers, which a restore keeps. When memory
 * runs out it shows less, and the game goes on. */
#ifndef FLOW_DEBUG_DEBUGGER_H
#define FLOW_DEBUG_DEBUGGER_H

#include "compiler/json/document.h"
#include "compiler/json/writer.h"
#include "flow/debug.h"
#include "scene/core/observer.h"

typedef struct flow_debugger flow_debugger;

/* One line from the editor, and the answer so far, in which an object is open. */
typedef struct flow_debug_request {
    struct flow_debug_request *next;
    flow_arena arena;
    const char *line;
    flow_item body;
    double id; /* 0 once it is answered, or if no answer is wanted */
    flow_buffer answer;
    flow_error error;
} flow_debug_request;

/* What becomes of a request that comes while graphs run or stand at a stop. */
typedef enum flow_when {
    FLOW_ANY_TIME,
    FLOW_ONLY_IDLE, /* it waits, but is refused at a stop */
    FLOW_ONCE_IDLE, /* it is answered at once, and waits */
    FLOW_ABANDONING /* it waits, and every impulse ends until then */
} flow_when;

typedef struct flow_command {
    const char *name;
    flow_when when;
    flow_status (*run)(flow_debugger *d, flow_debug_request *request);
} flow_command;

/* A node, by texts that last as long as the debugger. */
typedef struct flow_node_name {
    const char *behaviour, *node;
} flow_node_name;

/* A moment at which a breakpoint may stop. */
typedef struct flow_moment {
    flow_entity self;
    const flow_node_name *name; /* NULL for a write by the game */
    const char *event;
    flow_pins pins;
    const flow_value *values;
    flow_entity written; /* for a write, whose property it is; the one pin is its value */
    flow_property property;
    uint32_t breakpoint; /* 1 + its place, or 0 */
} flow_moment;

enum { FLOW_LOG_LENGTH = 500 };

typedef struct flow_log_entry {
    uint64_t number, frame, entity;
    const char *kind;
    flow_buffer text;
} flow_log_entry;

struct flow_debugger {
    flow_observer observer; /* first: see flow_debugger_of() */
    flow_scene *scene;
    flow_allocator allocator;
    flow_debug_def def;
    flow_arena arena;
    flow_map texts; /* see flow_debugger_text() */
    uint64_t frame;

    /* link.c */
    bool closed, abandoning;
    flow_debug_request *in_hand, *waiting;
    uint64_t heard_at;          /* when the link was last looked at */
    uint32_t countdown;         /* trace points until the clock is next looked at */
    struct flow_player *player; /* NULL for a game, as are the next two */
    const flow_command *player_commands;
    void (*describe_player)(flow_debugger *d, flow_debug_request *request);

    /* counts.c */
    FLOW_ARRAY(struct flow_counted_graph *) graphs;
    flow_map graph_places; /* by blob */
    uint64_t links, turn, focus, edition;
    bool announced;
    uint32_t prints; /* since the last look */
    uint64_t sample_began;
    uint32_t sample_weight, sample_countdown, sample_seed;
    double clock_cost;
    FLOW_ARRAY(struct flow_unhandled) unhandled;
    flow_map unhandled_places;

    /* writers.c */
    flow_services services;
    FLOW_ARRAY(struct flow_written) written;
    flow_map written_places; /* by property */

    /* breakpoints.c */
    struct {
        struct flow_breakpoint *items; /* in the arena, with their conditions */
        uint32_t count;
    } breakpoints;
    flow_arena breakpoint_arena;
    const flow_moment *stop;
    bool stepping, muted;
    uint64_t stepped; /* the entity that a step follows, or 0 for any */

    /* edits.c */
    FLOW_ARRAY(struct flow_edit) edits;

    /* log.c */
    uint64_t logged;
    flow_log_entry log[FLOW_LOG_LENGTH];
};

static inline flow_debugger *flow_debugger_of(const flow_scene *scene) {
    return (flow_debugger *)(void *)scene->observer;
}

/* NULL when out of memory. It observes no scene yet. */
flow_debugger *flow_debugger_new(const flow_debug_def *def, flow_allocator allocator);
/* Leaves its present scene, if any, for this one, which may be NULL. Both must be idle. */
flow_status flow_debugger_move(flow_debugger *d, flow_scene *scene);
void flow_debugger_free(flow_debugger *d);

#endif
