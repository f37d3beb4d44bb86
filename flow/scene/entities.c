#include "scene/entities.h"

#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/events/dispatch.h"
#include "scene/events/life_cycle.h"
#include "scene/link/routes.h"
#include "scene/storage/layout.h"
#include "scene/storage/properties.h"
#include "scene/storage/slots.h"

/* ---- Spawning -------------------------------------------------------------------------------- */

FLOW_NOINLINE static flow_status admit_overrides(flow_scene *scene, const flow_override *overrides,
                                                 size_t count) {
    for (size_t i = 0; i < count; i++) {
        const flow_property_info *info = &scene->properties.items[overrides[i].property].info;
        FLOW_TRY(flow_heap_admit(scene, (flow_pins){&(flow_pin){info->name, info->type}, 1},
                                 overrides[i].value, FLOW_LEND));
    }
    return FLOW_OK;
}

static flow_status check_overrides(flow_scene *scene, const flow_table *table,
                                   const flow_override *overrides, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (flow_column_of(table, overrides[i].property)) continue;
        flow_value value = overrides[i].value[0];
        if (flow_successor_column(scene, table, overrides[i].property, &value)) continue;
        const flow_property_info *info = flow_describe_property(scene, overrides[i].property);
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "prefab \"%s\" has no property \"%s\"",
                           table->name, info ? info->name : "");
    }
    return count && table->has_counted ? admit_overrides(scene, overrides, count) : FLOW_OK;
}

static flow_status spawn_with(flow_scene *scene, flow_table *table, const flow_override *overrides,
                              size_t count, flow_entity *entity) {
    FLOW_TRY(flow_begin_spawn(scene, table, entity));
    for (size_t i = 0; i < count; i++) {
        uint32_t column = flow_column_of(table, overrides[i].property);
        flow_value first = overrides[i].value[0];
        if (FLOW_UNLIKELY(!column))
            column = flow_successor_column(scene, table, overrides[i].property, &first);
        flow_cell_store(table, column, table->count - 1, first);
        for (uint32_t k = 1; k < flow_type_words((flow_type)table->columns[column].type); k++)
            flow_cell_store(table, column + k, table->count - 1, overrides[i].value[k]);
    }
    if (count && table->has_counted) flow_hold_row(scene, table, table->count - 1);
    return FLOW_OK;
}

flow_status flow_spawn(flow_scene *scene, flow_prefab prefab, const flow_override *overrides,
                       size_t count, flow_entity *entity) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_spawn(scene, prefab, overrides, count, entity));
    flow_entity unused;
    if (!entity) entity = &unused;
    *entity = 0;
    if (scene->frozen) return flow_refuse_frozen(scene, "spawn");
    if (!prefab || prefab >= scene->tables.count)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no prefab number %u", prefab);
    flow_table *table = scene->tables.items[prefab];
    FLOW_TRY(check_overrides(scene, table, overrides, count));
    if (scene->busy) {
        FLOW_TRY(flow_admit_spawn(scene, table, flow_caller(scene)));
        FLOW_TRY(spawn_with(scene, table, overrides, count, entity));
        flow_end_spawn(scene, table, *entity);
        return FLOW_OK;
    }
    flow_enter(scene);
    flow_status status = spawn_with(scene, table, overrides, count, entity);
    bool failed = !flow_succeeded(scene, status) ||
                  (flow_announce_spawn(scene, table) && !flow_deliver_spawned(scene, *entity));
    if (failed) return flow_leave(scene);
    /* Anyone else's failure waits for the next call, so that the caller keeps the handle. */
    flow_finish(scene);
    return FLOW_OK;
}

/* ---- Dying ----------------------------------------------------------------------------------- */

