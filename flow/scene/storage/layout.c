#include "scene/storage/layout.h"

#include "base/assert.h"
#include "scene/core/errors.h"
#include "scene/core/sparse.h"
#include "scene/storage/snapshots.h"

#include <string.h>

/* ---- Blocks ---------------------------------------------------------------------------------- */

/* A long column takes an odd number of cache lines, so that one row's cells fall in different sets
 * of the cache. */
static uint64_t column_span(const flow_column *column, uint32_t capacity) {
    if (column->in_record) return 0;
    uint64_t bytes = (uint64_t)capacity * column->size;
    return capacity < 64 ? (bytes + 7) / 8 * 8 : ((bytes + 63) / 64 | 1) * 64;
}

static flow_block *new_block(const flow_allocator *allocator, const flow_table *table,
                             uint32_t capacity) {
    size_t head = sizeof(flow_block) + table->column_count * sizeof(void *);
    uint64_t records_span = ((uint64_t)capacity * table->record_size + 63) / 64 * 64;
    uint64_t size = head + 64 + records_span;
    for (uint32_t i = 0; i < table->column_count; i++)
        size += column_span(&table->columns[i], capacity);
    flow_block *block = size <= SIZE_MAX / 2 ? flow_resize(allocator, NULL, 0, (size_t)size) : NULL;
    if (!block) return NULL;
    *block = (flow_block){.size = (size_t)size, .capacity = capacity};
    char *at = (char *)block + head;
    at += 64 - (uintptr_t)at % 64;
    block->records = at;
    at += records_span;
    for (uint32_t i = 0; i < table->column_count; i++) {
        block->columns[i] =
            table->columns[i].in_record ? block->records + table->columns[i].offset : at;
        at += column_span(&table->columns[i], capacity);
    }
    return block;
}

static void free_block(const flow_allocator *allocator, flow_block *block) {
    for (flow_block *added; block; block = added) {
        added = block->added;
        flow_resize(allocator, block, block->size, 0);
    }
}

/* Gathers all rows in the last block. */
static void merge_blocks(flow_scene *scene, flow_table *table) {
    flow_block *last = table->overflow, *from = table->block, *next = table->overflow;
    while (last->next) last = last->next;
    for (size_t first = 0; from != last; from = next, next = next->next) {
        if (!from) continue;
        size_t end = from->capacity < table->count ? from->capacity : table->count;
        memcpy(last->records + first * table->record_size,
               from->records + first * table->record_size, (end - first) * table->record_size);
        for (uint32_t i = 0; i < table->column_count; i++) {
            size_t size = table->columns[i].in_record ? 0 : table->columns[i].size;
            memcpy((char *)last->columns[i] + first * size,
                   (const char *)from->columns[i] + first * size, (end - first) * size);
        }
        first = end;
        free_block(&scene->def.allocator, from);
    }
    table->block = last;
    table->overflow = NULL;
    table->capacity = last->capacity;
    table->records = last->records;
    for (uint32_t i = 0; i < table->column_count; i++) table->columns[i].data = last->columns[i];
    flow_table_publish(scene, table);
}

bool flow_table_reserve(flow_scene *scene, flow_table *table, uint32_t rows) {
    if (rows <= table->room) return true;
    scene->world.interrupted = true;
    uint32_t room = table->room + table->room / 2;
    if (room < rows) room = rows;
    room = (room + 7) / 8 * 8;
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
            flow_ticker *ticker = &table->attachments[i].ticks[phase];
            if (ticker->present && !flow_bitset_grow(&scene->def.allocator, &ticker->rows, room))
                return false;
        }
    flow_block **end = &table->overflow;
    while (*end) end = &(*end)->next;
    *end = new_block(&scene->def.allocator, table, room);
    if (!*end) return false;
    table->room = room;
    if (!table->pins) merge_blocks(scene, table);
    return true;
}

void flow_table_shrink(flow_scene *scene, flow_table *table, uint32_t rows) {
    FLOW_ASSERT(!table->pins && rows >= table->count);
    table->overflow = new_block(&scene->def.allocator, table, rows / 8 * 8 + 8);
    if (!table->overflow) return;
    table->room = table->overflow->capacity;
    merge_blocks(scene, table);
}

