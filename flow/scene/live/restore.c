/* Reading a save. It comes from disk, so nothing in it is taken on trust. */
#include "abi/types.h"
#include "base/float_environment.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/core/records.h"
#include "scene/heap/heap.h"
#include "scene/live/migrate.h"
#include "scene/live/save.h"
#include "scene/live/saved_values.h"
#include "scene/storage/layout.h"
#include "scene/storage/slots.h"
#include "scene/timers/scaling.h"
#include "scene/transactions/transactions.h"

#include <string.h>

/* What a slot's prefab says while the save is read, beyond any prefab's number. */
enum { SLOT_FREE = UINT16_MAX, SLOT_DROPPED = UINT16_MAX - 1 };

typedef struct restore {
    flow_migration migration;
    const char *at;
    size_t left;
    bool cut; /* something lay past the end; from then on all reads as zeros and empty lists */
    flow_world world;
    uint32_t slot_capacity, free_slot, seed;
    uint64_t spawn_count;
    flow_deaths deaths;
    flow_map entity_names;
    uint64_t step;
    flow_time_scales scales;
    uint32_t format;
    bool takes_data; /* the caller wants the host's own bytes */
    const char *data;
    size_t data_size;
} restore;

static flow_status damaged(restore *work, const char *fault) {
    return flow_refuse(work->migration.scene, FLOW_ERROR_DAMAGED, "the save is damaged: %s",
                       work->cut ? "a list runs past its end" : fault);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* NULL past the end. */
static const char *take(restore *work, size_t count, size_t size) {
    work->cut |= count > work->left / size;
    if (work->cut) return NULL;
    const char *taken = work->at;
    work->at += count * size;
    work->left -= count * size;
    return taken;
}

static uint64_t take_word(restore *work, size_t size) {
    uint64_t word = 0;
    const char *bytes = take(work, 1, size);
    if (bytes) memcpy(&word, bytes, size);
    return word;
}

static uint32_t take_32(restore *work) { return (uint32_t)take_word(work, 4); }
static uint64_t take_64(restore *work) { return take_word(work, 8); }

/* The length of a list whose items take at least `size` bytes each, so that it bounds memory. */
static uint32_t take_count(restore *work, size_t size) {
    uint32_t count = take_32(work);
    work->cut |= count > work->left / size;
    return work->cut ? 0 : count;
}

static const char *take_text(restore *work) {
    const char *end = memchr(work->at, 0, work->left);
    work->cut |= !end;
    return work->cut ? "" : take(work, (size_t)(end - work->at) + 1, 1);
}

static flow_status take_type(restore *work, flow_type *type) {
    uint32_t number = take_32(work);
    if (!flow_is_type(number)) return damaged(work, "a value has no type");
    *type = (flow_type)number;
    return FLOW_OK;
}

static flow_status take_values(restore *work) {
    flow_migration *migration = &work->migration;
    uint32_t count = 1 + (work->format > FLOW_FIRST_SAVE_FORMAT ? take_count(work, 9) : 0);
    flow_value *values = flow_arena_take(&migration->arena, count, sizeof *values);
    if (!values) return flow_refuse_memory(migration->scene);
    for (uint32_t i = 1; i < count; i++) {
        flow_type type = FLOW_TEXT;
        FLOW_TRY(take_type(work, &type));
        uint32_t length = take_32(work);
        const char *items =
            flow_is_counted(type) ? take(work, length, flow_items_size(type, 1)) : NULL;
        if (!items || !length || length > FLOW_MAX_LENGTH)
            return damaged(work, "a list or text is wrong");
        FLOW_TRY(flow_restore_value(migration->scene, type, items, length, &values[i]));
    }
    migration->values = values;
    migration->value_count = count;
    return FLOW_OK;
}

/* ---- Kinds of record ------------------------------------------------------------------------- */

static flow_status take_signature(restore *work, flow_passage *passage) {
    uint32_t count = take_count(work, 5);
    if (count > FLOW_MAX_WORDS + 1) return damaged(work, "a record has too many values");
    flow_pin *pins = flow_arena_take(&work->migration.arena, count, sizeof *pins);
    if (!pins) return flow_refuse_memory(work->migration.scene);
    for (uint32_t i = 0; i < count; i++) {
        pins[i].name = take_text(work);
        FLOW_TRY(take_type(work, &pins[i].type));
    }
    passage->pins = (flow_pins){pins, count};
    passage->words = flow_pins_words(passage->pins);
    return FLOW_OK;
}

static flow_status take_shape(restore *work, flow_passage *passage) {
    passage->shape = take_64(work);
    passage->words = take_32(work);
    return FLOW_OK;
}

static flow_status take_event(restore *work, flow_passage *passage) {
    flow_scene *scene = work->migration.scene;
    FLOW_TRY(take_signature(work, passage));
    flow_event event = flow_find_event(scene, passage->name);
    if (event <= FLOW_DESTROYED) return FLOW_OK;
    passage->code = event;
    passage->versions = scene->events.items[event].versions;
    return flow_match_pins(&work->migration, passage, scene->events.items[event].def.values, true);
}

static flow_status take_change(restore *work, flow_passage *passage) {
    flow_scene *scene = work->migration.scene;
    flow_pin *pins = flow_arena_take(&work->migration.arena, 2, sizeof *pins);
    if (!pins) return flow_refuse_memory(scene);
    flow_type type = FLOW_BOOL;
    FLOW_TRY(take_type(work, &type));
    pins[0] = (flow_pin){"value", type};
    pins[1] = (flow_pin){"previous", type};
    passage->pins = (flow_pins){pins, 2};
    passage->words = flow_pins_words(passage->pins);
    flow_property property = flow_find_property(scene, passage->name);
    if (scene->properties.items[property].info.type != type) return FLOW_OK;
    passage->code = FLOW_CODE_CHANGE + property;
    return flow_match_pins(&work->migration, passage, passage->pins, true);
}

static flow_status take_transaction(restore *work, flow_passage *passage) {
    FLOW_TRY(take_shape(work, passage));
    flow_request_site site = {0};
    for (uint32_t i = 1;
         !passage->code && flow_describe_transaction(work->migration.scene, i, &site); i++)
        if (strcmp(site.name ? site.name : "", passage->name) == 0 &&
            site.shape == passage->shape && site.words == passage->words)
            passage->code = FLOW_CODE_TRANSACTION + i;
    return FLOW_OK;
}

/* The items are numbered from `first`. */
static flow_status take_passages(restore *work, flow_passages *passages, uint32_t first,
                                 flow_status (*take_rest)(restore *work, flow_passage *passage)) {
    uint32_t count = first + take_count(work, 5);
    flow_passage *items = flow_arena_take(&work->migration.arena, count, sizeof *items);
    if (!items) return flow_refuse_memory(work->migration.scene);
    *passages = (flow_passages){items, count};
    /* No record has this many words. */
    if (first) items[0].words = UINT32_MAX;
    for (uint32_t i = first; i < count; i++) {
        items[i].name = take_text(work);
        FLOW_TRY(take_rest(work, &items[i]));
    }
    return FLOW_OK;
}

/* ---- Slots ----------------------------------------------------------------------------------- */

static flow_status take_slots(restore *work) {
    flow_world *world = &work->world;
    uint32_t count = take_count(work, 2);
    if (count > FLOW_MAX_ENTITIES) return damaged(work, "it has too many entities");
    if (!flow_slots_reserve(&work->migration.arena.allocator, world, &work->slot_capacity,
                            count + 1))
        return flow_refuse_memory(work->migration.scene);
    world->slot_count = count + 1;
    world->slots[0] = (flow_slot){0};
    for (uint32_t i = 1; i <= count; i++)
        world->slots[i] = (flow_slot){.generation = (uint16_t)take_word(work, 2)};
    uint32_t *end = &work->free_slot;
    for (uint32_t unused = take_count(work, 4); unused; unused--) {
        uint32_t index = take_32(work);
        if (!index || index > count || world->slots[index].prefab)
            return damaged(work, "its list of free handles is wrong");
        world->slots[index].prefab = SLOT_FREE;
        *end = index;
        end = &world->slots[index].row;
    }
    return FLOW_OK;
}

/* The entities of a prefab that is gone die. */
static void settle_slots(restore *work) {
    for (uint32_t i = 1; i < work->world.slot_count; i++) {
        flow_slot *slot = &work->world.slots[i];
        if (slot->prefab == SLOT_DROPPED && slot->generation < UINT16_MAX) {
            *slot = (flow_slot){work->free_slot, 0, (uint16_t)(slot->generation + 1)};
            work->free_slot = i;
        }
        if (slot->prefab >= SLOT_DROPPED) slot->prefab = 0;
    }
}

/* ---- Tables ---------------------------------------------------------------------------------- */

static flow_status claim_slots(restore *work, const void *const fixed[FLOW_FIXED_COLUMNS],
                               uint32_t rows, flow_prefab prefab, uint32_t *living) {
    for (size_t row = 0; row < rows; row++) {
        uint64_t entity, spawn_number;
        uint32_t stream;
        memcpy(&entity, (const char *)fixed[FLOW_COLUMN_ENTITY] + 8 * row, 8);
        memcpy(&spawn_number, (const char *)fixed[FLOW_COLUMN_SPAWN_NUMBER] + 8 * row, 8);
        memcpy(&stream, (const char *)fixed[FLOW_COLUMN_STREAM] + 4 * row, 4);
        if (!entity) continue;
        uint32_t index = (uint32_t)entity;
        flow_slot *slot = &work->world.slots[index < work->world.slot_count ? index : 0];
        if (slot == work->world.slots || slot->prefab || slot->generation != entity >> 32)
            return damaged(work, "an entity's handle is wrong");
        if (!spawn_number || spawn_number > work->spawn_count || !stream)
            return damaged(work, "an entity's spawn number or random stream is wrong");
        slot->prefab = (uint16_t)(prefab ? prefab : SLOT_DROPPED);
        slot->row = (uint32_t)row;
        ++*living;
    }
    return FLOW_OK;
}

/* `table` is NULL for a prefab that is gone. */
static flow_status take_deaths(restore *work, flow_table *table, uint32_t dead) {
    const flow_value unlisted = {.bits = UINT64_MAX};
    if (take_count(work, 4) != dead) return damaged(work, "its list of the dead is wrong");
    if (!table) return take(work, dead, 4) ? FLOW_OK : damaged(work, "");
    for (uint32_t row = 0; dead && row < table->count; row++)
        if (!flow_row_entity(table, row))
            flow_cell_store(table, FLOW_COLUMN_SPAWN_NUMBER, row, unlisted);
    for (; dead; dead--) {
        uint32_t row = take_32(work);
        if (row >= table->count ||
            flow_cell_load(table, FLOW_COLUMN_SPAWN_NUMBER, row).bits != unlisted.bits)
            return damaged(work, "its list of the dead is wrong");
        flow_cell_store(table, FLOW_COLUMN_SPAWN_NUMBER, row, flow_word_W(work->deaths.count));
        if (!flow_push(&work->migration.arena.allocator, &work->deaths,
                       (flow_death){.prefab = table->prefab, .row = row}))
            return flow_refuse_memory(work->migration.scene);
    }
    return FLOW_OK;
}

static flow_status find_values(restore *work, flow_old_column *source, uint32_t rows) {
    flow_value *cells = flow_arena_take(&work->migration.arena, rows, sizeof *cells);
    if (!cells) return flow_refuse_memory(work->migration.scene);
    source->data[0] = memcpy(cells, source->data[0], rows * sizeof *cells);
    for (uint32_t row = 0; row < rows; row++)
        FLOW_TRY(flow_migrate_value(&work->migration, source->type, &cells[row]));
    return FLOW_OK;
}

static flow_status take_source(restore *work, flow_old_column *source, uint32_t rows) {
    source->name = take_text(work);
    FLOW_TRY(take_type(work, &source->type));
    for (uint32_t i = 0; i < flow_type_words(source->type); i++)
        source->data[i] = take(work, rows, flow_cell_size(source->type));
    if (work->cut) return damaged(work, "");
    for (uint32_t row = 0; source->type == FLOW_BOOL && row < rows; row++)
        if (((const unsigned char *)source->data[0])[row] > 1)
            return damaged(work, "a bool is neither true nor false");
    return flow_is_counted(source->type) ? find_values(work, source, rows) : FLOW_OK;
}

static flow_status take_fields(restore *work, flow_table *table, uint32_t rows) {
    uint32_t count = take_count(work, 5);
    flow_old_column *sources = flow_arena_take(&work->migration.arena, count, sizeof *sources);
    if (!sources) return flow_refuse_memory(work->migration.scene);
    for (uint32_t i = 0; i < count; i++) FLOW_TRY(take_source(work, &sources[i], rows));
    return table ? flow_migrate_columns(&work->migration, table, sources, count) : FLOW_OK;
}

static flow_status take_table(restore *work) {
    const char *name = take_text(work);
    flow_prefab prefab = flow_find_prefab(work->migration.scene, name);
    flow_move gone = {0},
              *move = prefab ? work->migration.scene->tables.items[prefab]->move : &gone;
    uint32_t rows = take_count(work, 20), living = 0;
    const void *fixed[FLOW_FIXED_COLUMNS];
    for (int i = 0; i < FLOW_FIXED_COLUMNS; i++)
        fixed[i] = take(work, rows, i == FLOW_COLUMN_STREAM ? 4 : 8);
    if (work->cut || move->resumes.items) return damaged(work, "a prefab stands in it twice");
    if (rows > FLOW_MAX_ENTITIES) return damaged(work, "it has too many entities");
    FLOW_TRY(claim_slots(work, fixed, rows, prefab, &living));
    if (prefab) FLOW_TRY(flow_migrate_rows(&work->migration, move->table, rows, fixed));
    FLOW_TRY(take_deaths(work, move->table, rows - living));
    FLOW_TRY(take_fields(work, move->table, rows));
    FLOW_TRY(take_passages(work, &move->resumes, 0, take_signature));
    FLOW_TRY(take_passages(work, &move->requests, 0, take_shape));
    if (prefab) return flow_match_move(&work->migration, move);
    if (living) flow_note_dropped(&work->migration, "prefab \"%s\"", name);
    return FLOW_OK;
}

static flow_status take_tables(restore *work) {
    flow_scene *scene = work->migration.scene;
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        flow_table *old = scene->tables.items[prefab];
        FLOW_TRY(flow_add_move(&work->migration, old, &old->def));
    }
    for (uint32_t count = take_count(work, 21); count; count--) FLOW_TRY(take_table(work));
    settle_slots(work);
    return FLOW_OK;
}

