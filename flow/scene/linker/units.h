/* Which functions an attachment's linked code has, in an order that is the same every time. */
#ifndef FLOW_SCENE_LINKER_UNITS_H
#define FLOW_SCENE_LINKER_UNITS_H

#include "base/buffer.h"
#include "lir/lir.h"
#include "scene/link/code.h"
#include "scene/lower/cells.h"

/* Larger graphs, and larger routines of any graph, are left to the interpreter. In instructions. */
enum { FLOW_LARGEST_LINKED_GRAPH = 200000, FLOW_LARGEST_LINKED_ROUTINE = 20000 };

/* Is given each unit, with its kind and index set. FLOW_ERROR_LIMIT leaves that one out. */
typedef flow_status (*flow_unit_fn)(void *user, flow_unit unit, const flow_lir *f);

/* `guesses` are what flow_guess_owners() gave at any time, and `f` is only room to work in. Only
 * machine code `pauses`. Stops at the first failure. */
flow_status flow_each_unit(flow_scene *scene, flow_attachment *attachment, uint64_t guesses,
                           bool pauses, flow_lir *f, flow_unit_fn visit, void *user);

/* What linking it costs, in instructions of its blob. */
uint64_t flow_linking_cost(const flow_attachment *attachment);

/* As in `door/lock/push/burst`: the prefab, the behaviour, the node that it starts from and its
 * kind. */
void flow_print_unit(const flow_attachment *attachment, flow_unit unit, flow_buffer *text);

#endif