void flow_table_free_rows(flow_scene *scene, flow_table *table) {
    flow_free_snapshots(scene, table);
    free_block(&scene->def.allocator, table->block);
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
            flow_bitset_free(&scene->def.allocator, &table->attachments[i].ticks[phase].rows);
}

static flow_sized_column *list_by_size(const flow_table *table, flow_sized_column *sized,
                                       uint8_t size) {
    for (const flow_column *at = table->columns; at < table->columns + table->column_count; at++)
        if (at->size == size && !at->in_record)
            *sized++ = (flow_sized_column){at->data, at->initial};
    return sized;
}

static flow_cells cells_of(const flow_column *column) {
    return (flow_cells){column->data, column->stride};
}

static void publish_rows(const flow_table *table, flow_context *context) {
    context->entities = table->columns[FLOW_COLUMN_ENTITY].data;
    context->streams = cells_of(&table->columns[FLOW_COLUMN_STREAM]);
    context->records = table->records;
    context->record_size = table->record_size;
    context->first_handle = &table->first_handle;
    context->in_order = &table->in_order;
}

static struct flow_first_owner owner_of(const flow_table *table, flow_prefab_cells cells) {
    return (struct flow_first_owner){cells, table, &table->first_handle, &table->in_order};
}

static struct flow_first_owner no_owner(const flow_scene *scene) {
    return owner_of(scene->tables.items[0], (flow_prefab_cells){0});
}

static void share_cells(flow_scene *scene, const flow_table *table, bool present) {
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        const flow_column *column = &table->columns[i];
        flow_shared_cells *shared = (void *)scene->properties.items[column->property].cells;
        if (!shared || !column->type) continue;
        flow_prefab_cells *entry =
            flow_sparse_find(&shared->by_prefab, sizeof *entry, table->prefab);
        for (uint32_t k = 0; k < flow_type_words((flow_type)column->type); k++)
            entry->words[k] = present ? cells_of(&column[k]) : (flow_cells){0};
        if (!shared->first.cells.prefab || shared->first.cells.prefab == table->prefab)
            shared->first = present ? owner_of(table, *entry) : no_owner(scene);
    }
}

static flow_cells find_lead(const flow_table *table) {
    for (const flow_column *at = table->columns; at < table->columns + table->column_count; at++)
        if (table->reaches_out && at->type == FLOW_ENTITY && at->in_record) return cells_of(at);
    return (flow_cells){0};
}

void flow_table_publish(flow_scene *scene, flow_table *table) {
    table->narrow = list_by_size(table, table->wide, 8);
    table->bools = list_by_size(table, table->narrow, 4);
    table->sized_end = list_by_size(table, table->bools, 1);
    table->lead = find_lead(table);
    const flow_column *columns = table->columns;
    publish_rows(table, table->context);
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        const flow_attachment *attachment = &table->attachments[i];
        flow_context *context = attachment->context;
        if (!context) continue;
        publish_rows(table, context);
        for (uint32_t cell = 0; cell < context->blob->cell_count; cell++)
            context->cells[cell] = cells_of(&columns[attachment->cells[cell]]);
    }
    if (table->prefab >= scene->tables.count || scene->tables.items[table->prefab] != table) return;
    share_cells(scene, table, true);
}

static const flow_block *block_of(const flow_table *table, uint32_t row) {
    if (row < table->capacity) return table->block;
    for (const flow_block *block = table->overflow;; block = block->next) {
        FLOW_ASSERT(block);
        if (row < block->capacity) return block;
    }
}

void *flow_overflow_cell(const flow_table *table, uint32_t column, uint32_t row) {
    return (char *)block_of(table, row)->columns[column] +
           (size_t)row * table->columns[column].stride;
}

