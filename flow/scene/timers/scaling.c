#include "scene/timers/scaling.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/diagnostics/blame.h"
#include "scene/storage/layout.h"
#include "scene/timers/held.h"
#include "scene/timers/tickets.h"

/* ---- In each update -------------------------------------------------------------------------- */

/* A dead entity gets the scale 1, with which it leaves the list. */
static void take_steps(flow_scene *scene, double dt) {
    for (uint32_t i = 0; i < scene->scales.all.count; i++) {
        flow_scaled *scaled = &scene->scales.all.items[i];
        flow_slot slot = flow_locate(&scene->world, scaled->entity);
        if (!slot.prefab) scaled->scale = 1;
        scaled->dt = dt * scaled->scale;
        scaled->step = flow_units(scaled->dt);
        scaled->place = flow_row_place(slot.prefab, slot.row);
    }
}

/* A reading that falls ever further behind stops at FLOW_LONG_AGO, before it could wrap round. */
static void move_column(flow_table *table, uint32_t column, const flow_scaled *first,
                        const flow_scaled *end, uint64_t units) {
    for (const flow_scaled *at = first; at < end; at++) {
        uint32_t row = (uint32_t)at->place;
        uint64_t moment = flow_cell_load(table, column, row).bits + units - at->step;
        flow_cell_store(table, column, row,
                        flow_word_W(flow_le_w(moment, FLOW_LONG_AGO) ? FLOW_LONG_AGO : moment));
    }
}

static void move_readings(flow_scene *scene, uint64_t units) {
    const flow_time_scales *scales = &scene->scales;
    for (uint32_t first = 0, end; first < scales->placed; first = end) {
        flow_table *table = scene->tables.items[scales->all.items[first].place >> 32];
        end = flow_first_scaled(scales, flow_row_place(table->prefab + 1, 0));
        for (const flow_attachment *at = table->attachments;
             at < table->attachments + table->attachment_count; at++) {
            for (uint32_t i = 0; at->graph && i < at->graph->blob->fields.count; i++) {
                const flow_blob_field *field = &flow_blob_fields(at->graph->blob)[i];
                if (field->is_moment)
                    move_column(table, at->cells[field->cell], scales->all.items + first,
                                scales->all.items + end, units);
            }
        }
    }
}

flow_status flow_scale_time(flow_scene *scene, double dt) {
    flow_timers *timers = scene->timers;
    uint64_t units = flow_units(dt);
    FLOW_TRY(flow_hold_timers(scene));
    FLOW_TRY(flow_find_held_tickets(scene, !timers->follows_groups));
    take_steps(scene, dt);
    flow_move_held_timers(scene, units);
    flow_follow_held_tickets(scene);
    flow_place_scaled(&scene->scales);
    move_readings(scene, units);
    timers->follows_groups = scene->scales.placed != 0;
    timers->quiet_below = 0;
    return FLOW_OK;
}

/* ---- Setting and reading --------------------------------------------------------------------- */

static flow_status set_scale(flow_scene *scene, flow_entity entity, double scale) {
    if (!flow_is_time_scale(scale))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "a time scale must be from 0 to %d",
                           FLOW_MAX_TIME_SCALE);
    if (scale == 0) scale = 0; /* and not its negative */
    flow_scaled *scaled = flow_scaled_of(&scene->scales, entity);
    if (scaled) scaled->scale = scale;
    if (scaled || scale == 1) return FLOW_OK;
    if (!flow_add_scaled(&scene->def.allocator, &scene->scales,
                         (flow_scaled){.entity = entity, .scale = scale, .step = scene->step}))
        return flow_refuse_memory(scene);
    scene->timers->follows_groups = false; /* its timers may be anywhere */
    return FLOW_OK;
}

flow_status flow_set_time_scale(flow_scene *scene, flow_entity entity, double scale) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_set_time_scale(scene, entity, scale));
    if (scene->frozen) return flow_refuse_frozen(scene, "set a time scale");
    if (!flow_locate(&scene->world, entity).prefab) return flow_refuse_dead(scene, entity);
    return set_scale(scene, entity, scale);
}

double flow_time_scale(const flow_scene *scene, flow_entity entity) {
    const flow_scaled *scaled = flow_scaled_of(&scene->scales, entity);
    return scaled && flow_locate(&scene->world, entity).prefab ? scaled->scale : 1;
}

FLOW_SERVICE(set_time_scale) {
    (void)index, (void)count;
    return !flow_locate(context->world, values[0].entity).prefab ||
           flow_node_succeeded(
               context, row, set_scale(flow_scene_of(context), values[0].entity, values[1].number));
}

FLOW_SERVICE(time_scale) {
    (void)row, (void)index, (void)count;
    values[0].number = flow_time_scale(flow_scene_of(context), values[0].entity);
    return true;
}

FLOW_SERVICE(last_step) {
    (void)row, (void)index, (void)count;
    const flow_scene *scene = flow_scene_of(context);
    const flow_scaled *scaled = flow_scaled_of(&scene->scales, values[0].entity);
    values[0].bits = scaled ? scaled->step : scene->step;
    return true;
}
