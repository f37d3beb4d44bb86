/* Delivering records that are for many prefabs. Each one's route and row are a miss of the
 * cache, and its call is a wrong guess for the processor. So records are looked up a few ahead, and
 * what they need arrives while the processor waits for the code of those before. */
#ifndef FLOW_SCENE_EVENTS_STRETCH_H
#define FLOW_SCENE_EVENTS_STRETCH_H

#include "base/attributes.h"
#include "scene/core/scene.h"

/* The record's event, or NULL if it is malformed. */
static inline const flow_event_entry *flow_event_of(const flow_scene *scene, const flow_value *at,
                                                    const flow_value *end) {
    if (FLOW_UNLIKELY(at->head.event >= scene->events.count)) return NULL;
    const flow_event_entry *entry = &scene->events.items[at->head.event];
    bool whole = entry->head.bits == at->bits && end - at >= 2 + (ptrdiff_t)entry->head.head.words;
    if (FLOW_UNLIKELY(!whole)) return NULL;
    FLOW_ASSUME(entry);
    return entry;
}

/* These deliver some of the records that start before `stop`, each with all that it queues, and
 * return the next. They stop before one that is for nobody, and once an audit begins. */

/* Also stops before one that is malformed, or does not end by `end`. */
const flow_value *flow_deliver_stretch(flow_scene *scene, const flow_value *at,
                                       const flow_value *stop, const flow_value *end);
/* For timers, of which none has been cancelled. Also stops once the world is interrupted. */
const flow_value *flow_fire_stretch(flow_scene *scene, const flow_value *at,
                                    const flow_value *stop);

#endif
