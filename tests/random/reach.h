/* Which parts of linked code a game has reached, so that a run can show that it tried them all. */
#ifndef REACH_H
#define REACH_H

#include "flow.h"

#define REACHES(X)                                                                                 \
    X(VECTORS, "a vector loop over many rows")                                                     \
    X(VECTOR_ITEMS, "a vector loop that reads items of lists")                                     \
    X(BURST, "a long burst")                                                                       \
    X(REQUEST, "a request's own code")                                                             \
    X(ORDERED_PASS, "a tick in order")                                                             \
    X(SPARSE_PASS, "a sparse tick")                                                                \
    X(DENSE_AGAIN, "a sparse tick that became dense")                                              \
    X(SHARED_PREFAB, "two graphs in one prefab")                                                   \
    X(PARTS, "a sparse tick in parts")                                                             \
    X(FUSED, "fused ticks")                                                                        \
    X(DISPATCHER, "a dispatcher of outside events")                                                \
    X(QUEUE_DISPATCHER, "a dispatcher of the queue")                                               \
    X(PAUSE, "a send that paused twice")                                                           \
    X(RELINKED, "code that was linked anew")                                                       \
    X(STATE_MACHINE, "a state machine")                                                            \
    X(SCALED_TICK, "a tick of entities with a time scale")                                         \
    X(HELD_TIMER, "a timer of an entity with a time scale")                                        \
    X(CANCEL_ONE, "the cancel of one key of a delay")                                              \
    X(REMAINDER, "a node that keeps its remainder")                                                \
    X(PROMOTION, "a cell that left its record between updates")                                    \
    X(BUSY_PROMOTION, "a cell that left its record during a call of the host")

typedef enum reach {
#define REACH_ENUM(name, text) REACH_##name,
    REACHES(REACH_ENUM) REACH_COUNT
#undef REACH_ENUM
} reach;

/* These give a bit for each reach, and count only prefabs that have entities and linked code. */

/* After an update. Looking for vector loops costs a link, so `known` bits are not looked for. */
uint32_t reached_by_scene(flow_scene *scene, uint32_t known);
/* Before the rows are asked for that property's column. */
uint32_t reached_by_column(flow_scene *scene, const flow_rows *rows, flow_property property,
                           bool busy);
/* Before many events of this kind are posted to entities of the prefab, one after another. */
uint32_t reached_by_burst(const flow_scene *scene, flow_prefab prefab, flow_event event);

#endif
