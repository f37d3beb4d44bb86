/* Timers that multiply from update to update. See budget/audit.h. */
#ifndef FLOW_SCENE_TIMERS_HOARDS_H
#define FLOW_SCENE_TIMERS_HOARDS_H

#include "scene/core/scene.h"

/* As an update begins: if too many timers wait, begins the audit and tells it whose they are. */
void flow_find_hoards(flow_scene *scene);
/* As an audited update ends: cancels those of the causes that were stopped for multiplying. */
void flow_cancel_multiplied_timers(flow_scene *scene);

#endif
