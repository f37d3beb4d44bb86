/* A scene's errors. A call that refuses sets scene->error. A failure inside a running call is kept
 * in scene->failure, which the outermost call returns. */
#ifndef FLOW_SCENE_CORE_ERRORS_H
#define FLOW_SCENE_CORE_ERRORS_H

#include "base/attributes.h"
#include "base/error.h"
#include "scene/core/scene.h"

#define FLOW_TRY(call)                                                                             \
    do {                                                                                           \
        flow_status tried = (call);                                                                \
        if (tried != FLOW_OK) return tried;                                                        \
    } while (0)

/* These set the scene's error and return its status. */
FLOW_COLD flow_status flow_refuse(flow_scene *scene, flow_status status, const char *format, ...)
    FLOW_PRINTF(3, 4);
FLOW_COLD flow_status flow_refuse_memory(flow_scene *scene);
FLOW_COLD flow_status flow_refuse_frozen(flow_scene *scene, const char *call);
FLOW_COLD flow_status flow_refuse_busy(flow_scene *scene, const char *call);
FLOW_COLD flow_status flow_refuse_dead(flow_scene *scene, flow_entity entity);

/* Keeps the scene's error for the outermost call to return, if it is the first. Returns false. */
FLOW_COLD bool flow_keep_error(flow_scene *scene, flow_status status);

/* For services: true, or false with the failure recorded. */
static inline bool flow_succeeded(flow_scene *scene, flow_status status) {
    return status == FLOW_OK || flow_keep_error(scene, status);
}

#endif
