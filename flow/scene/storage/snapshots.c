#include "scene/storage/snapshots.h"

#include "scene/core/errors.h"
#include "scene/storage/layout.h"
#include "scene/storage/properties.h"

/* It keeps its memory from call to call. */
typedef struct flow_snapshot {
    struct flow_snapshot *next;
    uint32_t column, words;
    uint32_t first, end;
    FLOW_ARRAY(flow_value) values; /* [row - first][word] */
} flow_snapshot;

static flow_snapshot *snapshot_of(const flow_table *table, uint32_t column) {
    flow_snapshot *snapshot = table->snapshots;
    while (snapshot && snapshot->column != column) snapshot = snapshot->next;
    return snapshot;
}

static flow_value *known_value(const flow_snapshot *snapshot, uint32_t row) {
    return snapshot->values.items + (size_t)(row - snapshot->first) * snapshot->words;
}

static void report_row(flow_scene *scene, flow_table *table, const flow_snapshot *snapshot,
                       uint32_t row) {
    const flow_value *known = known_value(snapshot, row);
    flow_value values[2 * FLOW_MAX_VALUE_WORDS];
    bool changed = false;
    for (uint32_t i = 0; i < snapshot->words; i++) {
        values[i] = flow_cell_load(table, snapshot->column + i, row);
        values[snapshot->words + i] = known[i];
        changed |= values[i].bits != known[i].bits;
    }
    if (changed && flow_row_entity(table, row))
        flow_succeeded(scene, flow_report_change(scene, table, snapshot->column, row, values));
}

static void report_rows(flow_scene *scene, flow_table *table, flow_snapshot *snapshot) {
    for (uint32_t row = snapshot->first; row < snapshot->end; row++)
        report_row(scene, table, snapshot, row);
    snapshot->first = snapshot->end = 0;
}

/* The list is in the order of the columns, and so are the reports. */
static flow_snapshot *add_snapshot(flow_scene *scene, flow_table *table, uint32_t column) {
    flow_snapshot *made = flow_allocate(&scene->def.allocator, 1, sizeof *made);
    if (!made) return NULL;
    flow_snapshot **link = &table->snapshots;
    while (*link && (*link)->column < column) link = &(*link)->next;
    *made = (flow_snapshot){.next = *link,
                            .column = column,
                            .words = flow_type_words((flow_type)table->columns[column].type)};
    return *link = made;
}

void flow_take_snapshot(flow_scene *scene, flow_table *table, uint32_t column, uint32_t first,
                        uint32_t end) {
    flow_snapshot *snapshot = snapshot_of(table, column);
    if (snapshot && snapshot->end) {
        /* While nobody watched, stores have passed the snapshot by. */
        if (table->columns[column].watched && first >= snapshot->first && end <= snapshot->end)
            return;
        report_rows(scene, table, snapshot);
        first = 0;
        end = table->count;
    }
    if (!snapshot) snapshot = add_snapshot(scene, table, column);
    if (!snapshot || !flow_reserve(&scene->def.allocator, &snapshot->values,
                                   (size_t)(end - first) * snapshot->words)) {
        flow_keep_error(scene, flow_refuse_memory(scene));
        return;
    }
    snapshot->first = first;
    snapshot->end = end;
    flow_value *known = snapshot->values.items;
    FLOW_ASSUME(known || first >= end);
    for (uint32_t row = first; row < end; row++)
        for (uint32_t i = 0; i < snapshot->words; i++)
            *known++ = flow_cell_load(table, column + i, row);
}

void flow_settle_snapshot(flow_scene *scene, flow_table *table, uint32_t column, uint32_t row,
                          const flow_value *value) {
    const flow_snapshot *snapshot = snapshot_of(table, column);
    if (!snapshot || row < snapshot->first || row >= snapshot->end) return;
    report_row(scene, table, snapshot, row);
    for (uint32_t i = 0; i < snapshot->words; i++)
        known_value(snapshot, row)[i] = flow_cell_read(&value[i], table->columns[column].size);
}

void flow_report_snapshots(flow_scene *scene, flow_table *table) {
    for (flow_snapshot *snapshot = table->snapshots; snapshot; snapshot = snapshot->next)
        report_rows(scene, table, snapshot);
}

void flow_free_snapshots(flow_scene *scene, flow_table *table) {
    while (table->snapshots) {
        flow_snapshot *snapshot = table->snapshots;
        table->snapshots = snapshot->next;
        flow_array_free(&scene->def.allocator, &snapshot->values);
        flow_release(&scene->def.allocator, snapshot, 1, sizeof *snapshot);
    }
}
