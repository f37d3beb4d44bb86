#include "scene/core/errors.h"

flow_status flow_refuse(flow_scene *scene, flow_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    flow_error_set_list(&scene->error, status, format, args);
    va_end(args);
    return status;
}

flow_status flow_refuse_memory(flow_scene *scene) { return flow_error_memory(&scene->error); }

bool flow_scene_frozen(const flow_scene *scene) { return scene->frozen; }

flow_status flow_refuse_frozen(flow_scene *scene, const char *call) {
    return flow_refuse(scene, FLOW_ERROR_PHASE, "cannot %s in %s, where state is read-only", call,
                       scene->hooked ? "a log or trace hook" : "the effect phase");
}

flow_status flow_refuse_busy(flow_scene *scene, const char *call) {
    return flow_refuse(scene, FLOW_ERROR_PHASE,
                       "cannot %s while the scene is running a behaviour or another callback",
                       call);
}

flow_status flow_refuse_dead(flow_scene *scene, flow_entity entity) {
    if (!entity) return flow_refuse(scene, FLOW_ERROR_DEAD, "no entity was given");
    return flow_refuse(scene, FLOW_ERROR_DEAD, "entity %llu is dead", (unsigned long long)entity);
}

bool flow_keep_error(flow_scene *scene, flow_status status) {
    if (scene->failure.status != FLOW_OK) return false;
    if (scene->error.status == status)
        scene->failure = scene->error;
    else
        flow_error_set(&scene->failure, status, "%s", flow_status_text(status));
    return false;
}

flow_status flow_fail(flow_scene *scene, const char *message) {
    return flow_refuse(scene, FLOW_ERROR_CALLBACK, "%s",
                       message ? message : flow_status_text(FLOW_ERROR_CALLBACK));
}

const flow_error *flow_scene_error(const flow_scene *scene) { return &scene->error; }
