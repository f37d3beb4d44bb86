#include "scene/heap/heap.h"

#include "base/hash.h"

#include <string.h>

enum { BYTES_FOR_A_STEP = 64, LEAST_LIMIT = 1 << 26, MOST_LIMIT = INT32_MAX };
_Static_assert(MOST_LIMIT / sizeof(flow_heap_slot) < 1 << (62 - FLOW_SLOT_SHIFT),
               "every slot must have a handle");
_Static_assert((size_t)FLOW_MAX_LENGTH *FLOW_MAX_VALUE_WORDS <= 1 << FLOW_SIZE_CLASSES,
               "the longest list must have a class");

size_t flow_heap_size(const flow_scene *scene) { return scene->heap.size; }

size_t flow_heap_limit(const flow_scene *scene) {
    uint64_t budget = scene->def.budget;
    if (budget < LEAST_LIMIT / BYTES_FOR_A_STEP) return LEAST_LIMIT;
    return budget > MOST_LIMIT / BYTES_FOR_A_STEP ? MOST_LIMIT : (size_t)budget * BYTES_FOR_A_STEP;
}

/* ---- Blocks ---------------------------------------------------------------------------------- */

static size_t block_size(uint32_t size_class) { return 2 * sizeof(flow_value) << size_class; }

/* The class of the least block for so many items. A text has room for its NUL. */
static uint32_t class_for(flow_type type, size_t room) {
    size_t needed = flow_items_size(type, room) + (type == FLOW_TEXT);
    return flow_highest_bit((needed - (needed > 0)) / sizeof(flow_value) | 1);
}

static size_t slab_size(uint32_t slab) { return (size_t)4096 << slab; }

static bool is_in_slab(const flow_heap *heap, const void *block) {
    for (uint32_t slab = 0; slab < heap->slab_count; slab++)
        if ((uintptr_t)block - (uintptr_t)heap->slabs[slab] < slab_size(slab)) return true;
    return false;
}

/* The number of a game's lists of some size goes on setting records for long, and slabs spare it an
 * allocation for each. NULL when out of memory. */
static void *new_block(flow_scene *scene, size_t size) {
    enum { LARGEST_CUT = 256 };
    flow_heap *heap = &scene->heap;
    if (size > LARGEST_CUT || (size > heap->slab_left && heap->slab_count == FLOW_MOST_SLABS))
        return flow_resize(&scene->def.allocator, NULL, 0, size);
    if (size > heap->slab_left) {
        char *slab = flow_resize(&scene->def.allocator, NULL, 0, slab_size(heap->slab_count));
        if (!slab) return NULL;
        heap->slab_left = slab_size(heap->slab_count);
        heap->slabs[heap->slab_count++] = slab;
    }
    heap->cut_size += size;
    heap->slab_left -= size;
    return heap->slabs[heap->slab_count - 1] + heap->slab_left;
}

/* Refuses what is past a limit, and otherwise sees to it that there is a spare block. */
FLOW_NOINLINE static flow_status provide_block(flow_scene *scene, flow_type type, size_t room) {
    flow_heap *heap = &scene->heap;
    if (room > FLOW_MAX_LENGTH)
        return flow_refuse(scene, FLOW_ERROR_LIMIT,
                           type == FLOW_TEXT ? "a text has at most %d bytes"
                                             : "a list has at most %d items",
                           FLOW_MAX_LENGTH);
    uint32_t size_class = class_for(type, room);
    size_t size = block_size(size_class);
    if (heap->size + size + sizeof(flow_heap_slot) > flow_heap_limit(scene) && !heap->unlimited)
        return flow_refuse(scene, FLOW_ERROR_LIMIT,
                           "the lists and text of this scene may take at most %u MiB, with those "
                           "that were dropped in this call",
                           (unsigned)(flow_heap_limit(scene) >> 20));
    if (heap->spare[size_class]) return FLOW_OK;
    if (heap->size + heap->spare_size + size > flow_heap_limit(scene) &&
        heap->spare_size > 2 * heap->cut_size)
        flow_heap_trim(scene);
    void **block = new_block(scene, size);
    if (!block) return flow_refuse_memory(scene);
    *block = NULL;
    heap->spare[size_class] = block;
    heap->spare_size += size;
    return FLOW_OK;
}

/* Whether provide_block() is known to have nothing to do. */
FLOW_INLINED bool has_block(const flow_heap *heap, flow_type type, size_t room) {
    enum { SMALL = 1024 }; /* items */
    return room <= SMALL && heap->size <= LEAST_LIMIT / 2 && heap->spare[class_for(type, room)];
}

FLOW_INLINED void *take_block(flow_heap *heap, uint32_t size_class) {
    void *block = heap->spare[size_class];
    heap->spare[size_class] = *(void **)block;
    heap->spare_size -= block_size(size_class);
    heap->size += block_size(size_class);
    return block;
}

