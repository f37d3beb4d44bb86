/* Lists and text in a save. Each distinct value stands once, and a cell or record holds its number.
 */
#ifndef FLOW_SCENE_LIVE_SAVED_VALUES_H
#define FLOW_SCENE_LIVE_SAVED_VALUES_H

#include "scene/core/scene.h"

/* Set `scene` and the allocator of `bytes`, and zero the rest. */
typedef struct flow_value_writer {
    const flow_scene *scene;
    flow_buffer bytes; /* the values so far */
    flow_map by_handle, by_contents;
    FLOW_ARRAY(flow_value) handles;
} flow_value_writer;

/* The word that stands for the value: 0 if it is empty, and otherwise its number from 1. */
flow_value flow_number_value(flow_value_writer *writer, flow_type type, flow_value value);
/* Adds the words of a record to `out`, with numbers for its lists and text. */
void flow_write_record_words(flow_value_writer *writer, flow_buffer *out, uint32_t code,
                             flow_entity entity, const flow_value *words, uint32_t count);
/* Puts the values into `out` at byte `place`, and frees the writer. */
void flow_insert_values(flow_value_writer *writer, flow_buffer *out, uint32_t place);

/* Makes a loose value of items from a save, which need not be aligned. */
flow_status flow_restore_value(flow_scene *scene, flow_type type, const void *items,
                               uint32_t length, flow_value *made);

#endif
