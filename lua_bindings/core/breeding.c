#include "core/breeding.h"

#include "core/errors.h"

enum { USUAL_BULK = 1 << 21, LEAST_FULL = 4096, GROWTH_IN_FULL = 64, LONGEST_LINE = 8 };

void flow_binding_limit_breeding(binding *scene, uint64_t budget) {
    if (!budget) budget = FLOW_DEFAULT_BUDGET;
    uint64_t bulk = budget < USUAL_BULK ? budget : USUAL_BULK;
    if (bulk < budget / 8) bulk = budget / 8;
    scene->breeding.full = bulk / 8 > LEAST_FULL ? bulk / 8 : LEAST_FULL;
}

/* Whether the latest spawns of each kind lead from `ancestor` to `prefab`. */
static bool descends(const binding *scene, flow_prefab prefab, flow_prefab ancestor) {
    for (int i = 0; prefab != ancestor && i < LONGEST_LINE; i++) {
        const struct birth *born = &scene->breeding.births[prefab % REMEMBERED_PREFABS];
        if (born->prefab != prefab) return false;
        prefab = born->parent;
    }
    return prefab == ancestor;
}

bool flow_binding_overbreeds(binding *scene, flow_prefab prefab) {
    flow_prefab parent = flow_prefab_of(scene->scene, scene->running_for);
    if (parent != prefab)
        scene->breeding.births[prefab % REMEMBERED_PREFABS] = (struct birth){prefab, parent};
    if (!descends(scene, parent, prefab)) return false;
    struct brood *brood = &scene->breeding.broods[prefab % REMEMBERED_PREFABS];
    uint64_t count = flow_count(scene->scene, prefab), full = scene->breeding.full;
    if (count < full) {
        if (brood->prefab == prefab) brood->prefab = 0;
        return false;
    }
    double now = flow_time(scene->scene);
    if (brood->prefab != prefab || (brood->time != now && !brood->refused))
        *brood = (struct brood){prefab, false, now, count};
    brood->refused |= count > brood->first_count + full / GROWTH_IN_FULL;
    return brood->refused;
}

/* Pushes the name of the script whose callback or job is running, or returns NULL. */
static const char *running_script(lua_State *L, int index) {
    const char *const path[] = {"_world", "running", "script"};
    lua_pushvalue(L, index);
    for (size_t i = 0; i < sizeof path / sizeof *path && lua_istable(L, -1); i++) {
        lua_getfield(L, -1, path[i]);
        lua_remove(L, -2);
    }
    return lua_tostring(L, -1);
}

void flow_binding_raise_breeding(lua_State *L, const binding *scene, int index,
                                 flow_prefab prefab) {
    const char *script = running_script(L, index), *behaviour = scene->running->behaviour;
    const char *culprit = script      ? lua_pushfstring(L, "script \"%s\": ", script)
                          : behaviour ? lua_pushfstring(L, "behaviour \"%s\": ", behaviour)
                                      : "";
    flow_binding_raise(L, "%sprefab \"%s\" breeds past the %d entities that the budget allows it",
                       culprit, flow_prefab_name(scene->scene, prefab), (int)scene->breeding.full);
}
