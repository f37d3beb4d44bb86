#include "scene/storage/layout.h"

#include "base/assert.h"
#include "scene/core/errors.h"

#include <string.h>

/* ---- Blocks ---------------------------------------------------------------------------------- */

/* A long column takes an odd number of cache lines, so that one row's cells fall in different sets
 * of the cache. */
static uint64_t column_span(const flow_column *column, uint32_t capacity) {
    uint64_t bytes = (uint64_t)capacity * column->size;
    return capacity < 64 ? (bytes + 7) / 8 * 8 : ((bytes + 63) / 64 | 1) * 64;
}

static flow_block *new_block(const flow_allocator *allocator, const flow_table *table,
                             uint32_t capacity) {
    size_t head = sizeof(flow_block) + table->column_count * sizeof(void *);
    uint64_t size = head + 64;
    for (uint32_t i = 0; i < table->column_count; i++)
        size += column_span(&table->columns[i], capacity);
    flow_block *block = size <= SIZE_MAX / 2 ? flow_resize(allocator, NULL, 0, (size_t)size) : NULL;
    if (!block) return NULL;
    *block = (flow_block){.size = (size_t)size, .capacity = capacity};
    char *at = (char *)block + head;
    at += 64 - (uintptr_t)at % 64;
    for (uint32_t i = 0; i < table->column_count; i++) {
        block->columns[i] = at;
        at += column_span(&table->columns[i], capacity);
    }
    return block;
}

static void free_block(const flow_allocator *allocator, flow_block *block) {
    if (block) flow_resize(allocator, block, block->size, 0);
}

/* Gathers all rows in the last block. */
static void merge_blocks(flow_scene *scene, flow_table *table) {
    flow_block *last = table->overflow, *from = table->block, *next = table->overflow;
    while (last->next) last = last->next;
    for (size_t first = 0; from != last; from = next, next = next->next) {
        if (!from) continue;
        size_t end = from->capacity < table->count ? from->capacity : table->count;
        for (uint32_t i = 0; i < table->column_count; i++) {
            size_t size = table->columns[i].size;
            memcpy((char *)last->columns[i] + first * size,
                   (const char *)from->columns[i] + first * size, (end - first) * size);
        }
        first = end;
        free_block(&scene->def.allocator, from);
    }
    table->block = last;
    table->overflow = NULL;
    table->capacity = last->capacity;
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
    free_block(&scene->def.allocator, table->block);
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
            flow_bitset_free(&scene->def.allocator, &table->attachments[i].ticks[phase].rows);
}

static flow_sized_column *list_by_size(const flow_table *table, flow_sized_column *sized,
                                       uint8_t size) {
    for (const flow_column *at = table->columns; at < table->columns + table->column_count; at++)
        if (at->size == size) *sized++ = (flow_sized_column){at->data, at->initial};
    return sized;
}

void flow_table_publish(flow_scene *scene, flow_table *table) {
    table->narrow = list_by_size(table, table->wide, 8);
    table->bools = list_by_size(table, table->narrow, 4);
    table->sized_end = list_by_size(table, table->bools, 1);
    const flow_column *columns = table->columns;
    table->context->entities = columns[FLOW_COLUMN_ENTITY].data;
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        const flow_attachment *attachment = &table->attachments[i];
        flow_context *context = attachment->context;
        if (!context) continue;
        context->entities = columns[FLOW_COLUMN_ENTITY].data;
        context->streams = columns[FLOW_COLUMN_STREAM].data;
        for (uint32_t cell = 0; cell < context->blob->cell_count; cell++)
            context->columns[cell] = columns[attachment->cells[cell]].data;
    }
    if (table->prefab >= scene->tables.count || scene->tables.items[table->prefab] != table) return;
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        void **cells = scene->properties.items[columns[i].property].cells;
        for (size_t k = 0; cells && k < flow_type_words((flow_type)columns[i].type); k++)
            cells[k * scene->prefab_room + table->prefab] = columns[i + k].data;
    }
}

static const flow_block *block_of(const flow_table *table, uint32_t row) {
    if (row < table->capacity) return table->block;
    const flow_block *block = table->overflow;
    while (row >= block->capacity) block = block->next;
    return block;
}

void *flow_overflow_cell(const flow_table *table, uint32_t column, uint32_t row) {
    return (char *)block_of(table, row)->columns[column] +
           (size_t)row * table->columns[column].size;
}

uint32_t flow_block_end(const flow_table *table, uint32_t row) {
    return block_of(table, row)->capacity;
}

/* ---- Rows ------------------------------------------------------------------------------------ */

