/* Switching the time profile, keeping its probes in place, and timing updates and passes. */
#include "scene/core/stopwatch.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/link/routes.h"
#include "scene/storage/table.h"
#include "scene/ticks/graph_pass.h"
#include "scene/timing/call_probes.h"
#include "scene/timing/search_probes.h"

enum { PIECE_SPACING = 8 }; /* between those whose turns are timed */

/* ---- Probes ---------------------------------------------------------------------------------- */

static bool name_parts(flow_time_profile *profile, flow_attachment *attachment) {
    static const char *const phases[FLOW_PHASE_COUNT] = {
        [FLOW_PHASE_TICK] = "tick", [FLOW_PHASE_EFFECT] = "effect", [FLOW_PHASE_UPDATE] = "update"};
    const flow_blob *blob = attachment->graph ? attachment->graph->blob : NULL;
    flow_attachment_parts *parts =
        flow_arena_take(&attachment->table->arena, 1,
                        sizeof *parts + (blob ? blob->queries.count : 0) * sizeof(flow_part *));
    if (!parts || (blob && !flow_name_searches(profile, attachment, parts->searches))) return false;
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        if (!attachment->ticks[phase].present) continue;
        const char *node =
            blob ? flow_blob_text(blob, flow_blob_routines(blob)[blob->ticks[phase].routine].name)
                 : "";
        parts->ticks[phase] =
            flow_part_named(profile, FLOW_PART_TICK, attachment->text, node, phases[phase]);
        if (!parts->ticks[phase]) return false;
    }
    attachment->parts = parts;
    return true;
}

static void switch_table(flow_scene *scene, flow_table *table, bool on) {
    flow_time_profile *profile = scene->time_profile;
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        flow_attachment *attachment = &table->attachments[i];
        if (on && !attachment->parts && !name_parts(profile, attachment)) profile->lacking = true;
        if (attachment->context) attachment->context->services = scene->services;
    }
    if (!flow_probe_handlers(profile, table, on)) profile->lacking = true;
}

static void probe_table(flow_scene *scene, flow_table *table) { switch_table(scene, table, true); }

static void switch_tables(flow_scene *scene, bool on) {
    scene->time_profile->lacking = false;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *table = scene->tables.items[prefab];
        switch_table(scene, table, on);
        if (!table->routed) flow_route_table(scene, table);
    }
}

/* ---- Updates --------------------------------------------------------------------------------- */

/* Without memory for a probe the game goes on, and the next update tries again. */
static void begin_update(flow_scene *scene) {
    flow_time_profile *profile = scene->time_profile;
    if (profile->lacking) switch_tables(scene, true);
    flow_probe_functions(profile, true);
    flow_meter *meter = &profile->update->own.single;
    profile->in_update = true;
    profile->updating = flow_meter_is_due(meter) ? flow_meter_begin(meter) : (flow_sample){0};
}

static void end_update(flow_scene *scene) {
    flow_time_profile *profile = scene->time_profile;
    profile->in_update = false;
    if (profile->updating.began)
        flow_end_sample(profile, profile->update, &profile->update->own.single, profile->updating,
                        1, 0);
}

/* ---- Passes ---------------------------------------------------------------------------------- */

static inline flow_part *tick_of(const flow_scene *scene, const flow_attachment *attachment) {
    return attachment->parts ? attachment->parts->ticks[scene->phase] : NULL;
}

static uint64_t begin_piece(const flow_scene *scene, uint32_t piece) {
    return piece % PIECE_SPACING == scene->time_profile->piece ? flow_clock_now() : 0;
}

static uint64_t end_turn(const flow_scene *scene, const flow_attachment *attachment,
                         uint64_t began) {
    uint64_t now = flow_clock_now();
    flow_part *part = tick_of(scene, attachment);
    if (!part) return now;
    uint64_t cost = (uint64_t)scene->time_profile->clock_cost;
    atomic_fetch_add_explicit(&part->turns, now - began > cost ? now - began - cost : 1,
                              memory_order_relaxed);
    atomic_fetch_add_explicit(&part->turn_count, 1, memory_order_relaxed);
    return now;
}

