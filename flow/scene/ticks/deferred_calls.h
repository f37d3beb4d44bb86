/* A worker's services. It records DEFERRED calls on a tape, and counts what it spends. */
#ifndef FLOW_SCENE_TICKS_DEFERRED_CALLS_H
#define FLOW_SCENE_TICKS_DEFERRED_CALLS_H

#include "scene/core/scene.h"

/* On a tape: the node and service (in the low byte) and the word count; the row and the index. */
enum { FLOW_CALL_WORDS = 2 };

void flow_worker_services(const flow_scene *scene, flow_services *services);

/* Makes the calls of a tape, from its first. */
void flow_replay(flow_context *context, flow_value *call, size_t words);

#endif
