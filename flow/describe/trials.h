/* Learning what fits by trying it on the checker, so that no rule is written a second time. A node
 * on trial belongs to no file, and its faults are only counted. */
#ifndef FLOW_DESCRIBE_TRIALS_H
#define FLOW_DESCRIBE_TRIALS_H

#include "describe/description.h"

/* A set of types, as bits 1 << flow_type. */
typedef uint64_t flow_type_set;

/* Ends the reporting of faults. Call it before the rest. */
void flow_trials_begin(flow_description *d);
/* A node of that type with its pins, given one text setting unless `setting` is NULL. */
flow_node *flow_try_node(flow_description *d, const char *type, const char *setting,
                         const char *value);
/* The section whose names a setting takes, or FLOW_SECTION_COUNT. */
flow_section flow_setting_section(flow_description *d, const flow_node *node, const char *setting);
/* The types that may feed one of the node's inputs. */
flow_type_set flow_accepted_types(flow_description *d, const flow_node *node,
                                  const flow_input *input);
/* The types that an output may turn out to have. */
flow_type_set flow_possible_types(const flow_node *node, const flow_output *output);
/* The name of an expression's type, or NULL if it has a fault. */
const char *flow_try_expression(flow_description *d, const char *expression);

#endif