/* ---- Names, timers and records --------------------------------------------------------------- */

static flow_status take_entity_names(restore *work) {
    for (uint32_t count = take_count(work, 16); count; count--) {
        flow_name name = take_64(work);
        flow_entity entity = take_64(work);
        if (!name) return damaged(work, "an entity's name is empty");
        if (!flow_map_set(&work->migration.arena.allocator, &work->entity_names, name, entity))
            return flow_refuse_memory(work->migration.scene);
    }
    return FLOW_OK;
}

static flow_status take_time_scales(restore *work) {
    if (work->format == FLOW_FIRST_SAVE_FORMAT) return FLOW_OK;
    work->step = take_64(work);
    if (work->step > work->world.clock) return damaged(work, "its clock is wrong");
    for (uint32_t count = take_count(work, 24); count; count--) {
        flow_scaled scaled = {.entity = take_64(work)};
        scaled.scale = flow_word_W(take_64(work)).number;
        scaled.step = take_64(work);
        if (!flow_is_time_scale(scaled.scale) || scaled.step > FLOW_FOREVER ||
            flow_scaled_of(&work->scales, scaled.entity))
            return damaged(work, "a time scale is wrong");
        if (flow_locate(&work->world, scaled.entity).prefab &&
            !flow_add_scaled(&work->migration.arena.allocator, &work->scales, scaled))
            return flow_refuse_memory(work->migration.scene);
    }
    return FLOW_OK;
}

