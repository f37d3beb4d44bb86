/* A service that fails on a worker says nothing: its sweep is undone, and runs again row by row. */
#include "scene/lists/reads.h"

#include "scene/core/sum.h"
#include "scene/lists/cost.h"
#include "scene/storage/layout.h"

FLOW_SERVICE(hold) {
    (void)count;
    const flow_attachment *attachment = context->attachment;
    uint32_t column = attachment->cells[flow_blob_fields(context->blob)[index].cell];
    flow_heap_exchange(flow_scene_of(context), values[0],
                       flow_cell_load(attachment->table, column, row));
    return true;
}

FLOW_SERVICE(share) {
    (void)row, (void)count;
    flow_heap_share(flow_scene_of(context), values[0], (flow_sharing)index);
    return true;
}

FLOW_SERVICE(literal) {
    (void)row, (void)count;
    values[0] = ((const flow_attachment *)context->attachment)->literals[index];
    return true;
}

/* ---- Reading --------------------------------------------------------------------------------- */

bool flow_bad_index(flow_context *context, uint32_t row, int32_t index, uint32_t length) {
    if (context->worker) return false;
    return flow_node_failed(context, row,
                            flow_refuse(flow_scene_of(context), FLOW_ERROR_ARGUMENT,
                                        "index %ld is outside a list of %u item%s%s", (long)index,
                                        length, length == 1 ? "" : "s",
                                        !index && length ? ", which count from 1" : ""));
}

FLOW_SERVICE(item) {
    (void)count;
    const flow_heap_slot *slot = flow_heap_find(flow_scene_of(context), index, values[0]);
    uint32_t length = slot ? flow_length(values[0]) : 0,
             words = flow_type_words(flow_item_type(index));
    uint32_t place = (uint32_t)flow_read_I(values[1]) - 1;
    if (place < length) {
        flow_copy_words(values, slot->items + (size_t)place * words, words);
        return true;
    }
    if (flow_read_B(values[2])) return flow_bad_index(context, row, flow_read_I(values[1]), length);
    memset(values, 0, words * sizeof *values);
    return true;
}

static bool is_item(flow_type type, const flow_value *item, const flow_value *wanted) {
    if (!flow_holds_numbers(type)) return item->bits == flow_clean_bits(type, *wanted);
    for (uint32_t i = 0; i < flow_type_words(type); i++)
        if (item[i].number != wanted[i].number) return false;
    return true;
}

FLOW_SERVICE(index_of) {
    (void)count;
    flow_items items = flow_items_of(flow_scene_of(context), index, values[0]);
    flow_type type = flow_item_type(index);
    size_t words = flow_type_words(type), at = 0;
    if (!flow_pay_for_words(context, row, items.length * words)) return false;
    while (at < items.length && !is_item(type, items.words + at * words, values + 1)) at++;
    values[0] = flow_word_I(at < items.length ? (int32_t)at + 1 : 0);
    return true;
}

FLOW_SERVICE(same) {
    (void)count;
    if (flow_length(values[0]) == flow_length(values[1]) &&
        !flow_pay_for_words(context, row,
                            flow_items_size(index, flow_length(values[0])) / sizeof(flow_value)))
        return false;
    values[0] =
        flow_word_B(flow_heap_equal(flow_scene_of(context), index, values[0], values[1], false));
    return true;
}

/* ---- Aggregates ------------------------------------------------------------------------------ */

enum { COUNT, PLACE, NUMBERS, RESULTS = NUMBERS + 3 };

static void add_up(flow_items items, flow_type type, bool averages, flow_value *results) {
    size_t words = flow_type_words(type);
    for (size_t word = 0; word < words && NUMBERS + word < RESULTS && items.length; word++) {
        uint64_t units = 0;
        flow_binned_sum rest = {0};
        for (size_t i = 0; i < items.length; i++)
            flow_sum_add(&units, &rest, flow_as_number(type, items.words[i * words + word]));
        results[NUMBERS + word].number =
            flow_sum_total(units, &rest) / (averages ? items.length : 1);
    }
    results[COUNT] = flow_word_I((int32_t)items.length);
}

static void rank(flow_items items, flow_type type, bool least, flow_value *results) {
    for (uint32_t i = 0; i < items.length; i++) {
        double value = flow_as_number(type, items.words[i]), best = results[NUMBERS].number;
        if (isnan(value)) continue;
        if (results[COUNT].integer++ && !(least ? value < best : value > best)) continue;
        results[PLACE] = flow_word_I((int32_t)i + 1);
        results[NUMBERS].number = value;
    }
}

FLOW_SERVICE(reduce) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    flow_items items = flow_items_of(scene, index, values[0]);
    flow_type type = flow_item_type(index);
    int32_t fold = flow_read_I(values[1]);
    bool must_fit = flow_read_B(values[2]);
    if (!flow_pay(context, row, items.length * flow_type_words(type) / 2)) return false;
    memset(values, 0, RESULTS * sizeof *values);
    if (fold == FLOW_FOLD_MIN || fold == FLOW_FOLD_MAX)
        rank(items, type, fold == FLOW_FOLD_MIN, values);
    else
        add_up(items, type, fold == FLOW_FOLD_AVERAGE, values);
    double total = values[NUMBERS].number;
    if (!must_fit || (total >= INT32_MIN && total <= INT32_MAX)) return true;
    return !context->worker && flow_node_failed(context, row,
                                                flow_refuse(scene, FLOW_ERROR_LIMIT,
                                                            "the sum %s does not fit in an int",
                                                            flow_number_text(total).text));
}

/* ---- Building -------------------------------------------------------------------------------- */

FLOW_SERVICE(build) {
    (void)count;
    flow_scene *scene = flow_scene_of(context);
    if (!flow_pay(context, row, 1)) return false;
    flow_heap_slot *slot = flow_heap_take(scene, index, 0, 1);
    if (!slot) return flow_node_failed(context, row, scene->error.status);
    slot->building = true;
    values[0] = flow_slot_handle(slot, 0);
    return true;
}

FLOW_SERVICE(push) {
    flow_scene *scene = flow_scene_of(context);
    flow_heap_slot *slot = flow_heap_find(scene, index, values[0]);
    uint32_t words = count - 1;
    if (!slot || !slot->building) return true;
    if (!flow_slot_fits(slot, slot->length + 1) &&
        !flow_node_succeeded(context, row, flow_heap_grow(scene, slot, slot->length + 1)))
        return false;
    flow_put_item(slot->items + (size_t)slot->length++ * words, index, values + 1);
    return true;
}

FLOW_SERVICE(built) {
    (void)row, (void)count;
    flow_heap_slot *slot = flow_heap_find(flow_scene_of(context), index, values[0]);
    values[0].bits = slot && slot->length ? flow_slot_handle(slot, slot->length).bits : 0;
    if (slot) slot->building = false;
    return true;
}
