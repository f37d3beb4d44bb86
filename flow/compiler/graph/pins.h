/* A node's pins and settings, for rows' `shape` and `check`. */
#ifndef FLOW_COMPILER_GRAPH_PINS_H
#define FLOW_COMPILER_GRAPH_PINS_H

#include "compiler/graph/model.h"

/* A query that is a part of `owner`, with the pins of its row, and `item` for its first input. */
flow_node *flow_part_new(flow_model *model, flow_node *owner, const char *pin,
                         const flow_node_def *row, const flow_item *item);
flow_wire flow_literal_new(flow_model *model, flow_node *owner, const char *pin, flow_type type,
                           const flow_value value[FLOW_MAX_VALUE_WORDS]);
flow_input *flow_add_input(flow_model *model, flow_node *node, const flow_pin_row *pin,
                           const flow_item *item);
flow_output *flow_add_output(flow_model *model, flow_node *node, const char *name, flow_type type);
/* Has wires to an output read a new query of this row, whose `record` is the output's place. */
flow_node *flow_read_through(flow_model *model, flow_node *node, uint32_t output,
                             const flow_node_def *row);
/* Adds such an output, unless one of the node's `args` has its name. If the row has an input, that
 * is fed as the node's first one is. */
void flow_add_reading(flow_model *model, flow_node *node, const char *name, flow_type type,
                      const flow_node_def *row);
void flow_add_outputs(flow_model *model, flow_node *node, const flow_signature *signature);
void flow_add_in(flow_model *model, flow_node *node, flow_in_row in);
void flow_add_out(flow_model *model, flow_node *node, const char *name, const flow_item *targets);
/* One input for each parameter, from "args". */
void flow_add_args(flow_model *model, flow_node *node, const flow_signature *signature);
/* An input for one column of a table's key. */
void flow_add_key(flow_model *model, flow_node *node, const struct flow_parameter *column,
                  const flow_item *item);
/* One input for each item of "args", and an output that hands it back. */
void flow_add_carried(flow_model *model, flow_node *node);
/* One out event for each name, linked by "out_events". */
void flow_add_named_outs(flow_model *model, flow_node *node, const flow_signature *names);
void flow_add_link(flow_model *model, flow_out_event *out, flow_in_event *in);
/* Reports the keys of a setting that are in neither signature; the second may be NULL. */
void flow_expect_named(flow_model *model, flow_node *node, const char *setting,
                       const flow_signature *names, const flow_signature *more);
/* NULL if it was left out or is of the wrong form. */
const flow_item *flow_setting(const flow_node *node, const char *name);
bool flow_setting_flag(const flow_node *node, const char *name, bool fallback);
uint32_t flow_setting_choice(const flow_node *node, const char *name);
/* Looks the setting up in a section, and makes it the node's subject and declaration. */
flow_declaration *flow_setting_declared(flow_model *model, flow_node *node, const char *name,
                                        flow_section section);
/* Gives one node its pins, and all nodes. */
void flow_node_shape(flow_model *model, flow_node *node);
void flow_model_shape(flow_model *model);

#endif