static double usual_turn(const flow_part *part) {
    uint64_t count = part ? atomic_load(&part->turn_count) : 0;
    return count ? (double)atomic_load(&part->turns) / (double)count : 1;
}

/* In the trace, passes that took turns stand one after another. */
static void divide_time(const flow_scene *scene, const flow_attachment *first,
                        const flow_attachment *end, flow_sample sample, uint64_t passed,
                        uint32_t first_rows) {
    flow_time_profile *profile = scene->time_profile;
    double nanoseconds = (double)passed - profile->clock_cost, whole = 0;
    for (const flow_attachment *at = first; at != end; at = at->ticks[scene->phase].next)
        whole += usual_turn(tick_of(scene, at));
    for (const flow_attachment *at = first; at != end; at = at->ticks[scene->phase].next) {
        flow_part *part = tick_of(scene, at);
        if (!part) continue;
        double share = usual_turn(part) / whole;
        uint64_t shown = (uint64_t)(share * (double)passed);
        flow_meter_book(&part->own.bulk, sample.weight, share * nanoseconds,
                        at == first ? first_rows : at->ticks[scene->phase].rows.count);
        flow_note_call(profile, (flow_timed_call){part, sample.began, shown, 0, sample.weight});
        sample.began += shown;
    }
    flow_meter_pace(&tick_of(scene, first)->own.bulk, nanoseconds);
}

static flow_attachment *time_passes(flow_scene *scene, flow_attachment *first, double dt,
                                    flow_passes_fn run) {
    flow_part *leader = tick_of(scene, first);
    if (FLOW_UNLIKELY(!leader)) return run(scene, first, dt);
    flow_meter *meter = &leader->own.bulk;
    uint32_t rows = first->ticks[scene->phase].rows.count;
    meter->units += rows;
    flow_attachment *last;
    if (FLOW_UNLIKELY(flow_meter_is_due(meter))) {
        scene->time_profile->piece = meter->samples % PIECE_SPACING;
        flow_sample sample = flow_meter_begin(meter);
        last = run(scene, first, dt);
        divide_time(scene, first, last->ticks[scene->phase].next, sample,
                    flow_clock_now() - sample.began, rows);
        scene->time_profile->piece = FLOW_NONE;
    } else {
        last = run(scene, first, dt);
    }
    for (const flow_attachment *at = first; at != last;) {
        at = at->ticks[scene->phase].next;
        if (at->parts) tick_of(scene, at)->own.bulk.units += at->ticks[scene->phase].rows.count;
    }
    return last;
}

/* ---- Switching ------------------------------------------------------------------------------- */

static bool switch_probes(flow_scene *scene, bool on) {
    static const flow_stopwatch stopwatch = {probe_table,      begin_update,      end_update,
                                             time_passes,      begin_piece,       end_turn,
                                             flow_allows_scan, flow_countdown_of, flow_time_loops};
    flow_time_profile *profile = scene->time_profile;
    scene->stopwatch = on ? &stopwatch : NULL;
    scene->services = on ? &profile->services : profile->plain;
    scene->sweeps->services.charge = NULL; /* so that the workers' copy is made again */
    switch_tables(scene, on);
    return flow_probe_functions(profile, on) && !profile->lacking;
}

flow_status flow_set_time_profile(flow_scene *scene, bool on) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_set_time_profile(scene, on));
    if (scene->busy) return flow_refuse_busy(scene, "switch the time profile");
    if (!scene->time_profile) {
        if (!on) return FLOW_OK;
        if (!flow_time_profile_new(scene)) return flow_refuse_memory(scene);
        scene->time_profile->plain = scene->services;
        flow_probe_services(scene->time_profile);
    }
    if (!switch_probes(scene, on)) {
        switch_probes(scene, false);
        return flow_refuse_memory(scene);
    }
    if (on) flow_time_profile_clear(scene->time_profile);
    return FLOW_OK;
}