typedef struct record {
    flow_value head;
    flow_entity entity;
    flow_value args[FLOW_MAX_SERVICE_WORDS];
} record;

/* Its code must be of one of two classes, where 0 is that of events. */
static flow_status take_record(restore *work, record *taken, uint32_t one, uint32_t other) {
    taken->head.bits = take_64(work);
    taken->entity = take_64(work);
    uint32_t words = taken->head.head.words;
    uint32_t kind = taken->head.head.event & ~(uint32_t)FLOW_CODE_INDEX;
    const char *args = take(work, words, sizeof(flow_value));
    if (!args || words > FLOW_MAX_SERVICE_WORDS || (kind != one && kind != other))
        return damaged(work, "a record is of no known kind");
    memcpy(taken->args, args, words * sizeof(flow_value));
    return FLOW_OK;
}

static flow_status take_origins(restore *work) {
    const flow_allocator *allocator = &work->migration.arena.allocator;
    flow_period_edits *edits = &work->migration.periods;
    bool room = true;
    uint32_t count =
        work->format > FLOW_FIRST_SAVE_FORMAT ? take_count(work, sizeof(flow_origin)) : 0;
    for (; room && count; count--) {
        flow_origin origin = {.key = take_64(work)};
        if (!origin.key) return damaged(work, "a timer's origin is empty");
        for (size_t i = 0; i < FLOW_COUNT_OF(origin.formula.hashes); i++)
            origin.formula.hashes[i] = take_64(work);
        room = flow_push(allocator, &edits->before, origin);
    }
    for (const flow_move *move = work->migration.moves; room && move; move = move->next)
        for (uint32_t i = 0; room && i < move->table->attachment_count; i++)
            room = flow_add_edited_periods(allocator, edits, &move->table->attachments[i],
                                           move->table->attachments[i].name);
    return room && flow_compare_periods(allocator, edits)
               ? FLOW_OK
               : flow_refuse_memory(work->migration.scene);
}

