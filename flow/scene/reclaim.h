/* Giving back the memory that the dead have left. */
#ifndef FLOW_SCENE_RECLAIM_H
#define FLOW_SCENE_RECLAIM_H

#include "scene/core/scene.h"

/* Ends an update: removes the dead rows, and now and then shrinks what has become mostly empty. */
void flow_reclaim(flow_scene *scene);

#endif
