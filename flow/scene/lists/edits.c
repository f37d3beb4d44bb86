/* An edit that fails leaves the list as it was. */
#include "scene/lists/edits.h"

#include "scene/core/records.h"
#include "scene/lists/cost.h"
#include "scene/lists/reads.h"
#include "scene/lists/text.h"
#include "scene/storage/layout.h"
#include "scene/storage/properties.h"

typedef struct edit {
    flow_context *context;
    flow_scene *scene;
    flow_table *table;
    uint32_t caller, column, row; /* the first is the row whose routine runs */
    flow_type type;
    uint32_t words, length;
    flow_value *cell;
    flow_heap_slot *slot; /* NULL for an empty list */
} edit;

/* False if there is no such list. */
FLOW_INLINED bool open_edit(edit *e, flow_context *context, uint32_t row, uint32_t index,
                            flow_entity entity) {
    const flow_attachment *attachment = context->attachment;
    *e = (edit){context, flow_scene_of(context), attachment->table, .caller = row, .row = row};
    if (entity != flow_self(context, row)) {
        flow_slot place = flow_locate(context->world, entity);
        e->table = e->scene->tables.items[place.prefab];
        e->row = place.row;
    }
    e->column = flow_column_of(e->table, attachment->remotes[index]);
    if (!e->column) return false;
    e->type = (flow_type)e->table->columns[e->column].type;
    e->words = (uint32_t)(flow_items_size(e->type, 1) / sizeof(flow_value));
    e->cell = flow_cell(e->table, e->column, e->row);
    e->slot = flow_heap_find(e->scene, e->type, *e->cell);
    e->length = e->slot ? flow_length(*e->cell) : 0;
    return true;
}

static bool is_watched(const edit *e) { return e->table->columns[e->column].watched; }

static flow_value *item_at(const edit *e, size_t place) {
    return e->slot->items + place * e->words;
}

static bool went_well(const edit *e, flow_status status) {
    return flow_node_succeeded(e->context, e->caller, status);
}

static bool pay_for_items(const edit *e, size_t count) {
    return flow_pay_for_words(e->context, e->caller, count * e->words);
}

static bool make_room(const edit *e, uint32_t room) {
    return flow_slot_fits(e->slot, room) || went_well(e, flow_heap_grow(e->scene, e->slot, room));
}

/* Gives the edit a slot that nothing else sees, with room for so many items. A watcher is to be
 * shown the list as it was. close_edit() must follow. */
static bool make_writable(edit *e, uint32_t room) {
    if (e->slot && flow_slot_is_unshared(e->slot) && !is_watched(e)) {
        if (!make_room(e, room)) return false;
        flow_slot_renew(e->slot);
        e->slot->length = e->length;
        *e->cell = flow_slot_handle(e->slot, e->length);
        return true;
    }
    const flow_value *items = e->slot ? e->slot->items : NULL;
    e->slot = flow_heap_take(e->scene, e->type, e->length, room);
    if (!e->slot) return went_well(e, e->scene->error.status);
    if (items) memcpy(e->slot->items, items, flow_items_size(e->type, e->length));
    return true;
}

/* The cell comes to hold the first `length` items of the edit's slot. */
static bool close_edit(const edit *e, uint32_t length) {
    if (e->slot->length < length) e->slot->length = length;
    flow_value list = length ? flow_slot_handle(e->slot, length) : flow_word_W(0);
    if (is_watched(e))
        return went_well(e, flow_assign(e->scene, e->table, e->column, e->row, &list));
    flow_heap_exchange(e->scene, list, *e->cell);
    *e->cell = list;
    return true;
}

static bool append(edit *e, const flow_value *item) {
    bool is_longest = e->slot && e->slot->length == e->length && !e->slot->constant;
    if (!(is_longest ? make_room(e, e->length + 1) : make_writable(e, e->length + 1))) return false;
    flow_put_item(item_at(e, e->length), e->type, item);
    return close_edit(e, e->length + 1);
}

FLOW_NOINLINE static bool append_slowly(flow_context *context, uint32_t row, uint32_t index,
                                        const flow_value *values) {
    edit e;
    return !open_edit(&e, context, row, index, values[0].entity) || append(&e, values + 1);
}

