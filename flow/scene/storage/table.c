#include "scene/storage/table.h"

#include "scene/storage/layout.h"

void flow_note_switches(flow_attachment *attachment, flow_phase phase, uint32_t row) {
    flow_ticker *ticker = &attachment->ticks[phase];
    if (!ticker->present) return;
    bool on = ticker->always;
    for (uint32_t i = 0; i < ticker->switch_count; i++) {
        on |= *(const bool *)flow_cell(attachment->table, ticker->switches[i], row);
        FLOW_KEEP_LOOP();
    }
    flow_bitset_put(&ticker->rows, row, on && flow_row_active(attachment, row));
}

void flow_note_row(flow_table *table, uint32_t row) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        for (int phase = 0; phase < FLOW_PHASE_COUNT; phase++)
            flow_note_switches(&table->attachments[i], (flow_phase)phase, row);
}

uint32_t flow_rows_up_to(const flow_table *table, uint64_t spawn_number) {
    uint32_t end = table->count;
    while (end && flow_row_entity(table, end - 1) &&
           flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, end - 1).bits > spawn_number)
        end--;
    return end;
}

void flow_table_recount(flow_table *table) {
    /* The rows may be a save's, which the world does not know yet. None of them is dying. */
    uint32_t living = 0;
    table->living = table->count;
    table->in_order = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        bool alive = flow_row_entity(table, row) != 0;
        living += alive;
        flow_note_handle(table, row, flow_row_entity(table, row),
                         flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits);
        for (uint32_t i = 0; i < table->attachment_count; i++) {
            flow_attachment *attachment = &table->attachments[i];
            if (!alive) flow_cell_store(table, attachment->enabled_column, row, flow_word_B(false));
            attachment->switched |= alive && !flow_row_enabled(attachment, row);
        }
        if (table->ticks) flow_note_row(table, row);
    }
    table->living = living;
}

flow_attachment *flow_table_attachment(const flow_table *table, flow_name behaviour) {
    for (uint32_t i = 0; i < table->attachment_count; i++)
        if (table->attachments[i].name == behaviour) return &table->attachments[i];
    return NULL;
}

const char *flow_prefab_name(const flow_scene *scene, flow_prefab prefab) {
    return prefab && prefab < scene->tables.count ? scene->tables.items[prefab]->name : NULL;
}

bool flow_prefab_has(const flow_scene *scene, flow_prefab prefab, flow_property property) {
    return prefab < scene->tables.count && flow_column_of(scene->tables.items[prefab], property);
}

bool flow_table_is(const flow_scene *scene, const flow_table *table, flow_prefab prefab) {
    while (table->prefab > prefab) table = scene->tables.items[table->parent];
    return table->prefab == prefab;
}

size_t flow_count(const flow_scene *scene, flow_prefab prefab) {
    size_t count = 0;
    for (uint32_t i = prefab; i < scene->tables.count; i++)
        if (flow_table_is(scene, scene->tables.items[i], prefab))
            count += scene->tables.items[i]->living;
    return count;
}