static void give_block(flow_heap *heap, void *block, uint32_t size_class) {
    *(void **)block = heap->spare[size_class];
    heap->spare[size_class] = block;
    heap->spare_size += block_size(size_class);
    heap->size -= block_size(size_class);
}

void flow_heap_trim(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    for (uint32_t size_class = 0; size_class < FLOW_SIZE_CLASSES; size_class++)
        for (void **link = &heap->spare[size_class], **block; (block = *link);) {
            if (is_in_slab(heap, block)) {
                link = block;
                continue;
            }
            *link = *block;
            heap->spare_size -= block_size(size_class);
            flow_release(&scene->def.allocator, block, block_size(size_class), 1);
        }
}

flow_status flow_heap_grow(flow_scene *scene, flow_heap_slot *slot, size_t room) {
    flow_type type = flow_slot_type(slot);
    if (!has_block(&scene->heap, type, room)) FLOW_TRY(provide_block(scene, type, room));
    uint8_t size_class = (uint8_t)class_for(type, room);
    void *block = take_block(&scene->heap, size_class);
    memcpy(block, slot->items, flow_items_size(type, slot->length));
    give_block(&scene->heap, slot->items, slot->size_class);
    slot->items = block;
    slot->size_class = size_class;
    return FLOW_OK;
}

/* ---- Slots ----------------------------------------------------------------------------------- */

static uint32_t number_of(const flow_heap_slot *slot) {
    return (uint32_t)(slot->key >> FLOW_SLOT_SHIFT);
}

void flow_heap_loosen(flow_scene *scene, flow_heap_slot *slot) {
    if (slot->listed) return;
    slot->listed = scene->has_loose_values = true;
    slot->next = scene->heap.loose;
    scene->heap.loose = number_of(slot);
}

static bool add_free_slot(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    if (heap->slots.count >> (62 - FLOW_SLOT_SHIFT) ||
        !flow_reserve(&scene->def.allocator, &heap->slots, 2))
        return false;
    if (!heap->slots.count) heap->slots.items[heap->slots.count++] = (flow_heap_slot){0};
    heap->free = heap->slots.count++;
    heap->slots.items[heap->free] =
        (flow_heap_slot){.key = (uint64_t)heap->free << FLOW_SLOT_SHIFT};
    return true;
}

FLOW_NOINLINE static flow_status provide_slot(flow_scene *scene, flow_type type, size_t room) {
    if (!scene->heap.free && !add_free_slot(scene)) return flow_refuse_memory(scene);
    return provide_block(scene, type, room);
}

/* A free slot has no counts and no flags. */
FLOW_INLINED flow_heap_slot *take_slot(flow_scene *scene, flow_type type, size_t length,
                                       size_t room) {
    flow_heap *heap = &scene->heap;
    if (FLOW_UNLIKELY(!heap->free || !has_block(heap, type, room)) &&
        provide_slot(scene, type, room) != FLOW_OK)
        return NULL;
    flow_heap_slot *slot = &heap->slots.items[heap->free];
    uint8_t size_class = (uint8_t)class_for(type, room);
    heap->free = slot->next;
    heap->size += sizeof *slot;
    slot->items = take_block(heap, size_class);
    slot->key |= type;
    slot->length = (uint32_t)length;
    slot->size_class = size_class;
    slot->item_size = (uint8_t)flow_items_size(type, 1);
    if (type == FLOW_TEXT) ((char *)slot->items)[length] = 0;
    return slot;
}

FLOW_INLINED void free_slot(flow_heap *heap, flow_heap_slot *slot) {
    slot->next = heap->free;
    heap->free = number_of(slot);
    heap->size -= sizeof *slot;
    give_block(heap, slot->items, slot->size_class);
    flow_slot_renew(slot);
    slot->key &= ~(uint64_t)FLOW_LENGTH_MASK;
}

flow_heap_slot *flow_heap_take(flow_scene *scene, flow_type type, size_t length, size_t room) {
    flow_heap_slot *slot = take_slot(scene, type, length, room);
    if (slot) flow_heap_loosen(scene, slot);
    return slot;
}

flow_heap_slot *flow_heap_take_held(flow_scene *scene, flow_type type, size_t length, size_t room) {
    flow_heap_slot *slot = take_slot(scene, type, length, room);
    if (slot) slot->cells = 1;
    return slot;
}

void flow_heap_drop(flow_scene *scene, flow_heap_slot *slot) {
    slot->cells = 0;
    if (!slot->listed) free_slot(&scene->heap, slot);
}

flow_status flow_heap_make(flow_scene *scene, flow_type type, const void *items, size_t length,
                           flow_value *made) {
    made->bits = 0;
    if (!length) return FLOW_OK;
    flow_heap_slot *slot = flow_heap_take(scene, type, length, length);
    if (!slot) return scene->error.status;
    memcpy(slot->items, items, flow_items_size(type, length));
    *made = flow_slot_handle(slot, slot->length);
    return FLOW_OK;
}

