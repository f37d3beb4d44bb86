/* Sends that pause. lower/pauses.h makes their code. */
#include "flow/pauses.h"

#include "base/float_environment.h"
#include "scene/diagnostics/blame.h"
#include "scene/events/dispatch.h"
#include "scene/lower/pauses.h"
#include "scene/storage/layout.h"

void flow_allow_pauses(flow_scene *scene) { scene->pauses = true; }

flow_status flow_set_token(flow_scene *scene, flow_function function, int32_t token) {
    if (!function || function >= scene->functions.count)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no function number %u", function);
    flow_function_entry *entry = &scene->functions.items[function];
    if (token < FLOW_FIRST_TOKEN || !entry->info.run)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "a token is %d or more, and only a bound function has one",
                           FLOW_FIRST_TOKEN);
    entry->token = (uint32_t)token - FLOW_HANDLER_CALLS;
    return FLOW_OK;
}

/* For a handler that never reaches the host. */
FLOW_NOINLINE static int32_t run_whole(flow_scene *scene, flow_pause *pause, const flow_value *args,
                                       flow_routine_fn run) {
    bool ended = run(pause->context, pause->row, args, NULL);
    if (FLOW_UNLIKELY(!ended || !flow_is_finished(scene))) {
        pause->state = ended ? FLOW_HANDLER_ENDED : FLOW_HANDLER_FAILED;
        return FLOW_SEND_UNFINISHED;
    }
    scene->busy = 0;
    pause->waiting = 0;
    return FLOW_SEND_ENDED;
}

FLOW_INLINED int32_t start(flow_scene *scene, flow_entity entity, const flow_route *route,
                           const flow_value *args, flow_pause *pause) {
    flow_pausing_fn run = (flow_pausing_fn)route->pausing;
    if (FLOW_UNLIKELY(!run || !flow_floats_are_default())) return FLOW_SEND_DECLINED;
    bool is_whole = route->pausing == (void (*)(void))route->run;
    route->context->self = entity;
    pause->context = route->context;
    pause->run = run;
    pause->step = 0;
    pause->waiting = 1;
    flow_enter_idle(scene);
    if (FLOW_UNLIKELY(is_whole)) return run_whole(scene, pause, args, route->run);
    return run(scene, pause, args);
}

/* Turns the event to the entity's prefab if need be. */
FLOW_NOINLINE static int32_t start_by_slot(flow_scene *scene, flow_entity entity,
                                           flow_event_entry *event, const flow_value *args,
                                           flow_pause *pause) {
    flow_slot slot = flow_locate(&scene->world, entity);
    if (slot.prefab != event->last_prefab) flow_remember_route(event, slot.prefab);
    pause->row = slot.row;
    return start(scene, entity, event->last_route, args, pause);
}

/* It finds the route as flow_deliver_alike() does. */
int32_t flow_start_send(flow_scene *scene, flow_entity entity, flow_event event,
                        const flow_value *args, flow_pause *pause) {
    if (FLOW_UNLIKELY(event <= FLOW_DESTROYED || event >= scene->plain_events || !args ||
                      (scene->busy | scene->queue.count) || (scene->frozen | scene->has_new_code)))
        return FLOW_SEND_DECLINED;
    flow_event_entry *entry = &scene->events.items[event];
    const flow_table *table = scene->tables.items[entry->last_prefab];
    uint64_t row = entity - table->first_handle;
    if (FLOW_UNLIKELY(row >= table->in_order))
        return start_by_slot(scene, entity, entry, args, pause);
    pause->row = (uint32_t)row;
    return start(scene, entity, entry->last_route, args, pause);
}

int32_t flow_resume_send(flow_scene *scene, flow_pause *pause) {
    return pause->run(scene, pause, NULL);
}

static flow_status call_function(flow_scene *scene, flow_pause *pause) {
    flow_value outputs[FLOW_PAUSE_WORDS];
    FLOW_TRY(flow_call_function(scene, pause->words[0].entity, pause->function, pause->words + 1,
                                outputs));
    flow_copy_words(pause->words, outputs, scene->functions.items[pause->function].output_words);
    return FLOW_OK;
}

flow_status flow_finish_send(flow_scene *scene, flow_pause *pause, flow_status status) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_finish_send(scene, pause, status));
    flow_context *context = pause->context;
    pause->waiting = 0;
    for (bool answered = pause->state > FLOW_HANDLER_CALLS;
         pause->state >= FLOW_HANDLER_CALLS && status == FLOW_OK; answered = false) {
        if (!answered) status = call_function(scene, pause);
        if (status == FLOW_OK && flow_resume_send(scene, pause) == FLOW_SEND_ENDED) return FLOW_OK;
    }
    if (pause->state >= FLOW_HANDLER_CALLS) {
        context->node = pause->step >> FLOW_STEP_BITS;
        flow_node_failed(context, pause->row, status);
    } else {
        flow_succeeded(scene, status);
    }
    if (pause->state != FLOW_HANDLER_ENDED) flow_close_lists(context);
    return flow_leave(scene);
}
