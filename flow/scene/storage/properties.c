/* Reading and writing properties, and reporting their changes. */
#include "scene/storage/properties.h"

#include "abi/types.h"
#include "base/float_environment.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/core/values.h"
#include "scene/heap/heap.h"
#include "scene/storage/layout.h"
#include "scene/storage/snapshots.h"

FLOW_COLD static flow_status refuse_property(flow_scene *scene, flow_entity entity,
                                             flow_property property) {
    const flow_property_info *info = flow_describe_property(scene, property);
    const char *prefab = flow_prefab_name(scene, flow_prefab_of(scene, entity));
    if (!info)
        return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "there is no property number %u", property);
    if (!prefab) {
        flow_refuse_dead(scene, entity);
        return flow_refuse(scene, FLOW_ERROR_DEAD, "property \"%s\": %s", info->name,
                           scene->error.message);
    }
    if (scene->properties.items[property].successor)
        return flow_refuse(
            scene, FLOW_ERROR_UNKNOWN,
            "a reload has replaced the variable \"%s\", and prefab \"%s\" has no such value as %s",
            info->name, prefab, flow_type_phrase(info->type));
    return flow_refuse(scene, FLOW_ERROR_UNKNOWN, "prefab \"%s\" has no %s \"%s\"", prefab,
                       info->variable ? "variable" : "property", info->name);
}

FLOW_COLD static flow_status get_overflow(const flow_table *table, uint32_t column, uint32_t row,
                                          flow_value *value) {
    for (uint32_t i = 0; i < flow_type_words((flow_type)table->columns[column].type); i++)
        value[i] = flow_cell_load(table, column + i, row);
    return FLOW_OK;
}

static bool convert(flow_value *value, flow_type from, flow_type to) {
    return from == to ||
           (flow_type_is_scalar(from) && flow_type_is_scalar(to) && flow_convert(value, from, to));
}

uint32_t flow_successor_column(const flow_scene *scene, const flow_table *table,
                               flow_property variable, flow_value *value) {
    const flow_property_entry *properties = scene->properties.items;
    if (variable >= scene->properties.count) return 0;
    for (flow_property at = variable; (at = properties[at].successor);) {
        uint32_t column = flow_column_of(table, at);
        if (column)
            return !value ||
                           convert(value, properties[variable].info.type, properties[at].info.type)
                       ? column
                       : 0;
    }
    return 0;
}

FLOW_COLD static flow_status get_successor(flow_scene *scene, flow_entity entity,
                                           flow_property variable, flow_value *value) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_table *table = scene->tables.items[slot.prefab];
    uint32_t column = flow_successor_column(scene, table, variable, NULL);
    if (!column) return refuse_property(scene, entity, variable);
    flow_type type = scene->properties.items[variable].info.type;
    flow_value found[FLOW_MAX_VALUE_WORDS];
    get_overflow(table, column, slot.row, found);
    if (!convert(found, (flow_type)table->columns[column].type, type))
        return refuse_property(scene, entity, variable);
    flow_copy_words(value, found, flow_type_words(type));
    return FLOW_OK;
}

FLOW_COLD static flow_status set_successor(flow_scene *scene, flow_entity entity,
                                           flow_property variable, const flow_value *value) {
    const flow_table *table = scene->tables.items[flow_prefab_of(scene, entity)];
    if (!flow_successor_column(scene, table, variable, NULL))
        return refuse_property(scene, entity, variable);
    flow_value given[FLOW_MAX_VALUE_WORDS];
    flow_copy_words(given, value, flow_type_words(scene->properties.items[variable].info.type));
    uint32_t column = flow_successor_column(scene, table, variable, given);
    if (!column) return refuse_property(scene, entity, variable);
    if (scene->frozen) return flow_refuse_frozen(scene, "set a property");
    return flow_assign(scene, scene->tables.items[table->prefab], column,
                       flow_locate(&scene->world, entity).row, given);
}

flow_status flow_get(flow_scene *scene, flow_entity entity, flow_property property,
                     flow_value *value) {
    flow_slot slot = flow_locate(&scene->world, entity);
    const flow_table *table = scene->tables.items[slot.prefab];
    uint32_t column = flow_column_of(table, property);
    if (FLOW_UNLIKELY(!column)) return get_successor(scene, entity, property, value);
    if (FLOW_UNLIKELY(slot.row >= table->capacity))
        return get_overflow(table, column, slot.row, value);
    flow_value_load(table, column, slot.row, value);
    return FLOW_OK;
}

/* To a watcher all NaNs are one value, and -0 is 0. A grid hands out its copies, and needs the
 * bits. */
static inline bool is_news(flow_type type, const flow_value *values) {
    if (flow_machine_type_of(type) != FLOW_KIND_N) return true;
    for (uint32_t i = 0, words = flow_type_words(type); i < words; i++) {
        double value = values[i].number, old = values[words + i].number;
        if (value != old && !(isnan(value) && isnan(old))) return true;
    }
    return false;
}

