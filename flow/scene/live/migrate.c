#include "scene/live/migrate.h"

#include "abi/types.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/event_versions.h"
#include "scene/diagnostics/unknown_names.h"
#include "scene/events/route.h"
#include "scene/heap/heap.h"
#include "scene/link/link.h"
#include "scene/link/prefab.h"
#include "scene/lists/lifetimes.h"
#include "scene/live/lacks.h"
#include "scene/storage/layout.h"
#include "scene/timers/tickets.h"
#include "scene/transactions/transactions.h"

#include <string.h>

void flow_migration_start(flow_migration *migration, flow_scene *scene) {
    *migration = (flow_migration){.scene = scene,
                                  .world = &scene->world,
                                  .arena.allocator = scene->def.allocator,
                                  .dropped.allocator = scene->def.allocator,
                                  .mark = flow_declarations_mark(scene)};
    migration->moves_end = &migration->moves;
    /* The new timers are numbered after every cancel that the scene remembers. */
    migration->timers.sequence = scene->timers->sequence;
    migration->timers.edition = scene->timers->edition + 1;
}

flow_status flow_add_move(flow_migration *migration, flow_table *old, const flow_prefab_def *def) {
    flow_move *move = flow_arena_take(&migration->arena, 1, sizeof *move);
    if (!move) return flow_refuse_memory(migration->scene);
    move->old = old;
    old->move = *migration->moves_end = move;
    migration->moves_end = &move->next;
    return flow_table_build(migration->scene, def, old->prefab, old->parent, &move->table);
}

void flow_note_dropped(flow_migration *migration, const char *format, ...) {
    flow_buffer *notes = &migration->dropped;
    uint32_t start = notes->size;
    va_list args;
    va_start(args, format);
    flow_buffer_print_list(notes, format, args);
    va_end(args);
    flow_buffer_add(notes, "", 1);
    if (notes->failed) return;
    uint64_t key = flow_label_key(notes->bytes + start);
    if (flow_map_get(&migration->noted, key))
        notes->size = start;
    else if (!flow_map_set(&notes->allocator, &migration->noted, key, 1))
        notes->failed = true;
}

flow_status flow_check_notes(flow_migration *migration) {
    return migration->dropped.failed ? flow_refuse_memory(migration->scene) : FLOW_OK;
}

flow_status flow_migrate_value(const flow_migration *migration, flow_type type, flow_value *word) {
    if (!word->bits || !migration->values || !flow_is_counted(type)) return FLOW_OK;
    *word = migration->values[word->bits < migration->value_count ? word->bits : 0];
    return flow_heap_find(migration->scene, type, *word)
               ? FLOW_OK
               : flow_refuse(migration->scene, FLOW_ERROR_DAMAGED,
                             "the save is damaged: a list or text is missing");
}

/* ---- Matching names -------------------------------------------------------------------------- */

/* Something new that state may go to. One with no name takes none. */
typedef struct target {
    const char *name, *was;
    uint32_t source; /* the outcome, or FLOW_NONE */
} target;

static uint32_t look_up(const flow_map *map, const char *name) {
    return name ? (uint32_t)flow_map_get(map, flow_label_key(name)) - 1 : FLOW_NONE;
}

/* `sources` are structures that start with a name. */
static flow_status index_names(flow_migration *migration, const void *sources, size_t size,
                               uint32_t count, flow_map *names) {
    if (!flow_map_reserve(&migration->arena.allocator, names, count))
        return flow_refuse_memory(migration->scene);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)sources + i * size);
        flow_map_set(&migration->arena.allocator, names, flow_label_key(name), i + 1);
    }
    return FLOW_OK;
}

/* A target takes the source that it `was` unless one has its present name, which shows that the
 * source dates from after the renaming. */
