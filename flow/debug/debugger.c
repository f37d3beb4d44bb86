/* A debugger's life, and what it does at each trace point. */
#include "debug/debugger.h"

#include "base/float_environment.h"
#include "debug/breakpoints.h"
#include "debug/counts.h"
#include "debug/edits.h"
#include "debug/link.h"
#include "debug/log.h"
#include "debug/writers.h"
#include "scene/core/errors.h"
#include "scene/live/trace.h"
#include "scene/timing/meter.h"

static bool traced(flow_context *context, uint32_t row, uint32_t site, const flow_value *values) {
    flow_debugger *d = flow_debugger_of(flow_scene_of(context));
    flow_entity self = flow_self(context, row);
    flow_node_tally *tally = flow_count_site(d, context, site, self, values);
    if (!tally) return !d->abandoning;
    context->services = &d->services;
    if (FLOW_UNLIKELY(tally->has_breakpoint || d->stepping))
        flow_reach_node(d, tally->name, context->blob, site, self, values);
    if (FLOW_UNLIKELY(!--d->countdown)) flow_answer_if_overdue(d);
    flow_begin_sample(d);
    return !d->abandoning;
}

static void begin_update(flow_scene *scene) {
    if (!flow_debugger_of(scene)->def.manual) flow_debug_poll(scene);
    flow_debugger *d = flow_debugger_of(scene);
    if (!d) return;
    d->frame++;
    d->sample_began = 0;
}

static void logged(flow_scene *scene, flow_entity self, const char *text) {
    flow_debug_log(flow_debugger_of(scene), "log", self, "%s", text);
}

static void failed(flow_scene *scene, flow_entity self, const char *text) {
    flow_debug_log_error(flow_debugger_of(scene), self, text);
}

static void free_with_scene(flow_scene *scene) { flow_debugger_free(flow_debugger_of(scene)); }

flow_debugger *flow_debugger_new(const flow_debug_def *def, flow_allocator allocator) {
    flow_debugger *d = flow_allocate(&allocator, 1, sizeof *d);
    if (!d) return NULL;
    d->observer = (flow_observer){begin_update, traced, flow_note_commit, flow_count_unhandled,
                                  logged,       failed, free_with_scene};
    d->allocator = d->arena.allocator = d->breakpoint_arena.allocator = allocator;
    d->def = *def;
    d->def.name = flow_debugger_text(d, def->name ? def->name : "game");
    d->countdown = d->sample_countdown = d->sample_seed = 1;
    d->clock_cost = flow_clock_cost();
    for (size_t i = 0; i < FLOW_LOG_LENGTH; i++) d->log[i].text.allocator = allocator;
    return d;
}

flow_status flow_debugger_move(flow_debugger *d, flow_scene *scene) {
    if (scene) FLOW_TRY(flow_set_observer(scene, &d->observer));
    if (d->scene) {
        flow_unwatch_breakpoints(d);
        flow_set_observer(d->scene, NULL);
        flow_give_services(d->scene, d->scene->services);
    }
    d->scene = scene;
    d->links = UINT64_MAX;
    flow_map_clear(&d->written_places);
    flow_map_clear(&d->unhandled_places);
    d->unhandled.count = 0;
    if (scene) flow_follow_scene(d);
    return FLOW_OK;
}

void flow_debugger_free(flow_debugger *d) {
    flow_allocator allocator = d->allocator;
    flow_debugger_move(d, NULL);
    flow_link_close(d);
    flow_counts_free(d);
    flow_writers_free(d);
    flow_edits_free(d);
    flow_arena_free(&d->breakpoint_arena);
    for (size_t i = 0; i < FLOW_LOG_LENGTH; i++) flow_buffer_free(&d->log[i].text);
    flow_map_free(&allocator, &d->texts);
    flow_arena_free(&d->arena);
    flow_release(&allocator, d, 1, sizeof *d);
}

static flow_status attach(flow_scene *scene, const flow_debug_def *def, flow_debugger **made) {
    if (!def || !def->link.receive || !def->link.send)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "a debugger needs a link that can receive and send");
    if (scene->busy) return flow_refuse_busy(scene, "attach a debugger");
    FLOW_TRY(flow_debug_detach(scene));
    *made = flow_debugger_new(def, scene->def.allocator);
    return *made ? flow_debugger_move(*made, scene) : flow_refuse_memory(scene);
}

flow_status flow_debug_attach(flow_scene *scene, const flow_debug_def *def) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_debug_attach(scene, def));
    flow_debugger *d = NULL;
    flow_status status = attach(scene, def, &d);
    if (status != FLOW_OK && d) flow_debugger_free(d);
    if (!d && def && def->link.close) def->link.close(def->link.user);
    return status;
}

flow_status flow_debug_detach(flow_scene *scene) {
    if (scene->busy) return flow_refuse_busy(scene, "detach a debugger");
    if (scene->observer) flow_debugger_free(flow_debugger_of(scene));
    return FLOW_OK;
}

bool flow_debug_attached(const flow_scene *scene) {
    return scene->observer && !flow_debugger_of(scene)->closed;
}

static bool poll_link(flow_scene *scene) {
    FLOW_WITH_DEFAULT_FLOATS(bool, poll_link(scene));
    flow_debugger *d = flow_debugger_of(scene);
    flow_follow_scene(d);
    flow_answer_requests(d, 0);
    return !d->closed;
}

void flow_debug_poll(flow_scene *scene) {
    if (scene->observer && !scene->busy && !poll_link(scene)) flow_debug_detach(scene);
}
