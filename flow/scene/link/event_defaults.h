/* Keeps an event's versions (core/event_versions.h) in step with its declarations. */
#ifndef FLOW_SCENE_LINK_EVENT_DEFAULTS_H
#define FLOW_SCENE_LINK_EVENT_DEFAULTS_H

#include "scene/core/event_versions.h"

/* What one declaration gives. The first default of a value stands, unless a later one `overrides`.
 */
typedef struct flow_event_defaults {
    uint64_t given; /* a bit for each value */
    bool overrides;
    flow_value values[FLOW_MAX_PINS][FLOW_MAX_VALUE_WORDS];
} flow_event_defaults;

/* Whether `values` begin as those of the `known` event do, and those that only one has have
 * defaults. `defaults` may be NULL, here and below. */
bool flow_event_can_have(const flow_scene *scene, flow_event known, flow_pins values,
                         const flow_event_defaults *defaults);
/* The version of the event that has so many values, or 0. */
flow_event flow_event_version(const flow_scene *scene, flow_event known, size_t count);
/* After a declaration has come to `version` of the event that was `known`, or was new. */
flow_status flow_note_version(flow_scene *scene, flow_event known, flow_event version,
                              const flow_event_defaults *defaults);
/* Goes back to when these were the scene's newest. */
void flow_versions_undo(flow_scene *scene, const flow_event_versions *newest);

#endif
