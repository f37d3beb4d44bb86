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

static inline int32_t go_on(flow_pause *pause) {
    return ((flow_pausing_fn)pause->run)(pause->context, pause->row, NULL, pause, pause->step);
}

FLOW_NOINLINE static int32_t run_whole(flow_context *context, uint32_t row, const flow_value *args,
                                       flow_pause *pause) {
    flow_scene *scene = flow_scene_of(context);
    bool ended = ((flow_routine_fn)pause->run)(context, row, args, NULL);
    if (FLOW_UNLIKELY(!ended || !flow_is_finished(scene))) {
        pause->state = ended ? FLOW_HANDLER_ENDED : FLOW_HANDLER_FAILED;
        return FLOW_SEND_UNFINISHED;
    }
    scene->busy = 0;
    return FLOW_SEND_ENDED;
}

/* As flow_deliver_alike(), but it turns the event to the entity's prefab if need be. */
FLOW_INLINED uint32_t turn_to(flow_scene *scene, flow_event_entry *event, flow_entity entity) {
    const flow_table *table = scene->tables.items[event->last_prefab];
    uint64_t row = entity - table->first_handle;
    if (!FLOW_UNLIKELY(row >= table->in_order)) return (uint32_t)row;
    flow_slot slot = flow_locate(&scene->world, entity);
    if (slot.prefab != event->last_prefab) flow_remember_route(event, slot.prefab);
    return slot.row;
}

int32_t flow_start_send(flow_scene *scene, flow_entity entity, flow_event event,
                        const flow_value *args, flow_pause *pause) {
    if (FLOW_UNLIKELY(event <= FLOW_DESTROYED || event >= scene->plain_events ||
                      (scene->busy | scene->queue.count)))
        return FLOW_SEND_DECLINED;
    uint32_t row = turn_to(scene, &scene->events.items[event], entity);
    const flow_route *route = scene->events.items[event].last_route;
    if (FLOW_UNLIKELY(!route->pausing || !args || scene->frozen || scene->has_new_code ||
                      !flow_floats_are_default()))
        return FLOW_SEND_DECLINED;
    flow_context *context = pause->context = route->context;
    pause->run = route->pausing;
    pause->row = row;
    context->self = entity;
    flow_enter_idle(scene);
    if (FLOW_UNLIKELY(pause->run == (void (*)(void))route->run))
        return run_whole(context, row, args, pause);
    return ((flow_pausing_fn)pause->run)(context, row, args, pause, 0);
}

/* Code that has gone stale hands over to the interpreter, which cannot pause. */
int32_t flow_resume_send(flow_scene *scene, flow_pause *pause) {
    if (FLOW_UNLIKELY(scene->relinked)) return FLOW_SEND_UNFINISHED;
    return go_on(pause);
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
    for (bool answered = pause->state > FLOW_HANDLER_CALLS;
         pause->state >= FLOW_HANDLER_CALLS && status == FLOW_OK; answered = false) {
        if (!answered) status = call_function(scene, pause);
        if (status == FLOW_OK && go_on(pause) == FLOW_SEND_ENDED) return FLOW_OK;
    }
    if (pause->state >= FLOW_HANDLER_CALLS) {
        context->node = pause->node;
        flow_node_failed(context, pause->row, status);
    } else {
        flow_succeeded(scene, status);
    }
    if (pause->state != FLOW_HANDLER_ENDED) flow_close_lists(context);
    return flow_leave(scene);
}
