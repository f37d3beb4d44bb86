/* What graphs ask of the scene. abi/context.h says what each service takes and gives. A DEFERRED
 * service records its failure and lets the impulse go on. */
#include "scene/services.h"

#include "scene/budget/audit.h"
#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/diagnostics/blame.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/effects/effects.h"
#include "scene/entities.h"
#include "scene/events/dispatch.h"
#include "scene/events/life_cycle.h"
#include "scene/host_calls.h"
#include "scene/link/sites.h"
#include "scene/lists/edits.h"
#include "scene/lists/reads.h"
#include "scene/lists/text.h"
#include "scene/live/trace.h"
#include "scene/lookups.h"
#include "scene/query/batch.h"
#include "scene/query/queries.h"
#include "scene/storage/properties.h"
#include "scene/storage/slots.h"
#include "scene/timers/scaling.h"
#include "scene/timers/timers.h"
#include "scene/transactions/transactions.h"

#define SERVICE(name) static FLOW_SERVICE(name)

static inline flow_attachment *attachment_of(const flow_context *context) {
    return context->attachment;
}

static inline bool deferred(flow_context *context, uint32_t row, flow_status status) {
    if (FLOW_UNLIKELY(status != FLOW_OK)) flow_node_failed(context, row, status);
    return true;
}

/* ---- Events and timers ----------------------------------------------------------------------- */

static bool append(flow_context *context, uint32_t row, flow_records *records, uint32_t index,
                   const flow_value *values, uint32_t count) {
    return deferred(context, row,
                    flow_records_append(flow_scene_of(context), records, context->events[index],
                                        values[0].entity, values + 1, count - 1));
}

SERVICE(send) { return append(context, row, context->queue, index, values, count); }

SERVICE(post) { return append(context, row, context->posted, index, values, count); }

SERVICE(broadcast) {
    (void)count;
    flow_check_behaviour_name(flow_scene_of(context), context, values[0].name);
    return deferred(context, row,
                    flow_queue_broadcast(flow_scene_of(context), values[0].name,
                                         attachment_of(context)->events[index], values + 1));
}

SERVICE(schedule) {
    (void)count;
    if (!flow_locate(context->world, values[0].entity).prefab) return true;
    return deferred(context, row,
                    flow_start_timer(flow_scene_of(context), values[0].entity,
                                     attachment_of(context)->events[index], values[1].bits, false,
                                     values + 2));
}

SERVICE(every) {
    (void)count;
    if (!flow_locate(context->world, values[0].entity).prefab) return true;
    flow_scene *scene = flow_scene_of(context);
    const flow_attachment *attachment = attachment_of(context);
    flow_repetition repetition = {
        values[1].bits, flow_origin_key(attachment->table->name, attachment->name, values[2].bits)};
    return deferred(context, row,
                    flow_start_periodic(scene, values[0].entity,
                                        scene->events.items[attachment->events[index]].head,
                                        repetition, values + 4));
}

SERVICE(unschedule) {
    (void)count;
    return deferred(context, row,
                    flow_cancel_timers(flow_scene_of(context), values[0].entity,
                                       attachment_of(context)->events[index]));
}

/* ---- Properties and switches ----------------------------------------------------------------- */

SERVICE(changed) {
    (void)count;
    flow_attachment *attachment = attachment_of(context);
    uint32_t column = attachment->cells[flow_blob_fields(context->blob)[index].cell];
    const flow_column *changed = &attachment->table->columns[column];
    if (!changed->watched && !changed->indexed) return true;
    return deferred(
        context, row,
        flow_report_change(flow_scene_of(context), attachment->table, column, row, values));
}

SERVICE(set) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_slot slot = flow_locate_likely(scene, values[0].entity);
    flow_table *table = scene->tables.items[slot.prefab];
    uint32_t column = flow_column_of(table, attachment_of(context)->remotes[index]);
    return !column || flow_node_succeeded(context, row,
                                          flow_assign(scene, table, column, slot.row, values + 1));
}

SERVICE(ticking) {
    (void)count;
    flow_attachment *attachment = attachment_of(context);
    flow_ticker *ticker = &attachment->ticks[index];
    if (ticker->present && flow_read_B(values[0]))
        flow_bitset_put(&ticker->rows, row, flow_row_active(attachment, row));
    else
        flow_note_switches(attachment, (flow_phase)index, row);
    return true;
}

