/* Where a scene's time goes (docs/live.md). Graphs go on running in their own executors and on all
 * threads, with the same results. */
#ifndef FLOW_TIMING_H
#define FLOW_TIMING_H

#include "flow/scene.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum flow_part_kind {
    FLOW_PART_UPDATE,    /* all updates, with everything that ran in them */
    FLOW_PART_BEHAVIOUR, /* the sum of its handlers and ticks */
    FLOW_PART_HANDLER,   /* of an event or a change, or what runs when a timer or a request ends */
    FLOW_PART_TICK,
    FLOW_PART_LOOP,    /* a search, and the filter and body that run for its members */
    FLOW_PART_QUERY,   /* a search that is answered without a loop */
    FLOW_PART_FUNCTION /* a bound function or node type, whoever calls it */
} flow_part_kind;

/* A part's time includes that of the loops, queries and functions that run within it. */
typedef struct flow_part_time {
    flow_part_kind kind;
    const char *behaviour; /* "" for the update and for a function */
    const char *name;      /* a graph's node, or a function; otherwise "" */
    const char *subject;   /* the event, the changed property, the phase or the population; or "" */
    uint64_t calls;        /* exact, but see docs/live.md. A tick has one for each entity. */
    uint64_t members;      /* that a loop or a query visited */
    double seconds;        /* estimated from samples, where a call takes under 10 microseconds */
} flow_part_time;

/* "update", "behaviour", "handler" and so on. */
FLOW_API const char *flow_part_kind_text(flow_part_kind kind);

/* IDLE. Turning it on starts from zero; turning it off keeps what it has. A function that is bound
 * later is timed from the next update. */
FLOW_API flow_status flow_set_time_profile(flow_scene *scene, bool on);

/* IDLE. Calls `visit` once for each part that has run, the costliest first. The texts last as long
 * as the scene. */
FLOW_API flow_status flow_read_time_profile(flow_scene *scene,
                                            void (*visit)(void *user, const flow_part_time *part),
                                            void *user);

/* IDLE. Writes the latest 131,072 calls that were timed, as JSON in Chrome's Trace Event Format. */
FLOW_API flow_status flow_write_chrome_trace(flow_scene *scene, flow_write_fn write, void *user);

/* A measure of each node's work that is free of noise, from the count profile (flow_set_profile()).
 * `visit` is called for each operation of the bytecode, with its node and how often that ran. */
typedef void (*flow_operations_fn)(void *user, const char *behaviour, const char *node,
                                   uint64_t runs);
FLOW_API void flow_read_operations(const flow_scene *scene, flow_operations_fn visit, void *user);

#ifdef __cplusplus
}
#endif

#endif