static flow_status match(flow_migration *migration, const void *sources, size_t size,
                         uint32_t count, target *targets, uint32_t target_count) {
    const flow_allocator *allocator = &migration->arena.allocator;
    flow_map names = {0};
    bool *taken = flow_arena_take(&migration->arena, count, sizeof *taken);
    if (!taken) return flow_refuse_memory(migration->scene);
    FLOW_TRY(index_names(migration, sources, size, count, &names));
    for (uint32_t i = 0; i < target_count; i++) {
        uint32_t old = look_up(&names, targets[i].was);
        bool follows = old != FLOW_NONE && !taken[old] && targets[i].name &&
                       look_up(&names, targets[i].name) == FLOW_NONE;
        targets[i].source = follows ? old : FLOW_NONE;
        if (follows) taken[old] = true;
    }
    for (uint32_t i = 0; i < target_count; i++) {
        uint32_t same = look_up(&names, targets[i].name);
        if (same == FLOW_NONE || taken[same]) continue;
        targets[i].source = same;
        taken[same] = true;
    }
    flow_map_free(allocator, &names);
    return FLOW_OK;
}

/* ---- Columns --------------------------------------------------------------------------------- */

flow_status flow_migrate_rows(flow_migration *migration, flow_table *table, uint32_t rows,
                              const void *const fixed[FLOW_FIXED_COLUMNS]) {
    if (!flow_table_reserve(migration->scene, table, rows))
        return flow_refuse_memory(migration->scene);
    table->count = rows;
    for (uint32_t i = 0; i < FLOW_FIXED_COLUMNS; i++)
        flow_cells_write(table, i, (flow_run){0, rows}, fixed[i]);
    return FLOW_OK;
}

/* Returns whether every living row kept its value. */
static bool fill_from(flow_table *table, uint32_t column, const flow_old_column *source) {
    flow_type type = (flow_type)table->columns[column].type;
    for (uint32_t i = 0; i < flow_type_words(type); i++) {
        if (source && source->type == type)
            flow_cells_write(table, column + i, (flow_run){0, table->count}, source->data[i]);
        else
            flow_fill_column(table, column + i);
        for (uint32_t row = 0; flow_machine_type_of(type) == FLOW_KIND_N && row < table->count;
             row++) {
            flow_value *word = flow_cell(table, column + i, row);
            *word = flow_untagged(*word);
        }
    }
    if (!source || source->type == type) return true;
    if (!flow_type_is_scalar(type) || !flow_type_is_scalar(source->type)) return false;
    size_t size = flow_cell_size(source->type);
    bool whole = true;
    for (uint32_t row = 0; row < table->count; row++) {
        flow_value value = {0};
        memcpy(&value, (const char *)source->data[0] + row * size, size);
        if (flow_convert(&value, source->type, type))
            flow_cell_store(table, column, row, value);
        else if (flow_row_entity(table, row))
            whole = false;
    }
    return whole;
}

flow_status flow_migrate_columns(flow_migration *migration, flow_table *table,
                                 flow_old_column *sources, uint32_t count) {
    target *targets = flow_arena_take(&migration->arena, table->column_count, sizeof *targets);
    bool *kept = flow_arena_take(&migration->arena, count, sizeof *kept);
    bool *filled = flow_arena_take(&migration->arena, table->column_count, sizeof *filled);
    if (!targets || !kept || !filled) return flow_refuse_memory(migration->scene);
    for (uint32_t i = 0; i < table->column_count; i++)
        targets[i] = (target){table->columns[i].name, table->columns[i].was, FLOW_NONE};
    FLOW_TRY(match(migration, sources, sizeof *sources, count, targets, table->column_count));
    for (uint32_t i = 0; i < table->column_count; i++) {
        uint32_t source = targets[i].source;
        if (source != FLOW_NONE) sources[source].successor = table->columns[i].property;
        if (source != FLOW_NONE)
            filled[i] = kept[source] = fill_from(table, i, &sources[source]);
        else if (targets[i].name)
            fill_from(table, i, NULL);
    }
    flow_table_recount(table);
    flow_filling filling = {table, filled, sources, kept, {0}};
    FLOW_TRY(index_names(migration, sources, sizeof *sources, count, &filling.source_names));
    flow_status status = flow_make_up_lacks(migration, &filling);
    flow_map_free(&migration->arena.allocator, &filling.source_names);
    FLOW_TRY(status);
    flow_table_recount(table);
    for (uint32_t i = 0; table->living && i < count; i++)
        if (!kept[i]) flow_note_dropped(migration, "%s", sources[i].name);
    return FLOW_OK;
}

/* ---- Records and timers ---------------------------------------------------------------------- */