flow_status flow_destroy(flow_scene *scene, flow_entity entity) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_destroy(scene, entity));
    if (scene->frozen) return flow_refuse_frozen(scene, "destroy");
    if (scene->busy) return flow_queue_destroy(scene, entity);
    flow_enter(scene);
    if (flow_lives(&scene->world, entity) && flow_succeeded(scene, flow_make_death_room(scene))) {
        flow_doom(scene, entity);
        flow_deliver(scene, FLOW_DESTROYED, entity, NULL);
    }
    return flow_leave(scene);
}

/* ---- Switches -------------------------------------------------------------------------------- */

void flow_switch_behaviour(flow_scene *scene, flow_attachment *attachment, uint32_t row, bool on) {
    flow_table *table = attachment->table;
    if (flow_row_enabled(attachment, row) == on) return;
    flow_cell_store(table, attachment->enabled_column, row, flow_word_B(on));
    table->switches++;
    scene->world.interrupted = true;
    for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
        flow_note_switches(attachment, (flow_phase)phase, row);
    if (!attachment->switched) {
        attachment->switched = true;
        flow_route_table(scene, table);
    }
    flow_row_changed(scene, table, row);
}

/* NULL after a refusal. */
static flow_attachment *find_instance(flow_scene *scene, flow_entity entity, flow_name behaviour) {
    const flow_table *table = scene->tables.items[flow_prefab_of(scene, entity)];
    flow_attachment *attachment = flow_table_attachment(table, behaviour);
    if (scene->frozen)
        flow_refuse_frozen(scene, "switch a behaviour");
    else if (!table->prefab)
        flow_refuse_dead(scene, entity);
    else if (!attachment)
        flow_refuse(
            scene, FLOW_ERROR_UNKNOWN, "prefab \"%s\" has no behaviour \"%s\"%s", table->name,
            flow_name_text(scene, behaviour),
            flow_first_attachment(scene, behaviour)
                ? ""
                : flow_name_hint(scene, FLOW_SPACE_BEHAVIOUR, flow_name_text(scene, behaviour))
                      .text);
    return scene->frozen ? NULL : attachment;
}

flow_status flow_set_enabled(flow_scene *scene, flow_entity entity, flow_name behaviour, bool on) {
    flow_attachment *attachment = find_instance(scene, entity, behaviour);
    if (!attachment) return scene->error.status;
    flow_switch_behaviour(scene, attachment, flow_locate(&scene->world, entity).row, on);
    return FLOW_OK;
}

bool flow_enabled(const flow_scene *scene, flow_entity entity, flow_name behaviour) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_attachment *attachment =
        flow_table_attachment(scene->tables.items[slot.prefab], behaviour);
    if (!attachment) flow_check_behaviour_name(scene, NULL, behaviour);
    return attachment && flow_row_enabled(attachment, slot.row);
}

flow_status flow_set_ticking(flow_scene *scene, flow_entity entity, flow_name behaviour,
                             flow_phase phase, bool on) {
    flow_attachment *attachment = find_instance(scene, entity, behaviour);
    if (!attachment) return scene->error.status;
    if (attachment->graph)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "behaviour \"%s\" is a graph, whose own nodes switch its ticks",
                           attachment->text);
    if ((unsigned)phase >= FLOW_PHASE_COUNT || !attachment->ticks[phase].present)
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "behaviour \"%s\" has no tick in that phase",
                           attachment->text);
    uint32_t row = flow_locate(&scene->world, entity).row;
    flow_cell_store(attachment->table, attachment->ticks[phase].switches[0], row, flow_word_B(on));
    flow_note_switches(attachment, phase, row);
    attachment->table->switches++;
    scene->world.interrupted = true;
    return FLOW_OK;
}

bool flow_ticking(const flow_scene *scene, flow_entity entity, flow_name behaviour,
                  flow_phase phase) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_attachment *attachment =
        flow_table_attachment(scene->tables.items[slot.prefab], behaviour);
    if (!attachment) flow_check_behaviour_name(scene, NULL, behaviour);
    return attachment && (unsigned)phase < FLOW_PHASE_COUNT && attachment->ticks[phase].present &&
           flow_bitset_has(&attachment->ticks[phase].rows, slot.row);
}
