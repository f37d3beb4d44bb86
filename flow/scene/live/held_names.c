#include "scene/live/held_names.h"

#include "scene/core/errors.h"
#include "scene/core/names.h"
#include "scene/heap/heap.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"

typedef struct finder {
    flow_scene *scene;
    flow_map *held;
    bool failed;
    flow_map lists; /* of names, that have been met */
} finder;

/* A word of another type counts if it equals a name, which at worst keeps a text too long. */
static void hold_name(finder *work, uint64_t word) {
    if (flow_interned_of(work->scene, word))
        work->failed |= !flow_map_set(&work->scene->def.allocator, work->held, word, 1);
}

static void hold(finder *work, uint64_t word) {
    hold_name(work, word);
    flow_items names = flow_items_of(work->scene, FLOW_NAME_LIST, flow_word_W(word));
    if (!names.length || flow_map_get(&work->lists, word)) return;
    work->failed |= !flow_map_set(&work->scene->def.allocator, &work->lists, word, 1);
    for (uint32_t i = 0; i < names.length; i++) hold_name(work, names.words[i].name);
}

static bool has_names(flow_type type) { return type == FLOW_NAME || type == FLOW_NAME_LIST; }

static void hold_cells(finder *work, const flow_table *table) {
    for (uint32_t i = FLOW_FIXED_COLUMNS; i < table->column_count; i++)
        for (uint32_t row = 0; has_names(table->columns[i].type) && row < table->count; row++)
            if (flow_row_entity(table, row)) hold(work, flow_cell_load(table, i, row).bits);
}

static flow_status hold_timer(void *work, const flow_timer *timer) {
    for (uint32_t i = 0; i < timer->words; i++) hold(work, timer->args[i].bits);
    return FLOW_OK;
}

static void hold_records(finder *work, const flow_records *records) {
    for (uint32_t at = 0; at < records->count; at += 2 + records->items[at].head.words) {
        const flow_value *record = records->items + at;
        for (uint32_t i = 0; i < record->head.words && flow_alive(work->scene, record[1].entity);
             i++)
            hold(work, record[2 + i].bits);
    }
}

flow_status flow_find_held_names(flow_scene *scene, flow_map *held) {
    finder work = {.scene = scene, .held = held};
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++)
        hold_cells(&work, scene->tables.items[prefab]);
    for (uint32_t i = 0; i < scene->entity_names.capacity; i++)
        if (flow_alive(scene, scene->entity_names.entries[i].value))
            hold(&work, scene->entity_names.entries[i].key);
    hold_records(&work, &scene->queue);
    hold_records(&work, &scene->posted);
    hold_records(&work, &scene->requests);
    flow_each_timer_unordered(scene, hold_timer, &work);
    flow_map_free(&scene->def.allocator, &work.lists);
    return work.failed ? flow_refuse_memory(scene) : FLOW_OK;
}

/* A removal may move a later entry into the place in hand, so that place is looked at again. */
static void forget_dead_holders(flow_scene *scene) {
    flow_map *names = &scene->entity_names;
    for (uint32_t i = 0; i < names->capacity; i++)
        while (names->entries[i].key && !flow_alive(scene, names->entries[i].value))
            flow_map_remove(names, names->entries[i].key);
}

static bool is_garbage(const flow_scene *scene, const flow_map *held, flow_name name) {
    const flow_interned *interned = flow_interned_of(scene, name);
    return interned && interned->transient && !interned->recent && !flow_map_get(held, name);
}

/* Returns how many transient names are held. */
static size_t forget_names(flow_scene *scene, const flow_map *held) {
    const flow_map *texts = &scene->texts;
    size_t left = 0;
    for (uint32_t i = 0; i < texts->capacity; i++)
        while (is_garbage(scene, held, texts->entries[i].key))
            flow_forget_name(scene, texts->entries[i].key);
    for (uint32_t i = 0; i < texts->capacity; i++) {
        flow_interned *interned = flow_interned_of(scene, texts->entries[i].key);
        if (!interned) continue;
        interned->recent = false;
        left += interned->transient && flow_map_get(held, texts->entries[i].key);
    }
    return left;
}

/* The host may have lists that no entity or record holds. */
static flow_status find_names_in_heap(flow_scene *scene, flow_map *held) {
    finder work = {.scene = scene, .held = held};
    for (uint32_t i = 1; i < scene->heap.slots.count; i++) {
        const flow_heap_slot *slot = &scene->heap.slots.items[i];
        for (uint32_t k = 0; flow_slot_type(slot) == FLOW_NAME_LIST && k < slot->length; k++)
            hold_name(&work, slot->items[k].name);
    }
    return work.failed ? flow_refuse_memory(scene) : FLOW_OK;
}

flow_status flow_collect_names(flow_scene *scene, size_t *left) {
    if (scene->busy) return flow_refuse_busy(scene, "collect names");
    flow_map held = {0};
    flow_status status = flow_find_held_names(scene, &held);
    if (status == FLOW_OK) status = find_names_in_heap(scene, &held);
    if (status == FLOW_OK) {
        forget_dead_holders(scene);
        size_t count = forget_names(scene, &held);
        if (left) *left = count;
    }
    flow_map_free(&scene->def.allocator, &held);
    return status;
}
