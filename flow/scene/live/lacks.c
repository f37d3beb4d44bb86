#include "scene/live/lacks.h"

#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/live/gates.h"
#include "scene/storage/layout.h"

#include <string.h>

/* The key of another label of the same node: `label` up to its last `mark`, and then `ending`. */
static uint64_t sibling_key(flow_migration *migration, const char *label, const char *mark,
                            const char *ending) {
    const char *cut = NULL;
    for (const char *at = label; at && (at = strstr(at, mark)); at++) cut = at;
    if (!cut) return 0;
    flow_buffer text = {.allocator = migration->arena.allocator};
    flow_buffer_print(&text, "%.*s%s", (int)(cut - label), label, ending);
    migration->dropped.failed |= text.failed;
    uint64_t key = text.failed ? 0 : flow_label_key(text.bytes);
    flow_buffer_free(&text);
    return key;
}

static void take_bit(flow_migration *migration, const flow_filling *filling, uint32_t column,
                     uint32_t bit) {
    flow_table *table = filling->table;
    const char *labels[] = {table->columns[column].name, table->columns[column].was};
    uint64_t found = 0;
    for (size_t i = 0; !found && i < FLOW_COUNT_OF(labels); i++)
        found = flow_map_get(&filling->source_names,
                             sibling_key(migration, labels[i], ".arrived[", ".arrived\""));
    if (!found || filling->sources[found - 1].type != FLOW_INT) return;
    filling->kept[found - 1] = true;
    for (uint32_t row = 0; row < table->count; row++) {
        uint32_t bits;
        memcpy(&bits, (const char *)filling->sources[found - 1].data[0] + row * sizeof bits,
               sizeof bits);
        flow_cell_store(table, column, row, flow_word_B(bits >> bit & 1));
    }
}

static void stop_node(flow_migration *migration, const flow_attachment *attachment,
                      uint32_t column) {
    flow_table *table = attachment->table;
    const flow_ticker *ticker = &attachment->ticks[FLOW_PHASE_TICK];
    uint64_t key = sibling_key(migration, table->columns[column].name, ".", ".on\"");
    for (uint32_t i = 0; i < ticker->switch_count; i++) {
        uint32_t on = ticker->switches[i];
        if (flow_label_key(table->columns[on].name) != key) continue;
        bool stopped = false;
        for (uint32_t row = 0; row < table->count; row++) {
            stopped |= flow_row_entity(table, row) && flow_read_B(flow_cell_load(table, on, row));
            flow_cell_store(table, on, row, flow_word_B(false));
        }
        if (stopped) flow_note_dropped(migration, "%s", table->columns[column].name);
    }
}

static bool had_node(const flow_migration *migration, const char *state) {
    const char *dot = strrchr(state, '.');
    return dot &&
           flow_map_get(&migration->former_nodes, flow_hash(state, (size_t)(dot - state)) | 1);
}

/* Neither a save nor a stripped blob tells which nodes the graph had. */
static bool may_have_run(const flow_migration *migration, const flow_blob *blob,
                         const flow_blob_field *field) {
    return !migration->former_nodes.count ||
           had_node(migration, flow_blob_text(blob, field->name)) ||
           had_node(migration, flow_blob_text(blob, field->was));
}

static void make_up(flow_migration *migration, const flow_filling *filling,
                    const flow_attachment *attachment) {
    const flow_blob *blob = attachment->graph->blob;
    for (const flow_blob_field *field = flow_blob_fields(blob);
         field < flow_blob_fields(blob) + blob->fields.count; field++) {
        uint32_t column = attachment->cells[field->cell];
        if (filling->filled[column]) continue;
        if (field->lack >= FLOW_LACK_BIT)
            take_bit(migration, filling, column, field->lack - FLOW_LACK_BIT);
        else if (field->lack == FLOW_LACK_STOPS)
            stop_node(migration, attachment, column);
        else if (field->lack == FLOW_LACK_LISTED && filling->table->living &&
                 may_have_run(migration, blob, field))
            flow_note_dropped(migration, "%s", filling->table->columns[column].name);
    }
}

static flow_status resume_outdated(flow_migration *migration, const flow_attachment *attachment,
                                   const flow_blob_field *field, bool filled) {
    flow_table *table = attachment->table;
    uint32_t column = attachment->cells[field->cell];
    uint64_t clock = migration->world->clock;
    for (uint32_t row = 0; row < table->count; row++) {
        flow_timer timer = {.due = clock,
                            .entity = flow_row_entity(table, row),
                            .code = FLOW_CODE_RESUME + attachment->first_resume + field->resume};
        if (!timer.entity || (filled && flow_read_I(flow_cell_load(table, column, row)) ==
                                            flow_read_I(field->value[0])))
            continue;
        flow_cell_store(table, column, row, field->value[0]);
        FLOW_TRY(flow_timers_add(migration->scene, &migration->timers, clock, &timer, NULL,
                                 (flow_repetition){0}));
        migration->keeps_records = false;
    }
    return FLOW_OK;
}

flow_status flow_make_up_lacks(flow_migration *migration, const flow_filling *filling) {
    for (uint32_t i = 0; i < filling->table->attachment_count; i++) {
        const flow_attachment *attachment = &filling->table->attachments[i];
        /* A behaviour that is new to the prefab has never run. */
        if (attachment->graph && filling->filled[attachment->enabled_column])
            make_up(migration, filling, attachment);
        for (uint32_t k = 0; attachment->graph && k < attachment->graph->blob->fields.count; k++) {
            const flow_blob_field *field = &flow_blob_fields(attachment->graph->blob)[k];
            if (field->lack == FLOW_LACK_RESUMES)
                FLOW_TRY(resume_outdated(migration, attachment, field,
                                         filling->filled[attachment->cells[field->cell]]));
        }
    }
    flow_carry_gates(migration, filling);
    return flow_check_notes(migration);
}

flow_status flow_note_former_nodes(flow_migration *migration, const flow_blob *blob) {
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const char *id = flow_blob_text(blob, flow_blob_nodes(blob)[i].id);
        if (!flow_map_set(&migration->arena.allocator, &migration->former_nodes,
                          flow_hash(id, strlen(id)) | 1, 1))
            return flow_refuse_memory(migration->scene);
    }
    return FLOW_OK;
}