flow_rows flow_table_rows(const flow_table *table, uint32_t first, uint32_t end) {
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
    if (table->overflow) merge_blocks(scene, table);
    if (table->exposed) flow_table_changed(scene, table);
    table->exposed = false;
}

void flow_fill_column(flow_table *table, uint32_t column) {
    flow_column filled = table->columns[column];
    for (size_t row = 0; row < table->count; row++)
        flow_cell_write((char *)filled.data + row * filled.size, filled.size, filled.initial);
}

void flow_fill_overflow_row(flow_table *table, flow_entity entity, uint64_t number,
                            uint32_t stream) {
    const uint64_t fixed[FLOW_FIXED_COLUMNS] = {entity, number, stream};
    for (uint32_t i = 0; i < table->column_count; i++)
        flow_cell_store(table, i, table->count - 1,
                        i < FLOW_FIXED_COLUMNS ? flow_word_W(fixed[i]) : table->columns[i].initial);
}

/* ---- Packed copies --------------------------------------------------------------------------- */

void flow_cells_read(const flow_table *table, uint32_t column, flow_run rows, void *packed) {
    const flow_column *at = &table->columns[column];
    FLOW_ASSERT(rows.end <= table->capacity || rows.first >= rows.end);
    if (rows.first < rows.end)
        memcpy(packed, (const char *)at->data + (size_t)rows.first * at->size,
               (size_t)(rows.end - rows.first) * at->size);
}

void flow_cells_write(flow_table *table, uint32_t column, flow_run rows, const void *packed) {
    const flow_column *at = &table->columns[column];
    FLOW_ASSERT(rows.end <= table->capacity || rows.first >= rows.end);
    if (rows.first < rows.end)
        memcpy((char *)at->data + (size_t)rows.first * at->size, packed,
               (size_t)(rows.end - rows.first) * at->size);
}

#define COPY(type, to, from)                                                                       \
    for (size_t i = 0; i < count; i++) ((type *)target)[to] = ((const type *)source)[from]

void flow_cells_gather(const flow_table *table, uint32_t column, const uint32_t *rows, size_t count,
                       void *packed) {
    const void *source = table->columns[column].data;
    void *target = packed;
    uint8_t size = table->columns[column].size;
    if (size == 8) COPY(flow_value, i, rows[i]);
    if (size == 4) COPY(uint32_t, i, rows[i]);
    if (size == 1) COPY(bool, i, rows[i]);
}

void flow_cells_scatter(flow_table *table, uint32_t column, const uint32_t *rows, size_t count,
                        const void *packed) {
    const void *source = packed;
    void *target = table->columns[column].data;
    uint8_t size = table->columns[column].size;
    if (size == 8) COPY(flow_value, rows[i], i);
    if (size == 4) COPY(uint32_t, rows[i], i);
    if (size == 1) COPY(bool, rows[i], i);
}

/* ---- Shared properties ----------------------------------------------------------------------- */

flow_status flow_share_property(flow_scene *scene, flow_property property) {
    flow_property_entry *entry = &scene->properties.items[property];
    if (entry->cells) return FLOW_OK;
    size_t words = flow_type_words(entry->info.type);
    entry->cells = flow_arena_take(&scene->by_prefab, words * scene->prefab_room, sizeof(void *));
    if (!entry->cells) return flow_refuse_memory(scene);
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        uint32_t column = flow_column_of(table, property);
        for (size_t i = 0; column && i < words; i++)
            entry->cells[i * scene->prefab_room + prefab] = table->columns[column + i].data;
    }
    return FLOW_OK;
}

static size_t shared_words(const flow_property_entry *entry) {
    return entry->cells ? flow_type_words(entry->info.type) : 0;
}

void flow_table_withdraw(flow_scene *scene, const flow_table *table) {
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        const flow_property_entry *entry = &scene->properties.items[table->columns[i].property];
        for (size_t k = 0; k < shared_words(entry); k++)
            entry->cells[k * scene->prefab_room + table->prefab] = NULL;
    }
}

size_t flow_shared_words(const flow_scene *scene) {
    size_t words = 0;
    for (uint32_t i = 1; i < scene->properties.count; i++)
        words += shared_words(&scene->properties.items[i]);
    return words;
}

void flow_move_shared(flow_scene *scene, void **cells, size_t room) {
    size_t old = scene->prefab_room;
    for (uint32_t i = 1; i < scene->properties.count; i++) {
        flow_property_entry *entry = &scene->properties.items[i];
        size_t words = shared_words(entry);
        for (size_t k = 0; k < words; k++)
            memcpy(cells + k * room, entry->cells + k * old, old * sizeof *cells);
        if (words) entry->cells = cells;
        cells += words * room;
    }
}
