/* Seeing what graphs do: the log, the trace and the profile. */
#include "scene/live/trace.h"

#include "base/buffer.h"
#include "scene/core/errors.h"
#include "scene/core/observer.h"
#include "scene/core/values.h"
#include "scene/diagnostics/blame.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/link/prefab.h"
#include "scene/link/routes.h"
#include "scene/lists/text.h"
#include "scene/storage/table.h"

#include <stdlib.h>
#include <string.h>

/* A hook may read the scene but not change it. Returns whether it was frozen before. */
static bool begin_hook(flow_scene *scene) {
    bool frozen = scene->frozen;
    scene->frozen = scene->hooked = true;
    return frozen;
}

static void end_hook(flow_scene *scene, bool frozen) {
    scene->frozen = frozen;
    scene->hooked = false;
}

/* ---- The log --------------------------------------------------------------------------------- */

void flow_set_log(flow_scene *scene, flow_log_fn log, void *user) {
    scene->log = log;
    scene->log_user = user;
    scene->unknown_names->muted = !log;
}

bool flow_service_log(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                      uint32_t count) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    const flow_blob *blob = context->blob;
    const flow_blob_site *site = &flow_blob_sites(blob)[index];
    flow_pin room[FLOW_MAX_PINS];
    flow_pins pins = flow_pins_of(blob, site->pins, room);
    if (!flow_pay_for_printing(context, row, pins, values)) return false;
    if (!scene->log && !scene->observer) return true;
    flow_buffer *text = flow_heap_scratch(scene);
    flow_buffer_print(text, "%s", flow_blob_text(blob, site->subject));
    /* A pin with no name is the message. */
    for (const flow_pin *pin = room; pin < room + pins.count;
         values += flow_type_words(pin++->type)) {
        if (*pin->name) flow_buffer_print(text, "%s%s=", text->size ? " " : "", pin->name);
        flow_print_value(scene, text, pin->type, values);
    }
    if (text->failed) return flow_node_failed(context, row, flow_refuse_memory(scene));
    bool frozen = begin_hook(scene);
    if (scene->observer) scene->observer->logged(scene, flow_self(context, row), text->bytes);
    if (scene->log) scene->log(scene, flow_self(context, row), text->bytes, scene->log_user);
    end_hook(scene, frozen);
    return true;
}

/* ---- The trace ------------------------------------------------------------------------------- */

bool flow_service_trace(flow_context *context, uint32_t row, uint32_t index, flow_value *values,
                        uint32_t count) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    const flow_attachment *attachment = context->attachment;
    if (scene->profiling) attachment->profile[index]++;
    if (scene->observer && !scene->observer->traced(context, row, index, values)) return false;
    const flow_blob *blob = context->blob;
    const flow_blob_site *site = &flow_blob_traces(blob)[index];
    if (!scene->trace || site->kind == FLOW_SITE_FIRES) return true;
    flow_pin pins[FLOW_MAX_SERVICE_WORDS];
    flow_trace trace = {.self = flow_self(context, row),
                        .behaviour = attachment->text,
                        .node = flow_blob_text(blob, site->node),
                        .type = flow_blob_text(blob, site->type),
                        .event = flow_blob_text(blob, site->event),
                        .subject = flow_blob_text(blob, site->subject),
                        .file = flow_blob_text(blob, site->file),
                        .line = site->line,
                        .pins = flow_pins_of(blob, site->pins, pins),
                        .values = values};
    bool frozen = begin_hook(scene);
    scene->trace(scene, &trace, scene->trace_user);
    end_hook(scene, frozen);
    return true;
}

flow_status flow_set_trace(flow_scene *scene, flow_trace_fn hook, void *user) {
    if (scene->busy) return flow_refuse_busy(scene, "switch the trace");
    for (uint32_t prefab = 1; hook && prefab < scene->tables.count; prefab++)
        FLOW_TRY(flow_prepare_tracing(scene, scene->tables.items[prefab], false));
    scene->trace = hook;
    scene->trace_user = user;
    scene->tracing = hook || scene->observer;
    flow_choose_variants(scene);
    return FLOW_OK;
}

flow_status flow_set_observer(flow_scene *scene, flow_observer *observer) {
    for (uint32_t prefab = 1; observer && prefab < scene->tables.count; prefab++)
        FLOW_TRY(flow_prepare_tracing(scene, scene->tables.items[prefab], false));
    scene->observer = observer;
    scene->tracing = observer || scene->trace;
    flow_choose_variants(scene);
    for (flow_event event = FLOW_DESTROYED + 1; event < scene->events.count; event++)
        flow_hearers_changed(scene, event);
    return FLOW_OK;
}

/* ---- The profile ----------------------------------------------------------------------------- */

static void each_profile(flow_scene *scene, void (*visit)(void *user, flow_attachment *attachment),
                         void *user) {
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            if (table->attachments[i].profile) visit(user, &table->attachments[i]);
    }
}

static void clear_counts(void *user, flow_attachment *attachment) {
    (void)user;
    memset(attachment->profile, 0, attachment->graph->blob->traces.count * sizeof(uint64_t));
}

flow_status flow_set_profile(flow_scene *scene, bool on) {
    if (scene->busy) return flow_refuse_busy(scene, "switch the profile");
    for (uint32_t prefab = 1; on && prefab < scene->tables.count; prefab++)
        FLOW_TRY(flow_prepare_tracing(scene, scene->tables.items[prefab], true));
    if (on) each_profile(scene, clear_counts, NULL);
    scene->profiling = on;
    flow_choose_variants(scene);
    return FLOW_OK;
}

/* A node has a count for each of its in events, in each prefab. */
typedef struct tally {
    const char *behaviour, *node;
    uint64_t count;
} tally;

typedef struct tallies {
    const flow_allocator *allocator;
    FLOW_ARRAY(tally) list;
    bool failed;
} tallies;

static void gather_counts(void *user, flow_attachment *attachment) {
    tallies *all = user;
    const flow_blob *blob = attachment->graph->blob;
    for (uint32_t i = 0; i < blob->traces.count; i++) {
        if (flow_blob_traces(blob)[i].kind == FLOW_SITE_FIRES) continue;
        tally one = {attachment->text, flow_blob_text(blob, flow_blob_traces(blob)[i].node),
                     attachment->profile[i]};
        if (one.count && !flow_push(all->allocator, &all->list, one)) all->failed = true;
    }
}

static int compare_tallies(const void *a, const void *b) {
    const tally *x = a, *y = b;
    int order = strcmp(x->behaviour, y->behaviour);
    return order ? order : strcmp(x->node, y->node);
}

flow_status flow_read_profile(flow_scene *scene,
                              void (*visit)(void *user, const char *behaviour, const char *node,
                                            uint64_t count),
                              void *user) {
    tallies all = {.allocator = &scene->def.allocator};
    each_profile(scene, gather_counts, &all);
    tally *items = all.list.items;
    uint32_t count = all.failed ? 0 : all.list.count;
    if (count) qsort(items, count, sizeof *items, compare_tallies);
    for (uint32_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_tallies(&items[i], &items[i + 1]) == 0)
            items[i + 1].count += items[i].count;
        else
            visit(user, items[i].behaviour, items[i].node, items[i].count);
    }
    flow_array_free(all.allocator, &all.list);
    return all.failed ? flow_refuse_memory(scene) : FLOW_OK;
}
