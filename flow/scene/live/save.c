/* Writing a save. */
#include "scene/live/save.h"

#include "base/buffer.h"
#include "base/float_environment.h"
#include "base/hash.h"
#include "scene/core/errors.h"
#include "scene/events/route.h"
#include "scene/live/held_names.h"
#include "scene/live/origins.h"
#include "scene/live/saved_values.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"
#include "scene/transactions/transactions.h"

#include <stdlib.h>
#include <string.h>

static void put_32(flow_buffer *out, uint32_t word) { flow_buffer_add(out, &word, sizeof word); }
static void put_64(flow_buffer *out, uint64_t word) { flow_buffer_add(out, &word, sizeof word); }

static void put_text(flow_buffer *out, const char *text) {
    flow_buffer_add(out, text, strlen(text) + 1);
}

/* A list whose length is known only once it is written. */
typedef struct list {
    flow_buffer *out;
    uint32_t at, count;
    flow_value_writer *values; /* for a list of timers */
} list;

static list open_list(flow_buffer *out) {
    list opened = {.out = out, .at = out->size};
    put_32(out, 0);
    return opened;
}

static void close_list(const list *closed) {
    if (!closed->out->failed)
        memcpy(closed->out->bytes + closed->at, &closed->count, sizeof closed->count);
}

static void put_pins(flow_buffer *out, flow_pins pins) {
    put_32(out, (uint32_t)pins.count);
    for (size_t i = 0; i < pins.count; i++) {
        put_text(out, pins.items[i].name);
        put_32(out, pins.items[i].type);
    }
}

static void put_request_site(flow_buffer *out, const flow_request_site *site) {
    put_text(out, site->name ? site->name : "");
    put_64(out, site->shape);
    put_32(out, site->words);
}

static int compare_keys(const void *a, const void *b) {
    uint64_t x = ((const flow_map_entry *)a)->key, y = ((const flow_map_entry *)b)->key;
    return (x > y) - (x < y);
}

/* In order of key, so that equal scenes give equal saves. */
static void put_map(const flow_scene *scene, flow_buffer *out, const flow_map *map, bool entities) {
    flow_map_entry *entries = flow_allocate(&out->allocator, map->count, sizeof *entries);
    out->failed |= !entries;
    if (!entries) return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key && (!entities || flow_alive(scene, map->entries[i].value)))
            entries[count++] = map->entries[i];
    qsort(entries, count, sizeof *entries, compare_keys);
    put_32(out, count);
    for (uint32_t i = 0; i < count; i++) {
        if (entities)
            flow_buffer_add(out, &entries[i], sizeof *entries);
        else
            put_text(out, flow_name_text(scene, entries[i].key));
    }
    flow_release(&out->allocator, entries, map->count, sizeof *entries);
}

static void put_kinds(const flow_scene *scene, flow_buffer *out) {
    put_32(out, scene->events.count - 1);
    for (uint32_t i = 1; i < scene->events.count; i++) {
        put_text(out, scene->events.items[i].def.name);
        put_pins(out, scene->events.items[i].def.values);
    }
    put_32(out, scene->properties.count - 1);
    for (uint32_t i = 1; i < scene->properties.count; i++) {
        put_text(out, scene->properties.items[i].info.name);
        put_32(out, scene->properties.items[i].info.type);
    }
    list transactions = open_list(out);
    flow_request_site site = {0};
    for (; flow_describe_transaction(scene, transactions.count + 1, &site); transactions.count++)
        put_request_site(out, &site);
    close_list(&transactions);
}

static void put_slots(const flow_scene *scene, flow_buffer *out) {
    const flow_slot *slots = scene->world.slots;
    put_32(out, scene->world.slot_count - 1);
    for (uint32_t i = 1; i < scene->world.slot_count; i++)
        flow_buffer_add(out, &slots[i].generation, sizeof slots[i].generation);
    list unused = open_list(out);
    for (uint32_t i = scene->free_slot; i; i = slots[i].row, unused.count++) put_32(out, i);
    close_list(&unused);
}

static void put_cells(flow_buffer *out, const flow_table *table, uint32_t column) {
    flow_value packed[512];
    for (uint32_t first = 0, end; first < table->count; first = end) {
        end = table->count - first < FLOW_COUNT_OF(packed)
                  ? table->count
                  : first + (uint32_t)FLOW_COUNT_OF(packed);
        flow_cells_read(table, column, (flow_run){first, end}, packed);
        flow_buffer_add(out, packed, (size_t)(end - first) * table->columns[column].size);
    }
}

static void put_counted_cells(flow_value_writer *values, flow_buffer *out, const flow_table *table,
                              uint32_t column) {
    for (uint32_t row = 0; row < table->count; row++) {
        flow_value value =
            flow_row_entity(table, row) ? flow_cell_load(table, column, row) : flow_word_W(0);
        put_64(out, flow_number_value(values, table->columns[column].type, value).bits);
    }
}

static void put_table(flow_value_writer *values, flow_buffer *out, const flow_table *table) {
    const flow_scene *scene = values->scene;
    put_text(out, table->name);
    put_32(out, table->count);
    for (uint32_t i = 0; i < FLOW_FIXED_COLUMNS; i++) put_cells(out, table, i);
    put_32(out, table->count - table->living);
    for (uint32_t i = 0; table->living < table->count && i < scene->deaths.count; i++)
        if (scene->deaths.items[i].prefab == table->prefab) put_32(out, scene->deaths.items[i].row);
    list fields = open_list(out);
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++) {
        if (table->columns[i].scratch) continue;
        if (table->columns[i].type) {
            fields.count++;
            put_text(out, table->columns[i].name);
            put_32(out, table->columns[i].type);
        }
        if (table->columns[i].counted)
            put_counted_cells(values, out, table, i);
        else
            put_cells(out, table, i);
    }
    close_list(&fields);
    put_32(out, table->resume_count);
    for (uint32_t i = 0; i < table->resume_count; i++) {
        put_text(out, table->resumes[i].name);
        put_pins(out, table->resumes[i].args);
    }
    put_32(out, table->request_count);
    for (uint32_t i = 0; i < table->request_count; i++) put_request_site(out, &table->requests[i]);
}

