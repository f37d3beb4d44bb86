#include "scene/timing/call_probes.h"

#include "scene/events/route.h"

/* What stands in for a callee: either `entry` is set, or `run` and `user` are. */
typedef struct probe {
    flow_part *part;
    flow_time_profile *profile;
    flow_entry entry;
    union {
        flow_event_fn handler;
        flow_function_fn function;
        flow_node_fn node;
    } run;
    void *user;
} probe;

static void end_call(const probe *p, flow_meter *meter, flow_sample sample, uint64_t units) {
    flow_time_profile *profile = p->profile;
    double before = meter->weighed + meter->spikes;
    flow_end_sample(profile, p->part, meter, sample, units, 0);
    if (p->part->names.kind != FLOW_PART_HANDLER) return;
    double added = meter->weighed + meter->spikes - before;
    profile->handled += added;
    if (profile->in_update) profile->handled_in_updates += added;
}

/* ---- Graphs ---------------------------------------------------------------------------------- */

/* The timed calls stand apart, so that the others only count and jump. */
FLOW_NOINLINE static bool time_routine(flow_context *context, uint32_t row, const flow_value *args,
                                       const probe *p) {
    flow_sample sample = flow_meter_begin(&p->part->own.single);
    bool finished = p->entry.run(context, row, args, p->entry.data);
    end_call(p, &p->part->own.single, sample, 1);
    return finished;
}

static bool probe_routine(flow_context *context, uint32_t row, const flow_value *args,
                          const void *data) {
    const probe *p = data;
    if (FLOW_UNLIKELY(flow_meter_is_due(&p->part->own.single)))
        return time_routine(context, row, args, p);
    return p->entry.run(context, row, args, p->entry.data);
}

FLOW_NOINLINE static const flow_value *time_burst(flow_context *context, uint32_t row,
                                                  const flow_value *at, const probe *p,
                                                  const flow_value *last) {
    flow_meter *meter = &p->part->own.bulk;
    p->part->record_words = 2 + at->head.words;
    flow_sample sample = flow_meter_begin(meter);
    const flow_value *next = p->entry.burst(context, row, at, p->entry.data, last);
    end_call(p, meter, sample, (uint64_t)(next - at));
    meter->units += (uint64_t)(next - at);
    return next;
}

static const flow_value *probe_burst(flow_context *context, uint32_t row, const flow_value *at,
                                     const void *data, const flow_value *last) {
    const probe *p = data;
    flow_meter *meter = &p->part->own.bulk;
    if (FLOW_UNLIKELY(flow_meter_is_due(meter))) return time_burst(context, row, at, p, last);
    const flow_value *next = p->entry.burst(context, row, at, p->entry.data, last);
    meter->units += (uint64_t)(next - at);
    return next;
}

/* ---- The host's callbacks -------------------------------------------------------------------- */

/* A host's parallel tick may call a function from any thread, which is then not counted. */
#define HOST_PROBE(name, argument, shared)                                                         \
    FLOW_NOINLINE static flow_status time_##name(flow_scene *scene, argument call,                 \
                                                 const probe *p) {                                 \
        flow_sample sample = flow_meter_begin(&p->part->own.single);                               \
        flow_status status = p->run.name(scene, call, p->user);                                    \
        end_call(p, &p->part->own.single, sample, 1);                                              \
        return status;                                                                             \
    }                                                                                              \
    static flow_status probe_##name(flow_scene *scene, argument call, void *user) {                \
        const probe *p = user;                                                                     \
        if (!((shared) && scene->worker) &&                                                        \
            FLOW_UNLIKELY(flow_meter_is_due(&p->part->own.single)))                                \
            return time_##name(scene, call, p);                                                    \
        return p->run.name(scene, call, p->user);                                                  \
    }
HOST_PROBE(handler, const flow_message *, false)
HOST_PROBE(function, const flow_call *, true)
HOST_PROBE(node, flow_node_call *, false)
#undef HOST_PROBE

/* ---- Putting them in and taking them out ----------------------------------------------------- */

static probe *keep(flow_time_profile *profile, flow_part *part, probe made) {
    made.part = part;
    made.profile = profile;
    return part ? flow_keep_probe(profile, &made, sizeof made) : NULL;
}

static bool switch_entry(flow_time_profile *profile, flow_entry *entry,
                         const flow_attachment *owner, const char *node, const char *subject) {
    if (entry->run == probe_routine) {
        *entry = ((const probe *)entry->data)->entry;
        return true;
    }
    probe *p =
        keep(profile, flow_part_named(profile, FLOW_PART_HANDLER, owner->text, node, subject),
             (probe){.entry = *entry});
    if (!p) return false;
    entry->run = probe_routine;
    entry->data = p;
    if (entry->burst) entry->burst = probe_burst;
    return true;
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
        const probe *p = handler->user;
        handler->run = p->run.handler;
        handler->user = p->user;
        return true;
    }
    probe *p = keep(profile, flow_part_named(profile, FLOW_PART_HANDLER, owner->text, "", subject),
                    (probe){.run.handler = handler->run, .user = handler->user});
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
        const probe *p = info->user;
        info->run = p->run.function;
        info->user = p->user;
        return true;
    }
    probe *p = keep(profile, flow_part_named(profile, FLOW_PART_FUNCTION, "", info->def.name, ""),
                    (probe){.run.function = info->run, .user = info->user});
    if (!p) return false;
    info->run = probe_function;
    info->user = p;
    return true;
}

static bool switch_node(flow_time_profile *profile, flow_node_entry *entry) {
    if (entry->run == probe_node) {
        const probe *p = entry->user;
        entry->run = p->run.node;
        entry->user = p->user;
        return true;
    }
    probe *p =
        keep(profile, flow_part_named(profile, FLOW_PART_FUNCTION, "", entry->type->name, ""),
             (probe){.run.node = entry->run, .user = entry->user});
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