flow_status flow_match_pins(flow_migration *migration, flow_passage *passage, flow_pins pins,
                            bool by_position) {
    flow_pins old = passage->pins;
    passage->new_pins = pins;
    passage->from = flow_arena_take(&migration->arena, pins.count, sizeof *passage->from);
    if (!passage->from) return flow_refuse_memory(migration->scene);
    by_position &= old.count == pins.count;
    size_t named = 0;
    for (uint32_t i = 0; i < pins.count; i++) {
        flow_type type = pins.items[i].type;
        by_position = by_position && old.items[i].type == type;
        passage->from[i] = FLOW_NONE;
        for (uint32_t k = 0; k < old.count && passage->from[i] == FLOW_NONE; k++)
            if (strcmp(old.items[k].name, pins.items[i].name) == 0 &&
                (old.items[k].type == type ||
                 (old.items[k].type == FLOW_INT && type == FLOW_NUMBER)))
                passage->from[i] = k;
        named += passage->from[i] != FLOW_NONE;
    }
    for (uint32_t i = 0; by_position && named < pins.count && i < pins.count; i++)
        passage->from[i] = i;
    return FLOW_OK;
}

flow_status flow_match_move(flow_migration *migration, flow_move *move) {
    const flow_table *table = move->table;
    target *targets = flow_arena_take(
        &migration->arena, (size_t)table->resume_count + table->request_count, sizeof *targets);
    if (!targets) return flow_refuse_memory(migration->scene);
    for (uint32_t i = 0; i < table->resume_count; i++)
        targets[i] = (target){table->resumes[i].name, table->resumes[i].was, FLOW_NONE};
    FLOW_TRY(match(migration, move->resumes.items, sizeof(flow_passage), move->resumes.count,
                   targets, table->resume_count));
    for (uint32_t i = 0; i < table->resume_count; i++) {
        if (targets[i].source == FLOW_NONE) continue;
        flow_passage *passage = &move->resumes.items[targets[i].source];
        passage->code = FLOW_CODE_RESUME + i;
        FLOW_TRY(flow_match_pins(migration, passage, table->resumes[i].args, false));
    }
    for (uint32_t i = 0; i < table->request_count; i++)
        targets[i] = (target){table->requests[i].name, table->requests[i].was, FLOW_NONE};
    FLOW_TRY(match(migration, move->requests.items, sizeof(flow_passage), move->requests.count,
                   targets, table->request_count));
    for (uint32_t i = 0; i < table->request_count; i++) {
        if (targets[i].source == FLOW_NONE) continue;
        flow_passage *passage = &move->requests.items[targets[i].source];
        if (passage->shape == table->requests[i].shape &&
            passage->words == table->requests[i].words)
            passage->code = FLOW_CODE_REQUEST + i;
    }
    return FLOW_OK;
}

static bool has_default(const flow_passage *passage, size_t pin) {
    return passage->versions && passage->versions->optional >> pin & 1;
}

static void note_losses(flow_migration *migration, flow_passage *passage, const char *kind) {
    passage->met = true;
    const char *space = *kind ? " \"" : "", *quote = *kind ? "\"" : "";
    if (!passage->code) flow_note_dropped(migration, "%s%s%s%s", kind, space, passage->name, quote);
    for (uint32_t old = 0; passage->from && old < passage->pins.count; old++) {
        bool kept = false;
        for (size_t i = 0; i < passage->new_pins.count; i++) kept |= passage->from[i] == old;
        if (!kept)
            flow_note_dropped(migration, "%s%s%s%s: value \"%s\"", kind, space, passage->name,
                              quote, passage->pins.items[old].name);
    }
    for (size_t i = 0; passage->from && i < passage->new_pins.count; i++)
        if (passage->from[i] == FLOW_NONE && !has_default(passage, i))
            flow_note_dropped(migration, "%s%s%s%s: value \"%s\"", kind, space, passage->name,
                              quote, passage->new_pins.items[i].name);
}