SERVICE(enable) {
    (void)row, (void)index, (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_slot slot = flow_locate(context->world, values[0].entity);
    flow_attachment *target =
        flow_table_attachment(scene->tables.items[slot.prefab], values[1].name);
    if (target)
        flow_switch_behaviour(scene, target, slot.row, flow_read_B(values[2]));
    else
        flow_check_behaviour_name(scene, context, values[1].name);
    return true;
}

SERVICE(enabled) {
    (void)row, (void)index, (void)count;
    const flow_scene *scene = flow_scene_of(context);
    flow_slot slot = flow_locate(context->world, values[0].entity);
    const flow_attachment *target =
        flow_table_attachment(scene->tables.items[slot.prefab], values[1].name);
    if (!target) flow_check_behaviour_name(scene, context, values[1].name);
    values[0] = flow_word_B(target && flow_row_enabled(target, slot.row));
    return true;
}

/* ---- Entities -------------------------------------------------------------------------------- */

SERVICE(destroy) {
    (void)index, (void)count;
    return deferred(context, row, flow_queue_destroy(flow_scene_of(context), values[0].entity));
}

SERVICE(set_name) {
    (void)index, (void)count;
    flow_scene *scene = flow_scene_of(context);
    if (values[0].entity && !flow_prefab_of(scene, values[0].entity)) return true;
    return flow_node_succeeded(context, row,
                               flow_name_entity(scene, values[0].entity, values[1].name));
}

SERVICE(find) {
    (void)row, (void)index, (void)count;
    values[0].entity = flow_find_entity(flow_scene_of(context), values[0].name);
    return true;
}

SERVICE(random_of) {
    (void)row, (void)index, (void)count;
    flow_slot slot = flow_locate(context->world, values[0].entity);
    const flow_table *table = flow_scene_of(context)->tables.items[slot.prefab];
    values[0].number = slot.prefab ? flow_draw(flow_cell(table, FLOW_COLUMN_STREAM, slot.row)) : 0;
    return true;
}

static const flow_blob_pin *spawn_pins(const flow_context *context, uint32_t index,
                                       uint32_t *count) {
    flow_span span = flow_blob_spawns(context->blob)[index].properties;
    *count = span.count;
    return flow_blob_pins(context->blob) + span.first;
}

/* Points the site at a prefab. NULL after a refusal. */
static flow_table *aim_spawn(flow_context *context, uint32_t index, const char *name) {
    flow_scene *scene = flow_scene_of(context);
    const flow_attachment *attachment = attachment_of(context);
    flow_spawn_site *site = &attachment->spawns[index];
    flow_table *table = scene->tables.items[flow_find_prefab(scene, name)];
    if (!table->prefab) {
        flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                    "behaviour \"%s\" spawns the prefab \"%s\", which is not defined%s",
                    attachment->text, name, flow_name_hint(scene, FLOW_SPACE_PREFAB, name).text);
        return NULL;
    }
    uint32_t count = 0;
    const flow_blob_pin *pins = spawn_pins(context, index, &count);
    site->converts = false;
    for (uint32_t i = 0, word = 0; i < count; i++) {
        const char *property = flow_blob_text(context->blob, pins[i].name);
        uint32_t column = flow_column_of(table, flow_find_property(scene, property));
        if (!column) {
            flow_refuse(scene, FLOW_ERROR_UNKNOWN,
                        "behaviour \"%s\" spawns \"%s\", which has no property \"%s\"",
                        attachment->text, name, property);
            return NULL;
        }
        site->converts |=
            table->columns[column].type != pins[i].type || flow_is_counted(pins[i].type);
        for (uint32_t k = 0; k < flow_type_words((flow_type)pins[i].type); k++)
            site->columns[word++] = &table->columns[column + k];
    }
    return site->table = table;
}

FLOW_COLD static flow_table *resolve_spawn(flow_context *context, uint32_t index) {
    flow_scene *scene = flow_scene_of(context);
    flow_spawn_site *site = &attachment_of(context)->spawns[index];
    flow_string prefab = flow_blob_spawns(context->blob)[index].prefab;
    if (!aim_spawn(context, index, flow_blob_text(context->blob, prefab))) return NULL;
    site->next_resolved = scene->resolved_spawns;
    scene->resolved_spawns = site;
    return site->table;
}