static flow_status take_timers(restore *work) {
    for (uint32_t count = take_count(work, 32); count; count--) {
        record taken;
        uint64_t due = take_64(work), period = take_64(work);
        uint64_t origin = period && work->format > FLOW_FIRST_SAVE_FORMAT ? take_64(work) : 0;
        FLOW_TRY(take_record(work, &taken, 0, FLOW_CODE_RESUME));
        if (due < work->world.clock || due >= 2 * FLOW_FOREVER || period >= FLOW_FOREVER ||
            (period && period < FLOW_SHORTEST_PERIOD))
            return damaged(work, "a timer's time is wrong");
        flow_timer timer = {.due = due,
                            .entity = taken.entity,
                            .code = taken.head.head.event,
                            .words = (uint16_t)taken.head.head.words};
        FLOW_TRY(flow_migrate_timer(&work->migration, &timer, taken.args,
                                    (flow_repetition){period, origin}));
    }
    return FLOW_OK;
}

static flow_status take_records(restore *work, flow_records *records, uint32_t one,
                                uint32_t other) {
    for (uint32_t count = take_count(work, 16); count; count--) {
        record taken;
        FLOW_TRY(take_record(work, &taken, one, other));
        FLOW_TRY(
            flow_migrate_record(&work->migration, records, taken.head, taken.entity, taken.args));
    }
    return FLOW_OK;
}

