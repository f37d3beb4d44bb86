/* Where a cell lies: no other module of the scene works out an address.
 *
 *   block:  | head | a record for each row | column 0: a cell for each row | column 1 | ... |
 *
 * What ticks and searches sweep is a column. The rest of a row lies together in its record, so that
 * a handler misses the cache once. A cell can leave the records for a column at any time, and then
 * leaves a hole there; it never goes back.
 *
 * A table has one block. While a callback holds its columns it is pinned, and rows that are spawned
 * past its capacity go to overflow blocks, which are merged when the last pin is gone. */
#ifndef FLOW_SCENE_STORAGE_LAYOUT_H
#define FLOW_SCENE_STORAGE_LAYOUT_H

#include "base/assert.h"
#include "base/attributes.h"
#include "scene/core/run.h"
#include "scene/storage/table.h"

#include <string.h>

void *flow_overflow_cell(const flow_table *table, uint32_t column, uint32_t row);

/* For a row below the table's `capacity`. */
static inline void *flow_cell_in_column(const flow_column *column, size_t row) {
    return (char *)column->data + row * column->stride;
}

/* Good for any row. While a graph runs, or below `capacity`, `data` may be indexed directly. */
static inline void *flow_cell(const flow_table *table, uint32_t column, uint32_t row) {
    if (row >= table->capacity) return flow_overflow_cell(table, column, row);
    return flow_cell_in_column(&table->columns[column], row);
}

static inline flow_value flow_cell_read(const void *cell, uint32_t size) {
    flow_value value = {0};
    if (size == 8)
        memcpy(&value, cell, 8);
    else if (size == 4)
        value.bits = *(const uint32_t *)cell;
    else
        value.bits = *(const bool *)cell;
    return value;
}

static inline void flow_cell_write(void *cell, uint32_t size, flow_value value) {
    if (size == 8)
        memcpy(cell, &value, 8);
    else if (size == 4)
        *(uint32_t *)cell = (uint32_t)value.bits;
    else
        *(bool *)cell = flow_read_B(value);
}

static inline flow_value flow_cell_load(const flow_table *table, uint32_t column, uint32_t row) {
    return flow_cell_read(flow_cell(table, column, row), table->columns[column].size);
}

/* Tells no watcher and no index: see flow_assign(). */
static inline void flow_cell_store(flow_table *table, uint32_t column, uint32_t row,
                                   flow_value value) {
    flow_cell_write(flow_cell(table, column, row), table->columns[column].size, value);
}

static inline flow_entity flow_row_entity(const flow_table *table, uint32_t row) {
    return *(const flow_entity *)flow_cell(table, FLOW_COLUMN_ENTITY, row);
}

/* The offset may be a guess that lies outside the block. */
FLOW_INLINED void flow_prefetch_at(const void *block, size_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    FLOW_PREFETCH((const void *)((uintptr_t)block + offset));
}

/* As flow_locate(), for an entity that is likely to be of the same prefab as the last that came
 * here. In a large scene this spares a miss of the cache. */
static inline flow_slot flow_locate_likely(flow_scene *scene, flow_entity entity) {
    const flow_table *table = scene->tables.items[scene->likely_prefab];
    uint64_t row = entity - table->first_handle;
    if (row < table->in_order) return (flow_slot){(uint32_t)row, (uint16_t)table->prefab, 0};
    flow_slot slot = flow_locate(&scene->world, entity);
    scene->likely_prefab = slot.prefab;
    return slot;
}

/* Whether the row is neither dead nor dying. */
static inline bool flow_row_lives(const flow_table *table, uint32_t row) {
    flow_entity entity = flow_row_entity(table, row);
    return entity && !table->context->world->dying[(uint32_t)entity];
}

/* Whether the row has the behaviour on, as a dying one may and a dead one never has. */
static inline bool flow_row_enabled(const flow_attachment *attachment, uint32_t row) {
    return *(const bool *)flow_cell(attachment->table, attachment->enabled_column, row);
}

