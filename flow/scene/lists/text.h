/* Values as text: for `..` and `format`, and for the log. */
#ifndef FLOW_SCENE_LISTS_TEXT_H
#define FLOW_SCENE_LISTS_TEXT_H

#include "scene/core/scene.h"

/* Adds the value to `text`, but not the rest of a list once `text` is past FLOW_MAX_LENGTH. */
void flow_print_value(const flow_scene *scene, flow_buffer *text, flow_type type,
                      const flow_value *value);

/* Charges the budget for the lists and text among these values, before they are printed. */
bool flow_pay_for_printing(flow_context *context, uint32_t row, flow_pins pins,
                           const flow_value *values);

/* The heap's, emptied. */
flow_buffer *flow_heap_scratch(flow_scene *scene);

FLOW_SERVICE(join);
FLOW_SERVICE(format);

#endif
