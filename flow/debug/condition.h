/* A breakpoint's condition: comparisons, joined by `and` and `or`. It is read as the game runs,
 * from the values at hand, so a game needs no compiler for it. */
#ifndef FLOW_DEBUG_CONDITION_H
#define FLOW_DEBUG_CONDITION_H

#include "debug/debugger.h"

typedef struct flow_comparison_term flow_comparison_term;

/* An empty text gives NULL, which always holds. */
flow_status flow_condition_read(flow_arena *arena, const char *text,
                                const flow_comparison_term **condition, flow_error *error);
/* One that cannot be worked out holds, and sets `*unknown` to the name that it lacks. */
bool flow_condition_holds(flow_scene *scene, const flow_comparison_term *condition,
                          const flow_moment *moment, const char **unknown);

#endif