/* ---- The whole ------------------------------------------------------------------------------- */

static flow_status check_header(flow_scene *scene, const char *bytes, size_t size,
                                uint32_t *format) {
    flow_save_header header;
    size_t start = offsetof(flow_save_header, size);
    if (!bytes || size < sizeof header || memcmp(bytes, FLOW_SAVE_MAGIC, sizeof header.magic) != 0)
        return flow_refuse(scene, FLOW_ERROR_DAMAGED,
                           "this is not a save, or it is damaged or was copied as text");
    memcpy(&header, bytes, sizeof header);
    if (header.size != size)
        return flow_refuse(scene, FLOW_ERROR_DAMAGED,
                           "the save is damaged: it has %llu bytes and should have %lu",
                           (unsigned long long)size, (unsigned long)header.size);
    if (header.checksum != flow_hash(bytes + start, size - start))
        return flow_refuse(scene, FLOW_ERROR_DAMAGED, "the save is damaged: its checksum is wrong");
    *format = header.format;
    if (header.format < FLOW_FIRST_SAVE_FORMAT || header.format > FLOW_SAVE_FORMAT)
        return flow_refuse(scene, FLOW_ERROR_VERSION,
                           "the save has format %lu, and Flow %s reads formats up to %d",
                           (unsigned long)header.format, FLOW_VERSION, FLOW_SAVE_FORMAT);
    return FLOW_OK;
}