/* Whether ticks, searches, managers and broadcasts take the row in for this behaviour. */
static inline bool flow_row_active(const flow_attachment *attachment, uint32_t row) {
    const flow_table *table = attachment->table;
    return flow_row_enabled(attachment, row) &&
           (table->living == table->count || flow_row_lives(table, row));
}

/* ---- Whole columns --------------------------------------------------------------------------- */

/* How many rows from the first on flow_column_cells() reaches: all, unless the table is pinned. */
static inline uint32_t flow_dense_rows(const flow_table *table) {
    return table->count < table->capacity ? table->count : table->capacity;
}

/* A column as an array, for a loop that sweeps it. */
static inline void *flow_column_cells(const flow_table *table, uint32_t column) {
    FLOW_ASSERT(!table->columns[column].in_record);
    return table->columns[column].data;
}

/* For a table with no rows yet, whose columns' `in_record` and initial values are set. `first`
 * lists columns in the order in which they should stand in the record. False when out of memory. */
bool flow_lay_out_records(flow_table *table, const uint32_t *first, uint32_t count);
/* Sees to it that the cells are a column. Nothing that was handed out moves. */
flow_status flow_make_columns(flow_scene *scene, flow_table *table, uint32_t column,
                              uint32_t count);

/* These copy cells between a column and a packed array: a run of rows, or a list of them. */
void flow_cells_read(const flow_table *table, uint32_t column, flow_run rows, void *packed);
void flow_cells_write(flow_table *table, uint32_t column, flow_run rows, const void *packed);
void flow_cells_gather(const flow_table *table, uint32_t column, const uint32_t *rows, size_t count,
                       void *packed);
void flow_cells_scatter(flow_table *table, uint32_t column, const uint32_t *rows, size_t count,
                        const void *packed);
void flow_fill_column(flow_table *table, uint32_t column);

/* ---- Whole values, by their first column, in a row below the capacity ------------------------ */

static inline void flow_value_load(const flow_table *table, uint32_t column, size_t row,
                                   flow_value *value) {
    const flow_column *at = &table->columns[column];
    uint32_t words = flow_type_words((flow_type)at->type);
    if (words > 1)
        for (uint32_t i = 0; i < words; i++)
            value[i].number = *(const double *)((const char *)at[i].data + row * at[i].stride);
    else
        *value = flow_cell_read((const char *)at->data + row * at->stride, at->size);
}

static inline void flow_column_store(const flow_column *column, size_t row, flow_value word) {
    flow_cell_write((char *)column->data + row * column->stride, column->size, word);
}

static inline void flow_value_store(flow_table *table, uint32_t column, size_t row,
                                    const flow_value *value) {
    const flow_column *at = &table->columns[column];
    uint32_t words = flow_type_words((flow_type)at->type);
    if (words > 1)
        for (uint32_t i = 0; i < words; i++)
            *(double *)((char *)at[i].data + row * at[i].stride) = value[i].number;
    else
        flow_column_store(at, row, *value);
}

/* ---- Whole rows ------------------------------------------------------------------------------ */

/* Each gives the table's last row its fixed cells and the initial value of every other. */
FLOW_COLD void flow_fill_overflow_row(flow_table *table, flow_entity entity, uint64_t number,
                                      uint32_t stream);

/* A record is short, and a call of memcpy would dwarf it. */
static inline void flow_copy_record(const flow_table *table, char *to, const char *from) {
    size_t size = table->record_size;
    if (size >= 16) {
        for (size_t at = 0; at + 16 < size; at += 16) {
            memcpy(to + at, from + at, 16);
            FLOW_KEEP_LOOP();
        }
        memcpy(to + size - 16, from + size - 16, 16);
        return;
    }
    if (size & 8) memcpy(to, from, 8);
    if (size & 4) memcpy(to + size - 4, from + size - 4, 4);
}

