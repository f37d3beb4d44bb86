/* An event whose last values have defaults may be declared with or without them. Each such version
 * has a number of its own, so a sender goes on writing the words that it was made for, and records
 * that wait need no change. Handlers and listeners stand under the first version, its home, and are
 * given all the values of the fullest. */
#ifndef FLOW_SCENE_CORE_EVENT_VERSIONS_H
#define FLOW_SCENE_CORE_EVENT_VERSIONS_H

#include "scene/core/scene.h"

/* Shared by an event's versions. An event that has never had a default has none. It never changes:
 * a declaration that adds to it makes another, so that the declaration can be undone. */
typedef struct flow_event_versions {
    struct flow_event_versions *replaces, *older; /* of this event, and of any */
    flow_event home, fullest;
    flow_event by_count[FLOW_MAX_PINS + 1]; /* [how many values it has], or 0 */
    uint32_t count;
    uint64_t optional; /* a bit for each value that has a default */
    flow_value defaults[FLOW_MAX_PINS][FLOW_MAX_VALUE_WORDS];
} flow_event_versions;

static inline flow_event flow_event_home(const flow_scene *scene, flow_event event) {
    const flow_event_versions *versions = scene->events.items[event].versions;
    return versions ? versions->home : event;
}

static inline bool flow_has_versions(const flow_event_entry *event) {
    return event->versions && event->versions->count > 1;
}

#endif
