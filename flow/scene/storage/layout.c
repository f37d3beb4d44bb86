/* A table's memory: one block for all its columns, and a set of ticking rows for each tick. */
#include "scene/core.h"

/* ---- Sets of rows --------------------------------------------------------------------------- */

static size_t words_for(size_t bits) { return (bits + 63) / 64; }

static size_t bitset_words(uint32_t capacity) {
    return words_for(capacity) + words_for(words_for(capacity));
}

static void free_bitset(const flow_allocator *allocator, flow_bitset *set) {
    flow_release(allocator, set->words, bitset_words(set->capacity), sizeof *set->words);
    *set = (flow_bitset){0};
}

static bool grow_bitset(const flow_allocator *allocator, flow_bitset *set, uint32_t capacity) {
    if (capacity <= set->capacity) return true;
    uint64_t *words = flow_allocate(allocator, bitset_words(capacity), sizeof *words);
    if (!words) return false;
    flow_bitset grown = {words, words + words_for(capacity), set->count, capacity};
    if (set->capacity) {
        size_t old = words_for(set->capacity);
        memcpy(grown.words, set->words, old * sizeof *words);
        memcpy(grown.summary, set->summary, words_for(old) * sizeof *words);
    }
    free_bitset(allocator, set);
    *set = grown;
    return true;
}

void flow_bitset_put(flow_bitset *set, uint32_t row, bool on) {
    uint64_t *word = &set->words[row / 64], *summary = &set->summary[row / 4096];
    if ((*word >> row % 64 & 1) == on) return;
    *word ^= (uint64_t)1 << row % 64;
    set->count = on ? set->count + 1 : set->count - 1;
    uint64_t bit = (uint64_t)1 << row / 64 % 64;
    *summary = *word ? *summary | bit : *summary & ~bit;
}

/* The first bit from `from` on that is set once flipped, or at least `limit`. */
static uint32_t scan(const uint64_t *words, uint64_t flip, uint32_t from, uint32_t limit) {
    for (; from < limit; from = (from | 63) + 1) {
        uint64_t word = (words[from / 64] ^ flip) >> from % 64;
        if (word) return from + flow_lowest_bit(word);
    }
    return from;
}

bool flow_bitset_run(const flow_bitset *set, uint32_t limit, uint32_t *first, uint32_t *end) {
    uint32_t at = *first;
    if (at >= limit || !set->count) return false;
    if (!(set->words[at / 64] >> at % 64))
        at = 64 * scan(set->summary, 0, at / 64 + 1, (uint32_t)words_for(limit));
    at = scan(set->words, 0, at, limit);
    if (at >= limit) return false;
    uint32_t stop = scan(set->words, UINT64_MAX, at, limit);
    *first = at;
    *end = stop < limit ? stop : limit;
    return true;
}

void flow_note_switches(flow_attachment *attachment, flow_phase phase, uint32_t row) {
    flow_ticker *ticker = &attachment->ticks[phase];
    if (!ticker->present) return;
    bool on = ticker->always;
    for (uint32_t i = 0; !on && i < ticker->switch_count; i++)
        on = *(const bool *)flow_cell(attachment->table, ticker->switches[i], row);
    flow_bitset_put(&ticker->rows, row, on && flow_row_enabled(attachment, row));
}

void flow_note_row(flow_table *table, uint32_t row) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
            flow_note_switches(&table->attachments[i], (flow_phase)phase, row);
}

/* ---- Blocks --------------------------------------------------------------------------------- */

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
            if (ticker->present && !grow_bitset(&scene->def.allocator, &ticker->rows, room))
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

void flow_table_free_rows(flow_scene *scene, flow_table *table) {
    free_block(&scene->def.allocator, table->block);
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
            free_bitset(&scene->def.allocator, &table->attachments[i].ticks[phase].rows);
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

/* ---- Rows ----------------------------------------------------------------------------------- */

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
    if (--table->pins) return;
    if (table->overflow) merge_blocks(scene, table);
    if (table->exposed && table->army) flow_army_table_changed(scene, table);
    table->exposed = false;
}

uint32_t flow_rows_up_to(const flow_table *table, uint64_t spawn_number) {
    uint32_t end = table->count;
    while (end && flow_row_entity(table, end - 1) &&
           flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, end - 1).bits > spawn_number)
        end--;
    return end;
}

void flow_fill_column(flow_table *table, uint32_t column) {
    flow_column filled = table->columns[column];
    for (size_t row = 0; row < table->count; row++)
        flow_cell_write((char *)filled.data + row * filled.size, filled.size, filled.initial);
}

void flow_table_recount(flow_table *table) {
    table->living = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        bool alive = flow_row_entity(table, row) != 0;
        table->living += alive;
        for (uint32_t i = 0; i < table->attachment_count; i++) {
            flow_attachment *attachment = &table->attachments[i];
            if (!alive) flow_cell_store(table, attachment->enabled_column, row, flow_word_B(false));
            attachment->switched |= alive && !flow_row_enabled(attachment, row);
        }
        if (table->ticks) flow_note_row(table, row);
    }
}

flow_attachment *flow_table_attachment(const flow_table *table, flow_name behaviour) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].name == behaviour) return &table->attachments[i];
    return NULL;
}
