/* The curves of a tween. */
#ifndef FLOW_COMPILER_NODES_EASING_H
#define FLOW_COMPILER_NODES_EASING_H

#include "compiler/lower/builder.h"

/* Their names. It ends in NULL. */
extern const char *const flow_easings[];

/* The curve at this place in that list, at a share `t` of the time. */
flow_ref flow_emit_ease(flow_compiler *c, uint32_t easing, flow_ref t);

#endif