FLOW_SERVICE(append) {
    (void)count;
    edit e;
    if (!open_edit(&e, context, row, index, values[0].entity)) return true;
    if (FLOW_UNLIKELY(is_watched(&e))) return append_slowly(context, row, index, values);
    if (!e.cell->bits) {
        e.slot = flow_heap_take_held(e.scene, e.type, 0, 1);
        if (!e.slot) return flow_node_failed(context, row, e.scene->error.status);
    } else if (FLOW_UNLIKELY(!e.slot || e.slot->length != e.length || e.slot->constant ||
                             !flow_slot_fits(e.slot, e.length + 1))) {
        return append_slowly(context, row, index, values);
    }
    *e.cell = flow_slot_handle(e.slot, e.slot->length = e.length + 1);
    flow_put_item(item_at(&e, e.length), e.type, values + 1);
    return true;
}

/* Sets the place from 0, or fails unless the index is from 1 to `last`. */
static bool find_place(const edit *e, flow_value index, uint32_t last, uint32_t *place) {
    *place = (uint32_t)flow_read_I(index) - 1;
    return *place < last || flow_bad_index(e->context, e->caller, flow_read_I(index), e->length);
}

FLOW_SERVICE(insert) {
    (void)count;
    edit e;
    uint32_t place;
    if (!open_edit(&e, context, row, index, values[0].entity)) return true;
    if (!find_place(&e, values[1], e.length + 1, &place)) return false;
    if (place == e.length) return append(&e, values + 2);
    if (!pay_for_items(&e, e.length - place) || !make_writable(&e, e.length + 1)) return false;
    memmove(item_at(&e, place + 1), item_at(&e, place), flow_items_size(e.type, e.length - place));
    flow_put_item(item_at(&e, place), e.type, values + 2);
    return close_edit(&e, e.length + 1);
}

FLOW_SERVICE(set_item) {
    (void)count;
    edit e;
    uint32_t place;
    if (!open_edit(&e, context, row, index, values[0].entity)) return true;
    if (!find_place(&e, values[1], e.length, &place) || !make_writable(&e, e.length)) return false;
    flow_put_item(item_at(&e, place), e.type, values + 2);
    return close_edit(&e, e.length);
}

FLOW_NOINLINE static bool remove_slowly(flow_context *context, uint32_t row, uint32_t index,
                                        flow_value *values) {
    edit e;
    uint32_t place;
    if (!open_edit(&e, context, row, index, values[0].entity)) {
        flow_type type = flow_item_type(flow_blob_remotes(context->blob)[index].type);
        memset(values, 0, flow_type_words(type) * sizeof *values);
        return true;
    }
    if (!find_place(&e, values[1], e.length, &place)) return false;
    flow_copy_words(values, item_at(&e, place), e.words);
    uint32_t after = e.length - 1 - place;
    if (after && (!pay_for_items(&e, after) || !make_writable(&e, e.length))) return false;
    memmove(item_at(&e, place), item_at(&e, place + 1), flow_items_size(e.type, after));
    return close_edit(&e, e.length - 1);
}

FLOW_SERVICE(remove) {
    (void)count;
    edit e;
    uint32_t place = (uint32_t)flow_read_I(values[1]) - 1;
    if (FLOW_UNLIKELY(!open_edit(&e, context, row, index, values[0].entity) || place >= e.length ||
                      e.words > 1 || e.length - place > FLOW_WORDS_FOR_A_STEP ||
                      !flow_slot_is_unshared(e.slot) || is_watched(&e)))
        return remove_slowly(context, row, index, values);
    flow_value *items = e.slot->items;
    values[0] = items[place];
    if (!--e.length) {
        e.cell->bits = 0;
        flow_heap_drop(e.scene, e.slot);
        return true;
    }
    for (; place < e.length; place++) {
        items[place] = items[place + 1];
        FLOW_KEEP_LOOP();
    }
    flow_slot_renew(e.slot);
    *e.cell = flow_slot_handle(e.slot, e.slot->length = e.length);
    return true;
}

