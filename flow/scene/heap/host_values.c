/* The host's lists and text: flow/lists.h. */
#include "scene/heap/heap.h"

static flow_status make(flow_scene *scene, flow_type type, const void *items, size_t length,
                        flow_value *made) {
    if (scene->worker) return flow_refuse_frozen(scene, "make a list or text on several threads");
    if (!made || (length && !items))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT, "the items or the result are missing");
    FLOW_TRY(flow_heap_make(scene, type, items, length, made));
    flow_retain_value(scene, *made);
    return FLOW_OK;
}

flow_status flow_make_list(flow_scene *scene, flow_type type, const flow_value *items, size_t count,
                           flow_value *list) {
    if (!flow_item_type(type))
        return flow_refuse(scene, FLOW_ERROR_ARGUMENT,
                           "a list needs the type of a list, such as FLOW_INT_LIST");
    FLOW_TRY(make(scene, type, items, count, list));
    flow_heap_clean(scene, type, *list);
    return FLOW_OK;
}

flow_status flow_make_text(flow_scene *scene, const char *bytes, size_t size, flow_value *text) {
    return make(scene, FLOW_TEXT, bytes, size, text);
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
