#include "scene/live/saved_values.h"

#include "base/hash.h"
#include "scene/core/records.h"
#include "scene/events/route.h"
#include "scene/heap/heap.h"

static uint64_t number_by_contents(flow_value_writer *writer, flow_type type, flow_value value) {
    flow_items items = flow_items_of(writer->scene, type, value);
    size_t size = flow_items_size(type, items.length);
    uint64_t key = flow_mix(flow_hash(items.words, size) + type) | 1, number;
    for (; (number = flow_map_get(&writer->by_contents, key)); key += 2) {
        flow_items known = flow_items_of(writer->scene, type, writer->handles.items[number - 1]);
        if (known.length == items.length && !memcmp(known.words, items.words, size)) return number;
    }
    const flow_allocator *allocator = &writer->bytes.allocator;
    writer->bytes.failed |=
        !flow_push(allocator, &writer->handles, value) ||
        !flow_map_set(allocator, &writer->by_contents, key, writer->handles.count);
    flow_buffer_add(&writer->bytes, (uint32_t[]){type, items.length}, 2 * sizeof(uint32_t));
    flow_buffer_add(&writer->bytes, items.words, size);
    return writer->handles.count;
}

flow_value flow_number_value(flow_value_writer *writer, flow_type type, flow_value value) {
    if (!flow_items_of(writer->scene, type, value).length) return flow_word_W(0);
    uint64_t number = flow_map_get(&writer->by_handle, value.bits);
    if (!number) {
        number = number_by_contents(writer, type, value);
        writer->bytes.failed |=
            !flow_map_set(&writer->bytes.allocator, &writer->by_handle, value.bits, number);
    }
    return flow_word_W(number);
}

/* A request holds no list or text. */
static flow_pins pins_of_record(const flow_scene *scene, uint32_t code, flow_entity entity,
                                flow_pin room[2]) {
    uint32_t index = code & FLOW_CODE_INDEX;
    if (code == index) return scene->events.items[index].def.values;
    if (code - index == FLOW_CODE_RESUME)
        return scene->tables.items[flow_prefab_of(scene, entity)]->resumes[index].args;
    if (code - index != FLOW_CODE_CHANGE) return (flow_pins){0};
    room[0] = room[1] = (flow_pin){"", scene->properties.items[index].info.type};
    return (flow_pins){room, 2};
}

void flow_write_record_words(flow_value_writer *writer, flow_buffer *out, uint32_t code,
                             flow_entity entity, const flow_value *words, uint32_t count) {
    uint32_t start = out->size;
    flow_buffer_add(out, words, count * sizeof *words);
    if (!writer->scene->heap.slots.count || out->failed) return;
    flow_pin room[2];
    flow_pins pins = pins_of_record(writer->scene, code, entity, room);
    for (size_t i = 0, at = 0; i < pins.count; at += flow_type_words(pins.items[i++].type)) {
        if (!flow_is_counted(pins.items[i].type)) continue;
        flow_value number = flow_number_value(writer, pins.items[i].type, words[at]);
        memcpy(out->bytes + start + at * sizeof number, &number, sizeof number);
    }
}

void flow_insert_values(flow_value_writer *writer, flow_buffer *out, uint32_t place) {
    const flow_buffer *values = &writer->bytes;
    uint32_t after = out->size - place, count = writer->handles.count;
    out->failed |= values->failed;
    flow_buffer_add(out, &count, sizeof count);
    flow_buffer_add(out, values->bytes, values->size);
    if (!out->failed) {
        memmove(out->bytes + out->size - after, out->bytes + place, after);
        memcpy(out->bytes + place, &count, sizeof count);
        if (count) memcpy(out->bytes + place + sizeof count, values->bytes, values->size);
    }
    flow_map_free(&values->allocator, &writer->by_handle);
    flow_map_free(&values->allocator, &writer->by_contents);
    flow_array_free(&values->allocator, &writer->handles);
    flow_buffer_free(&writer->bytes);
}

flow_status flow_restore_value(flow_scene *scene, flow_type type, const void *items,
                               uint32_t length, flow_value *made) {
    scene->heap.unlimited = true;
    flow_status status = flow_heap_make(scene, type, items, length, made);
    scene->heap.unlimited = false;
    flow_heap_clean(scene, type, *made);
    return status;
}
