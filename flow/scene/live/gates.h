/* Carrying a `multi_gate` whose outs have been edited. Its state "node.used[a,b+c]" has a bit for
 * each out that has fired, and its label names each out by its targets. */
#ifndef FLOW_SCENE_LIVE_GATES_H
#define FLOW_SCENE_LIVE_GATES_H

#include "scene/live/lacks.h"

void flow_carry_gates(flow_migration *migration, const flow_filling *filling);

#endif