/* Fisher and Yates's, from the last item down, with one draw for each but the first. */
FLOW_SERVICE(shuffle) {
    (void)count;
    edit e;
    if (!open_edit(&e, context, row, index, values[0].entity) || e.length < 2) return true;
    if (!flow_pay(context, row, e.length) || !make_writable(&e, e.length)) return false;
    const flow_attachment *attachment = context->attachment;
    uint32_t *stream = flow_cell(attachment->table, FLOW_COLUMN_STREAM, row);
    for (uint32_t left = e.length; left > 1; left--) {
        flow_value held[FLOW_MAX_VALUE_WORDS],
            *last = item_at(&e, left - 1), *other = item_at(&e, (size_t)(flow_draw(stream) * left));
        flow_copy_words(held, last, e.words);
        flow_copy_words(last, other, e.words);
        flow_copy_words(other, held, e.words);
    }
    return close_edit(&e, e.length);
}

/* ---- Sorting --------------------------------------------------------------------------------- */

typedef struct order {
    const flow_scene *scene;
    const flow_value *keys;
    flow_type type;
    bool descending;
} order;

/* NaN for what comes last either way. */
static double number_of_key(const order *by, flow_value key) {
    if (by->type == FLOW_BOOL) return flow_read_B(key);
    if (by->type != FLOW_ENTITY) return flow_as_number(by->type, key);
    return flow_alive(by->scene, key.entity) ? (double)flow_spawn_number(by->scene, key.entity)
                                             : NAN;
}

static bool precedes(const order *by, size_t a, size_t b) {
    if (by->type == FLOW_NAME) {
        int sign = strcmp(flow_name_text(by->scene, by->keys[a].name),
                          flow_name_text(by->scene, by->keys[b].name));
        return by->descending ? sign > 0 : sign < 0;
    }
    for (size_t i = 0, words = flow_type_words(by->type); i < words; i++) {
        double x = number_of_key(by, by->keys[a * words + i]),
               y = number_of_key(by, by->keys[b * words + i]);
        if (isnan(x) != isnan(y)) return isnan(y);
        if (x < y || x > y) return (x < y) != by->descending;
    }
    return false;
}

/* A merge sort, since qsort() is not stable and may allocate. Returns the half of `places` that
 * holds the result. */
static const uint32_t *sort_places(const order *by, uint32_t *places, size_t count) {
    uint32_t *from = places, *to = places + count;
    for (uint32_t i = 0; i < count; i++) from[i] = i;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t first = 0; first < count; first += 2 * width) {
            size_t middle = first + width < count ? first + width : count,
                   end = middle + width < count ? middle + width : count;
            for (size_t at = first, left = first, right = middle; at < end; at++)
                to[at] = left < middle && (right == end || !precedes(by, from[right], from[left]))
                             ? from[left++]
                             : from[right++];
        }
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

FLOW_SERVICE(sort) {
    (void)count;
    edit e;
    if (!open_edit(&e, context, row, index, values[0].entity) || e.length < 2) return true;
    order by = {e.scene, e.slot->items, flow_item_type(e.type), flow_read_B(values[1])};
    const flow_heap_slot *keys = flow_heap_find_any(e.scene, values[2]);
    if (keys && flow_slot_type(keys) != FLOW_TEXT && keys->length == e.length) {
        by.keys = keys->items;
        by.type = flow_item_type(flow_slot_type(keys));
    }
    uint32_t rounds = 1;
    while (e.length >> rounds) rounds++;
    if (!flow_pay(context, row, e.length * rounds / 2)) return false;
    flow_buffer *scratch = flow_heap_scratch(e.scene);
    size_t size = 2 * sizeof(uint32_t) * e.length;
    if (size > scratch->capacity &&
        !flow_grow(&scratch->allocator, &scratch->bytes, &scratch->capacity, size, 1))
        return went_well(&e, flow_refuse_memory(e.scene));
    const uint32_t *places = sort_places(&by, (void *)scratch->bytes, e.length);
    const flow_value *items = e.slot->items;
    e.slot = flow_heap_take(e.scene, e.type, e.length, e.length);
    if (!e.slot) return went_well(&e, e.scene->error.status);
    for (size_t i = 0; i < e.length; i++)
        flow_copy_words(item_at(&e, i), items + (size_t)places[i] * e.words, e.words);
    return close_edit(&e, e.length);
}
