#include "scene/link/sweeping.h"

#include "blob/usage.h"
#include "scene/core/errors.h"
#include "scene/link/routes.h"

/* Marks the columns that a tick uses, itself or through other routines, in any variant. `reached`
 * is by routine, and starts out false. */
static void mark_tick(const flow_attachment *attachment, flow_phase phase, bool *reached,
                      bool *marks) {
    const flow_blob *blob = attachment->graph->blob;
    reached[blob->ticks[phase].routine] = true;
    for (uint32_t routine = blob->ticks[phase].routine; routine < blob->routines.count; routine++) {
        for (flow_variant variant = 0; reached[routine] && variant < FLOW_TRACED; variant++) {
            const flow_instruction *at = flow_code_of(blob, routine, variant);
            for (flow_use use; flow_next_use(&at, &use);) {
                if (use.what == FLOW_USES_ROUTINE)
                    reached[at[-1].d] = true;
                else
                    marks[use.what == FLOW_USES_STREAM ? FLOW_COLUMN_STREAM
                                                       : attachment->cells[use.cell]] = true;
            }
        }
    }
}

static bool mark_attachment(flow_attachment *attachment, flow_arena *arena, bool *swept,
                            bool *draws) {
    swept[attachment->enabled_column] = true;
    for (flow_phase phase = 0; phase < FLOW_PHASE_COUNT; phase++) {
        flow_ticker *ticker = &attachment->ticks[phase];
        if (!attachment->graph)
            swept[FLOW_COLUMN_STREAM] |= attachment->def->ticks[phase].rows != NULL;
        if (!attachment->graph || !ticker->present) continue;
        ticker->sparse = phase == FLOW_PHASE_TICK && !ticker->always &&
                         !attachment->graph->ticks[phase][FLOW_PLAIN].searches;
        bool *reached =
            flow_arena_take(arena, attachment->graph->blob->routines.count, sizeof *reached);
        if (!reached) return false;
        if (!ticker->sparse) mark_tick(attachment, phase, reached, swept);
        for (uint32_t i = 0; ticker->switch_count > 1 && i < ticker->switch_count; i++)
            swept[ticker->switches[i]] = true;
    }
    const flow_blob *blob = attachment->graph ? attachment->graph->blob : NULL;
    attachment->table->reaches_out |= !blob;
    for (uint32_t i = 0; blob && i < blob->instructions.count; i++) {
        const flow_instruction *at = &flow_blob_instructions(blob)[i];
        *draws |= at->code == FLOW_OP_RANDOM;
        attachment->table->reaches_out |= flow_code_fetches(at->code) ||
                                          flow_is_call(at, FLOW_SERVICE_SEND) ||
                                          flow_is_call(at, FLOW_SERVICE_SET);
    }
    return true;
}

static void mark_values(const flow_scene *scene, flow_table *table, bool *swept) {
    for (uint32_t i = 0; i < table->effect_count; i++) {
        const flow_received *received = &table->effects[i];
        for (uint32_t k = 0; k <= flow_type_words(scene->effects.items[received->effect].type); k++)
            swept[received->column + k] = true;
    }
    flow_property property = 0;
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        if (table->columns[i].type) property = table->columns[i].property;
        table->columns[i].hidden = !property;
        swept[i] |= scene->properties.items[property].swept;
    }
}

bool flow_plan_layout(const flow_scene *scene, flow_table *table) {
    flow_arena arena = {.allocator = scene->def.allocator};
    bool *swept = flow_arena_take(&arena, table->column_count, sizeof *swept), draws = false;
    uint32_t *order = flow_arena_take(&arena, table->column_count, sizeof *order), count = 0;
    bool made = swept && order;
    for (uint32_t i = 0; made && i < table->attachment_count; i++)
        made = mark_attachment(&table->attachments[i], &arena, swept, &draws);
    if (made) {
        mark_values(scene, table, swept);
        swept[FLOW_COLUMN_ENTITY] = swept[FLOW_COLUMN_SPAWN_NUMBER] = true;
        swept[FLOW_COLUMN_STREAM] |= !draws;
        for (uint32_t i = 0; i < table->column_count; i++) {
            table->columns[i].in_record = !swept[i];
            if (!swept[i]) order[count++] = i;
        }
        made = flow_lay_out_records(table, order, count);
    }
    flow_arena_free(&arena);
    return made;
}

static flow_status sweep_property(flow_scene *scene, flow_property property) {
    flow_property_entry *entry = &scene->properties.items[property];
    uint32_t place = 0;
    for (flow_table *table;
         property && !entry->swept && (table = flow_next_table_with(scene, property, &place));)
        FLOW_TRY(flow_make_columns(scene, table, flow_column_of(table, property),
                                   flow_type_words(entry->info.type)));
    entry->swept = property != 0;
    return FLOW_OK;
}

flow_status flow_sweep_search(flow_scene *scene, const flow_bound_query *search) {
    for (uint32_t i = 0; i < search->test_count; i++)
        FLOW_TRY(sweep_property(scene, search->tests[i].property));
    FLOW_TRY(sweep_property(scene, search->subject.position));
    return sweep_property(scene, search->value);
}

flow_status flow_sweep_tick(flow_scene *scene, flow_attachment *attachment) {
    flow_table *table = attachment->table;
    size_t count = (size_t)table->column_count + attachment->graph->blob->routines.count;
    bool *marks = flow_allocate(&scene->def.allocator, count, sizeof *marks);
    if (!marks) return flow_refuse_memory(scene);
    flow_status status = FLOW_OK;
    mark_tick(attachment, FLOW_PHASE_TICK, marks + table->column_count, marks);
    for (uint32_t i = 0; status == FLOW_OK && i < table->column_count; i++)
        if (marks[i]) status = flow_make_columns(scene, table, i, 1);
    flow_release(&scene->def.allocator, marks, count, sizeof *marks);
    attachment->ticks[FLOW_PHASE_TICK].sparse = status != FLOW_OK;
    flow_layout_changed(scene, table);
    return status;
}
