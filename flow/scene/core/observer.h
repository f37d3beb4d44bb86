/* How a scene reaches its debugger, which lies above it in flow/debug. Only traced code and slow
 * paths look for one. */
#ifndef FLOW_SCENE_CORE_OBSERVER_H
#define FLOW_SCENE_CORE_OBSERVER_H

#include "scene/core/scene.h"

typedef struct flow_observer {
    void (*begin_update)(flow_scene *scene);
    /* A trace point is reached. False ends the impulse. */
    bool (*traced)(flow_context *context, uint32_t row, uint32_t site, const flow_value *values);
    /* A request, whose record that is, has stored to a column. */
    void (*committed)(flow_scene *scene, const flow_value *record, const flow_table *table,
                      uint32_t column, uint32_t row);
    /* The route of an event that nobody hears. Its data is the event's number. */
    flow_routine_fn unhandled;
    void (*logged)(flow_scene *scene, flow_entity self, const char *text);
    void (*failed)(flow_scene *scene, flow_entity self, const char *text);
    void (*free)(flow_scene *scene);
} flow_observer;

#endif