void flow_heap_clean(flow_scene *scene, flow_type type, flow_value made) {
    flow_heap_slot *slot = flow_heap_find(scene, type, made);
    flow_type item = flow_item_type(type);
    for (size_t i = 0; slot && item && i < (size_t)slot->length * flow_type_words(item); i++)
        slot->items[i].bits = flow_clean_bits(item, flow_untagged(slot->items[i]));
}

flow_status flow_heap_constant(flow_scene *scene, flow_type type, const void *items, size_t length,
                               flow_value *made) {
    made->bits = 0;
    if (!length) return FLOW_OK;
    size_t size = flow_items_size(type, length);
    uint64_t key = flow_mix(flow_hash(items, size) + type) | 1;
    for (; (made->bits = flow_map_get(&scene->heap.constants, key)); key += 2) {
        flow_items known = flow_items_of(scene, type, *made);
        if (known.length == length && !memcmp(known.words, items, size)) return FLOW_OK;
    }
    if (!flow_map_reserve(&scene->def.allocator, &scene->heap.constants, 1))
        return flow_refuse_memory(scene);
    FLOW_TRY(flow_heap_make(scene, type, items, length, made));
    flow_map_set(&scene->def.allocator, &scene->heap.constants, key, made->bits);
    flow_heap_find(scene, type, *made)->constant = true;
    return FLOW_OK;
}

void flow_heap_settle(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    if (heap->peak_size < heap->size) heap->peak_size = heap->size;
    for (uint32_t index = heap->loose; index;) {
        flow_heap_slot *slot = &heap->slots.items[index];
        index = slot->next;
        slot->listed = slot->lent = slot->building = false;
        if (slot->cells || slot->holds || slot->constant) continue;
        if (!slot->carried) {
            free_slot(heap, slot);
            continue;
        }
        slot->listed = true;
        slot->next = heap->parked;
        heap->parked = number_of(slot);
        heap->parked_size += flow_slot_size(slot);
    }
    heap->loose = 0;
    scene->has_loose_values = false;
}

void flow_heap_free(flow_scene *scene) {
    flow_heap *heap = &scene->heap;
    for (uint32_t i = 1; i < heap->slots.count; i++)
        if (flow_slot_type(&heap->slots.items[i]))
            give_block(heap, heap->slots.items[i].items, heap->slots.items[i].size_class);
    flow_heap_trim(scene);
    for (uint32_t slab = 0; slab < heap->slab_count; slab++)
        flow_release(&scene->def.allocator, heap->slabs[slab], slab_size(slab), 1);
    flow_array_free(&scene->def.allocator, &heap->slots);
    flow_map_free(&scene->def.allocator, &heap->constants);
    flow_buffer_free(&heap->scratch);
}

/* ---- Holding --------------------------------------------------------------------------------- */

void flow_heap_exchange(flow_scene *scene, flow_value value, flow_value old) {
    flow_heap_slot *taken = flow_heap_find_any(scene, value),
                   *left = flow_heap_find_any(scene, old);
    if (taken) taken->cells++;
    if (left && !left->constant && left->cells && !--left->cells) flow_heap_loosen(scene, left);
}

void flow_heap_share(flow_scene *scene, flow_value value, flow_sharing how) {
    flow_heap_slot *slot = flow_heap_find_any(scene, value);
    if (!slot || slot->constant) return;
    slot->lent = true;
    slot->carried |= how == FLOW_CARRY;
    flow_heap_loosen(scene, slot);
}

flow_status flow_heap_check(flow_scene *scene, flow_type type, flow_value value, const char *name) {
    if (!value.bits || flow_heap_find(scene, type, value)) return FLOW_OK;
    return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                       "\"%s\" needs %s of this scene, but its value is none, or has been freed",
                       name, flow_type_phrase(type));
}

flow_status flow_heap_admit(flow_scene *scene, flow_pins pins, const flow_value *values,
                            flow_sharing how) {
    for (size_t i = 0; i < pins.count; values += flow_type_words(pins.items[i++].type)) {
        if (!flow_is_counted(pins.items[i].type)) continue;
        FLOW_TRY(flow_heap_check(scene, pins.items[i].type, *values, pins.items[i].name));
        flow_heap_share(scene, *values, how);
    }
    return FLOW_OK;
}

bool flow_heap_equal(const flow_scene *scene, flow_type type, flow_value a, flow_value b,
                     bool watcher) {
    flow_items x = flow_items_of(scene, type, a), y = flow_items_of(scene, type, b);
    size_t size = flow_items_size(type, x.length);
    if (x.length != y.length) return false;
    if (!flow_holds_numbers(flow_item_type(type))) return !memcmp(x.words, y.words, size);
    for (size_t i = 0; i < size / sizeof(flow_value); i++) {
        double p = x.words[i].number, q = y.words[i].number;
        if (p != q && !(watcher && isnan(p) && isnan(q))) return false;
    }
    return true;
}