static uint32_t move_values(const flow_passage *passage, const flow_value *args,
                            flow_value *moved) {
    uint32_t words = 0;
    for (size_t i = 0; i < passage->new_pins.count; i++) {
        flow_type type = passage->new_pins.items[i].type;
        uint32_t old = passage->from[i];
        flow_value *value = moved + words;
        words += flow_type_words(type);
        memset(value, 0, flow_type_words(type) * sizeof *value);
        if (has_default(passage, i))
            flow_copy_words(value, passage->versions->defaults[i], flow_type_words(type));
        if (old == FLOW_NONE) continue;
        flow_copy_words(value, args + flow_pins_words((flow_pins){passage->pins.items, old}),
                        flow_type_words(type));
        flow_convert(value, passage->pins.items[old].type, type);
        if (type == FLOW_BOOL) *value = flow_word_B(flow_read_B(*value));
    }
    return words;
}

/* A record as it is in the new state. It is dropped if its code is 0. */
typedef struct carried {
    uint32_t code, words;
    const flow_passage *passage; /* NULL if its code stands */
    const flow_value *args;
    flow_value moved[FLOW_MAX_SERVICE_WORDS];
} carried;

/* NULL where codes stand as they are. Labels of resumes and requests say their kind themselves. */
static flow_passages *passages_for(flow_migration *migration, uint32_t code, flow_prefab prefab,
                                   const char **kind) {
    flow_move *move = migration->scene->tables.items[prefab]->move;
    flow_passages *passages = &migration->events;
    *kind = "";
    switch (code & ~(uint32_t)FLOW_CODE_INDEX) {
    case FLOW_CODE_RESUME: return move ? &move->resumes : NULL;
    case FLOW_CODE_REQUEST: return move ? &move->requests : NULL;
    case FLOW_CODE_CHANGE: *kind = "change of", passages = &migration->changes; break;
    case FLOW_CODE_TRANSACTION: *kind = "request", passages = &migration->transactions; break;
    default: *kind = "event";
    }
    return passages->items ? passages : NULL;
}

static flow_status translate(flow_migration *migration, flow_value head, flow_entity entity,
                             const flow_value *args, carried *record) {
    uint32_t index = head.head.event & FLOW_CODE_INDEX;
    flow_prefab prefab = flow_locate(migration->world, entity).prefab;
    const char *kind = NULL;
    flow_passages *passages = passages_for(migration, head.head.event, prefab, &kind);
    record->code = prefab ? head.head.event : 0;
    record->words = head.head.words;
    record->args = args;
    record->passage = NULL;
    if (!prefab || !passages) return FLOW_OK;
    if (index >= passages->count || passages->items[index].words != head.head.words)
        return flow_refuse(migration->scene, FLOW_ERROR_DAMAGED,
                           "the save is damaged: a record is of no known kind");
    flow_passage *passage = &passages->items[index];
    if (!passage->met) note_losses(migration, passage, kind);
    record->code = passage->code;
    record->passage = passage;
    if (passage->from) {
        record->words = move_values(passage, args, record->moved);
        args = record->moved;
        const flow_pin *pin = passage->new_pins.items;
        for (uint32_t at = 0; at < record->words; at += flow_type_words(pin++->type))
            FLOW_TRY(flow_migrate_value(migration, pin->type, record->moved + at));
    }

    for (uint32_t i = 0; record->code && i < record->words; i++)
        record->moved[i] = flow_untagged(args[i]);
    record->args = record->moved;
    return FLOW_OK;
}

flow_status flow_migrate_record(flow_migration *migration, flow_records *records, flow_value head,
                                flow_entity entity, const flow_value *args) {
    carried record;
    FLOW_TRY(translate(migration, head, entity, args, &record));
    if (!record.code) return FLOW_OK;
    return flow_records_append(migration->scene, records, record.code, entity, record.args,
                               record.words);
}

static flow_repetition edited_repetition(flow_migration *migration, const carried *record,
                                         flow_entity entity, flow_repetition repetition) {
    if (!repetition.period ||
        flow_follow_period(&migration->periods, flow_locate(migration->world, entity).prefab,
                           record->code, &repetition))
        return repetition;
    if (record->code < FLOW_CODE_RESUME)
        flow_note_dropped(migration, "event \"%s\": period",
                          migration->scene->events.items[record->code].def.name);
    else if (record->passage)
        flow_note_dropped(migration, "%s: period", record->passage->name);
    return repetition;
}

