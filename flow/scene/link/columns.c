#include "scene/link/columns.h"

#include "scene/core/sparse.h"
#include "scene/storage/layout.h"

#include <stdarg.h>
#include <string.h>

const char *flow_join(flow_table *table, const char *piece, ...) {
    va_list args;
    size_t size = 1;
    va_start(args, piece);
    for (const char *at = piece; at; at = va_arg(args, const char *)) size += strlen(at);
    va_end(args);
    char *joined = flow_arena_take(&table->arena, size, 1), *end = joined;
    if (!joined) return NULL;
    va_start(args, piece);
    for (const char *at = piece; at; at = va_arg(args, const char *))
        while (*at) *end++ = *at++;
    va_end(args);
    return joined;
}

const char *flow_state_label(flow_table *table, const char *behaviour, const char *kind,
                             const char *name) {
    return flow_join(table, behaviour, *behaviour ? ": " : "", kind, " \"", name, "\"",
                     (const char *)NULL);
}

uint32_t flow_add_column(flow_table *table, const char *label, flow_type type,
                         const flow_value *initial) {
    if (!label) return 0;
    uint32_t first = table->column_count;
    uint8_t size = flow_cell_size(type);
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        table->columns[table->column_count++] = (flow_column){.initial = initial[i], .size = size};
    table->columns[first].type = (uint8_t)type;
    table->has_counted |= table->columns[first].counted = flow_is_counted(type);
    table->columns[first].name = label;
    return first;
}

static const char *property_label(flow_table *table, const flow_property_info *info) {
    for (uint32_t i = 0; info->variable && i < table->attachment_count; i++) {
        const char *behaviour = table->attachments[i].text;
        size_t size = strlen(behaviour);
        if (strncmp(info->name, behaviour, size) == 0 && info->name[size] == '.')
            return flow_state_label(table, behaviour, "variable", info->name + size + 1);
    }
    return flow_state_label(table, "", "property", info->name);
}

uint32_t flow_add_property(flow_scene *scene, flow_table *table, flow_property property,
                           const flow_value *initial) {
    flow_property_column *entry =
        flow_sparse_add(&scene->def.allocator, &table->column_of, sizeof *entry, property);
    if (!entry || !flow_share_property(scene, property, table->prefab)) return 0;
    if (entry->column) return entry->column;
    const flow_property_info *info = &scene->properties.items[property].info;
    uint32_t column = flow_add_column(table, property_label(table, info), info->type, initial);
    if (column) table->columns[column].property = property;
    return entry->column = column;
}

uint32_t flow_add_effect(flow_scene *scene, flow_table *table, flow_effect effect,
                         const flow_value *initial) {
    for (uint32_t i = 0; i < table->effect_count; i++)
        if (table->effects[i].effect == effect) return table->effects[i].column;
    const flow_effect_def *def = &scene->effects.items[effect];
    uint32_t column = flow_add_column(table, flow_state_label(table, "", "effect", def->name),
                                      def->type, initial);
    if (!column || !flow_add_column(table, flow_state_label(table, "", "effect count", def->name),
                                    FLOW_INT, &(flow_value){0}))
        return 0;
    table->effects[table->effect_count++] = (flow_received){effect, column};
    return column;
}
