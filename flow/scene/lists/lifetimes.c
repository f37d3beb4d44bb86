#include "scene/lists/lifetimes.h"

#include "scene/heap/heap.h"
#include "scene/storage/layout.h"
#include "scene/timers/timers.h"

enum {
    PATIENCE = 256,      /* updates */
    LITTLE = 1 << 16,    /* bytes, for which no look at the timers is worth while */
    MUCH_SPARE = 1 << 20 /* bytes */
};

/* A word of another type counts if it equals a handle, which at worst keeps a value too long. */
static void note_waiting(flow_scene *scene, const flow_value *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        flow_heap_slot *slot = flow_heap_find_any(scene, words[i]);
        if (slot) slot->carried = true;
    }
}

static flow_status note_timer(void *scene, const flow_timer *timer) {
    note_waiting(scene, timer->args, timer->words);
    return FLOW_OK;
}

static void note_all_waiting(flow_scene *scene) {
    note_waiting(scene, scene->posted.items, scene->posted.count);
    flow_each_timer_unordered(scene, note_timer, scene);
}

/* Makes the parked values loose again. */
static void unpark(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    while (heap->parked) {
        flow_heap_slot *slot = &heap->slots.items[heap->parked];
        heap->parked = slot->next;
        slot->listed = slot->carried = false;
        flow_heap_loosen(scene, slot);
    }
    heap->parked_size = 0;
}

/* A look costs about as much as there are timers and posted events. It is paid for by as many bytes
 * of newly parked values, or by enough updates. */
static bool look_is_due(const flow_scene *scene) {
    const flow_heap *heap = &scene->heap;
    size_t timers = scene->timers->count ? scene->timers->pool.count + LITTLE / 8 : 0;
    size_t cost = (timers + scene->posted.count) * sizeof(flow_value) + heap->waiting_size;
    return heap->parked &&
           (!(timers + scene->posted.count) || heap->parked_size - heap->waiting_size >= cost ||
            scene->passes - heap->looked >= PATIENCE + timers / PATIENCE);
}

void flow_reclaim_values(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    for (uint32_t i = 0; i < scene->deaths.count; i++) {
        const flow_table *table = scene->tables.items[scene->deaths.items[i].prefab];
        for (uint32_t column = 0; table->has_counted && column < table->column_count; column++)
            if (table->columns[column].counted)
                flow_heap_exchange(scene, flow_word_W(0),
                                   flow_cell_load(table, column, scene->deaths.items[i].row));
    }
    flow_heap_settle(scene);
    if (look_is_due(scene)) {
        unpark(scene);
        note_all_waiting(scene);
        flow_heap_settle(scene);
        heap->waiting_size = heap->parked_size;
        heap->looked = scene->passes;
    }
    if (scene->passes - heap->trimmed < PATIENCE) return;
    if (heap->spare_size > MUCH_SPARE + heap->cut_size + 4 * heap->peak_size) flow_heap_trim(scene);
    heap->trimmed = scene->passes;
    heap->peak_size = heap->size;
}

static void count_cells(const flow_scene *scene, uint32_t each) {
    for (uint32_t prefab = 1; prefab < scene->tables.count; prefab++) {
        const flow_table *table = scene->tables.items[prefab];
        for (uint32_t column = 0; table->has_counted && column < table->column_count; column++)
            for (uint32_t row = 0; table->columns[column].counted && row < table->count; row++) {
                flow_heap_slot *slot =
                    flow_heap_find_any(scene, flow_cell_load(table, column, row));
                if (slot) slot->cells += each;
            }
    }
}

void flow_recount_values(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    if (!heap->slots.count) return;
    unpark(scene);
    heap->waiting_size = 0;
    for (uint32_t i = 1; i < heap->slots.count; i++) {
        heap->slots.items[i].cells = 0;
        if (flow_slot_type(&heap->slots.items[i])) flow_heap_loosen(scene, &heap->slots.items[i]);
    }
    count_cells(scene, 1);
    note_all_waiting(scene);
    note_waiting(scene, scene->queue.items, scene->queue.count);
    flow_heap_settle(scene);
}

const char *flow_counts_fault(flow_scene *scene) {
    const flow_heap *heap = &scene->heap;
    const char *fault = NULL;
    for (uint32_t i = 1; i < heap->slots.count; i++) {
        const flow_heap_slot *slot = &heap->slots.items[i];
        if (flow_slot_type(slot) && !slot->cells && !slot->holds && !slot->constant &&
            !slot->listed)
            fault = "nothing holds a value, and nothing will free it";
    }
    count_cells(scene, UINT32_MAX);
    for (uint32_t i = 1; i < heap->slots.count; i++)
        if (heap->slots.items[i].cells && !heap->slots.items[i].constant)
            fault = "a value's count is not that of its cells";
    count_cells(scene, 1);
    return fault;
}