uint32_t flow_block_end(const flow_table *table, uint32_t row) {
    return block_of(table, row)->capacity;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

flow_rows flow_table_rows(const flow_table *table, uint32_t first, uint32_t end) {
    FLOW_ASSERT(!table->columns[FLOW_COLUMN_STREAM].in_record);
    return (flow_rows){.prefab = table->prefab,
                       .first = first,
                       .count = end - first,
                       .entities = flow_cell(table, FLOW_COLUMN_ENTITY, first),
                       .spawn_numbers = flow_cell(table, FLOW_COLUMN_SPAWN_NUMBER, first),
                       .streams = flow_cell(table, FLOW_COLUMN_STREAM, first),
                       .switches = &table->switches};
}

void flow_table_unpin(flow_scene *scene, flow_table *table) {
    FLOW_ASSERT(table->pins);
    if (--table->pins) return;
    if (table->snapshots) flow_report_snapshots(scene, table);
    if (table->overflow) merge_blocks(scene, table);
    if (table->exposed) flow_table_changed(scene, table);
    table->exposed = false;
}

void flow_fill_column(flow_table *table, uint32_t column) {
    flow_column filled = table->columns[column];
    for (size_t row = 0; row < table->count; row++)
        flow_cell_write((char *)filled.data + row * filled.stride, filled.size, filled.initial);
}

void flow_fill_overflow_row(flow_table *table, flow_entity entity, uint64_t number,
                            uint32_t stream) {
    const uint64_t fixed[FLOW_FIXED_COLUMNS] = {entity, number, stream};
    for (uint32_t i = 0; i < table->column_count; i++)
        flow_cell_store(table, i, table->count - 1,
                        i < FLOW_FIXED_COLUMNS ? flow_word_W(fixed[i]) : table->columns[i].initial);
}

/* ---- Packed copies --------------------------------------------------------------------------- */

static void copy_cells(flow_cells to, flow_cells from, size_t size, size_t count) {
    if (to.stride == size && from.stride == size) {
        memcpy(to.base, from.base, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (size == 8) memcpy(flow_cell_in(to, i), flow_cell_in(from, i), 8);
        if (size == 4) memcpy(flow_cell_in(to, i), flow_cell_in(from, i), 4);
        if (size == 1) memcpy(flow_cell_in(to, i), flow_cell_in(from, i), 1);
    }
}

void flow_cells_read(const flow_table *table, uint32_t column, flow_run rows, void *packed) {
    const flow_column *at = &table->columns[column];
    FLOW_ASSERT(rows.end <= table->capacity || rows.first >= rows.end);
    if (rows.first < rows.end)
        copy_cells((flow_cells){packed, at->size},
                   (flow_cells){flow_cell(table, column, rows.first), at->stride}, at->size,
                   rows.end - rows.first);
}

void flow_cells_write(flow_table *table, uint32_t column, flow_run rows, const void *packed) {
    const flow_column *at = &table->columns[column];
    FLOW_ASSERT(rows.end <= table->capacity || rows.first >= rows.end);
    if (rows.first < rows.end)
        copy_cells((flow_cells){flow_cell(table, column, rows.first), at->stride},
                   (flow_cells){(char *)packed, at->size}, at->size, rows.end - rows.first);
}

#define COPY(type, to, from)                                                                       \
    for (size_t i = 0; i < count; i++) ((type *)target)[to] = ((const type *)source)[from]

void flow_cells_gather(const flow_table *table, uint32_t column, const uint32_t *rows, size_t count,
                       void *packed) {
    const void *source = flow_column_cells(table, column);
    void *target = packed;
    uint8_t size = table->columns[column].size;
    if (size == 8) COPY(flow_value, i, rows[i]);
    if (size == 4) COPY(uint32_t, i, rows[i]);
    if (size == 1) COPY(bool, i, rows[i]);
}

void flow_cells_scatter(flow_table *table, uint32_t column, const uint32_t *rows, size_t count,
                        const void *packed) {
    const void *source = packed;
    void *target = flow_column_cells(table, column);
    uint8_t size = table->columns[column].size;
    if (size == 8) COPY(flow_value, rows[i], i);
    if (size == 4) COPY(uint32_t, rows[i], i);
    if (size == 1) COPY(bool, rows[i], i);
}

/* ---- Records --------------------------------------------------------------------------------- */

/* Larger cells come first, so that each is aligned. A record that nearly fills a power of two, or
 * a whole number of cache lines, is padded to that, and then lies in as few lines as can be. */
bool flow_lay_out_records(flow_table *table, const uint32_t *first, uint32_t count) {
    uint32_t size = 0, alignment = 4, power = 4;
    for (uint32_t i = 0; i < table->column_count; i++)
        table->columns[i].stride = table->columns[i].size;
    for (uint8_t cell = 8; cell; cell /= 2) {
        for (uint32_t i = 0; i < count; i++) {
            flow_column *column = &table->columns[first[i]];
            if (column->size != cell) continue;
            column->offset = size;
            size += cell;
            if (alignment < cell) alignment = cell;
        }
    }
    size = (size + alignment - 1) / alignment * alignment;
    while (power < size) power *= 2;
    if (power > 128) power = (size + 63) / 64 * 64;
    table->record_size = 8 * size >= 7 * power ? power : size;
    table->initial_record = flow_arena_take(&table->arena, table->record_size, 1);
    for (uint32_t i = 0; table->initial_record && i < count; i++) {
        flow_column *column = &table->columns[first[i]];
        column->stride = table->record_size;
        flow_cell_write(table->initial_record + column->offset, column->size, column->initial);
    }
    return table->initial_record;
}

static flow_block *next_block(const flow_table *table, const flow_block *block) {
    return block == table->block ? table->overflow : block->next;
}

/* Every block gets its room first, and has it as the first of its `added`. */
static bool make_column(const flow_allocator *allocator, flow_table *table, uint32_t number) {
    flow_column *column = &table->columns[number];
    for (flow_block *block = table->block; block; block = next_block(table, block)) {
        size_t size = sizeof(flow_block) + 64 + (size_t)block->capacity * column->size;
        flow_block *added = flow_resize(allocator, NULL, 0, size);
        if (!added) return false;
        *added = (flow_block){.size = size, .added = block->added};
        block->added = added;
    }
    uint32_t first = 0;
    for (flow_block *block = table->block; block;
         first = block->capacity, block = next_block(table, block)) {
        char *cells = (char *)(block->added + 1);
        cells += 64 - (uintptr_t)cells % 64;
        uint32_t end = block->capacity < table->count ? block->capacity : table->count;
        if (first < end)
            copy_cells((flow_cells){cells + (size_t)first * column->size, column->size},
                       (flow_cells){flow_cell(table, number, first), column->stride}, column->size,
                       end - first);
        block->columns[number] = cells;
    }
    column->in_record = false;
    column->stride = column->size;
    if (table->block) column->data = table->block->columns[number];
    return true;
}

flow_status flow_make_columns(flow_scene *scene, flow_table *table, uint32_t column,
                              uint32_t count) {
    bool changed = false, made = true;
    for (uint32_t i = column; made && i < column + count; i++) {
        if (!table->columns[i].in_record) continue;
        FLOW_ASSERT(!scene->worker);
        changed = true;
        made = make_column(&scene->def.allocator, table, i);
    }
    if (!changed) return FLOW_OK;
    flow_table_publish(scene, table);
    scene->layout_changed(scene, table);
    return made ? FLOW_OK : flow_refuse_memory(scene);
}

/* ---- Shared properties ----------------------------------------------------------------------- */

flow_sparse *flow_shared_cells_new(const flow_scene *scene) {
    const flow_prefab_cells none = {0};
    flow_shared_cells *shared = flow_allocate(&scene->def.allocator, 1, sizeof *shared);
    if (!shared) return NULL;
    shared->first = no_owner(scene);
    if (flow_sparse_open(&scene->def.allocator, &shared->by_prefab, sizeof none, &none))
        return &shared->by_prefab;
    flow_shared_cells_free(scene, &shared->by_prefab);
    return NULL;
}

void flow_shared_cells_free(const flow_scene *scene, flow_sparse *cells) {
    if (cells) flow_sparse_free(&scene->def.allocator, cells, sizeof(flow_prefab_cells));
    flow_release(&scene->def.allocator, cells, 1, sizeof(flow_shared_cells));
}

bool flow_share_property(flow_scene *scene, flow_property property, flow_prefab prefab) {
    return flow_sparse_add(&scene->def.allocator, scene->properties.items[property].cells,
                           sizeof(flow_prefab_cells), prefab);
}

void flow_table_withdraw(flow_scene *scene, const flow_table *table) {
    share_cells(scene, table, false);
}

/* Only a published table has a stride. */
flow_table *flow_next_table_with(const flow_scene *scene, flow_property property, uint32_t *place) {
    const flow_sparse *by_prefab = scene->properties.items[property].cells;
    while (*place <= by_prefab->mask) {
        const flow_prefab_cells *entry = (const flow_prefab_cells *)by_prefab->entries + (*place)++;
        if (entry->words[0].stride) return scene->tables.items[entry->prefab];
    }
    return NULL;
}
