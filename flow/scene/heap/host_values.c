/* The host's lists and text: flow/lists.h. */
#include "base/hash.h"
#include "scene/heap/heap.h"

static flow_status may_make(flow_scene *scene, const void *items, size_t length,
                            const flow_value *made) {
    if (scene->worker) return flow_refuse_frozen(scene, "make a list or text on several threads");
    if (!made || (length && !items))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the items or the result are missing");
    return FLOW_OK;
}

static uint64_t clean_word(flow_type type, flow_value word) {
    return flow_clean_bits(flow_item_type(type), flow_untagged(word));
}

/* Where a list like this one is remembered. Its two ends tell most lists apart. */
static flow_value *recent_place(flow_scene *scene, flow_type type, const flow_value *items,
                                size_t words) {
    uint64_t hash = words;
    for (size_t i = 0; i < words && i < FLOW_MAX_VALUE_WORDS; i++)
        hash = flow_mix(flow_mix(hash + clean_word(type, items[i])) +
                        clean_word(type, items[words - 1 - i]));
    return &scene->heap.recent[hash % FLOW_RECENT_LISTS];
}

static bool has_items(flow_items known, flow_type type, const flow_value *items, size_t words) {
    for (size_t i = 0; i < words; i++)
        if (known.words[i].bits != clean_word(type, items[i])) return false;
    return true;
}

/* A game gives each of its walkers the same path, so a list that was made lately is used again. */
flow_status flow_make_list(flow_scene *scene, flow_type type, const flow_value *items, size_t count,
                           flow_value *list) {
    if (!flow_item_type(type))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "a list needs the type of a list, such as FLOW_INT_LIST");
    FLOW_TRY(may_make(scene, items, count, list));
    size_t words = count > FLOW_MAX_LENGTH ? 0 : flow_items_size(type, count) / sizeof *items;
    flow_value *recent = recent_place(scene, type, items, words);
    flow_items known = flow_items_of(scene, type, *recent);
    if (count && known.length == count && has_items(known, type, items, words)) {
        *list = *recent;
    } else {
        FLOW_TRY(flow_heap_make(scene, type, items, count, list));
        flow_heap_clean(scene, type, *recent = *list);
    }
    flow_retain_value(scene, *list);
    return FLOW_OK;
}

flow_status flow_make_text(flow_scene *scene, const char *bytes, size_t size, flow_value *text) {
    FLOW_TRY(may_make(scene, bytes, size, text));
    FLOW_TRY(flow_heap_make(scene, FLOW_TEXT, bytes, size, text));
    flow_retain_value(scene, *text);
    return FLOW_OK;
}

const flow_value *flow_read_list(const flow_scene *scene, flow_type type, flow_value list,
                                 size_t *count) {
    if (!flow_item_type(type)) list.bits = 0, type = FLOW_BOOL_LIST;
    flow_items items = flow_items_of(scene, type, list);
    if (count) *count = items.length;
    return items.words;
}

const char *flow_read_text(const flow_scene *scene, flow_value text, size_t *size) {
    flow_items items = flow_items_of(scene, FLOW_TEXT, text);
    if (size) *size = items.length;
    return (const char *)items.words;
}

void flow_retain_value(flow_scene *scene, flow_value value) {
    flow_heap_slot *slot = scene->worker ? NULL : flow_heap_find_any(scene, value);
    if (slot) slot->holds++;
}

/* It may be on its way through the scene, in records or as a callback's result. */
void flow_release_value(flow_scene *scene, flow_value value) {
    flow_heap_slot *slot = scene->worker ? NULL : flow_heap_find_any(scene, value);
    if (slot && slot->holds && !--slot->holds) flow_heap_share(scene, value, FLOW_LEND);
}