static inline void flow_fill_row(flow_table *table, flow_entity entity, uint64_t number,
                                 uint32_t stream) {
    size_t row = table->count - 1;
    const flow_sized_column *wide = table->wide, *narrow = table->narrow, *bools = table->bools,
                            *end = table->sized_end;
    ((flow_entity *)wide[0].data)[row] = entity;
    ((uint64_t *)wide[1].data)[row] = number;
    for (const flow_sized_column *at = wide + 2; at != narrow; at++)
        ((flow_value *)at->data)[row] = at->initial;
    for (const flow_sized_column *at = narrow; at != bools; at++)
        ((int32_t *)at->data)[row] = flow_read_I(at->initial);
    for (const flow_sized_column *at = bools; at != end; at++)
        ((bool *)at->data)[row] = flow_read_B(at->initial);
    if (table->record_size)
        flow_copy_record(table, table->records + row * table->record_size, table->initial_record);
    const flow_column *streams = &table->columns[FLOW_COLUMN_STREAM];
    *(uint32_t *)((char *)streams->data + row * streams->stride) = stream;
}

static inline void flow_copy_row(flow_table *table, size_t from, size_t to) {
    const flow_sized_column *narrow = table->narrow, *bools = table->bools, *end = table->sized_end;
    for (const flow_sized_column *at = table->wide; at != narrow; at++)
        ((flow_value *)at->data)[to] = ((flow_value *)at->data)[from];
    for (const flow_sized_column *at = narrow; at != bools; at++)
        ((int32_t *)at->data)[to] = ((int32_t *)at->data)[from];
    for (const flow_sized_column *at = bools; at != end; at++)
        ((bool *)at->data)[to] = ((bool *)at->data)[from];
    if (table->record_size)
        flow_copy_record(table, table->records + to * table->record_size,
                         table->records + from * table->record_size);
}

/* ---- Memory ---------------------------------------------------------------------------------- */

/* Makes room for `rows` rows in all. */
bool flow_table_reserve(flow_scene *scene, flow_table *table, uint32_t rows);
/* Keeps room for only `rows`, if there is memory to move. The table must not be pinned. */
void flow_table_shrink(flow_scene *scene, flow_table *table, uint32_t rows);
void flow_table_free_rows(flow_scene *scene, flow_table *table);

/* Where the block that holds `row` ends. */
uint32_t flow_block_end(const flow_table *table, uint32_t row);

/* Rows [first, end), which lie in one block. Pin the table while a callback has them. */
flow_rows flow_table_rows(const flow_table *table, uint32_t first, uint32_t end);

static inline void flow_table_pin(flow_table *table) { table->pins++; }

void flow_table_unpin(flow_scene *scene, flow_table *table);

/* ---- Reaching cells through a handle: flow_property_entry's `cells` -------------------------- */

/* Those are the `by_prefab` of a flow_shared_cells. */

/* A new property's, in which no prefab has a cell. NULL when out of memory. */
flow_sparse *flow_shared_cells_new(const flow_scene *scene);
void flow_shared_cells_free(const flow_scene *scene, flow_sparse *cells);

/* Makes room in them for the prefab, so that publishing its table cannot fail. */
bool flow_share_property(flow_scene *scene, flow_property property, flow_prefab prefab);

/* Points the table's contexts at its columns, and if it is the scene's, every graph's fetches. */
void flow_table_publish(flow_scene *scene, flow_table *table);
/* Before the table leaves the scene: no graph fetches from it any more. */
void flow_table_withdraw(flow_scene *scene, const flow_table *table);

/* Steps through the scene's tables that have the property, in no set order, from `*place` = 0. */
flow_table *flow_next_table_with(const flow_scene *scene, flow_property property, uint32_t *place);

/* One word of a property in one row, or NULL if the prefab lacks it. */
static inline void *flow_shared_cell(const flow_sparse *shared, size_t word, flow_slot slot) {
    flow_cells cells = flow_cells_in((flow_remote){shared, word}, slot.prefab);
    return cells.base ? flow_cell_in(cells, slot.row) : NULL;
}

#endif
