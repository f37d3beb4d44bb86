#include "scene/timing/call_probes.h"

#include "scene/events/route.h"

/* The calls that the sample stands for were `stretch` times as long as it was. */
static void end_call(flow_probe *p, flow_meter *meter, flow_sample sample, uint64_t units,
                     double stretch) {
    flow_time_profile *profile = p->profile;
    double weighed = meter->weighed, spikes = meter->spikes;
    flow_meter_pace(meter, stretch * flow_book_sample(profile, p->part, meter, sample, units, 0));
    if (p->part->names.kind != FLOW_PART_HANDLER) return;
    double added = stretch * (meter->weighed - weighed) + meter->spikes - spikes;
    profile->handled += added;
    if (profile->in_update) profile->handled_in_updates += added;
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

/* The timed calls stand apart, so that the others only count and jump. */
FLOW_NOINLINE static bool time_routine(flow_context *context, uint32_t row, const flow_value *args,
                                       flow_probe *p) {
    flow_sample sample = flow_meter_begin(&p->meters.single);
    bool finished = p->callee.entry.run(context, row, args, p->callee.entry.data);
    end_call(p, &p->meters.single, sample, 1, 1);
    return finished;
}

static bool probe_routine(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data) {
    flow_probe *p = (flow_probe *)data;
    if (FLOW_UNLIKELY(flow_meter_is_due(&p->meters.single)))
        return time_routine(context, row, args, p);
    return p->callee.entry.run(context, row, args, p->callee.entry.data);
}

/* It ends at the first record that queues another, whose handlers would be timed with it. */
FLOW_NOINLINE static const flow_value *time_burst(flow_context *context, uint32_t row,
                                                  const flow_value *at, flow_probe *p,
                                                  const flow_value *last) {
    flow_meter *meter = &p->meters.bulk;
    p->part->record_words = 2 + at->head.words;
    p->profile->scene->timing_burst = true;
    flow_sample sample = flow_meter_begin(meter);
    const flow_value *next = p->callee.entry.burst(context, row, at, p->callee.entry.data, last);
    uint64_t units = (uint64_t)(next - at);
    meter->units += units;
    end_call(p, meter, sample, units,
             (double)(meter->units - p->timed_units) / (double)(units * sample.weight));
    p->timed_units = meter->units;
    p->profile->scene->timing_burst = false;
    return next;
}

static const flow_value *probe_burst(flow_context *context, uint32_t row, const flow_value *at,
                                     const void *data, const flow_value *last) {
    flow_probe *p = (flow_probe *)data;
    flow_meter *meter = &p->meters.bulk;
    if (FLOW_UNLIKELY(flow_meter_is_due(meter))) return time_burst(context, row, at, p, last);
    const flow_value *next = p->callee.entry.burst(context, row, at, p->callee.entry.data, last);
    meter->units += (uint64_t)(next - at);
    return next;
}

/* ---- The host's callbacks -------------------------------------------------------------------- */

/* A host's parallel tick may call a function from any thread, which is then not counted. */
#define HOST_PROBE(name, argument, shared)                                                         \
    FLOW_NOINLINE static flow_status time_##name(flow_scene *scene, argument call,                 \
                                                 flow_probe *p) {                                  \
        flow_sample sample = flow_meter_begin(&p->meters.single);                                  \
        flow_status status = p->callee.run.name(scene, call, p->callee.user);                      \
        end_call(p, &p->meters.single, sample, 1, 1);                                              \
        return status;                                                                             \
    }                                                                                              \
    static flow_status probe_##name(flow_scene *scene, argument call, void *user) {                \
        flow_probe *p = user;                                                                      \
        if (!((shared) && scene->worker) && FLOW_UNLIKELY(flow_meter_is_due(&p->meters.single)))   \
            return time_##name(scene, call, p);                                                    \
        return p->callee.run.name(scene, call, p->callee.user);                                    \
    }
HOST_PROBE(handler, const flow_message *, false)
HOST_PROBE(function, const flow_call *, true)
HOST_PROBE(node, flow_node_call *, false)
#undef HOST_PROBE

/* ---- Putting them in and taking them out ----------------------------------------------------- */

static flow_probe *keep(flow_time_profile *profile, flow_part *part, flow_callee callee) {
    return part ? flow_probe_for(profile, part, &callee) : NULL;
}