static void put_tables(flow_value_writer *values, flow_buffer *out) {
    const flow_scene *scene = values->scene;
    list tables = open_list(out);
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        if (!scene->tables.items[prefab]->count) continue;
        tables.count++;
        put_table(values, out, scene->tables.items[prefab]);
    }
    close_list(&tables);
}

static void put_time_scales(const flow_scene *scene, flow_buffer *out) {
    put_64(out, scene->step);
    list scales = open_list(out);
    for (uint32_t i = 0; i < scene->scales.all.count; i++) {
        const flow_scaled *scaled = &scene->scales.all.items[i];
        if (!flow_alive(scene, scaled->entity)) continue;
        scales.count++;
        put_64(out, scaled->entity);
        put_64(out, flow_word_N(scaled->scale).bits);
        put_64(out, scaled->step);
    }
    close_list(&scales);
}

static void put_origins(const flow_scene *scene, flow_buffer *out) {
    flow_origins origins = {0};
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t i = 0; i < table->attachment_count; i++)
            out->failed |= !flow_list_origins(&out->allocator, &table->attachments[i], &origins);
    }
    put_32(out, origins.count);
    if (origins.count) flow_buffer_add(out, origins.items, origins.count * sizeof *origins.items);
    flow_array_free(&out->allocator, &origins);
}

static flow_status put_timer(void *user, const flow_timer *timer) {
    list *timers = user;
    timers->count++;
    put_64(timers->out, timer->due);
    put_64(timers->out, flow_timer_period(timer));
    if (timer->periodic) put_64(timers->out, flow_timer_repetition(timer).origin);
    put_64(timers->out, flow_head(timer->code, timer->words).bits);
    put_64(timers->out, timer->entity);
    flow_write_record_words(timers->values, timers->out, timer->code, timer->entity, timer->args,
                            timer->words);
    return FLOW_OK;
}

static void put_records(flow_value_writer *values, flow_buffer *out, const flow_records *records) {
    list written = open_list(out);
    for (uint32_t at = 0, size; at < records->count; at += size) {
        size = 2 + records->items[at].head.words;
        if (!flow_alive(values->scene, records->items[at + 1].entity)) continue;
        written.count++;
        const flow_value *record = records->items + at;
        flow_buffer_add(out, record, 2 * sizeof *record);
        flow_write_record_words(values, out, record->head.event, record[1].entity, record + 2,
                                size - 2);
    }
    close_list(&written);
}

static void seal(flow_buffer *out) {
    flow_save_header header = {.size = out->size, .format = FLOW_SAVE_FORMAT};
    size_t start = offsetof(flow_save_header, size);
    memcpy(header.magic, FLOW_SAVE_MAGIC, sizeof header.magic);
    memcpy(out->bytes, &header, sizeof header);
    header.checksum = flow_hash(out->bytes + start, out->size - start);
    memcpy(out->bytes, &header, sizeof header);
}

flow_save_hooks flow_swap_save_hooks(flow_scene *scene, flow_save_hooks hooks) {
    flow_save_hooks before = scene->save_hooks;
    scene->save_hooks = hooks;
    return before;
}

flow_status flow_save(flow_scene *scene, flow_write_fn write, void *user) {
    return flow_save_with(scene, NULL, 0, write, user);
}

flow_status flow_save_with(flow_scene *scene, const void *data, size_t data_size,
                           flow_write_fn write, void *user) {
    if (scene->save_hooks.save)
        return scene->save_hooks.save(scene->save_hooks.owner, data, data_size, write, user);
    FLOW_WITH_DEFAULT_FLOATS(flow_status, flow_save_with(scene, data, data_size, write, user));
    if (scene->busy) return flow_refuse_busy(scene, "save");
    if (!write) return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "there is no function to write to");
    flow_buffer out = {.allocator = scene->def.allocator};
    flow_buffer_add(&out, &(flow_save_header){0}, sizeof(flow_save_header));
    put_64(&out, scene->world.clock);
    put_64(&out, scene->spawn_count);
    put_32(&out, scene->def.seed);
    flow_map names = {0};
    out.failed |= flow_find_held_names(scene, &names) != FLOW_OK;
    put_map(scene, &out, &names, false);
    flow_map_free(&out.allocator, &names);
    flow_value_writer values = {.scene = scene, .bytes.allocator = out.allocator};
    uint32_t place_of_values = out.size;
    put_kinds(scene, &out);
    put_slots(scene, &out);
    put_tables(&values, &out);
    put_map(scene, &out, &scene->entity_names, true);
    put_time_scales(scene, &out);
    put_origins(scene, &out);
    list timers = open_list(&out);
    timers.values = &values;
    out.failed |= flow_each_timer(scene, put_timer, &timers) != FLOW_OK;
    close_list(&timers);
    put_records(&values, &out, &scene->queue);
    put_records(&values, &out, &scene->posted);
    put_records(&values, &out, &scene->requests);
    flow_insert_values(&values, &out, place_of_values);
    put_32(&out, (uint32_t)data_size);
    if (data_size) flow_buffer_add(&out, data, data_size);
    if (!out.failed) seal(&out);
    return flow_buffer_finish(&out, write, user, &scene->error);
}
