/* Events from outside: those that were posted, and those given to an update. */
#ifndef FLOW_SCENE_EVENTS_INBOX_H
#define FLOW_SCENE_EVENTS_INBOX_H

#include "scene/core/scene.h"

/* Delivers outside events, each with all that it leads to. */
void flow_deliver_records(flow_scene *scene, const flow_value *records, size_t words,
                          bool from_host);

#endif
