#include "scene/timers/hoards.h"

#include "scene/budget/audit.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/timers/timers.h"

static flow_status count_timer(void *user, const flow_timer *timer) {
    (void)timer;
    ++*(uint64_t *)user;
    return FLOW_OK;
}

static flow_status note_timer(void *user, const flow_timer *timer) {
    flow_audit_count_timer(user, timer->code, timer->entity);
    return FLOW_OK;
}

/* The timers' own count includes stale ones, which a restored scene would not have. */
void flow_find_hoards(flow_scene *scene) {
    flow_limits *limits = flow_limits_of(scene);
    uint64_t waiting = 0;
    if (scene->timers->count <= flow_most_timers(limits) ||
        !flow_succeeded(scene, flow_each_timer(scene, count_timer, &waiting)) ||
        waiting <= flow_most_timers(limits))
        return;
    limits->crowded = true;
    flow_audit_begin(scene);
    flow_succeeded(scene, flow_each_timer(scene, note_timer, scene));
}

void flow_cancel_multiplied_timers(flow_scene *scene) {
    for (uint32_t i = 0; i < scene->audit->causes.count; i++) {
        const flow_cause *cause = &scene->audit->causes.items[i];
        if (cause->multiplied && cause->code < FLOW_CODE_CHANGE)
            flow_succeeded(scene, flow_cancel_timers(scene, cause->entity, cause->code));
    }
}
