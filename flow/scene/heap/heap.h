/* Lists and text, shared by reference counts and copied when a shared one is edited.
 *
 *   handle:  | 0 : 2 | slot : 26 | generation : 16 | length : 20 |
 *
 * A handle sees the first `length` items of its slot. So the longest of a slot's handles can always
 * append in place, and the others do not notice. The empty value is 0. Every use checks the handle,
 * so a forged one is at worst some other value of the same type.
 *
 * Cells and the host are counted. Registers and records are not, which keeps their paths free of
 * all this. Instead a value that they take is marked as lent or carried, and is then not edited in
 * place. A value whose count is 0 is loose, and is freed when the outermost call ends, since no
 * register or queue holds anything then. If it was carried it is parked instead, until
 * lists/lifetimes.c finds that no timer or posted event has it. */
#ifndef FLOW_SCENE_HEAP_HEAP_H
#define FLOW_SCENE_HEAP_HEAP_H

#include "flow/lists.h"
#include "scene/core/errors.h"
#include "scene/core/values.h"

enum { FLOW_WORDS_FOR_A_STEP = 8 }; /* of the budget, when words are copied or compared */

enum { FLOW_SLOT_SHIFT = 36 };
_Static_assert((int)FLOW_MAX_LENGTH <= (int)FLOW_LENGTH_MASK, "a length must fit in a handle");

static inline uint32_t flow_length(flow_value value) {
    return (uint32_t)flow_length_of(value.bits);
}

static inline flow_type flow_slot_type(const flow_heap_slot *slot) {
    return (flow_type)(slot->key & FLOW_LENGTH_MASK);
}

static inline flow_value flow_slot_handle(const flow_heap_slot *slot, uint32_t length) {
    return flow_word_W((slot->key & ~(uint64_t)FLOW_LENGTH_MASK) | length);
}

/* NULL unless the word is a good handle of this type, which the empty value is not. */
static inline flow_heap_slot *flow_heap_find(const flow_scene *scene, flow_type type,
                                             flow_value value) {
    uint64_t index = value.bits >> FLOW_SLOT_SHIFT;
    if (index >= scene->heap.slots.count) return NULL;
    flow_heap_slot *slot = &scene->heap.slots.items[index];
    bool good = slot->key == ((value.bits & ~(uint64_t)FLOW_LENGTH_MASK) | type) &&
                flow_length(value) <= slot->length;
    return good ? slot : NULL;
}

/* Likewise, of any type. */
static inline flow_heap_slot *flow_heap_find_any(const flow_scene *scene, flow_value value) {
    uint64_t index = value.bits >> FLOW_SLOT_SHIFT;
    if (index >= scene->heap.slots.count) return NULL;
    flow_heap_slot *slot = &scene->heap.slots.items[index];
    bool good = (slot->key ^ value.bits) <= FLOW_LENGTH_MASK && flow_slot_type(slot) &&
                flow_length(value) <= slot->length;
    return good ? slot : NULL;
}

/* What a handle sees: nothing, if it is not good. */
typedef struct flow_items {
    const flow_value *words;
    uint32_t length;
} flow_items;

static inline flow_items flow_items_of(const flow_scene *scene, flow_type type, flow_value value) {
    static const flow_value none;
    const flow_heap_slot *slot = flow_heap_find(scene, type, value);
    return slot ? (flow_items){slot->items, flow_length(value)} : (flow_items){&none, 0};
}

/* The bytes of so many items, or 0 for a type that is no list or text. */
static inline size_t flow_items_size(flow_type type, size_t length) {
#define FLOW_ROW(code, name, phrase, word, words, ...) FLOW_WORDS_OF_##code = (words),
    enum { FLOW_TYPES(FLOW_ROW) };
#undef FLOW_ROW
#define FLOW_ROW(code) [FLOW_##code##_LIST] = FLOW_WORDS_OF_##code * sizeof(flow_value),
    static const uint8_t sizes[FLOW_TYPE_COUNT + 1] = {[FLOW_TEXT] = 1, FLOW_ITEM_TYPES(FLOW_ROW)};
#undef FLOW_ROW
    return length * sizes[type];
}

