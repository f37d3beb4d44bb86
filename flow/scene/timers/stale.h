/* Cancelling timers, and sweeping away those that were cancelled or whose entity has died. */
#ifndef FLOW_SCENE_TIMERS_STALE_H
#define FLOW_SCENE_TIMERS_STALE_H

#include "scene/core/records.h"
#include "scene/storage/table.h"
#include "scene/timers/timers.h"

static inline uint64_t *flow_last_cancel(flow_scene *scene, flow_prefab prefab, uint32_t code) {
    return code < FLOW_CODE_RESUME
               ? &scene->events.items[code].cancelled
               : &scene->tables.items[prefab]->cancelled[code - FLOW_CODE_RESUME];
}

/* A cancel ends its timers in the groups up to its own sequence, and no timer joins those later. */
static inline bool flow_may_be_cancelled(flow_scene *scene, uint64_t sequence, uint32_t code,
                                         flow_prefab prefab) {
    return scene->timers->cancels.count && sequence <= *flow_last_cancel(scene, prefab, code);
}

bool flow_is_cancelled(const flow_scene *scene, uint64_t sequence, const flow_value *record);

/* As flow_timer_is_stale(), given the entity's prefab. */
static inline bool flow_is_stale(flow_scene *scene, uint64_t sequence, const flow_value *record,
                                 flow_prefab prefab) {
    return !prefab || (flow_may_be_cancelled(scene, sequence, record->head.event, prefab) &&
                       flow_is_cancelled(scene, sequence, record));
}

/* Takes the entity from each stale record, and returns how many are left. */
uint32_t flow_void_stale(flow_scene *scene, flow_timer *timer);

#endif
