/* The checksum over all properties: see docs/execution.md. */
#include "base/float_environment.h"
#include "base/hash.h"
#include "scene/heap/heap.h"
#include "scene/storage/layout.h"

static uint64_t canonical(const flow_scene *scene, flow_type type, flow_value value) {
    if (type == FLOW_ENTITY)
        return flow_alive(scene, value.entity) ? flow_spawn_number(scene, value.entity) : 0;
    if (flow_machine_type_of(type) != FLOW_KIND_N) return value.bits;
    if (isnan(value.number)) return 0x7FF8000000000000U;
    return value.number == 0 ? 0 : value.bits;
}

static uint64_t hash_counted(const flow_scene *scene, flow_type type, flow_value value) {
    flow_items items = flow_items_of(scene, type, value);
    size_t size = flow_items_size(type, items.length);
    if (type == FLOW_TEXT) return flow_hash(items.words, size);
    uint64_t hash = items.length;
    for (size_t i = 0; i < size / sizeof(flow_value); i++)
        hash = flow_mix(hash + canonical(scene, flow_item_type(type), items.words[i])) + 1;
    return hash;
}

static uint64_t row_key(const flow_table *table, uint32_t row, uint64_t salt) {
    return flow_mix(salt + flow_mix(flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits));
}

static uint64_t sum_property(const flow_scene *scene, const flow_table *table, uint32_t column) {
    const flow_property_info *info = &scene->properties.items[table->columns[column].property].info;
    uint64_t sum = 0, name = flow_name_hash(info->name);
    for (uint32_t row = 0; row < table->count; row++) {
        if (!flow_row_lives(table, row)) continue;
        uint64_t hash = row_key(table, row, name);
        for (uint32_t i = 0; i < flow_type_words(info->type); i++)
            hash = flow_mix(hash + (table->columns[column].counted ? hash_counted : canonical)(
                                       scene, info->type, flow_cell_load(table, column + i, row)));
        sum += hash;
    }
    return sum;
}

static uint64_t sum_time_scales(const flow_scene *scene) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < scene->scales.all.count; i++) {
        const flow_scaled *scaled = &scene->scales.all.items[i];
        if (scaled->scale == 1 || !flow_alive(scene, scaled->entity)) continue;
        uint64_t key = flow_mix(flow_mix(flow_spawn_number(scene, scaled->entity)));
        sum += flow_mix(key + flow_word_N(scaled->scale).bits);
    }
    return sum;
}

/* A sum of hashes, so that no order of rows, columns or prefabs matters. */
uint64_t flow_checksum(const flow_scene *scene) {
    FLOW_WITH_DEFAULT_FLOATS(uint64_t, flow_checksum(scene));
    uint64_t sum = 0;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        uint64_t salt = ~flow_name_hash(table->name);
        for (uint32_t row = 0; row < table->count; row++)
            if (flow_row_lives(table, row)) sum += row_key(table, row, salt);
        for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
            flow_property property = table->columns[i].property;
            if (property && !scene->properties.items[property].info.variable)
                sum += sum_property(scene, table, i);
        }
    }
    return flow_mix(sum + sum_time_scales(scene) + 1);
}
