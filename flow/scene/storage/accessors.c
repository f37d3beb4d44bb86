/* Accessors. One holds a table and its column, which are good until the scene's `links` rises. */
#include "flow/accessors.h"

#include "scene/core/errors.h"
#include "scene/storage/layout.h"

#include <math.h>

static inline double number_of(flow_type type, flow_value value) {
    if (type == FLOW_NUMBER) return FLOW_UNLIKELY(isnan(value.number)) ? NAN : value.number;
    if (type == FLOW_INT) return value.integer;
    if (type == FLOW_BOOL) return value.boolean;
    return (double)(int64_t)value.bits;
}

static inline uint64_t stamp_of(const flow_scene *scene) { return scene->links + 1; }

/* Turns to the entity's table, and returns the property's type if accessors take it, or else 0. */
static flow_type prepare(flow_accessor *accessor, flow_entity entity, const flow_scene *scene) {
    const flow_property_info *info = flow_describe_property(scene, accessor->property);
    flow_type type = info ? info->type : 0;
    if (type == FLOW_VEC3 || type > FLOW_NAME) return 0;
    const flow_table *table = scene->tables.items[flow_locate(&scene->world, entity).prefab];
    uint32_t column = flow_column_of(table, accessor->property);
    if (column)
        *accessor =
            (flow_accessor){accessor->property, stamp_of(scene), table, &table->columns[column]};
    return type;
}

/* The entity's cell, or NULL unless it is in the accessor's table and below the capacity. */
FLOW_INLINED void *follow(const flow_accessor *accessor, flow_entity entity,
                          const flow_scene *scene) {
    if (FLOW_UNLIKELY(accessor->stamp != stamp_of(scene))) return NULL;
    const flow_table *table = accessor->table;
    uint64_t row = entity - table->first_handle;
    if (FLOW_UNLIKELY(row >= table->in_order)) {
        flow_slot slot = flow_locate(&scene->world, entity);
        if (FLOW_UNLIKELY(slot.prefab != table->prefab)) return NULL;
        row = slot.row;
    }
    if (FLOW_UNLIKELY((uint32_t)row >= table->capacity)) return NULL;
    void *cell = flow_cell_in_column(accessor->column, row);
    FLOW_ASSUME(cell);
    return cell;
}

FLOW_COLD static double get_slowly(flow_accessor *accessor, flow_entity entity, flow_scene *scene) {
    flow_type type = prepare(accessor, entity, scene);
    flow_value value;
    if (!type || flow_get(scene, entity, accessor->property, &value) != FLOW_OK) return NAN;
    return number_of(type, value);
}

double flow_get_scalar(flow_accessor *accessor, flow_entity entity, flow_scene *scene) {
    const void *cell = follow(accessor, entity, scene);
    if (!cell) return get_slowly(accessor, entity, scene);
    flow_type type = (flow_type)((const flow_column *)accessor->column)->type;
    if (type >= FLOW_ENTITY) return number_of(FLOW_ENTITY, flow_cell_read(cell, 8));
    if (!FLOW_UNLIKELY(type != FLOW_NUMBER)) {
        double number = flow_cell_read(cell, 8).number;
        return isnan(number) ? get_slowly(accessor, entity, scene) : number;
    }
    if (type == FLOW_INT) return number_of(FLOW_INT, flow_cell_read(cell, 4));
    return number_of(FLOW_BOOL, flow_cell_read(cell, 1));
}

/* False if the type cannot hold the number. A NaN must not trap. */
FLOW_INLINED bool to_value(flow_type type, double number, flow_value *value) {
    const double past_whole = 9007199254740992.0;
    *value = (flow_value){0};
    if (type == FLOW_NUMBER) {
        value->number = number;
        return true;
    }
    if (!isless(fabs(number), past_whole)) return false;
    int64_t whole = (int64_t)number;
    if ((double)whole != number) return false;
    if (type == FLOW_INT) {
        value->integer = (int32_t)whole;
        return whole >= INT32_MIN && whole <= INT32_MAX;
    }
    if (type == FLOW_BOOL) {
        value->boolean = whole;
        return whole == 0 || whole == 1;
    }
    value->bits = (uint64_t)whole;
    return (type == FLOW_ENTITY || type == FLOW_NAME) && whole >= 0;
}

FLOW_NOINLINE static flow_status set_slowly(flow_accessor *accessor, flow_entity entity,
                                            flow_scene *scene, double number) {
    flow_value value;
    if (!to_value(prepare(accessor, entity, scene), number, &value))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the property cannot hold that number");
    return flow_set(scene, entity, accessor->property, &value);
}

/* What someone must hear of is left to flow_set(). */
flow_status flow_set_scalar(flow_accessor *accessor, flow_entity entity, flow_scene *scene,
                            double number) {
    void *cell = follow(accessor, entity, scene);
    const flow_column *column = accessor->column;
    if (FLOW_UNLIKELY(!cell || scene->frozen || column->watched || column->indexed))
        return set_slowly(accessor, entity, scene, number);
    flow_value value = {.number = number};
    if (column->type == FLOW_NUMBER)
        flow_cell_write(cell, 8, value);
    else if (to_value((flow_type)column->type, number, &value))
        flow_cell_write(cell, column->size, value);
    else
        return set_slowly(accessor, entity, scene, number);
    return FLOW_OK;
}
