/* The transaction step of an update. */
#ifndef FLOW_SCENE_TRANSACTIONS_COMMIT_H
#define FLOW_SCENE_TRANSACTIONS_COMMIT_H

#include "scene/core/scene.h"

/* Tries the waiting requests, and queues their outcomes. */
void flow_admit_requests(flow_scene *scene);

#endif