FLOW_NOINLINE static flow_status report_counted(flow_scene *scene, const flow_table *table,
                                                const flow_column *changed, uint32_t row,
                                                const flow_value *values) {
    if (flow_heap_equal(scene, (flow_type)changed->type, values[0], values[1], true))
        return FLOW_OK;
    flow_heap_share(scene, values[0], FLOW_LEND);
    flow_heap_share(scene, values[1], FLOW_LEND);
    return flow_records_append(scene, &scene->queue, FLOW_CODE_CHANGE + changed->property,
                               flow_row_entity(table, row), values, 2);
}

flow_status flow_report_change(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                               const flow_value *values) {
    const flow_column *changed = &table->columns[column];
    if (changed->indexed) flow_row_changed(scene, table, row);
    if (!changed->watched || !is_news((flow_type)changed->type, values)) return FLOW_OK;
    if (FLOW_UNLIKELY(changed->counted)) return report_counted(scene, table, changed, row, values);
    return flow_records_append(scene, &scene->queue, FLOW_CODE_CHANGE + changed->property,
                               flow_row_entity(table, row), values,
                               2 * flow_type_words((flow_type)changed->type));
}

/* Makes room in the queue first, so that no store goes unreported. */
static flow_status assign_noticed(flow_scene *scene, flow_table *table, uint32_t column,
                                  uint32_t row, const flow_value *value) {
    FLOW_WITH_DEFAULT_FLOATS(flow_status, assign_noticed(scene, table, column, row, value));
    flow_type type = (flow_type)table->columns[column].type;
    uint32_t words = flow_type_words(type);
    enum { LONGEST_CHANGE = 2 + 2 * FLOW_MAX_VALUE_WORDS };
    flow_value values[2 * FLOW_MAX_VALUE_WORDS] = {0};
    if (table->snapshots) flow_settle_snapshot(scene, table, column, row, value);
    if (table->columns[column].watched &&
        scene->queue.count + LONGEST_CHANGE > scene->queue.capacity)
        FLOW_TRY(flow_records_grow(scene, &scene->queue, LONGEST_CHANGE));
    if (FLOW_UNLIKELY(table->columns[column].counted)) {
        FLOW_TRY(
            flow_heap_check(scene, type, *value,
                            scene->properties.items[table->columns[column].property].info.name));
        flow_heap_exchange(scene, *value, flow_cell_load(table, column, row));
    }
    bool changed = false;
    for (uint32_t i = 0; i < words; i++) {
        flow_value old = values[words + i] = flow_cell_load(table, column + i, row);
        flow_cell_store(table, column + i, row, value[i]);
        values[i] = flow_cell_load(table, column + i, row);
        changed |= values[i].bits != old.bits;
    }
    return changed ? flow_report_change(scene, table, column, row, values) : FLOW_OK;
}

static inline flow_status assign(flow_scene *scene, flow_table *table, uint32_t column,
                                 uint32_t row, const flow_value *value) {
    const flow_column *at = &table->columns[column];
    if (FLOW_UNLIKELY(at->watched || at->indexed || at->counted || row >= table->capacity))
        return assign_noticed(scene, table, column, row, value);
    flow_value_store(table, column, row, value);
    return FLOW_OK;
}

flow_status flow_assign(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                        const flow_value *value) {
    return assign(scene, table, column, row, value);
}

flow_status flow_set(flow_scene *scene, flow_entity entity, flow_property property,
                     const flow_value *value) {
    flow_slot slot = flow_locate(&scene->world, entity);
    flow_table *table = scene->tables.items[slot.prefab];
    uint32_t column = flow_column_of(table, property);
    if (FLOW_UNLIKELY(!column)) return set_successor(scene, entity, property, value);
    if (FLOW_UNLIKELY(scene->frozen)) return flow_refuse_frozen(scene, "set a property");
    return assign(scene, table, column, slot.row, value);
}

void flow_hold_row(flow_scene *scene, const flow_table *table, uint32_t row) {
    for (uint32_t column = FLOW_FIXED_COLUMNS; column < table->column_count; column++)
        if (table->columns[column].counted)
            flow_heap_exchange(scene, flow_cell_load(table, column, row), flow_word_W(0));
}

void *flow_rows_column(flow_scene *scene, const flow_rows *rows, flow_property property,
                       uint32_t component) {
    if (rows->prefab >= scene->tables.count) return NULL;
    flow_table *table = scene->tables.items[rows->prefab];
    uint32_t column = flow_column_of(table, property);
    if (!column || rows->first >= table->count || table->columns[column].counted ||
        component >= flow_type_words((flow_type)table->columns[column].type))
        return NULL;
    if (flow_make_columns(scene, table, column,
                          flow_type_words((flow_type)table->columns[column].type)) != FLOW_OK)
        return NULL;
    if (!scene->frozen && table->columns[column].indexed) {
        table->exposed = true;
        flow_table_changed(scene, table);
    }
    if (!scene->frozen && table->columns[column].watched)
        flow_take_snapshot(scene, table, column, rows->first, rows->first + rows->count);
    return flow_cell(table, column + component, rows->first);
}