static bool switch_entry(flow_time_profile *profile, flow_entry *entry,
                         const flow_attachment *owner, const char *node, const char *subject) {
    if (entry->run == probe_routine) {
        *entry = ((const flow_probe *)entry->data)->callee.entry;
        return true;
    }
    flow_probe *p =
        keep(profile, flow_part_named(profile, FLOW_PART_HANDLER, owner->text, node, subject),
             (flow_callee){.entry = *entry});
    if (!p) return false;
    entry->run = probe_routine;
    entry->data = p;
    entry->pausing = NULL;
    if (entry->burst) entry->burst = probe_burst;
    return true;
}

uint32_t *flow_countdown_of(const flow_entry *entry) {
    return entry->run == probe_routine ? &((flow_probe *)entry->data)->meters.single.countdown
                                       : NULL;
}

static bool switch_handler(flow_time_profile *profile, flow_handler *handler) {
    const flow_scene *scene = profile->scene;
    const flow_attachment *owner = handler->attachment;
    const char *subject = handler->code < FLOW_CODE_CHANGE
                              ? scene->events.items[handler->code].def.name
                              : scene->properties.items[handler->code - FLOW_CODE_CHANGE].info.name;
    if (!handler->run) {
        const flow_blob *blob = owner->graph->blob;
        const char *node = flow_blob_text(blob, flow_blob_routines(blob)[handler->routine].name);
        return switch_entry(profile, &handler->entry, owner, node, subject);
    }
    if (handler->run == probe_handler) {
        flow_probe *p = handler->user;
        handler->run = p->callee.run.handler;
        handler->user = p->callee.user;
        return true;
    }
    flow_probe *p =
        keep(profile, flow_part_named(profile, FLOW_PART_HANDLER, owner->text, "", subject),
             (flow_callee){.run.handler = handler->run, .user = handler->user});
    if (!p) return false;
    handler->run = probe_handler;
    handler->user = p;
    return true;
}

bool flow_probe_handlers(flow_time_profile *profile, flow_table *table, bool on) {
    bool whole = true;
    for (uint32_t i = 0; i < table->handler_count; i++) {
        flow_handler *handler = &table->handlers[i];
        if (on == (handler->run == probe_handler || handler->entry.run == probe_routine)) continue;
        whole &= switch_handler(profile, handler);
        table->routed = false;
    }
    for (uint32_t i = 0; i < table->resume_count; i++) {
        flow_resume *resume = &table->resumes[i];
        if (on == (resume->entry.run == probe_routine)) continue;
        const flow_attachment *owner = resume->attachment;
        const flow_blob *blob = owner->graph->blob;
        const char *node =
            flow_blob_text(blob, flow_blob_resumes(blob)[i - owner->first_resume].name);
        whole &= switch_entry(profile, &resume->entry, owner, node, "");
        table->routed = false;
    }
    return whole;
}

static bool switch_function(flow_time_profile *profile, flow_function_info *info) {
    if (info->run == probe_function) {
        flow_probe *p = info->user;
        info->run = p->callee.run.function;
        info->user = p->callee.user;
        return true;
    }
    flow_probe *p =
        keep(profile, flow_part_named(profile, FLOW_PART_FUNCTION, "", info->def.name, ""),
             (flow_callee){.run.function = info->run, .user = info->user});
    if (!p) return false;
    info->run = probe_function;
    info->user = p;
    return true;
}

static bool switch_node(flow_time_profile *profile, flow_node_entry *entry) {
    if (entry->run == probe_node) {
        flow_probe *p = entry->user;
        entry->run = p->callee.run.node;
        entry->user = p->callee.user;
        return true;
    }
    flow_probe *p =
        keep(profile, flow_part_named(profile, FLOW_PART_FUNCTION, "", entry->type->name, ""),
             (flow_callee){.run.node = entry->run, .user = entry->user});
    if (!p) return false;
    entry->run = probe_node;
    entry->user = p;
    return true;
}

bool flow_probe_functions(flow_time_profile *profile, bool on) {
    flow_scene *scene = profile->scene;
    bool whole = true;
    for (uint32_t i = 1; i < scene->functions.count; i++) {
        flow_function_info *info = &scene->functions.items[i].info;
        if (info->run && on != (info->run == probe_function))
            whole &= switch_function(profile, info);
    }
    for (uint32_t i = 1; i < scene->node_types.count; i++) {
        flow_node_entry *entry = &scene->node_types.items[i];
        if (entry->run && on != (entry->run == probe_node)) whole &= switch_node(profile, entry);
    }
    return whole;
}