/* Items are kept without the bits that their type does not use, so that they compare as bytes. */
static inline void flow_put_item(flow_value *to, flow_type list, const flow_value *item) {
    to->bits = flow_clean_bits(list == FLOW_BOOL_LIST  ? FLOW_BOOL
                               : list == FLOW_INT_LIST ? FLOW_INT
                                                       : FLOW_NAME,
                               *item);
    for (size_t i = 1; i < flow_items_size(list, 1) / sizeof *to; i++) {
        to[i] = item[i];
        FLOW_KEEP_LOOP();
    }
}

/* A loose value of `length` items that are yet to be filled in, with room for `room`. It may move
 * the slots. NULL after a refusal. */
flow_heap_slot *flow_heap_take(flow_scene *scene, flow_type type, size_t length, size_t room);
/* Likewise, but one cell is counted as holding it. */
flow_heap_slot *flow_heap_take_held(flow_scene *scene, flow_type type, size_t length, size_t room);
/* The only cell that held a list, which was unshared, has been emptied by an edit. */
void flow_heap_drop(flow_scene *scene, flow_heap_slot *slot);
/* A loose copy of the items. */
flow_status flow_heap_make(flow_scene *scene, flow_type type, const void *items, size_t length,
                           flow_value *made);
/* For a copy of items from outside: clears the bits that their type does not use or allow. */
void flow_heap_clean(flow_scene *scene, flow_type type, flow_value made);
/* As flow_heap_make(), but a constant. Equal constants are one. */
flow_status flow_heap_constant(flow_scene *scene, flow_type type, const void *items, size_t length,
                               flow_value *made);

flow_status flow_heap_grow(flow_scene *scene, flow_heap_slot *slot, size_t room);

/* Whether a list's slot has room for so many items. */
static inline bool flow_slot_fits(const flow_heap_slot *slot, size_t room) {
    return room * slot->item_size <= 2 * sizeof(flow_value) << slot->size_class &&
           room <= FLOW_MAX_LENGTH;
}

/* Whether the one cell that holds it may edit it in place. */
static inline bool flow_slot_is_unshared(const flow_heap_slot *slot) {
    return slot->cells == 1 && !slot->holds && !slot->lent && !slot->carried && !slot->constant;
}

/* Makes every handle of the slot stale. */
static inline void flow_slot_renew(flow_heap_slot *slot) {
    const uint64_t one = FLOW_LENGTH_MASK + 1, generation = ((uint64_t)1 << FLOW_SLOT_SHIFT) - one;
    slot->key = (slot->key & ~generation) | ((slot->key + one) & generation);
}

/* A cell has come to hold `value` in place of `old`. */
void flow_heap_exchange(flow_scene *scene, flow_value value, flow_value old);
void flow_heap_share(flow_scene *scene, flow_value value, flow_sharing how);
/* Refuses a handle from the host that is not good. `name` is that of its property or pin. */
flow_status flow_heap_check(flow_scene *scene, flow_type type, flow_value value, const char *name);
/* Checks and shares the lists and text among the host's values for these pins. */
flow_status flow_heap_admit(flow_scene *scene, flow_pins pins, const flow_value *values,
                            flow_sharing how);

/* Item by item, as `==` has it or, for a `watcher`, with all NaNs as one value. */
bool flow_heap_equal(const flow_scene *scene, flow_type type, flow_value a, flow_value b,
                     bool watcher);

/* Frees or parks what is loose. Only while nothing runs and the queue is empty. */
void flow_heap_settle(flow_scene *scene);
/* Makes the slot loose, unless it is so already or is parked. */
void flow_heap_loosen(flow_scene *scene, flow_heap_slot *slot);
static inline size_t flow_slot_size(const flow_heap_slot *slot) {
    return sizeof *slot + (2 * sizeof(flow_value) << slot->size_class);
}
/* Gives the spare blocks back to the allocator, but for those of slabs. */
void flow_heap_trim(flow_scene *scene);
void flow_heap_free(flow_scene *scene);

#endif