/* A graph need not declare what it gives to a spawn, so 5 may arrive as an int or a number. */
FLOW_NOINLINE static flow_status convert_spawn(flow_context *context, uint32_t index,
                                               const flow_table *table, flow_value *values) {
    const flow_spawn_site *site = &attachment_of(context)->spawns[index];
    uint32_t count = 0;
    const flow_blob_pin *pins = spawn_pins(context, index, &count);
    for (uint32_t i = 0, word = 0; i < count; i++) {
        flow_type from = (flow_type)pins[i].type;
        flow_type to = (flow_type)site->columns[word]->type;
        if (from == FLOW_NAME && to == FLOW_TEXT) {
            const char *text = flow_name_text(flow_scene_of(context), values->name);
            FLOW_TRY(flow_heap_make(flow_scene_of(context), from = to, text, strlen(text), values));
        }
        if ((to == FLOW_ENTITY && from != to) || !flow_convert(values, from, to))
            return flow_refuse(flow_scene_of(context), FLOW_ERROR_CLASH,
                               "behaviour \"%s\" spawns \"%s\" with %s for \"%s\", which is %s",
                               attachment_of(context)->text, table->name, flow_type_phrase(from),
                               flow_blob_text(context->blob, pins[i].name), flow_type_phrase(to));
        values += flow_type_words(to);
        word += flow_type_words(to);
    }
    return FLOW_OK;
}

FLOW_INLINED flow_status spawn_in(flow_context *context, const flow_spawn_site *site,
                                  flow_table *table, flow_value *values, uint32_t count,
                                  bool counts) {
    flow_scene *scene = flow_scene_of(context);
    FLOW_TRY(flow_admit_spawn(scene, table, attachment_of(context)));
    flow_entity entity = 0;
    FLOW_TRY(flow_begin_spawn(scene, table, &entity));
    size_t row = table->count - 1;
    const flow_column *const *columns = site->columns;
    for (size_t i = 0; i < count; i++) flow_column_store(columns[i], row, values[i]);
    if (counts) flow_hold_row(scene, table, (uint32_t)row);
    flow_end_spawn(scene, table, entity);
    values[0].entity = entity;
    return FLOW_OK;
}

static inline flow_status spawn(flow_context *context, uint32_t index, flow_value *values,
                                uint32_t count) {
    const flow_spawn_site *site = &attachment_of(context)->spawns[index];
    flow_table *table = site->table ? site->table : resolve_spawn(context, index);
    if (FLOW_UNLIKELY(!table)) return flow_scene_of(context)->error.status;
    if (!site->converts) return spawn_in(context, site, table, values, count, false);
    FLOW_TRY(convert_spawn(context, index, table, values));
    return spawn_in(context, site, table, values, count, table->has_counted);
}

SERVICE(spawn) { return flow_node_succeeded(context, row, spawn(context, index, values, count)); }

/* The site keeps the columns of the last prefab that it made, until any table is replaced. */
SERVICE(spawn_named) {
    flow_scene *scene = flow_scene_of(context);
    flow_spawn_site *site = &attachment_of(context)->spawns[index];
    flow_prefab prefab = flow_number_of(scene, FLOW_SPACE_PREFAB, values[0].name);
    if (site->table != scene->tables.items[prefab] || site->links != scene->links) {
        site->table = NULL;
        site->links = scene->links;
        if (!aim_spawn(context, index, flow_name_text(scene, values[0].name)))
            return flow_node_failed(context, row, scene->error.status);
    }
    memmove(values, values + 1, (count - 1) * sizeof *values);
    return flow_service_spawn(context, row, index, values, count - 1);
}

static bool charge(flow_context *context, uint32_t row, uint32_t iterations) {
    flow_scene *scene = flow_scene_of(context);
    bool first = scene->failure.status == FLOW_OK;
    if (flow_charge(scene, iterations, attachment_of(context))) return true;
    if (first) flow_blame(scene, context->blob, context->node, flow_self(context, row));
    return false;
}

static bool drain(flow_context *context) {
    flow_scene *scene = flow_scene_of(context);
    if (scene->timing_burst) return false;
    flow_drain(scene);
    return true;
}

static const flow_bulk_services bulk = {flow_query_bulk, flow_affect_bulk, flow_loop_bulk};

#define ENTRY(code, name, order, ...) [FLOW_SERVICE_##code] = flow_service_##name,
const flow_services flow_scene_services = {
    .run = {FLOW_SERVICES(ENTRY)}, .charge = charge, .bulk = &bulk, .drain = drain};
#undef ENTRY
