/* The budget, which bounds the work of one update. */
#ifndef FLOW_SCENE_CORE_BUDGET_H
#define FLOW_SCENE_CORE_BUDGET_H

#include "base/attributes.h"
#include "scene/core/scene.h"

/* Takes from the budget, or records that `behaviour` has spent it and returns false. */
bool flow_charge(flow_scene *scene, uint64_t amount, const char *behaviour);
/* Empties the budget and records whose fault that was, as in `behaviour "trap"`. Returns false. */
FLOW_COLD bool flow_overspent(flow_scene *scene, const char *kind, const char *name);

#endif