flow_status flow_migrate_timer(flow_migration *migration, const flow_timer *timer,
                               const flow_value *args, flow_repetition repetition) {
    carried record;
    FLOW_TRY(
        translate(migration, flow_head(timer->code, timer->words), timer->entity, args, &record));
    if (!record.code) return FLOW_OK;
    flow_timer head = {.due = timer->due,
                       .entity = timer->entity,
                       .code = record.code,
                       .words = (uint16_t)record.words};
    flow_repetition edited = edited_repetition(migration, &record, timer->entity, repetition);
    flow_timer_traits before = flow_timer_traits_of(timer, args, repetition.period);
    if (migration->values && record.code < FLOW_CODE_RESUME &&
        flow_pins_are_counted(record.passage->new_pins))
        before.contents =
            flow_saved_contents(migration->scene, record.code, timer->entity, record.args);
    if (record.code < FLOW_CODE_RESUME)
        FLOW_TRY(flow_note_altered_timer(migration->scene, &migration->timers, record.code, before,
                                         flow_timer_traits_of(&head, record.args, edited.period)));
    return flow_timers_add(migration->scene, &migration->timers, migration->world->clock, &head,
                           record.args, edited);
}

/* ---- Committing ------------------------------------------------------------------------------ */

static void keep_profiles(flow_table *table, const flow_table *old) {
    for (uint32_t i = 0; i < table->attachment_count; i++) {
        flow_attachment *to = &table->attachments[i];
        const flow_attachment *from = &old->attachments[i];
        if (!from->profile || to->graph != from->graph) continue;
        size_t count = to->graph->blob->traces.count;
        if (!to->profile) to->profile = flow_arena_take(&table->arena, count, sizeof(uint64_t));
        if (to->profile) memcpy(to->profile, from->profile, count * sizeof(uint64_t));
    }
}

static void swap_records(flow_records *a, flow_records *b) {
    flow_records first = *a;
    *a = *b;
    *b = first;
}

/* What exists has no successor, so renaming a variable back makes no circle. */
static void note_successors(flow_scene *scene, const flow_move *move) {
    for (const flow_old_column *at = move->columns; at < move->columns + move->column_count; at++)
        if (at->successor) scene->properties.items[at->successor].successor = 0;
    for (const flow_old_column *at = move->columns; at < move->columns + move->column_count; at++)
        if (at->successor && !flow_column_of(move->table, at->property))
            scene->properties.items[at->property].successor = at->successor;
}

static void commit(flow_migration *migration) {
    flow_scene *scene = migration->scene;
    for (flow_move *move = migration->moves; move; move = move->next) {
        keep_profiles(move->table, move->old);
        if (move->columns) note_successors(scene, move);
        move->table = flow_link_instead(scene, move->table);
    }
    if (migration->keeps_records) return;
    flow_timers timers = *scene->timers;
    *scene->timers = migration->timers;
    migration->timers = timers;
    swap_records(&scene->queue, &migration->queue);
    swap_records(&scene->posted, &migration->posted);
    swap_records(&scene->requests, &migration->requests);
}

void flow_migration_finish(flow_migration *migration, flow_status status, flow_dropped_fn dropped,
                           void *user) {
    flow_forget_prefabs_seen(migration->scene);
    flow_scene *scene = migration->scene;
    const flow_allocator *allocator = &scene->def.allocator;
    if (status == FLOW_OK) commit(migration);
    flow_recount_values(scene);
    if (status == FLOW_OK && migration->committed) migration->committed(migration);
    for (flow_move *move = migration->moves; move; move = move->next) {
        move->old->move = NULL;
        flow_table_free(scene, move->table);
    }
    if (status != FLOW_OK) flow_declarations_undo(scene, migration->mark);
    flow_timers_free(scene, &migration->timers);
    flow_array_free(allocator, &migration->queue);
    flow_array_free(allocator, &migration->posted);
    flow_array_free(allocator, &migration->requests);
    flow_map_free(allocator, &migration->noted);
    flow_map_free(allocator, &migration->former_nodes);
    flow_period_edits_free(allocator, &migration->periods);
    flow_arena_free(&migration->arena);
    const flow_buffer *notes = &migration->dropped;
    for (size_t at = 0; status == FLOW_OK && dropped && at < notes->size;
         at += strlen(notes->bytes + at) + 1)
        dropped(user, notes->bytes + at);
    flow_buffer_free(&migration->dropped);
}
