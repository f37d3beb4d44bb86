/* A node's pins as a file sees them, and where each is written. */
#ifndef FLOW_DESCRIBE_PINS_H
#define FLOW_DESCRIBE_PINS_H

#include "describe/description.h"

/* NULL past the last. The inputs of a subgraph and of its `output` node lie in hidden queries. */
const flow_input *flow_shown_input(const flow_node *node, uint32_t index);
/* False for the hidden out events that relay an impulse into or out of a subgraph. */
bool flow_out_is_shown(const flow_node *node, uint32_t out);

/* These write "key": the place within the node where the pin stands or would stand. */
void flow_write_input_key(flow_description *d, const flow_node *node, const flow_input *input);
void flow_write_out_key(flow_description *d, const flow_node *node, const flow_out_event *out);
/* Likewise the place of an item within the node. */
void flow_write_item_key(flow_description *d, const flow_node *node, const flow_item *item);
/* The name of the node's first setting of that kind, or NULL. */
const char *flow_setting_of_kind(const flow_node *node, flow_setting_kind kind);
/* For people. One that is a list is only called "default". */
const char *flow_literal_text(flow_description *d, const flow_item *item);

#endif
