#include "scene/core/budget.h"

#include "base/error.h"

bool flow_overspent(flow_scene *scene, const char *kind, const char *name) {
    scene->budget = 0;
    if (scene->failure.status == FLOW_OK)
        flow_error_set(&scene->failure, FLOW_ERROR_BUDGET,
                       "%s \"%s\": the budget of %llu queued events and loop iterations is spent",
                       kind, name, (unsigned long long)scene->def.budget);
    return false;
}

bool flow_charge(flow_scene *scene, uint64_t amount, const char *behaviour) {
    if (amount > scene->budget)
        return flow_overspent(scene, "behaviour", behaviour ? behaviour : "");
    scene->budget -= amount;
    return true;
}