static flow_status take_all(restore *work) {
    flow_migration *migration = &work->migration;
    work->world.clock = take_64(work);
    work->spawn_count = take_64(work);
    work->seed = take_32(work);
    if (work->world.clock >= FLOW_FOREVER || work->spawn_count >> 53)
        return damaged(work, "its clock or count of spawns is wrong");
    for (uint32_t count = take_count(work, 1); count; count--)
        FLOW_TRY(flow_intern_transient(migration->scene, take_text(work), NULL));
    FLOW_TRY(take_values(work));
    FLOW_TRY(take_passages(work, &migration->events, 1, take_event));
    FLOW_TRY(take_passages(work, &migration->changes, 1, take_change));
    FLOW_TRY(take_passages(work, &migration->transactions, 1, take_transaction));
    FLOW_TRY(take_slots(work));
    FLOW_TRY(take_tables(work));
    FLOW_TRY(take_entity_names(work));
    FLOW_TRY(take_time_scales(work));
    FLOW_TRY(take_origins(work));
    FLOW_TRY(take_timers(work));
    FLOW_TRY(take_records(work, &migration->queue, FLOW_CODE_CHANGE, FLOW_CODE_CHANGE));
    FLOW_TRY(take_records(work, &migration->posted, 0, 0));
    FLOW_TRY(take_records(work, &migration->requests, FLOW_CODE_REQUEST, FLOW_CODE_TRANSACTION));
    if (work->format > FLOW_FIRST_SAVE_FORMAT) work->data_size = take_count(work, 1);
    if (work->data_size) work->data = take(work, work->data_size, 1);
    if (work->data && !work->takes_data) flow_note_dropped(migration, "the host's own data");
    if (work->cut || work->left) return damaged(work, "it goes on past its end");
    return flow_check_notes(migration);
}

static void free_entities(const flow_allocator *allocator, flow_world *world, uint32_t capacity,
                          flow_deaths *deaths, flow_map *names) {
    flow_slots_free(allocator, world, capacity);
    flow_array_free(allocator, deaths);
    flow_map_free(allocator, names);
}

static void replace_entities(flow_scene *scene, restore *work) {
    free_entities(&scene->def.allocator, &scene->world, scene->slot_capacity, &scene->deaths,
                  &scene->entity_names);
    scene->deaths = work->deaths;
    scene->world = work->world;
    scene->slot_capacity = work->slot_capacity;
    scene->free_slot = work->free_slot;
    scene->spawn_count = work->spawn_count;
    scene->def.seed = work->seed;
    scene->mixed_seed = flow_mix_stream(work->seed);
    scene->entity_names = work->entity_names;
    scene->step = work->step;
    flow_time_scales replaced = scene->scales;
    scene->scales = work->scales;
    work->scales = replaced;
}

flow_status flow_restore(flow_scene *scene, const void *bytes, size_t size, flow_dropped_fn dropped,
                         void *user) {
    return flow_restore_with(scene, bytes, size, NULL, NULL, dropped, user);
}

flow_status flow_restore_with(flow_scene *scene, const void *bytes, size_t size, const void **data,
                              size_t *data_size, flow_dropped_fn dropped, void *user) {
    if (scene->save_hooks.restore)
        return scene->save_hooks.restore(scene->save_hooks.owner, bytes, size, data, data_size,
                                         dropped, user);
    FLOW_WITH_DEFAULT_FLOATS(flow_status,
                             flow_restore_with(scene, bytes, size, data, data_size, dropped, user));
    uint32_t format = 0;
    if (scene->busy) return flow_refuse_busy(scene, "restore");
    FLOW_TRY(check_header(scene, bytes, size, &format));
    const flow_allocator *allocator = &scene->def.allocator;
    restore work = {.at = (const char *)bytes + sizeof(flow_save_header),
                    .left = size - sizeof(flow_save_header),
                    .format = format,
                    .takes_data = data != NULL};
    flow_migration_start(&work.migration, scene);
    work.migration.world = &work.world;
    flow_status status = take_all(&work);
    if (status == FLOW_OK)
        status = flow_skip_spent_handles(scene, &work.world, &work.slot_capacity, &work.free_slot);
    if (status == FLOW_OK)
        replace_entities(scene, &work);
    else
        free_entities(allocator, &work.world, work.slot_capacity, &work.deaths, &work.entity_names);
    flow_time_scales_free(allocator, &work.scales);
    if (data) *data = work.data;
    if (data_size) *data_size = work.data_size;
    flow_migration_finish(&work.migration, status, dropped, user);
    return status;
}
