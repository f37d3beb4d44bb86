/* Prefabs whose entities spawn their own kind from Lua callbacks. Each refusal raises an error,
 * which takes far longer than one in a graph, so these are stopped at a smaller size than libflow
 * would. docs/budget.md has the rule. */
#ifndef FLOW_LUA_CORE_BREEDING_H
#define FLOW_LUA_CORE_BREEDING_H

#include "core/binding.h"

void flow_binding_limit_breeding(binding *scene, uint64_t budget);

bool flow_binding_overbreeds(binding *scene, flow_prefab prefab);

/* Whether a spawn is to be refused. Asking twice gives the same answer. */
BINDING_INLINE bool overbreeds(binding *scene, flow_prefab prefab) {
    return scene->running && flow_binding_overbreeds(scene, prefab);
}

/* `index` is where the scene's table stands. */
BINDING_RAISES void flow_binding_raise_breeding(lua_State *L, const binding *scene, int index,
                                                flow_prefab prefab);

#endif
